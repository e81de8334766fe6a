//! Stills, films and sheets of a rig, in skin and fur, and of clouds.

mod canvas;
pub(crate) mod look;
pub(crate) mod memory;
mod output;
pub(crate) mod playback;
mod reference;
mod settings;
mod shoot;
mod stage;
mod strains;
mod witness;

use std::path::Path;

use mimique_core::{Error, Result};
use mimique_formats::look::dress;
use mimique_render::Gpu;
use mimique_rig::{Clip, Rig};

use crate::content::Content;
use crate::target::stem;
use crate::{Runner, Written};
use output::Destination;
use playback::{Playback, control_values};
use reference::Reference;
pub use settings::{CloudLayout, HeadView, Moment, RenderSettings, RenderView};
use strains::Strains;

/// What was drawn, and by what.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Rendered {
    /// The file, or the folder of numbered frames.
    pub written: Written,
    /// The graphics adapter's name, or `none` if none was needed.
    pub adapter: String,
    /// The pixels across and down of each file.
    pub size: [u32; 2],
    /// How many strands of fur were drawn.
    pub strands: u32,
    /// The seconds that each frame, or picture of a sheet, took to pose, draw and read back.
    pub draw_seconds: Vec<f64>,
}

/// What a job draws.
struct Subject<'a> {
    rig: &'a Rig,
    playback: Playback,
    /// What the clip came from, or else the rig.
    source: &'a Path,
    reference: Option<Reference>,
    /// The curves that `rig` has been given, in the view of the muscles.
    strains: Option<&'a Strains>,
}

impl Runner {
    /// Draws `rig`, at rest or playing `clip`.
    ///
    /// `output` is a PNG, EXR, GIF, APNG or MP4 file, a folder of frames, or a name with `####`
    /// for the frame number. With no `clip`, a glTF rig plays its own animation, except in a still
    /// that names no moment. MP4 needs `ffmpeg`.
    ///
    /// `rig` may be a take of clouds instead, which is drawn alone, upright by the clip's head pose.
    pub fn render(
        &mut self,
        rig: impl AsRef<Path>,
        clip: Option<&Path>,
        output: impl AsRef<Path>,
        settings: &RenderSettings,
    ) -> Result<Rendered> {
        let (rig_path, output) = (rig.as_ref(), output.as_ref());
        settings.check()?;
        settings.lights.as_deref().map(look::preset).transpose()?;
        let source = clip.unwrap_or(rig_path);
        let destination = Destination::new(output, &stem(source), settings)?;
        let others =
            [&settings.reference, &settings.clouds, &settings.audio, &settings.environment];
        let inputs = others.into_iter().filter_map(Option::as_deref).chain(clip);
        self.guard(Some(rig_path), inputs).claim_extra(&destination.path)?;

        if let Some(clouds) = self.clouds_alone(rig_path, settings)? {
            return self.witness_alone(clouds, clip, &destination, settings);
        }
        // Beside a take, the objects that are named are the take's.
        let mut takes = settings.reference.iter().chain(&settings.clouds);
        let has_take = takes.any(|path| matches!(Content::of(path), Ok(Content::Take(_))));
        let objects = has_take.then(|| std::mem::take(&mut self.settings.objects));
        let file = self.rig_for_clips(rig_path);
        objects.into_iter().for_each(|objects| self.settings.objects = objects);
        let mut file = file?;
        let wants_motion = destination.holds_many()
            || settings.clouds.is_some()
            || settings.moment.is_some()
            || self.settings.animation.is_some();
        let animated =
            file.document.take().filter(|file| wants_motion && !file.animation_names().is_empty());
        let clip = match (clip, animated) {
            (Some(path), _) => Some(self.open_clip(path)?),
            (None, Some(document)) => Some(self.animation(&document, rig_path)?),
            (None, None) => None,
        };
        clip.iter().try_for_each(|clip| file.follow_joints(clip))?;
        let mut played = match &clip {
            Some(clip) => self.bind(&file.rig, clip, source)?.convert(clip),
            None => Clip::default(),
        };
        let (mut rig, held) = self.make_up(file.rig, rig_path, settings)?;
        if settings.clouds.is_some() {
            self.about(rig_path, |_, warnings| witness::free_eyes(&mut rig, warnings))?;
        }
        let mut reference = match &settings.reference {
            Some(path) => Some(self.reference(path, &rig, clip.as_ref().map(|c| (c, source)))?),
            None => None,
        };
        if settings.head == HeadView::Still && settings.clouds.is_none() {
            if reference.as_ref().is_some_and(|r| r.take.is_some()) && !played.head.is_empty() {
                let advice = "use --head followed, or drop --reference";
                return Err(Error::usage("the head in a take can't be kept still", advice));
            }
            // Its last key may be what makes the clip as long as it is.
            let heads = reference.iter_mut().flat_map(|other| &mut other.playback.clip.head);
            played
                .head
                .iter_mut()
                .chain(heads)
                .for_each(|key| key.pose = mimique_mesh::Pose::IDENTITY);
        }
        let playback = Playback { held, ..Playback::new(&rig, played, settings.intensity) };
        if let Some(Reference { rig, playback, .. }) = &mut reference {
            let values = |(name, value): &(String, f64)| control_values(rig, name, *value).ok();
            playback.held.extend(settings.controls.iter().filter_map(values).flatten());
        }
        let strains = (settings.view == RenderView::Muscles).then(|| Strains::new(&rig));
        let strains = strains.transpose().map_err(|error| error.in_file(rig_path))?;
        let (rig, strains) = (strains.as_ref().map_or(&rig, |own| &own.rig), strains.as_ref());
        let subject = Subject { rig, playback, source, reference, strains };
        match &settings.clouds {
            Some(path) => self.witness(path, (&subject, rig_path), &destination, settings),
            None => self.draw(&Gpu::new()?, (&subject, rig_path), &destination, settings),
        }
    }

    /// `rig` with its materials and room for the settings' intensity, and the controls they hold.
    fn make_up(
        &mut self,
        rig: Rig,
        path: &Path,
        settings: &RenderSettings,
    ) -> Result<(Rig, Vec<(usize, f64)>)> {
        let mut rig = match settings.intensity > 1.0 {
            true => mimique_express::with_headroom(&rig, settings.intensity)?,
            false => rig,
        };
        let mut held = Vec::new();
        for (name, value) in &settings.controls {
            held.extend(self.about(path, |_, _| control_values(&rig, name, *value))?);
        }
        self.allowing(|runner| dress(&mut rig, Some(path), &mut runner.warnings));
        Ok((rig, held))
    }

    /// Draws `clip`, which is in the rig's own controls, to the file `output`.
    pub(crate) fn film(
        &mut self,
        gpu: &Gpu,
        (rig, clip): (&Rig, Clip),
        output: &Path,
        settings: &RenderSettings,
    ) -> Result<Rendered> {
        let destination = Destination::new(output, "film".as_ref(), settings)?;
        let playback = Playback::new(rig, clip, settings.intensity);
        let subject = Subject { rig, playback, source: output, reference: None, strains: None };
        self.draw(gpu, (&subject, output), &destination, settings)
    }
}
