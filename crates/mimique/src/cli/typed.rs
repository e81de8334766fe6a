//! Tells flags that were typed from those left at their defaults, which a settings file outranks.

use clap::parser::ValueSource;
use clap::{ArgMatches, Command};

/// Each flag that has a value, and whether the user typed it.
pub struct Typed(Vec<(String, bool)>);

impl Typed {
    /// Gives `setting` the `value` of a flag with a default, if that was typed.
    pub fn set<T>(&self, flag: &str, setting: &mut T, value: T) {
        let found = self.0.iter().find(|known| known.0 == flag);
        if found.expect("a flag with a default always has a value").1 {
            *setting = value;
        }
    }
}

/// Gives `setting` the items of a flag, if it has any.
pub fn replace_list<T>(setting: &mut Vec<T>, items: Vec<T>) {
    if !items.is_empty() {
        *setting = items;
    }
}

impl clap::FromArgMatches for Typed {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let is_typed = |id: &str| matches.value_source(id) == Some(ValueSource::CommandLine);
        Ok(Self(matches.ids().map(|id| (id.to_string(), is_typed(id.as_str()))).collect()))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|typed| *self = typed)
    }
}

impl clap::Args for Typed {
    fn augment_args(command: Command) -> Command {
        command
    }

    fn augment_args_for_update(command: Command) -> Command {
        command
    }
}
