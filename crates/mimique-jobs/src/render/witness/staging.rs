//! Where clouds stand before the witness camera, which is upright and never moves.

use glam::{DMat3, DQuat, DVec3, DVec4, Vec3};
use mimique_core::{Error, Result};
use mimique_mesh::{Bounds, Pose, linear_from_srgb};
use mimique_render::cloud::{Cloud, find_face};
use mimique_rig::Clip;

use super::Clouds;
use crate::render::HeadView;
use crate::sheet::median;

/// The side of a cube of points, as a share of the height of what is framed.
const CELL: f32 = 1.0 / 250.0;
/// The linear brightness to which the face's median is brought.
const SKIN: f32 = 0.3;

/// The motion from cloud space to the stage, where the head usually is as it is at rest.
pub(super) struct Staging {
    /// A clip of the head pose alone.
    motion: Clip,
    /// The middle of the head at rest.
    anchor: DVec3,
    usual: Pose,
    view: HeadView,
}

impl Staging {
    pub fn fixed(stage_from_cloud: Pose) -> Self {
        let (motion, view) = (Clip::default(), HeadView::Moving);
        Self { motion, anchor: DVec3::ZERO, usual: stage_from_cloud, view }
    }

    /// The staging of a head that moves as in `clip`.
    pub fn of_head(clip: &Clip, anchor: Vec3, view: HeadView) -> Self {
        let (mut staging, anchor) = (Self::fixed(Pose::IDENTITY), anchor.as_dvec3());
        let Some(first) = clip.head.first().map(|key| key.pose.rotation) else { return staging };
        let poses = || clip.head.iter().map(|key| key.pose);
        let turn = |pose: Pose| DVec4::from(pose.rotation) * pose.rotation.dot(first).signum();
        let rotation = DQuat::from_vec4(poses().map(turn).sum()).normalize().conjugate();
        let place = median(poses().map(|pose| pose.apply(anchor).as_vec3()).collect());
        staging.motion.head.clone_from(&clip.head);
        let usual = Pose { rotation, translation: anchor - rotation * place.as_dvec3() };
        Self { anchor, usual, view, ..staging }
    }

    pub fn at(&self, time: f64) -> Pose {
        let (head, rotation) = (self.motion.head_at(time), self.usual.rotation);
        match self.view {
            HeadView::Moving => self.usual,
            HeadView::Followed => {
                Pose { rotation, translation: self.anchor - rotation * head.apply(self.anchor) }
            }
            HeadView::Still => head.inverse(),
        }
    }

    /// The box round every place on the stage to which the clip takes the middle of the head.
    pub fn travel(&self) -> Option<Bounds> {
        let keys = self.motion.head.iter();
        Bounds::of(keys.map(|key| (self.at(key.time) * key.pose).apply(self.anchor).as_vec3()))
    }
}

/// Clouds with their place on the stage and their exposure, which hold for the whole take.
pub(super) struct Staged<'a> {
    pub clouds: &'a Clouds,
    pub samples: Vec<usize>,
    staging: Staging,
    /// The usual box round the face.
    pub face: Bounds,
    /// Points beyond this are background.
    within: Bounds,
}

fn grown(bounds: Bounds, by: Vec3) -> Bounds {
    Bounds { min: bounds.min - by, max: bounds.max + by }
}

fn holds(bounds: Bounds, point: Vec3) -> bool {
    point.cmpge(bounds.min).all() && point.cmple(bounds.max).all()
}

impl<'a> Staged<'a> {
    /// Clouds whose face is found in them. It stands upright if `clip` has a head pose, and
    /// otherwise faces the middle of the cameras.
    pub fn found(clouds: &'a Clouds, clip: &Clip, view: HeadView) -> Result<Self> {
        let samples = clouds.samples()?;
        let cameras = clouds.capture.as_ref().map(|own| own.calibration.cameras[1].origin / 2.0);
        let face = |index: usize, pose: Pose| {
            let camera = cameras.map(|place| pose.apply(place).as_vec3());
            find_face(&clouds.read(index, pose)?.points, camera).ok_or_else(|| {
                Error::input("it changed while it was read", "try again").in_file(&clouds.path)
            })
        };
        let index = samples.get(samples.len() / 2).copied().unwrap_or(0);
        let middle = face(index, Pose::IDENTITY)?.center().as_dvec3();
        let staging = if clip.head.is_empty() {
            let front = cameras.map_or(DVec3::Z, |place| (place - middle).normalize_or(DVec3::Z));
            let left = DVec3::Y.cross(front).normalize_or(DVec3::X);
            let axes = DMat3::from_cols(left, front.cross(left), front);
            Staging::fixed(Pose { rotation: DQuat::from_mat3(&axes).conjugate(), ..Pose::IDENTITY })
        } else {
            let anchor = clip.head_at(clouds.time(index)).inverse().apply(middle);
            Staging::of_head(clip, anchor.as_vec3(), view)
        };
        let faces = samples.iter().map(|&index| face(index, staging.at(clouds.time(index))));
        let faces = faces.collect::<Result<Vec<_>>>()?;
        let center = median(faces.iter().map(Bounds::center).collect());
        let half = median(faces.iter().map(Bounds::size).collect()).max(Vec3::splat(1e-4)) / 2.0;
        let face = Bounds { min: center - half, max: center + half };
        let travel = staging.travel().into_iter().flat_map(|travel| [travel.min, travel.max]);
        let middles = Bounds::of(faces.iter().map(Bounds::center).chain(travel)).unwrap_or(face);
        let within = grown(middles, half + 0.6 * half.max_element());
        Ok(Self { clouds, samples, staging, face, within })
    }

    /// Clouds on a rig's `head`, unless the head pose of `clip` leaves it far from them.
    pub fn on_head(
        clouds: &'a Clouds,
        clip: &Clip,
        head: Bounds,
        view: HeadView,
    ) -> Result<Option<Self>> {
        let (samples, mut inside, mut all) = (clouds.samples()?, 0, 0);
        let near = grown(head, 0.1 * head.size());
        for &index in &samples {
            let points = clouds.read(index, clip.head_at(clouds.time(index)).inverse())?.points;
            inside += points.iter().filter(|&&point| holds(near, point)).count();
            all += points.len();
        }
        let staging = Staging::of_head(clip, head.center(), view);
        let middles = staging.travel().unwrap_or(Bounds { min: head.center(), max: head.center() });
        let within = grown(middles, Vec3::splat(0.7 * head.size().max_element()));
        Ok((inside > all / 50).then_some(Self { clouds, samples, staging, face: head, within }))
    }

    /// Clouds that owe nothing to a rig's clip, with their face put at the front of its `head`.
    pub fn before_head(clouds: &'a Clouds, head: Bounds) -> Result<Self> {
        let mut own = Self::found(clouds, &Clip::default(), HeadView::Moving)?;
        let front = |bounds: Bounds| bounds.center().with_z(bounds.max.z);
        let shift = front(head) - front(own.face);
        own.staging.usual.translation += shift.as_dvec3();
        for bounds in [&mut own.face, &mut own.within] {
            *bounds = Bounds { min: bounds.min + shift, max: bounds.max + shift };
        }
        Ok(own)
    }

    fn read(&self, index: usize) -> Result<mimique_rig::Frame> {
        self.clouds.read(index, self.staging.at(self.clouds.time(index)))
    }

    /// The stops that bring the face to the same brightness however it was exposed.
    pub fn exposure(&self) -> Result<f32> {
        let mut levels = Vec::new();
        for &index in &self.samples {
            let frame = self.read(index)?;
            let pairs = frame.points.iter().zip(&frame.brightness).step_by(7);
            levels.extend(pairs.filter(|pair| holds(self.face, *pair.0)).map(|pair| *pair.1));
        }
        if levels.is_empty() {
            return Ok(0.0);
        }
        let middle = levels.len() / 2;
        let level = *levels.select_nth_unstable_by(middle, f32::total_cmp).1;
        Ok((SKIN / linear_from_srgb(level)).log2().clamp(-2.0, 6.0))
    }

    /// The surface in frame `index`, and whether that frame is a gap.
    pub fn cloud(&self, index: usize) -> Result<(Cloud, bool)> {
        let (frame, cell) = (self.read(index)?, CELL * self.face.size().max_element());
        let cloud = Cloud::new(&frame.points, &frame.brightness, self.within, cell);
        Ok((cloud, frame.points.is_empty()))
    }
}
