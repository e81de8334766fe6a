//! Polygon meshes and the geometry that the other crates build on.
//!
//! Points are metres, with Y up and the face looking along +Z. A [`Mesh`] keeps
//! the artist's vertex order and polygons; everything else here is derived.

mod align;
mod eigen;
mod mask;
mod material;
mod mesh;
mod patch;
mod polygons;
mod ramp;
mod relax;
mod search;
mod surface_point;
mod tangents;
mod texture;
mod topology;
mod tube;
mod volume;
mod ways;

pub use align::{Pose, Similarity, best_rotation, fit_pose, fit_similarity};
pub use eigen::symmetric_eigen;
pub use mask::Mask;
pub use material::{Alpha, EyeLook, Maps, Material, Shading, SkinLook, Toon};
pub use mesh::{Bounds, Group, Mesh};
pub use patch::Patch;
pub use polygons::Polygons;
pub use ramp::ramp;
pub use relax::{RelaxOptions, RelaxScratch, Relaxer};
pub use search::SurfaceIndex;
pub use surface_point::SurfacePoint;
pub use tangents::corner_tangents;
pub use texture::{Bitmap, Image, Texels, Texture, Wrap, linear_from_srgb, srgb_from_linear};
pub use topology::{Adjacency, area_normal, pieces, vertex_normals};
pub use tube::{TUBE_SIDES, tube};
pub use volume::Volume;
pub use ways::Way;
