//! Where a job's results go, decided and checked before any long work.

use std::collections::{BTreeSet, HashMap};
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use mimique_core::{Error, Result};
pub(crate) use mimique_formats::references::real as resolve;

use crate::format::{Format, has_extension};

/// One result's place and format.
#[derive(Clone, Debug)]
pub(crate) struct Target {
    pub path: PathBuf,
    pub format: Format,
    /// Whether `path` is a folder, which gets one mesh for each shape or frame.
    pub is_folder: bool,
    /// Whether the user gave `path` itself, which allows it to replace an input.
    is_named: bool,
}

impl Target {
    /// The file `folder/stem.extension`.
    pub fn file_in(folder: &Path, stem: &OsStr, format: Format) -> Self {
        let path = file_in(folder, stem, format.extension());
        Self { path, format, is_folder: false, is_named: false }
    }

    /// The folder that gets many meshes: `path`, or the one round a name such as `face_####.obj`.
    fn mesh_folder(&self) -> Option<&Path> {
        let is_pattern = self.format.is_in(Format::MESHES) && is_pattern(&self.path);
        if self.is_folder { Some(&self.path) } else { is_pattern.then(|| parent(&self.path)) }
    }

    /// Whether it is a single OBJ or PLY file.
    pub fn is_one_mesh(&self) -> bool {
        self.format.is_in(Format::MESHES) && self.mesh_folder().is_none()
    }

    /// Fails if it is a single OBJ or PLY file, for a job whose result is in shapes.
    pub fn check_holds_shapes(&self) -> Result<()> {
        if self.is_one_mesh() {
            let advice = "write a .glb, or end -o in / for a folder";
            return Err(Error::usage("one mesh can't hold shapes", advice).in_file(&self.path));
        }
        Ok(())
    }
}

/// What stands for the frame number in the name of a sequence.
const SLOTS: [char; 2] = ['#', '*'];

fn is_pattern(path: &Path) -> bool {
    path.file_stem().is_some_and(|stem| stem.to_string_lossy().contains(SLOTS)) && !path.exists()
}

pub(crate) fn parent(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// What a job is able to write.
pub(crate) struct Choices<'a> {
    /// The result, as in "a clip".
    pub what: &'a str,
    pub families: &'a [&'a [Format]],
    /// The format to use if the user names only a folder.
    pub in_folder: Format,
}

impl Choices<'_> {
    fn formats(&self) -> impl Iterator<Item = Format> {
        self.families.iter().copied().flatten().copied()
    }

    /// The target that `output` and `--format` ask for. In a folder, a single file is named `stem`.
    pub fn target(&self, output: &Path, asked: Option<Format>, stem: &OsStr) -> Result<Target> {
        let what = self.what;
        // Where USD can only be a cache, its plain name means that.
        let as_cache = |asked: Format| {
            self.formats()
                .find(|own| own.is_in(Format::SCENE_CACHES) && own.extension() == asked.name())
        };
        let asked = asked.map(|asked| {
            self.formats().find(|&own| own == asked).or(as_cache(asked)).unwrap_or(asked)
        });
        if let Some(asked) = asked.filter(|&asked| self.formats().all(|own| own != asked)) {
            let names: Vec<_> = self.formats().map(Format::name).collect();
            let advice = format!("give --format one of {}", names.join(", "));
            return Err(Error::usage(format!("{what} can't be written as {asked}"), advice));
        }
        if is_folder(output) {
            let format = asked.unwrap_or(self.in_folder);
            return Ok(if format.is_in(Format::MESHES) {
                Target { path: output.into(), format, is_folder: true, is_named: false }
            } else {
                Target::file_in(output, stem, format)
            });
        }
        let fits = |format: &Format| has_extension(output, format.extension());
        // Where a USD file could be an animated rig or a cache, it is the rig.
        let is_cache = |format: &Format| format.is_in(Format::SCENE_CACHES);
        let format = match asked {
            Some(asked) => Some(asked).filter(fits).ok_or_else(|| {
                let advice = format!("end the name in .{}, or drop --format", asked.extension());
                Error::usage(format!("the extension doesn't suit --format {asked}"), advice)
            }),
            None if self.formats().find(fits).is_some_and(|own| own.is_in(Format::ANIMS)) => {
                let problem = "Maya and Unity each have a format that ends in .anim";
                Err(Error::usage(problem, "choose with --format maya or --format unity"))
            }
            None => self.formats().filter(fits).min_by_key(is_cache).ok_or_else(|| {
                let is_first = |f: &Format| {
                    self.formats().find(|g| g.extension() == f.extension()) == Some(*f)
                };
                let plain = self.formats().filter(is_first);
                let endings: Vec<_> = plain.map(|f| format!(".{}", f.extension())).collect();
                Error::usage(
                    format!("the name doesn't tell a format that can hold {what}"),
                    format!("end it in one of {}, or in / for a folder", endings.join(" ")),
                )
            }),
        };
        let format = format.map_err(|error| error.in_file(output))?;
        Ok(Target { path: output.into(), format, is_folder: false, is_named: true })
    }

    /// A target for each of `inputs`. Several need a folder, and stems that differ.
    pub fn targets(
        &self,
        output: &Path,
        asked: Option<Format>,
        inputs: &[PathBuf],
    ) -> Result<Vec<Target>> {
        if inputs.len() > 1 && !is_folder(output) {
            let problem = format!("one file can't hold the results of {} inputs", inputs.len());
            let advice = "give -o a folder, ending in /, and choose the format with --format";
            return Err(Error::usage(problem, advice).in_file(output));
        }
        let mut seen = HashMap::new();
        let target = |input: &'_ PathBuf| {
            let stem = stem(input);
            // Names that differ only in case are one file on Windows and macOS.
            let folded = stem.to_string_lossy().to_lowercase();
            if let Some(first) = seen.insert(folded, input.clone()) {
                let problem = format!(
                    "{} and {} have the same stem, so one result would replace the other",
                    first.display(),
                    input.display()
                );
                return Err(Error::usage(problem, "rename one, or run them separately"));
            }
            self.target(output, asked, &stem)
        };
        inputs.iter().map(target).collect()
    }
}

/// Whether `output` means a folder: it ends in a slash, or is one already.
pub(crate) fn is_folder(output: &Path) -> bool {
    output.to_string_lossy().ends_with(std::path::is_separator) || output.is_dir()
}

/// `folder/stem.extension`, keeping any dots in the stem.
pub(crate) fn file_in(folder: &Path, stem: &OsStr, extension: &str) -> PathBuf {
    let mut name = stem.to_owned();
    name.push(".");
    name.push(extension);
    folder.join(name)
}

/// What results made from `input` are called: a file's name less its extension, or a folder's name.
pub(crate) fn stem(input: &Path) -> OsString {
    if let Some(head) = crate::content::builtin_name(input) {
        return head.into();
    }
    if is_pattern(input) {
        let pattern = input.file_stem().unwrap_or_default().to_string_lossy().replace(SLOTS, "");
        let name = pattern.trim_matches(['_', '.', '-', ' ']);
        return if name.is_empty() { stem(parent(input)) } else { name.into() };
    }
    let name = if input.is_dir() {
        input
            .file_name()
            .map(OsStr::to_owned)
            .or_else(|| resolve(input).file_name().map(Into::into))
    } else {
        input.file_stem().map(OsStr::to_owned)
    };
    name.unwrap_or_else(|| "result".into())
}

/// Keeps a job's results off its inputs and off each other.
#[derive(Debug, Default)]
pub(crate) struct Guard {
    inputs: BTreeSet<PathBuf>,
    outputs: BTreeSet<PathBuf>,
    /// The last folder that was found to take files.
    writable: Option<PathBuf>,
}

impl Guard {
    /// Notes files or folders that the job reads.
    pub fn protect(&mut self, inputs: impl IntoIterator<Item = impl AsRef<Path>>) {
        self.inputs.extend(inputs.into_iter().map(|input| resolve(input.as_ref())));
    }

    /// Checks that `target` can be written. A folder may replace `source`, which it is made from.
    pub fn claim(&mut self, target: &Target, source: &Path) -> Result<()> {
        let Some(mesh_folder) = target.mesh_folder() else {
            return self.claim_as(&target.path, target.is_named);
        };
        let folder = resolve(mesh_folder);
        // The names that it will get aren't known yet, so any file of their kinds is at risk.
        let kinds = [target.format.extension(), "toml"];
        let at_risk = |input: &&PathBuf| {
            **input == folder
                || input.parent() == Some(&folder) && kinds.iter().any(|k| has_extension(input, k))
        };
        if let Some(input) = self.inputs.iter().find(at_risk).filter(|_| folder != resolve(source))
        {
            let problem = format!("writing here could damage the input {}", input.display());
            return Err(Error::usage(problem, "choose another folder").in_file(&target.path));
        }
        check_writable(mesh_folder, &target.path)
    }

    /// Checks that a file which `-o` doesn't name, such as a report, can be written.
    pub fn claim_extra(&mut self, path: &Path) -> Result<()> {
        self.claim_as(path, false)
    }

    /// Checks that `target`, which `-o` doesn't name, can be written without replacing any input.
    pub fn claim_beside(&mut self, target: &Target) -> Result<()> {
        let Some(folder) = target.mesh_folder() else { return self.claim_extra(&target.path) };
        // No folder resolves to a name inside itself, so none is exempt as the source.
        self.claim(target, &folder.join("frame"))
    }

    fn claim_as(&mut self, path: &Path, may_replace_input: bool) -> Result<()> {
        let resolved = resolve(path);
        let refuse =
            |problem: &str| Err(Error::usage(problem, "choose another name").in_file(path));
        if path.is_dir() {
            return refuse("it is a folder");
        }
        if !may_replace_input && self.inputs.contains(&resolved) {
            return refuse("it is an input, and only a file that -o itself names may be replaced");
        }
        if !self.outputs.insert(resolved) {
            return refuse("two results would both be written here");
        }
        if self.writable.as_deref() != Some(parent(path)) {
            check_writable(parent(path), path)?;
            self.writable = Some(parent(path).into());
        }
        Ok(())
    }
}

/// Checks that `folder` takes new files, or can be made, and otherwise blames `output`.
pub(crate) fn check_writable(folder: &Path, output: &Path) -> Result<()> {
    // A trailing slash would hide a file of the same name.
    let folder: PathBuf = folder.components().collect();
    let existing = folder.ancestors().find(|above| above.exists()).unwrap_or(Path::new("."));
    if !existing.is_dir() {
        let problem = format!("{} is a file, not a folder", existing.display());
        return Err(Error::input(problem, "choose another path").in_file(output));
    }
    tempfile::tempfile_in(existing)
        .map(drop)
        .map_err(|cause| Error::io(output, &cause.kind().into()))
}
