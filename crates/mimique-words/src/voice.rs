//! Placeholder voices, from speech synthesisers that are installed as programs.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::process::Command;

use mimique_core::{Error, Result};

use crate::language::{code_of, primary};

/// eSpeak NG, or Piper with one of its voices.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Voice {
    name: String,
    program: PathBuf,
    model: Option<PathBuf>,
}

fn installed(program: &str) -> Option<PathBuf> {
    let file = format!("{program}{}", std::env::consts::EXE_SUFFIX);
    let path = std::env::var_os("PATH")?;
    // An empty entry means the current folder, which may be anyone's dialogue.
    let folders = std::env::split_paths(&path).filter(|folder| folder.is_absolute());
    folders.map(|folder| folder.join(&file)).find(|program| program.is_file())
}

impl Voice {
    /// Piper with the voice in `model`, an `.onnx` file, or else eSpeak NG if it is installed.
    pub fn find(model: Option<&Path>) -> Result<Option<Self>> {
        let Some(model) = model else {
            let program = installed("espeak-ng");
            return Ok(program.map(|program| Self {
                name: "eSpeak NG".into(),
                program,
                model: None,
            }));
        };
        let unreadable = |cause| Error::io(model, &cause);
        model.metadata().map_err(unreadable)?;
        if !model.with_added_extension("json").is_file() {
            let advice = "name a Piper voice's .onnx file, with its .onnx.json beside it";
            return Err(Error::input("this voice has no settings", advice).in_file(model));
        }
        let Some(program) = installed("piper") else {
            let advice = "install it with pip install piper-tts, or name no voice to use eSpeak NG";
            return Err(Error::usage("the program piper is not on the path", advice));
        };
        let name = format!("Piper ({})", model.file_stem().unwrap_or_default().display());
        Ok(Some(Self {
            name,
            program,
            model: Some(std::path::absolute(model).map_err(unreadable)?),
        }))
    }

    /// What to call it in messages, such as `eSpeak NG`.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// A WAV file of `text`, the same each time. A Piper voice has its own language.
    pub fn speak(&self, text: &str, language: &str) -> Result<Vec<u8>> {
        let folder =
            tempfile::tempdir().map_err(|cause| Error::io(std::env::temp_dir(), &cause))?;
        let (words, sound) = (folder.path().join("line.txt"), folder.path().join("line.wav"));
        // Both programs read double brackets as phonemes, and control characters as commands.
        let text = text.replace(|c: char| c.is_control() || "[]".contains(c), " ");
        let text = if text.trim().is_empty() { "." } else { &text };
        std::fs::write(&words, format!("{text}\n")).map_err(|cause| Error::io(&words, &cause))?;
        let run = |language: &str| {
            let mut command = Command::new(&self.program);
            match &self.model {
                Some(model) => command
                    .args(["--noise_scale", "0", "--noise_w", "0", "--model"])
                    .arg(model)
                    .env("PYTHONUTF8", "1")
                    .arg("--output_file"),
                None => command.args(["-v", language, "-s", "160", "-b", "1", "--stdin", "-w"]),
            };
            let output = command.arg(&sound).stdin(File::open(&words)?).output()?;
            let wav = std::fs::read(&sound).ok().filter(|wav| wav.starts_with(b"RIFF"));
            Ok((wav.filter(|_| output.status.success()), output))
        };
        let run = |language| run(language).map_err(|cause| Error::io(&self.program, &cause));
        let code = code_of(language)?;
        let (mut wav, mut output) = run(if code == "en" { "en-us" } else { &code })?;
        if wav.is_none() && self.model.is_none() && primary(&code) != code {
            (wav, output) = run(primary(&code))?;
        }
        wav.ok_or_else(|| {
            let said = String::from_utf8_lossy(&output.stderr);
            let reason = said.trim().lines().last().map_or(output.status.to_string(), Into::into);
            let problem = format!("{} can't speak the line in \"{code}\" ({reason})", self.name);
            Error::input(problem, "record the line, or choose another voice or language")
        })
    }
}
