//! Smoothing a long take in windows, as its frames arrive.

use glam::Vec3;
use mimique_core::Warnings;
use mimique_fit::follow::{Follower, Guess, Model, Restraint};
use mimique_fit::{FitOptions, Fitter};
use mimique_mesh::{Mesh, Polygons};
use mimique_rig::{Rig, Shape, TakeInfo, TakeKind};

use crate::camera::bumps;

#[test]
fn every_frame_of_a_long_take_is_calmed_and_none_is_shifted() {
    let mesh =
        Mesh::new(Vec3::AXES.map(|axis| axis * 0.2).into(), Polygons::from_iter([[0, 1, 2]]));
    let rig = Rig::new(mesh, vec![Shape::from_offsets("open", [Vec3::Y * 0.01; 3])]).unwrap();
    let fitter = Fitter::new(&rig, &FitOptions::default(), &mut Warnings::new()).unwrap();
    let truth = |frame: usize| 0.5 + 0.4 * (frame as f64 / 20.0).sin();
    // One ends just as a window fills, and the other soon after the next has begun.
    for count in [280, 540] {
        let info = TakeInfo::new(TakeKind::Cloud, count, 0);
        let mut follower = Follower::new(&fitter, &info).unwrap();
        let from = Guess { controls: vec![0.0], ..Guess::default() };
        for frame in 0..count {
            let seen = truth(frame) + 0.03 * f64::from(bumps(Vec3::X * frame as f32));
            let mut model =
                Model { energy: 1.0 + seen * seen, gradient: vec![0.0; 7], hessian: vec![0.0; 49] };
            model.gradient[0] = -seen;
            model.hessian.iter_mut().step_by(8).for_each(|entry| *entry = 1.0);
            let answer = follower.solve(frame, (&model, &from), Restraint::default()).unwrap();
            assert!((answer.guess().controls[0] - seen).abs() < 1e-6);
            follower.keep(answer);
        }
        let (poses, gaps) = follower.finish().unwrap();
        assert!(poses.len() == count && gaps.is_empty());
        let errors: Vec<_> =
            (0..count).map(|frame| poses[frame].controls[0] - truth(frame)).collect();
        // The noise was 0.017, and changed by 0.024 from frame to frame. Windows join at 268.
        let rms = |values: &[f64]| {
            (values.iter().map(|v| v * v).sum::<f64>() / values.len() as f64).sqrt()
        };
        let changes: Vec<_> = errors.windows(2).map(|pair| pair[1] - pair[0]).collect();
        for frames in [0..count - 1, 255..279, count - 30..count - 1] {
            let (error, change) = (rms(&errors[frames.clone()]), rms(&changes[frames.clone()]));
            assert!(error < 0.012 && change < 0.008, "{frames:?}: {error} {change}");
        }
    }
}
