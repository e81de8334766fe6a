//! The controls that aim the eyes, found by turning the eyeballs and measuring them.

use glam::{DQuat, DVec2, DVec3, Vec3};
use mimique_core::{Error, Result};
use mimique_mesh::fit_pose;
use mimique_rig::{Eyeball, Names, Relaxers, Rig};

/// The curves that turn the left eye and the right: to the subject's left, right, up and down.
const NAMES: [[&str; 4]; 2] = [
    ["eyeLookOutLeft", "eyeLookInLeft", "eyeLookUpLeft", "eyeLookDownLeft"],
    ["eyeLookInRight", "eyeLookOutRight", "eyeLookUpRight", "eyeLookDownRight"],
];
/// The greatest miss that counts as a hit, in degrees.
const TOLERANCE: f64 = 0.1;

/// The direction at these degrees to the subject's left and up.
pub(super) fn direction([yaw, pitch]: [f64; 2]) -> DVec3 {
    DQuat::from_rotation_y(yaw.to_radians())
        * DQuat::from_rotation_x(-pitch.to_radians())
        * DVec3::Z
}

fn degrees(forward: DVec3) -> DVec2 {
    DVec2::new(forward.x.atan2(forward.z), forward.y.clamp(-1.0, 1.0).asin()).map(f64::to_degrees)
}

pub(super) struct Eyes {
    pub balls: [Eyeball; 2],
    /// For each of [`NAMES`], the controls that it drives and their shares.
    drives: [[Vec<(usize, f64)>; 4]; 2],
    /// Whether one set of controls turns both eyes, which then can't converge.
    are_yoked: bool,
    relaxers: Relaxers,
    rest: Vec<Vec3>,
}

impl Eyes {
    pub fn find(rig: &Rig) -> Result<Self> {
        let (anatomy, names) = (rig.find_anatomy(), Names::new(rig)?);
        let drives = NAMES.map(|eye| eye.map(|name| names.drives(name, true)));
        let (Some(left), Some(right)) = (anatomy.left_eye, anatomy.right_eye) else {
            let advice = "name their vertices under [anatomy] in its setup file, or leave gaze out";
            return Err(Error::input("the rig has no eyeballs to aim", advice));
        };
        let are_yoked = drives[0][0].iter().any(|a| drives[1][0].iter().any(|b| a.0 == b.0));
        let rest = rig.pose(&rig.graph.defaults());
        Ok(Self { balls: [left, right], drives, are_yoked, relaxers: Relaxers::new(rig), rest })
    }

    /// The controls for each eye's effort to the left and up, from −1 to 1.
    fn controls(&self, rig: &Rig, efforts: [DVec2; 2]) -> Vec<(usize, f64)> {
        let (defaults, mut values) = (rig.graph.defaults(), Vec::new());
        for (drives, effort) in self.drives.iter().zip(efforts) {
            let mut own = std::collections::BTreeMap::new();
            for (drives, amount) in drives.iter().zip([effort.x, -effort.x, effort.y, -effort.y]) {
                for &(control, share) in drives {
                    *own.entry(control).or_insert(defaults[control]) += share * amount.max(0.0);
                }
            }
            values.extend(own);
        }
        values
    }

    fn measure(&self, rig: &Rig, efforts: [DVec2; 2]) -> [DVec2; 2] {
        let (mut values, mut points) = (rig.graph.defaults(), Vec::new());
        self.controls(rig, efforts)
            .into_iter()
            .for_each(|(control, value)| values[control] = value);
        rig.pose_with(&self.relaxers, &values, &mut points);
        self.balls.each_ref().map(|ball| {
            let pair =
                |&v: &u32| (self.rest[v as usize].as_dvec3(), points[v as usize].as_dvec3(), 1.0);
            degrees(fit_pose(ball.vertices.iter().map(pair)).rotation * DVec3::Z)
        })
    }

    /// The controls that turn each eye to its direction, which is in the head's own space.
    pub fn aim(&self, rig: &Rig, directions: [DVec3; 2]) -> Result<Vec<(usize, f64)>> {
        let mut wanted = directions.map(degrees);
        if self.are_yoked {
            wanted = [wanted[0].midpoint(wanted[1]); 2];
        }
        let reach = |axis: usize| {
            let turned = self.measure(rig, wanted.map(|own| own.signum() * DVec2::AXES[axis]));
            turned.map(|own| own[axis].abs())
        };
        let (across, up) = (reach(0), reach(1));
        let reach = [0, 1].map(|eye| DVec2::new(across[eye], up[eye]));
        let (mut efforts, mut misses) = ([DVec2::ZERO; 2], wanted);
        let worst = |misses: [DVec2; 2]| misses[0].abs().max(misses[1].abs()).max_element();
        for _ in 0..20 {
            for eye in 0..2 {
                let step = misses[eye] / reach[eye].max(DVec2::ONE);
                efforts[eye] = (efforts[eye] + step).clamp(DVec2::NEG_ONE, DVec2::ONE);
            }
            let found = self.measure(rig, efforts);
            misses = [0, 1].map(|eye| wanted[eye] - found[eye]);
            if self.are_yoked {
                misses = [misses[0].midpoint(misses[1]); 2];
            }
            if worst(misses) < TOLERANCE / 20.0 {
                break;
            }
        }
        if worst(misses) <= TOLERANCE {
            return Ok(self.controls(rig, efforts));
        }
        let eye = usize::from(misses[1].length() > misses[0].length());
        let ([yaw, pitch], [across, up]) = (wanted[eye].to_array(), reach[eye].to_array());
        Err(Error::input(
            format!(
                "an eye would have to turn {yaw:.1}° to the left and {pitch:.1}° up in the head"
            ),
            format!(
                "that way the rig's gaze controls reach {across:.1}° across and {up:.1}° up or down"
            ),
        ))
    }
}

#[cfg(test)]
mod tests {
    use super::{Eyes, direction};

    #[test]
    fn the_front_of_each_eye_goes_where_it_is_aimed() {
        let rig = mimique_heads::macaque();
        let (eyes, mut controls) = (Eyes::find(&rig).unwrap(), rig.graph.defaults());
        let wanted = [[17.0, -9.0], [-6.0, 12.0]].map(direction);
        eyes.aim(&rig, wanted).unwrap().into_iter().for_each(|(at, value)| controls[at] = value);
        let (rest, posed) = (&rig.mesh.points, rig.pose(&controls));
        for (ball, wanted) in eyes.balls.iter().zip(wanted) {
            let vertices = ball.vertices.iter().map(|&vertex| vertex as usize);
            let front = vertices.max_by(|&a, &b| rest[a].z.total_cmp(&rest[b].z)).unwrap();
            let miss = (posed[front] - ball.center).as_dvec3().angle_between(wanted).to_degrees();
            assert!(miss < 0.5, "{miss}°");
        }
    }
}
