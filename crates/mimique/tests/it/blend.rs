//! `mimique blend`.

use crate::desk::Desk;

fn desk() -> Desk {
    let desk = Desk::new();
    desk.write("quick.csv", "time,jawOpen\n0,0\n0.2,0\n0.4,0.8\n0.6,0\n1,0\n");
    desk.write("slow.csv", "time,BrowInnerUp\n0,0\n1.6,0\n2,1\n2.4,0\n3,0\n");
    desk
}

/// The time and value of a column's peak.
fn peak(desk: &Desk, file: &str, column: &str) -> (f32, f32) {
    let table = desk.table(file);
    let samples = table.column("time").into_iter().zip(table.column(column));
    samples.max_by(|a, b| a.1.total_cmp(&b.1)).unwrap()
}

#[test]
fn a_mix_peaks_once_between_its_examples() {
    let desk = desk();
    desk.run("blend quick.csv slow.csv --rig rig --fps 100 -o mix.csv");
    for (column, height) in [("jawOpen", 0.4), ("browInnerUp", 0.5)] {
        let (time, value) = peak(&desk, "mix.csv", column);
        assert!((time - 1.2).abs() < 0.05 && (value - height).abs() < 0.02, "{time} {value}");
    }
}

#[test]
fn a_caricature_in_a_glb_goes_beyond_the_rigs_limits() {
    let desk = desk();
    let line = "blend open/a=quick.csv --mix open,a --rig rig --fps 10";
    assert!(desk.run(&format!("{line} --intensity 2 -o far.csv")).contains("will clip jawOpen"));
    desk.run(&format!("{line} --intensity 2 -o far.glb"));
    desk.run("bake far.glb far.glb --fps 10 -o far.pc2");
    let expected = crate::desk::posed([1.6, 0.0, 0.0, 0.0]).into_iter().flatten();
    assert!(crate::desk::farthest(desk.frames("far.pc2")[4].concat(), expected) < 1e-3);
}

#[test]
fn mistakes_are_named() {
    let desk = desk();
    desk.refuses(2, "blend quick.csv slow.csv --mix quik=1 -o mix.csv", &["quik", "\"quick\"?"]);
    desk.refuses(2, "blend quick.csv -o mix.glb", &["--rig"]);
    desk.refuses(1, "blend quick.csv a=absent.csv -o mix.csv", &["absent.csv"]);
}
