//! The rig as flat lists of words, which `deform.wgsl` reads.

use glam::{Vec2, Vec3, vec2};
use mimique_mesh::area_normal;
use mimique_rig::Rig;

/// The lists, and where each starts among them.
pub(super) struct Tables {
    pub words: Vec<u32>,
    pub rest: u32,
    pub shapes: u32,
    pub skin: u32,
    pub fans: u32,
    pub samples: u32,
    pub sample_count: u32,
}

impl Tables {
    /// The samples lie about `spacing` apart on the `occluders`.
    pub fn new(rig: &Rig, weld: &[u32], occluders: &[[u32; 3]], spacing: f32) -> Self {
        let (points, skin) = (&rig.mesh.points, &rig.skeleton.skin);
        let mut words: Vec<u32> = bytemuck::cast_slice(points).to_vec();
        let offsets = || {
            rig.shapes.iter().zip(0..).flat_map(|(shape, index)| {
                shape.iter().map(move |(vertex, offset)| {
                    let [x, y, z] = offset.to_array().map(f32::to_bits);
                    (vertex, [index, x, y, z])
                })
            })
        };
        let shapes = push_rows(&mut words, points.len(), offsets);
        let influences = || {
            (0..points.len()).flat_map(|vertex| {
                skin.of(vertex)
                    .iter()
                    .map(move |&(joint, share)| (vertex, [joint, share.to_bits()]))
            })
        };
        let skin = push_rows(&mut words, points.len(), influences);
        // Copies of a vertex along a seam share one fan, and so one normal.
        let mut copies = vec![Vec::new(); points.len()];
        weld.iter().enumerate().for_each(|(vertex, &first)| copies[first as usize].push(vertex));
        let copies = &copies;
        let wedges = || {
            rig.mesh.polygons.iter().flat_map(move |polygon| {
                (0..polygon.len()).flat_map(move |corner| {
                    let ends =
                        [1, polygon.len() - 1].map(|by| polygon[(corner + by) % polygon.len()]);
                    copies[weld[polygon[corner] as usize] as usize].iter().map(move |&v| (v, ends))
                })
            })
        };
        let fans = push_rows(&mut words, points.len(), wedges);
        let samples = words.len() as u32;
        scatter(&mut words, points, occluders, spacing);
        let sample_count = (words.len() as u32 - samples) / 4;
        Self { words, rest: 0, shapes, skin, fans, samples, sample_count }
    }
}

/// Appends the start of each of `count` rows, and then the rows. Gives where they begin.
fn push_rows<const N: usize, I: Iterator<Item = (usize, [u32; N])>>(
    words: &mut Vec<u32>,
    count: usize,
    entries: impl Fn() -> I,
) -> u32 {
    let first = words.len();
    let mut next = vec![0; count + 1];
    entries().for_each(|(row, _)| next[row + 1] += N);
    next[0] = first + count + 1;
    (0..count).for_each(|row| next[row + 1] += next[row]);
    words.extend(next.iter().map(|&start| start as u32));
    words.resize(next[count], 0);
    entries().for_each(|(row, entry)| {
        words[next[row]..][..N].copy_from_slice(&entry);
        next[row] += N;
    });
    first as u32
}

/// Appends points spread evenly over `triangles`: three vertices and two shares each.
fn scatter(words: &mut Vec<u32>, points: &[Vec3], triangles: &[[u32; 3]], spacing: f32) {
    /// Steps of this size fill a square evenly, wherever they stop (Roberts, 2018).
    const STEP: Vec2 = vec2(0.754_877_7, 0.569_840_3);
    const MOST_EACH: f32 = 40_000.0;
    let mut owed = 0.0;
    for &triangle in triangles {
        let area = area_normal(points, triangle).length() / 2.0;
        owed += (area / (spacing * spacing)).min(MOST_EACH);
        let mut place = Vec2::splat(1.0 / 3.0);
        while owed >= 1.0 {
            let share = if place.element_sum() > 1.0 { 1.0 - place } else { place };
            let [first, second] = share.to_array().map(|share| (share * 65535.0) as u32);
            words.extend(triangle.into_iter().chain([first | second << 16]));
            (place, owed) = ((place + STEP).fract(), owed - 1.0);
        }
    }
}
