//! MP4, through the user's own `ffmpeg`.

use std::io::{Read, Seek, Write};
use std::process::{Command, Stdio};

use mimique_core::{Error, Result};

use super::ffmpeg::{ffmpeg, first_line, local};
use super::film::{Film, Pixels, Sound, overlap};
use crate::output::write_folder;

fn missing(film: &Film, cause: &std::io::Error) -> Error {
    let advice = "install it (apt install ffmpeg, brew install ffmpeg or winget install ffmpeg) \
                  and put it on the PATH, or write a .gif, an .apng or a folder of frames";
    Error::input(format!("MP4 needs ffmpeg, which won't start ({cause})"), advice)
        .in_file(&film.path)
}

fn add_sound(command: &mut Command, sound: &Sound) {
    if sound.start > 0.0 {
        command.args(["-ss", &sound.start.to_string()]);
    }
    command.args(["-protocol_whitelist", "file", "-i"]).arg(local(&sound.path));
}

/// The options of the best encoder that this `ffmpeg` has. Some builds lack x264.
fn encoder(film: &Film) -> Result<&'static str> {
    let listing = ffmpeg().arg("-encoders").output().map_err(|cause| missing(film, &cause))?;
    let listing = String::from_utf8_lossy(&listing.stdout);
    let choices = [
        (" libx264 ", "-c:v libx264 -crf 16 -preset fast"),
        (" libopenh264 ", "-c:v libopenh264 -b:v 20M"),
    ];
    let best = choices.into_iter().find(|choice| listing.contains(choice.0));
    Ok(best.map_or("-c:v mpeg4 -q:v 2", |choice| choice.1))
}

pub(super) fn check(film: &Film) -> Result<()> {
    encoder(film)?;
    let Some(sound) = &film.sound else { return Ok(()) };
    std::fs::File::open(&sound.path).map_err(|cause| Error::io(&sound.path, &cause))?;
    let mut trial = ffmpeg();
    add_sound(&mut trial, sound);
    trial.args("-map 0:a:0 -t 0.01 -f null -".split(' '));
    let output = trial.output().map_err(|cause| missing(film, &cause))?;
    if output.status.success() {
        return Ok(());
    }
    let problem = format!("ffmpeg finds no sound in it ({})", first_line(&output.stderr));
    Err(Error::input(problem, "give --audio a WAV, FLAC, MP3 or Ogg file").in_file(&sound.path))
}

pub(super) fn write(film: &Film, draw: impl FnMut(usize) -> Result<Pixels>) -> Result<()> {
    let failed = |cause: std::io::Error| Error::io(&film.path, &cause);
    let (frames, seconds) = film.rate.ratio();
    let mut command = ffmpeg();
    command.args("-f rawvideo -pixel_format rgba -video_size".split(' '));
    command.arg(format!("{}x{}", film.size[0], film.size[1]));
    command.args(["-framerate", &format!("{frames}/{seconds}"), "-i", "pipe:0"]);
    if let Some(sound) = &film.sound {
        add_sound(&mut command, sound);
        let length = film.rate.time(film.frames);
        command.args("-map 0:v -map 1:a:0 -c:a aac -b:a 192k -ar 48000 -af".split(' '));
        command.arg(format!("apad=whole_dur={length},atrim=end={length}"));
    }
    // The encoder's output depends on its number of threads, so that is fixed.
    let options = "-vf scale=out_color_matrix=bt709:out_range=tv:flags=accurate_rnd+full_chroma_int \
                   -pix_fmt yuv420p -colorspace bt709 -color_primaries bt709 \
                   -color_trc iec61966-2-1 -color_range tv -threads 4 -map_metadata -1 \
                   -fflags +bitexact -movflags +faststart -f mp4";
    command.args(encoder(film)?.split(' ')).args(options.split(' '));

    write_folder(film.folder(), |staging| {
        command.arg(local(&staging.join(film.path.file_name().unwrap_or_default())));
        let mut messages = tempfile::tempfile_in(staging).map_err(failed)?;
        command.stdin(Stdio::piped()).stdout(Stdio::null());
        command.stderr(messages.try_clone().map_err(failed)?);
        let mut child = command.spawn().map_err(|cause| missing(film, &cause))?;
        let mut pipe = child.stdin.take().expect("it was given a pipe");
        let mut was_cut_off = false;
        let sent = overlap(film.frames, draw, |batch| {
            let sent = batch.iter().try_for_each(|frame| pipe.write_all(frame.1.srgb()));
            was_cut_off = sent.is_err();
            sent.map_err(failed)
        });
        drop(pipe);
        let succeeded = child.wait().map_err(failed)?.success();
        if succeeded || sent.is_err() && !was_cut_off {
            return sent;
        }
        let mut text = Vec::new();
        messages.rewind().and_then(|()| messages.read_to_end(&mut text)).map_err(failed)?;
        let advice = "try another build of ffmpeg, or write a folder of frames";
        Err(Error::input(format!("ffmpeg failed ({})", first_line(&text)), advice)
            .in_file(&film.path))
    })
}
