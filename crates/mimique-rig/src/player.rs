//! Poses a rig frame after frame, in memory that is set aside once.

use std::borrow::Borrow;

use glam::{Affine3A, Vec3};
use mimique_mesh::{Pose, RelaxScratch};

use crate::{Binding, Clip, Neck, Relaxers, Rig, neck};

/// Plays clips on one rig. Only [`Player::new`] allocates.
///
/// `R` is the rig, a reference to it or an `Arc`. An engine that deforms on the GPU reads
/// [`Player::shape_weights`], [`Player::joint_motions`] and [`Player::root_motion`], and any other
/// calls [`Player::points`].
///
/// ```no_run
/// # use mimique_rig::{BindOptions, Binding, Pack, Player};
/// let pack = Pack::from_bytes(&std::fs::read("hero.mqpack")?)?;
/// let clip = pack.clip("hello").ok_or("no such line")?;
/// let binding = Binding::new(&pack.rig, clip, &BindOptions::default())?;
/// let mut player = Player::new(&pack.rig);
/// for frame in 0..120 {
///     player.play(clip, &binding, f64::from(frame) / 60.0);
///     let points = player.points();
/// }
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug)]
pub struct Player<R> {
    rig: R,
    neck: Option<Neck>,
    relaxers: Relaxers,
    controls: Vec<f64>,
    values: Vec<f64>,
    motions: Vec<Pose>,
    root: Pose,
    points: Vec<Vec3>,
    /// Whether `points` show the present pose.
    is_deformed: bool,
    slopes: Vec<f64>,
    matrices: Vec<Option<Affine3A>>,
    scratch: RelaxScratch,
}

impl<R: Borrow<Rig>> Player<R> {
    /// A player of `rig`, at rest.
    pub fn new(rig: R) -> Self {
        let of = rig.borrow();
        let (relaxers, joints) = (Relaxers::new(of), of.skeleton.joints.len());
        let most_links = of.graph.nodes().iter().map(|node| node.links.len()).max();
        let mut player = Self {
            neck: of.neck(),
            scratch: relaxers.scratch(),
            relaxers,
            controls: of.graph.defaults(),
            values: Vec::new(),
            motions: Vec::with_capacity(joints),
            root: Pose::IDENTITY,
            points: Vec::with_capacity(of.mesh.points.len()),
            is_deformed: false,
            slopes: Vec::with_capacity(most_links.unwrap_or(0)),
            matrices: Vec::with_capacity(joints),
            rig,
        };
        player.pose(Pose::IDENTITY, |_| {});
        player
    }

    /// The rig that it poses.
    pub fn rig(&self) -> &Rig {
        self.rig.borrow()
    }

    /// Takes the pose of `clip` at `time`. `binding` joins that clip to this rig.
    pub fn play(&mut self, clip: &Clip, binding: &Binding, time: f64) {
        binding.sample(clip, time, &mut self.controls);
        self.pose(binding.head_at(clip, time), |_| {});
    }

    /// Takes a pose of the caller's own: `edit` changes the present controls, in the rig's order.
    pub fn pose(&mut self, head: Pose, edit: impl FnOnce(&mut [f64])) {
        edit(&mut self.controls);
        let rig = self.rig.borrow();
        rig.graph.evaluate_into(&self.controls, &mut self.values, &mut self.slopes);
        let (turn, root) = neck::share(self.neck, head);
        rig.skeleton.motions_into(&self.values, turn, &mut self.motions);
        (self.root, self.is_deformed) = (root, false);
    }

    /// The value of each control.
    pub fn controls(&self) -> &[f64] {
        &self.controls
    }

    /// The weight of each of the rig's shapes, in-betweens and correctives included.
    pub fn shape_weights(&self) -> impl ExactSizeIterator<Item = f32> {
        self.rig().shapes.iter().map(|shape| self.values[shape.node] as f32)
    }

    /// Each joint's whole motion from rest, in the mesh's space: its skinning matrix.
    pub fn joint_motions(&self) -> &[Pose] {
        &self.motions
    }

    /// The part of the head's pose that no joint takes. It moves the whole mesh, after the skin.
    pub fn root_motion(&self) -> Pose {
        self.root
    }

    /// The vertices, after shapes, relaxations, skin and head pose. They are worked out on demand.
    pub fn points(&mut self) -> &[Vec3] {
        if !std::mem::replace(&mut self.is_deformed, true) {
            let (rig, points) = (self.rig.borrow(), &mut self.points);
            rig.shape_into(&self.values, points);
            self.relaxers.apply_in(&mut self.scratch, &self.values, points);
            rig.skeleton.deform_in(&mut self.matrices, &self.motions, points);
            neck::move_whole(self.root, points);
        }
        &self.points
    }
}
