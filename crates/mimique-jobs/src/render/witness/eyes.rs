//! Lets a rig show its gaze, if its gaze controls move only the lids.

use glam::DVec3;
use mimique_core::{Result, WarningKind, Warnings};
use mimique_rig::{Drive, Eyeball, Joint, Names, Rig, Skin};

/// The turn of a gaze control at one, which `fit` assumes too for an eyeball that keeps still.
const DEGREES: f64 = 30.0;

/// The drives that turn `eye` about X and then about Y, or none if its controls move it already.
fn drives(rig: &Rig, names: &Names, eye: &Eyeball, (side, out): (&str, DVec3)) -> Vec<Drive> {
    let ways = [("Up", -DVec3::X), ("Down", DVec3::X), ("Out", out), ("In", -out)];
    let (defaults, mut drives) = (rig.graph.defaults(), Vec::new());
    let rest = rig.pose(&defaults);
    for (way, axis) in ways {
        let [(control, factor)] = names.drives(&format!("eyeLook{way}{side}"), false)[..] else {
            continue;
        };
        let mut values = defaults.clone();
        values[control] += factor;
        let posed = rig.pose(&values);
        let travel: f32 =
            eye.vertices.iter().map(|&v| posed[v as usize].distance(rest[v as usize])).sum();
        if travel > 0.03 * eye.radius * eye.vertices.len() as f32 {
            return Vec::new();
        }
        // A two-sided control turns the eye both ways with one drive.
        let node = rig.graph.control_nodes()[control];
        if drives.iter().all(|drive: &Drive| drive.node != node) {
            drives.push(Drive::new(node, axis * DEGREES.to_radians() / factor, DVec3::ZERO));
        }
    }
    drives
}

/// Gives a joint to each eyeball that the gaze controls of `rig` leave still.
pub(in crate::render) fn free_eyes(rig: &mut Rig, warnings: &mut Warnings) -> Result<()> {
    let anatomy = rig.find_anatomy();
    let eyes =
        [(&anatomy.left_eye, ("Left", DVec3::Y)), (&anatomy.right_eye, ("Right", -DVec3::Y))];
    for (eye, side) in eyes {
        let Some(eye) = eye.as_ref().filter(|eye| !eye.vertices.is_empty()) else { continue };
        let drives = drives(rig, &Names::new(rig)?, eye, side);
        if drives.is_empty() {
            continue;
        }
        let (old, mut skin) = (&rig.skeleton.skin, Skin::default());
        let carrier = old.of(eye.vertices[0] as usize).iter().max_by(|a, b| a.1.total_cmp(&b.1));
        let parent = carrier.map(|influence| influence.0 as usize);
        let mut joint = Joint::new(format!("{}Gaze", side.0), parent, eye.center.as_dvec3());
        joint.drives = drives;
        let own = [(rig.skeleton.joints.len() as u32, 1.0)];
        let mut is_eye = vec![false; rig.mesh.points.len()];
        eye.vertices.iter().for_each(|&vertex| is_eye[vertex as usize] = true);
        for (vertex, is_eye) in is_eye.into_iter().enumerate() {
            skin.push(if is_eye { &own[..] } else { old.of(vertex) }.iter().copied());
        }
        rig.skeleton.skin = skin;
        rig.skeleton.joints.push(joint);
        let message = format!(
            "its gaze controls leave the eyeballs still, so here they turn them by {DEGREES}°, as \
             fit assumes; a setup file's [joints] can say otherwise"
        );
        warnings.push(WarningKind::Guessed, message);
    }
    Ok(())
}
