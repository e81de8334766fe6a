//! Mimique's jobs from files to files, which every front end shares.
//!
//! Each job is a method of [`Runner`]. It decides where its results go and checks
//! that they can be written, opens its inputs by their content, and only then does
//! the long work.

mod assets;
mod bake;
mod blend;
mod builtin;
mod caches;
mod capture;
mod check;
mod content;
mod convert;
mod demo;
mod detail;
mod export;
mod fit;
mod format;
mod gaze;
mod info;
mod landmarks;
#[cfg(feature = "muscle")]
mod muscle;
mod open;
mod pack;
mod page;
mod poses;
#[cfg(feature = "render")]
mod render;
#[cfg(feature = "render")]
pub mod report;
mod retarget;
mod runner;
mod save;
mod scene;
pub mod session;
mod shard;
#[cfg(feature = "render")]
mod sheet;
mod smooth;
mod speak;
mod stereo;
#[cfg(feature = "render")]
mod stimuli;
mod surface;
mod target;
mod transfer;
mod wrap;

pub use blend::BlendSettings;
pub use capture::{CaptureSettings, CaptureStatus, Captured, PacketCounts};
pub use check::{
    CheckOptions, CheckReport, Fault, Finding, Gap, MirrorOptions, RepairReport, Run, SplitOptions,
};
pub use detail::{DetailSettings, Detailed};
pub use export::ExportOptions;
pub use fit::FitSettings;
pub use format::Format;
pub use gaze::{GazeSettings, Gazed};
pub use info::Info;
pub use mimique_formats::stereo::LensModel;
pub use mimique_formats::takes::FrameRange;
pub use mimique_gaze::{Gaze, SeenEye};
#[cfg(feature = "muscle")]
pub use muscle::MuscleSettings;
#[cfg(feature = "render")]
pub use render::{CloudLayout, HeadView, Moment, RenderSettings, RenderView, Rendered};
pub use retarget::{RetargetSettings, SpliceOptions};
pub use runner::{Event, Outcome, Runner, Settings, Written};
pub use shard::Shard;
pub use speak::{
    ActingOptions, Analysis, Heard, LineOutcome, LineState, RhubarbOptions, SpeakReport,
    SpeakSettings, Spoken,
};
pub use stereo::{Reconstructed, StereoSettings};
#[cfg(feature = "render")]
pub use stimuli::{LiveSettings, Presented, Stimuli, StimuliSettings};
pub use surface::{BandageOptions, RelaxOptions, SurfaceSettings};
pub use transfer::{ExampleFile, ExpressionSet, TransferSettings};
pub use wrap::{Matching, WrapSettings};
