//! A video's frames, piped from the user's own `ffmpeg`.

use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use mimique_camera::Grey;
use mimique_core::{Error, Result, limits};
use mimique_rig::Rate;

use crate::pictures::ffmpeg::{ffmpeg, first_line, local};

pub(super) struct Video {
    path: PathBuf,
    pub size: [usize; 2],
    pub frame_count: usize,
    pub rate: Option<Rate>,
    /// The running decoder, and the frame that it gives next.
    decoder: Option<(Decoder, usize)>,
}

struct Decoder(Child);

impl Drop for Decoder {
    fn drop(&mut self) {
        // Either fails only if it has ended already.
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

fn missing(cause: &std::io::Error) -> Error {
    let advice = "install ffmpeg and put it on the PATH, or give a folder of numbered images";
    Error::input(format!("it is not an image, and video needs ffmpeg ({cause})"), advice)
}

impl Video {
    pub fn open(path: &Path) -> Result<Self> {
        let mut probe = Command::new("ffprobe");
        let options = "-v error -protocol_whitelist file -select_streams v:0 \
                       -show_entries stream=width,height,avg_frame_rate:packet=flags:format=format_name \
                       -of flat";
        probe.args(options.split(' ')).arg(local(path)).stdin(Stdio::null());
        let output = probe.output().map_err(|cause| missing(&cause))?;
        let text = String::from_utf8_lossy(&output.stdout);
        let values = |name: &'static str| {
            let pairs = text.lines().filter_map(|line| line.split_once('='));
            pairs.filter(move |pair| pair.0.ends_with(name)).map(|pair| pair.1.trim_matches('"'))
        };
        let side = |name| values(name).next()?.parse().ok().filter(|&side: &usize| side > 0);
        // A video that was cut without encoding it again has packets that are never shown.
        let frame_count = values(".flags").filter(|flags| !flags.contains('D')).count();
        let Some((width, height)) = side(".width").zip(side(".height")).filter(|_| frame_count > 0)
        else {
            let problem =
                format!("it is neither an image nor a video ({})", first_line(&output.stderr));
            return Err(Error::input(problem, "give a video, or a folder of numbered images"));
        };
        if values(".format_name").any(|name| ["concat", "dash", "hls", "imf"].contains(&name)) {
            let problem = "it is a playlist, which names other files";
            return Err(Error::input(problem, "join them into one video"));
        }
        limits::PIXELS.check(width.saturating_mul(height))?;
        let rate = values(".avg_frame_rate").next().and_then(|ratio| {
            let (frames, seconds) = ratio.split_once('/')?;
            Rate::new(frames.parse().ok()?, seconds.parse().ok()?)
        });
        Ok(Self { path: path.to_owned(), size: [width, height], frame_count, rate, decoder: None })
    }

    fn start(&self) -> Result<Decoder> {
        let mut command = ffmpeg();
        // The calibration is of the sensor, however a player would turn the picture.
        command.args("-noautorotate -protocol_whitelist file -i".split(' ')).arg(local(&self.path));
        // Even timestamps keep frames from being dropped or doubled, in any version of ffmpeg.
        let options = "-map 0:v:0 -vf setpts=N/25/TB -r 25 -f rawvideo -pix_fmt gray16le pipe:1";
        command.args(options.split(' ')).stdout(Stdio::piped()).stderr(Stdio::null());
        command.spawn().map(Decoder).map_err(|cause| missing(&cause).in_file(&self.path))
    }

    pub fn read(&mut self, index: usize) -> Result<Grey> {
        let (mut decoder, next) = match self.decoder.take() {
            Some(running) if running.1 <= index => running,
            _ => (self.start()?, 0),
        };
        let [width, height] = self.size;
        let mut bytes = vec![0; 2 * width * height];
        for frame in next..=index {
            if decoder.0.stdout.as_mut().is_none_or(|pipe| pipe.read_exact(&mut bytes).is_err()) {
                let problem = format!("ffmpeg ends here, though it lists {}", self.frame_count);
                let error = Error::input(problem, "copy the video again, or export it as images");
                return Err(error.at(format!("frame {frame}")).in_file(&self.path));
            }
        }
        self.decoder = Some((decoder, index + 1));
        let level = |&pair: &[u8; 2]| f32::from(u16::from_le_bytes(pair)) / 65535.0;
        Ok(Grey { width, height, levels: bytes.as_chunks().0.iter().map(level).collect() })
    }
}
