//! Where each vertex lies in relation to the lips, the jaw and the eyes.
//!
//! The lips are a slit in the skin. Elliptic coordinates round that slit give a
//! measure of "upper or lower" that jumps across the lips and is smooth everywhere
//! else, so any motion built from it parts the lips and tears nothing.

use glam::{Vec3, vec2, vec3};
use mimique_mesh::ramp;

use crate::field::{bump, mix};
use crate::half::{Part, Vertex};
use crate::macaque::parts::lips;
use crate::macaque::proportions::{EYE, EYE_RADIUS, JAW_HINGE, MOUTH, NECK_BASE};

/// A vertex as the actions see it. Lengths are millimetres.
pub struct Site {
    pub vertex: Vertex,
    /// From 1 on the middle of the upper lip, through 0 at the corners and beyond, to −1 on the lower.
    pub side: f32,
    /// Height above the line of the lips.
    pub height: f32,
    /// Distance from the line of the lips.
    pub from_lips: f32,
    /// Distance from the nearer eyeball.
    pub from_eye: f32,
    /// From the left corner of the mouth to the vertex's anchor.
    pub from_corner: Vec3,
    /// From 0 in the middle of the lips to 1 at either corner, and on round the head.
    pub along: f32,
    /// Level and away from the teeth.
    pub outward: Vec3,
    /// How much of the lower jaw's motion it takes.
    pub jaw: f32,
    /// How freely the muscles of the face move it: 0 for bone, ears and the edges of the lids.
    pub soft: f32,
}

impl Site {
    pub fn all(vertices: &[Vertex]) -> Vec<Self> {
        let (middle, corner) = (lips::line(0.0), lips::line(1.0));
        vertices.iter().map(|&vertex| Self::new(vertex, middle, corner)).collect()
    }

    fn new(vertex: Vertex, middle: Vec3, corner: Vec3) -> Self {
        let point = vertex.anchor;
        let reach = |point: Vec3| (point - middle).with_y(0.0).length();
        let (half_width, height) = (reach(corner), lips::height_over_line(point));
        let flat = vec2(reach(point), height).as_dvec2() / f64::from(half_width);
        let cosine = (flat.distance(-glam::DVec2::X) - flat.distance(glam::DVec2::X)) / 2.0;
        let side =
            if height.abs() < 1e-4 { 0.0 } else { (1.0 - cosine * cosine).max(0.0).sqrt() as f32 };
        // Easing the square root at the corners keeps the quads there from being torn long.
        let side = (side * side * 1.6 / (side + 0.6)).copysign(height);
        let along = flat.x as f32;

        // Away from the lips, skin lies on one bone or the other.
        let firm = (side * (1.0 + (height / 14.0).powi(2))).clamp(-1.0, 1.0);
        let below = 0.5 - 0.5 * mix(firm, (firm * std::f32::consts::FRAC_PI_2).sin(), 0.3);
        let rooted = mix(JAW_HINGE.z - 16.0, JAW_HINGE.z + 14.0, ramp(-10.0, -26.0, height));
        let on_jaw = below
            * ramp(rooted, MOUTH.z + 0.0, point.z)
            * ramp(NECK_BASE.y, MOUTH.y - 23.0, point.y);
        let from_eye = point.with_x(point.x.abs()).distance(EYE) - EYE_RADIUS;
        let (jaw, soft) = match vertex.part {
            Part::Coat | Part::Face | Part::Lining => {
                (on_jaw, vertex.follow * ramp(1.5, 9.0, from_eye) * (1.0 - vertex.lid))
            }
            Part::LowerGum | Part::LowerTeeth | Part::Tongue => (1.0, 0.0),
            Part::Ear | Part::Eyeball | Part::UpperGum | Part::UpperTeeth | Part::Canine => {
                (0.0, 0.0)
            }
        };
        Self {
            vertex,
            side,
            height,
            from_lips: ((along - 1.0).max(0.0) * half_width).hypot(height),
            from_eye,
            from_corner: point - corner,
            along,
            outward: vec3(1.5 * point.x, 0.0, (point.z - MOUTH.z).max(0.0) + 4.0).normalize(),
            jaw,
            soft,
        }
    }

    /// Level, and round the teeth towards the left ear.
    pub fn leftward(&self) -> Vec3 {
        Vec3::Y.cross(self.outward)
    }

    /// From 0 on the right to 1 on the left, changing over within `width` of the midline.
    pub fn on_left(&self, width: f32) -> f32 {
        ramp(-width, width, self.vertex.anchor.x)
    }

    /// From 1 on the lips to 0 at `reach` from them.
    pub fn near_lips(&self, reach: f32) -> f32 {
        self.soft * bump(self.from_lips, reach)
    }

    /// How much it belongs to the upper lip if `up` is 1, or the lower if it is −1.
    pub fn on_lip(&self, up: f32) -> f32 {
        let side = (self.side * up).max(0.0);
        side * mix(side, 1.0, 0.6)
    }

    /// From 1 at the left corner of the mouth to 0 at `reach` from it.
    pub fn near_corner(&self, reach: f32) -> f32 {
        self.soft * bump(self.from_corner.length(), reach)
    }

    /// How freely the cheek carries it. Skin that is pushed up slows well before the lower lid.
    pub fn on_cheek(&self) -> f32 {
        self.soft * ramp(-2.0, 16.0, self.from_eye)
    }
}
