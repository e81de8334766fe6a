//! An FBX file in memory, and the space that it states.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use glam::{DMat3, DVec3};
use mimique_core::{Error, Result, WarningKind, Warnings, limits};
use mimique_formats::{scenes, text};
use mimique_rig::{Axes, FileSpace, Rate, Units};

use crate::note;

/// The units of time in a second, in every version that we write.
pub(crate) const TICKS: f64 = 46_186_158_000.0;

const SIGNATURE: &[u8] = b"Kaydara FBX Binary";

/// Whether the file at `path` starts as FBX does, in binary or as text.
pub fn is_fbx(path: &Path) -> bool {
    let mut start = Vec::new();
    if File::open(path).and_then(|file| file.take(2048).read_to_end(&mut start)).is_err() {
        return false;
    }
    let is_header =
        |line: &str| line.starts_with("; FBX ") || line.starts_with("FBXHeaderExtension");
    start.starts_with(SIGNATURE) || text::decode(&start).lines().map(str::trim).any(is_header)
}

/// An FBX file, kept whole so that it can be written back.
#[derive(Clone)]
pub struct Document {
    pub(crate) path: PathBuf,
    pub(crate) bytes: std::sync::Arc<Vec<u8>>,
    pub(crate) scene: ufbx::SceneRoot,
}

impl std::fmt::Debug for Document {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Document").field("path", &self.path).finish_non_exhaustive()
    }
}

pub(crate) fn damaged(problem: impl Into<String>) -> Error {
    Error::input(problem, "export or copy the file again")
}

/// Holds `ufbx` to as much memory as a file of `length` bytes can honestly need.
pub(crate) fn allocator(length: usize) -> ufbx::AllocatorOpts {
    // Deflate packs at most about a thousandfold.
    let most = limits::BYTES.most().saturating_mul(4);
    let memory_limit = length.saturating_mul(2000).saturating_add(64 << 20).min(most);
    ufbx::AllocatorOpts { memory_limit, ..Default::default() }
}

/// How every file is loaded. `ufbx` opens no other file unless it is asked to.
pub(crate) fn options(length: usize) -> ufbx::LoadOpts<'static> {
    ufbx::LoadOpts {
        temp_allocator: allocator(length),
        result_allocator: allocator(length),
        file_format: ufbx::FileFormat::Fbx,
        node_depth_limit: 8 * limits::NESTING.most() as u32,
        index_error_handling: ufbx::IndexErrorHandling::Clamp,
        use_blender_pbr_material: true,
        skip_mesh_parts: true,
        clean_skin_weights: true,
        ..Default::default()
    }
}

/// Parses a whole file, and with `retain_dom` keeps its tree of nodes.
pub(crate) fn load(bytes: &[u8], retain_dom: bool) -> Result<ufbx::SceneRoot> {
    let options = ufbx::LoadOpts { retain_dom, ..options(bytes.len()) };
    let scene = ufbx::load_memory(bytes, options).map_err(|cause| match cause.type_ {
        ufbx::ErrorType::TruncatedFile => damaged("the file is cut short"),
        ufbx::ErrorType::MemoryLimit => damaged("it claims more data than its size allows"),
        _ => damaged(format!("it can't be read as FBX ({})", cause.description.to_lowercase())),
    })?;
    limits::OBJECTS.check(scene.elements.len())?;
    // Text may stop between any two objects, and its last section is what joins them.
    if scene.nodes.len() > 1 && scene.connections_dst.is_empty() || scene.elements.len() <= 1 {
        return Err(damaged("it holds no scene, or is cut short"));
    }
    Ok(scene)
}

impl Document {
    /// Reads a file of any version, in binary or as text.
    pub fn open(path: &Path) -> Result<Self> {
        let mut bytes = text::read_bytes(path)?;
        if !bytes.starts_with(SIGNATURE) {
            bytes = text::decode(&bytes).into_owned().into_bytes();
        }
        let scene = load(&bytes, false).map_err(|error| error.in_file(path))?;
        Ok(Self { path: path.to_owned(), bytes: bytes.into(), scene })
    }

    /// Whether it holds any mesh, as a rig must.
    pub fn has_mesh(&self) -> bool {
        !self.scene.meshes.is_empty() && !note::is_animation_only(&self.scene)
    }

    /// Whether its nodes can be edited and written again, as those before FBX 7.2 can't.
    pub fn is_editable(&self) -> bool {
        self.scene.metadata.version >= 7200 && self.scene.metadata.ktime_second as f64 == TICKS
    }

    /// The name of each take that has keys. One with no name is called by its number, from zero.
    pub fn animation_names(&self) -> Vec<String> {
        let name = |(index, stack): (usize, &ufbx::AnimStack)| match &*stack.element.name {
            "" => index.to_string(),
            name => name.into(),
        };
        stacks(&self.scene).into_iter().enumerate().map(name).collect()
    }

    /// Runs `call`, and attributes its error and its warnings to this file.
    pub(crate) fn about<T>(
        &self,
        warnings: &mut Warnings,
        call: impl FnOnce(&mut Warnings) -> Result<T>,
    ) -> Result<T> {
        let mut own = Warnings::new();
        let result = call(&mut own);
        warnings.absorb(own, Some(&self.path));
        result.map_err(|error| error.in_file(&self.path))
    }
}

/// Every curve of a take.
pub(crate) fn curves_of(stack: &ufbx::AnimStack) -> impl Iterator<Item = &ufbx::AnimCurve> {
    let values = (&stack.layers).into_iter().flat_map(|layer| &layer.anim_values);
    values.flat_map(|value| value.curves.iter().flatten()).map(|curve| &**curve)
}

/// The takes that have keys. Exporters leave empty ones in still scenes.
pub(crate) fn stacks(scene: &ufbx::Scene) -> Vec<&ufbx::AnimStack> {
    let has_keys = |stack: &&ufbx::AnimStack| curves_of(stack).any(|c| !c.keyframes.is_empty());
    (&scene.anim_stacks).into_iter().filter(has_keys).collect()
}

/// The scene's frame rate.
pub(crate) fn rate(scene: &ufbx::Scene) -> Rate {
    Rate::from_fps(scene.settings.frames_per_second).unwrap_or(Rate::DEFAULT)
}

/// Tells of the damage that `ufbx` worked round.
pub(crate) fn report_repairs(scene: &ufbx::Scene, warnings: &mut Warnings) {
    for warning in &scene.metadata.warnings {
        let what = warning.description.to_lowercase();
        warnings.push(WarningKind::Repaired, format!("it has a flaw that was passed over: {what}"));
    }
}

/// The metres in one of the file's units, and the rotation or reflection that stands it upright.
fn stated(scene: &ufbx::Scene) -> (f64, DMat3) {
    let ufbx::CoordinateAxes { right, up, front } = &scene.settings.axes;
    let direction = |axis: &ufbx::CoordinateAxis| {
        let (index, sign) = (*axis as usize / 2, [1.0, -1.0][*axis as usize % 2]);
        DVec3::AXES.get(index).map_or(DVec3::ZERO, |axis| *axis * sign)
    };
    let upright = DMat3::from_cols(direction(right), direction(up), direction(front)).transpose();
    let meters = Some(scene.settings.unit_meters).filter(|meters| (1e-9..1e9).contains(meters));
    (meters.unwrap_or(0.01), if upright.determinant() == 0.0 { DMat3::IDENTITY } else { upright })
}

/// The space that the file states. Units or axes that have no name here stand as FBX's defaults.
pub(crate) fn space(scene: &ufbx::Scene) -> FileSpace {
    let (meters, upright) = stated(scene);
    let units = Units::ALL.iter().find(|units| (units.meters() / meters - 1.0).abs() < 1e-5);
    let is_own = |&axes: &Axes| scenes::memory_from(FileSpace::new(Units::Meters, axes)) == upright;
    let axes = [Axes::ZUp, Axes::YUpFacingBack].into_iter().find(is_own);
    FileSpace::new(*units.unwrap_or(&Units::Centimeters), axes.unwrap_or_default())
}

/// Memory's coordinates from the file's, if it is read in `read_as`.
pub(crate) fn memory_from(scene: &ufbx::Scene, read_as: FileSpace) -> DMat3 {
    let ((meters, upright), own) = (stated(scene), space(scene));
    let asked = scenes::memory_from(FileSpace::new(Units::Meters, read_as.axes));
    let meters = if read_as.units == own.units { meters } else { read_as.units.meters() };
    (if read_as.axes == own.axes { upright } else { asked }) * meters
}
