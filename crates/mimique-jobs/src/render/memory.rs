//! Draws frames for a caller that keeps them in memory.

use mimique_core::{Error, Result};
use mimique_formats::pictures::{Film, FilmFormat, Pixels};
use mimique_render::Gpu;
use mimique_rig::Clip;

use super::output::Timeline;
use super::playback::Playback;
use super::shoot::PICTURE_PIXELS;
use super::strains::Strains;
use super::{HeadView, RenderSettings, RenderView, Subject, look};
use crate::Runner;
use crate::session::held::Held;

/// The RGBA values of all frames, each row by row from the top.
#[derive(Clone, Debug)]
pub enum Pictures {
    /// sRGB with straight alpha.
    Srgb(Vec<u8>),
    /// Linear light with its alpha multiplied in.
    Linear(Vec<f32>),
}

/// An empty list with room for all the values of `film`.
fn room<T>(film: &Film) -> Result<Vec<T>> {
    let ([width, height], mut values) = (film.size, Vec::new());
    let count = film.frames.saturating_mul(4 * width as usize * height as usize);
    values.try_reserve_exact(count).map(|()| values).map_err(|_| {
        let problem = format!("{} frames of {width}×{height} don't fit in memory", film.frames);
        Error::usage(problem, "draw a part of the clip at a time")
    })
}

/// Draws `rig`, at rest or playing `clip`, as [`Runner::render`] does.
///
/// Sheets, references and clouds are for files only, and their settings are ignored.
pub fn draw(
    runner: &mut Runner,
    (rig, clip): (&Held, Option<&Clip>),
    settings: &RenderSettings,
    is_linear: bool,
) -> Result<Pictures> {
    settings.check()?;
    settings.lights.as_deref().map(look::preset).transpose()?;
    let rig = clip.map_or_else(|| Ok(rig.clone()), |clip| rig.following(clip))?;
    let (name, own) = rig.named();
    let mut played = match clip {
        Some(clip) => rig.bind(runner, clip)?.convert(clip),
        None => Clip::default(),
    };
    let (own, held) = runner.make_up(own.clone(), name, settings)?;
    if settings.head == HeadView::Still {
        played.head.iter_mut().for_each(|key| key.pose = mimique_mesh::Pose::IDENTITY);
    }
    let format = if is_linear { FilmFormat::Exr } else { FilmFormat::Png };
    let rates = [runner.settings.rate, played.rate];
    let timeline = Timeline::new(played.duration(), rates, format, settings)?;
    let (size, gpu) = (settings.size.unwrap_or([PICTURE_PIXELS; 2]), Gpu::new()?);
    gpu.check_size(size[0], size[1])?;
    let Timeline { frames, rate, start } = timeline;
    let (path, alpha) = (name.into(), settings.background.is_none());
    let film = Film { path, first_number: None, format, size, frames, rate, alpha, sound: None };
    let mut pictures =
        if is_linear { Pictures::Linear(room(&film)?) } else { Pictures::Srgb(room(&film)?) };

    let playback = Playback { held, ..Playback::new(&own, played, settings.intensity) };
    let strains = (settings.view == RenderView::Muscles).then(|| Strains::new(&own)).transpose()?;
    let (rig, strains) = (strains.as_ref().map_or(&own, |own| &own.rig), strains.as_ref());
    let subject = Subject { rig, playback, source: name, reference: None, strains };
    let mut stage = runner.stage(&gpu, (&subject, name), &film, (size, &timeline), settings)?;
    runner.progress.begin("Drawing", frames as u64);
    stage.begin(&subject.playback, start)?;
    for frame in 0..frames {
        match (&mut pictures, stage.frame(&subject.playback, timeline.time(frame))?) {
            (Pictures::Srgb(all), Pixels::Srgb(one)) => all.extend_from_slice(&one),
            (Pictures::Linear(all), Pixels::Linear(one)) => all.extend_from_slice(&one),
            _ => unreachable!("the stage draws in the film's format"),
        }
        runner.progress.advance(1)?;
    }
    Ok(pictures)
}
