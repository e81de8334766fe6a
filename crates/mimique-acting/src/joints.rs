//! Gives controls to eye and jaw joints that a file leaves undriven.

use glam::DVec3;
use mimique_core::{Result, WarningKind, Warnings};
use mimique_rig::{Drive, FaceGraph, Names, Node, Rig};

/// Each way that an eye looks, with its degrees about X, and about Y for the left eye.
const LOOKS: [(&str, f64, f64); 4] =
    [("Up", -25.0, 0.0), ("Down", 25.0, 0.0), ("In", 0.0, -30.0), ("Out", 0.0, 30.0)];
/// The controls that open a jaw, with its degrees.
const OPENERS: [(&str, f64); 2] = [("jawOpen", 20.0), ("V_Open", 13.0)];

/// Lets ARKit's controls turn the joints of a rig's eyes and jaw, where nothing else moves them.
///
/// glTF can't say which control turns a joint, so joints are known by their names. Controls that
/// the rig lacks are added. A second call changes nothing.
pub fn drive_joints(rig: &mut Rig, warnings: &mut Warnings) -> Result<()> {
    if rig.skeleton.joints.is_empty() {
        return Ok(());
    }
    rig.validate()?;
    let names = Names::new(rig)?;
    let control = |name: &str| names.drives(name, false).first().map(|drive| drive.0);
    let rest = rig.pose(&rig.graph.defaults());
    // Whether the shapes of any of these controls do the joint's work already.
    let is_moved = |joint: usize, controls: &[&str], share: f32| {
        let vertices = carried(rig, joint);
        controls.iter().flat_map(|name| names.drives(name, false)).any(|(control, factor)| {
            let mut values = rig.graph.defaults();
            values[control] += factor;
            let posed = rig.pose(&values);
            let travel: f32 = vertices.iter().map(|&v| posed[v].distance(rest[v])).sum();
            travel > share * rig.head_size() * vertices.len() as f32
        })
    };

    let mut drives: Vec<(usize, String, DVec3)> = Vec::new();
    let eyes = named(rig, "eye", &["lid", "brow", "lash", "eyes", "master"]);
    let across = |&joint: &usize| rig.skeleton.joints[joint].pivot.x;
    let middle = eyes.iter().map(across).sum::<f64>() / eyes.len() as f64;
    let pair = [1.0, -1.0].map(|sign| eyes.iter().find(|&j| sign * (across(j) - middle) > 0.0));
    if let [Some(&left), Some(&right)] = pair
        && control("eyeLookLeft").is_none()
        && !is_moved(left, &["eyeLookOut", "eyeLookIn"], 0.008)
    {
        for (joint, side, sign) in [(left, "Left", 1.0), (right, "Right", -1.0)] {
            let look =
                |(way, x, y)| (joint, format!("eyeLook{way}{side}"), DVec3::new(x, sign * y, 0.0));
            drives.extend(LOOKS.map(look));
        }
    }
    if let Some(&jaw) = named(rig, "jaw", &["upper"]).first()
        && !is_moved(jaw, &["jawOpen", "V_Open", "aa"], 0.02)
    {
        let has_visemes = control("aa").is_some();
        let wanted = |name: &str| control(name).is_some() || name == "jawOpen" && !has_visemes;
        let openers = OPENERS.into_iter().filter(|opener| wanted(opener.0));
        drives.extend(openers.map(|(name, degrees)| (jaw, name.into(), DVec3::X * degrees)));
    }
    if drives.is_empty() {
        return Ok(());
    }

    let controls: Vec<_> = drives.iter().map(|drive| control(&drive.1)).collect();
    let (mut nodes, mut joints) = (rig.graph.nodes().to_vec(), rig.skeleton.joints.clone());
    let mut turned: Vec<String> = Vec::new();
    for ((joint, name, degrees), control) in drives.into_iter().zip(controls) {
        let existing = control.map(|c| rig.graph.control_nodes()[c]).or(rig.graph.find(&name));
        let node = existing.unwrap_or_else(|| {
            nodes.push(Node::control(name));
            nodes.len() - 1
        });
        joints[joint].drives.push(Drive::new(node, degrees.map(f64::to_radians), DVec3::ZERO));
        turned.push(joints[joint].name.clone());
    }
    (rig.graph, rig.skeleton.joints) = (FaceGraph::new(nodes)?, joints);
    turned.dedup();
    let message = format!(
        "nothing turned the joints {}, so the controls for gaze and jaw now do; \
         a setup file's [joints] can say otherwise",
        turned.join(", ")
    );
    warnings.push(WarningKind::Guessed, message);
    Ok(())
}

/// The joints with `word` in their names, and none of the `others`, that carry vertices.
///
/// There are none if one of them is driven.
fn named(rig: &Rig, word: &str, others: &[&str]) -> Vec<usize> {
    let joints = &rig.skeleton.joints;
    let is_named = |&joint: &usize| {
        let name = joints[joint].name.to_lowercase();
        name.contains(word) && !others.iter().any(|other| name.contains(other))
    };
    let mut found: Vec<usize> = (0..joints.len()).filter(is_named).collect();
    let is_driven = found.iter().any(|&joint| !joints[joint].drives.is_empty());
    found.retain(|&joint| !is_driven && !carried(rig, joint).is_empty());
    found
}

/// The vertices that mostly follow `joint` or its descendants.
fn carried(rig: &Rig, joint: usize) -> Vec<usize> {
    let mut is_under = vec![false; rig.skeleton.joints.len()];
    for (index, each) in rig.skeleton.joints.iter().enumerate() {
        is_under[index] = index == joint || each.parent.is_some_and(|parent| is_under[parent]);
    }
    let weight = |vertex: usize| -> f32 {
        rig.skeleton.skin.of(vertex).iter().filter(|w| is_under[w.0 as usize]).map(|w| w.1).sum()
    };
    (0..rig.mesh.points.len()).filter(|&vertex| weight(vertex) > 0.5).collect()
}
