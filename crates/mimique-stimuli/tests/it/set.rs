//! A set's folder.

use mimique_stimuli::{FrameRow, Layers, Set};

use crate::{fixture, read};

#[test]
fn version_1_is_read_and_a_later_one_is_refused() {
    let (design, folder) = (&read("").unwrap(), tempfile::tempdir().unwrap());
    let record = Set { design, folder: &fixture("set-1") }.record().unwrap().unwrap();
    assert_eq!(
        (record.conditions, record.goal.luminance, record.goal.contrast),
        (2, Some(25.0), None)
    );

    std::fs::write(folder.path().join("set.json"), r#"{ "version": 2 }"#).unwrap();
    let error = Set { design, folder: folder.path() }.record().unwrap_err();
    assert_eq!(error.advice(), "use a newer Mimique");
}

#[test]
fn a_condition_is_finished_only_with_all_its_files_and_a_new_set_spares_other_files() {
    let (design, folder) = (&read("[picture]\npixels = 1").unwrap(), tempfile::tempdir().unwrap());
    let set = Set { design, folder: folder.path() };
    let layers = Layers { pixels: vec![[9; 4]], labels: vec![1], depth: vec![0.01] };
    set.write_frame((1, 0), layers, 2).unwrap();
    assert_eq!(set.finished(1), None);
    let row = FrameRow {
        frame: 0,
        face_pixels: 1,
        mean_luminance: 0.3,
        rms_contrast: 0.0,
        outline_width_deg: 0.02,
        outline_height_deg: 0.02,
        camera_mm: 500.0,
    };
    set.finish(1, &[row]).unwrap();
    assert_eq!(set.finished(1), Some(vec![row]));
    let file = |name| folder.path().join("condition_0001").join(name);
    std::fs::rename(file("depth_0000.png"), file("depth_edited.png")).unwrap();
    assert_eq!(set.finished(1), None);

    let record = Set { design, folder: &fixture("set-1") }.record().unwrap().unwrap();
    set.begin(&record, &[("=cmd()".into(), true)]).unwrap();
    assert_eq!(set.record().unwrap(), Some(record));
    assert!(file("depth_edited.png").exists() && !file("frame_0000.png").exists());
    let parts = std::fs::read_to_string(folder.path().join("labels.csv")).unwrap();
    assert_eq!(parts, "label,part,in_face\n0,'=cmd(),1\n");
}
