//! Command lines for the user to copy.

use egui::Ui;
use mimique_jobs::Settings;
use mimique_rig::Axes;

use crate::widgets::quoted;

/// The flags that make a command read its files as the studio did, with their values.
pub(crate) fn reading(settings: &Settings) -> Vec<(&'static str, String)> {
    let up = |axes: Axes| match axes {
        Axes::ZUp => "z",
        Axes::YUpFacingBack => "y-back",
        _ => "y",
    };
    let mut flags = Vec::new();
    flags.extend(settings.units.map(|units| ("--units", units.symbol().into())));
    flags.extend(settings.axes.map(|axes| ("--up", up(axes).into())));
    flags.extend(settings.setup.iter().map(|path| ("--setup", path.to_string_lossy().into())));
    flags.extend((!settings.objects.is_empty()).then(|| ("--object", settings.objects.join(","))));
    flags
}

/// A button that copies `words`, with those that a shell would split in quotes.
pub(crate) fn button(ui: &mut Ui, words: &[&str]) {
    let line = words.iter().map(|word| quoted(word)).collect::<Vec<_>>().join(" ");
    let button = egui::Button::new("Copy the command line");
    let copy = ui.add_sized([ui.available_width(), crate::theme::ROW], button);
    if copy.on_hover_text(&line).clicked() {
        ui.ctx().copy_text(line);
    }
}

#[cfg(test)]
mod tests {
    use mimique_rig::Units;

    use super::*;

    #[test]
    fn only_the_reading_flags_that_were_given_are_repeated() {
        let mut settings = Settings::default();
        assert_eq!(reading(&settings), []);
        (settings.units, settings.axes) = (Some(Units::Centimeters), Some(Axes::YUpFacingBack));
        settings.objects = vec!["Head".into(), "Teeth*".into()];
        let flags = [("--units", "cm"), ("--up", "y-back"), ("--object", "Head,Teeth*")];
        assert_eq!(reading(&settings), flags.map(|(flag, value)| (flag, value.into())));
    }
}
