//! Lips, teeth and tongue.

use mimique_core::Warnings;
use mimique_mesh::SurfaceIndex;
use mimique_rig::ClosureKind::Lips;
use mimique_rig::vocabulary::{ExpressionSet, add_expressions};

use crate::support::{Head, MM, assert_none, longest, on_each_head};

on_each_head!(
    visemes_shut_or_part_the_lips,
    the_lips_touch_at_rest_and_part_with_the_jaw,
    mouth_close_shuts_the_lips_over_an_open_jaw,
    the_lips_never_cross,
    nothing_in_the_mouth_pierces_the_skin,
    the_tongue_comes_out_past_the_lips,
);

fn the_lips_touch_at_rest_and_part_with_the_jaw(head: &Head) {
    let shut = head.gaps(Lips, &head.rig.mesh.points);
    assert!(shut.iter().all(|gap| gap.y > 0.0 && gap.length() < 0.05 * MM), "{shut:?}");
    let open = head.gaps(Lips, &head.pose("jawOpen"));
    assert!(open.iter().all(|gap| gap.y > 3.0 * MM), "{open:?}");
    assert!(open[open.len() / 2].y > 20.0 * MM);
}

fn mouth_close_shuts_the_lips_over_an_open_jaw(head: &Head) {
    for weight in [0.1, 0.25, 0.5, 0.8, 1.0] {
        let points = head.pose(&format!("jawOpen={weight},mouthClose={weight}"));
        assert!(longest(head.gaps(Lips, &points)) < 0.1 * MM, "{weight}");
        let open = head.pose(&format!("jawOpen={weight}"));
        assert!(head.rig.anatomy.jaw.iter().all(|&v| points[v as usize] == open[v as usize]));
    }
}

fn the_lips_never_cross(head: &Head) {
    assert_none(head.expressions().into_iter().filter_map(|expression| {
        let least =
            head.gaps(Lips, &head.pose(&expression)).iter().map(|gap| gap.y).fold(0.0, f32::min);
        (least < -0.1 * MM).then(|| format!("{expression}: {least}"))
    }));
}

fn nothing_in_the_mouth_pierces_the_skin(head: &Head) {
    let mut skin = head.triangles(head.skin);
    skin.retain(|t| {
        head.rig.mesh.points[t[0] as usize].y < -10.0 * MM
            && head.rig.mesh.points[t[0] as usize].z > 0.0
    });
    let mut inside = head.triangles(&[
        "teeth_upper",
        "teeth_lower",
        "gums_upper",
        "gums_lower",
        "tongue",
        "mouth_lining",
    ]);
    let on_face = head.vertices("face");
    inside.retain(|t| t.iter().all(|&vertex| on_face.binary_search(&(vertex as usize)).is_err()));
    // A tongue that goes straight out brushes the lips, which are still parting.
    let is_tested = |name: &String| {
        !name.contains("Right") && (head.has_in_betweens || !name.starts_with("tongueOut="))
    };
    assert_none(head.expressions().into_iter().filter(is_tested).filter_map(|expression| {
        let points = head.pose(&expression);
        let skin = SurfaceIndex::new(&points, &skin).unwrap();
        let pierces = |triangle: &&[u32; 3]| {
            let [a, b, _] = triangle.map(|vertex| points[vertex as usize]);
            skin.cast(a, b - a).is_some_and(|(_, along)| along <= 1.0)
        };
        let place = head.rig.mesh.points[inside.iter().find(pierces)?[0] as usize] / MM;
        Some(format!("{expression}: at {place:.1}"))
    }));
}

fn the_tongue_comes_out_past_the_lips(head: &Head) {
    let points = head.pose("tongueOut");
    let lips = head.rig.anatomy.closure(Lips).unwrap();
    let under_nose =
        lips.stations[lips.stations.len() / 2].upper[0].position(&points).y + 10.0 * MM;
    let front = |part| {
        let all = head.vertices(part).into_iter().map(|vertex| points[vertex]);
        all.filter(|point| point.y < under_nose).map(|point| point.z).fold(0.0, f32::max)
    };
    assert!(front("tongue") > front("face") + 10.0 * MM);
}

fn visemes_shut_or_part_the_lips(head: &Head) {
    let (mut rig, mut warnings) = (head.rig.clone(), Warnings::new());
    add_expressions(&mut rig, &[ExpressionSet::Visemes, ExpressionSet::Vrm], &mut warnings)
        .unwrap();
    assert!(warnings.is_empty(), "{warnings:?}");
    let head = Head { rig, ..*head };
    let gaps = |viseme: &str| head.gaps(Lips, &head.pose(&format!("viseme_{viseme}")));
    assert!(gaps("PP").iter().all(|gap| (-MM..0.05 * MM).contains(&gap.y)), "{:?}", gaps("PP"));
    let opening = ["aa", "E", "SS"].map(|viseme| longest(gaps(viseme)) / MM);
    assert!(
        opening.is_sorted_by(|a, b| a > b) && opening[0] > 12.0 && opening[2] > 2.0,
        "{opening:?}"
    );
}
