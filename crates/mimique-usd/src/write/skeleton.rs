//! A rig's joints and skin, and a clip as the samples that any viewer plays.
//!
//! One more joint stands above all others. It carries the head pose, and whatever weight a vertex
//! gives to no joint.

use std::ops::Range;

use glam::{DQuat, DVec3, Vec3};
use mimique_core::{Error, Result, Warnings, limits};
use mimique_formats::clips::to_json_value;
use mimique_formats::scenes::memory_from;
use mimique_mesh::Pose;
use mimique_rig::{BindOptions, Binding, Clip, FileSpace, Rate, Rig, Start};

use super::package::Sink;
use super::{Text, Tuple, list, vectors};
use crate::names::{Identifiers, quoted};
use crate::record::{self, Hash};

/// The name of the skeleton's prim.
pub const NAME: &str = "Skeleton";

/// The time code of the first frame of `clip`, when there is one for each frame at `rate`.
pub fn first_code(clip: &Clip, rate: Rate) -> f64 {
    match clip.start {
        Some(Start::Frame(frame)) => frame * (rate.fps() / clip.rate.unwrap_or(rate).fps()),
        _ => 0.0,
    }
}

pub struct Joints<'a> {
    rig: &'a Rig,
    space: FileSpace,
    /// The path of the skeleton's prim.
    prim: String,
    /// The list of the joints' paths.
    paths: String,
}

/// One frame of the animation.
pub struct Row {
    pub weights: Vec<f32>,
    /// Each joint's place within its parent, and its rotation with the real part last.
    shifts: Vec<Vec3>,
    turns: Vec<[f32; 4]>,
}

fn matrices(shifts: impl Iterator<Item = DVec3>) -> String {
    let matrix = |s: DVec3| {
        format!("((1, 0, 0, 0), (0, 1, 0, 0), (0, 0, 1, 0), {})", Tuple([s.x, s.y, s.z, 1.0]))
    };
    list(shifts.map(matrix))
}

impl<'a> Joints<'a> {
    pub fn new(rig: &'a Rig, root: &str, space: FileSpace) -> Self {
        let (mut paths, mut identifiers) =
            (vec!["Root".to_owned()], Identifiers::besides(&["Root"]));
        for joint in &rig.skeleton.joints {
            let parent = &paths[joint.parent.map_or(0, |parent| parent + 1)];
            paths.push(format!("{parent}/{}", identifiers.claim(&joint.name)));
        }
        Self { rig, space, prim: format!("{root}/{NAME}"), paths: format!("{paths:?}") }
    }

    pub fn names(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        ["Root"].into_iter().chain(self.rig.skeleton.joints.iter().map(|joint| &*joint.name))
    }

    fn export(&self, vector: DVec3) -> DVec3 {
        memory_from(self.space).inverse() * vector + DVec3::ZERO
    }

    /// Where each joint lies within its parent, when each has its `own` motion.
    fn places(&self, own: &[Pose]) -> Vec<DVec3> {
        let joints = &self.rig.skeleton.joints;
        let placed = joints.iter().zip(&own[1..]).map(|(joint, motion)| {
            motion.apply(joint.pivot)
                - joint.parent.map_or(DVec3::ZERO, |parent| joints[parent].pivot)
        });
        [own[0].translation].into_iter().chain(placed).map(|place| self.export(place)).collect()
    }

    /// The binding of the mesh with these `vertices` to the skeleton.
    pub fn skin(&self, text: &mut Text, vertices: Range<usize>) {
        let influences = |vertex: usize| {
            let own = self.rig.skeleton.skin.of(vertex);
            let rest = 1.0 - own.iter().map(|influence| f64::from(influence.1)).sum::<f64>();
            let root = (rest.abs() > 5e-7).then_some((0, rest as f32));
            own.iter().map(|&(joint, weight)| (joint + 1, weight)).chain(root)
        };
        let size = vertices.clone().map(|vertex| influences(vertex).count()).max().unwrap_or(1);
        let padded = vertices
            .flat_map(|vertex| influences(vertex).chain(std::iter::repeat((0, 0.0))).take(size));
        let (joints, weights): (Vec<u32>, Vec<f32>) = padded.unzip();
        let layout = format!("(elementSize = {size}; interpolation = \"vertex\")");
        text.line(format_args!("rel skel:skeleton = <{}>", self.prim));
        text.line(format_args!("int[] primvars:skel:jointIndices = {} {layout}", list(joints)));
        text.line(format_args!("float[] primvars:skel:jointWeights = {} {layout}", list(weights)));
    }

    /// Starts the skeleton.
    pub fn open(&self, text: &mut Text) {
        let joints = &self.rig.skeleton.joints;
        text.open("Skeleton", NAME, &["SkelBindingAPI"]);
        text.line(format_args!("uniform token[] joints = {}", self.paths));
        text.line(format_args!(
            "custom uniform string[] mimique:names = {}",
            list(self.names().map(quoted))
        ));
        let pivots =
            [DVec3::ZERO].into_iter().chain(joints.iter().map(|joint| self.export(joint.pivot)));
        text.line(format_args!("uniform matrix4d[] bindTransforms = {}", matrices(pivots)));
        let rests = self.places(&vec![Pose::IDENTITY; joints.len() + 1]);
        text.line(format_args!(
            "uniform matrix4d[] restTransforms = {}",
            matrices(rests.into_iter())
        ));
        text.line(format_args!("rel skel:animationSource = <{}/Animation>", self.prim));
    }

    fn row(&self, controls: &[f64], (turn, whole): (Option<(usize, Pose)>, Pose)) -> Row {
        let values = self.rig.graph.evaluate(controls);
        let own = self.rig.skeleton.joints.iter().enumerate().map(|(index, joint)| {
            let own = joint.local_motion(&values);
            turn.filter(|turn| turn.0 == index).map_or(own, |turn| turn.1 * own)
        });
        let own: Vec<_> = [whole].into_iter().chain(own).collect();
        let turn = |rotation: DQuat| {
            self.space.axes.export(rotation.xyz().as_vec3()).extend(rotation.w as f32)
        };
        Row {
            weights: self.rig.shapes.iter().map(|shape| values[shape.node] as f32).collect(),
            shifts: self.places(&own).into_iter().map(DVec3::as_vec3).collect(),
            turns: own
                .iter()
                .map(|motion| (turn(motion.rotation.normalize()) + 0.0).to_array())
                .collect(),
        }
    }

    /// The frames of `clip`, or else just the rest pose.
    pub fn rows(&self, clip: Option<(&Clip, Rate)>, warnings: &mut Warnings) -> Result<Vec<Row>> {
        let Some((clip, rate)) = clip else {
            return Ok(vec![self.row(&self.rig.graph.defaults(), (None, Pose::IDENTITY))]);
        };
        clip.validate()?;
        let (rig, count) = (self.rig, rate.checked_frame_count(clip.duration())?);
        limits::KEYS
            .check(count.saturating_mul(rig.shapes.len() + rig.skeleton.joints.len() + 1))?;
        let binding = Binding::new(rig, clip, &BindOptions::default())?;
        binding.report(warnings);
        let neck = if clip.head.is_empty() { None } else { rig.neck() };
        let (mut rows, mut controls) = (Vec::<Row>::with_capacity(count), Vec::new());
        for frame in 0..count {
            binding.sample(clip, rate.time(frame), &mut controls);
            let head = binding.head_at(clip, rate.time(frame));
            let split = neck.map(|neck| (neck.joint, neck.split(head)));
            let mut row = self.row(
                &controls,
                split.map_or((None, head), |(joint, (turn, whole))| (Some((joint, turn)), whole)),
            );
            // Viewers that blend components one by one need neighbours of the same sign.
            for (turn, last) in
                row.turns.iter_mut().zip(rows.last().iter().flat_map(|row| &row.turns))
            {
                if turn.iter().zip(last).map(|(a, b)| a * b).sum::<f32>() < 0.0 {
                    *turn = turn.map(|number| -number);
                }
            }
            if !(0..3).all(|track| row.numbers(track).iter().all(|number| number.is_finite())) {
                let error = Error::input(
                    "a weight or pose is not a finite number",
                    "correct the clip or the rig",
                );
                return Err(error.at(format!("frame {frame}")));
            }
            rows.push(row);
        }
        Ok(rows)
    }

    /// The animation of the blend shapes listed in `shapes` and of the joints.
    pub fn animate(
        &self,
        (text, put): (&mut Text, &mut Sink),
        shapes: &str,
        rows: &[Row],
        clip: Option<(&Clip, Rate)>,
    ) -> Result<()> {
        text.open("SkelAnimation", "Animation", &[]);
        text.line(format_args!("uniform token[] blendShapes = {shapes}"));
        text.line(format_args!("uniform token[] joints = {}", self.paths));
        text.line(format_args!(
            "half3[] scales = {}",
            vectors(vec![Vec3::ONE; self.rig.skeleton.joints.len() + 1])
        ));
        let tracks = ["float[] blendShapeWeights", "float3[] translations", "quatf[] rotations"];
        let tracks = tracks.into_iter().enumerate().skip(usize::from(self.rig.shapes.is_empty()));
        if let Some((clip, rate)) = clip {
            let (first, mut hash) = (first_code(clip, rate), Hash::default());
            hash.add([rate.fps() as f32]);
            for (track, declaration) in tracks {
                text.block(format_args!("{declaration}.timeSamples = "));
                for (frame, row) in rows.iter().enumerate() {
                    let code = first + frame as f64;
                    hash.add([code as f32].iter().chain(row.numbers(track)).copied());
                    text.line(format_args!("{code}: {},", row.text(track)));
                    put(&text.drain())?;
                }
                text.close();
            }
            let mut stored = clip.clone();
            if stored.rate != Some(rate) {
                stored.start = if matches!(clip.start, Some(Start::Frame(_))) {
                    Some(Start::Frame(first))
                } else {
                    clip.start
                };
                stored.rate = Some(rate);
            }
            text.line(record::statement(record::CLIP, hash, to_json_value(&stored))?);
        } else {
            let row = &rows[0];
            tracks.for_each(|(track, declaration)| {
                text.line(format_args!("{declaration} = {}", row.text(track)))
            });
        }
        text.close();
        Ok(())
    }
}

impl Row {
    /// Its weights, shifts or turns.
    fn numbers(&self, track: usize) -> &[f32] {
        [&self.weights[..], bytemuck::cast_slice(&self.shifts), self.turns.as_flattened()][track]
    }

    fn text(&self, track: usize) -> String {
        match track {
            0 => list(&self.weights),
            1 => vectors(self.shifts.iter().copied()),
            _ => list(self.turns.iter().map(|&[x, y, z, w]| Tuple([w, x, y, z]))),
        }
    }
}
