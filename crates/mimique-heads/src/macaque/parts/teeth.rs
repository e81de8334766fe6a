//! Teeth, gums and tongue, set at fixed depths inside the muzzle so that they follow its shape.

use std::f32::consts::{PI, TAU};

use glam::{Vec2, Vec3, vec2, vec3};
use mimique_mesh::ramp;

use super::lips::round_muzzle;
use crate::color::srgb;
use crate::field::{bump, mix};
use crate::half::{Half, Part, Vertex};
use crate::macaque::proportions::{LIP_THICKNESS, MOUTH, muzzle};

/// One tooth.
struct Tooth {
    /// Degrees round the muzzle.
    place: f32,
    /// Half its width along the row, and half its thickness.
    size: Vec2,
    /// How far its tip passes the bite.
    reach: f32,
    /// The share of that width and thickness that is left near its tip.
    taper: Vec2,
}

const fn incisor(place: f32, half_width: f32) -> Tooth {
    Tooth { place, size: vec2(half_width, 1.3), reach: 0.6, taper: vec2(1.0, 0.5) }
}

const fn canine(place: f32, reach: f32) -> Tooth {
    Tooth { place, size: vec2(2.4, 2.0), reach, taper: vec2(0.22, 0.22) }
}

const fn molar(place: f32) -> Tooth {
    Tooth { place, size: vec2(2.6, 2.0), reach: 0.3, taper: vec2(0.7, 0.7) }
}

/// One jaw's teeth and gum.
struct Row {
    teeth: [Tooth; 7],
    /// 1 for the upper jaw and −1 for the lower.
    up: f32,
    /// From the skin to the middle of the teeth.
    depth: f32,
    parts: [Part; 2],
}

const ROWS: [Row; 2] = [
    Row {
        teeth: [
            incisor(5.2, 2.3),
            incisor(14.8, 2.0),
            canine(30.0, 7.5),
            molar(44.0),
            molar(56.0),
            molar(72.0),
            molar(89.0),
        ],
        up: 1.0,
        depth: LIP_THICKNESS + 2.4,
        parts: [Part::UpperTeeth, Part::UpperGum],
    },
    Row {
        teeth: [
            incisor(4.4, 1.65),
            incisor(13.0, 1.65),
            canine(24.0, 4.5),
            molar(38.0),
            molar(53.0),
            molar(70.0),
            molar(88.0),
        ],
        up: -1.0,
        depth: LIP_THICKNESS + 3.4,
        parts: [Part::LowerTeeth, Part::LowerGum],
    },
];

const BITE: f32 = MOUTH.y - 0.6;
/// From the bite to the edge of the gum.
const CROWN: f32 = 5.4;

impl Row {
    /// The point at some degrees round the row, a height from the bite towards the root, and an inset.
    fn point(&self, degrees: f32, height: f32, inset: f32) -> Vec3 {
        round_muzzle(muzzle, degrees, BITE + self.up * height, self.depth + inset)
    }

    fn add_tooth(&self, half: &mut Half, tooth: &Tooth, uv: Vec2) {
        const SIDES: usize = 8;
        let part = if self.up > 0.0 && tooth.reach > 2.0 { Part::Canine } else { self.parts[0] };
        let [ahead, behind] = [-2.0, 2.0].map(|step| self.point(tooth.place + step, 2.0, 0.0));
        let along = (behind - ahead).normalize();
        let outward = along.cross(Vec3::Y);
        let across = outward * self.up;
        let (root, tip) =
            (self.point(tooth.place, CROWN + 1.0, 0.3), self.point(tooth.place, -tooth.reach, 0.0));
        let rings = [
            (0.0, Vec2::splat(0.7)),
            (0.3, Vec2::splat(0.97)),
            (0.65, Vec2::ONE.lerp(tooth.taper, 0.42)),
            (0.95, tooth.taper),
        ];
        let rings = rings.map(|(share, scale)| {
            let stain = srgb(0xc8a880).lerp(Vec3::ONE, ramp(0.05, 0.65, share));
            // A long tooth curves as the lip over it does.
            let middle =
                root.lerp(tip, share) + outward * tooth.reach * 0.3 * share * (1.0 - share);
            let corner = |side| {
                let round = Vec2::from_angle(TAU * (side as f32 + 0.5) / SIDES as f32);
                // Squarer than an ellipse, so that neighbours meet.
                let offset = round.signum() * round.abs().powf(0.6) * tooth.size * scale;
                Vertex::new(middle + along * offset.x + across * offset.y, part).tinted(stain)
            };
            (0..SIDES).map(corner).collect()
        });
        half.add_piece(&rings, Vertex::new(tip, part), true, (uv, 0.011));
    }

    /// A ridge that holds the teeth, and spans the palate or the floor of the mouth.
    fn add_gum(&self, half: &mut Half, uv: Vec2) {
        const STEPS: usize = 40;
        let profile = [[4.8, -0.8], [2.2, -1.7], [0.1, -1.6], [-0.5, 0.0], [0.0, 2.4], [2.4, 4.0]];
        let rings = profile.map(|[height, inset]| {
            let vertex = |step| {
                let degrees = 104.0 * (step as f32 / STEPS as f32).powf(1.35);
                // Its edge arches over each tooth.
                let arch = |tooth: &Tooth| bump(degrees - tooth.place, 2.9 * tooth.size.x).sqrt();
                let between = 1.0 - self.teeth.iter().map(arch).fold(0.0, f32::max);
                let height = height - 1.7 * between * ramp(2.0, 0.0, height);
                // The ridge sinks into the lining behind the last tooth.
                let height = mix(height, 4.0, ramp(92.0, 108.0, degrees));
                Vertex::new(self.point(degrees, CROWN + height, inset), self.parts[1])
            };
            let mut ring: Vec<_> = (0..=STEPS).map(vertex).collect();
            if self.up > 0.0 {
                ring.reverse();
            }
            ring
        });
        let middle = MOUTH.with_y(BITE + self.up * (CROWN + 4.0));
        half.add_piece(&rings, Vertex::new(middle, self.parts[1]), false, (uv, 0.05));
    }
}

/// The root and the tip of the tongue.
pub const TONGUE: [Vec3; 2] =
    [vec3(0.0, MOUTH.y - 6.0, MOUTH.z - 19.0), vec3(0.0, MOUTH.y - 3.4, MOUTH.z + 22.0)];

fn add_tongue(half: &mut Half) {
    const STEPS: usize = 8;
    let [root, tip] = TONGUE;
    let rings = [0.0, 0.15, 0.3, 0.45, 0.58, 0.7, 0.8, 0.88, 0.94, 0.98].map(|along: f32| {
        let girth = (1.0 - along.powi(5)).sqrt();
        let middle = root.lerp(tip, along) + Vec3::Y * 1.5 * (PI * along).sin();
        let vertex = |step| {
            let round = Vec2::from_angle(PI * (step as f32 / STEPS as f32 - 0.5));
            let groove = if step == STEPS { 0.7 } else { 1.0 };
            let offset = round * vec2(10.0, mix(4.0, 2.7, along) * groove) * girth;
            let shade = ramp(-0.3, 0.7, along) * groove;
            Vertex::new(middle + offset.extend(0.0), Part::Tongue).tinted(Vec3::splat(shade))
        };
        (0..=STEPS).map(vertex).collect()
    });
    half.add_piece(&rings, Vertex::new(tip, Part::Tongue), false, (vec2(0.5, 0.108), 0.1));
}

pub fn add(half: &mut Half) {
    for row in &ROWS {
        let v = 0.108 + 0.054 * row.up;
        for (index, tooth) in row.teeth.iter().enumerate() {
            let cell = vec2((index % 4) as f32, (index / 4) as f32) * 0.025;
            row.add_tooth(half, tooth, vec2(0.69, v) + cell);
        }
        row.add_gum(half, vec2(0.615, v));
    }
    add_tongue(half);
}
