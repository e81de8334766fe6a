//! STL and NIfTI.

use std::path::Path;

use glam::{DVec3, Vec3};
use mimique_core::{Result, Warnings};
use mimique_formats::{folder, nifti};
use mimique_rig::Rig;
use proptest::prelude::*;
use serde_json::Value;
use tempfile::TempDir;

const FACETS: [[[f32; 3]; 3]; 2] = [
    [[0.0, 0.0, 0.0], [100.0, 0.0, 0.0], [100.0, 90.0, 5.0]],
    [[-0.0, 0.0, 0.0], [100.0, 90.0, 5.0], [0.0, 90.0, 0.0]],
];

fn binary_stl() -> Vec<u8> {
    let facet = |corners| [&[0; 12], bytemuck::bytes_of(corners), &[0; 2]].concat();
    [
        format!("{:80}", "solid facet vertex").into(),
        2u32.to_le_bytes().into(),
        facet(&FACETS[0]),
        facet(&FACETS[1]),
    ]
    .concat()
}

fn text_stl() -> String {
    let facet = |corners: [[f32; 3]; 3]| {
        let corners = corners.map(|[x, y, z]| format!("   vertex {x:e} {y} {z}\n")).concat();
        format!(" facet normal 0 0 1\n  outer loop\n{corners}  endloop\n endfacet\n")
    };
    format!(
        "solid vertex one\n{}endsolid\nsolid\n{}endsolid vertex\n",
        facet(FACETS[0]),
        facet(FACETS[1])
    )
}

fn read(name: &str, bytes: &[u8]) -> Result<Rig> {
    let place = TempDir::new().unwrap();
    let path = place.path().join(name);
    std::fs::write(&path, bytes).unwrap();
    assert!(folder::is_rig(&path));
    folder::read_rig(&path, &Default::default(), &mut Warnings::new())
}

#[test]
fn both_kinds_of_stl_are_welded_and_in_millimetres() {
    let text = text_stl();
    for bytes in [binary_stl(), text.to_uppercase().replace('\n', "\r\n").into(), text.into()] {
        let mesh = read("no_extension", &bytes).unwrap().mesh;
        assert_eq!(mesh.polygons.corners(), [0, 1, 2, 0, 2, 3]);
        assert!(mesh.points[2].abs_diff_eq(Vec3::new(0.1, 0.09, 0.005), 1e-7));
    }
}

#[test]
fn a_damaged_stl_is_refused() {
    let (mut binary, text) = (binary_stl(), text_stl());
    binary[..80].fill(0);
    let mut not_finite = binary.clone();
    not_finite[146..150].copy_from_slice(&f32::NAN.to_le_bytes());
    for (bytes, words) in [
        (&binary[..170], "170 bytes, but as binary STL it needs 184"),
        (&not_finite, "facet 1"),
        (&text.as_bytes()[..text.len() - 18], "cut short"),
        (text.replacen("90", "x", 1).as_bytes(), "line 6"),
    ] {
        let error = read("head.stl", bytes).unwrap_err().to_string();
        assert!(error.contains("head.stl") && error.contains(words), "{error}");
    }
}

/// Writes volumes in many forms, and prints each one's values and last corner as nibabel reads them.
const NIBABEL: &str = "
import itertools, json, sys, numpy as np, nibabel as nib
from nibabel.eulerangles import euler2mat
results = {}
types = itertools.cycle(['u1', 'i2', 'i4', 'f4', 'f8', 'i1', 'u2', 'u4', 'i8', 'u8', 'i2'])
units = itertools.cycle([('mm', 1e-3), ('meter', 1), ('micron', 1e-6)])
forms = itertools.product([nib.Nifti1Image, nib.Nifti2Image], '<>', ['sform', 'qform'], ['.nii', '.nii.gz'], [1, -1])
for number, (kind, order, form, extension, handedness) in enumerate(forms):
    values = np.random.default_rng(number).normal(20, 50, (4, 3, 5) + (2,) * (number % 5 == 0))
    affine = nib.affines.from_matvec(euler2mat(number, 1, 2) * [0.5, 0.7, 2 * handedness], [5, -7, 9])
    image = kind(values, None, kind.header_class(endianness=order))
    image.set_data_dtype(next(types))
    image.set_qform(affine if form == 'qform' else np.eye(4), 1)
    image.set_sform(affine, 2 if form == 'sform' else 0)
    unit, meters = next(units)
    image.header.set_xyzt_units(unit, 'sec')
    if number % 3 == 0:
        image.header.extensions.append(nib.nifti1.Nifti1Extension('comment', b'a note'))
    path = f'{sys.argv[1]}/{number}{extension}'
    nib.save(image, path)
    read = nib.load(path)
    corner = nib.affines.apply_affine(read.affine, [3, 2, 4]) * meters
    results[path] = [read.get_fdata().ravel('F')[:60].tolist(), corner.tolist()]
print(json.dumps(results))
";

#[test]
fn volumes_are_read_as_nibabel_reads_them() {
    let place = TempDir::new().unwrap();
    let Some(printed) = mimique_testkit::python(&["nibabel"], NIBABEL, &[place.path()]) else {
        return;
    };
    let results: serde_json::Map<String, Value> = serde_json::from_str(&printed).unwrap();
    assert_eq!(results.len(), 32);
    for (path, result) in results {
        let (values, [right, front, top]): (Vec<f32>, [f64; 3]) =
            serde_json::from_value(result).unwrap();
        let volume = nifti::read(Path::new(&path), None, &mut Warnings::new()).unwrap();
        assert_eq!((volume.size, volume.values.len()), ([4, 3, 5], 60));
        assert!(volume.values.iter().zip(values).all(|(a, b)| (a - b).abs() < 1e-4), "{path}");
        let (found, corner) = (
            volume.world_from_voxel.transform_point3(DVec3::new(3.0, 2.0, 4.0)),
            DVec3::new(-right, top, front),
        );
        assert!(found.distance(corner) < 1e-5 * corner.length(), "{path}: {found} {corner}");
    }
}

/// A NIfTI-1 file of 2 × 2 × 2 bytes that states no orientation and no units.
fn bare_volume() -> Vec<u8> {
    let mut bytes = vec![0; 360];
    let mut put = |at: usize, part: &[u8]| bytes[at..at + part.len()].copy_from_slice(part);
    put(0, &348u32.to_le_bytes());
    put(40, bytemuck::cast_slice(&[3i16, 2, 2, 2]));
    put(70, &[2, 0, 8, 0]);
    put(76, bytemuck::cast_slice(&[1.0f32; 4]));
    put(344, b"n+1\0");
    put(352, &[1, 2, 3, 4, 5, 6, 7, 8]);
    bytes
}

fn read_volume(bytes: &[u8], warnings: &mut Warnings) -> Result<Vec<f32>> {
    let place = TempDir::new().unwrap();
    std::fs::write(place.path().join("head.nii"), bytes).unwrap();
    nifti::read(&place.path().join("head.nii"), None, warnings).map(|volume| volume.values)
}

#[test]
fn what_a_volume_lacks_is_told() {
    let (bytes, warnings) = (bare_volume(), &mut Warnings::new());
    assert_eq!(read_volume(&bytes, warnings).unwrap()[7], 8.0);
    assert!(warnings[0].message.contains("read as mm") && warnings[1].message.contains("mirrored"));
    assert!(read_volume(&bytes[..357], warnings).unwrap_err().to_string().contains("cut short"));
    for (at, byte, words) in [
        (345, b'i', ".img pair"),
        (70, 128, "type 128"),
        (40, 2, "2 axes"),
        (0, 9, "no NIfTI header"),
    ] {
        let mut changed = bytes.clone();
        changed[at] = byte;
        assert!(read_volume(&changed, warnings).unwrap_err().problem().contains(words), "{words}");
    }
}

proptest! {
    #![proptest_config(mimique_testkit::seeded(200))]

    #[test]
    fn damage_never_gives_a_number_that_is_not_finite(changes in prop::collection::vec((0..360usize, any::<u8>()), 1..12)) {
        let [mut volume, mut stl] = [bare_volume(), binary_stl()];
        for (at, byte) in changes {
            (volume[at], stl[at % 184]) = (byte, byte);
        }
        prop_assert!(read_volume(&volume, &mut Warnings::new()).iter().flatten().all(|v| v.is_finite()));
        prop_assert!(read("a.stl", &stl).iter().flat_map(|rig| &rig.mesh.points).all(|p| p.is_finite()));
    }
}
