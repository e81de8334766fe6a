//! Loose curves, rooted on a mesh.

use glam::Vec3;
use mimique_core::{Error, Result, WarningKind, Warnings};
use mimique_mesh::{Bounds, Mesh, ramp};
use mimique_rig::{Groom, Guide};

use crate::{Nearby, Skin, curve_length};

/// The farthest that a root may be from the skin, as a share of the mesh's size.
const REACH: f32 = 0.03;

/// Hair longer than this, in metres, starts with softer physics.
const LONG: f32 = 0.05;

/// Makes a groom named `hair` from `curves` that lie on `mesh`, in its space.
///
/// Each curve is moved until its root touches the skin. Strands grow round the roots, as far
/// as the roots are apart. Curves that are all drawn from tip to root are turned round.
pub fn attach(mesh: &Mesh, curves: &[Vec<Vec3>], warnings: &mut Warnings) -> Result<Groom> {
    mesh.validate()?;
    let unusable = |problem: &str| Error::input(problem, "export the curves again");
    if curves.is_empty() {
        return Err(unusable("there are no curves"));
    }
    if let Some(at) = curves.iter().position(|c| c.len() < 2 || !c.iter().all(|p| p.is_finite())) {
        return Err(unusable("it needs at least two finite points").at(format!("curve {}", at + 1)));
    }
    let skin = Skin::new(mesh);
    let (Some(index), Some(bounds)) = (skin.index(), Bounds::of(mesh.points.iter().copied()))
    else {
        return Err(Error::input("the mesh has no surface", "give a mesh with faces"));
    };
    let gap = |point: Vec3| index.closest(point).position(&mesh.points).distance(point);
    let backwards = curves.iter().filter(|c| gap(c[c.len() - 1]) < 0.25 * gap(c[0])).count();
    let backwards = backwards * 10 >= curves.len() * 9;
    if backwards {
        warnings
            .push(WarningKind::Repaired, "the curves end on the skin, so they were turned round");
    }
    let reach = REACH * bounds.size().max_element();
    let rooted = |curve: &Vec<Vec3>| {
        let mut points = curve.clone();
        if backwards {
            points.reverse();
        }
        let root = index.closest(points[0]);
        let shift = root.position(&mesh.points) - points[0];
        points.iter_mut().for_each(|point| *point += shift);
        (shift.length() <= reach).then(|| Guide::new(root, points))
    };
    let guides: Vec<Guide> = curves.iter().filter_map(rooted).collect();
    let loose = curves.len() - guides.len();
    let far = format!(
        "{loose} of {} curves start over {:.1} mm from the skin",
        curves.len(),
        reach * 1e3
    );
    if loose > guides.len() {
        return Err(Error::input(far, "export them in the mesh's units and axes, at its place"));
    } else if loose > 0 {
        warnings.push(WarningKind::Dropped, far + ", and were left out");
    }
    let length = guides.iter().map(|g| curve_length(&g.points)).sum::<f32>() / guides.len() as f32;
    let growth = growth_round(&skin, &guides);
    let mut groom = Groom::new("hair", guides, growth);
    if length > LONG {
        groom.physics.stiffness = 0.12;
        (groom.style.clump_size, groom.style.frizz) = (0.01, 0.02);
    }
    Ok(groom)
}

fn growth_round(skin: &Skin, guides: &[Guide]) -> Vec<f32> {
    let nearby = Nearby::new(guides.iter().map(|guide| guide.points[0]));
    let gap = |guide: &Guide| nearby.nearest::<4>(guide.points[0])[3].1;
    let mut spacings: Vec<f32> = guides.iter().map(gap).collect();
    // A stray guide doesn't sow the whole head.
    let mut sorted = spacings.clone();
    sorted.sort_by(f32::total_cmp);
    let most = Some(2.0 * sorted[sorted.len() / 2]).filter(|most| most.is_finite()).unwrap_or(0.0);
    spacings.iter_mut().for_each(|spacing| *spacing = spacing.min(most).max(1e-6));
    let at = |vertex: usize| {
        let from = |(guide, distance): (usize, f32)| {
            let same_side = skin.normal(&guides[guide].root).dot(skin.normals[vertex]) > 0.0;
            let spacing = spacings[guide];
            if same_side { 1.0 - ramp(0.7 * spacing, 1.2 * spacing, distance) } else { 0.0 }
        };
        nearby.nearest::<3>(skin.points[vertex]).into_iter().map(from).fold(0.0, f32::max)
    };
    let mut growth: Vec<f32> = (0..skin.points.len()).map(at).collect();
    // Where triangles are larger than the spacing, no vertex need be near a root.
    for (vertex, weight) in guides.iter().flat_map(|guide| guide.root.terms()) {
        growth[vertex] = growth[vertex].max(weight.clamp(0.0, 1.0));
    }
    growth
}
