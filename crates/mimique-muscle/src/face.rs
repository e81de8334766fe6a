//! The features of a head that every step of a build goes by.

use glam::{DAffine3, DVec3, Vec3};
use mimique_core::{Error, Result, Warnings};
use mimique_landmarks::{Opening, Survey};
use mimique_retarget::Head;
use mimique_rig::{Anatomy, ClosureKind, Eyeball, Rig};

/// An adult's head by [`Frame::size`](mimique_landmarks::Frame::size), in millimetres.
const ADULT: f32 = 220.0;
/// The upright axis of the head lies this many half-widths behind the eyes.
const AXIS: f64 = 1.25;

/// A head at rest. *Local* coordinates are an adult's millimetres from between its eyes.
pub struct Face<'a> {
    pub rig: &'a Rig,
    pub survey: &'a Survey,
    pub anatomy: Anatomy,
    pub rest: Vec<Vec3>,
    /// An adult's millimetre on this head, in metres.
    pub unit: f64,
    pub local_from_mesh: DAffine3,
    /// The lips, the left lids and the right lids.
    pub openings: [&'a Opening; 3],
    /// Left, then right. One that is no piece of its own has no vertices.
    pub eyes: [Eyeball; 2],
    /// Local points.
    pub mouth: DVec3,
    pub nose_base: DVec3,
    pub chin: DVec3,
    /// The local Z of the head's upright axis.
    pub axis: f64,
}

impl<'a> Face<'a> {
    /// `rest` is the neutral that the model will have.
    pub fn new(head: &'a Head, rest: Vec<Vec3>, warnings: &mut Warnings) -> Result<Self> {
        let (survey, anatomy) = (head.survey(warnings)?, head.anatomy(warnings));
        let opening = |kind, part: &str, names: &str| {
            survey.opening(kind).ok_or_else(|| {
                let advice = format!("give {names} with --landmarks");
                head.blame(Error::input(format!("its {part} can't be found"), advice))
            })
        };
        let openings = [
            opening(ClosureKind::Lips, "mouth", "the mouth's corners, upper_lip and lower_lip")?,
            opening(ClosureKind::LeftLids, "left eye", "left_eye_inner and left_eye_outer")?,
            opening(ClosureKind::RightLids, "right eye", "right_eye_inner and right_eye_outer")?,
        ];
        let (frame, unit) = (survey.frame, f64::from(survey.frame.size / ADULT));
        let (turn, origin) = (frame.rotation.as_dquat().normalize(), frame.origin.as_dvec3());
        let local_from_mesh =
            DAffine3::from_scale_rotation_translation(DVec3::splat(unit), turn, origin).inverse();
        let local = |point: Vec3| local_from_mesh.transform_point3(point.as_dvec3());
        let mouth = local(openings[0].upper[Opening::POINTS / 2].position(&rest));
        let landmark = |name: &str, guess: DVec3| {
            survey.landmarks.get(name).map_or(guess, |point| local(point.position(&rest)))
        };
        let skin = (0..rest.len()).filter(|&vertex| survey.skin[vertex]).map(|v| local(rest[v]));
        let temples = skin.filter(|point| (0.0..25.0).contains(&point.y) && point.z > -60.0);
        let half_width = temples.fold(0.0, |most: f64, point| most.max(point.x.abs()));
        let eyes = [(&anatomy.left_eye, openings[1]), (&anatomy.right_eye, openings[2])]
            .map(|(eye, lids)| eye.clone().unwrap_or_else(|| eye_behind(lids, &rest)));
        Ok(Self {
            rig: head.rig,
            survey,
            unit,
            local_from_mesh,
            openings,
            eyes,
            mouth,
            nose_base: landmark("nose_base", mouth * 0.7),
            chin: landmark("chin", mouth + DVec3::new(0.0, -42.0, -12.0)),
            axis: -AXIS * half_width.clamp(55.0, 110.0),
            anatomy,
            rest,
        })
    }

    pub fn local(&self, point: Vec3) -> DVec3 {
        self.local_from_mesh.transform_point3(point.as_dvec3())
    }

    pub fn on_mesh(&self, local: DVec3) -> DVec3 {
        self.local_from_mesh.inverse().transform_point3(local)
    }

    /// For each vertex, the eye that it is part of.
    pub fn eye_of_vertices(&self) -> Vec<Option<usize>> {
        let mut sides = vec![None; self.rest.len()];
        for (side, eye) in self.eyes.iter().enumerate() {
            eye.vertices.iter().for_each(|&vertex| sides[vertex as usize] = Some(side));
        }
        sides
    }
}

/// The sphere that an eye with these lids would have.
fn eye_behind(lids: &Opening, rest: &[Vec3]) -> Eyeball {
    let at =
        |index: usize| lids.upper[index].position(rest).midpoint(lids.lower[index].position(rest));
    let radius = 0.48 * at(0).distance(at(Opening::POINTS - 1));
    Eyeball::new(Vec::new(), at(Opening::POINTS / 2) - Vec3::Z * 1.1 * radius, radius)
}
