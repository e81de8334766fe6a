//! Drags the corner of a muscle rig's mouth, and prints how long posing and dragging take.
//!
//! ```sh
//! cargo run --release --example editing -- model.glb
//! ```

use std::time::Instant;

use mimique::glam::Vec3;
use mimique::jobs::Runner;
use mimique::muscle::Poser;
use mimique::rig::ClosureKind;
use mimique::{Error, Result};

const STEPS: usize = 100;

fn median_ms(mut seconds: Vec<f64>) -> f64 {
    seconds.sort_by(f64::total_cmp);
    1e3 * seconds[seconds.len() / 2]
}

fn main() -> Result<()> {
    let path =
        std::env::args().nth(1).ok_or_else(|| Error::usage("no rig is named", "name one"))?;
    let rig = Runner::default().open_rig(path)?;
    let poser = Poser::new(&rig)?;
    let lips = rig.anatomy.closure(ClosureKind::Lips);
    let lips = lips.ok_or_else(|| Error::input("the rig has no lips", "name another"))?;
    let [corner, pin] =
        [0, lips.stations.len() - 1].map(|at| lips.stations[at].contact_points()[0]);

    let (mut pose, mut points) = (rig.graph.defaults(), Vec::new());
    let start = corner.position(&rig.pose(&pose));
    let (mut drags, mut poses, mut miss) = (Vec::new(), Vec::new(), 0.0);
    for step in 1..=STEPS {
        let goal = start + Vec3::new(-0.003, 0.005, -0.003) * step as f32 / STEPS as f32;
        let began = Instant::now();
        miss = poser.drag(&mut pose, &[(corner, goal)], &[pin])?;
        drags.push(began.elapsed().as_secs_f64());
        let began = Instant::now();
        rig.pose_into(&pose, &mut points);
        poses.push(began.elapsed().as_secs_f64());
    }
    let (pose, drag) = (median_ms(poses), median_ms(drags));
    println!("{{\"pose_ms\": {pose}, \"drag_ms\": {drag}, \"miss_mm\": {}}}", miss * 1e3);
    Ok(())
}
