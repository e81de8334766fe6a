//! The two tools behind one face, and what they need to know of a surface.

use std::collections::BTreeMap;

use glam::Vec3;
use mimique_core::{Error, Result};
use mimique_mesh::{Mesh, Patch, RelaxOptions, Relaxer};
use mimique_sculpt::bandage::{Bandage, BandageOptions};

/// A tool and its options.
#[derive(Clone, Copy, Debug)]
pub enum Tool {
    /// A bandage of offsets from the rest mesh.
    Offsets(BandageOptions),
    /// A bandage of positions.
    Positions(BandageOptions),
    /// A relaxation towards the rest mesh.
    Relax(RelaxOptions),
}

/// A prepared tool, which changes a pose in place.
pub(crate) type Edit<'a> = Box<dyn Fn(&mut [Vec3]) + Send + Sync + 'a>;

/// A region of a mesh.
pub(crate) struct Region<'a> {
    /// The rest mesh, or the input if there is none.
    pub mesh: &'a Mesh,
    pub weld: Vec<u32>,
    pub mask: Vec<f32>,
    /// The angle in radians beyond which a bandage turns the rest mesh to match a pose.
    pub least_turn: f64,
}

impl Tool {
    pub(crate) fn validate(self) -> Result<()> {
        match self {
            Self::Offsets(options) | Self::Positions(options) => options.validate(),
            Self::Relax(options) => options.validate(),
        }
    }

    pub(crate) fn prepare<'a>(self, region: Region<'a>) -> Result<Edit<'a>> {
        let Region { mesh, mut weld, mask, least_turn } = region;
        if mesh.polygons.is_empty() {
            let advice = "export it with its faces, or name a mesh that has them with --rest";
            return Err(Error::input("it has points but no polygons", advice));
        }
        part_collapsed(&mut weld, mesh);
        Ok(match self {
            Self::Offsets(options) => {
                let bandage = Bandage::for_offsets(mesh, &weld, &mask, options)?;
                Box::new(move |points| bandage.refill_turned(&mesh.points, points, least_turn))
            }
            Self::Positions(options) => {
                let bandage = Bandage::for_positions(mesh, &weld, &mask, options)?;
                Box::new(move |points| bandage.refill(points))
            }
            Self::Relax(options) => {
                let relaxer = Relaxer::new(mesh, &weld, &mask, options);
                Box::new(move |points| relaxer.relax(1.0, points))
            }
        })
    }
}

/// Parts the copies in `weld` that are apart in `pose`, as lips that only touch at rest are.
pub(crate) fn part(weld: &mut [u32], pose: &[Vec3]) {
    let mut leavers = BTreeMap::new();
    for ((first, point), vertex) in weld.iter_mut().zip(pose).zip(0..) {
        if *point != pose[*first as usize] {
            // Adding zero makes −0 and +0 the same bits.
            let place = (point + Vec3::ZERO).to_array().map(f32::to_bits);
            *first = *leavers.entry((*first, place)).or_insert(vertex);
        }
    }
}

/// Parts the copies in `weld` that share a polygon inside the surface, as no seam's copies do.
///
/// On a border they stay joined, since that is how the pole of a sphere is often made.
fn part_collapsed(weld: &mut [u32], mesh: &Mesh) {
    let mut collapsed = vec![false; weld.len()];
    for face in mesh.polygons.iter() {
        for (&a, &b) in face.iter().zip(face.iter().cycle().skip(1)) {
            if a != b && weld[a as usize] == weld[b as usize] {
                (collapsed[a as usize], collapsed[b as usize]) = (true, true);
            }
        }
    }
    if !collapsed.contains(&true) {
        return;
    }
    let apart: Vec<u32> = (0..weld.len() as u32).collect();
    let patch = Patch::new(mesh, &apart, &vec![1.0; weld.len()], 1);
    for place in patch.border().into_iter().flatten() {
        collapsed[patch.vertices[place as usize] as usize] = false;
    }
    let mut firsts = vec![None; weld.len()];
    for ((first, is_collapsed), vertex) in weld.iter_mut().zip(collapsed).zip(0..) {
        *first = if is_collapsed { vertex } else { *firsts[*first as usize].get_or_insert(vertex) };
    }
}
