//! Lines and rigs for the tests, and measures that don't use the actor's own.

use std::sync::{LazyLock, OnceLock};

use glam::Vec3;
use mimique_acting::{Actor, Emotions, Line, Options};
use mimique_core::Warnings;
use mimique_formats::folder;
use mimique_mesh::SurfacePoint;
use mimique_rig::{BindOptions, Binding, Clip, Rate, Rig};
use mimique_speech::{
    Cue, CueKind, Phone, Script, Sentence, SentenceKind, TimedPhone, TimedWord, Timing, Word,
};

pub static EMOTIONS: LazyLock<Emotions> = LazyLock::new(Emotions::built_in);
pub static ARKIT: LazyLock<Actor> = LazyLock::new(|| actor(None));

/// The ICT rig's inner lip landmarks, upper then lower.
pub const LIPS: [[usize; 2]; 3] = [[5711, 5966], [5533, 5517], [6216, 6470]];

pub fn actor(rig: Option<&Rig>) -> Actor {
    Actor::new(rig, None, &mut Warnings::new()).unwrap()
}

pub fn ict() -> Option<&'static Rig> {
    static RIG: OnceLock<Rig> = OnceLock::new();
    let path = mimique_testkit::ict()?.join("rig");
    Some(RIG.get_or_init(|| {
        folder::read_rig(&path, &Default::default(), &mut Warnings::new()).unwrap()
    }))
}

pub fn at(fps: u32) -> Options {
    let mut options = Options::default();
    options.rate = Rate::new(fps, 1).unwrap();
    options
}

pub fn perform(actor: &Actor, line: &Line, options: &Options) -> Clip {
    let clip = actor.perform(line, &EMOTIONS, options, &mut Warnings::new()).unwrap();
    clip.validate().unwrap();
    clip
}

pub fn line<'a>(timing: &'a Timing, emotion: &'a str) -> Line<'a> {
    let mut line = Line::new("line", timing);
    line.emotion = emotion;
    line
}

/// Words between commas. A phone lasts 0.08 s unless a number follows it.
pub fn timing(text: &str) -> Timing {
    let mut timing = Timing::default();
    for word in text.split(',') {
        let start = timing.duration();
        for token in word.split_whitespace() {
            let now = timing.duration();
            match (Phone::named(token), timing.phones.last_mut()) {
                (Some(phone), _) => timing.phones.push(TimedPhone::new(phone, now, now + 0.08)),
                (None, last) => {
                    last.map(|p| p.end = p.start + token.parse::<f64>().unwrap()).unwrap()
                }
            }
        }
        if !word.contains("SIL") {
            timing.words.push(TimedWord {
                text: word.trim().into(),
                start,
                end: timing.duration(),
            });
        }
    }
    timing
}

/// "Maybe we have five apples, my love", in seven words.
pub fn sentence() -> Timing {
    timing(
        "SIL 0.4, M EY 0.14 B IY, W IY, HH AE 0.12 V, F AY 0.2 V, AE 0.15 P AH L Z, SIL 0.25, \
         M AY 0.14, L AH 0.16 V, SIL 0.6",
    )
}

/// One sentence with the words of `timing`.
pub fn script(timing: &Timing, kind: SentenceKind, cues: Vec<Cue>) -> Script {
    let word = |word: &TimedWord| Word {
        text: word.text.clone(),
        pronunciations: Vec::new(),
        guessed: false,
        pause_after: false,
    };
    let words: Vec<_> = timing.words.iter().map(word).collect();
    Script { sentences: vec![Sentence { words: 0..words.len(), kind }], words, cues }
}

pub fn cue(kind: CueKind, words: std::ops::Range<usize>, amount: f64) -> Cue {
    Cue { words, kind, amount, place: "line 2, column 7".into() }
}

/// The phone labels of CMU ARCTIC's `slt`.
pub fn arctic() -> Option<Vec<Timing>> {
    let files = std::fs::read_dir(mimique_testkit::data("speech/arctic/slt")?).unwrap();
    let mut files: Vec<_> = files.map(|file| file.unwrap().path()).collect();
    files.retain(|file| file.extension().is_some_and(|extension| extension == "phn"));
    files.sort();
    let phone = |row: &str| {
        let cells: Vec<_> = row.split_whitespace().collect();
        let [start, end] = [0, 1].map(|at| cells[at].parse::<f64>().unwrap() / 16_000.0);
        let name = if cells[2] == "ax" { "ah" } else { cells[2] };
        TimedPhone::new(Phone::named(name).unwrap_or(Phone::SIL), start, end)
    };
    let read = |file| std::fs::read_to_string(file).unwrap().lines().map(phone).collect();
    Some(files.into_iter().map(|file| Timing { phones: read(file), words: Vec::new() }).collect())
}

pub fn value(clip: &Clip, name: &str, time: f64) -> f64 {
    clip.curve(name).unwrap_or_else(|| panic!("no {name}")).value_at(time)
}

pub fn frames(clip: &Clip) -> impl Iterator<Item = f64> + use<> {
    let rate = clip.rate.unwrap();
    (0..rate.frame_count(clip.duration())).map(move |frame| rate.time(frame))
}

/// The largest value of a curve on any frame.
pub fn peak(clip: &Clip, name: &str) -> f64 {
    frames(clip).map(|time| value(clip, name, time)).fold(0.0, f64::max)
}

/// Some vertices of a rig, as its clips move them.
pub struct Probe(Rig);

impl Probe {
    pub fn new(rig: &Rig, vertices: &[usize]) -> Self {
        let mut light = Rig::default();
        (light.graph, light.shapes) = (rig.graph.clone(), rig.shapes.clone());
        light.skeleton.joints.clone_from(&rig.skeleton.joints);
        for &vertex in vertices {
            light.mesh.points.push(rig.mesh.points[vertex]);
            light.skeleton.skin.push(rig.skeleton.skin.of(vertex).iter().copied());
        }
        for shape in &mut light.shapes {
            let offsets: Vec<_> = vertices.iter().map(|&vertex| shape.offset(vertex)).collect();
            shape.set_offsets(offsets);
        }
        Self(light)
    }

    /// The vertices on each frame, in millimetres.
    pub fn play(&self, clip: &Clip) -> Vec<Vec<Vec3>> {
        let binding = Binding::new(&self.0, clip, &BindOptions::default()).unwrap();
        let mut controls = Vec::new();
        let pose = |time| {
            binding.sample(clip, time, &mut controls);
            self.0.pose(&controls).iter().map(|&point| point * 1000.0).collect()
        };
        frames(clip).map(pose).collect()
    }
}

/// What the lips do over some lines, in millimetres beyond their gap at rest.
#[derive(Debug, Default)]
pub struct Score {
    /// For each P, B and M, the furthest pair from its rest on the best frame.
    pub closures: Vec<f32>,
    /// For each open vowel, the mean pair on the widest frame.
    pub vowels: Vec<f32>,
    /// The least gap of any pair on any frame, from zero or from an overlap that it has at rest.
    pub least: f32,
}

impl Score {
    pub fn of(rig: &Rig, pairs: &[[usize; 2]], clips: impl IntoIterator<Item = Clip>) -> Self {
        let sections: Vec<_> = pairs
            .iter()
            .map(|pair| pair.map(|vertex| vec![SurfacePoint::vertex(vertex as u32)]))
            .collect();
        Self::across(rig, &sections, clips)
    }

    /// As [`Score::of`], for the gap between the lowest and the highest of two sets of points.
    pub fn across(
        rig: &Rig,
        pairs: &[[Vec<SurfacePoint>; 2]],
        clips: impl IntoIterator<Item = Clip>,
    ) -> Self {
        let places = pairs.as_flattened().concat();
        let vertices: Vec<_> = places.iter().flat_map(|p| p.vertices.map(|v| v as usize)).collect();
        let (probe, mut score) =
            (Probe::new(rig, &vertices), Self { least: f32::MAX, ..Self::default() });
        let openings = |points: Vec<Vec3>| -> Vec<f32> {
            let height = |(corners, place): (&[Vec3], &SurfacePoint)| {
                corners
                    .iter()
                    .zip(place.weights)
                    .map(|(corner, weight)| corner.y * weight)
                    .sum::<f32>()
            };
            let mut heights = points.chunks(3).zip(&places).map(height);
            let opening = |[upper, lower]: &[Vec<SurfacePoint>; 2]| {
                heights.by_ref().take(upper.len()).fold(f32::MAX, f32::min)
                    - heights.by_ref().take(lower.len()).fold(f32::MIN, f32::max)
            };
            pairs.iter().map(opening).collect()
        };
        for clip in clips {
            let frames: Vec<_> = probe.play(&clip).into_iter().map(openings).collect();
            let fps = clip.rate.unwrap().fps();
            let gaps =
                |frame: usize| frames[frame].iter().zip(&frames[0]).map(|(now, rest)| now - rest);
            let pairs_in_time = frames.iter().flat_map(|frame| frame.iter().zip(&frames[0]));
            score.least =
                pairs_in_time.map(|(now, rest)| now - rest.min(0.0)).fold(score.least, f32::min);
            for phone in &clip.phones {
                let [first, last] =
                    [phone.span.start, phone.span.end].map(|t| (t * fps).round() as usize);
                let during = first..=last.min(frames.len() - 1);
                if ["P", "B", "M"].contains(&&*phone.label) {
                    let furthest = |frame| gaps(frame).map(f32::abs).fold(0.0, f32::max);
                    score.closures.push(during.map(furthest).fold(f32::MAX, f32::min));
                } else if ["AA", "AE", "AO", "AW", "AY"].contains(&&*phone.label) {
                    let mean = |frame| gaps(frame).sum::<f32>() / pairs.len() as f32;
                    score.vowels.push(during.map(mean).fold(0.0, f32::max));
                }
            }
        }
        score
    }

    /// Asserts the targets: 98% of closures within `shut`, and 90% of open vowels 3 mm wider.
    pub fn check(&self, name: &str, shut: f32, overlap: f32) {
        let share = |all: &[f32], passes: &dyn Fn(f32) -> bool| {
            all.iter().filter(|&&each| passes(each)).count() as f64 / all.len() as f64
        };
        let (closed, open) =
            (share(&self.closures, &|gap| gap <= shut), share(&self.vowels, &|gap| gap >= 3.0));
        let worst = self.closures.iter().copied().fold(0.0, f32::max);
        let report = format!(
            "{name}: shut {closed:.3} (worst {worst:.2}), open {open:.3}, least {:.2}",
            self.least
        );
        println!("{report}");
        assert!(closed >= 0.98 && open >= 0.9 && self.least >= -overlap, "{report}");
    }
}
