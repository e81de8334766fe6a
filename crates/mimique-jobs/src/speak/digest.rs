//! A fingerprint of all that a result is made from.

use std::fmt::{Debug, Write};
use std::fs::File;
use std::path::Path;

use mimique_core::{Error, Result};
use mimique_rig::Rig;
use sha2::{Digest as _, Sha256};

#[derive(Clone, Default)]
pub(crate) struct Digest(Sha256);

impl Write for Digest {
    fn write_str(&mut self, text: &str) -> std::fmt::Result {
        self.0.update(text);
        Ok(())
    }
}

impl Digest {
    /// Adds `value` as `Debug` shows it. If that changes with a release, lines are only redone.
    pub fn add(&mut self, value: impl Debug) -> &mut Self {
        writeln!(self, "{value:?}").expect("a hash accepts any text");
        self
    }

    /// Adds the content of a file. Its name and date don't count, so a fresh checkout redoes nothing.
    pub fn add_file(&mut self, path: Option<&Path>) -> Result<&mut Self> {
        let mut add = |path: &Path| {
            let copied =
                File::open(path).and_then(|mut file| std::io::copy(&mut file, &mut self.0));
            copied.map_err(|cause| Error::io(path, &cause))
        };
        let length = path.map(&mut add).transpose()?;
        Ok(self.add(length))
    }

    /// Adds all of `rig` that moves.
    pub fn add_rig(&mut self, rig: &Rig) -> &mut Self {
        self.0.update(bytemuck::cast_slice(&rig.mesh.points));
        self.0.update(bytemuck::cast_slice(rig.mesh.polygons.corners()));
        for shape in &rig.shapes {
            self.add((&shape.name, shape.node, shape.vertices.len()));
            self.0.update(bytemuck::cast_slice(&shape.vertices));
            self.0.update(bytemuck::cast_slice(&shape.offsets));
        }
        self.add((rig.graph.nodes(), &rig.relaxations, &rig.skeleton));
        self.add((&rig.anatomy, &rig.aliases, &rig.phonemes))
    }

    /// The first 128 bits, in hexadecimal.
    pub fn text(&self) -> String {
        format!("{:x}", self.0.clone().finalize())[..32].into()
    }
}
