use std::sync::LazyLock;

use glam::Vec3;
use mimique_core::{Progress, Result, Warnings};
use mimique_muscle::{BuildOptions, Built, build};
use mimique_retarget::{Head, Seams};
use mimique_rig::{ClosureKind, Names, Rig, Take};
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64;

pub static MACAQUE: LazyLock<Rig> = LazyLock::new(mimique_heads::macaque);
pub static BUILT: LazyLock<Built> =
    LazyLock::new(|| alone(|| built(&MACAQUE, &[], &small()).unwrap()));
pub static MODEL: LazyLock<&Rig> = LazyLock::new(|| &BUILT.rig);

/// Runs `work` on threads of its own, since the shared ones may be waiting for its result.
pub fn alone<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    rayon::ThreadPoolBuilder::new().build().unwrap().install(work)
}

pub fn small() -> BuildOptions {
    let mut options = BuildOptions::default();
    (options.tetrahedra, options.poses) = (5000, 600);
    options
}

pub fn built(rig: &Rig, takes: &[&dyn Take], options: &BuildOptions) -> Result<Built> {
    build(&Head::new(rig), takes, options, &Progress::default(), &mut Warnings::new())
}

pub fn ict() -> Option<Rig> {
    let folder = mimique_testkit::ict()?.join("rig");
    Some(
        mimique_formats::folder::read_rig(&folder, &Default::default(), &mut Warnings::new())
            .unwrap(),
    )
}

/// The rig's controls, with these set by any name that a clip could use.
pub fn controls(rig: &Rig, values: &[(&str, f64)]) -> Vec<f64> {
    let (names, mut controls) = (Names::new(rig).unwrap(), rig.graph.defaults());
    for (name, value) in values {
        let drives = names.drives(name, false);
        assert!(!drives.is_empty(), "no {name}");
        drives.into_iter().for_each(|(control, share)| controls[control] += share * value);
    }
    controls
}

pub fn posed(rig: &Rig, values: &[(&str, f64)]) -> Vec<Vec3> {
    rig.pose(&controls(rig, values))
}

pub fn rms_mm(a: &[Vec3], b: &[Vec3]) -> f32 {
    assert_eq!(a.len(), b.len());
    1e3 * (a.iter().zip(b).map(|(a, b)| a.distance_squared(*b)).sum::<f32>() / a.len() as f32)
        .sqrt()
}

/// The widest gap between the lips or the lids.
pub fn gap_mm(rig: &Rig, kind: ClosureKind, points: &[Vec3]) -> f32 {
    let seams = Seams::new(rig, &rig.anatomy, &rig.mesh.points);
    let seam = seams.iter().find(|seam| seam.kind() == kind).unwrap();
    1e3 * seam.gaps(points).into_iter().fold(f32::MIN, f32::max)
}

pub fn strain(rig: &Rig, pose: &[f64], name: &str) -> f64 {
    let (layer, muscles) = rig.muscle_parts().unwrap();
    layer.vector(&rig.graph, pose)[muscles.controls().position(|own| own == name).unwrap()]
}

/// Mixes of expressions that no build has seen.
pub fn performance(rig: &Rig, frames: usize, seed: u64) -> Vec<Vec<f64>> {
    let names = "jawOpen mouthSmileLeft mouthSmileRight mouthFunnel mouthUpperUp mouthLowerDown \
                 browInnerUp browDownLeft eyeBlinkLeft eyeBlinkRight noseSneer cheekPuff";
    let mut random = Pcg64::seed_from_u64(seed);
    let mut pose = |_| {
        let values =
            names.split_whitespace().map(|name| (name, 0.7 * random.random::<f64>().powi(3)));
        controls(rig, &values.collect::<Vec<_>>())
    };
    (0..frames).map(&mut pose).collect()
}
