//! Plausible values of a rig's controls: each alone, speech, and mixed expressions.

use mimique_core::Result;
use mimique_rig::vocabulary::{VISEMES, arkit_name, is_blink, is_gaze, mirrored_name};
use mimique_rig::{Names, Rig};
use rand::RngExt;
use rand_pcg::Pcg64;
use rayon::prelude::*;

use crate::source::{Source, alone, full};

/// Controls whose motions have a cosine below the first oppose each other. Above the second they
/// do the same, so together they stop at `TOGETHER`.
const COSINES: [f32; 2] = [-0.35, 0.45];
const TOGETHER: f64 = 1.15;
/// A control shown alone counts this many times as much as a mix.
const ALONE: f64 = 3.0;
/// For the skin, a blink and the lips of a P count this many times as much again, since an error
/// in either shows at once.
const BLINK: f64 = 200.0;
const PRESSED: f64 = 20.0;

/// Controls, each with a share of the way from its default to its limit: above zero, the top.
type Mix = Vec<(usize, f64)>;

pub struct Expression {
    pub controls: Vec<f64>,
    pub weight: f64,
    pub emphasis: f64,
    /// Whether it shows what a control does, so that it may not be left out.
    pub is_plain: bool,
}

struct Player<'a> {
    rig: &'a Rig,
    controls: &'a [usize],
    /// Each control's mirror image, which may be itself.
    partners: Vec<usize>,
    cosines: Vec<Vec<f32>>,
    visemes: Vec<Mix>,
    pressed: Mix,
    /// The ARKit name of each control, or nothing.
    meanings: Vec<&'static str>,
}

/// About `count` expressions, and no fewer than show each control.
pub fn expressions(source: &Source, count: usize, random: &mut Pcg64) -> Result<Vec<Expression>> {
    if source.controls.is_empty() {
        return Ok(Vec::new());
    }
    let player = Player::new(source)?;
    let plain = player.plain().into_iter();
    let plain = plain.map(|mix| Expression {
        controls: player.values(&mix),
        weight: ALONE,
        emphasis: match mix[..] {
            [(control, _)] if is_blink(&player.node(control).name) => BLINK,
            _ if !mix.is_empty() && mix == player.pressed => PRESSED,
            _ => 1.0,
        },
        is_plain: true,
    });
    let mut all: Vec<_> = plain.collect();
    for index in 0..count.saturating_sub(all.len()).max(count / 2) {
        let mut mix = match index % 5 {
            0 | 1 => player.speech(random),
            2 => player.some(random.random_range(2..5), 0.3..1.0, random),
            3 => player.some(random.random_range(4..9), 0.15..0.9, random),
            _ => player.some(random.random_range(12..24), 0.02..0.45, random),
        };
        mix.extend(player.eyes(random));
        all.push(Expression {
            controls: player.values(&player.tamed(mix)),
            weight: 1.0,
            emphasis: 1.0,
            is_plain: false,
        });
    }
    Ok(all)
}

impl<'a> Player<'a> {
    fn new(source: &'a Source) -> Result<Self> {
        let (rig, controls) = (&source.trained, &source.controls[..]);
        let (rest, nodes) = (rig.pose(&rig.graph.defaults()), rig.graph.controls());
        let names: Vec<_> = nodes.map(|node| &*node.name).collect();
        let motion = |control: usize| {
            let offsets = alone(rig, control, full(rig, control)).into_iter().zip(&rest).step_by(5);
            let offsets: Vec<_> = offsets.map(|(posed, rest)| posed - *rest).collect();
            let size = offsets.iter().map(|offset| offset.length_squared()).sum::<f32>().sqrt();
            offsets.into_iter().map(|offset| offset / size.max(1e-20)).collect::<Vec<_>>()
        };
        let motions: Vec<_> = (0..names.len()).into_par_iter().map(motion).collect();
        let cosine =
            |a: &[glam::Vec3], b: &[glam::Vec3]| a.iter().zip(b).map(|(a, b)| a.dot(*b)).sum();
        let partner = |control: usize| {
            let mirrored = mirrored_name(names[control]);
            let is_sided = mimique_rig::vocabulary::side(names[control]).is_some();
            controls.iter().copied().find(|&c| is_sided && names[c] == mirrored).unwrap_or(control)
        };
        let finder = Names::new(rig)?;
        let viseme = |name: &str| {
            let mut mix = finder.drives(name, true);
            mix.retain(|part| controls.contains(&part.0));
            Some(mix).filter(|mix| !mix.is_empty())
        };
        Ok(Self {
            rig,
            controls,
            partners: (0..names.len()).map(partner).collect(),
            cosines: motions
                .par_iter()
                .map(|a| motions.iter().map(|b| cosine(a, b)).collect())
                .collect(),
            pressed: viseme("viseme_PP").unwrap_or_default(),
            visemes: VISEMES.into_iter().filter_map(viseme).collect(),
            meanings: names
                .iter()
                .map(|name| arkit_name(name).map_or("", |arkit| arkit.0))
                .collect(),
        })
    }

    fn node(&self, control: usize) -> &mimique_rig::Node {
        &self.rig.graph.nodes()[self.rig.graph.control_nodes()[control]]
    }

    fn meaning(&self, arkit: &str) -> impl Iterator<Item = usize> {
        self.controls.iter().copied().filter(move |&control| self.meanings[control] == arkit)
    }

    /// The ways that `control` can go from its default.
    fn signs(&self, control: usize) -> Vec<f64> {
        let node = self.node(control);
        let default = node.control.map_or(0.0, |own| own.default);
        [node.max, node.min]
            .iter()
            .filter(|&&end| end != default)
            .map(|end| (end - default).signum())
            .collect()
    }

    fn values(&self, mix: &Mix) -> Vec<f64> {
        let defaults = self.rig.graph.defaults();
        let mut values = defaults.clone();
        for &(control, share) in mix {
            let node = self.node(control);
            let span = (if share > 0.0 { node.max } else { node.min } - defaults[control]).abs();
            values[control] = (values[control] + share * span).clamp(node.min, node.max);
        }
        values
    }

    /// Rest, then each control half way and in full, and with its partner.
    fn plain(&self) -> Vec<Mix> {
        let mut mixes = vec![Mix::new()];
        for &control in self.controls {
            for sign in self.signs(control) {
                let shares: &[f64] = if is_blink(&self.node(control).name) {
                    &[0.25, 0.5, 0.75, 1.0, 1.0]
                } else {
                    &[0.5, 1.0]
                };
                for share in shares.iter().map(|share| share * sign) {
                    // Lips that shut over a shut jaw pass through each other.
                    let jaws =
                        self.meaning("jawOpen").filter(|_| self.meanings[control] == "mouthClose");
                    mixes.push(jaws.chain([control]).map(|part| (part, share)).collect());
                }
                if self.partners[control] > control {
                    mixes.push(vec![(control, sign), (self.partners[control], sign)]);
                }
            }
        }
        mixes.extend(self.visemes.iter().cloned());
        mixes
    }

    /// `count` controls at random, mostly with their partners.
    fn some(&self, count: usize, shares: std::ops::Range<f64>, random: &mut Pcg64) -> Mix {
        let mut mix = Mix::new();
        for _ in 0..count {
            let control = self.controls[random.random_range(0..self.controls.len())];
            let signs = self.signs(control);
            let share =
                random.random_range(shares.clone()) * signs[random.random_range(0..signs.len())];
            mix.push((control, share));
            if self.partners[control] != control && random.random_bool(0.65) {
                mix.push((self.partners[control], share * random.random_range(0.7..1.0)));
            }
        }
        mix
    }

    /// The way from one viseme to another, over a faint expression.
    fn speech(&self, random: &mut Pcg64) -> Mix {
        let (way, effort) = (random.random::<f64>(), random.random_range(0.5..1.2));
        let mut mix = Mix::new();
        for share in [way, 1.0 - way].into_iter().filter(|_| !self.visemes.is_empty()) {
            let viseme = &self.visemes[random.random_range(0..self.visemes.len())];
            mix.extend(viseme.iter().map(|&(control, weight)| (control, weight * share * effort)));
        }
        if random.random_bool(0.3) {
            mix.extend(self.meaning("mouthClose").map(|control| (control, 1.0)));
        }
        mix.extend(self.some(random.random_range(1..6), 0.05..0.6, random));
        mix
    }

    /// Often a glance, and sometimes a part of a blink.
    fn eyes(&self, random: &mut Pcg64) -> Mix {
        let mut mix = Mix::new();
        if random.random_bool(0.3) {
            let share = random.random_range(0.1..1.3f64).min(1.0);
            let blinks =
                self.controls.iter().filter(|&&c| self.meanings[c].starts_with("eyeBlink"));
            mix.extend(blinks.map(|&control| (control, share)));
        }
        let ways = [
            ["UpLeft", "UpRight"],
            ["DownLeft", "DownRight"],
            ["OutLeft", "InRight"],
            ["InLeft", "OutRight"],
        ];
        for choices in ways.chunks(2) {
            let (way, share) = (choices[random.random_range(0..2)], random.random::<f64>().powi(2));
            let is_meant = |&&c: &&usize| {
                way.iter().any(|way| self.meanings[c].strip_prefix("eyeLook") == Some(way))
            };
            mix.extend(
                self.controls.iter().filter(is_meant).map(|&control| (control, 0.8 * share)),
            );
        }
        mix
    }

    /// `mix` without the controls that oppose later ones, and with no more than a face can do.
    fn tamed(&self, mix: Mix) -> Mix {
        let mut kept = Mix::new();
        for (control, mut share) in mix.into_iter().rev() {
            let is_free =
                self.meanings[control] == "mouthClose" || is_gaze(&self.node(control).name);
            for &(other, amount) in
                kept.iter().filter(|kept| !is_free && self.meanings[kept.0] != "mouthClose")
            {
                let cosine = self.cosines[control][other] * (share * amount).signum() as f32;
                if cosine < COSINES[0] {
                    share *= (1.0 - 2.0 * amount.abs()).max(0.0);
                } else if cosine > COSINES[1] {
                    share = share.signum() * share.abs().min(TOGETHER - amount.abs()).max(0.0);
                }
            }
            kept.push((control, share));
        }
        let open = kept.iter().filter(|part| self.meanings[part.0] == "jawOpen").map(|part| part.1);
        let open = open.sum::<f64>().clamp(0.0, 1.0);
        let mut shut = 0.0;
        for (control, share) in &mut kept {
            match self.meanings[*control] {
                "mouthClose" => {
                    (*share, shut) = ((*share).min(open - shut), shut + (*share).min(open - shut))
                }
                "jawLeft" | "jawRight" | "jawForward" => *share *= 1.0 - 0.7 * open,
                _ => {}
            }
        }
        kept
    }
}
