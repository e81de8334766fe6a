//! Takes on disk: mesh sequences, point clouds, PC2, MDD, NumPy arrays, TRC and C3D.
//!
//! Opening a take checks its header against its length. Frames are then fetched
//! by positioned reads, in any order and from any thread, and never all held.

mod c3d;
mod clouds;
mod format;
mod mdd;
mod moving;
mod npy;
mod open;
mod pc2;
mod range;
mod resample;
mod sequence;
mod source;
mod space;
mod timing;
mod trc;
mod write;

pub use format::sniff;
pub use moving::{MovingMesh, Poses, Timing};
pub use open::{OpenTake, TakeOptions, open};
pub use range::{FrameRange, ranged};
pub use resample::resampled;
pub use source::SharedFile;
pub use write::{as_written, in_blocks, read_whole, write};
