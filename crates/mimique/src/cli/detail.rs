//! `mimique detail`

use std::path::PathBuf;

use crate::Result;
use crate::jobs::{DetailSettings, Format, Runner};
use crate::rig::Units;
use serde_json::json;

use crate::cli::console::Console;

/// Bake the detail of a sculpt or scan into maps for a light mesh
///
/// OUT is LIGHT with a normal map and a displacement map, as .glb, .gltf, .vrm or a folder. As
/// .png it is the normal map alone, with the displacement beside it. The two meshes must lie in
/// the same place, and LIGHT needs UVs.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  mimique detail head.glb sculpt.obj -o detailed.glb
  mimique detail head.obj scan.ply --size 4096 -o head_normal.png")]
pub struct Args {
    /// The mesh or rig that gets the maps
    light: PathBuf,
    /// The dense mesh: OBJ, PLY, STL, glTF, FBX or USD
    sculpt: PathBuf,
    /// The file to write, whose extension tells the format, or a folder ending in /
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
    /// For a folder, the format: obj, glb, png and so on
    #[arg(long, value_name = "NAME")]
    format: Option<Format>,
    /// The side of each map in texels
    #[arg(long, value_name = "N", default_value_t = DetailSettings::default().size)]
    size: u32,
    /// How far from LIGHT the sculpt is looked for [default: 3% of the head's size]
    #[arg(long, value_name = "MM")]
    reach: Option<f32>,
    /// The materials that get the maps, with commas between them [default: the face's]
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    material: Vec<String>,
    /// The units of LIGHT: mm, cm, dm, in or m [default: guessed]
    #[arg(long)]
    units: Option<Units>,
}

impl Args {
    pub fn run(self, runner: &mut Runner, console: &mut Console) -> Result<()> {
        runner.settings.format = self.format;
        runner.settings.rig_units = self.units;
        let mut settings = DetailSettings::default();
        settings.size = self.size;
        settings.reach = self.reach.map(|millimeters| millimeters / 1e3);
        settings.materials = self.material;
        let made = runner.detail(&self.light, &self.sculpt, &self.output, &settings)?;
        let millimeters = |meters: f32| (f64::from(meters) * 1e6).round() / 1e3;
        let [range, height] = [made.displacement_range, made.rms_height].map(millimeters);
        let facts = json!({ "displacement_range_mm": range, "rms_height_mm": height });
        console.done_with(&self.light, &made.written, facts, &runner.warnings)?;
        console.tell(&format!(
            "Displacement spans {range} mm from black to white, and is {height} mm RMS"
        ));
        Ok(())
    }
}
