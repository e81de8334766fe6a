//! Two small cameras in front of a pair of traced eyes.

use glam::{DMat3, DQuat, DVec2, DVec3};
use mimique_camera::{Calibration, Camera, Grey, Lens};
use mimique_core::{Progress, Result, Warnings};
use mimique_gaze::{Gaze, gaze};
use mimique_mesh::Pose;
use mimique_rig::{Anatomy, Eyeball, Rate};

use crate::tracer::{self, Eye};

const SIZE: [usize; 2] = [340, 120];
const CENTRES: [DVec3; 2] = [DVec3::new(31.0, 35.0, 80.0), DVec3::new(-31.0, 35.0, 80.0)];
pub const RATE: Rate = Rate::DEFAULT;

/// Glances all round, in degrees.
pub const LOOKS: [(f64, f64); 8] = [
    (0.0, 0.0),
    (24.0, 2.0),
    (15.0, 17.0),
    (-3.0, 22.0),
    (-18.0, 12.0),
    (-25.0, -1.0),
    (-12.0, -17.0),
    (14.0, -18.0),
];

pub struct Studio {
    pub anatomy: Anatomy,
    pub cameras: [Camera; 2],
    pub frames: Vec<[Eye; 2]>,
    pub heads: Vec<Option<Pose>>,
}

impl Studio {
    /// A frame for each of `looks`, under a head that sways. The eyes converge a little.
    pub fn new(looks: &[(f64, f64)]) -> Self {
        let mut anatomy = Anatomy::default();
        [anatomy.left_eye, anatomy.right_eye] =
            CENTRES.map(|centre| Some(Eyeball::new(vec![], centre.as_vec3() / 1e3, 0.012)));
        let (lens, toed_in) =
            (Lens::ideal(850.0, DVec2::new(170.0, 60.0)), DMat3::from_rotation_y(0.235));
        let cameras = Calibration::new([lens; 2], toed_in, toed_in * DVec3::X * -0.06).cameras;
        let eyes = |&(yaw, pitch): &(f64, f64)| {
            [0, 1].map(|at| Eye::new(CENTRES[at], DVec2::new(yaw - 2.0 + 4.0 * at as f64, pitch)))
        };
        let head = |frame: usize| {
            let sway = (frame as f64).sin();
            let rotation = DQuat::from_scaled_axis(DVec3::new(-0.12, 0.1, 0.03 * sway));
            let bridge = DVec3::new(0.001 * sway, 0.0, -0.26);
            Some(Pose { rotation, translation: bridge - rotation * DVec3::new(0.0, 0.035, 0.09) })
        };
        let (frames, heads) =
            (looks.iter().map(eyes).collect(), (0..looks.len()).map(head).collect());
        Self { anatomy, cameras, frames, heads }
    }

    pub fn each_eye(mut self, change: impl Fn(&mut Eye)) -> Self {
        self.frames.iter_mut().flatten().for_each(change);
        self
    }

    pub fn images(&self, frame: usize) -> [Grey; 2] {
        let head_from_cloud = self.heads[frame].expect("a lost frame isn't asked for").inverse();
        [0, 1].map(|view| {
            let Camera { lens, lens_from_cloud, origin } = self.cameras[view];
            let head_from_lens =
                DMat3::from_quat(head_from_cloud.rotation) * lens_from_cloud.transpose();
            let origin = 1e3 * head_from_cloud.apply(origin);
            Grey::from_fn(SIZE[0], SIZE[1], |x, y| {
                let seed = ((2 * frame + view) * SIZE[1] + y) * SIZE[0] + x;
                let pixel = DVec2::new(x as f64, y as f64) - lens.centre;
                let ray = |offset: DVec2| {
                    head_from_lens * (pixel + offset).extend(lens.focal.x).normalize()
                };
                tracer::pixel(&self.frames[frame], origin, seed, ray)
            })
        })
    }

    pub fn read(
        &self,
        images: impl Fn(usize) -> [Grey; 2],
        warnings: &mut Warnings,
    ) -> Result<Gaze> {
        let (heads, images) = ((&self.heads[..], RATE), |frame| Ok(images(frame)));
        gaze(&self.anatomy, &self.cameras, heads, images, &Progress::default(), warnings)
    }

    pub fn gaze(&self) -> Gaze {
        self.read(|frame| self.images(frame), &mut Warnings::new()).unwrap()
    }

    /// The angle in degrees between each eye's true gaze and the one that was found.
    pub fn errors(&self, gaze: &Gaze, frame: usize) -> [f64; 2] {
        [(0, "Left"), (1, "Right")].map(|(eye, side)| {
            let [yaw, pitch] = ["Yaw", "Pitch"].map(|angle| {
                let curve = gaze.clip.curve(&format!("{side}Eye{angle}")).unwrap();
                curve.value_at(RATE.time(frame)).to_degrees()
            });
            let (found, truth) = (DVec2::new(yaw, -pitch), self.frames[frame][eye].look);
            tracer::axis(found).angle_between(tracer::axis(truth)).to_degrees()
        })
    }

    pub fn mean_error(&self, gaze: &Gaze) -> f64 {
        let errors = (0..self.frames.len()).flat_map(|frame| self.errors(gaze, frame));
        errors.sum::<f64>() / (2 * self.frames.len()) as f64
    }
}
