//! Makes the lips follow an edit of the phones, and redoes a curve that is given back.

use std::sync::Arc;

use mimique_core::{Result, Warnings};
use mimique_jobs::Runner;
use mimique_jobs::session::speech::{Rehearsal, ScriptLine, Speaker, phones};
use mimique_rig::{Clip, Owner};

use super::{booking, flow, line_on_show};
use crate::desk::Desk;
use crate::performance::Performance;
use crate::work::{Work, stem_of};

/// A line of up to this many seconds is acted anew at each step of a drag.
const SHORT: f64 = 10.0;

/// The means to act the open clip anew, if it is a script's line that may be.
fn rehearsal(work: &Work) -> Option<&Rehearsal> {
    line_on_show(work).filter(|line| !line.is_locked())?.performance()?.rehearsal()
}

/// The speaker for the open rig, made now if no task has made it yet.
pub(super) fn speaker(desk: &Desk) -> Result<Arc<Speaker>> {
    booking(desk.work()).speaker(&mut desk.runner())
}

/// `base` with the phones of `tracks`, and its lips moved to suit.
fn followed(desk: &Desk, base: &Performance, tracks: Clip) -> Result<Performance> {
    let mut edited = base.clone();
    if tracks.phones == base.tracks.phones {
        return Ok(edited);
    }
    edited.tracks = Arc::new(tracks);
    if let Some(rehearsal) = rehearsal(desk.work()).filter(|_| base.duration() <= SHORT) {
        edited.replace(rehearsal.perform(&edited.to_clip(), &mut Warnings::new())?);
        return Ok(edited);
    }
    let curves: Vec<_> = base.curves.iter().map(Arc::as_ref).collect();
    for curve in speaker(desk)?.retime(&curves, &base.tracks.phones, &edited.tracks)? {
        match edited.find(&curve.name) {
            Some(index) => edited.curves[index] = Arc::new(curve),
            None => edited.curves.push(Arc::new(curve)),
        }
    }
    Ok(edited)
}

/// Makes the open clip `base` with an edit of its phones, and tells whether that worked.
pub(super) fn edit(
    desk: &mut Desk,
    label: &str,
    base: &Performance,
    edit: impl FnOnce(&mut Clip),
) -> bool {
    let mut tracks = Clip::clone(&base.tracks);
    edit(&mut tracks);
    if tracks.phones == desk.work().clip.tracks.phones {
        return true;
    }
    let edited = followed(desk, base, tracks);
    desk.or_fail(edited).map(|edited| desk.edit(label).clip.set(edited)).is_some()
}

/// Ends an edit. A long line, of which only a stretch was redone, is then acted whole.
pub(super) fn settle(desk: &mut Desk) {
    if rehearsal(desk.work()).is_some() && desk.work().clip.duration() > SHORT {
        flow::outdate(desk);
    }
}

/// Makes one whole edit of the open clip's phones.
pub(super) fn edit_once(desk: &mut Desk, label: &str, change: impl FnOnce(&mut Clip)) {
    let base = desk.work().clip.shared();
    if edit(desk, label, &base, change) {
        settle(desk);
    }
}

/// Has the analysis replace the phones of the line that is on show.
pub(super) fn give_back_phones(desk: &mut Desk) {
    phones::give_back(Arc::make_mut(&mut desk.edit("give back the phones").clip.edit().tracks));
    flow::outdate(desk);
}

/// Redoes `curve`, which the artist has just given back.
///
/// It `was_restored` if it has the keys that the analysis gave it before it was taken.
pub fn given_back(desk: &mut Desk, curve: &str, was_restored: bool) {
    let (work, name) = (desk.work(), curve.to_owned());
    if rehearsal(work).is_some() {
        return flow::outdate(desk);
    }
    let tracks = &work.clip.tracks;
    if tracks.phones.is_empty() || was_restored && !phones::are_edited(tracks) {
        return;
    }
    // Only this curve changes in a locked line, and in a clip whose acting isn't known.
    let made = line_on_show(work).and_then(ScriptLine::performance).cloned();
    let (booking, document, clip) = (booking(work), work.clip.clone(), work.clip.to_clip());
    let (wanted, id) = (name.clone(), stem_of(work.clip.source.as_deref()));
    let job = move |runner: &mut Runner| match made.as_ref().and_then(|made| made.rehearsal()) {
        Some(rehearsal) => {
            Ok(rehearsal.perform(&clip, &mut runner.warnings)?.curve(&wanted).cloned())
        }
        None => booking.speaker(runner)?.neutral_curve(&id, &clip, &wanted),
    };
    desk.spawn(format!("Redoing {name}"), job, move |desk, made| {
        let clip = &desk.work().clip;
        let is_waiting = |&index: &usize| {
            clip.is_same_document(&document) && clip.curves[index].owner == Owner::Analysis
        };
        let Some(index) = clip.find(&name).filter(is_waiting) else { return };
        let curves = &mut desk.amend().clip.edit().curves;
        match made {
            Some(made) => curves[index] = Arc::new(made),
            None => drop(curves.remove(index)),
        }
    });
}
