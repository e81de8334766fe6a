//! The studio's colours, sizes and type.

use egui::{Color32, Context, CornerRadius, FontId, Frame, Margin, Stroke, TextStyle, Theme, vec2};

const fn rgb(code: u32) -> Color32 {
    Color32::from_rgb((code >> 16) as u8, (code >> 8) as u8, code as u8)
}

/// Behind plots, lists and text fields.
pub const WELL: Color32 = rgb(0x14161a);
/// Behind the bars at the top and the bottom.
pub const BAR: Color32 = rgb(0x191b20);
/// Behind panels.
pub const PANEL: Color32 = rgb(0x202329);
/// Buttons and rails.
pub const RAISED: Color32 = rgb(0x30343d);
/// Borders and grids.
pub const LINE: Color32 = rgb(0x343942);
/// Text.
pub const TEXT: Color32 = rgb(0xdfe2e8);
/// Text that matters less.
pub const FAINT: Color32 = rgb(0x979eab);
/// The playhead, the main button, and what the artist owns.
pub const ACCENT: Color32 = rgb(0xf0a05a);
/// Behind what is selected.
pub const SELECTED: Color32 = rgb(0x4a3d33);
/// What the analysis owns.
pub const BLUE: Color32 = rgb(0x6cb2f0);
/// What is well.
pub const GREEN: Color32 = rgb(0x72cf96);
/// A warning.
pub const YELLOW: Color32 = rgb(0xe8cb62);
/// A failure.
pub const RED: Color32 = rgb(0xf07878);
/// One more that stands apart from the others.
pub const VIOLET: Color32 = rgb(0xb99af5);
/// The viewport's backdrop, at the top and at the bottom.
pub(crate) const BACKDROP: [Color32; 2] = [rgb(0x32363f), rgb(0x1a1c21)];

/// The first width of the left panel, which is also that of the timeline's labels.
pub const SIDEBAR: f32 = 252.0;
/// The first width of the right panel.
pub const INSPECTOR: f32 = 288.0;
/// The height of a button or of a row in a list.
pub const ROW: f32 = 22.0;

/// The type of captions and scales.
pub fn small() -> FontId {
    FontId::proportional(11.5)
}

/// The type of everything else.
pub fn body() -> FontId {
    FontId::proportional(13.5)
}

/// A colour for the curve or the pair with this number.
pub fn series(index: usize) -> Color32 {
    const SERIES: [Color32; 8] =
        [BLUE, GREEN, VIOLET, RED, YELLOW, rgb(0x5fd3d0), rgb(0xf096c8), rgb(0xb4d06a)];
    SERIES[index % SERIES.len()]
}

/// The linear colour that shows as `color`, for painting vertices.
pub fn linear(color: Color32) -> [f32; 3] {
    let [red, green, blue, _] = egui::Rgba::from(color).to_array();
    [red, green, blue]
}

pub(crate) fn panel(fill: Color32, across: i8, down: i8) -> Frame {
    Frame::new().fill(fill).inner_margin(Margin::symmetric(across, down))
}

pub(crate) fn apply(context: &Context) {
    context.set_theme(Theme::Dark);
    // A drag must end typing too, or Ctrl+Z would go to the last search field.
    context.options_mut(|options| {
        options.input_options.surrender_focus_on = egui::SurrenderFocusOn::Presses
    });
    context.style_mut_of(Theme::Dark, |style| {
        style.text_styles.extend([
            (TextStyle::Small, small()),
            (TextStyle::Body, body()),
            (TextStyle::Button, body()),
            (TextStyle::Heading, FontId::proportional(17.0)),
            (TextStyle::Monospace, FontId::monospace(12.0)),
        ]);
        style.interaction.selectable_labels = false;
        let spacing = &mut style.spacing;
        (spacing.item_spacing, spacing.button_padding) = (vec2(6.0, 5.0), vec2(9.0, 3.0));
        (spacing.interact_size, spacing.slider_rail_height) = (vec2(40.0, ROW), 4.0);
        (spacing.window_margin, spacing.menu_margin) = (Margin::same(14), Margin::same(6));

        let visuals = &mut style.visuals;
        (visuals.panel_fill, visuals.window_fill, visuals.extreme_bg_color) = (PANEL, PANEL, WELL);
        (visuals.warn_fg_color, visuals.error_fg_color) = (YELLOW, RED);
        (visuals.weak_text_color, visuals.hyperlink_color) = (Some(FAINT), BLUE);
        visuals.window_stroke = Stroke::new(1.0, LINE);
        visuals.window_corner_radius = CornerRadius::same(8);
        visuals.selection.bg_fill = SELECTED;
        visuals.selection.stroke = Stroke::new(1.0, ACCENT);
        visuals.text_cursor.stroke.color = ACCENT;
        visuals.slider_trailing_fill = true;
        let widgets = &mut visuals.widgets;
        let states = [
            (&mut widgets.noninteractive, PANEL, TEXT),
            (&mut widgets.inactive, RAISED, TEXT),
            (&mut widgets.hovered, rgb(0x3d424d), Color32::WHITE),
            (&mut widgets.active, rgb(0x474d5a), Color32::WHITE),
            (&mut widgets.open, rgb(0x3d424d), TEXT),
        ];
        for (state, fill, text) in states {
            (state.bg_fill, state.weak_bg_fill, state.fg_stroke.color) = (fill, fill, text);
            (state.corner_radius, state.expansion) = (CornerRadius::same(4), 0.0);
            state.bg_stroke = Stroke::NONE;
        }
        widgets.noninteractive.bg_stroke = Stroke::new(1.0, LINE);
    });
}
