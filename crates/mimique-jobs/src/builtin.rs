//! The heads and the clips that `builtin:` names.

use std::path::Path;

use mimique_core::{Error, Result, suggest};
use mimique_formats::space::SpaceHint;
use mimique_rig::{Clip, FileSpace, Rig};

use crate::Runner;
use crate::content::builtin_name;

/// The macaque's display of this name.
pub(crate) fn display(name: &str) -> Result<Clip> {
    mimique_heads::macaque_display(name).ok_or_else(|| {
        let advice = suggest(name, mimique_heads::MACAQUE_DISPLAYS);
        Error::input("there is no built-in clip of this name", advice)
    })
}

impl Runner {
    pub(crate) fn builtin(&mut self, path: &Path, hint: SpaceHint) -> Result<Rig> {
        let mut rig = match builtin_name(path) {
            Some("macaque") => mimique_heads::macaque(),
            Some("human") => mimique_heads::human(self.asset(&crate::assets::HUMAN)?)?,
            _ => {
                let advice = "use builtin:human, builtin:macaque or a rig of your own";
                return Err(Error::input("there is no built-in head of this name", advice));
            }
        };
        // Its size is fixed, so a hint can only be about the files that are made from it.
        let FileSpace { units, axes, .. } = rig.space;
        rig.space = FileSpace::new(hint.units.unwrap_or(units), hint.axes.unwrap_or(axes));
        Ok(rig)
    }
}
