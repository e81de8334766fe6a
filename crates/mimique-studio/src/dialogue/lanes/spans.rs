//! Words and phones as boxes.

use egui::{Color32, FontId, Painter, Rect};
use mimique_rig::Interval;

use crate::theme::{self, RAISED, TEXT};
use crate::timeline::Axis;

/// Intervals that start within this many points of each other are drawn as one.
const CROWDED: f32 = 4.0;

/// An interval on the screen, or a run of ones that are too narrow to tell apart.
pub(super) struct Block {
    /// The first of them.
    pub index: usize,
    pub is_alone: bool,
    pub rect: Rect,
}

/// The blocks that are in sight in `lane`. There are never more than fit, however many intervals.
pub(super) fn blocks(intervals: &[Interval], axis: &Axis, lane: Rect) -> Vec<Block> {
    let (mut blocks, step) = (Vec::<Block>::new(), f64::from(CROWDED) * axis.seconds_per_point());
    let mut index = intervals.partition_point(|interval| interval.span.end <= axis.start);
    while let Some(first) = intervals.get(index).filter(|first| first.span.start < axis.end) {
        let count = intervals[index..].partition_point(|it| it.span.end < first.span.start + step);
        let [left, right] = [first.span.start, intervals[index + count.max(1) - 1].span.end]
            .map(|time| axis.x(time).clamp(lane.left() - 8.0, lane.right() + 8.0));
        match blocks.last_mut() {
            Some(last) if count > 0 && !last.is_alone && left - last.rect.right() < 1.0 => {
                last.rect.max.x = right;
            }
            _ => {
                let rect = Rect::from_x_y_ranges(left..=right, lane.y_range().shrink(2.0));
                blocks.push(Block { index, is_alone: count == 0, rect });
            }
        }
        index += count.max(1);
    }
    blocks
}

/// Draws a block, with `label` in the part of it that is in sight if there is room.
pub(super) fn draw(painter: &Painter, block: &Block, label: &str, (fill, ink): (Color32, Color32)) {
    let rect = block.rect.with_max_x((block.rect.right() - 1.0).max(block.rect.left() + 1.0));
    painter.rect_filled(rect, if rect.width() > 12.0 { 3 } else { 0 }, fill);
    let seen = rect.intersect(painter.clip_rect());
    if !block.is_alone || seen.width() < 3.5 * label.chars().count() as f32 + 2.0 {
        return;
    }
    let sizes = [theme::small(), FontId::proportional(9.0)].into_iter();
    let mut galleys = sizes.map(|font| painter.layout_no_wrap(label.into(), font, ink));
    if let Some(galley) = galleys.find(|galley| galley.size().x <= seen.width()) {
        painter.galley(seen.center() - galley.size() / 2.0, galley, ink);
    }
}

pub(super) fn words(painter: &Painter, axis: &Axis, words: &[Interval]) {
    for block in blocks(words, axis, painter.clip_rect()) {
        draw(painter, &block, &words[block.index].label, (RAISED, TEXT));
    }
}
