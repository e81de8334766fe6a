//! Materials and their maps in `.mtl` libraries.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use glam::{Affine2, Vec2, Vec3, Vec4};
use mimique_core::{Error, Result, WarningKind, Warnings};
use mimique_mesh::{Alpha, Image, Material, Mesh, Texture, Wrap};

use super::number;
use super::write::one_line;
use crate::folder::names::parent;
use crate::look::{Store, beside, fields, images, read_image};
use crate::references::Scope;
use crate::text::read_text;

/// The most parts of a path's end that are looked for.
const DEEPEST_TAIL: usize = 16;

/// The file called `name` from `folder`. It is an error if the only one lies out of `scope`.
fn find(scope: &Scope, folder: &Path, name: &str) -> Result<Option<PathBuf>> {
    let name = name.trim_matches('"').replace('\\', "/");
    // A path from the exporting machine rarely holds here, but its last parts may.
    let tails = name.rmatch_indices('/').take(DEEPEST_TAIL).map(|(at, _)| &name[at + 1..]);
    let mut files: Vec<_> = tails.filter_map(|tail| scope.follow(folder, tail).ok()).collect();
    let whole = scope.follow(folder, &name).map(|file| files.push(file));
    files.into_iter().rfind(|file| file.is_file()).map_or(whole.map(|()| None), |f| Ok(Some(f)))
}

/// Fills in the materials of `mesh` from the `libraries` that the OBJ at `path` names.
pub(crate) fn read_libraries(
    path: &Path,
    libraries: &[String],
    mesh: &mut Mesh,
    warnings: &mut Warnings,
) {
    if mesh.materials.is_empty() {
        return;
    }
    let scope = Scope::of(path);
    let read = |name: &str| {
        let file = find(&scope, parent(path), name).ok()??;
        Some((read_text(&file).ok()?, file))
    };
    let mut seen = HashSet::new();
    for library in libraries.iter().filter(|library| seen.insert(*library)) {
        // The statement is one name with spaces in it, or several names.
        let found: Vec<_> = match read(library) {
            Some(one) => vec![one],
            None => library.split_ascii_whitespace().filter_map(read).collect(),
        };
        if found.is_empty() {
            let maps = match &mut mesh.materials[..] {
                [only] if libraries.len() == 1 && !mesh.uvs.is_empty() => {
                    beside::add_maps(path, only)
                }
                _ => Vec::new(),
            };
            let outcome = match maps.is_empty() {
                true => "its materials are grey".to_owned(),
                false => format!("its maps are taken to be {}", maps.join(" and ")),
            };
            let refusal = find(&scope, parent(path), library).err();
            let advice =
                refusal.as_ref().map_or("put the library beside it".into(), Error::to_string);
            let message =
                format!("its material library \"{library}\" can't be read, so {outcome}; {advice}");
            warnings.push_for(path, WarningKind::Missing, message);
        }
        for (text, file) in found {
            let mut known = HashMap::new();
            apply(&text, &mut mesh.materials, &mut |name| {
                let open = || match find(&scope, parent(&file), name) {
                    Ok(Some(file)) => read_image(&file),
                    Ok(None) => images::missing(name, "the file is missing"),
                    Err(refusal) => images::missing(name, refusal.to_string()),
                };
                known.entry(name.to_owned()).or_insert_with(open).clone()
            });
        }
    }
}

/// A statement such as `map_Kd -s 2 2 skin.png`.
struct Map<'a> {
    file: &'a str,
    options: Vec<(&'a str, Vec<f32>)>,
    wrap: Wrap,
}

fn finite(word: &str) -> Option<f32> {
    number::<f32>(word).filter(|value| value.is_finite())
}

impl<'a> Map<'a> {
    fn parse(statement: &'a str) -> Self {
        let split = |text: &'a str| text.split_once([' ', '\t']).map(|(a, b)| (a, b.trim_start()));
        let mut map = Self { file: statement, options: Vec::new(), wrap: Wrap::Repeat };
        while let Some((option, rest)) = split(map.file).filter(|pair| pair.0.starts_with('-')) {
            let most = match option {
                "-o" | "-s" | "-t" => 3,
                "-mm" => 2,
                _ => 1,
            };
            let mut values = Vec::new();
            map.file = rest;
            while let Some((word, rest)) = split(map.file).filter(|_| values.len() < most) {
                if finite(word).is_none() && !values.is_empty() {
                    break;
                }
                values.push(finite(word).unwrap_or(1.0));
                map.file = rest;
                if (option, word) == ("-clamp", "on") {
                    map.wrap = Wrap::Clamp;
                }
            }
            map.options.push((option, values));
        }
        map
    }

    fn option(&self, name: &str, index: usize) -> Option<f32> {
        self.options.iter().find(|option| option.0 == name)?.1.get(index).copied()
    }

    fn texture(&self, image: Image) -> Texture {
        let pair = |name, usual| Vec2::from([0, 1].map(|i| self.option(name, i).unwrap_or(usual)));
        let mut texture = Texture::new(image);
        texture.transform = Affine2::from_scale(pair("-s", 1.0));
        (texture.transform.translation, texture.wrap) = (pair("-o", 0.0), [self.wrap; 2]);
        texture
    }
}

type Open<'a> = &'a mut dyn FnMut(&str) -> Image;

fn apply(library: &str, materials: &mut [Material], open: Open) {
    let mut blocks: Vec<(&str, HashMap<String, &str>)> = Vec::new();
    for (keyword, rest) in library.lines().filter_map(|line| line.trim().split_once([' ', '\t'])) {
        match (keyword.to_ascii_lowercase(), blocks.last_mut()) {
            (keyword, _) if keyword == "newmtl" => blocks.push((rest.trim(), HashMap::new())),
            (keyword, Some(block)) => _ = block.1.insert(keyword, rest.trim()),
            _ => {}
        }
    }
    for (name, statements) in blocks {
        if let Some(material) = materials.iter_mut().find(|material| material.name == name) {
            set_factors(material, &statements);
            set_maps(material, &statements, open);
        }
    }
}

fn set_factors(material: &mut Material, statements: &HashMap<String, &str>) {
    let values = |keyword: &str| -> Vec<f32> {
        statements
            .get(keyword)
            .iter()
            .flat_map(|s| s.split_ascii_whitespace())
            .map_while(finite)
            .collect()
    };
    let share = |keyword| values(keyword).first().map(|value| value.clamp(0.0, 1.0));
    let color = |keyword| match values(keyword)[..] {
        [r, g, b, ..] => Some([r, g, b].map(|level| level.max(0.0))),
        [grey] => Some([grey.max(0.0); 3]),
        _ => None,
    };
    if let Some(color) = color("kd") {
        material.base_color[..3].copy_from_slice(&color.map(|level| level.min(1.0)));
    }
    material.base_color[3] = share("d").unwrap_or(1.0);
    if material.base_color[3] < 1.0 {
        material.alpha = Alpha::Blend;
    }
    let from_shine = values("ns").first().map(|shine| 1.0 - (shine / 1e3).clamp(0.0, 1.0).sqrt());
    material.roughness = share("pr").or(from_shine).unwrap_or(material.roughness);
    material.metallic = share("pm").unwrap_or(0.0);
    material.emissive = color("ke").unwrap_or_default();
}

fn set_maps(material: &mut Material, statements: &HashMap<String, &str>, open: Open) {
    let map = |keyword: &str| statements.get(keyword).map(|statement| Map::parse(statement));
    let mut texture = |map: Option<&Map>| map.map(|map| map.texture(open(map.file)));
    let maps = &mut material.maps;
    maps.color = texture(map("map_kd").as_ref());
    let factor = Vec4::from(material.base_color).truncate();
    // Exporters write black or grey for the colour that a map replaces.
    if maps.color.is_some() && factor == Vec3::splat(factor.x) {
        material.base_color[..3].fill(1.0);
    }
    if let Some(opacity) = texture(map("map_d").as_ref()) {
        material.alpha = Alpha::Blend;
        if maps.color.as_ref().is_none_or(|color| color.image.id() != opacity.image.id()) {
            let mix = |color: Vec4, opacity: Vec4| color.with_w(opacity.x * opacity.w);
            maps.color = mixed([maps.color.take(), Some(opacity)], mix);
        }
    }
    let [rough, metal] = ["map_pr", "map_pm"].map(|keyword| texture(map(keyword).as_ref()));
    material.roughness = if rough.is_some() { 1.0 } else { material.roughness };
    material.metallic = if metal.is_some() { 1.0 } else { material.metallic };
    maps.metallic_roughness = mixed([rough, metal], |r, m| Vec4::new(1.0, r.x, m.x, 1.0));
    maps.emissive = texture(map("map_ke").as_ref());
    if maps.emissive.is_some() && material.emissive == [0.0; 3] {
        material.emissive = [1.0; 3];
    }
    // Blender writes normals as a bump map, which older programs fill with heights.
    let mut bump = map("map_bump").or_else(|| map("bump"));
    let heights = bump.take_if(|bump| beside::names_heights(bump.file.as_ref()));
    let normals = map("norm").or(bump);
    maps.normal = texture(normals.as_ref());
    maps.normal_scale = normals.and_then(|map| map.option("-bm", 0)).unwrap_or(1.0);
    maps.displacement = texture(map("disp").or_else(|| map("map_disp")).or(heights).as_ref());
}

/// One texture from up to two, which lies as the first of them does.
fn mixed(parts: [Option<Texture>; 2], mix: fn(Vec4, Vec4) -> Vec4) -> Option<Texture> {
    let mut texture = parts.iter().flatten().next()?.clone();
    texture.image = images::mixed(parts.map(|part| part.map(|texture| texture.image)), mix);
    Some(texture)
}

/// A library of `materials`, whose maps go in `store`.
pub(crate) fn library(materials: &[Material], store: &mut Store) -> String {
    let mut text = String::new();
    for material in materials {
        let Material { base_color: [r, g, b, a], roughness, metallic, maps, .. } = material;
        let (name, shine) = (one_line(&material.name), (1.0 - roughness).powi(2) * 1e3);
        text += &format!("newmtl {name}\nKd {r} {g} {b}\nd {a}\nNs {shine}\nPr {roughness}\n");
        if *metallic != 0.0 {
            text += &format!("Pm {metallic}\n");
        }
        if material.emissive != [0.0; 3] {
            let [r, g, b] = material.emissive;
            text += &format!("Ke {r} {g} {b}\n");
        }
        let opacity = maps.color.clone().filter(|_| material.alpha != Alpha::Opaque);
        for (statement, key, map) in [
            ("map_Kd", "color", &maps.color),
            ("map_d", "color", &opacity),
            ("map_Ke", "emissive", &maps.emissive),
            (&format!("map_Bump -bm {}", maps.normal_scale), "normal", &maps.normal),
            ("disp", "displacement", &maps.displacement),
        ] {
            let Some(Texture { image, transform, wrap, .. }) = map else { continue };
            text += statement;
            if *transform != Affine2::IDENTITY {
                let (scale, offset) =
                    (fields::scale_and_angle(*transform).0, transform.translation);
                text += &format!(" -s {} {} 1 -o {} {} 0", scale.x, scale.y, offset.x, offset.y);
            }
            let clamp = if *wrap == [Wrap::Clamp; 2] { " -clamp on" } else { "" };
            text += &format!("{clamp} {}\n", store.image(&name, key, image));
        }
        text.push('\n');
    }
    text
}

/// What a reader makes of `material` in a library.
pub(crate) fn as_stored(material: &Material, store: &mut Store) -> Material {
    let text = library(std::slice::from_ref(material), store);
    let mut stored = [Material::new(one_line(&material.name))];
    apply(&text, &mut stored, &mut |path| store.find(path).expect("the library has just named it"));
    let [stored] = stored;
    stored
}
