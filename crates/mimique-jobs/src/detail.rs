//! Bakes a sculpt's detail into maps for a light mesh.

use std::path::{Path, PathBuf};

use mimique_core::{Error, Result, WarningKind, suggest};
use mimique_formats::{folder, look, nifti};
use mimique_mesh::{Bounds, Image, Mesh, Shading, Texture, vertex_normals};
use mimique_rig::{Axes, FileSpace, Rig, Units};
use mimique_scan::{Detail, DetailOptions, bake};

use crate::content::Content;
use crate::target::{Choices, stem};
use crate::{Format, Runner, Written};

const DETAILED: Choices = Choices {
    what: "baked detail",
    families: &[Format::SCENES, &[Format::Obj, Format::Png]],
    in_folder: Format::Obj,
};

/// How [`Runner::detail`] works.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct DetailSettings {
    /// The side of each map in texels, from 16 to 16384.
    pub size: u32,
    /// How many metres from the light mesh the sculpt is looked for. By default 3% of its size.
    pub reach: Option<f32>,
    /// The materials that get the maps, which must not overlap in UV space. By default the face's.
    pub materials: Vec<String>,
}

impl Default for DetailSettings {
    fn default() -> Self {
        Self { size: DetailOptions::default().size, reach: None, materials: Vec::new() }
    }
}

/// What [`Runner::detail`] made.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Detailed {
    /// The files.
    pub written: Written,
    /// The metres between black and white in the displacement map. Middle grey is no displacement.
    pub displacement_range: f32,
    /// The root-mean-square height of the sculpt above the light mesh, in metres.
    pub rms_height: f32,
}

impl Runner {
    /// Writes `light` with a normal map and a displacement map that hold the detail of `sculpt`.
    ///
    /// A `.png` output is the normal map alone, with `_displacement.png` beside it.
    pub fn detail(
        &mut self,
        light: impl AsRef<Path>,
        sculpt: impl AsRef<Path>,
        output: impl AsRef<Path>,
        settings: &DetailSettings,
    ) -> Result<Detailed> {
        let (light, sculpt) = (light.as_ref(), sculpt.as_ref());
        let mut options = DetailOptions::default();
        (options.size, options.reach) = (settings.size, settings.reach);
        options.validate()?;
        let target = DETAILED.target(output.as_ref(), self.settings.format, &stem(light))?;
        if target.is_one_mesh() {
            let advice = "write a .glb, a folder ending in /, or a .png for the maps alone";
            let error = Error::usage("one OBJ can't say how high its displacement is", advice);
            return Err(error.in_file(&target.path));
        }
        let mut guard = self.guard(Some(light), [sculpt]);
        guard.claim(&target, light)?;
        let heights = (target.format == Format::Png).then(|| heights_beside(&target.path));
        heights.iter().try_for_each(|path| guard.claim_extra(path))?;
        let mut file = self.rig_file(light)?;
        target.check_suits(&file)?;
        let materials =
            chosen_materials(&mut file.rig, &settings.materials).map_err(|e| e.in_file(light))?;
        let mesh = &file.rig.mesh;
        if mesh.corner_uvs.is_empty() {
            return Err(
                Error::input("it has no UVs to lay maps on", "unwrap it first").in_file(light)
            );
        }
        let is_chosen =
            |&polygon: &usize| materials.contains(&(mesh.polygon_materials[polygon] as usize));
        let polygons: Vec<usize> = (0..mesh.polygons.len()).filter(is_chosen).collect();
        let normals =
            vertex_normals(&mesh.points, &mesh.polygons.triangles(), Some(&file.rig.weld_map()));
        let dense = self.open_sculpt(sculpt, &file.rig, &polygons)?;
        let Detail { normal, displacement, range, rms_height, .. } =
            self.about(sculpt, move |progress, warnings| {
                bake((mesh, &normals), &polygons, &dense, &options, progress, warnings)
            })?;
        let written = if let Some(heights) = heights {
            let saved = rayon::join(
                || look::write_png(&target.path, &normal),
                || look::write_png(&heights, &displacement),
            );
            saved.0.and(saved.1)?;
            Written { files: vec![target.path, heights], ..Written::default() }
        } else {
            let [normal, heights] = [("normal", normal), ("displacement", displacement)]
                .map(|(name, bitmap)| Some(Texture::new(Image::new(name, bitmap))));
            for index in materials {
                let maps = &mut file.rig.mesh.materials[index].maps;
                (maps.normal, maps.normal_scale) = (normal.clone(), 1.0);
                (maps.displacement, maps.displacement_range) = (heights.clone(), range);
            }
            self.write_rig(&target, &file)?
        };
        Ok(Detailed { written, displacement_range: range, rms_height })
    }

    /// Reads the sculpt, in whichever units and axes lay it on these `polygons` of the `light` rig.
    fn open_sculpt(&mut self, path: &Path, light: &Rig, polygons: &[usize]) -> Result<Mesh> {
        if Content::of(path)? != Content::Meshes || path.is_dir() || nifti::is_volume(path) {
            return Ok(crate::wrap::welded(&self.open_wrap_target(path)?));
        }
        let mut mesh = self.about(path, |progress, _| folder::read_surface(path, progress))?;
        let baked = polygons.iter().flat_map(|&polygon| light.mesh.polygons.get(polygon));
        let baked = Bounds::of(baked.map(|&vertex| light.mesh.points[vertex as usize]));
        let whole = Bounds::of(light.mesh.points.iter().copied());
        let Some(Bounds { min, max }) = Bounds::of(mesh.points.iter().copied()) else {
            return Ok(mesh);
        };
        // A sculpt is of the whole light mesh, or of the part that is baked.
        let misfit = |space: &FileSpace| {
            let [a, b] = [min, max].map(|corner| space.import(corner));
            let off = |own: &Bounds| {
                (a.min(b).distance(own.min) + a.max(b).distance(own.max)) / own.size().length()
            };
            baked.iter().chain(&whole).map(off).fold(f32::INFINITY, f32::min)
        };
        let axes = [Axes::YUp, Axes::ZUp, Axes::YUpFacingBack];
        let spaces =
            Units::ALL.iter().flat_map(|&units| axes.map(|axes| FileSpace::new(units, axes)));
        let best = spaces.min_by(|a, b| misfit(a).total_cmp(&misfit(b)));
        let other = best.filter(|best| misfit(best) < 0.1 && misfit(&light.space) > 0.25);
        if let Some(space) = other {
            let turned = if space.axes == light.space.axes { "" } else { ", and in other axes" };
            let message = format!(
                "it was read as {}{turned}, to lie on the light mesh",
                space.units.symbol()
            );
            self.warnings.push_for(path, WarningKind::Guessed, message);
        }
        let space = other.unwrap_or(light.space);
        mesh.points.iter_mut().for_each(|point| *point = space.import(*point));
        Ok(mesh)
    }
}

fn heights_beside(normals: &Path) -> PathBuf {
    let name = stem(normals).to_string_lossy().into_owned();
    let name = format!("{}_displacement", name.strip_suffix("_normal").unwrap_or(&name));
    normals.with_file_name(name + ".png")
}

/// The materials that have these `names`, or else the face's and the other skin on its picture.
fn chosen_materials(rig: &mut Rig, names: &[String]) -> Result<Vec<usize>> {
    let face = look::skin_material(rig);
    let materials = &rig.mesh.materials;
    if let Some(name) = names.iter().find(|name| materials.iter().all(|m| m.name != **name)) {
        let advice = suggest(name, materials.iter().map(|material| &*material.name));
        return Err(Error::input(format!("it has no material \"{name}\""), advice));
    }
    let picture = |index: usize| Some(materials[index].maps.color.as_ref()?.image.id());
    let is_chosen = |&index: &usize| match (names, &materials[index].shading) {
        ([], Shading::Skin(_)) if picture(index).is_some() => picture(index) == picture(face),
        ([], _) => index == face,
        _ => names.contains(&materials[index].name),
    };
    Ok((0..materials.len()).filter(is_chosen).collect())
}
