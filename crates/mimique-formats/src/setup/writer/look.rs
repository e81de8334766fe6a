//! Materials and fur, as far as they differ from what a reader would assume.

use glam::{Affine2, Vec3};
use mimique_mesh::{Alpha, Shading, Texture, Wrap};
use mimique_rig::Groom;

use super::{Writer, field, list, quoted, single, table};
use crate::look::Store;
use crate::look::fields::{self, Field, Fields};
use crate::obj;
use crate::setup::values::WRAPS;

impl Writer<'_> {
    /// A line for each of `fields` that isn't among the `assumed`.
    fn changes<'f>(
        &self,
        owner: &str,
        fields: Fields<'f>,
        assumed: Fields<'f>,
        store: &mut Store,
    ) -> Vec<String> {
        let line = |(key, value): (&str, Field)| {
            let text = match value {
                Field::Number(value, range) => single(value.max(*range.start()).min(*range.end())),
                Field::Whole(value) => value.to_string(),
                Field::Length(value) => self.length((*value).into(), true),
                Field::Color(levels) => {
                    let most = if key == "emissive" { 1e6 } else { 1.0 };
                    list(levels.iter().map(|level| single(level.clamp(0.0, most))))
                }
                Field::Direction(value) => {
                    list(self.in_file_axes(value.as_dvec3()).map(|part| single(part as f32)))
                }
                Field::Map(None) => false.to_string(),
                Field::Map(Some(map)) => texture(map, &store.image(owner, key, &map.image)),
            };
            field(key, text)
        };
        fields.into_iter().filter(|own| !assumed.contains(own)).map(line).collect()
    }

    /// What a material library can't say.
    pub fn materials(&mut self, store: &mut Store) {
        let mesh = &self.rig.mesh;
        let mut seen = Vec::new();
        for (index, material) in (0..).zip(&mesh.materials) {
            let mut stored = obj::as_stored(material, store);
            if !mesh.polygon_materials.contains(&index) || seen.contains(&stored.name) {
                continue;
            }
            seen.push(stored.name.clone());
            let kind = fields::shading_name(&material.shading);
            let usual = fields::shadings().into_iter().find(|known| known.0 == kind);
            stored.shading = usual.map_or(Shading::Standard, |known| known.1);
            let alpha = match material.alpha {
                Alpha::Mask(cutoff) => single(cutoff),
                Alpha::Blend => quoted("blend"),
                _ => quoted("opaque"),
            };
            let states_alpha = material.alpha != stored.alpha
                || material.base_color[3] < 1.0 && material.alpha == Alpha::Opaque;
            let lines = [
                (material.chosen || kind != "standard").then(|| field("shading", quoted(kind))),
                states_alpha.then(|| field("alpha", alpha)),
                (!material.double_sided).then(|| field("double_sided", false)),
            ];
            let (name, mut own) = (stored.name.clone(), material.clone());
            let changes = self.changes(
                &name,
                fields::of_material(&mut own),
                fields::of_material(&mut stored),
                store,
            );
            self.section(
                &format!("[materials.{}]", quoted(&name)),
                lines.into_iter().flatten().chain(changes),
            );
        }
    }

    pub fn fur(&mut self, store: &mut Store) {
        for groom in self.rig.grooms.iter().filter(|groom| !groom.guides.is_empty()) {
            let name = &groom.name;
            let grows = groom.growth.iter().enumerate().filter(|pair| *pair.1 > 0.0);
            let growth: Vec<_> =
                grows.map(|(vertex, share)| format!("\"{vertex}\": {share}")).collect();
            let mask = store.text(
                &format!("{name}_mask"),
                "json",
                format!("{{\n{}\n}}\n", growth.join(",\n")),
            );
            let guides = store.text(&format!("{name}_guides"), "obj", self.curves(groom));
            let seed = groom.seed.to_string();
            let lines = [
                field("guides", quoted(&guides)),
                field("mask", quoted(&mask)),
                field("strands", groom.strands),
                field("seed", if groom.seed < 1 << 53 { seed } else { quoted(&seed) }),
            ];
            // All else is stated, since what a reader assumes depends on the guides' length.
            let (mut own, mut bare) = (groom.clone(), Groom::new("", Vec::new(), Vec::new()));
            let mut no_maps = fields::of_groom(&mut bare);
            no_maps.retain(|pair| matches!(pair.1, Field::Map(_)));
            let style = self.changes(name, fields::of_groom(&mut own), no_maps, store);
            self.section(&format!("[fur.{}]", quoted(name)), lines.into_iter().chain(style));
        }
    }

    /// The guides as OBJ polylines.
    fn curves(&self, groom: &Groom) -> String {
        let (mut text, mut count) = (String::new(), 0);
        for guide in &groom.guides {
            for Vec3 { x, y, z } in guide.points.iter().map(|&point| self.rig.space.export(point)) {
                text += &format!("v {x} {y} {z}\n");
            }
            text.push('l');
            text.extend((1..=guide.points.len()).map(|index| format!(" {}", count + index)));
            text.push('\n');
            count += guide.points.len();
        }
        text
    }
}

fn texture(map: &Texture, file: &str) -> String {
    if map.transform == Affine2::IDENTITY && map.wrap == [Wrap::Repeat; 2] {
        return quoted(file);
    }
    let (scale, angle) = fields::scale_and_angle(map.transform);
    let name = |wrap| quoted(WRAPS.iter().find(|known| known.1 == wrap).unwrap_or(&WRAPS[0]).0);
    table(vec![
        field("file", quoted(file)),
        field("scale", list(scale.to_array().map(single))),
        field("angle", single(angle.to_degrees())),
        field("offset", list(map.transform.translation.to_array().map(single))),
        field("wrap", list(map.wrap.map(name))),
    ])
}
