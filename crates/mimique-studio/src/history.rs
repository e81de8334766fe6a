//! Undo and redo, as snapshots of the work.

use std::collections::VecDeque;
use std::sync::Arc;

use crate::work::Work;

/// The oldest steps are forgotten beyond this many, or this many bytes that only they hold.
const MOST_STEPS: usize = 1000;
const MOST_BYTES: usize = 2 << 30;

struct Step {
    label: String,
    work: Work,
    /// Roughly what it holds that the step after it doesn't.
    bytes: usize,
}

/// The states before and after the present one.
#[derive(Default)]
pub struct History {
    past: VecDeque<Step>,
    future: Vec<Step>,
    /// Whether the last step is still being made, by a drag or by typing.
    is_open: bool,
}

fn bytes_beyond(old: &Work, new: &Work) -> usize {
    let is_gone = |curve: &&Arc<_>| !new.clip.curves.iter().any(|own| Arc::ptr_eq(own, curve));
    let keys = old.clip.curves.iter().filter(is_gone).map(|curve| size_of_val(&*curve.keys));
    let rig = old.rig();
    let offsets = rig.shapes.iter().map(|shape| shape.offsets.len()).sum::<usize>();
    let is_shared = Arc::ptr_eq(rig, new.rig());
    keys.sum::<usize>() + if is_shared { 0 } else { 16 * offsets + 64 * rig.mesh.points.len() }
}

impl History {
    /// Notes that `work` is about to be edited. The same edit within one gesture is one step.
    pub(crate) fn record(&mut self, label: &str, work: &Work) {
        self.future.clear();
        if self.is_open && self.undo_label() == Some(label) {
            return;
        }
        if let Some(last) = self.past.back_mut() {
            last.bytes = bytes_beyond(&last.work, work);
        }
        self.past.push_back(Step { label: label.into(), work: work.clone(), bytes: 0 });
        self.is_open = true;
        let mut bytes: usize = self.past.iter().map(|step| step.bytes).sum();
        while self.past.len() > MOST_STEPS || bytes > MOST_BYTES {
            bytes -= self.past.pop_front().map_or(bytes, |step| step.bytes);
        }
    }

    /// Makes the next edit a step of its own.
    pub(crate) fn close(&mut self) {
        self.is_open = false;
    }

    /// What undo would take back.
    pub fn undo_label(&self) -> Option<&str> {
        self.past.back().map(|step| &*step.label)
    }

    /// What redo would do again.
    pub fn redo_label(&self) -> Option<&str> {
        self.future.last().map(|step| &*step.label)
    }

    /// How many steps can be undone.
    pub fn depth(&self) -> usize {
        self.past.len()
    }

    pub(crate) fn undo(&mut self, work: &mut Work) -> Option<String> {
        let mut step = self.past.pop_back()?;
        std::mem::swap(&mut step.work, work);
        self.close();
        Some(self.future.push_mut(step).label.clone())
    }

    pub(crate) fn redo(&mut self, work: &mut Work) -> Option<String> {
        let mut step = self.future.pop()?;
        std::mem::swap(&mut step.work, work);
        self.close();
        let label = step.label.clone();
        self.past.push_back(step);
        Some(label)
    }
}
