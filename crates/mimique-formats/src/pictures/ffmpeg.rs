//! Running the user's own `ffmpeg`.

use std::ffi::OsString;
use std::path::Path;
use std::process::{Command, Stdio};

pub fn ffmpeg() -> Command {
    let mut command = Command::new("ffmpeg");
    command.args(["-hide_banner", "-nostdin", "-loglevel", "error"]).stdin(Stdio::null());
    command
}

/// `path` in a form that `ffmpeg` can't take for an option or an address.
pub fn local(path: &Path) -> OsString {
    let mut name = OsString::from("file:");
    name.push(path);
    name
}

pub fn first_line(messages: &[u8]) -> String {
    String::from_utf8_lossy(messages).lines().next().unwrap_or("no message").trim().to_owned()
}
