//! The neutral mesh.

use std::collections::{HashMap, HashSet};

use glam::Vec3;
use mimique_mesh::Bounds;

use crate::support::{Head, MACAQUE, MM, assert_none, on_each_head};

on_each_head!(
    the_docs_count_its_vertices_and_polygons,
    every_polygon_is_in_one_group_and_no_vertex_is_spare_or_doubled,
    every_piece_faces_outwards,
    uvs_lie_in_the_unit_square_the_right_way_round_and_never_overlap,
);

#[test]
fn is_a_valid_life_size_mesh_of_mostly_quads() {
    let head = &*MACAQUE;
    head.rig.validate().unwrap();
    let mesh = &head.rig.mesh;
    assert!((8_000..=15_000).contains(&mesh.points.len()), "{} vertices", mesh.points.len());
    let quads = mesh.polygons.iter().filter(|polygon| polygon.len() == 4).count();
    assert!(quads * 100 > mesh.polygons.len() * 94, "{quads} of {}", mesh.polygons.len());
    let size = Bounds::of(mesh.points.iter().copied()).unwrap().size();
    assert!(size.min_element() > 0.11 && size.max_element() < 0.15, "{size}");
    let eye = head.rig.anatomy.left_eye.as_ref().unwrap().center;
    assert!(eye.x > 15.0 * MM && eye.x < 20.0 * MM && eye.y > 0.0 && eye.z > 0.0);
}

#[test]
fn is_the_same_on_any_number_of_threads() {
    let head = &*MACAQUE;
    // Comparing paints the maps.
    for threads in [1, 3] {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        assert!(pool.install(|| mimique_heads::macaque() == head.rig));
    }
}

fn every_polygon_is_in_one_group_and_no_vertex_is_spare_or_doubled(head: &Head) {
    let mesh = &head.rig.mesh;
    let grouped = mesh.groups.iter().flat_map(|group| group.polygons.iter().copied());
    assert!(grouped.eq(0..mesh.polygons.len() as u32));
    let names: HashSet<_> = mesh.groups.iter().map(|group| &group.name).collect();
    assert_eq!(names.len(), mesh.groups.len());
    assert_eq!(mesh.polygons.corners().iter().collect::<HashSet<_>>().len(), mesh.points.len());
    let places: HashSet<_> = mesh.points.iter().map(|p| p.to_array().map(f32::to_bits)).collect();
    assert_eq!(places.len(), mesh.points.len());
}

#[test]
fn the_skin_is_one_surface_that_is_open_only_under_the_lids() {
    let head = &*MACAQUE;
    let skin = head.triangles(&["coat", "face", "ear_left", "ear_right", "mouth_lining"]);
    let mut edges = HashSet::new();
    for &[a, b, c] in &skin {
        assert!([(a, b), (b, c), (c, a)].into_iter().all(|edge| edges.insert(edge)));
    }
    let eye = head.rig.anatomy.left_eye.as_ref().unwrap();
    for &(a, _) in edges.iter().filter(|&&(a, b)| !edges.contains(&(b, a))) {
        let point = head.rig.mesh.points[a as usize];
        assert!(point.with_x(point.x.abs()).distance(eye.center) < eye.radius + MM, "{point}");
    }
}

fn every_piece_faces_outwards(head: &Head) {
    let middle = |part: &str| {
        let all = head.vertices(part);
        all.iter().map(|&vertex| head.rig.mesh.points[vertex]).sum::<Vec3>() / all.len() as f32
    };
    for part in [
        head.skin[head.skin.len() - 1],
        "eyeball_left",
        "eyeball_right",
        "tongue",
        "teeth_upper",
        "teeth_lower",
        "gums_upper",
        "gums_lower",
    ] {
        let middle = middle(part);
        let volume = |triangle: &[u32; 3]| {
            let [a, b, c] = triangle.map(|vertex| head.rig.mesh.points[vertex as usize] - middle);
            a.cross(b).dot(c)
        };
        assert!(head.triangles(&[part]).iter().map(volume).sum::<f32>() > 0.0, "{part}");
    }
}

#[test]
fn the_skin_folds_only_at_the_corners_of_the_mouth() {
    let head = &*MACAQUE;
    let corner = glam::vec3(20.5, -36.0, 55.5);
    let mut normals = HashMap::new();
    let mut folds = Vec::new();
    for triangle @ [i, j, k] in head.triangles(&["coat", "face", "ear_left"]) {
        let [a, b, c] = triangle.map(|vertex| head.rig.mesh.points[vertex as usize] / MM);
        let normal = (b - a).cross(c - a).normalize();
        for (from, to) in [(i, j), (j, k), (k, i)] {
            let other = normals.insert((from.min(to), from.max(to)), normal);
            if a.x >= 0.0
                && a.distance(corner) > 1.5
                && other.is_some_and(|other: Vec3| other.dot(normal) < -0.8)
            {
                folds.push(format!("a fold at {a:.0}"));
            }
        }
    }
    assert_none(folds);
}

fn uvs_lie_in_the_unit_square_the_right_way_round_and_never_overlap(head: &Head) {
    const SIDE: f32 = 600.0;
    let mesh = &head.rig.mesh;
    assert!(mesh.uvs.iter().all(|uv| uv.min_element() >= 0.0 && uv.max_element() <= 1.0));
    let mut covered = HashSet::new();
    for polygon in 0..mesh.polygons.len() {
        let corners = &mesh.corner_uvs[mesh.polygons.corner_range(polygon)];
        for last in 2..corners.len() {
            let [a, b, c] = [0, last - 1, last].map(|at| mesh.uvs[corners[at] as usize] * SIDE);
            assert!((b - a).perp_dot(c - a) > 0.0, "polygon {polygon} at {}", a / SIDE);
            let (low, high) = (a.min(b).min(c).as_uvec2(), a.max(b).max(c).as_uvec2());
            for (x, y) in (low.x..=high.x).flat_map(|x| (low.y..=high.y).map(move |y| (x, y))) {
                let texel = glam::vec2(x as f32 + 0.37, y as f32 + 0.61);
                if [(a, b), (b, c), (c, a)].iter().all(|&(p, q)| (q - p).perp_dot(texel - p) > 1e-3)
                {
                    assert!(covered.insert((x, y)), "polygon {polygon} at {}", a / SIDE);
                }
            }
        }
    }
}

fn the_docs_count_its_vertices_and_polygons(head: &Head) {
    let mesh = &head.rig.mesh;
    let counts = format!("{} vertices and {} polygons", mesh.points.len(), mesh.polygons.len());
    let page = mimique_testkit::repository().join(format!("docs/{}.md", head.name));
    let docs = std::fs::read_to_string(page).unwrap();
    assert!(docs.replace(',', "").contains(&counts), "the docs should say {counts}");
}

#[test]
fn the_human_is_a_valid_life_size_head_that_is_open_only_at_the_neck() {
    let Some(head) = crate::support::human() else { return };
    let rest = &head.rig.mesh.points;
    head.rig.validate().unwrap();
    let between_pupils = 2.0 * head.rig.anatomy.left_eye.as_ref().unwrap().center.x;
    assert!((58.0 * MM..66.0 * MM).contains(&between_pupils));
    let mut edges = HashSet::new();
    for [a, b, c] in
        head.triangles(&["face", "eye_socket_left", "eye_socket_right", "mouth_lining"])
    {
        assert!([(a, b), (b, c), (c, a)].into_iter().all(|edge| edges.insert(edge)));
    }
    let border: Vec<_> = edges.iter().filter(|&&(a, b)| !edges.contains(&(b, a))).collect();
    assert!(!border.is_empty() && border.iter().all(|edge| rest[edge.0 as usize].y < -90.0 * MM));
}
