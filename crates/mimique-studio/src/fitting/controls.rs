//! The list of controls, coloured by how each gets its values.

use egui::{Color32, RichText, Ui};
use mimique_jobs::session::fitting::{self, Role};

use super::part::Fitting;
use super::solver::Answer;
use super::{adjust, edit};
use crate::desk::Desk;
use crate::theme::{self, GREEN, TEXT, VIOLET};
use crate::widgets;

const ROLES: [Role; 4] = [Role::Fitted, Role::Excluded, Role::Regularized, Role::Gaze];

fn color(role: Role) -> Color32 {
    match role {
        Role::Excluded => Color32::from_gray(96),
        Role::Regularized => GREEN,
        Role::Gaze => VIOLET,
        _ => TEXT,
    }
}

/// The list, and the controls that are chosen in it.
#[derive(Default)]
pub(super) struct List {
    query: String,
    /// By name, since the rig may change. The last was clicked last.
    chosen: Vec<String>,
}

impl List {
    pub fn show(&mut self, ui: &mut Ui, desk: &mut Desk, answer: Option<&Answer>) {
        let rig = desk.rig();
        let names: Vec<&str> = rig.graph.controls().map(|node| &*node.name).collect();
        let roles = roles(desk, answer);
        let chosen: Vec<usize> = self
            .chosen
            .iter()
            .filter_map(|name| names.iter().position(|own| own == name))
            .collect();
        widgets::section(ui, "Controls");
        widgets::search(ui, &mut self.query, "Search controls");
        widgets::footer(ui, "roles", |ui| {
            editor(ui, desk, &chosen, &roles);
            legend(ui, &roles);
        });
        let shown: Vec<usize> = (0..names.len())
            .filter(|&at| {
                widgets::matches(&format!("{} {}", names[at], roles[at].name()), &self.query)
            })
            .collect();
        widgets::list(ui, "fitted controls", shown.len(), |ui, place| {
            let (control, role) = (shown[place], roles[shown[place]]);
            let value = answer.map(|answer| format!("{:.2}", answer.fit.controls[control] + 0.0));
            let word = (role != Role::Fitted).then(|| role.name().to_owned());
            let detail = word.into_iter().chain(value).collect::<Vec<_>>().join("  ");
            let is_chosen = chosen.contains(&control);
            if widgets::row(ui, is_chosen, Some(color(role)), names[control], &detail).clicked() {
                let keys = ui.input(|input| input.modifiers);
                let last = chosen.last().and_then(|last| shown.iter().position(|own| own == last));
                let from = last.filter(|_| keys.shift).unwrap_or(place);
                let run = &shown[from.min(place)..=from.max(place)];
                let stays = |name: &String| !run.iter().any(|&at| names[at] == name);
                self.chosen.retain(|name| (keys.command || keys.shift) && stays(name));
                if !(keys.command && is_chosen) {
                    self.chosen.extend(run.iter().map(|&at| names[at].to_owned()));
                }
            }
        });
    }
}

/// The role of each control. The lists answer at once, and only a solve knows the gaze's.
fn roles(desk: &Desk, answer: Option<&Answer>) -> Vec<Role> {
    let work = desk.work();
    let mut roles = fitting::roles(&work.rig().graph, &work.fitting.recipe().options);
    let solved = Fitting::current(work).map(|solved| &solved.roles);
    let found = solved.or(answer.map(|answer| &answer.fit.roles));
    for (role, &found) in roles.iter_mut().zip(found.into_iter().flatten()) {
        if found == Role::Gaze && *role != Role::Excluded {
            *role = found;
        }
    }
    roles
}

fn legend(ui: &mut Ui, roles: &[Role]) {
    ui.horizontal_wrapped(|ui| {
        ui.spacing_mut().interact_size.y = 14.0;
        for role in ROLES {
            let count = roles.iter().filter(|&&own| own == role).count();
            if count > 0 {
                let ink = if role == Role::Excluded { theme::FAINT } else { color(role) };
                let words = RichText::new(format!("{count} {}", role.name())).font(theme::small());
                ui.add(egui::Label::new(words.color(ink)).extend());
            }
        }
    });
}

/// Changes the roles of the `chosen` controls.
fn editor(ui: &mut Ui, desk: &mut Desk, chosen: &[usize], roles: &[Role]) {
    let (Some(&last), rig) = (chosen.last(), desk.rig()) else {
        widgets::hint(ui, "Click a control to change its role.");
        return;
    };
    let is_shared = chosen.iter().all(|&control| roles[control] == roles[last]);
    let shown = if roles[last] == Role::Gaze { Role::Fitted } else { roles[last] };
    let mut role = is_shared.then_some(shown);
    let choices = [
        (Some(Role::Fitted), "Use"),
        (Some(Role::Regularized), "Regularise"),
        (Some(Role::Excluded), "Exclude"),
    ];
    if widgets::segments(ui, &mut role, &choices)
        && let Some(role) = role
    {
        let options = &mut edit(desk, "change a control's role").options;
        chosen.iter().for_each(|&control| fitting::set_role(&rig.graph, options, control, role));
    }
    if role == Some(Role::Regularized) {
        adjust(desk, "change a control's pull", |recipe| {
            let options = &mut recipe.options;
            let mut pull = fitting::pull(&rig.graph, options, last);
            let help = "At 1, a typical control goes only half way to the take";
            let slider = widgets::slider(ui, "Pull to zero", &mut pull, 0.01..=2.01, "");
            if slider.on_hover_text(help).changed() {
                chosen.iter().for_each(|&own| fitting::set_pull(&rig.graph, options, own, pull));
            }
        });
    }
}
