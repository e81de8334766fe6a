//! An open facial animation pipeline.
//!
//! Every tool is a function between four kinds of plain data:
//!
//! | Type | What it is |
//! |---|---|
//! | [`Mesh`] | Points and polygons in the artist's order |
//! | [`Rig`] | A neutral mesh, and a graph that turns controls into shape weights and joint poses |
//! | [`Clip`] | Named curves in seconds, and the head's pose |
//! | [`Take`] | Observed points over time, read a frame at a time |
//!
//! Lengths are metres and times are seconds. Y is up, and the face looks along +Z.
//! [`fit`](mod@fit) solves a clip from a rig and a take in memory. [`jobs`] opens and saves
//! files, and does all that the `mimique` command does.
//!
//! ```
//! use mimique::fit::{FitOptions, Fitter};
//! use mimique::jobs::Runner;
//! use mimique::take::{MemoryTake, TakeKind};
//! use mimique::{Progress, Warnings};
//!
//! // A take of two frames: the face at rest, then with its jaw half open.
//! let rig = Runner::default().open_rig("builtin:macaque")?;
//! let half_open: Vec<f64> =
//!     rig.graph.controls().map(|node| if node.name == "jawOpen" { 0.5 } else { 0.0 }).collect();
//! let frames = vec![rig.pose(&rig.graph.defaults()), rig.pose(&half_open)];
//! let take = MemoryTake::new(TakeKind::Mesh, frames);
//!
//! let mut options = FitOptions::default();
//! options.exact = true;
//! let mut warnings = Warnings::new();
//! let fitter = Fitter::new(&rig, &options, &mut warnings)?;
//! let clip = fitter.fit(&take, &Progress::default(), &mut warnings)?.clip;
//!
//! let jaw = clip.curve("jawOpen").expect("every control gets a curve");
//! assert!((jaw.value_at(clip.duration()) - 0.5).abs() < 1e-3);
//! # Ok::<(), mimique::Error>(())
//! ```
//!
//! Only what this crate exports is a promised interface. The other `mimique-*`
//! crates may change in any release.
//!
//! The feature `render`, on by default, adds pictures, films, stimuli and reports. The feature
//! `muscle`, also on by default, adds the building and editing of muscle rigs.

// The command is in the library so that the Python wheel can hold it too. It is no interface.
#[doc(hidden)]
pub mod cli;

pub use glam;
#[doc(inline)]
pub use {
    mimique_core::{Error, ErrorKind, Progress, Result, Warning, WarningKind, Warnings},
    mimique_mesh::Mesh,
    mimique_rig::{Clip, Rate, Rig, Take},
};

/// The parts of a [`Mesh`], and places and weights on one.
pub mod mesh {
    pub use mimique_mesh::{Bounds, Group, Mask, Material, Polygons, SurfacePoint};
}

/// The parts of a [`Rig`].
pub mod rig {
    pub use mimique_mesh::RelaxOptions;
    pub use mimique_rig::vocabulary::Side;
    pub use mimique_rig::{
        Alias, Anatomy, Axes, Closure, ClosureKind, Control, Drive, Eyeball, FaceGraph, FileSpace,
        Joint, Link, LinkFunction, Muscle, Muscles, Node, Op, Relaxation, Shape, Skeleton, Skin,
        Station, Units,
    };
}

/// Plays clips frame by frame with no allocation. A game can take these from `mimique-rig` alone.
pub mod play {
    pub use mimique_rig::{BindOptions, Binding, Pack, Player};
}

/// The parts of a [`Clip`].
pub mod clip {
    pub use mimique_mesh::Pose;
    pub use mimique_rig::{Curve, HeadKey, Interval, Key, Owner, Span, Start, Timecode};
}

/// What a [`Take`] gives, and one that is held in memory.
pub mod take {
    pub use mimique_rig::{Frame, MemoryTake, TakeInfo, TakeKind};
}

/// Solves a rig's controls from a take. Make one [`Fitter`](fit::Fitter) for any number of takes.
pub mod fit {
    pub use mimique_fit::{
        Diagnosis, EyeOptions, Fit, FitOptions, Fitter, GapTrack, GazeOptions, GazeSource,
        HeadMotion, Initial, MarkerOptions, Role, Solver, Term, WorstFrame, fit,
    };
    pub use mimique_track::{TrackOptions, Tracked};
}

/// What [`Runner::gaze`](jobs::Runner::gaze) is asked, and what it finds.
pub mod gaze {
    pub use mimique_jobs::{Gaze, GazeSettings, Gazed, SeenEye};
}

/// What [`Runner::live`](jobs::Runner::live) is asked, and what it reports.
pub mod live {
    pub use mimique_jobs::{CaptureSettings, CaptureStatus, Captured, PacketCounts};
}

/// What [`Runner::check`](jobs::Runner::check) and [`Runner::repair`](jobs::Runner::repair) look
/// for, and what they report.
pub mod check {
    pub use mimique_jobs::{CheckOptions, CheckReport, Fault, Finding, Gap, RepairReport, Run};
}

/// What [`Runner::speak`](jobs::Runner::speak) is asked and reports, and lip sync as a stream.
///
/// ```no_run
/// # use mimique::{jobs::Runner, speak::SpeakSettings};
/// let mut settings = SpeakSettings::default();
/// settings.rig = Some("hero.glb".into());
/// let report = Runner::default().speak(&["script.csv".into()], "clips/", &settings)?;
/// for error in report.lines.iter().filter_map(|line| line.result.as_ref().err()) {
///     eprintln!("{error}");
/// }
/// # Ok::<(), mimique::Error>(())
/// ```
pub mod speak {
    pub use mimique_hearing::{Moment, Stream};
    pub use mimique_jobs::{
        ActingOptions, Analysis, Heard, LineOutcome, LineState, RhubarbOptions, SpeakReport,
        SpeakSettings, Spoken,
    };
    pub use mimique_speech::Phone;
}

/// How muscle rigs are built, and the editing of their poses.
///
/// ```no_run
/// # use mimique::{jobs::Runner, muscle::{Library, Poser}};
/// let rig = Runner::default().open_rig("actor.glb")?;
/// let (poser, mut pose) = (Poser::new(&rig)?, rig.graph.defaults());
/// poser.set_strain(&mut pose, "zygomatic", -0.1)?;
/// let mut library = Library::new(&poser);
/// library.add_pose(&poser, "smile", &pose)?;
/// let points = rig.pose(&pose);
/// # Ok::<(), mimique::Error>(())
/// ```
#[cfg(feature = "muscle")]
pub mod muscle {
    pub use mimique_muscle::{Atlas, BuildOptions, BuildReport, Library, Poser, learn};
}

/// Work from files to files. Each job is a method of [`Runner`](jobs::Runner).
///
/// ```no_run
/// # use mimique::jobs::{Runner, TransferSettings};
/// let mut runner = Runner::default();
/// runner.transfer("builtin:human", "head.glb", "rigged.glb", &TransferSettings::default())?;
/// runner.settings.rate = Some("24".parse()?);
/// runner.bake("rigged.glb", "capture.csv", "take.pc2")?;
/// for warning in runner.warnings.iter() {
///     eprintln!("{warning}");
/// }
/// # Ok::<(), mimique::Error>(())
/// ```
pub mod jobs {
    #[cfg(feature = "muscle")]
    pub use mimique_jobs::MuscleSettings;
    pub use mimique_jobs::Shard;
    pub use mimique_jobs::{
        BandageOptions, BlendSettings, Event, ExampleFile, ExportOptions, ExpressionSet,
        FitSettings, Format, FrameRange, Info, MirrorOptions, Outcome, Runner, Settings,
        SplitOptions, SurfaceSettings, TransferSettings, WrapSettings, Written,
    };
    #[cfg(feature = "render")]
    pub use mimique_jobs::{
        CloudLayout, HeadView, LiveSettings, Moment, Presented, RenderSettings, RenderView,
        Rendered, Stimuli, StimuliSettings,
    };
    pub use mimique_jobs::{DetailSettings, Detailed, Matching, RetargetSettings, SpliceOptions};
    pub use mimique_jobs::{LensModel, Reconstructed, StereoSettings};
    pub use mimique_rig::SmoothOptions;
}
