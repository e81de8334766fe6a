//! The macaque's maps and fur.

use glam::{Vec3, Vec4, vec3};
use mimique_mesh::{Shading, SurfaceIndex, Texture};

use crate::support::{MACAQUE, MM};

/// A map's value at the vertex nearest to a place in millimetres.
fn sample(map: &Option<Texture>, place: Vec3) -> Vec4 {
    let mesh = &MACAQUE.rig.mesh;
    let distance = |vertex: &u32| mesh.points[*vertex as usize].distance(place * MM);
    let corners = mesh.polygons.corners().iter().zip(&mesh.corner_uvs);
    let (_, &uv) = corners.min_by(|a, b| distance(a.0).total_cmp(&distance(b.0))).unwrap();
    map.as_ref().unwrap().sample(mesh.uvs[uv as usize]).unwrap()
}

#[test]
fn the_maps_are_named_and_painted_where_the_parts_lie() {
    let rig = &MACAQUE.rig;
    let (skin, fur) = (&rig.mesh.materials[1], &rig.grooms[0].style);
    let Shading::Skin(look) = &skin.shading else { panic!("{:?}", skin.shading) };
    assert!(matches!(rig.mesh.materials[3].shading, Shading::Eye(_)));
    for (map, name) in [
        (&skin.maps.color, "color"),
        (&skin.maps.metallic_roughness, "surface"),
        (&skin.maps.normal, "normal"),
        (&look.wrinkle_map, "wrinkles"),
        (&fur.color_map, "fur_color"),
        (&fur.density_map, "fur_density"),
        (&fur.length_map, "fur_length"),
    ] {
        assert_eq!(map.as_ref().unwrap().image.name(), format!("macaque_{name}"));
    }

    let (cheek, crown, throat) =
        (vec3(-17.0, -3.0, 52.0), vec3(5.0, 45.0, 0.0), vec3(5.0, -56.0, 35.0));
    let eye = rig.anatomy.left_eye.as_ref().unwrap();
    let on_eye = |degrees: f32| {
        let (down, ahead) = degrees.to_radians().sin_cos();
        sample(&skin.maps.color, (eye.center + vec3(0.0, -down, ahead) * eye.radius) / MM)
    };
    let (pink, pupil, iris) = (sample(&skin.maps.color, cheek), on_eye(0.0), on_eye(25.0));
    assert!(pink.x > 1.2 * pink.y && pink.z > 0.8 * pink.y, "{pink}");
    assert!(pupil.x < 0.05 && iris.x > 0.3 && iris.x > 2.0 * iris.z, "{pupil} {iris}");
    assert!(sample(&fur.color_map, throat).z > 1.5 * sample(&fur.color_map, crown).z);
    assert_eq!([cheek, crown].map(|place| sample(&fur.density_map, place).x.round()), [0.0, 1.0]);
    for map in [&skin.maps.normal, &look.wrinkle_map] {
        let tilt = |place| (sample(map, place).truncate().truncate() * 2.0 - 1.0).length();
        assert!(tilt(crown) < 0.01 && (0.02..0.8).contains(&tilt(cheek)), "{}", tilt(cheek));
    }
}

#[test]
fn fifty_thousand_strands_grow_outside_the_skin_and_clear_of_the_eyes() {
    let rig = &MACAQUE.rig;
    let names: Vec<_> = rig.grooms.iter().map(|groom| groom.name.as_str()).collect();
    assert_eq!(names, ["coat", "down", "whiskers"]);
    assert_eq!(rig.grooms.iter().map(|groom| groom.strands).sum::<u32>(), 50_000);
    let skin = SurfaceIndex::new(&rig.mesh.points, &MACAQUE.triangles(MACAQUE.skin)).unwrap();
    let eye = rig.anatomy.left_eye.as_ref().unwrap();
    for point in rig.grooms.iter().flat_map(|g| &g.guides).flat_map(|guide| &guide.points[1..]) {
        let nearest = skin.closest(*point);
        let normal = mimique_mesh::area_normal(&rig.mesh.points, nearest.vertices).normalize();
        let height = (point - nearest.position(&rig.mesh.points)).dot(normal);
        // Beside the edge of the cut through the neck, a face's normal says nothing.
        assert!(height > -0.5 * MM || point.y < -79.0 * MM, "{}", point / MM);
        assert!(point.with_x(point.x.abs()).distance(eye.center) > eye.radius + MM);
    }
    for part in ["eyeball_left", "mouth_lining", "tongue", "teeth_upper", "gums_lower"] {
        let bare = |vertex: usize| rig.grooms.iter().all(|groom| groom.growth[vertex] == 0.0);
        assert!(MACAQUE.vertices(part).into_iter().all(bare), "{part}");
    }
}
