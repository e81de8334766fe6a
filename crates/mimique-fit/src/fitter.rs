//! The solver's front: prepare a rig once, then fit any number of takes.

use std::ops::Range;
use std::sync::OnceLock;

use mimique_core::{Error, Progress, Result, WarningKind, Warnings};
use mimique_mesh::Bounds;
use mimique_rig::{Anatomy, BindOptions, Binding, Rig, Take, TakeKind};

use crate::frame::{Basin, FrameSolver, Solved, Target};
use crate::markers::MarkerTake;
use crate::mesh_take::MeshModel;
use crate::observations::{Observations, Observed, Shortfall, frame_name, warn_of_misfits};
use crate::plan::{Plan, head_bounds};
use crate::relaxed::{self, Relaxed};
use crate::windows::Windows;
use crate::{
    Fit, FitOptions, GazeSource, HeadMotion, Initial, Role, controls, manifold, smoothing,
};

/// A pass that changes no control by more than this is the last, in an ordinary and an exact fit.
const SETTLED: [f64; 2] = [1e-2, 1e-3];

/// Fits one take. To fit several, make a [`Fitter`].
pub fn fit(
    rig: &Rig,
    take: &dyn Take,
    options: &FitOptions,
    warnings: &mut Warnings,
) -> Result<Fit> {
    Fitter::new(rig, options, warnings)?.fit(take, &Progress::default(), warnings)
}

/// A rig and settings, prepared for fitting takes.
pub struct Fitter<'a> {
    pub(crate) rig: &'a Rig,
    pub(crate) relaxed: Option<Relaxed>,
    /// A muscle rig without its autoencoder.
    direct: Option<Rig>,
    /// With the terms that an exact fit leaves out switched off.
    pub(crate) options: FitOptions,
    /// Empty until something needs it.
    anatomy: OnceLock<Anatomy>,
    head: Bounds,
    roles: Vec<Role>,
    initial: Option<Binding>,
    for_meshes: OnceLock<Result<(Plan, MeshModel)>>,
    for_markers: OnceLock<Result<Plan>>,
    for_clouds: OnceLock<Result<Plan>>,
}

/// A take that has been checked against a fitter's rig.
pub(crate) struct Opened<'a> {
    pub take: &'a dyn Take,
    pub plan: &'a Plan,
    pub observations: Box<dyn Observations + 'a>,
    pub windows: Windows,
}

/// The value in `cell`, made if need be.
///
/// `make` runs outside the lock: it uses the thread pool, where a waiting thread
/// may pick up another take's fit and come back for the same cell.
fn get_or_make<T>(cell: &OnceLock<T>, make: impl FnOnce() -> T) -> &T {
    cell.get().unwrap_or_else(|| {
        let value = make();
        cell.get_or_init(|| value)
    })
}

impl<'a> Fitter<'a> {
    /// Checks `options` against `rig`. The heavier preparation waits for the first take.
    pub fn new(rig: &'a Rig, options: &FitOptions, warnings: &mut Warnings) -> Result<Self> {
        options.validate()?;
        rig.validate()?;
        check_points(rig, options)?;
        manifold::check_whole(rig)?;
        let Some(head) = head_bounds(rig).filter(|_| rig.graph.controls().len() > 0) else {
            return Err(Error::input(
                "the rig has no controls to fit",
                "give a mesh with blendshapes or driven joints",
            ));
        };
        let mut options = options.clone();
        if options.exact {
            (options.vertex_weight, options.shape_weight, options.closure_weight) = (1.0, 0.0, 0.0);
            (options.initial_weight, options.smoothing) = (0.0, 0.0);
            if !std::mem::take(&mut options.regularization).is_empty() {
                warnings.push(WarningKind::Dropped, "an exact fit ignores regularisation");
            }
        }
        if options.gaze.source == GazeSource::Auto && (options.exact || rig.muscles.is_some()) {
            options.gaze.source = GazeSource::Fit;
        }
        let roles = controls::roles(&rig.graph, &options, warnings);
        if roles.iter().all(|&role| role == Role::Excluded) {
            warnings.push(WarningKind::Missing, "every control is excluded, so none is fitted");
        }
        let initial = match &options.initial {
            Initial::Clip(clip) => Some(Binding::new(rig, clip, &BindOptions::default())?),
            _ => None,
        };
        initial.iter().for_each(|binding| binding.report(warnings));
        let (anatomy, for_meshes, for_markers, for_clouds) = Default::default();
        let relaxed = Relaxed::new(rig);
        Ok(Self {
            rig,
            direct: manifold::stand_in(relaxed.as_ref().map_or(rig, |relaxed| &relaxed.stand_in)),
            relaxed,
            options,
            anatomy,
            head,
            roles,
            initial,
            for_meshes,
            for_markers,
            for_clouds,
        })
    }

    /// A fitter with other options that shares what is known of the rig.
    #[doc(hidden)]
    pub fn with_options(&self, options: &FitOptions) -> Result<Self> {
        Ok(Self {
            anatomy: self.anatomy.clone(),
            ..Self::new(self.rig, options, &mut Warnings::new())?
        })
    }

    /// This fitter with `anatomy`, which must be of its rig, in place of what it would find.
    #[doc(hidden)]
    #[must_use]
    pub fn with_anatomy(self, anatomy: Anatomy) -> Self {
        Self { anatomy: anatomy.into(), ..self }
    }

    /// The rig that the solver differentiates.
    #[doc(hidden)]
    pub fn solved_rig(&self) -> &Rig {
        let relaxed = self.relaxed.as_ref().map(|relaxed| &relaxed.stand_in);
        self.direct.as_ref().or(relaxed).unwrap_or(self.rig)
    }

    /// The rig's anatomy, with what its maker left out found.
    #[doc(hidden)]
    pub fn anatomy(&self) -> &Anatomy {
        get_or_make(&self.anatomy, || self.rig.find_anatomy())
    }

    /// Its options, with the terms that an exact fit leaves out switched off.
    #[doc(hidden)]
    pub fn options(&self) -> &FitOptions {
        &self.options
    }

    /// How much each vertex counts, by the mask and without the body.
    #[doc(hidden)]
    pub fn masses(&self) -> Vec<f64> {
        crate::mesh_take::masses(self.solved_rig(), self.anatomy(), &self.options, self.head)
    }

    pub(crate) fn cloud_plan(&self) -> Result<&Plan> {
        let (rig, kind) = (self.solved_rig(), TakeKind::Cloud);
        let plan = || Plan::new(rig, self.anatomy(), &self.options, &self.roles, kind, self.head);
        get_or_make(&self.for_clouds, plan).as_ref().map_err(Error::clone)
    }

    /// Solves every frame of `take`, and counts them off on `progress`.
    pub fn fit(
        &self,
        take: &dyn Take,
        progress: &Progress,
        warnings: &mut Warnings,
    ) -> Result<Fit> {
        let (info, mut own) = (take.info(), Warnings::new());
        let label = info.source.as_deref().and_then(|path| path.file_name());
        progress.begin(
            &label.map_or("fit".into(), |name| name.to_string_lossy()),
            info.frame_count as u64,
        );
        let fit = self.open(take, &mut own).and_then(|opened| {
            let solved = self.solve(&opened, opened.windows.all(), progress)?;
            warn_of_misfits(info, &solved, opened.plan.unit, &mut own);
            let moving_head = self.options.head == HeadMotion::Solve;
            let clip = crate::curves::clip(self.rig, info, solved, moving_head, &mut own)?;
            Ok(Fit {
                clip,
                roles: opened.plan.roles.clone(),
                markers: opened.observations.markers(),
            })
        });
        warnings.absorb(own, info.source.as_deref());
        fit.map_err(|error| info.blame(error))
    }

    pub(crate) fn open<'t>(
        &'t self,
        take: &'t dyn Take,
        warnings: &mut Warnings,
    ) -> Result<Opened<'t>> {
        let (rig, options, info) = (self.solved_rig(), &self.options, take.info());
        if info.frame_count == 0 {
            return Err(Error::input(
                "the take has no frames",
                "export it again with a frame range",
            ));
        }
        if info.kind == TakeKind::Cloud {
            let problem = "its frames are clouds or scans that share no points";
            return Err(Error::usage(problem, "follow the rig through them with `Tracked::new`"));
        }
        let markers = &options.markers;
        let kind = if markers.map.is_some() { TakeKind::Markers } else { info.kind };
        if kind == TakeKind::Mesh && markers.neutral_frame.is_some() {
            warnings.push(
                WarningKind::Dropped,
                "the neutral frame is ignored, since it applies only to markers",
            );
        }
        let unplaced = kind != TakeKind::Mesh && markers.map.is_none();
        let needed = !options.exact || options.gaze.source != GazeSource::Fit || unplaced;
        let anatomy = if needed { self.anatomy() } else { &rig.anatomy };
        let plan = || Plan::new(rig, anatomy, options, &self.roles, kind, self.head);
        let (plan, observations): (_, Box<dyn Observations>) = if kind == TakeKind::Mesh {
            let prepare = || {
                plan().and_then(|plan| {
                    MeshModel::new(rig, anatomy, options, &plan, self.head)
                        .map(|model| (plan, model))
                })
            };
            let (plan, model) =
                get_or_make(&self.for_meshes, prepare).as_ref().map_err(Error::clone)?;
            (plan, Box::new(model.open(rig, take, warnings)?))
        } else {
            let plan = get_or_make(&self.for_markers, plan).as_ref().map_err(Error::clone)?;
            (plan, Box::new(MarkerTake::open(rig, anatomy, options, plan, take, warnings)?))
        };
        let windows = Windows::new(info.frame_count, plan.columns.len(), options.smoothing > 0.0);
        Ok(Opened { take, plan, observations, windows })
    }

    pub(crate) fn solve(
        &self,
        opened: &Opened,
        windows: Range<usize>,
        progress: &Progress,
    ) -> Result<Vec<Solved>> {
        opened
            .windows
            .solve(windows, progress, |frames| self.solve_window(opened, frames, progress))
    }

    fn solve_window(
        &self,
        opened: &Opened,
        range: Range<usize>,
        progress: &Progress,
    ) -> Result<Vec<Solved>> {
        let options = &self.options;
        let (mut frames, basins) = self.solve_unsmoothed(opened, range, progress)?;
        if options.smoothing > 0.0 {
            let moving_head = options.head == HeadMotion::Solve;
            smoothing::smooth(opened.plan, options.smoothing, moving_head, &mut frames, basins);
        }
        Ok(frames)
    }

    /// Solves each frame, in as many passes as the rig's relaxations need.
    pub(crate) fn solve_unsmoothed(
        &self,
        opened: &Opened,
        range: Range<usize>,
        progress: &Progress,
    ) -> Result<(Vec<Solved>, Vec<Basin>)> {
        let options = &self.options;
        let (mut frames, mut basins) =
            self.solve_frames(opened, range.clone(), &|_| None, progress)?;
        if let Some(prepared) = &self.relaxed {
            for _ in 1..relaxed::MOST_PASSES {
                let before = std::mem::take(&mut frames);
                let shortfall = |index| {
                    let at = before.binary_search_by_key(&index, |frame| frame.index).ok()?;
                    Some(prepared.shortfall(self.rig, &before[at]))
                };
                (frames, basins) =
                    self.solve_frames(opened, range.clone(), &shortfall, progress)?;
                if relaxed::change(&before, &frames) < SETTLED[usize::from(options.exact)] {
                    break;
                }
            }
        }
        Ok((frames, basins))
    }

    /// Solves each frame by itself, and keeps the basins if they will be smoothed.
    fn solve_frames(
        &self,
        opened: &Opened,
        range: Range<usize>,
        shortfall: &Shortfall,
        progress: &Progress,
    ) -> Result<(Vec<Solved>, Vec<Basin>)> {
        let (options, smoothed) = (&self.options, self.options.smoothing > 0.0);
        let mut solver = FrameSolver::new(
            self.solved_rig(),
            opened.plan,
            options,
            opened.observations.restraint(),
        );
        let (mut frames, mut basins, mut initial) =
            (Vec::new(), Vec::new(), self.rig.graph.defaults());
        opened.observations.visit(
            range,
            shortfall,
            &mut |energy, Observed { index, points, head }| {
                let time = opened.take.info().time(index);
                if let (Some(binding), Initial::Clip(clip)) = (&self.initial, &options.initial) {
                    binding.sample(clip, time, &mut initial);
                }
                let solved =
                    solver.solve(energy, &Target { index, time, points, head, initial: &initial });
                frames.push(solved.ok_or_else(|| {
                    Error::input("a point lies far from the rest", "mend or mask the stray point")
                        .at(frame_name(opened.take.info(), index))
                })?);
                basins.extend(smoothed.then(|| solver.basin(energy)));
                progress.check()
            },
        )?;
        Ok((frames, basins))
    }
}

/// Checks that the mask and the marker map are for this rig's mesh.
fn check_points(rig: &Rig, options: &FitOptions) -> Result<()> {
    let count = rig.mesh.points.len();
    if let Some(weights) = options.mask.as_ref().map(|mask| mask.weights()) {
        if weights.len() != count {
            let problem =
                format!("the mask has {} weights, but the rig has {count} vertices", weights.len());
            return Err(Error::input(problem, "make the mask on the rig's own mesh"));
        }
        if let Some(vertex) =
            weights.iter().position(|weight| !(0.0..f32::INFINITY).contains(weight))
        {
            let problem = format!("the mask's weight for vertex {vertex} is {}", weights[vertex]);
            return Err(Error::input(problem, "use weights of zero or more"));
        }
    }
    let off_mesh = |point: &mimique_mesh::SurfacePoint| {
        point.vertices.iter().any(|&v| v as usize >= count)
            || point.weights.iter().any(|w| !w.is_finite())
    };
    match options.markers.map.iter().flatten().find(|marker| off_mesh(&marker.1)) {
        Some((name, _)) => Err(Error::input(
            format!("marker \"{name}\" isn't on the rig's mesh"),
            "correct the marker map",
        )),
        None => Ok(()),
    }
}
