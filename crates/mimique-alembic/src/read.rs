//! The chosen meshes of an archive as one moving mesh.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::Read;
use std::path::Path;

use glam::{DAffine3, Vec3};
use mimique_core::{Result, Warnings, limits};
use mimique_formats::scenes::{self, Choice};
use mimique_formats::space::SpaceHint;
use mimique_formats::takes::{MovingMesh, Poses, Timing};
use mimique_mesh::Mesh;
use mimique_rig::Rate;

use crate::archive::{Archive, SAME_TIME, lookup};
use crate::ogawa::{HDF5_SIGNATURE, SIGNATURE, damaged};
use crate::scene::{Scene, Shape};
use crate::xform::{self, Xform};
use crate::{FORMAT, SPACE_KEY};

/// Whether the file at `path` is for [`open`]. Of HDF5 files, only one called `.abc` is.
pub fn is_alembic(path: &Path) -> bool {
    let mut start = Vec::new();
    let is_named = || path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("abc"));
    File::open(path).and_then(|file| file.take(8).read_to_end(&mut start)).is_ok()
        && (start.starts_with(SIGNATURE) || start == HDF5_SIGNATURE && is_named())
}

/// Opens the chosen meshes of the cache at `path`, joined and in world space.
///
/// There is a frame wherever one of them, or a transform above one, has a sample.
pub fn open(path: &Path, choice: &Choice, warnings: &mut Warnings) -> Result<MovingMesh> {
    read(path, choice, warnings).map_err(|error| error.in_file(path))
}

fn read(path: &Path, choice: &Choice, warnings: &mut Warnings) -> Result<MovingMesh> {
    let archive = Archive::open(path)?;
    let Scene { xforms, mut shapes, .. } = Scene::read(&archive, warnings)?;
    if choice.objects.is_empty() && shapes.iter().any(|shape| !shape.is_hidden) {
        shapes.retain(|shape| !shape.is_hidden);
    }
    let sizes = shapes.iter().map(|shape| Ok((&*shape.path, shape.vertex_count(&archive, 0)?)));
    let chosen = choice.among(&sizes.collect::<Result<Vec<_>>>()?, warnings)?;
    let mut shapes: Vec<_> = shapes.into_iter().map(Some).collect();
    let shapes: Vec<_> = chosen.into_iter().filter_map(|index| shapes[index].take()).collect();
    let (times, is_timed) = frame_times(&archive, &xforms, &shapes)?;
    let (mut parts, mut changes_topology) = (Vec::new(), false);
    for shape in shapes {
        let mut check = || {
            changes_topology |= shape.changes_topology(&archive)?;
            let world = xform::world(&archive, &xforms, shape.xform, times[0])?;
            let count = shape.mesh(&archive, (times[0], world), warnings)?.points.len();
            let is_still = xform::lineage(&xforms, shape.xform).all(Xform::is_constant);
            Result::Ok((count, is_still.then_some(world)))
        };
        let (count, world) = check().map_err(|error| error.at(&shape.path))?;
        parts.push(Part { shape, count, world });
    }
    let fps = ["_ai_DCC_FPS", "FramesPerTimeUnit"].map(|key| lookup(&archive.metadata, key));
    let scene_rate = fps.into_iter().find_map(|fps| Rate::from_fps(fps?.parse().ok()?));
    Ok(MovingMesh {
        format: FORMAT,
        times: if is_timed {
            Timing::Seconds(times.clone())
        } else {
            Timing::Unstated(times.len())
        },
        scene_rate,
        stated: SpaceHint::default(),
        recorded: lookup(&archive.metadata, SPACE_KEY)
            .and_then(|note| scenes::noted_space(&note.replace('~', "="))),
        changes_topology,
        poses: Box::new(Cache { archive, xforms, parts, times }),
    })
}

/// The times of the frames, and whether the writer chose them. Clock 0 only counts the samples.
fn frame_times(archive: &Archive, xforms: &[Xform], shapes: &[Shape]) -> Result<(Vec<f64>, bool)> {
    let mut counts = BTreeMap::new();
    for shape in shapes {
        let moves = xform::lineage(xforms, shape.xform).filter_map(|xform| xform.values.as_ref());
        for property in moves.chain([&shape.points]).map(|samples| &samples.property) {
            let count: &mut usize = counts.entry(property.clock).or_default();
            *count = property.count.max(*count);
        }
    }
    // A lone sample holds at all times.
    let still = shapes.first().map_or(0, |shape| shape.points.property.clock);
    let is_still = counts.values().all(|&count| count == 1);
    counts.retain(|&clock, count| if is_still { clock == still } else { *count > 1 });
    let mut times = Vec::new();
    for (&clock, &count) in &counts {
        let first = times.len();
        times.extend((0..count).map(|index| archive.clocks[clock].time(index)));
        if !times[first..].is_sorted() || !times.iter().all(|time| time.is_finite()) {
            return Err(damaged("its sample times don't rise"));
        }
        times.sort_by(f64::total_cmp);
        times.dedup_by(|later, earlier| *later - *earlier < SAME_TIME);
        limits::FRAMES.check(times.len())?;
    }
    Ok((times, counts.keys().any(|&clock| clock != 0)))
}

struct Part {
    shape: Shape,
    /// Its vertices in the first frame.
    count: usize,
    /// Its transform, if that never changes.
    world: Option<DAffine3>,
}

struct Cache {
    archive: Archive,
    xforms: Vec<Xform>,
    parts: Vec<Part>,
    times: Vec<f64>,
}

impl Cache {
    /// The time of frame `index`, and the transform of `part` then.
    fn moment(&self, part: &Part, index: usize) -> Result<(f64, DAffine3)> {
        let time = self.times[index];
        let sampled = || xform::world(&self.archive, &self.xforms, part.shape.xform, time);
        Ok((time, part.world.map_or_else(sampled, Ok)?))
    }
}

impl Poses for Cache {
    fn fill(&self, index: usize, mut points: &mut [Vec3]) -> Result<()> {
        for part in &self.parts {
            let own = points.split_off_mut(..part.count).unwrap_or_default();
            let filled =
                self.moment(part, index).and_then(|m| part.shape.fill(&self.archive, m, own));
            filled.map_err(|error| error.at(&part.shape.path))?;
        }
        Ok(())
    }

    fn mesh(&self, index: usize) -> Result<Mesh> {
        let mut count = 0;
        let mesh = |part: &Part| {
            // Opening has already warned of what the first frame loses.
            let mesh =
                part.shape.mesh(&self.archive, self.moment(part, index)?, &mut Warnings::new());
            let mesh = mesh.map_err(|error| error.at(&part.shape.path))?;
            count = limits::VERTICES.check(count + mesh.points.len())?;
            Ok((part.shape.name().to_owned(), mesh))
        };
        self.parts.iter().map(mesh).collect::<Result<_>>().map(scenes::join)
    }
}
