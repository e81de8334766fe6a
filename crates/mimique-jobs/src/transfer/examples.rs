//! The example expressions of a transfer: how they are named and read.

use std::path::{Path, PathBuf};

use mimique_core::{Error, Result};
use mimique_formats::folder::MeshFormat;
use mimique_rig::Rig;
use mimique_rig::vocabulary::selects;
use mimique_rigging::Twin;
use mimique_sculpt::examples::Example;

use crate::Runner;
use crate::format::has_extension;
use crate::target::stem;

/// The extensions that count in a folder of examples, besides those of OBJ and PLY.
const SCENES: [&str; 8] = ["glb", "gltf", "fbx", "usd", "usda", "usdc", "usdz", "abc"];

/// A sculpted or scanned expression of the head, or a folder of them.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct ExampleFile {
    /// A mesh, or a folder of meshes.
    pub path: PathBuf,
    /// Rough values of the controls that make it. If there are none, a mesh's name may give them,
    /// as `jawOpen.obj` and `jawOpen=0.5,mouthSmile=1.obj` do. Otherwise they are estimated.
    pub controls: Vec<(String, f64)>,
}

impl std::str::FromStr for ExampleFile {
    type Err = Error;

    /// Reads `[NAME=VALUE,...:]PATH`. The name of a file that exists is never split.
    fn from_str(text: &str) -> Result<Self> {
        let has_values = |(controls, _): &(&str, &str)| controls.contains('=');
        match text.split_once(':').filter(has_values).filter(|_| !Path::new(text).exists()) {
            Some((controls, path)) => Ok(Self { path: path.into(), controls: values(controls)? }),
            None => Ok(Self { path: text.into(), controls: Vec::new() }),
        }
    }
}

/// Reads `jawOpen=0.5,mouthSmile`, where a name alone stands at 1.
fn values(text: &str) -> Result<Vec<(String, f64)>> {
    let value = |item: &str| {
        let (name, number) = item.split_once('=').unwrap_or((item, "1"));
        let number = number.trim().parse().ok().filter(|number: &f64| number.is_finite());
        match (name.trim(), number) {
            ("", _) | (_, None) => Err(Error::usage(
                format!("\"{item}\" is not a control and its value"),
                "write it as in jawOpen=0.8,mouthSmile=1:laugh.obj",
            )),
            (name, Some(number)) => Ok((name.to_owned(), number)),
        }
    };
    text.split(',').map(value).collect()
}

/// The controls that the name of `file` gives, if they are all among those of `rigs`.
fn named_controls(file: &Path, rigs: [&Rig; 2]) -> Result<Vec<(String, f64)>> {
    let name = stem(file).to_string_lossy().into_owned();
    if name.contains('=') {
        return values(&name).map_err(|error| error.in_file(file));
    }
    let controls = || rigs.iter().flat_map(|rig| rig.graph.controls());
    let is_known = |item: &(String, f64)| controls().any(|node| selects(&item.0, &node.name));
    Ok(values(&name).ok().filter(|items| items.iter().all(is_known)).unwrap_or_default())
}

/// The meshes of a folder in order of name, less any neutral.
fn meshes_in(folder: &Path) -> Result<Vec<PathBuf>> {
    let entries = std::fs::read_dir(folder).and_then(|all| all.map(|e| Ok(e?.path())).collect());
    let mut files: Vec<PathBuf> = entries.map_err(|cause| Error::io(folder, &cause))?;
    files.retain(|file| {
        let name = stem(file).to_string_lossy().to_lowercase();
        let is_scene = SCENES.iter().any(|extension| has_extension(file, extension));
        (is_scene || MeshFormat::of_extension(file).is_some())
            && !name.contains("neutral")
            && !name.starts_with('.')
    });
    if files.is_empty() {
        let advice = "put an OBJ, PLY, GLB, FBX or USD file in it for each expression";
        return Err(Error::input("it holds no examples", advice).in_file(folder));
    }
    files.sort();
    Ok(files)
}

impl Runner {
    pub(super) fn open_examples(
        &mut self,
        given: &[ExampleFile],
        template: &Rig,
        head: &Rig,
    ) -> Result<Vec<Example>> {
        let mut examples = Vec::new();
        for ExampleFile { path, controls } in given {
            if path.is_dir() && !controls.is_empty() {
                let problem = "one set of control values can't describe a folder of examples";
                return Err(Error::usage(problem, "put them in the files' names").in_file(path));
            }
            for file in if path.is_dir() { meshes_in(path)? } else { vec![path.clone()] } {
                let controls = match controls.is_empty() {
                    true => named_controls(&file, [template, head])?,
                    false => controls.clone(),
                };
                let mut mesh = self.open_pose(&file, head)?.mesh;
                if let Some(twin) = Twin::find(&head.mesh, &mesh) {
                    let points = twin.gather(&head.mesh.points, &mesh.points);
                    mesh = mimique_mesh::Mesh::new(points, head.mesh.polygons.clone());
                }
                examples.push(Example::new(file.to_string_lossy(), mesh, controls));
            }
        }
        Ok(examples)
    }
}
