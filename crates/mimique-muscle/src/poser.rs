//! Edits a pose of a muscle rig, from the inside out or from the outside in.
//!
//! Every edit asks for some numbers to change, and gets the likeliest change of all the strains
//! that does so: one like the known poses, which moves as little other skin as it can. It is
//! solved by Gauss-Newton steps on the true rig, so the autoencoder has its say in each.

use glam::Vec3;
use mimique_core::{Error, Result, suggest};
use mimique_edit::Probes;
use mimique_mesh::{SurfacePoint, ramp};
use mimique_rig::{FaceGraph, Muscles, Rig, StrainLayer};
use mimique_sparse::Dense;

/// Moving the whole head's skin by this many head sizes is as unwelcome as a usual strain.
const CALM: f64 = 0.0008;
/// How nearly a dragged point, in head sizes, and a strain that is set, in its own spread, obey.
const POINT_SLACK: f64 = 0.0002;
const STRAIN_SLACK: f64 = 0.02;
/// How much more loosely the strains beside a blended region are held.
const BESIDE: f64 = 12.0;
const STEPS: usize = 4;

/// Edits poses of one muscle rig. A pose is a value for each of the rig's controls.
///
/// Edits stay on model by as much as the pose's `offModel` control falls short of 1.
pub struct Poser<'a> {
    rig: &'a Rig,
    muscles: &'a Muscles,
    layer: StrainLayer,
    /// The rig's graph without its autoencoder, which gives the slopes.
    direct: FaceGraph,
    /// The second moments of the known poses, and those of the skin's motion.
    moments: Dense,
    motion: Dense,
    /// What a change costs on model.
    stiffness: Dense,
    size: f64,
}

/// Numbers that an edit asks for, each divided by its slack.
struct Wish<'a> {
    /// How far each falls short, given the value of every node.
    misses: &'a dyn Fn(&[f64]) -> Vec<f64>,
    /// The slope of each by every strain, and by the jaw and the gaze.
    slopes: Dense,
}

impl<'a> Poser<'a> {
    /// Prepares `rig`, which takes some milliseconds. It fails if that is no muscle rig.
    pub fn new(rig: &'a Rig) -> Result<Self> {
        rig.validate()?;
        let (layer, muscles) = rig.muscle_parts()?;
        let (width, size) = (layer.controls.len(), f64::from(rig.head_size()));
        let (all, direct) = (muscles.moments(), rig.graph.without(Muscles::AUTOENCODER));
        let slopes = Probes::spread(rig).slopes(&direct, &layer.controls, &rig.graph.defaults());
        let weight = 3.0 / (slopes.rows().max(1) as f64 * (CALM * size).powi(2));
        let products = slopes.transposed_times(&slopes);
        let motion = Dense::from_fn(width, width, |i, j| products[(i, j)] * weight);
        // The halves of the face have their own autoencoders, and an edit of one leaves the other be.
        let lower = mimique_retarget::shares(rig, &[crate::atlas::REGIONS[1].into()])?;
        let is_one_half = |i: usize, j: usize| lower[layer.controls[i]] == lower[layer.controls[j]];
        let moments =
            Dense::from_fn(width, width, |i, j| all[i * width + j] * f64::from(is_one_half(i, j)));
        let mut poser = Self {
            rig,
            muscles,
            layer,
            direct,
            moments,
            motion,
            stiffness: Dense::zeros(0, 0),
            size,
        };
        poser.stiffness = poser.stiffness_at(0.0);
        Ok(poser)
    }

    fn stiffness_at(&self, off_model: f64) -> Dense {
        let width = self.moments.rows();
        let kept = |i: usize, j: usize| if i == j { 1.0 } else { 1.0 - off_model };
        let spread = Dense::from_fn(width, width, |i, j| self.moments[(i, j)] * kept(i, j));
        let inverse = spread.solve(&Dense::identity(width)).unwrap_or(Dense::identity(width));
        Dense::from_fn(width, width, |i, j| inverse[(i, j)] + self.motion[(i, j)])
    }

    fn check(&self, pose: &[f64]) -> Result<()> {
        let count = self.rig.graph.controls().len();
        if pose.len() != count || !pose.iter().all(|value| value.is_finite()) {
            let problem =
                format!("a pose needs a finite value for each of the rig's {count} controls");
            return Err(Error::usage(problem, "start from `rig.graph.defaults()`"));
        }
        Ok(())
    }

    /// The strain that each curve has in `pose`, after the autoencoder.
    pub fn strains(&self, pose: &[f64]) -> Vec<f64> {
        self.layer.strains(&self.rig.graph, pose)
    }

    /// Gives a curve, or the mean of a group, this `strain`. Below zero is contraction.
    ///
    /// The name may also be one of the jaw's or the gaze's controls.
    pub fn set_strain(&self, pose: &mut [f64], name: &str, strain: f64) -> Result<()> {
        self.check(pose)?;
        finite([strain])?;
        let in_group = |at: usize| {
            self.muscles.curves.get(at).is_some_and(|c| c.groups.iter().any(|g| g == name))
        };
        let named =
            self.muscles.controls().enumerate().filter(|&(at, own)| own == name || in_group(at));
        let members: Vec<_> = named.map(|pair| pair.0).collect();
        if members.is_empty() {
            let advice =
                suggest(name, self.muscles.groups().into_iter().chain(self.muscles.controls()));
            return Err(Error::input(format!("the rig has no curve or group \"{name}\""), advice));
        }
        // Each member takes a share of the change that is in proportion to how much it varies.
        let now = self.layer.vector(&self.rig.graph, pose);
        let short = members.iter().map(|&at| strain - now[at]).sum::<f64>();
        let spread: f64 = members.iter().map(|&at| self.spread(at)).sum();
        let goal = |&at: &usize| (at, now[at] + short * self.spread(at) / spread, STRAIN_SLACK);
        self.approach(pose, &members.iter().map(goal).collect::<Vec<_>>());
        Ok(())
    }

    /// Contracts the curves that run beneath `stroke` and along it, by up to `amount` of the most
    /// that they usually contract. Below zero it stretches them. Points and `radius` are metres.
    pub fn stroke(
        &self,
        pose: &mut [f64],
        stroke: &[Vec3],
        radius: f32,
        amount: f64,
    ) -> Result<()> {
        self.check(pose)?;
        finite(
            stroke
                .iter()
                .flat_map(|point| point.to_array())
                .chain([radius])
                .map(f64::from)
                .chain([amount]),
        )?;
        let (points, now) = (self.rig.pose(pose), self.layer.vector(&self.rig.graph, pose));
        let under = |leg: &[Vec3]| {
            let (middle, way) = (leg[0].midpoint(leg[1]), (leg[1] - leg[0]).normalize_or_zero());
            let felt = |ends: &[Vec3]| {
                let along = (ends[1] - ends[0]).try_normalize()?;
                let nearest = ends[0]
                    + along * (middle - ends[0]).dot(along).clamp(0.0, ends[0].distance(ends[1]));
                Some(ramp(radius.max(1e-9), 0.0, nearest.distance(middle)) * way.dot(along).powi(4))
            };
            stroke.windows(2).filter_map(felt).fold(0.0, f32::max)
        };
        let mut goals = Vec::new();
        for (at, curve) in self.muscles.curves.iter().enumerate() {
            let line: Vec<_> = curve.path.iter().map(|point| point.position(&points)).collect();
            let share = f64::from(line.windows(2).map(under).sum::<f32>())
                / line.len().saturating_sub(1).max(1) as f64;
            if share > 0.02 {
                goals.push((
                    at,
                    now[at] - 2.5 * amount * share.sqrt() * self.spread(at),
                    3.0 * STRAIN_SLACK / share,
                ));
            }
        }
        self.approach(pose, &goals);
        Ok(())
    }

    /// Moves each point of `drags` towards its goal, in head space, while `pins` stay where they
    /// are. Returns the metres by which the worst of the drags still falls short.
    pub fn drag(
        &self,
        pose: &mut [f64],
        drags: &[(SurfacePoint, Vec3)],
        pins: &[SurfacePoint],
    ) -> Result<f32> {
        self.check(pose)?;
        let points = || drags.iter().map(|drag| drag.0).chain(pins.iter().copied());
        finite(
            drags
                .iter()
                .flat_map(|d| d.1.to_array())
                .chain(points().flat_map(|p| p.weights))
                .map(f64::from),
        )?;
        if points()
            .flat_map(|point| point.vertices)
            .any(|v| v as usize >= self.rig.mesh.points.len())
        {
            return Err(Error::usage("a point isn't on the rig's mesh", "pick it on this rig"));
        }
        let (probes, slack) = (Probes::new(self.rig, points()), POINT_SLACK * self.size);
        let mut goals = probes.positions(&self.rig.graph.evaluate(pose));
        goals.iter_mut().zip(drags).for_each(|(goal, drag)| *goal = drag.1.as_dvec3());
        let misses = |values: &[f64]| {
            let pairs = goals.iter().zip(probes.positions(values));
            pairs.flat_map(|(goal, point)| ((goal - point) / slack).to_array()).collect::<Vec<_>>()
        };
        let slopes = probes.slopes(&self.direct, &self.layer.controls, pose);
        let slopes = Dense::from_fn(slopes.rows(), slopes.columns(), |i, j| slopes[(i, j)] / slack);
        let left = self.grant(pose, &Wish { misses: &misses, slopes });
        let worst =
            left.chunks(3).take(drags.len()).map(|miss| glam::DVec3::from_slice(miss).length());
        Ok((worst.fold(0.0, f64::max) * slack) as f32)
    }

    /// Takes the strains, jaw and gaze a share of the way to `vector`, and stays on model.
    pub(crate) fn blend(
        &self,
        pose: &mut [f64],
        vector: &[f64],
        regions: &[String],
        amount: f64,
    ) -> Result<()> {
        self.check(pose)?;
        finite([amount])?;
        let (shares, now) = (
            mimique_retarget::shares(self.rig, regions)?,
            self.layer.vector(&self.rig.graph, pose),
        );
        let goal = |(at, &control): (usize, &usize)| {
            let slack = if shares[control] > 0.0 { STRAIN_SLACK } else { BESIDE * STRAIN_SLACK };
            (at, now[at] + amount * shares[control] * (vector[at] - now[at]), slack)
        };
        self.approach(pose, &self.layer.controls.iter().enumerate().map(goal).collect::<Vec<_>>());
        Ok(())
    }

    pub(crate) fn muscles(&self) -> &Muscles {
        self.muscles
    }

    /// The strains, jaw and gaze of `pose`.
    pub(crate) fn vector(&self, pose: &[f64]) -> Result<Vec<f64>> {
        self.check(pose).map(|()| self.layer.vector(&self.rig.graph, pose))
    }

    fn spread(&self, at: usize) -> f64 {
        self.moments[(at, at)].sqrt()
    }

    /// Each goal is a place in a vector, its value, and its slack as a share of its spread.
    fn approach(&self, pose: &mut [f64], goals: &[(usize, f64, f64)]) {
        let weight = |&(at, _, slack): &(usize, f64, f64)| (slack * self.spread(at)).recip();
        let misses = |values: &[f64]| {
            goals.iter().map(|g| (g.1 - values[self.layer.shown[g.0]]) * weight(g)).collect()
        };
        let slope = |i: usize, j: usize| if goals[i].0 == j { weight(&goals[i]) } else { 0.0 };
        self.grant(
            pose,
            &Wish {
                misses: &misses,
                slopes: Dense::from_fn(goals.len(), self.moments.rows(), slope),
            },
        );
    }

    /// Changes `pose` to meet `wish` as well as it can, and returns what is still missed.
    fn grant(&self, pose: &mut [f64], wish: &Wish) -> Vec<f64> {
        let (graph, width) = (&self.rig.graph, self.moments.rows());
        let off_model = pose[self.layer.off_model].clamp(0.0, 1.0);
        let mut system =
            if off_model > 0.0 { self.stiffness_at(off_model) } else { self.stiffness.clone() };
        system.add_transposed_times(&wish.slopes, &wish.slopes);
        let mut values = graph.evaluate(pose);
        let mut misses = (wish.misses)(&values);
        let Some(response) = system.solve(&wish.slopes.transposed()) else { return misses };
        let size = |misses: &[f64]| misses.iter().map(|miss| miss * miss).sum::<f64>();
        for _ in 0..STEPS {
            let step = response.apply(&misses);
            let tried = [1.0, 0.4, 0.1].into_iter().find_map(|share| {
                let mut trial = pose.to_vec();
                for at in 0..width {
                    // On model, start from what is shown, so that refused changes don't pile up.
                    let (control, index) =
                        (self.layer.controls[at], graph.control_nodes()[self.layer.controls[at]]);
                    let from = values[if off_model == 0.0 { self.layer.shown[at] } else { index }];
                    let node = &graph.nodes()[index];
                    let to = (from + share * step[at]).clamp(node.min, node.max);
                    trial[control] =
                        (trial[control] + to - values[index]).clamp(node.min, node.max);
                }
                let reached = graph.evaluate(&trial);
                let left = (wish.misses)(&reached);
                (size(&left) < 0.999 * size(&misses)).then_some((trial, reached, left))
            });
            let Some((trial, reached, left)) = tried else { break };
            pose.copy_from_slice(&trial);
            (values, misses) = (reached, left);
        }
        misses
    }
}

fn finite(numbers: impl IntoIterator<Item = f64>) -> Result<()> {
    match numbers.into_iter().all(f64::is_finite) {
        true => Ok(()),
        false => Err(Error::usage(
            "an edit has a number that isn't finite",
            "give real places and amounts",
        )),
    }
}
