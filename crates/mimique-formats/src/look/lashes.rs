//! Hairs for cards of lashes that have no picture, which would look like a band of paint.

use glam::{Vec2, Vec4};
use mimique_mesh::{Image, Mesh, SurfaceIndex, Texture, Wrap, pieces, ramp};

use super::images::painted;
use super::parts::Part;

/// Hairs across the picture, and the width that it covers in radii of the eyeball.
const HAIRS: (f32, f32) = (16.0, 0.6);

/// Gives the polygons of `cards` the UVs of [`hairs`], with V running away from the skin.
pub(super) fn project(
    mesh: &mut Mesh,
    cards: &[usize],
    parts: &[Option<Part>],
    radius: f32,
) -> Option<Texture> {
    cards.first()?;
    let skin =
        mesh.polygons.iter().zip(parts).filter(|pair| matches!(pair.1, None | Some(Part::Skin)));
    let skin: mimique_mesh::Polygons = skin.map(|pair| pair.0).collect();
    let skin = SurfaceIndex::new(&mesh.points, &skin.triangles())?;
    let piece = pieces(mesh.points.len(), &mesh.polygons, None);
    let mut longest = vec![f32::MIN_POSITIVE; mesh.points.len()];
    let measure = |corner: usize| {
        let vertex = mesh.polygons.corners()[corner] as usize;
        let (point, piece) = (mesh.points[vertex], piece[vertex] as usize);
        let out = skin.closest(point).position(&mesh.points).distance(point);
        longest[piece] = longest[piece].max(out);
        (corner, point.x / (HAIRS.1 * radius), out, piece)
    };
    let corners: Vec<_> =
        cards.iter().flat_map(|&card| mesh.polygons.corner_range(card)).map(measure).collect();
    super::eyes::give_uvs(mesh);
    for (corner, along, out, piece) in corners {
        mesh.corner_uvs[corner] = mesh.uvs.len() as u32;
        mesh.uvs.push(Vec2::new(along, out / longest[piece]));
    }
    Some(hairs())
}

/// White hairs of several lengths that taper and lean, on nothing.
fn hairs() -> Texture {
    let texel = |column: u32, row: u32| {
        let (across, up) =
            ((column as f32 + 0.5) / 256.0 * HAIRS.0, 1.0 - (row as f32 + 0.5) / 64.0);
        let [length, lean] = [0.618, 0.755].map(|step| (across.floor() * step).fract());
        let width = 0.3 * (1.0 - up / (0.5 + 0.5 * length));
        let off = (across.fract() - 0.5 - (lean - 0.5) * 0.7 * up).abs();
        Vec4::ONE.with_w(if width > 0.0 {
            1.0 - ramp(width - 0.04, width + 0.04, off)
        } else {
            0.0
        })
    };
    let mut texture =
        Texture::new(Image::lazy("lashes", None, move || Ok(painted(256, 64, texel))));
    texture.wrap[1] = Wrap::Clamp;
    texture
}
