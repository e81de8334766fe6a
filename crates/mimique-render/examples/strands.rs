//! Writes the macaque's strands for another renderer: `strands COUNT OUT.obj`.
//!
//! Each strand is an `l`. Its points have a linear colour after their place, and their width as a
//! `vt`. The camera that frames the head is printed as JSON.

use std::error::Error;
use std::fs::File;
use std::io::{BufWriter, Write};

use mimique_core::Warnings;
use mimique_fur::Coat;
use mimique_render::{Gpu, Scene, SceneOptions};

fn main() -> Result<(), Box<dyn Error>> {
    let [count, out] = &std::env::args().skip(1).collect::<Vec<_>>()[..] else {
        return Err("give COUNT OUT.obj".into());
    };
    let (rig, mut warnings) = (mimique_heads::macaque(), Warnings::new());
    let mut options = SceneOptions::default();
    options.strands = Some(count.parse()?);
    let mut file = BufWriter::new(File::create(out)?);
    for strand in Coat::new(&rig, options.strands, &mut warnings)?.strands() {
        let count = strand.points.len();
        for (index, point) in strand.points.iter().enumerate() {
            let along = index as f32 / (count - 1) as f32;
            let [[x, y, z], [red, green, blue]] =
                [*point, strand.color(along)].map(<[f32; 3]>::from);
            writeln!(
                file,
                "v {x} {y} {z} {red:.4} {green:.4} {blue:.4}\nvt {}",
                strand.width(along)
            )?;
        }
        let corners: String = (1..=count).rev().map(|back| format!(" -{back}/-{back}")).collect();
        writeln!(file, "l{corners}")?;
    }
    file.flush()?;
    let camera = Scene::new(&Gpu::new()?, &rig, &options, &mut warnings)?.camera();
    println!(r#"{{"eye": {}, "field_of_view": {}}}"#, camera.eye(), camera.field_of_view);
    Ok(())
}
