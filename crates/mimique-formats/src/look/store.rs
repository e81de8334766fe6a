//! A folder of maps beside a text file that refers to them.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use mimique_core::{Result, WarningKind, Warnings};
use mimique_mesh::Image;
use rayon::prelude::*;

use super::images;
use crate::output::write_file;

/// Names the files that a material library or a setup refers to, and writes them last.
pub(crate) struct Store {
    /// The folder of the text file.
    home: PathBuf,
    /// The folder inside it that gets the files.
    folder: String,
    taken: HashSet<String>,
    /// Each image by its path from `home`.
    images: Vec<(String, Image)>,
    paths: HashMap<usize, String>,
    texts: Vec<(String, String)>,
}

impl Store {
    pub fn new(home: &Path, folder: &str) -> Self {
        let (taken, images, paths, texts) = Default::default();
        Self { home: home.into(), folder: plain(folder), taken, images, paths, texts }
    }

    fn claim(&mut self, name: &str, extension: &str) -> String {
        let number = |n| if n == 1 { String::new() } else { format!("_{n}") };
        let path = |n| format!("{}/{}{}.{extension}", self.folder, plain(name), number(n));
        let free = (1..).map(path).find(|path| !self.taken.contains(&path.to_lowercase()));
        let path = free.expect("there is always another number");
        self.taken.insert(path.to_lowercase());
        path
    }

    /// The path of `image`, which is the map `key` of `owner`.
    pub fn image(&mut self, owner: &str, key: &str, image: &Image) -> String {
        if !self.paths.contains_key(&image.id()) {
            // A generated map has a name that says what it shows, and may serve many owners.
            let is_word = |c: char| c.is_ascii_lowercase() || c == '_';
            let name = match image.file().is_none()
                && image.name().contains('_')
                && image.name().chars().all(is_word)
            {
                true => image.name().into(),
                false => format!("{owner}_{}", key.trim_end_matches("_map")),
            };
            let path = self.claim(&name, if images::is_jpeg(image) { "jpg" } else { "png" });
            self.images.push((path.clone(), image.clone()));
            self.paths.insert(image.id(), path);
        }
        self.paths[&image.id()].clone()
    }

    /// The image that was given this `path`.
    pub fn find(&self, path: &str) -> Option<Image> {
        self.images.iter().find(|pair| pair.0 == path).map(|pair| pair.1.clone())
    }

    /// The path of a new file of `text`.
    pub fn text(&mut self, name: &str, extension: &str, text: String) -> String {
        let path = self.claim(name, extension);
        self.texts.push((path.clone(), text));
        path
    }

    pub fn write(self, warnings: &mut Warnings) -> Result<()> {
        // Maps that generate themselves use all threads, so they must be made before the loop.
        let is_sound = |(path, image): &&(String, Image)| match image.file() {
            Some(_) => true,
            None => (image.bitmap().map(drop))
                .inspect_err(|reason| {
                    let message = format!("\"{path}\" is left out: {}: {reason}", image.name());
                    warnings.push(WarningKind::Missing, message);
                })
                .is_ok(),
        };
        let sound: Vec<_> = self.images.iter().filter(is_sound).collect();
        let put = |path: &str, bytes: &[u8]| write_file(&self.home.join(path), |o| o.put(bytes));
        let files: Vec<_> = sound.par_iter().map(|pair| images::encoded(&pair.1)).collect();
        for ((path, _), file) in sound.into_iter().zip(files) {
            match file {
                Ok(bytes) => put(path, &bytes)?,
                Err(why) => {
                    warnings.push(WarningKind::Missing, format!("\"{path}\" is left out: {why}"))
                }
            }
        }
        self.texts.iter().try_for_each(|(path, text)| put(path, text.as_bytes()))
    }
}

/// `name` in characters that every file system and every format takes.
fn plain(name: &str) -> String {
    let name = name.trim_start_matches(['-', '.']).chars().take(60);
    name.map(|c| if c.is_alphanumeric() || c == '-' { c } else { '_' }).collect()
}
