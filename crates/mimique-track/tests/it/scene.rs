//! The macaque before a camera, and how far a fit is from it.

use std::sync::LazyLock;

use glam::{DQuat, Vec3};
use mimique_core::{Progress, Result, Warnings};
use mimique_fit::{Fit, FitOptions, Fitter};
use mimique_mesh::Pose;
use mimique_rig::{ClosureKind, Frame, Rig, Take};
use mimique_track::{TrackOptions, Tracked};

use crate::camera::{Camera, Clouds, mounted, moved};

pub static MACAQUE: LazyLock<Rig> = LazyLock::new(|| {
    let mut rig = mimique_heads::macaque();
    rig.anatomy = rig.find_anatomy();
    rig
});

/// The middle of the lips, and the vertices of the skin within 6 cm of it.
pub static MUZZLE: LazyLock<(Vec3, Vec<usize>)> = LazyLock::new(|| {
    let points = &MACAQUE.mesh.points;
    let lips = MACAQUE.anatomy.closure(ClosureKind::Lips).unwrap();
    let middle = lips.stations[lips.stations.len() / 2].upper[0];
    let pieces = mimique_mesh::pieces(points.len(), &MACAQUE.mesh.polygons, None);
    let (skin, middle) = (pieces[middle.vertices[0] as usize], middle.position(points));
    let near = |&vertex: &usize| pieces[vertex] == skin && points[vertex].distance(middle) < 0.06;
    (middle, (0..points.len()).filter(near).collect())
});

pub fn control(rig: &Rig, name: &str) -> usize {
    rig.graph.controls().position(|node| node.name == name).unwrap()
}

pub fn posed(rig: &Rig, values: &[(&str, f64)]) -> Vec<Vec3> {
    let mut controls = rig.graph.defaults();
    values.iter().for_each(|&(name, value)| controls[control(rig, name)] = value);
    rig.pose(&controls)
}

/// `meshes` under a camera that looks up at them, is rolled, and slips a little.
pub fn filmed(meshes: &[Vec<Vec3>], below: f64, roll: f64) -> (Vec<Vec<Vec3>>, Vec<Frame>) {
    let (camera, mount) = (Camera::new(&MACAQUE, 300), mounted(&MACAQUE, below, roll));
    let place = |(frame, points): (usize, &Vec<Vec3>)| {
        let rotation = DQuat::from_rotation_y(0.02 * (0.5 * frame as f64).sin());
        moved(points, mount * Pose { rotation, ..Pose::IDENTITY })
    };
    let truth: Vec<_> = meshes.iter().enumerate().map(place).collect();
    let frames =
        truth.iter().enumerate().map(|(frame, points)| camera.shoot(points, frame)).collect();
    (truth, frames)
}

pub struct Outcome<'a> {
    rig: &'a Rig,
    pub tracked: Tracked<'a>,
    pub fit: Fit,
    pub warnings: Vec<String>,
}

pub fn track<'a>(
    rig: &'a Rig,
    frames: Vec<Frame>,
    options: &FitOptions,
    tracking: &TrackOptions,
) -> Result<Outcome<'a>> {
    let (mut warnings, progress) = (Warnings::new(), Progress::default());
    let fitter = Fitter::new(rig, options, &mut warnings)?;
    let tracked = Tracked::new(&fitter, &Clouds::new(frames), tracking, &progress, &mut warnings)?;
    let fit = tracked.fit(options, &progress, &mut warnings)?;
    Ok(Outcome { rig, tracked, fit, warnings: warnings.iter().map(ToString::to_string).collect() })
}

impl Outcome<'_> {
    pub fn value(&self, name: &str, frame: usize) -> f64 {
        self.fit.clip.curves[control(self.rig, name)].value_at(frame as f64 / 30.0)
    }

    /// The fitted rig in the clouds' space.
    pub fn fitted(&self, frame: usize) -> Vec<Vec3> {
        let (clip, time) = (&self.fit.clip, frame as f64 / 30.0);
        let controls: Vec<_> = clip.curves.iter().map(|curve| curve.value_at(time)).collect();
        moved(&self.rig.pose(&controls), clip.head_at(time))
    }

    pub fn mesh(&self, index: usize) -> Vec<Vec3> {
        let mut frame = Frame::default();
        self.tracked.mesh().read(index, &mut frame).unwrap();
        frame.points
    }
}

/// The root-mean-square distance in millimetres between two meshes, over some `vertices`.
pub fn apart(a: &[Vec3], b: &[Vec3], vertices: &[usize]) -> f32 {
    assert!(vertices.len() > 10);
    let squares = vertices.iter().map(|&vertex| a[vertex].distance_squared(b[vertex]));
    1000.0 * (squares.sum::<f32>() / vertices.len() as f32).sqrt()
}

/// The millimetres between the middles of a closure.
pub fn gap(kind: ClosureKind, points: &[Vec3]) -> f32 {
    let stations = &MACAQUE.anatomy.closure(kind).unwrap().stations;
    let [upper, lower] = stations[stations.len() / 2].contact_points().map(|p| p.position(points));
    1000.0 * upper.distance(lower)
}
