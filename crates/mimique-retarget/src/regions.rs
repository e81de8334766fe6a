//! Which controls belong to a region of the face.

use glam::Vec3;
use mimique_core::{Error, Result, suggest};
use mimique_rig::{ClosureKind, Muscles, Rig, vocabulary};
use rayon::prelude::*;

/// For each control, 1 if one of `regions` has it and otherwise 0. No regions mean the whole face.
///
/// A region is `upper` or `lower`, a muscle rig's group, or a pattern of controls' names.
pub fn shares(rig: &Rig, regions: &[String]) -> Result<Vec<f64>> {
    let names: Vec<&str> = rig.graph.controls().map(|node| &*node.name).collect();
    let mut shares = vec![f64::from(regions.is_empty()); names.len()];
    for region in regions {
        let members: Vec<usize> = match (&rig.muscles, &**region) {
            (Some(muscles), _) if muscles.groups().contains(&&**region) => {
                let members = of_group(muscles, region);
                (0..names.len()).filter(|&control| members.contains(&names[control])).collect()
            }
            (None, "upper" | "lower") => by_height(rig, region == "upper")?,
            _ => vocabulary::selection(region, names.iter().copied()),
        };
        if members.is_empty() {
            let groups = rig.muscles.as_ref().map_or(vec!["upper", "lower"], Muscles::groups);
            let advice = suggest(region, groups.into_iter().chain(names.iter().copied()));
            return Err(Error::input(format!("the rig has no region \"{region}\""), advice));
        }
        members.into_iter().for_each(|control| shares[control] = 1.0);
    }
    Ok(shares)
}

/// The jaw goes with the lower face and its own muscles, and the gaze with the upper face and lids.
fn of_group<'a>(muscles: &'a Muscles, group: &str) -> Vec<&'a str> {
    let joints: &[&str] = match group {
        "lower" | "jaw" => &Muscles::JAW,
        "upper" | "eyes" => &Muscles::GAZE,
        _ => &[],
    };
    let curves = muscles.curves.iter().filter(|curve| curve.groups.iter().any(|own| own == group));
    curves.map(|curve| &*curve.name).chain(joints.iter().copied()).collect()
}

/// The controls whose motion is centred above, or else below, a third of the way from eyes to lips.
fn by_height(rig: &Rig, upper: bool) -> Result<Vec<usize>> {
    let (anatomy, defaults) = (rig.find_anatomy(), rig.graph.defaults());
    let rest = rig.pose(&defaults);
    let height = |kind| Some(anatomy.closure(kind)?.bounds(&rest)?.center().y);
    let eyes = height(ClosureKind::LeftLids).or(anatomy.left_eye.as_ref().map(|eye| eye.center.y));
    let Some((eyes, lips)) = eyes.zip(height(ClosureKind::Lips)) else {
        let problem = "its eyes and lips can't be found, so it has no upper and lower face";
        return Err(Error::input(problem, "name the controls instead, as in 'mouth*,jaw*'"));
    };
    let tops: Vec<_> = rig.graph.controls().map(|node| node.max).collect();
    let is_wanted = |&control: &usize| {
        let mut controls = defaults.clone();
        controls[control] = tops[control];
        let moment = |(posed, rest): (Vec3, &Vec3)| {
            posed.distance_squared(*rest) * (rest.y - (2.0 * eyes + lips) / 3.0)
        };
        (rig.pose(&controls).into_iter().zip(&rest).map(moment).sum::<f32>() > 0.0) == upper
    };
    Ok((0..tops.len()).into_par_iter().filter(is_wanted).collect())
}
