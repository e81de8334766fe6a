//! The vertices of a PLY file as a point cloud, without building a mesh.

use glam::Vec3;
use mimique_core::Result;

use super::header::{Element, Encoding, Header, Scalar};
use super::read::{Numbers, column, damaged};

/// What scanners call a point's one level.
const LEVEL_NAMES: [&str; 5] = ["intensity", "scalar_intensity", "brightness", "gray", "grey"];
/// The shares of red, green and blue in brightness.
pub(crate) const LUMA: [f32; 3] = [0.25, 0.625, 0.125];

/// What a PLY file's header declares.
pub(crate) struct Outline {
    pub points: usize,
    pub has_faces: bool,
}

/// The outline of the file that begins with `start`.
pub(crate) fn outline(start: &[u8]) -> Result<Outline> {
    let header = Header::split(start)?.0;
    let count = |name| header.elements.iter().find(|e| e.name == name).map_or(0, |e| e.count);
    Ok(Outline { points: count("vertex"), has_faces: count("face") + count("tristrips") > 0 })
}

/// Where a vertex keeps its position, and the columns that add up to its brightness.
struct Columns {
    position: [usize; 3],
    levels: Vec<(usize, f32)>,
}

impl Columns {
    fn of(element: &Element) -> Result<Self> {
        let find = |names: &[&str]| column(element, names, false);
        let [Some(x), Some(y), Some(z)] = ["x", "y", "z"].map(|name| find(&[name])) else {
            return Err(damaged("its vertices lack x, y or z"));
        };
        let level = |(at, share): (usize, f32)| match element.properties[at].scalar {
            Scalar::Unsigned(1) => (at, share / 255.0),
            Scalar::Unsigned(2) => (at, share / 65535.0),
            _ => (at, share),
        };
        let colors = ["red", "green", "blue"]
            .map(|name| find(&[name, &name[..1], &format!("diffuse_{name}")]));
        let levels = match colors {
            [Some(r), Some(g), Some(b)] => [r, g, b].into_iter().zip(LUMA).map(level).collect(),
            _ => find(&LEVEL_NAMES).map(|at| level((at, 1.0))).into_iter().collect(),
        };
        Ok(Self { position: [x, y, z], levels })
    }
}

/// Appends the vertices in `bytes`, finite or not, and their brightness if they have any.
pub(crate) fn read(bytes: &[u8], points: &mut Vec<Vec3>, brightness: &mut Vec<f32>) -> Result<()> {
    let (header, rest) = Header::split(bytes)?;
    let mut numbers = Numbers { rest, encoding: header.encoding };
    for element in &header.elements {
        if element.name != "vertex" || element.count == 0 {
            numbers.rows(element, |_| Ok(()))?;
            continue;
        }
        let columns = Columns::of(element)?;
        if read_packed(&mut numbers, element, &columns, points, brightness) {
            continue;
        }
        numbers.rows(element, |row| {
            points.push(Vec3::from(columns.position.map(|at| row[at][0] as f32)));
            let shares = columns.levels.iter().map(|&(at, share)| row[at][0] as f32 * share);
            brightness.extend(shares.reduce(|a, b| a + b));
            Ok(())
        })?;
    }
    if !numbers.rest.trim_ascii().is_empty() {
        return Err(damaged("it holds more data than its header declares"));
    }
    // Wider types don't say what white is, and a few hot points mustn't decide.
    let sampled = brightness.iter().step_by(brightness.len() / 4000 + 1);
    let mut levels: Vec<f32> = sampled.copied().filter(|level| level.is_finite()).collect();
    levels.sort_by(f32::total_cmp);
    let at =
        |hundredths: usize| levels.get(levels.len() * hundredths / 100).copied().unwrap_or(0.0);
    let black = at(1).min(0.0);
    let brightest = at(99) - black;
    let white = [1.0, 255.0, 65535.0].into_iter().find(|white| brightest < 2.0 * white);
    let scale = white.unwrap_or(brightest).recip();
    brightness.iter_mut().for_each(|level| *level = ((*level - black) * scale).clamp(0.0, 1.0));
    Ok(())
}

/// The fast way, for whole little-endian rows of one size. Returns whether it applied.
fn read_packed(
    numbers: &mut Numbers,
    element: &Element,
    columns: &Columns,
    points: &mut Vec<Vec3>,
    brightness: &mut Vec<f32>,
) -> bool {
    let (properties, mut starts, mut stride) = (&element.properties, Vec::new(), 0);
    for property in properties {
        let (Scalar::Signed(size) | Scalar::Unsigned(size) | Scalar::Float(size)) = property.scalar;
        starts.push(stride);
        stride += size;
    }
    let mut used = columns.position.into_iter().chain(columns.levels.iter().map(|level| level.0));
    let is_plain = numbers.encoding == Encoding::LittleEndian
        && properties.iter().all(|property| property.length.is_none())
        && used.all(|at| matches!(properties[at].scalar, Scalar::Float(_) | Scalar::Unsigned(1)));
    let length = element.count.checked_mul(stride).filter(|_| is_plain);
    let Some(rows) = length.and_then(|length| numbers.rest.split_off(..length)) else {
        return false;
    };
    let field = |at: usize| (starts[at], properties[at].scalar);
    let [x, y, z] = columns.position.map(field);
    let rows = || rows.chunks_exact(stride);
    points.extend(rows().map(|row| Vec3::new(value(row, x), value(row, y), value(row, z))));
    for &(at, share) in &columns.levels {
        brightness.resize(points.len(), 0.0);
        let field = field(at);
        brightness.iter_mut().zip(rows()).for_each(|(sum, row)| *sum += value(row, field) * share);
    }
    true
}

#[inline(always)]
fn value(row: &[u8], (start, scalar): (usize, Scalar)) -> f32 {
    let bytes = &row[start..];
    match scalar {
        Scalar::Float(4) => bytes.first_chunk().map_or(0.0, |&bytes| f32::from_le_bytes(bytes)),
        Scalar::Float(_) => bytes.first_chunk().map_or(0.0, |&b| f64::from_le_bytes(b) as f32),
        _ => bytes[0].into(),
    }
}
