//! Finds the edge of the upper front teeth.

use glam::Vec3;
use mimique_rig::Anatomy;

/// The lowest point of the foremost rigid pieces behind the `middle` of the lips that stay
/// still when the mouth goes from `rest` to `open`.
pub fn upper_edge(
    anatomy: &Anatomy,
    [rest, open]: [&[Vec3]; 2],
    middle: Vec3,
    width: f32,
) -> Option<Vec3> {
    let is_near = |point: Vec3| {
        let away = (point - middle) / width;
        away.x.abs() < 0.2 && away.y.abs() < 0.25 && (-0.6..0.0).contains(&away.z)
    };
    let is_upper = |&vertex: &usize| {
        is_near(rest[vertex]) && rest[vertex].distance(open[vertex]) < 0.005 * width
    };
    let rigid = anatomy.rigid_pieces.iter().flatten().map(|&vertex| vertex as usize);
    let teeth: Vec<Vec3> = rigid.filter(is_upper).map(|vertex| rest[vertex]).collect();
    let front = teeth.iter().map(|point| point.z).reduce(f32::max)?;
    let incisors = teeth.into_iter().filter(|point| point.z > front - 0.1 * width);
    // Anything much lower is a row of lower teeth that speech leaves behind.
    incisors
        .min_by(|a, b| a.y.total_cmp(&b.y))
        .filter(|edge| (edge.y - middle.y).abs() < 0.15 * width)
}
