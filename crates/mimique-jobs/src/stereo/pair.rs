//! Two cameras' footage, checked against each other and against their calibration.

use std::path::Path;

use mimique_camera::{Calibration, Grey};
use mimique_core::{Error, Result, WarningKind, Warnings};
use mimique_formats::stereo::{Calibrated, Footage};
use mimique_rig::Rate;
use mimique_stereo::{Flaw, Matcher, Quality, Watch};

/// The number of frames that are looked at before the work starts.
const SAMPLES: usize = 5;
/// A video's samples are among this many frames, since it is decoded from its start.
const VIDEO_REACH: usize = 40;
/// A sample with more contrast than this is lit.
const LIT: f32 = 0.04;

/// The left and the right footage.
pub(super) struct Pair<'a> {
    paths: [&'a Path; 2],
    footage: [Footage; 2],
    watches: [Watch; 2],
    /// What levels are multiplied by.
    gain: f32,
}

/// A frame's two images, or what is wrong with which of them.
pub(super) type Images = std::result::Result<[Grey; 2], (usize, Flaw)>;

impl<'a> Pair<'a> {
    pub fn open(paths: [&'a Path; 2], warnings: &mut Warnings) -> Result<Self> {
        let footage = [Footage::open(paths[0], warnings)?, Footage::open(paths[1], warnings)?];
        let [left, right] = &footage;
        let differ = |what: String, other: String, advice: &str| {
            let problem = format!("it has {what}, but {} has {other}", paths[1].display());
            Err(Error::input(problem, advice).in_file(paths[0]))
        };
        if left.frame_count() != right.frame_count() {
            let [a, b] = [left, right].map(Footage::frame_count);
            let advice = "the sequences are of unequal length: trim both to the same frames";
            return differ(format!("{a} frames"), b.to_string(), advice);
        }
        if left.size() != right.size() {
            let [a, b] = [left, right].map(|footage| size_name(footage.size()));
            return differ(format!("images of {a}"), b, "export both at the calibration's size");
        }
        if let Some((a, b)) = left.rate().zip(right.rate())
            && (a.fps() / b.fps() - 1.0).abs() * left.frame_count() as f64 > 0.5
        {
            let [a, b] = [a, b].map(|rate| format!("{:.3}", rate.fps()));
            return differ(format!("{a} frames a second"), b, "export both at one rate");
        }
        if let Some((a, b)) = left.first_number().zip(right.first_number()).filter(|(a, b)| a != b)
        {
            let message = format!("its frame {a} was paired with the right camera's frame {b}");
            warnings.push_for(paths[0], WarningKind::Guessed, message);
        }
        Ok(Self { paths, footage, watches: Default::default(), gain: 1.0 })
    }

    pub fn frame_count(&self) -> usize {
        self.footage[0].frame_count()
    }

    pub fn rate(&self) -> Option<Rate> {
        self.footage[0].rate().or(self.footage[1].rate())
    }

    pub fn first_number(&self) -> u64 {
        self.footage[0].first_number().unwrap_or(0)
    }

    pub fn gain(&self) -> f32 {
        self.gain
    }

    fn both(&mut self, index: usize) -> Result<[(Grey, Quality); 2]> {
        let read = |footage: &mut Footage| {
            footage.read(index).map(|image| {
                let quality = Quality::of(&image);
                (image, quality)
            })
        };
        let [left, right] = &mut self.footage;
        let (left, right) = rayon::join(|| read(left), || read(right));
        Ok([left?, right?])
    }

    /// Frame `index`. Frames are judged by those read before them.
    pub fn read(&mut self, index: usize) -> Result<Images> {
        let [left, right] = self.both(index)?;
        let flaws = [self.watches[0].judge(left.1), self.watches[1].judge(right.1)];
        Ok(match flaws {
            [Some(flaw), _] => Err((0, flaw)),
            [_, Some(flaw)] => Err((1, flaw)),
            _ => Ok([left.0, right.0]),
        })
    }

    /// Learns how the footage usually looks, and returns its most detailed sample.
    fn sample(&mut self) -> Result<[Grey; 2]> {
        let (count, is_video) = (self.frame_count(), self.rate().is_some());
        let last = if is_video { count.min(VIDEO_REACH) } else { count } - 1;
        let mut indices: Vec<_> = (0..SAMPLES).map(|step| step * last / (SAMPLES - 1)).collect();
        indices.dedup();
        let first_few = indices.len();
        indices
            .extend((1..32).map(|power| last << power).take_while(|&at| at > last && at < count));
        indices.extend((last < count - 1).then_some(count - 1));
        indices.dedup();
        let (mut best, mut seen) = ((f32::MIN, Default::default()), Vec::new());
        let (mut peak, mut contrast) = (0.0f32, 0.0f32);
        for index in indices {
            // A video may start with the lamps off.
            if seen.len() >= first_few && contrast > LIT {
                break;
            }
            let [(left, a), (right, b)] = self.both(index)?;
            (peak, contrast) = (peak.max(a.peak), contrast.max(a.contrast));
            seen.push([a, b]);
            if a.detail().min(b.detail()) > best.0 {
                best = (a.detail().min(b.detail()), [left, right]);
            }
        }
        self.watches = [0, 1].map(|side| Watch::new(seen.iter().map(|pair| pair[side]).collect()));
        // Cameras put 10, 12 or 14 bits in files of 16.
        self.gain = [64.0, 16.0, 4.0].into_iter().find(|gain| peak * gain <= 1.0).unwrap_or(1.0);
        Ok(best.1)
    }

    /// The cameras that suit this footage, and their matcher. `file` is the calibration's.
    pub fn matcher(
        &mut self,
        read: &Calibrated,
        file: &Path,
        limits: [Option<f64>; 2],
        warnings: &mut Warnings,
    ) -> Result<(Calibration, Matcher)> {
        let size = self.footage[0].size();
        check_size(&read.calibration, size, self.paths[0]).map_err(|error| error.in_file(file))?;
        let [left, right] = &self.sample()?;
        if left == right && Quality::of(left).contrast > 0.0 {
            let problem = format!("it has the same images as {}", self.paths[1].display());
            return Err(Error::input(problem, "give one for each camera").in_file(self.paths[0]));
        }
        let tried = |calibration: &Calibration| {
            let matcher = Matcher::new(calibration, size, [None; 2])?;
            let scores = [[left, right], [right, left]].map(|pair| matcher.depth(pair).score);
            Ok::<_, Error>((*calibration, scores))
        };
        let (mut calibration, mut scores) =
            tried(&read.calibration).map_err(|e| e.in_file(file))?;
        if let Some((fisheye, other)) = read.as_fisheye.and_then(|other| tried(&other).ok()) {
            let is_fisheye = other[0].max(other[1]) > scores[0].max(scores[1]);
            if is_fisheye {
                (calibration, scores) = (fisheye, other);
            }
            let message = format!(
                "four coefficients fit either lens model, and the images match best as a {}'s; \
                 --lens overrides that",
                if is_fisheye { "fisheye" } else { "pinhole" }
            );
            warnings.push_for(file, WarningKind::Guessed, message);
        }
        let is_swapped = scores[1] > 1.2 * scores[0] + 0.005;
        let (pair, score) =
            if is_swapped { ([right, left], scores[1]) } else { ([left, right], scores[0]) };
        // A true calibration puts each point on its row, and any other row is clearly worse.
        let across = calibration.rotation_and_translation().1.truncate().normalize_or_zero().perp();
        let pixels = (size[0].min(size[1]) / 240).max(3);
        let moved = |sign: f64| {
            let mut moved = calibration;
            moved.cameras[1].lens.centre += across * sign * pixels as f64;
            Matcher::new(&moved, size, [None; 2]).map_or(0.0, |own| own.depth(pair).score)
        };
        if moved(1.0).max(moved(-1.0)) > 0.85 * score {
            let message = format!(
                "the views match about as well {pixels} pixels off its rows, so the clouds may be \
                 false; check that it is of these cameras at {}, that they aren't swapped, and \
                 that neither has slipped",
                size_name(size)
            );
            warnings.push_for(file, WarningKind::Unmatched, message);
        } else if is_swapped {
            let problem = format!(
                "the cameras are swapped: it matches {} far better as the right camera",
                self.paths[1].display()
            );
            let advice = "give the two the other way round, with that of M1 first";
            return Err(Error::input(problem, advice).in_file(self.paths[0]));
        }
        calibration.size = Some(size);
        Ok((calibration, Matcher::new(&calibration, size, limits)?))
    }
}

fn size_name([width, height]: [usize; 2]) -> String {
    format!("{width}×{height}")
}

/// Fails if `calibration` states another size, or else if its lenses' centres imply one.
fn check_size(calibration: &Calibration, size: [usize; 2], footage: &Path) -> Result<()> {
    let [left, right] = calibration.cameras.map(|camera| camera.lens.centre);
    let implied = (left + right).to_array().map(|side| side.max(0.0).round() as usize + 1);
    let is_off = |axis: usize| (implied[axis] as f64 / size[axis] as f64).ln().abs() > 0.17;
    let made_for = match calibration.size {
        Some(stated) if stated != size => size_name(stated),
        None if is_off(0) || is_off(1) => format!("about {}", size_name(implied)),
        _ => return Ok(()),
    };
    let problem = format!(
        "it is for another image size, {made_for}, but {} is {}",
        footage.display(),
        size_name(size)
    );
    let advice = "give the images at the size that was calibrated; or, if M1 and M2 are right for \
                  these, state their size as image_width and image_height";
    Err(Error::input(problem, advice))
}
