//! Audio files, decoded a packet at a time.

use std::fs::File;
use std::io::{self, Read, Seek};
use std::path::Path;

use mimique_core::{Error, Result};
use opus_decoder::OpusMultistreamDecoder;
use symphonia::core::codecs::audio::well_known::{CODEC_ID_MP3, CODEC_ID_OPUS};
use symphonia::core::codecs::audio::{AudioDecoder, AudioDecoderOptions};
use symphonia::core::errors::Error as Fault;
use symphonia::core::formats::probe::Hint;
use symphonia::core::formats::{FormatReader, Track, TrackType};
use symphonia::core::io::MediaSourceStream;
use symphonia::core::packet::Packet;

use super::{Audio, Builder, sphere};

pub const FORMATS: &str = "export it as WAV, FLAC, Ogg Vorbis, Opus or MP3";
pub const AGAIN: &str = "export or copy it again";

/// Whether a file that starts with `head` is in a format that [`Audio::read`] knows. Twelve bytes
/// are enough.
pub fn is_audio(head: &[u8]) -> bool {
    let form = head.get(8..12).unwrap_or_default();
    match head {
        [b'R', b'I', b'F', b'F', ..] => form == b"WAVE",
        [b'F', b'O', b'R', b'M', ..] => form == b"AIFF" || form == b"AIFC",
        [b'f', b'L', b'a', b'C', ..] | [b'O', b'g', b'g', b'S', 0, ..] => true,
        [b'I', b'D', b'3', 2..=4, ..] => true,
        // A frame of MPEG layer 3 with a valid bit rate and sample rate.
        [0xff, kind, rates, ..] => kind & 0xe6 == 0xe2 && rates >> 4 != 15 && rates & 12 != 12,
        _ => head.starts_with(sphere::MAGIC),
    }
}

pub fn read(path: &Path) -> Result<Audio> {
    let failed = |cause| Error::io(path, &cause);
    let mut file = File::open(path).map_err(failed)?;
    let mut head = Vec::with_capacity(12);
    (&mut file).take(12).read_to_end(&mut head).map_err(failed)?;
    file.rewind().map_err(failed)?;
    if head.is_empty() {
        return Err(Error::input("the file is empty", AGAIN));
    }
    if head.starts_with(sphere::MAGIC) {
        return sphere::read(path, file);
    }
    // A program that writes to a pipe can't know the length, and states a huge one.
    let piped = matches!(
        head[..],
        [b'R', b'I', b'F', b'F', _, 0xf0..=0xff, 0xff, 0x7f | 0xff, ..]
            | [b'R', b'I', b'F', b'F', _, 0, 0, 0x80, ..]
    );

    let source = MediaSourceStream::new(Box::new(file), Default::default());
    let probe = symphonia::default::get_probe();
    let mut reader = probe
        .probe(&Hint::new(), source, Default::default(), Default::default())
        .map_err(|fault| match is_audio(&head) {
            true => explain(path, fault),
            false => Error::input("this isn't audio in a format that Mimique reads", FORMATS),
        })?;
    let mut builder = None;
    while read_track(path, reader.as_mut(), piped, &mut builder)? {}
    Ok(builder.map(Builder::finish).unwrap_or_default())
}

/// Reads the default track, and says whether another is chained to it.
fn read_track(
    path: &Path,
    reader: &mut dyn FormatReader,
    piped: bool,
    builder: &mut Option<Builder>,
) -> Result<bool> {
    let track = reader.default_track(TrackType::Audio).cloned();
    let track = track.ok_or_else(|| Error::input("the file holds no audio track", FORMATS))?;
    let mut codec = Codec::new(&track).map_err(|fault| explain(path, fault))?;
    let stated = codec.frames.filter(|_| !piped);
    let (mut samples, mut frames) = (Vec::new(), 0);
    let chained = loop {
        let seconds = builder.as_ref().map_or(0.0, Builder::seconds);
        let here = |error: Error| error.at(format!("{seconds:.3} s"));
        let packet = match reader.next_packet() {
            Ok(Some(packet)) if packet.track_id == track.id => packet,
            Ok(Some(_)) => continue,
            Ok(None) => break false,
            Err(Fault::ResetRequired) => break true,
            Err(Fault::IoError(cause))
                if cause.kind() == io::ErrorKind::UnexpectedEof
                    && (piped || stated.is_some_and(|stated| frames >= stated) && !codec.ogg) =>
            {
                break false;
            }
            Err(fault) => return Err(here(explain(path, fault))),
        };
        let decoded = codec.decode(&packet, &mut samples);
        let (rate, channels) = decoded.map_err(|fault| here(explain(path, fault)))?;
        let builder = match builder {
            Some(builder) => builder,
            None => builder.insert(Builder::new(rate, channels)?),
        };
        if (rate, channels) != (builder.rate, builder.channels.len()) {
            let problem = "the sample rate or the number of channels changes";
            return Err(here(Error::input(problem, "export the audio as one stream")));
        }
        let count = (samples.len() / channels) as u64;
        let skipped = codec.skip.min(count);
        let kept = (count - skipped).min(stated.map_or(u64::MAX, |stated| stated - frames));
        builder.push(&samples[skipped as usize * channels..][..kept as usize * channels])?;
        codec.skip -= skipped;
        frames += kept;
    };
    match stated {
        Some(stated) if frames + codec.slack < stated => {
            Err(cut_short(frames as f64 / codec.rate, stated as f64 / codec.rate))
        }
        _ => Ok(chained),
    }
}

pub fn cut_short(found: f64, stated: f64) -> Error {
    let held = format!("it holds {found:.3} s of the {stated:.3} s that it states");
    Error::input(format!("the file is cut short or damaged: {held}"), AGAIN)
}

fn explain(path: &Path, fault: Fault) -> Error {
    match fault {
        Fault::IoError(cause) if cause.raw_os_error().is_some() => Error::io(path, &cause),
        Fault::IoError(_) => Error::input("the file is cut short", AGAIN),
        Fault::Unsupported(what) => {
            Error::input(format!("the audio is damaged or of an unknown kind ({what})"), FORMATS)
        }
        other => Error::input(format!("the audio is damaged ({other})"), AGAIN),
    }
}

struct Codec {
    decoder: Decoder,
    rate: f64,
    ogg: bool,
    /// Frames of the encoder's delay that are still to come.
    skip: u64,
    /// The length, if the file states it.
    frames: Option<u64>,
    /// How far short of that length a whole file may fall.
    slack: u64,
}

enum Decoder {
    Symphonia(Box<dyn AudioDecoder>),
    Opus(OpusMultistreamDecoder, usize),
}

impl Codec {
    fn new(track: &Track) -> std::result::Result<Self, Fault> {
        let parameters = track.codec_params.as_ref().and_then(|parameters| parameters.audio());
        let parameters = parameters.ok_or(Fault::Unsupported("unknown codec"))?;
        let rate = f64::from(parameters.sample_rate.unwrap_or(1));
        let delay = u64::from(track.delay.unwrap_or(0));
        if parameters.codec == CODEC_ID_OPUS {
            let decoder = opus(parameters.extra_data.as_deref().unwrap_or_default());
            let decoder = decoder.ok_or(Fault::DecodeError("opus: invalid header"))?;
            let frames = track.num_frames.map(|frames| frames.saturating_sub(delay));
            return Ok(Self { decoder, rate, ogg: true, skip: delay, frames, slack: 0 });
        }
        // Without an encoder's tag an MP3's length is a guess, which mustn't trim it.
        let mp3 = parameters.codec == CODEC_ID_MP3;
        let options = AudioDecoderOptions::default().gapless(!mp3);
        let decoder = symphonia::default::get_codecs().make_audio_decoder(parameters, &options)?;
        Ok(Self {
            decoder: Decoder::Symphonia(decoder),
            rate,
            ogg: false,
            skip: if mp3 { delay } else { 0 },
            frames: track.num_frames.filter(|_| !mp3 || track.delay.is_some()),
            // Encoders differ on whether the tag's own frame counts.
            slack: if mp3 { 1152 } else { 0 },
        })
    }

    /// Replaces `samples`, and returns their rate and number of channels.
    fn decode(
        &mut self,
        packet: &Packet,
        samples: &mut Vec<f32>,
    ) -> std::result::Result<(u32, usize), Fault> {
        match &mut self.decoder {
            Decoder::Symphonia(decoder) => {
                let decoded = decoder.decode(packet)?;
                decoded.copy_to_vec_interleaved(samples);
                Ok((decoded.spec().rate(), decoded.num_planes().max(1)))
            }
            Decoder::Opus(decoder, channels) => {
                // A packet lasts 120 ms at most.
                samples.resize(5760 * *channels, 0.0);
                let frames = decoder.decode_float(&packet.data, samples, false);
                let frames = frames.map_err(|_| Fault::DecodeError("opus: invalid packet"))?;
                samples.truncate(frames * *channels);
                Ok((48_000, *channels))
            }
        }
    }
}

/// The decoder for an identification header, which section 5.1 of RFC 7845 lays out.
fn opus(head: &[u8]) -> Option<Decoder> {
    let channels = usize::from(*head.get(9)?);
    let (streams, coupled, mapping) = match *head.get(18..)? {
        [0, ..] => (1, channels.checked_sub(1)?, [0, 1].get(..channels)?),
        [_, streams, coupled, ..] => (streams.into(), coupled.into(), head.get(21..21 + channels)?),
        _ => return None,
    };
    let decoder = OpusMultistreamDecoder::new(48_000, channels, streams, coupled, mapping).ok()?;
    Some(Decoder::Opus(decoder, channels))
}
