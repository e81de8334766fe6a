//! An emotion's pose, and the clips that it draws from its pools.

use mimique_core::{WarningKind, Warnings};
use mimique_rig::Span;
use mimique_rig::vocabulary::VRM_PRESETS;

use super::Take;
use crate::controls::Controls;
use crate::emotion::Style;
use crate::stage::{ANGLES, ease};

/// Seconds from one emotion to the next.
const CHANGE: f64 = 0.35;
/// Seconds by which a clip begins before its sentence, and ends after it.
const MARGINS: [f64; 2] = [0.3, 0.45];
/// A longer sentence gets several clips.
const LONGEST_CLIP: f64 = 7.0;

/// The controls of whole expressions that take away most of `open`, as a VRM's may.
pub fn blocking_presets(
    controls: &Controls,
    open: &[(usize, f32)],
    warnings: &mut Warnings,
) -> Vec<usize> {
    let rig = &controls.rig;
    let opening = |with: Option<usize>| {
        let mut values = rig.graph.defaults();
        with.into_iter().for_each(|control| values[control] = 0.6);
        let before = rig.graph.evaluate(&values);
        open.iter().for_each(|&(control, amount)| values[control] += f64::from(amount));
        let after = rig.graph.evaluate(&values);
        rig.shapes.iter().map(|shape| (after[shape.node] - before[shape.node]).abs()).sum::<f64>()
    };
    let presets = VRM_PRESETS[..5].iter().flat_map(|name| controls.named(name).to_vec());
    let blocking: Vec<usize> =
        presets.map(|drive| drive.0).filter(|&c| opening(Some(c)) < 0.25 * opening(None)).collect();
    if !blocking.is_empty() {
        let names: Vec<&str> = blocking.iter().map(|&c| &*controls.all[c].name).collect();
        let message = format!(
            "emotions leave out {}, which would stop the mouth; set overrideMouth to none or blend",
            names.join(", ")
        );
        warnings.push(WarningKind::Dropped, message);
    }
    blocking
}

impl Take<'_> {
    /// Whether the rig lacks the greater part of the pose of `style`.
    fn needs_presets(&self, style: &Style) -> bool {
        let parts = style.pose.iter().filter(|part| !ANGLES.contains(&&**part.0));
        let vote = |(name, amount): (&String, &f32)| match self.controls.has(name) {
            true => -amount.abs(),
            false => amount.abs(),
        };
        parts.map(vote).sum::<f32>() >= 0.0
    }

    pub(super) fn hold_poses(&mut self) {
        for mood in &self.direction.moods {
            let (Span { start, end }, style) = (mood.span, mood.style);
            let since = |time: f64, moment: f64| ease((time - moment) / CHANGE + 0.5);
            let span = Span { start: start - CHANGE, end: end + CHANGE };
            let needs_presets = self.needs_presets(style);
            let presets = style.presets.iter().filter(|_| needs_presets);
            let mut shows = false;
            for (name, amount) in style.pose.iter().chain(presets).filter(|part| *part.1 != 0.0) {
                let mut drives = self.tracks(name, &style.name).to_vec();
                drives.retain(|drive| !self.blocking.contains(&drive.0));
                shows |= drives.iter().any(|drive| drive.0 < self.controls.all.len());
                let amount = amount * mood.intensity;
                self.paint(&drives, span, |time| amount * (since(time, start) - since(time, end)));
            }
            if !shows && style.pose.keys().any(|name| !ANGLES.contains(&&**name)) {
                let message = format!(
                    "the rig has no controls for the emotion {}; map their names in its setup file",
                    style.name
                );
                self.warnings.push(WarningKind::Missing, message);
            }
        }
    }

    pub(super) fn play_clips(&mut self, awake: Span) {
        let (direction, mut dice, mut previous) = (self.direction, self.dice("clips"), None);
        for &(sentence, kind) in &direction.sentences {
            let first = direction.moods.partition_point(|mood| mood.span.end <= sentence.start);
            for mood in direction.moods[first..].iter().take_while(|m| m.span.start < sentence.end)
            {
                let start = sentence.start.max(mood.span.start);
                let length = sentence.end.min(mood.span.end) - start;
                // The next sentence's emotion arrives a little before this one ends.
                if length < 0.15 {
                    continue;
                }
                let count = (length / LONGEST_CLIP).ceil();
                for index in 0..count as usize {
                    let mut pool = mood.style.pool(kind, length / count);
                    if pool.len() > 1 {
                        pool.retain(|&motion| previous.is_none_or(|p| !std::ptr::eq(p, motion)));
                    }
                    let choice = dice.between(0.0, pool.len() as f64) as usize;
                    let Some(&motion) = pool.get(choice) else { continue };
                    let from = start + length / count * index as f64;
                    let span = Span {
                        start: (from - MARGINS[0]).max(awake.start),
                        end: (from + length / count + MARGINS[1]).min(awake.end),
                    };
                    let size = mood.intensity * self.size * dice.amount(0.8, 1.1);
                    self.play(motion, span, size, dice.side());
                    previous = Some(motion);
                }
            }
        }
    }
}
