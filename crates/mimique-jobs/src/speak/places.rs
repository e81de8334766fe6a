//! Where each line's result goes.

use std::collections::{HashMap, HashSet};
use std::path::{Component, Path, PathBuf};

use mimique_core::{Error, Result};

use super::lines::Line;
use crate::Format;
use crate::target::{Guard, Target, parent, resolve};

/// Why `id` can't be a file's name on every system. Slashes part it into subfolders.
pub(crate) fn flaw(id: &str) -> Option<String> {
    const DEVICES: [&str; 4] = ["con", "prn", "aux", "nul"];
    let is_device = |part: &str| {
        let name = part.split('.').next().unwrap_or(part).trim_end().to_lowercase();
        let port = name.strip_prefix("com").or(name.strip_prefix("lpt"));
        DEVICES.contains(&name.as_str())
            || port.is_some_and(|port| port.parse::<u8>().is_ok_and(|n| n < 10))
    };
    if id.is_empty() {
        Some("the line has neither an id nor a recording to be named after".into())
    } else if id.split('/').any(|part| part.trim_matches(['.', ' ']).is_empty()) {
        Some("the id would lead out of the output folder, or name a folder".into())
    } else if let Some(bad) = id.chars().find(|&c| c.is_control() || r#"<>:"\|?*"#.contains(c)) {
        Some(format!("the id has {bad:?}, which can't be in a file's name on every system"))
    } else {
        (cfg!(windows) && id.split('/').any(is_device)).then(|| "the id names a device".into())
    }
}

/// The target of each of `lines` in `folder`. A line that can't have one gets a flaw.
///
/// Recordings with the same stem stop the job. In a script, only the later row fails.
pub(crate) fn in_folder(
    lines: &mut [Line],
    folder: &Path,
    format: Format,
    guard: &mut Guard,
) -> Result<Vec<Target>> {
    let (inside, mut seen) = (resolve(folder), HashMap::new());
    let mut targets = Vec::with_capacity(lines.len());
    for line in lines {
        let target = Target::file_in(folder, line.id.as_ref(), format);
        // Names that differ only in case are one file on Windows and macOS.
        let first = seen.get(&line.id.to_lowercase()).cloned();
        let own =
            line.row.map_or_else(|| line.source.display().to_string(), |n| format!("line {n}"));
        let mut check = || {
            // A recording's name is known to work here, and can't lead anywhere.
            if let Some(problem) = flaw(&line.id).filter(|_| line.row.is_some()) {
                return Err(Error::input(problem, "use an id such as act1/guard_012"));
            }
            if let Some(first) = &first {
                let problem = format!("{first} has the same id");
                return Err(Error::input(problem, "give each line an id of its own"));
            }
            if line.id.contains('/') && !resolve(parent(&target.path)).starts_with(&inside) {
                let problem = "the id leads through a link to outside the output folder";
                return Err(Error::input(problem, "change the id, or remove the link"));
            }
            guard.claim(&target, &line.source)
        };
        if let (Some(first), None) = (&first, line.row) {
            let problem = format!(
                "{first} and {own} have the same stem, so one result would replace the other"
            );
            return Err(Error::usage(problem, "rename one, or give them ids in a script"));
        }
        let checked = check();
        line.is_placed = checked.is_ok();
        line.flaw = line.flaw.take().or(checked.err());
        seen.entry(line.id.to_lowercase()).or_insert(own);
        targets.push(target);
    }
    Ok(targets)
}

/// Removes the temporary files that a killed run left in `folder` and beside its `targets`.
pub(crate) fn sweep(folder: Option<&Path>, targets: &[Target]) {
    let folders: HashSet<_> =
        targets.iter().map(|target| parent(&target.path)).chain(folder).collect();
    let inside = folder.map(resolve).unwrap_or_default();
    let folders = folders.into_iter().filter(|folder| resolve(folder).starts_with(&inside));
    for entry in folders.flat_map(std::fs::read_dir).flatten().flatten() {
        let name = entry.file_name();
        let random = name.to_str().and_then(|name| name.strip_prefix(".mimique-"));
        if random
            .is_some_and(|random| random.len() == 6 && random.chars().all(char::is_alphanumeric))
        {
            // One that stays does no harm.
            let _ = std::fs::remove_file(entry.path());
        }
    }
}

/// The way to `file` from the folder of `clip`, with forward slashes, so that both can move together.
pub(crate) fn relative(file: &Path, clip: &Path) -> String {
    let folder_of = |path| resolve(parent(path));
    let (to, from) = (folder_of(file).join(file.file_name().unwrap_or_default()), folder_of(clip));
    let shared = to.components().zip(from.components()).take_while(|(a, b)| a == b).count();
    let up = from.components().skip(shared).map(|_| Component::ParentDir);
    // On another drive, the absolute path replaces the steps up.
    let way: PathBuf = up.chain(to.components().skip(shared)).collect();
    way.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/")
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn sound_is_found_from_the_clip() {
        assert_eq!(relative("vo/a.wav".as_ref(), "out/act1/a.json".as_ref()), "../../vo/a.wav");
        assert_eq!(relative("a.wav".as_ref(), "a.json".as_ref()), "a.wav");
    }

    proptest! {
        #![proptest_config(mimique_testkit::seeded(2000))]
        #[test]
        fn an_accepted_id_only_goes_down(id in r"[./\\:a~ \x00]{0,7}") {
            if flaw(&id).is_none() {
                let path = Target::file_in("out".as_ref(), id.as_ref(), Format::Json).path;
                prop_assert!(path.starts_with("out"));
                prop_assert!(path.components().all(|part| matches!(part, Component::Normal(_))));
            }
        }
    }
}
