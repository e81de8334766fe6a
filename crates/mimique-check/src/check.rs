//! Checks a rig in the poses that its controls make.

use glam::Vec3;
use mimique_core::{Progress, Result};
use mimique_rig::{ClosureKind, Rig};
use rayon::prelude::*;

use crate::face::Face;
use crate::gauges::{Excess, Gauges};
use crate::inventory;
use crate::probes::{Probe, Roles};
use crate::report::{CheckReport, Fault, Finding, Gap};
use crate::symmetry::{self, Symmetry};

/// Which kinds of fault to look for, or to repair.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct CheckOptions {
    /// These kinds alone, unless there are none.
    pub only: Vec<Fault>,
    /// Not these kinds.
    pub skip: Vec<Fault>,
    /// The widest gap between lids or lips that passes as shut, in metres.
    ///
    /// By default it is a tenth of the lids' opening and a fiftieth of the mouth's width.
    pub gap: Option<f32>,
}

impl CheckOptions {
    pub(crate) fn wants(&self, kind: Fault) -> bool {
        (self.only.is_empty() || self.only.contains(&kind)) && !self.skip.contains(&kind)
    }
}

/// Measures `rig` at rest, with each control at its limits, and in common combinations.
pub fn check_rig(rig: &Rig, options: &CheckOptions, progress: &Progress) -> Result<CheckReport> {
    rig.validate()?;
    let face = Face::new(rig);
    let gauges = Gauges::new(rig, &face, options.gap);
    let probes = Roles::new(rig, &face, &gauges).probes();
    let mut report = at_rest(&face, &gauges);
    progress.begin("checking poses", probes.len() as u64);
    let measure = |probe: &Probe| {
        let points = rig.pose(&probe.controls(rig));
        progress.advance(1).map(|()| in_pose(rig, &gauges, probe, &points))
    };
    let measured: Vec<_> = probes.par_iter().map(measure).collect::<Result<_>>()?;
    for (findings, gaps) in measured {
        report.findings.extend(findings);
        report.gaps.extend(gaps);
    }
    report.poses += probes.len();
    report.findings.extend(inventory::findings(rig, face.size));
    if options.wants(Fault::Asymmetry) {
        match Symmetry::new(rig, &face) {
            Some(found) => report.findings.extend(symmetry::findings(rig, &face, &found)),
            None => report.not_found.push("symmetry"),
        }
    }
    report.findings.retain(|finding| options.wants(finding.kind));
    report.sort();
    report.findings = without_echoes(report.findings);
    Ok(report)
}

/// Keeps the worst of the poses in which one control has one fault.
fn without_echoes(worst_first: Vec<Finding>) -> Vec<Finding> {
    let mut kept: Vec<Finding> = Vec::new();
    for finding in worst_first {
        if !kept.iter().any(|known| known.is_same(&finding)) {
            kept.push(finding);
        }
    }
    kept
}

fn at_rest(face: &Face, gauges: &Gauges) -> CheckReport {
    let lips = gauges.closing(ClosureKind::Lips);
    let gap = lips.and_then(|lips| lips.gap(&face.rest, lips.resting_limit));
    let excesses = gauges.covers.iter().filter_map(|cover| cover.excess_at_rest()).chain(gap);
    let finding = |excess: Excess| Finding {
        pose: Some("rest".into()),
        ..excess.finding(Vec::new(), "at rest")
    };
    CheckReport {
        findings: excesses.map(finding).collect(),
        gaps: lips
            .iter()
            .map(|lips| lips.measure(&face.rest, "rest", lips.resting_limit))
            .collect(),
        not_found: gauges.not_found(),
        poses: 1,
    }
}

/// Every measurement that is over its limit when `probe` has given the mesh these `points`.
pub(crate) fn excesses(gauges: &Gauges, probe: &Probe, points: &[Vec3]) -> Vec<Excess> {
    let mut excesses = gauges.read(points);
    excesses.retain(|excess| probe.has_teeth || excess.kind != Fault::TeethThroughLips);
    let gap = |&(kind, limit): &(ClosureKind, f32)| gauges.closing(kind)?.gap(points, limit);
    excesses.extend(probe.shuts.iter().filter_map(gap));
    excesses
}

fn in_pose(rig: &Rig, gauges: &Gauges, probe: &Probe, points: &[Vec3]) -> (Vec<Finding>, Vec<Gap>) {
    let label = probe.label(rig);
    let finding = |excess: &Excess| Finding {
        pose: Some(label.clone()),
        values: probe.settings.iter().map(|setting| setting.1).collect(),
        ..excess.finding(probe.names(rig), &format!("in {label}"))
    };
    let gap = |&(kind, limit): &(ClosureKind, f32)| {
        Some(gauges.closing(kind)?.measure(points, &label, limit))
    };
    let findings = excesses(gauges, probe, points).iter().map(finding).collect();
    (findings, probe.shuts.iter().filter_map(gap).collect())
}
