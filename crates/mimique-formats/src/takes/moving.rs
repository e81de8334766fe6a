//! Takes from the moving meshes of scene formats, whose readers are crates of their own.

use std::path::Path;

use glam::Vec3;
use mimique_core::{Result, Warnings, limits, median};
use mimique_mesh::Mesh;
use mimique_rig::{Axes, FileSpace, Rate, Rig, TakeInfo, TakeKind};

use super::clouds::CloudTake;
use super::open::{OpenTake, TakeOptions, of_stored};
use super::source::{Source, Stored, damaged};
use super::timing::{are_even, are_rising, set_times};
use crate::space::SpaceHint;

/// How far from its place, in frames, a sample may lie and still be on time.
const SLACK: f64 = 0.02;

/// The frames of a moving mesh, in its file's coordinates.
pub trait Poses: Send + Sync {
    /// Fills `points`, which are as many as the first frame's, with frame `index`.
    fn fill(&self, index: usize, points: &mut [Vec3]) -> Result<()>;

    /// The whole mesh in frame `index`.
    fn mesh(&self, index: usize) -> Result<Mesh>;
}

/// A moving mesh as its file states it.
pub struct MovingMesh {
    /// The name of its format.
    pub format: &'static str,
    /// Its frames.
    pub poses: Box<dyn Poses>,
    /// When they are.
    pub times: Timing,
    /// The frame rate of the scene that it came from.
    pub scene_rate: Option<Rate>,
    /// The units and axes that its file states. The format is Y up unless it says otherwise.
    pub stated: SpaceHint,
    /// The space that Mimique noted when it wrote the file, which a rig outranks.
    pub recorded: Option<FileSpace>,
    /// Whether its frames differ in their vertices or faces, and so are read as clouds.
    pub changes_topology: bool,
}

/// When the frames of a [`MovingMesh`] are.
#[derive(Clone, Debug, PartialEq)]
pub enum Timing {
    /// At these times of the scene, in seconds.
    Seconds(Vec<f64>),
    /// The file says only that there are this many.
    Unstated(usize),
}

struct Fixed(Box<dyn Poses>);

impl Source for Fixed {
    fn fill(&self, index: usize, points: &mut [Vec3]) -> Result<()> {
        self.0.fill(index, points)
    }
}

impl MovingMesh {
    /// Makes it a take, as [`open`](super::open) would. It is the content of `path`.
    pub fn into_take(
        self,
        path: &Path,
        options: &TakeOptions,
        rig: Option<&Rig>,
        warnings: &mut Warnings,
    ) -> Result<OpenTake> {
        let (mut options, mut info) = (*options, self.info()?);
        info.source = Some(path.to_owned());
        let SpaceHint { units, axes } = options.space;
        options.space = SpaceHint::new(units.or(self.stated.units), axes.or(self.stated.axes));
        // Exporters turn a Z-up scene upright for a format that is always Y up.
        let upright = rig.filter(|rig| rig.space.axes == Axes::ZUp).map(|rig| {
            let mut copy = Rig::default();
            copy.mesh = Mesh::new(rig.mesh.points.clone(), rig.mesh.polygons.clone());
            copy.space = FileSpace::new(rig.space.units, Axes::YUp);
            copy
        });
        let rig = upright.as_ref().or(rig);
        if options.clouds.unwrap_or(self.changes_topology) {
            info.kind = TakeKind::Cloud;
            let known = (self.poses, self.recorded);
            let take = CloudTake::of_poses(info, known, &options, rig, warnings)?;
            let (space, format) = (take.space, self.format);
            return Ok(OpenTake { space, take: Box::new(take), mesh: None, format });
        }
        let mesh = self.poses.mesh(0).map_err(|error| error.at("frame 0"))?;
        if mesh.points.is_empty() {
            return Err(damaged("its first frame has no vertices"));
        }
        info.point_count = mesh.points.len();
        info.polygons = Some(mesh.polygons.clone()).filter(|polygons| !polygons.is_empty());
        let (recorded, mesh) = (self.recorded, Some(mesh));
        let stored = Stored { recorded, mesh, ..Stored::new(info, Fixed(self.poses)) };
        of_stored(stored, (self.format, false), &options, rig, warnings)
    }

    fn info(&self) -> Result<TakeInfo> {
        let (count, times) = match &self.times {
            Timing::Seconds(times) => (times.len(), &times[..]),
            Timing::Unstated(count) => (*count, &[][..]),
        };
        let mut info = TakeInfo::new(TakeKind::Mesh, limits::FRAMES.check(count)?, 0);
        if count == 0 || !are_rising(times) {
            return Err(damaged("its sample times don't rise"));
        }
        let Some(&first) = times.first() else { return Ok(info) };
        info.rate = self.scene_rate.filter(|&rate| are_even(times, rate, SLACK));
        if info.rate.is_none() {
            set_times(&mut info, times, SLACK);
        }
        if !info.times.is_empty() {
            // Uneven samples still need a rate, at which their frames are numbered.
            let step = median(times.windows(2).map(|pair| pair[1] - pair[0])).unwrap_or(1.0);
            let own = Rate::from_fps(step.recip().round()).or(Rate::from_fps(step.recip()));
            info.rate = self.scene_rate.filter(|rate| rate.fps() * step > 0.9).or(own);
        }
        info.start_frame = info.rate.map(|rate| {
            let frame = first * rate.fps();
            if (frame - frame.round()).abs() < SLACK { frame.round() + 0.0 } else { frame }
        });
        Ok(info)
    }
}
