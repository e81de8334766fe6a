//! The macaque's displays, as clips of action units that start and end at rest.

use mimique_rig::{Clip, Curve, Key, Rate};

/// The names that [`macaque_display`] knows.
pub const MACAQUE_DISPLAYS: [&str; 5] = ["lip-smack", "fear-grin", "threat", "coo", "yawn"];

/// Seconds from one smack of the lips to the next.
const SMACK: f64 = 0.2;

/// A curve that eases from each time and value to the next.
fn eased(name: &str, keys: impl IntoIterator<Item = (f64, f64)>) -> Curve {
    let key = |(time, value)| Key::new(time, value, 0.0, 0.0);
    Curve::new(name, keys.into_iter().map(key).collect())
}

/// A curve that rises to `peak` between the first two times, and falls between the last two.
fn held(name: &str, peak: f64, [start, risen, falling, end]: [f64; 4]) -> Curve {
    eased(name, [(start, 0.0), (risen, peak), (falling, peak), (end, 0.0)])
}

/// A curve that swings between zero and `peak` once in each smack, from `start`.
fn smacks(name: &str, peak: f64, start: f64) -> Curve {
    let swells = [0.6, 0.9, 1.0, 1.0, 1.0, 0.9, 0.6];
    let values = swells.into_iter().flat_map(|swell| [0.0, peak * swell]).chain([0.0]);
    eased(name, (0..).map(|half| start + f64::from(half) * SMACK / 2.0).zip(values))
}

/// One of [`MACAQUE_DISPLAYS`], on the controls of [`macaque`](crate::macaque).
///
/// It starts and ends at rest, and leaves the head and the gaze still.
///
/// ```
/// let clip = mimique_heads::macaque_display("yawn").unwrap();
/// assert_eq!(clip.duration(), 4.0);
/// ```
pub fn macaque_display(name: &str) -> Option<Clip> {
    let curves = match name {
        "lip-smack" => vec![
            held("AU1and2", 0.7, [0.0, 0.3, 1.6, 2.0]),
            held("EAU3", 0.8, [0.0, 0.3, 1.6, 2.0]),
            held("AU18i", 0.85, [0.1, 0.35, 1.65, 1.95]),
            smacks("AU26", 0.4, 0.3),
            smacks("AU25", 0.3, 0.32),
        ],
        "fear-grin" => vec![
            held("AU1and2", 0.5, [0.0, 0.35, 1.5, 2.0]),
            held("EAU3", 1.0, [0.0, 0.3, 1.55, 2.0]),
            held("AU6", 0.35, [0.1, 0.45, 1.5, 1.9]),
            held("AU10", 0.85, [0.1, 0.45, 1.5, 1.9]),
            held("AU12", 1.0, [0.05, 0.4, 1.5, 1.95]),
            held("AU16", 0.9, [0.1, 0.45, 1.5, 1.9]),
            held("AU25", 0.4, [0.05, 0.35, 1.5, 1.9]),
            held("AU26", 0.05, [0.1, 0.45, 1.5, 1.9]),
        ],
        "threat" => vec![
            held("AU1and2", 1.0, [0.0, 0.2, 1.4, 2.0]),
            held("EAU1", 1.0, [0.0, 0.2, 1.4, 2.0]),
            held("eyeWideLeft", 0.6, [0.0, 0.2, 1.4, 1.9]),
            held("eyeWideRight", 0.6, [0.0, 0.2, 1.4, 1.9]),
            held("AU27", 0.5, [0.1, 0.3, 1.3, 1.8]),
            held("AU18i", 0.6, [0.1, 0.3, 1.3, 1.8]),
        ],
        "coo" => vec![
            held("AU1and2", 0.3, [0.0, 0.3, 0.7, 1.0]),
            held("AU18i", 0.9, [0.05, 0.3, 0.7, 0.95]),
            held("AU18ii", 0.7, [0.1, 0.35, 0.65, 0.9]),
            held("AU26", 0.5, [0.15, 0.38, 0.62, 0.85]),
        ],
        "yawn" => vec![
            held("AU1and2", 0.3, [0.0, 1.2, 2.6, 4.0]),
            held("EAU3", 0.8, [0.4, 1.6, 2.6, 3.7]),
            held("AU27", 1.0, [0.2, 1.8, 2.5, 3.4]),
            held("AU10", 1.0, [1.0, 1.9, 2.5, 3.2]),
            held("AU12", 0.4, [1.0, 1.9, 2.5, 3.2]),
            held("AU16", 0.7, [1.0, 1.9, 2.5, 3.2]),
            held("eyeBlinkLeft", 1.0, [0.9, 1.6, 2.7, 3.3]),
            held("eyeBlinkRight", 1.0, [0.9, 1.6, 2.7, 3.3]),
        ],
        _ => return None,
    };
    let mut clip = Clip::default();
    (clip.curves, clip.rate) = (curves, Some(Rate::DEFAULT));
    Some(clip)
}
