//! glTF, GLB and VRM.

mod animation;
mod damage;
mod extension;
mod geometry;
mod materials;
mod player;
mod samples;
mod sketch;
mod synthetic;
mod targets;
mod vrm;
mod write_back;

use std::path::{Path, PathBuf};

use glam::Vec3;
use mimique_core::Warnings;
use mimique_formats::gltf::{self, Document};
use mimique_formats::space::SpaceHint;
use mimique_rig::{Clip, Rate, Rig};
use tempfile::TempDir;

/// A file that has been opened and read as a rig.
struct Opened {
    path: PathBuf,
    document: Document,
    rig: Rig,
    warnings: Warnings,
    _folder: Option<TempDir>,
}

impl Opened {
    fn new(path: &Path, folder: Option<TempDir>) -> Self {
        let (document, mut warnings) = (Document::open(path).unwrap(), Warnings::new());
        let rig = gltf::read_rig(&document, &SpaceHint::default(), &mut warnings).unwrap();
        Self { path: path.to_owned(), document, rig, warnings, _folder: folder }
    }

    fn fixture(name: &str) -> Self {
        Self::new(
            &Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/gltf").join(name),
            None,
        )
    }

    /// Writes a file and opens it. The warnings are those of both steps.
    fn unchecked(name: &str, rig: &Rig, source: Option<&Self>, clip: Option<&Clip>) -> Self {
        let (folder, mut warnings) = (TempDir::new().unwrap(), Warnings::new());
        let (path, animation) = (folder.path().join(name), clip.map(|clip| (clip, rate())));
        gltf::write(&path, rig, source.map(|s| &s.document), animation, &mut warnings).unwrap();
        let mut opened = Self::new(&path, Some(folder));
        opened.warnings.absorb(warnings, None);
        opened
    }

    /// As [`Opened::unchecked`], and the Khronos validator must find no error.
    fn written(name: &str, rig: &Rig, source: Option<&Self>, clip: Option<&Clip>) -> Self {
        let opened = Self::unchecked(name, rig, source, clip);
        mimique_testkit::validate_gltf(&opened.path);
        opened
    }

    fn clip(&self) -> Clip {
        gltf::read_clip(&self.document, None, &mut Warnings::new()).unwrap()
    }

    fn controls(&self) -> Vec<&str> {
        self.rig.graph.controls().map(|node| node.name.as_str()).collect()
    }

    /// The vertices with these controls set, and the rest at their defaults.
    fn posed(&self, settings: &[(&str, f64)]) -> Vec<Vec3> {
        let mut values = self.rig.graph.defaults();
        for (name, value) in settings {
            values[self.controls().iter().position(|known| known == name).unwrap()] = *value;
        }
        self.rig.pose(&values)
    }

    #[track_caller]
    fn assert_warns(&self, words: &str) {
        assert_warns(&self.warnings, words);
    }

    #[track_caller]
    fn assert_quiet(&self) {
        assert!(self.warnings.is_empty(), "{:#?}", self.warnings);
    }
}

fn rate() -> Rate {
    Rate::new(30, 1).unwrap()
}

#[track_caller]
fn assert_warns(warnings: &Warnings, words: &str) {
    assert!(warnings.iter().any(|w| w.message.contains(words)), "no {words:?} in {warnings:#?}");
}

#[track_caller]
fn assert_near<P: Copy + Into<Vec3>>(found: &[Vec3], expected: &[P], tolerance: f32) {
    assert_eq!(found.len(), expected.len());
    for (vertex, (&found, &expected)) in found.iter().zip(expected).enumerate() {
        let expected = expected.into();
        assert!(
            found.distance(expected) <= tolerance,
            "vertex {vertex}: {found} is not {expected}"
        );
    }
}
