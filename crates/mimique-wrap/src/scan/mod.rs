//! Wraps a head onto a scan that shows no landmarks: shut, noisy, cut off and lying any way up.
//!
//! Only the two outsides are compared. The source is moved by bending the space that it is in, so
//! its lips stay together and its teeth behind them. Its eyes stay round, and as open as they were.

mod lattice;
mod outside;
mod place;

use glam::Vec3;
use mimique_core::{Error, Progress, Result, WarningKind, Warnings};
use mimique_landmarks::{Landmarks, Survey};
use mimique_mesh::{
    Bounds, Mesh, Similarity, SurfaceIndex, SurfacePoint, fit_pose, fit_similarity, ramp,
};
use mimique_rig::Rig;

use crate::elastic::Pull;
use crate::finder::Finder;
use crate::head::{Head, is_inside_out};
use crate::matcher::Matcher;
use crate::register::FINE;
use crate::skin::{Probe, Skin};
use crate::warp::spans_plane;
use crate::{Distance, WrapOptions, set_free, warn_if_poor};
use lattice::Lattice;

/// For each lattice in turn, its cell and the reach of matches in head sizes, and its rounds.
const STAGES: [(f32, f32, usize); 5] =
    [(0.5, 0.2, 5), (0.25, 0.15, 5), (0.12, 0.1, 4), (0.06, 0.05, 3), (0.03, 0.03, 2)];
/// The lattices' stiffness, where a match's weight is one.
const STIFFNESS: f32 = 0.04;
/// The triangles of the copies for finding the pose, and for bending.
const TRIANGLES: (usize, usize) = (2_000, 10_000);
/// A shut lid lies this many radii from the middle of the eyeball.
const SHUT_LID: f32 = 1.1;
/// An eye keeps its form within the first of these radii, and less and less to the second.
const ORBIT: (f32, f32) = (1.2, 2.2);
/// A given landmark pulls as hard as this much skin does, in head sizes squared.
const GIVEN: f32 = 0.3;
/// If less than this share of the face lies on the scan before any bending, it is no such head.
const LEAST_FACE: f32 = 0.3;

/// A head in the shape of a scan.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct ScanWrap {
    /// Every source vertex, at the scan's size but standing as the source does.
    pub points: Vec<Vec3>,
    /// Where the source's landmarks fell on the scan, and how the scan lies.
    pub survey: Survey,
    /// How far apart the two outsides end, where they overlap.
    pub distance: Distance,
}

/// The source's outside as a scanner would see it, with its eyeballs swollen into shut lids.
fn asleep(head: &Head) -> Skin {
    let (mut points, mut triangles) = (head.skin.points.clone(), head.skin.triangles.clone());
    for eye in head.eyeballs().into_iter().flatten() {
        let (center, mut numbers) =
            (head.survey.frame.to_head(eye.center), vec![None; head.points.len()]);
        for &vertex in &eye.vertices {
            numbers[vertex as usize] = Some(points.len() as u32);
            points.push(center.lerp(head.points[vertex as usize], SHUT_LID));
        }
        let number = |vertex: u32| numbers[head.copies[vertex as usize] as usize];
        let all = head.mesh.polygons.triangles().into_iter();
        triangles.extend(all.filter_map(|[a, b, c]| Some([number(a)?, number(b)?, number(c)?])));
    }
    let mut skin = Skin::new(&points, triangles);
    for (grip, &vertex) in skin.grip.iter_mut().zip(&skin.vertices) {
        *grip = head.skin.grip.get(vertex as usize).copied().unwrap_or(1.0);
    }
    outside::visible(&skin.coarsened(TRIANGLES.1))
}

/// The root-mean-square distance of a skin from its middle.
fn girth(skin: &Skin) -> f32 {
    let (middle, areas) = (skin.middle(), skin.areas());
    let squares = skin.points.iter().zip(&areas).map(|(p, area)| p.distance_squared(middle) * area);
    (squares.sum::<f32>() / areas.iter().sum::<f32>()).sqrt()
}

/// Gives `source` the shape of `scan`, whose vertices are welded and have been denoised.
///
/// Landmarks that are `given` on the scan pull their namesakes, and three say how the scan lies.
pub fn wrap_scan(
    (source, survey): (&Rig, &Survey),
    (scan, given): (&Mesh, &Landmarks),
    options: &WrapOptions,
    progress: &Progress,
    warnings: &mut Warnings,
) -> Result<ScanWrap> {
    options.validate()?;
    scan.validate()?;
    progress.begin("Wrapping", STAGES.len() as u64 + 2);
    let mut head = Head::new(source, survey, "source")?;
    if let Some(mask) = &options.free {
        let mut freed = head.skin.clone();
        set_free(&head, mask, &mut freed)?;
        head.skin = freed;
    }
    let mut skin = asleep(&head);
    let mut triangles = scan.polygons.triangles();
    triangles.retain(|[a, b, c]| a != b && b != c && c != a);
    let no_faces = || Error::input("the target has no faces", "give a mesh, not a point cloud");
    let index = SurfaceIndex::new(&scan.points, &triangles).ok_or_else(no_faces)?;
    let mut target = Skin::new(&scan.points, triangles);
    let (middle, unit) = (target.middle(), girth(&target) / girth(&skin));
    target.move_to(target.points.iter().map(|&point| (point - middle) / unit).collect());
    if is_inside_out(&target) {
        target.turn_inside_out();
    }
    let target = outside::uncapped(&outside::visible(&target.coarsened(FINE)));
    let mut target = outside::main_pieces(&target);
    progress.advance(1)?;

    let marks: Vec<[Vec3; 2]> = (survey.landmarks.pairs(given))
        .map(|[a, b]| {
            [a.point.position(&head.points), (b.point.position(&scan.points) - middle) / unit]
        })
        .collect();
    let pose = find_pose(&skin, &target, &marks, survey.frame.size / unit)?;
    let to_head =
        |point: Vec3| (pose.pose.inverse().apply(point.as_dvec3()) / pose.scale).as_vec3();
    target.move_to(target.points.iter().map(|&point| to_head(point)).collect());
    let finder = Finder::new(&skin);
    let guide = |&[from, to]: &[Vec3; 2]| {
        let hit = finder.nearest(&Probe { point: from, ..Probe::default() });
        Pull::to_point(hit.spot, to_head(to) + hit.probe.point - from, GIVEN)
    };
    let guides: Vec<Pull> = marks.iter().map(guide).collect();
    progress.advance(1)?;

    let mut points =
        bend(&mut skin, &target, &guides, &head.points, options.stiffness as f32, progress)?;
    let mut frame = survey.frame;
    (frame.rotation, frame.size) = (pose.pose.rotation.as_quat(), pose.scale as f32 * unit);
    frame.origin = middle + pose.pose.translation.as_vec3() * unit;
    let distance = Distance::between(&skin, &target, frame.size);
    warn_if_poor(distance, frame.size, options, warnings);
    if place::cover(&face(&skin), &target, 0.03) < 0.6 {
        let message = "much of the face isn't on the scan, and keeps the form that it had; \
                       look at --write-landmarks marks.png";
        warnings.push(WarningKind::Unmatched, message);
    }
    let mut found = Survey::default();
    let on_scan = |spot: &SurfacePoint| index.closest(frame.to_mesh(spot.position(&points)));
    survey.landmarks.iter().for_each(|l| found.landmarks.estimate(&l.name, on_scan(&l.point), 0.5));
    given.iter().for_each(|landmark| found.landmarks.insert(&landmark.name, landmark.point));
    (found.frame, found.skin) = (frame, vec![true; scan.points.len()]);

    // The bending may have turned the head a little more.
    let face = (0..points.len()).filter(|&v| head.in_skin[v].is_some() && is_face(head.points[v]));
    let upright = fit_pose(face.map(|v| (points[v].as_dvec3(), head.points[v].as_dvec3(), 1.0)));
    points.iter_mut().for_each(|point| *point = upright.apply(point.as_dvec3()).as_vec3());
    keep_eyes(&head, &mut points);
    let scale = frame.size / survey.frame.size;
    let points = points.into_iter().map(|point| survey.frame.to_mesh(point * scale)).collect();
    Ok(ScanWrap { points, survey: found, distance })
}

/// Whether a point of a head's frame is in front of the ears, and between the chin and the brow.
fn is_face(point: Vec3) -> bool {
    point.z > -0.2 && (-0.55..0.2).contains(&point.y)
}

fn face(skin: &Skin) -> Skin {
    outside::keep(skin, |triangle| is_face(skin.points[triangle[0] as usize]))
}

/// The pose of `skin` on `target`. At the scale `life_size`, it keeps its size in metres.
fn find_pose(
    skin: &Skin,
    target: &Skin,
    marks: &[[Vec3; 2]],
    life_size: f32,
) -> Result<Similarity> {
    if [0, 1].iter().all(|&side| spans_plane(marks.iter().map(move |mark| mark[side].as_dvec3()))) {
        return Ok(fit_similarity(marks.iter().map(|[a, b]| (a.as_dvec3(), b.as_dvec3(), 1.0))));
    }
    // A scan may show less than the source does, or shoulders too.
    let mut scales = vec![0.7, 1.0, 1.35, 1.8];
    scales.extend(
        Some(f64::from(life_size)).filter(|s| (0.2..3.0).contains(s) && !(0.65..2.0).contains(s)),
    );
    let [skin, target] = [skin, target].map(|skin| skin.coarsened(TRIANGLES.0));
    let face = face(&skin);
    let is_likely = |pose: &Similarity| {
        place::cover(&place::posed(&face, pose), &target, 0.12 * pose.scale as f32) > LEAST_FACE
    };
    place::search([&skin, &face], &target, &scales).filter(is_likely).ok_or_else(|| {
        let advice =
            "give three or more --landmarks, such as nose_tip, left_eye_outer and right_eye_outer";
        Error::input("no part of it is like the face that is wrapped", advice)
    })
}

/// Draws `skin` onto `target`, and tells where that takes the `riders`.
fn bend(
    skin: &mut Skin,
    target: &Skin,
    guides: &[Pull],
    riders: &[Vec3],
    stiffness: f32,
    progress: &Progress,
) -> Result<Vec<Vec3>> {
    let (light, mut riders) = (target.coarsened(TRIANGLES.1), riders.to_vec());
    let matcher = Matcher::new(&light);
    for (cell, reach, rounds) in STAGES {
        let (rest, areas) = (skin.points.clone(), skin.areas());
        let bounds = Bounds::of(rest.iter().copied()).expect("a skin has vertices");
        let mut lattice = Lattice::new(bounds, cell.max(0.015 * stiffness), STIFFNESS * stiffness);
        for _ in 0..rounds {
            progress.check()?;
            let mut pulls = matcher.pulls(skin, &areas, reach);
            // A fine lattice would draw a spike towards a landmark that is a little off.
            pulls.extend(
                guides
                    .iter()
                    .map(|&pull| Pull { weight: pull.weight * cell.powi(3) * 8.0, ..pull }),
            );
            lattice.settle(&rest, &pulls);
            skin.move_to(lattice.apply(&rest));
        }
        riders = lattice.apply(&riders);
        progress.advance(1)?;
    }
    Ok(riders)
}

/// Gives each eye its own form back, at the place and size that the bending gave to its front.
fn keep_eyes(head: &Head, points: &mut [Vec3]) {
    let frame = head.survey.frame;
    let fit = |eye: &mimique_rig::Eyeball| {
        let (center, radius) = (frame.to_head(eye.center), eye.radius / frame.size);
        let front =
            eye.vertices.iter().map(|&v| v as usize).filter(|&v| head.points[v].z >= center.z);
        let moved =
            fit_similarity(front.map(|v| (head.points[v].as_dvec3(), points[v].as_dvec3(), 1.0)));
        (center, radius, moved)
    };
    let eyes: Vec<_> = head.eyeballs().into_iter().flatten().map(fit).collect();
    let scale = eyes.iter().map(|eye| eye.2.scale as f32).sum::<f32>() / eyes.len() as f32;
    for (point, &rest) in points.iter_mut().zip(&head.points) {
        let nearest =
            eyes.iter().map(|eye| rest.distance(eye.0) / eye.1).fold(f32::INFINITY, f32::min);
        let (mut sum, mut total) = (Vec3::ZERO, 0.0);
        for (center, radius, moved) in &eyes {
            // Close-set eyes share the bridge of the nose, but neither may bend the other.
            let weight = 1.0 / (rest.distance(*center) / radius - ORBIT.0).max(1e-4).powi(2);
            sum += (place::apply(moved, *center) + (rest - center) * scale) * weight;
            total += weight;
        }
        if nearest < ORBIT.1 {
            *point = (sum / total).lerp(*point, ramp(ORBIT.0, ORBIT.1, nearest));
        }
    }
}
