//! Pictures and films, decoded by `ffmpeg` and not by the product.

use std::process::Command;

use crate::desk::Desk;

/// What `ffmpeg` prints for the file `name` with these output options.
pub fn decode(desk: &Desk, name: &str, options: &str) -> Vec<u8> {
    let mut ffmpeg = Command::new("ffmpeg");
    ffmpeg.args(["-nostdin", "-loglevel", "error", "-i"]).arg(desk.path(name));
    let output = ffmpeg.args(options.split(' ')).arg("-").output().unwrap();
    assert!(output.status.success(), "{name}: {}", String::from_utf8_lossy(&output.stderr));
    output.stdout
}

/// The samples of every frame in `name`, which may hold `%04d`, in one of `ffmpeg`'s formats.
pub fn samples(desk: &Desk, name: &str, format: &str) -> Vec<u8> {
    decode(desk, name, &format!("-vsync passthrough -f rawvideo -pix_fmt {format}"))
}

/// The pixels of every frame in `name`.
pub fn rgba(desk: &Desk, name: &str) -> Vec<[u8; 4]> {
    samples(desk, name, "rgba").as_chunks().0.to_vec()
}

/// The mean difference of the channels of two equally long films.
pub fn difference(a: &[[u8; 4]], b: &[[u8; 4]]) -> f64 {
    assert!(a.len() == b.len() && !a.is_empty(), "{} and {} pixels", a.len(), b.len());
    let pairs = a.as_flattened().iter().zip(b.as_flattened());
    pairs.map(|(a, b)| f64::from(a.abs_diff(*b))).sum::<f64>() / (4 * a.len()) as f64
}
