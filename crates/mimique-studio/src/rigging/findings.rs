//! What a check finds, as a list that jumps to each place, and its repair.

use std::sync::Arc;

use egui::Ui;
use glam::Vec3;
use mimique_jobs::session::rigging::{self, pose_of};
use mimique_jobs::{CheckOptions, Fault, Finding, Runner};
use mimique_mesh::Bounds;
use mimique_rig::Rig;

use super::part::Checked;
use crate::desk::Desk;
use crate::theme::{FAINT, GREEN, RED, TEXT, YELLOW};
use crate::viewport::{Stage, View};
use crate::widgets::{self, notice};

const CHECKING: &str = "Checking the rig";
const REPAIRING: &str = "Repairing the rig";
/// The camera shows this share of the head's size on each side of a fault.
const NEAR: f32 = 0.2;

/// The finding that is on show.
#[derive(Default)]
pub(super) struct List {
    chosen: Option<Finding>,
}

/// The kind of a fault, and the control or the pose that has it.
fn title(finding: &Finding) -> String {
    let kind = match finding.kind {
        Fault::TeethThroughLips => "Teeth show".into(),
        Fault::FlippedFaces => "Flipped".into(),
        Fault::LidInEyeball => "Lid in eye".into(),
        kind => widgets::sentence(&kind.name().replace('_', " ")),
    };
    match (finding.kind, finding.names.first().or(finding.pose.as_ref())) {
        (Fault::Missing, _) => {
            format!("{kind}: {}", widgets::count(finding.names.len(), "control"))
        }
        (_, Some(name)) => format!("{kind}: {name}"),
        (_, None) => kind,
    }
}

impl List {
    fn chosen(&self, desk: &Desk) -> Option<&Finding> {
        self.chosen.as_ref().filter(|chosen| desk.work().rigging.findings().contains(chosen))
    }

    pub fn list(&mut self, ui: &mut Ui, desk: &mut Desk) {
        widgets::section(ui, "Findings");
        let Some(checked) = desk.work().rigging.checked.clone() else {
            widgets::hint(ui, "Check the rig, and its faults are listed here.");
            return;
        };
        if checked.findings.is_empty() {
            notice(ui, "No faults were found.", GREEN);
        }
        widgets::list(ui, "findings", checked.findings.len(), |ui, index| {
            let finding = &checked.findings[index];
            let size = finding.mm.map_or(String::new(), |mm| format!("{mm:.1} mm"));
            let color = if finding.pose.is_some() { RED } else { YELLOW };
            let is_chosen = self.chosen.as_ref() == Some(finding);
            // Two eyes may have one fault in one pose, so the index tells their rows apart.
            let row =
                |ui: &mut Ui| widgets::row(ui, is_chosen, Some(color), &title(finding), &size);
            if ui.push_id(index, row).inner.on_hover_text(&finding.message).clicked() {
                self.chosen = Some(finding.clone());
                jump(desk, finding);
            }
        });
    }

    pub fn settings(&mut self, ui: &mut Ui, desk: &mut Desk) {
        widgets::section(ui, "Check");
        let words = "Poses the rig with each control and their usual mixes, and looks for gaps, \
                     teeth and eyeballs that show through, flipped faces and unlike sides.";
        widgets::hint(ui, words);
        let is_busy = desk.is_running(CHECKING) || desk.is_running(REPAIRING);
        let is_ready = !is_busy && !desk.work().rig().mesh.points.is_empty();
        if widgets::primary(ui, "Check the rig", is_ready).clicked() {
            check(desk);
        }
        let Some(checked) = desk.work().rigging.checked.clone() else { return };
        if checked.revision != desk.work().head.revision() {
            notice(ui, "The rig has changed since it was checked.", YELLOW);
        }
        if !checked.not_found.is_empty() {
            let parts = checked.not_found.join(", ").replace('_', " ");
            notice(ui, &format!("Not found, and so not checked: {parts}."), FAINT);
        }
        if checked.findings.is_empty() {
            return;
        }
        widgets::section(ui, &widgets::count(checked.findings.len(), "fault"));
        let chosen = self.chosen(desk);
        match chosen {
            Some(finding) => notice(ui, &format!("{}.", finding.message), TEXT),
            None => notice(ui, "Click one in the list to see its place, in its pose.", FAINT),
        }
        let labels = [("Repair all", is_ready), ("Repair this kind", is_ready && chosen.is_some())];
        if let Some(button) = widgets::buttons(ui, &labels) {
            let mut options = CheckOptions::default();
            options.only.extend(chosen.filter(|_| button == 1).map(|finding| finding.kind));
            repair(desk, options);
        }
    }

    pub fn stage(&self, desk: &Desk, stage: &mut Stage) {
        let rig = desk.work().rig();
        let controls = self.chosen(desk).map_or(rig.graph.defaults(), |own| pose_of(rig, own));
        super::show_skin(desk, stage, controls);
    }

    pub fn mark(&self, desk: &Desk, view: &mut View) {
        let Some(finding) = self.chosen(desk) else { return };
        view.hint(widgets::sentence(&finding.message));
        if let Some(point) = finding.vertex.and_then(|v| view.points(0).get(v as usize).copied())
            && let Some(at) = view.project(point)
        {
            view.ring(point, 22.0 / view.scale_at(point), RED);
            view.painter.circle_filled(at, 2.0, RED);
        }
    }
}

/// Turns the camera to the place of `finding`, from the front and a little to its own side.
fn jump(desk: &mut Desk, finding: &Finding) {
    let rig = desk.rig();
    let Some(head) = rig.head_bounds() else { return };
    let points = rig.pose(&pose_of(&rig, finding));
    let Some(&point) = finding.vertex.and_then(|vertex| points.get(vertex as usize)) else {
        return desk.look_at(head, Some(Vec3::Z));
    };
    let (reach, outward) = (NEAR * head.size().max_element(), point - head.center());
    let facing = (Vec3::Z + 0.5 * outward.normalize_or_zero()).normalize();
    desk.look_at(Bounds { min: point - reach, max: point + reach }, Some(facing));
}

fn checked(runner: &Runner, rig: &Rig, revision: u64) -> mimique_core::Result<Checked> {
    let report = rigging::check_rig(rig, &CheckOptions::default(), &runner.progress)?;
    Ok(Checked { revision, findings: report.findings, not_found: report.not_found })
}

fn check(desk: &mut Desk) {
    let (rig, revision) = (desk.rig(), desk.work().head.revision());
    let job = move |runner: &mut Runner| checked(runner, &rig, revision);
    desk.spawn(CHECKING, job, |desk, checked| {
        desk.note(format!("Found {}", widgets::count(checked.findings.len(), "fault")));
        desk.amend().rigging.checked = Some(Arc::new(checked));
    });
}

fn repair(desk: &mut Desk, options: CheckOptions) {
    let (rig, revision) = (desk.rig(), desk.work().head.revision());
    let job = move |runner: &mut Runner| {
        let mut rig = Rig::clone(&rig);
        let report =
            rigging::repair_rig(&mut rig, &options, &runner.progress, &mut runner.warnings)?;
        Ok((checked(runner, &rig, revision)?, report, rig))
    };
    desk.spawn(REPAIRING, job, move |desk, (checked, report, rig)| {
        if desk.work().head.revision() != revision {
            return desk
                .note("The rig changed while it was being repaired, so it was left as it is");
        } else if rig == **desk.work().rig() {
            return desk.note("Repair can mend none of these; try the brushes");
        }
        let [mended, shapes] = [(report.mended.len(), "fault"), (report.changed.len(), "shape")]
            .map(|(number, noun)| widgets::count(number, noun));
        let note = format!("Mended {mended} by changing {shapes}; {} left", checked.findings.len());
        let work = desk.edit("repair the rig");
        work.head.edit().rig = Arc::new(rig);
        work.rigging.checked =
            Some(Arc::new(Checked { revision: work.head.revision(), ..checked }));
        desk.note(note);
    });
}
