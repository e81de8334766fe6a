//! Edits one node: how its links combine, and each link's source and function.

use egui::containers::menu::{MenuButton, MenuConfig};
use egui::{ComboBox, DragValue, PopupCloseBehavior, Ui};
use mimique_rig::{Link, LinkFunction, Op, Rig};

use super::{Panels, color_of, edit};
use crate::desk::Desk;
use crate::widgets::{self, field, section};

const OPS: [Op; 4] = [Op::Sum, Op::Product, Op::Min, Op::Max];

pub(super) fn op_name(op: Op) -> &'static str {
    ["sum", "product", "least", "most"][OPS.iter().position(|&own| own == op).unwrap_or(0)]
}

/// Each kind of function, as it starts.
fn kinds() -> [(&'static str, LinkFunction); 10] {
    [
        ("Linear", LinkFunction::IDENTITY),
        (
            "Clamped linear",
            LinkFunction::ClampedLinear { slope: 1.0, offset: 0.0, min: 0.0, max: 1.0 },
        ),
        ("Piecewise", LinkFunction::PiecewiseLinear(vec![[0.0, 0.0], [0.5, 1.0], [1.0, 0.0]])),
        ("Quadratic", LinkFunction::Quadratic(1.0)),
        ("Cubic", LinkFunction::Cubic(1.0)),
        ("Square root", LinkFunction::SquareRoot(1.0)),
        ("Negate", LinkFunction::Negate),
        ("Inverse", LinkFunction::Inverse),
        ("Constant", LinkFunction::Constant(1.0)),
        ("Corrective", LinkFunction::Corrective(1.0)),
    ]
}

fn kind_of(function: &LinkFunction) -> usize {
    let is_same = |own: &(_, LinkFunction)| {
        std::mem::discriminant(&own.1) == std::mem::discriminant(function)
    };
    kinds().iter().position(is_same).unwrap_or(0)
}

fn figures(number: f64) -> String {
    let decimals = if number != 0.0 && number.abs() < 0.05 { 4 } else { 2 };
    format!("{number:.decimals$}")
}

/// A word or two on what a link does.
pub(super) fn summary(function: &LinkFunction) -> String {
    match function {
        LinkFunction::Linear { slope, offset: 0.0 } => format!("× {}", figures(*slope)),
        LinkFunction::Linear { slope, offset } => format!("× {} {offset:+.2}", figures(*slope)),
        _ => kinds()[kind_of(function)].0.to_lowercase(),
    }
}

fn number(ui: &mut Ui, value: &mut f64, range: [f64; 2]) -> egui::Response {
    let field = DragValue::new(value)
        .speed(0.01)
        .min_decimals(2)
        .max_decimals(4)
        .update_while_editing(false);
    ui.add(field.range(range[0]..=range[1]).clamp_existing_to_range(false))
}

/// Shows a function's numbers, within ranges that keep it valid.
fn numbers(ui: &mut Ui, function: &mut LinkFunction) {
    const ANY: [f64; 2] = [-1e6, 1e6];
    let mut one =
        |label, value: &mut f64, range| _ = field(ui, label, |ui| number(ui, value, range));
    match function {
        LinkFunction::Linear { slope, offset } => {
            one("Slope", slope, ANY);
            one("Offset", offset, ANY);
        }
        LinkFunction::ClampedLinear { slope, offset, min, max } => {
            one("Slope", slope, ANY);
            one("Offset", offset, ANY);
            one("Lowest", min, [ANY[0], *max]);
            one("Highest", max, [*min, ANY[1]]);
        }
        LinkFunction::Quadratic(scale)
        | LinkFunction::Cubic(scale)
        | LinkFunction::SquareRoot(scale) => {
            one("Scale", scale, ANY);
        }
        LinkFunction::Constant(value) => one("Value", value, ANY),
        LinkFunction::Corrective(factor) => one("Factor", factor, ANY),
        LinkFunction::PiecewiseLinear(points) => {
            for index in 0..points.len() {
                let before = index.checked_sub(1).map_or(ANY[0], |own| points[own][0]);
                let after = points.get(index + 1).map_or(ANY[1], |own| own[0]);
                let [x, y] = &mut points[index];
                field(ui, &format!("Point {}", index + 1), |ui| {
                    number(ui, x, [before, after]).accessible_name(format!("Input {}", index + 1));
                    number(ui, y, ANY).accessible_name(format!("Output {}", index + 1));
                });
            }
            match widgets::buttons(
                ui,
                &[("Add a point", true), ("Drop the last", points.len() > 2)],
            ) {
                Some(0) => points.push(points.last().map_or([0.0; 2], |[x, y]| [x + 0.25, *y])),
                Some(_) => _ = points.pop(),
                None => {}
            }
        }
        _ => {}
    }
}

impl Panels {
    pub(super) fn links(&mut self, ui: &mut Ui, desk: &mut Desk, rig: &Rig, index: usize) {
        let (nodes, node) = (rig.graph.nodes(), &rig.graph.nodes()[index]);
        section(ui, "Node");
        ui.add(egui::Label::new(egui::RichText::new(&node.name).size(15.0)).truncate());
        let mut op = node.op;
        let names = OPS.map(|own| widgets::sentence(op_name(own)));
        let choices: Vec<_> = OPS.into_iter().zip(names.iter().map(String::as_str)).collect();
        if widgets::segments(ui, &mut op, &choices) {
            edit(desk, "change how links combine", |nodes| nodes[index].op = op);
        }

        section(ui, "Links into it");
        for (place, link) in node.links.iter().enumerate() {
            let source = &nodes[link.from];
            let is_open = self.link == Some(place);
            let row = widgets::row(
                ui,
                is_open,
                Some(color_of(source)),
                &source.name,
                &summary(&link.function),
            );
            if row.accessible_name(format!("Link from {}", source.name)).clicked() {
                self.link = (!is_open).then_some(place);
            }
            if !is_open {
                continue;
            }
            let (mut function, mut kind, all) =
                (link.function.clone(), kind_of(&link.function), kinds());
            let combo = |ui: &mut Ui| {
                ComboBox::from_id_salt("function").height(300.0).show_index(
                    ui,
                    &mut kind,
                    all.len(),
                    |own| all[own].0,
                )
            };
            field(ui, "Function", combo);
            if kind != kind_of(&function) {
                function = all[kind].1.clone();
            }
            numbers(ui, &mut function);
            if function != link.function {
                edit(desk, "edit a link", |nodes| nodes[index].links[place].function = function);
            }
            if widgets::buttons(ui, &[("Remove this link", true)]).is_some() {
                edit(desk, "remove a link", |nodes| _ = nodes[index].links.remove(place));
                self.link = None;
            }
            ui.add_space(4.0);
        }
        let config = MenuConfig::new().close_behavior(PopupCloseBehavior::CloseOnClickOutside);
        MenuButton::new("Add a link…").config(config).ui(ui, |ui| {
            ui.set_width(240.0);
            ui.set_height(250.0);
            widgets::search(ui, &mut self.source_query, "Name of its source");
            let is_listed = |&own: &usize| {
                own != index && widgets::matches(&nodes[own].name, &self.source_query)
            };
            let listed: Vec<_> = (0..nodes.len()).filter(is_listed).collect();
            widgets::list(ui, "sources", listed.len(), |ui, row| {
                let source = &nodes[listed[row]];
                let choice = widgets::row(ui, false, Some(color_of(source)), &source.name, "");
                if choice.accessible_name(format!("From {}", source.name)).clicked() {
                    let link = Link::new(listed[row], LinkFunction::IDENTITY);
                    edit(desk, "add a link", |nodes| nodes[index].links.push(link));
                    self.link = Some(node.links.len());
                    ui.close();
                }
            });
        });
    }
}
