//! The rig's teeth and irises, drawn into the footage through the calibrated lenses.

use std::path::Path;

use glam::{Vec2, Vec3, vec2};
use mimique_camera::{Camera, Grey};
use mimique_core::{Error, Result, WarningKind, Warnings};
use mimique_formats::stereo::{Capture, Footage};
use mimique_mesh::{Bounds, Pose, linear_from_srgb};
use mimique_render::overlay::Overlay;
use mimique_render::{Frame, head_bounds};
use rayon::prelude::*;

use super::parts::{Irises, Teeth};
use super::staging::Staged;
use super::{Clouds, Order, Panel, Witness, is_lost};
use crate::render::reference::Performer;
use crate::render::{HeadView, Subject};
use crate::sheet::median;

const SIDES: [&str; 2] = ["left", "right"];
/// The linear colours of the upper teeth and the lower.
const ROWS: [[f32; 3]; 2] = [[0.0, 0.65, 1.0], [1.0, 0.35, 0.0]];
const IRIS: [f32; 3] = [0.0, 0.8, 0.0];
/// The most pixels in a panel.
const LARGEST: u64 = 1 << 26;

/// One camera, and the part of its image that a panel shows.
struct View {
    camera: Camera,
    footage: Footage,
    /// The place in the image at the middle of the panel.
    middle: Vec2,
    /// The panel's pixels for each of the image's.
    scale: f32,
}

pub(super) struct Cameras<'a> {
    clouds: &'a Clouds,
    performer: Performer<'a>,
    views: Vec<View>,
    teeth: Teeth,
    irises: Irises,
    size: [u32; 2],
    gain: f32,
    background: [f32; 4],
}

/// Opens one side's footage, and checks that it is what the clouds were made from.
fn footage(path: &Path, capture: &Capture, warnings: &mut Warnings) -> Result<Footage> {
    let advice = format!("put the original there, or correct its path in {}", Capture::FILE);
    let refuse = |problem: String| Err(Error::input(problem, &*advice).in_file(path));
    if !path.exists() && !path.to_string_lossy().contains(['*', '#']) {
        return refuse("the footage that the clouds were made from is missing".into());
    }
    let footage = Footage::open(path, warnings)?;
    let ([width, height], frames) = (footage.size(), footage.frame_count());
    match capture.calibration.size {
        Some([across, down]) if [across, down] != [width, height] => {
            refuse(format!("it is {width}×{height}, but the clouds were made from {across}×{down}"))
        }
        _ if frames < capture.frame_count => {
            refuse(format!("it has {frames} frames, but there are {} clouds", capture.frame_count))
        }
        _ => Ok(footage),
    }
}

impl<'a> Cameras<'a> {
    pub fn new(
        clouds: &'a Clouds,
        subject: &'a Subject,
        order: &Order,
        warnings: &mut Warnings,
    ) -> Result<Self> {
        let (Subject { rig, playback, .. }, settings) = (subject, order.settings);
        let capture = clouds.capture.as_ref().ok_or_else(|| {
            let problem =
                format!("it has no {}, which leads to the cameras' images", Capture::FILE);
            Error::input(problem, "give a folder that `mimique stereo` wrote").in_file(&clouds.path)
        })?;
        let head = head_bounds(rig);
        if Staged::on_head(clouds, &playback.clip, head, HeadView::Moving)?.is_none() {
            let problem = "it has no head pose that puts the rig before the cameras";
            let advice = "give the clip that `mimique fit` solved from these clouds";
            return Err(Error::input(problem, advice).in_file(subject.source));
        }
        let anatomy = rig.find_anatomy();
        let (teeth, irises) = (Teeth::find(rig, &anatomy), Irises::find(rig, &anatomy));
        let advice = "name a material or group \"teeth\", and state the eyeballs in a setup file";
        match (teeth.teeth.is_empty(), irises.is_empty()) {
            (true, true) => {
                return Err(Error::input("it has no teeth or eyeballs to draw", advice));
            }
            (true, _) => warnings.push(
                WarningKind::Missing,
                "no teeth were found; name a material or group \"teeth\"",
            ),
            (_, true) => warnings.push(
                WarningKind::Missing,
                "no eyeballs were found, so no irises are drawn; a setup file can state them",
            ),
            _ => {}
        }

        let [left, right] = capture.footage.each_ref().map(|path| footage(path, capture, warnings));
        let both = [left?, right?];
        let own = both[0].size().map(|side| side as u32);
        let small = own.map(|side| (side * order.size()[1] / own[1].max(1)).max(1));
        let usual = if settings.sheet { small } else { own.map(|side| side.next_multiple_of(2)) };
        let size = settings.size.unwrap_or(usual);
        if u64::from(size[0]) * u64::from(size[1]) > LARGEST {
            let problem = format!("{}×{} pixels are too many for one picture", size[0], size[1]);
            return Err(Error::usage(problem, "give a smaller --size"));
        }

        // A magnified panel is centred on the marks, and aims from there.
        let aim = Vec2::from(settings.aim).extend(0.0) * head.size().y;
        let on_teeth = teeth.triangles[..teeth.teeth.len()].as_flattened().iter();
        let on_irises = irises.lines(&rig.mesh.points).flatten().flatten();
        let marks = Bounds::of(on_teeth.map(|&v| rig.mesh.points[v as usize]).chain(on_irises));
        let face = marks.map_or(head.center(), |marks| marks.center().with_z(marks.max.z)) + aim;
        let times = (0..clouds.info().frame_count).map(|frame| clouds.time(frame));
        let face =
            median(times.map(|at| playback.head(at).apply(face.as_dvec3()).as_vec3()).collect());
        let is_whole = settings.zoom <= 1.0 && aim == Vec3::ZERO;
        let view = |(camera, footage): (Camera, Footage)| {
            let image = Vec2::from(footage.size().map(|side| side as f32));
            let aimed = camera.project(face.as_dvec3()).filter(|_| !is_whole);
            let middle = aimed.map_or((image - 1.0) / 2.0, |pixel| pixel.as_vec2());
            let fit = (vec2(size[0] as f32, size[1] as f32) / image).min_element();
            View { camera, footage, middle, scale: fit * settings.zoom }
        };
        Ok(Self {
            clouds,
            performer: Performer::new(rig, playback),
            views: capture.calibration.cameras.into_iter().zip(both).map(view).collect(),
            teeth,
            irises,
            size,
            gain: settings.exposure.exp2(),
            background: settings.linear_background().map_or([0.0; 4], |[r, g, b]| [r, g, b, 1.0]),
        })
    }

    /// `image` with the marks of a rig that has these `vertices` in its own space.
    fn mark(&self, view: &View, image: &Grey, vertices: &[Vec3], head: Pose) -> Frame {
        let half = vec2(self.size[0] as f32, self.size[1] as f32) / 2.0;
        let project = |point: Vec3| {
            let point = head.apply(point.as_dvec3());
            view.camera.project(point).map_or(Vec3::NAN, |pixel| {
                let place = half + (pixel.as_vec2() - view.middle) * view.scale;
                place.extend(point.distance(view.camera.origin) as f32)
            })
        };
        let brightened = self.clouds.capture.as_ref().map_or(1.0, |capture| capture.gain);
        let last = vec2(image.width as f32, image.height as f32) - 1.0;
        let pixel = |place: Vec2| {
            let at = view.middle + (place - half) / view.scale;
            let inside = at.clamp(Vec2::ZERO, last);
            let level = image.sample(inside.x, inside.y).filter(|_| inside.abs_diff_eq(at, 0.5));
            level.map_or(self.background, |level| {
                let light = self.gain * linear_from_srgb(level * brightened);
                [light, light, light, 1.0]
            })
        };
        let points: Vec<_> = vertices.par_iter().map(|&point| project(point)).collect();
        let mut overlay = Overlay::new(self.size, pixel, &points);
        let Teeth { triangles, inner, teeth, is_lower } = &self.teeth;
        let rows: Vec<_> = teeth.iter().map(|&tooth| is_lower[tooth as usize].into()).collect();
        overlay.outline(&triangles[..*inner], &rows, &ROWS, true);
        let colors: Vec<_> = is_lower.iter().map(|&row| ROWS[usize::from(row)]).collect();
        overlay.outline(triangles, teeth, &colors, false);
        for lines in self.irises.lines(vertices) {
            let lines: Vec<_> = lines.into_iter().map(|line| line.map(project)).collect();
            overlay.trace(&lines, &self.irises.lids, IRIS);
        }
        overlay.finish()
    }
}

impl Witness for Cameras<'_> {
    fn layout(&self) -> (u32, [u32; 2]) {
        (2, self.size)
    }

    fn draw(&mut self, time: f64) -> Result<Vec<Panel>> {
        let index = self.clouds.frame_at(time);
        let (time, number) = (self.clouds.time(index), self.clouds.number(index));
        // The clouds are numbered as the left camera's images are.
        let own = number.saturating_sub(self.views[0].footage.first_number().unwrap_or(0) as usize);
        let images: Vec<_> = self.views.par_iter_mut().map(|view| view.footage.read(own)).collect();
        let (playback, vertices) =
            (self.performer.playback, self.performer.points_with(time, Pose::IDENTITY));
        let note = if self.clouds.read(index, Pose::IDENTITY)?.points.is_empty() {
            ", gap: no points"
        } else if is_lost(&playback.clip, time) {
            ", bridging a gap"
        } else {
            ""
        };
        let panel = |((view, image), side): ((&View, Result<Grey>), &str)| {
            let frame = self.mark(view, &image?, &vertices, playback.head(time));
            Ok(Panel::new(frame, format!("{side}{note}")))
        };
        self.views.iter().zip(images).zip(SIDES).map(panel).collect()
    }
}
