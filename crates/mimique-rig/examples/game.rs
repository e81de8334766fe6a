//! Plays a pack as a game would, with no other crate and no allocation per frame.
//!
//! ```sh
//! mimique pack hero.glb hello.json goodbye.json -o hero.mqpack
//! cargo run -p mimique-rig --example game hero.mqpack
//! ```

use mimique_rig::{BindOptions, Binding, Pack, Player};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let path = std::env::args_os().nth(1).ok_or("name a file that `mimique pack` wrote")?;

    // While the level loads.
    let pack = Pack::from_bytes(&std::fs::read(path)?)?;
    let mut player = Player::new(&pack.rig);
    let rest = player.points().to_vec();

    for (name, clip) in &pack.clips {
        // Once for each line.
        let binding = Binding::new(&pack.rig, clip, &BindOptions::default())?;
        let frames = (clip.duration() * 60.0) as u32 + 1;
        let mut farthest = 0.0f32;
        for frame in 0..frames {
            // In each frame. An engine would upload the points, or only `player.shape_weights()`.
            player.play(clip, &binding, f64::from(frame) / 60.0);
            let moves = player.points().iter().zip(&rest).map(|(a, b)| a.distance(*b));
            farthest = moves.fold(farthest, f32::max);
        }
        println!("{name}: {frames} frames, in which a point moves up to {:.1} mm", farthest * 1e3);
    }
    Ok(())
}
