//! Grooms in the `MIMIQUE_rig` extension. Their lists are buffer views, in the rig's vertex order.

use bytemuck::cast_slice;
use glam::Vec3;
use mimique_core::{Result, Warnings};
use mimique_mesh::SurfacePoint;
use mimique_rig::{Groom, Guide};
use serde_json::{Value, json};

use super::Document;
use super::json::{Within, damaged, required};
use super::material::{field_json, read_field};
use super::source_mesh::values;
use super::texture::{Reader, Writer};
use crate::look::fields;

/// The members of a groom that name a buffer view. Each is absent if its list is empty.
pub(super) const VIEWS: [&str; 5] =
    ["growth", "rootVertices", "rootWeights", "guideSizes", "points"];

/// Appends the lists and maps of `grooms` to `document`, and returns the JSON that refers to them.
pub(super) fn store(
    document: &mut Document,
    grooms: &[Groom],
    warnings: &mut Warnings,
) -> Vec<Value> {
    let mut writer = Writer::new(document, warnings);
    let record = |groom: &Groom| {
        let guides = || groom.guides.iter();
        let vertices: Vec<u32> = guides().flat_map(|guide| guide.root.vertices).collect();
        let weights: Vec<f32> = guides().flat_map(|guide| guide.root.weights).collect();
        let sizes: Vec<u32> = guides().map(|guide| guide.points.len() as u32).collect();
        let points: Vec<Vec3> = guides().flat_map(|guide| &guide.points).copied().collect();
        let lists: [&[u32]; 5] = [
            cast_slice(&groom.growth),
            &vertices,
            cast_slice(&weights),
            &sizes,
            cast_slice(&points),
        ];
        // JSON's numbers hold only 53 bits for most readers.
        let mut json =
            json!({ "name": groom.name, "strands": groom.strands, "seed": groom.seed.to_string() });
        for (key, list) in VIEWS.into_iter().zip(lists).filter(|pair| !pair.1.is_empty()) {
            json[key] = writer.document.append_view(cast_slice(list), None).into();
        }
        for (key, field) in fields::of_groom(&mut groom.clone()) {
            if let Some(value) = field_json(&field, &mut writer) {
                json[key] = value;
            }
        }
        json
    };
    grooms.iter().map(record).collect()
}

/// Reads what [`store`] wrote.
pub(super) fn load(document: &Document, records: &[Value]) -> Result<Vec<Groom>> {
    let mut reader = Reader::new(document);
    let mut groom = |json: &Value| {
        let vertices = values::<[u32; 3]>(document, json, "rootVertices")?;
        let weights = values::<[f32; 3]>(document, json, "rootWeights")?;
        let (sizes, points) = (
            values::<u32>(document, json, "guideSizes")?,
            values::<Vec3>(document, json, "points")?,
        );
        let mut rest = &points[..];
        let guide = |((&vertices, &weights), &size): ((&[u32; 3], &[f32; 3]), &u32)| {
            Some(Guide::new(
                SurfacePoint { vertices, weights },
                rest.split_off(..size as usize)?.into(),
            ))
        };
        let guides: Option<Vec<Guide>> =
            vertices.iter().zip(&weights).zip(&sizes).map(guide).collect();
        let guides = guides
            .filter(|_| rest.is_empty())
            .ok_or_else(|| damaged("its lists disagree in length"))?;
        let name = json["name"].as_str().unwrap_or_default();
        let mut groom = Groom::new(name, guides, values(document, json, "growth")?);
        groom.strands = required(json, "strands")? as u32;
        let seed = json["seed"].as_str().and_then(|seed| seed.parse().ok());
        groom.seed =
            seed.ok_or_else(|| damaged("\"seed\" is not a whole number in quotation marks"))?;
        for (key, field) in fields::of_groom(&mut groom) {
            read_field(field, &json[key], &mut reader).map_err(|error| error.at(key))?;
        }
        Ok(groom)
    };
    records.iter().enumerate().map(|(index, json)| groom(json).within("groom", index)).collect()
}
