//! One animated number of a take, as a curve.

use mimique_core::{Result, WarningKind, Warnings};
use mimique_rig::{Curve, Key, Rate};

use crate::document::{curves_of, rate};

/// Seconds within which a key counts as on a frame, or inside a take.
const SLACK: f64 = 1e-6;

/// A take, and the frames that it plays.
#[derive(Clone, Copy)]
pub(crate) struct Timeline<'a> {
    /// `None` for a scene that is only saved in a pose.
    pub stack: Option<&'a ufbx::AnimStack>,
    /// The scene's time at the clip's zero.
    pub begin: f64,
    pub duration: f64,
    pub rate: Rate,
    pub frames: usize,
}

impl<'a> Timeline<'a> {
    /// The range that the take states, or else that of its keys.
    pub fn of(
        scene: &ufbx::Scene,
        stack: Option<&'a ufbx::AnimStack>,
        warnings: &mut Warnings,
    ) -> Result<Self> {
        let curves = || stack.into_iter().flat_map(curves_of).filter(|c| !c.keyframes.is_empty());
        let span = |(low, high): (f64, f64), curve: &ufbx::AnimCurve| {
            (low.min(curve.min_time), high.max(curve.max_time))
        };
        let none = (f64::INFINITY, f64::NEG_INFINITY);
        let keyed = Some(curves().fold(none, span)).filter(|span| span.0 <= span.1);
        let stated = stack.map(|own| (own.time_begin, own.time_end)).filter(|own| own.0 < own.1);
        let ((begin, end), rate) = (stated.or(keyed).unwrap_or_default(), rate(scene));
        let moving = curves().filter(|curve| curve.min_value < curve.max_value).fold(none, span);
        if moving.0 < begin - rate.time(1) / 2.0 || moving.1 > end + rate.time(1) / 2.0 {
            let [first, last] = [begin, end].map(|time| (time * rate.fps()).round());
            let message =
                format!("its take is frames {first} to {last}; keys beyond were not read");
            warnings.push(WarningKind::Dropped, message);
        }
        let frames = rate.checked_frame_count(end - begin)?;
        Ok(Self { stack, begin, duration: end - begin, rate, frames })
    }

    /// The time of each frame, from the clip's zero.
    pub fn times(&self) -> impl Iterator<Item = f64> + use<> {
        let rate = self.rate;
        (0..self.frames).map(move |frame| rate.time(frame))
    }

    /// The animation and the scene's time at the clip's `time`.
    pub fn at(&self, time: f64) -> Option<(&'a ufbx::Anim, f64)> {
        self.stack.map(|stack| (&*stack.anim, self.begin + time))
    }

    /// Each layer's keys on the element's properties.
    pub fn props(
        &self,
        element: &'a ufbx::Element,
    ) -> impl Iterator<Item = &'a ufbx::AnimProp> + use<'a> {
        let layers = self.stack.into_iter().flat_map(|stack| &stack.layers);
        layers.flat_map(move |layer| ufbx::find_anim_props(layer, element))
    }

    /// The curve of an element's `property`, times `factor`, if it is animated.
    ///
    /// It has the file's own keys where they are cubics in time, and else one on every frame.
    pub fn curve(
        &self,
        name: &str,
        (element, property): (&'a ufbx::Element, &str),
        factor: f64,
    ) -> Option<Curve> {
        let stack = self.stack?;
        let prop = self.props(element).find(|prop| &*prop.prop_name == property)?;
        let stored = prop.anim_value.curves[0].as_deref().filter(|_| stack.layers.len() == 1);
        let sample = |time: f64| {
            let prop = ufbx::evaluate_prop(&stack.anim, element, property, self.begin + time);
            (time, prop.value_vec4.x * factor)
        };
        let exact = stored.and_then(|stored| self.exact(name, stored, factor));
        Some(exact.unwrap_or_else(|| Curve::from_samples(name, self.times().map(sample))))
    }

    fn exact(&self, name: &str, stored: &ufbx::AnimCurve, factor: f64) -> Option<Curve> {
        use ufbx::Interpolation::{ConstantPrev, Cubic, Linear};
        let ends = [&stored.pre_extrapolation, &stored.post_extrapolation];
        let is_level = ends.iter().all(|end| end.mode == ufbx::ExtrapolationMode::Constant);
        let is_inside = stored.min_time > self.begin - SLACK
            && stored.max_time < self.begin + self.duration + SLACK;
        let key = |stored: &ufbx::Keyframe| {
            let time = stored.time - self.begin;
            let frame = self.rate.time((time * self.rate.fps()).round() as usize);
            let time = if (time - frame).abs() < SLACK { frame } else { time };
            Key::new(time, stored.value * factor, 0.0, 0.0)
        };
        let mut keys = vec![key(stored.keyframes.first().filter(|_| is_level && is_inside)?)];
        let mut is_straight = true;
        for pair in stored.keyframes.windows(2) {
            let (mut next, length) = (key(&pair[1]), pair[1].time - pair[0].time);
            let last = keys.last_mut().filter(|_| length > 0.0)?;
            // A handle that isn't a third of the way along is weighted.
            let slope = |handle: &ufbx::Tangent| {
                let (across, rise) = (f64::from(handle.dx), f64::from(handle.dy));
                ((3.0 * across / length - 1.0).abs() < 1e-3).then(|| 3.0 * rise * factor / length)
            };
            match pair[0].interpolation {
                Linear => {
                    last.slope_out = (next.value - last.value) / length;
                    next.slope_in = last.slope_out;
                }
                Cubic => {
                    (last.slope_out, next.slope_in) =
                        (slope(&pair[0].right)?, slope(&pair[1].left)?);
                    is_straight = false;
                }
                ConstantPrev => {
                    let held = Key::new(next.time, last.value, 0.0, 0.0);
                    keys.push(held);
                }
                _ => return None,
            }
            keys.push(next);
        }
        Some(match is_straight {
            true => Curve::from_samples(name, keys.iter().map(|key| (key.time, key.value))),
            false => Curve::new(name, keys),
        })
    }
}
