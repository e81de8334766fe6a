//! FBX, `.anim` and VRM Animation from file to file, judged by other people's programs and files.

mod blender;
mod clips;
mod desk;
mod hierarchy;
mod reading;
mod writing;
