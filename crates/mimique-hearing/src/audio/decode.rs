//! Audio files, decoded a packet at a time.

use std::fs::File;
use std::io::{self, Read, Seek};
use std::path::Path;

use mimique_core::{Error, Result};
use ropus::OpusMSDecoder;
use symphonia::core::codecs::audio::well_known::{CODEC_ID_MP3, CODEC_ID_OPUS};
use symphonia::core::codecs::audio::{AudioDecoder, AudioDecoderOptions};
use symphonia::core::errors::Error as Fault;
use symphonia::core::formats::probe::Hint;
use symphonia::core::formats::{FormatReader, Track, TrackType};
use symphonia::core::io::MediaSourceStream;
use symphonia::core::packet::Packet;

use super::{Audio, Builder, Rate, pcm, sphere, wav};

pub const FORMATS: &str = "export it as WAV, FLAC, Ogg Vorbis, Opus or MP3";
pub const AGAIN: &str = "export or copy it again";
/// Bytes that tell the format, and hold a SPHERE header.
const HEAD: usize = 4096;
/// Frames in a packet of 120 ms.
const LONGEST_OPUS: usize = 1920;

/// Whether a file that starts with `head` is in a format that [`Audio::read`] knows. Twelve bytes
/// are enough.
pub fn is_audio(head: &[u8]) -> bool {
    let form = head.get(8..12).unwrap_or_default();
    match head {
        [b'F', b'O', b'R', b'M', ..] => form == b"AIFF" || form == b"AIFC",
        [b'f', b'L', b'a', b'C', ..] | [b'O', b'g', b'g', b'S', 0, ..] => true,
        [b'I', b'D', b'3', 2..=4, ..] => true,
        // A frame of MPEG layer 3 with a valid bit rate and sample rate.
        [0xff, kind, rates, ..] => kind & 0xe6 == 0xe2 && rates >> 4 != 15 && rates & 12 != 12,
        _ => wav::is_wav(head) || head.starts_with(sphere::MAGIC),
    }
}

pub(super) fn read(path: &Path, kept: Rate) -> Result<Audio> {
    let failed = |cause| Error::io(path, &cause);
    let mut file = File::open(path).map_err(failed)?;
    let mut head = Vec::with_capacity(HEAD);
    (&mut file).take(HEAD as u64).read_to_end(&mut head).map_err(failed)?;
    if head.is_empty() {
        return Err(Error::input("the file is empty", AGAIN));
    }
    if head.starts_with(sphere::MAGIC) {
        return pcm::read(path, file, sphere::layout(&head)?, kept);
    }
    if wav::is_wav(&head)
        && let Some(layout) = wav::layout(path, &mut file, &head)?
    {
        return pcm::read(path, file, layout, kept);
    }
    if let Some(name) = unread(&head) {
        return Err(Error::input(
            format!("the file is {name}, which Mimique doesn't read"),
            FORMATS,
        ));
    }
    file.rewind().map_err(failed)?;
    // Symphonia's arithmetic overflows on some damaged headers, and one file mustn't end a batch.
    let decoded = std::panic::catch_unwind(|| compressed(path, file, is_audio(&head), kept));
    decoded.unwrap_or_else(|_| Err(Error::input("the audio is damaged", AGAIN)))
}

fn compressed(path: &Path, file: File, known: bool, kept: Rate) -> Result<Audio> {
    let source = MediaSourceStream::new(Box::new(file), Default::default());
    let probe = symphonia::default::get_probe();
    let mut reader = probe
        .probe(&Hint::new(), source, Default::default(), Default::default())
        .map_err(|fault| match known {
            true => explain(path, fault),
            false => Error::input("this isn't audio in a format that Mimique reads", FORMATS),
        })?;
    let mut builder = None;
    while read_track(path, reader.as_mut(), &mut builder, kept)? {}
    Ok(builder.map(Builder::finish).unwrap_or_default())
}

/// Other formats that audio comes in.
fn unread(head: &[u8]) -> Option<&'static str> {
    Some(match head {
        [_, _, _, _, b'f', b't', b'y', b'p', ..] => "MP4 or M4A, with AAC or the like",
        [0xff, 0xf1 | 0xf9, ..] => "AAC",
        [0x1a, 0x45, 0xdf, 0xa3, ..] => "WebM or Matroska",
        [0x30, 0x26, 0xb2, 0x75, ..] => "Windows Media",
        _ if head.starts_with(b"caff") => "Core Audio",
        _ if head.starts_with(b"version https://git-lfs") => "a Git LFS pointer",
        _ => return None,
    })
}

/// Reads the default track, and says whether another is chained to it.
fn read_track(
    path: &Path,
    reader: &mut dyn FormatReader,
    builder: &mut Option<Builder>,
    wanted: Rate,
) -> Result<bool> {
    let track = reader.default_track(TrackType::Audio).cloned();
    let track = track.ok_or_else(|| Error::input("the file holds no audio track", FORMATS))?;
    let mut codec = Codec::new(&track).map_err(|fault| explain(path, fault))?;
    let stated = codec.frames;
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
                    && !codec.ogg
                    && stated.is_some_and(|stated| frames >= stated) =>
            {
                break false;
            }
            Err(fault) => return Err(here(explain(path, fault))),
        };
        let decoded = codec.decode(&packet, &mut samples);
        let (rate, channels) = decoded.map_err(|fault| here(explain(path, fault)))?;
        let builder = match builder {
            Some(builder) => builder,
            None => builder.insert(Builder::new(rate, channels, wanted)?),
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
    /// With its number of channels and its buffer.
    Opus(Box<OpusMSDecoder>, usize, Vec<i16>),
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
            // Opus counts at 48 kHz, and decodes straight to 16.
            let frames = track.num_frames.map(|frames| frames.saturating_sub(delay) / 3);
            let rate = f64::from(Audio::RATE);
            return Ok(Self { decoder, rate, ogg: true, skip: delay / 3, frames, slack: 0 });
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
            Decoder::Opus(decoder, channels, buffer) => {
                let length = packet.data.len() as i32;
                let frames =
                    decoder.decode(Some(&packet.data), length, buffer, LONGEST_OPUS as i32, false);
                let frames = frames.map_err(|_| Fault::DecodeError("opus: invalid packet"))?;
                let decoded = &buffer[..frames as usize * *channels];
                samples.clear();
                samples.extend(decoded.iter().map(|&sample| f32::from(sample) / 32768.0));
                Ok((Audio::RATE, *channels))
            }
        }
    }
}

/// The decoder for an identification header, which section 5.1 of RFC 7845 lays out.
fn opus(head: &[u8]) -> Option<Decoder> {
    let channels = usize::from(*head.get(9)?);
    let (streams, coupled, mapping) = match *head.get(18..)? {
        [0, ..] => (1, channels.checked_sub(1)? as i32, [0, 1].get(..channels)?),
        [_, streams, coupled, ..] => (streams.into(), coupled.into(), head.get(21..21 + channels)?),
        _ => return None,
    };
    let decoder =
        OpusMSDecoder::new(Audio::RATE as i32, channels as i32, streams, coupled, mapping).ok()?;
    Some(Decoder::Opus(Box::new(decoder), channels, vec![0; LONGEST_OPUS * channels]))
}
