//! The Graph tab: the face graph with its values at the playhead, and the editing of its links.

mod canvas;
mod links;

use std::sync::Arc;

use egui::Ui;
use mimique_rig::{FaceGraph, Node, Rig};

use crate::desk::Desk;
use crate::theme::{BLUE, VIOLET};
use crate::widgets;
use crate::workspace::{Drawer, Layout, Workspace};

#[derive(Default)]
pub(crate) struct Panels {
    query: String,
    /// The name of the node in the middle.
    chosen: String,
    /// Which of its links is being edited.
    link: Option<usize>,
    source_query: String,
}

fn color_of(node: &Node) -> egui::Color32 {
    if node.control.is_some() { BLUE } else { VIOLET }
}

/// Has `change` edit the graph's nodes, as one step. A graph with a loop or a bad number is refused.
fn edit(desk: &mut Desk, label: &str, change: impl FnOnce(&mut Vec<Node>)) {
    let mut nodes = desk.rig().graph.nodes().to_vec();
    change(&mut nodes);
    if let Some(graph) = desk.or_fail(FaceGraph::new(nodes)) {
        Arc::make_mut(&mut desk.edit(label).head.edit().rig).graph = graph;
    }
}

impl Panels {
    /// The node in the middle: at first, one that has links to show.
    fn node(&mut self, rig: &Rig) -> Option<usize> {
        let nodes = rig.graph.nodes();
        let linked = || nodes.iter().position(|node| node.links.len() > 1);
        let index =
            rig.graph.find(&self.chosen).or_else(linked).or((!nodes.is_empty()).then_some(0))?;
        self.chosen.clone_from(&nodes[index].name);
        Some(index)
    }

    fn choose(&mut self, name: &str) {
        (self.chosen, self.link) = (name.into(), None);
    }
}

impl Workspace for Panels {
    fn layout(&self) -> Layout {
        Layout { sidebar: true, inspector: true, drawer: Drawer::Own }
    }

    fn drawer(&mut self, ui: &mut Ui, desk: &mut Desk) {
        let rig = desk.rig();
        if let Some(node) = self.node(&rig) {
            self.canvas(ui, &rig, node, &rig.graph.evaluate(&desk.pose().0));
        }
    }

    fn sidebar(&mut self, ui: &mut Ui, desk: &mut Desk) {
        let rig = desk.rig();
        let (nodes, values) = (rig.graph.nodes(), rig.graph.evaluate(&desk.pose().0));
        widgets::search(ui, &mut self.query, "Search nodes");
        let listed: Vec<_> = (0..nodes.len())
            .filter(|&own| widgets::matches(&nodes[own].name, &self.query))
            .collect();
        if nodes.is_empty() {
            widgets::hint(ui, "This head has no face graph. Give it one in the Rig tab.");
        }
        widgets::list(ui, "nodes", listed.len(), |ui, row| {
            let (node, value) = (&nodes[listed[row]], format!("{:.2}", values[listed[row]]));
            if widgets::row(ui, node.name == self.chosen, Some(color_of(node)), &node.name, &value)
                .clicked()
            {
                self.choose(&node.name);
            }
        });
    }

    fn inspector(&mut self, ui: &mut Ui, desk: &mut Desk) {
        let rig = desk.rig();
        if let Some(node) = self.node(&rig) {
            self.links(ui, desk, &rig, node);
        }
    }
}
