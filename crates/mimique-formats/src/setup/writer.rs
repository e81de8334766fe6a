//! Writes all that a rig holds beyond its shapes as a setup file that a person can edit.

mod look;

use std::collections::BTreeMap;

use glam::DVec3;
use mimique_mesh::SurfacePoint;
use mimique_rig::{Alias, Drive, Eyeball, Link, LinkFunction, Node, Op, Relaxation, Rig, Station};
use toml::Value;

use super::VERSION;
use super::places::memory_from_file;
use crate::description::graph::{FunctionRecord, op_name};
use crate::description::{joint_names, shape_names};
use crate::look::Store;

/// Whether the rig's materials hold what a material library can't.
pub(super) fn says_more_of_materials(rig: &Rig) -> bool {
    let mut file = Writer { rig, text: String::new() };
    file.materials(&mut Store::new("".as_ref(), ""));
    !file.text.is_empty()
}

/// The whole file, for meshes that have a material library or none. Its maps go in `store`.
pub(crate) fn text(rig: &Rig, has_library: bool, store: &mut Store) -> String {
    let nodes = rig.graph.nodes();
    let mut file = Writer { rig, text: String::new() };
    file.text += &format!(
        "# A Mimique rig setup. Lengths are in the rig's own units and axes.\n\
         version = {VERSION}\n\
         # This file states the whole face graph, so the names of shapes imply nothing.\n\
         reset = true\n"
    );
    file.section("[nodes]", nodes.iter().map(|n| field(&n.name, node(n, nodes))));
    let shapes = shape_names(rig).into_iter().zip(&rig.shapes);
    let moved = shapes.filter(|(name, shape)| *name != nodes[shape.node].name);
    file.section("[shapes]", moved.map(|(name, s)| field(&name, quoted(&nodes[s.node].name))));
    file.names();
    file.anatomy();
    file.relaxations();
    if has_library {
        file.materials(store);
    }
    file.fur(store);
    file.joints();
    if let Some(map) = rig.phonemes.as_ref().and_then(|text| text.parse::<toml::Table>().ok()) {
        let section = toml::Table::from_iter([("phonemes".to_owned(), Value::Table(map))]);
        file.text += &format!("\n{section}");
    }
    file.text
}

/// A basic string on one line, which may also serve as a key.
pub fn quoted(text: &str) -> String {
    // JSON's escapes are TOML's, except that it leaves the delete character bare.
    serde_json::Value::from(text).to_string().replace('\u{7f}', "\\u007f")
}

pub fn field(key: &str, value: impl std::fmt::Display) -> String {
    let bare =
        !key.is_empty() && key.bytes().all(|b| b.is_ascii_alphanumeric() || b"_-".contains(&b));
    format!("{} = {value}", if bare { key.to_owned() } else { quoted(key) })
}

pub fn table(fields: Vec<String>) -> String {
    if fields.is_empty() { "{}".to_owned() } else { format!("{{ {} }}", fields.join(", ")) }
}

pub fn list(items: impl IntoIterator<Item = impl ToString>) -> String {
    format!("[{}]", items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", "))
}

/// A list with a line for each item.
pub fn tall_list(items: impl Iterator<Item = String>) -> String {
    format!("[\n{}]", items.map(|item| format!("  {item},\n")).collect::<String>())
}

pub fn number(value: f64) -> String {
    // Adding zero turns −0 into 0. Large whole numbers would overflow TOML's integers.
    if value.abs() < 1e15 { (value + 0.0).to_string() } else { format!("{value:e}") }
}

/// The shortest decimal near `value` that `reads_back` accepts: 25, not 24.999999999999996.
fn shortest(value: f64, reads_back: impl Fn(f64) -> bool) -> String {
    let rounded = (0..17).filter_map(|digits| format!("{value:.digits$e}").parse().ok());
    let mut candidates = rounded.chain([value.next_down(), value.next_up()]);
    number(candidates.find(|&candidate| reads_back(candidate)).unwrap_or(value))
}

fn single(value: f32) -> String {
    shortest(value.into(), |typed| typed as f32 == value)
}

fn link(link: &Link, nodes: &[Node]) -> String {
    let from = quoted(&nodes[link.from].name);
    if link.function == LinkFunction::IDENTITY {
        return from;
    }
    let record = toml::Table::try_from(FunctionRecord::of(&link.function));
    let mut record = record.expect("a link function is a table of numbers");
    let kind = record.remove("function").map(|kind| field("function", kind));
    let numbers = record.iter().map(|(key, value): (_, &Value)| field(key, value));
    table([field("from", from)].into_iter().chain(kind).chain(numbers).collect())
}

fn node(node: &Node, nodes: &[Node]) -> String {
    let links = (!node.links.is_empty()).then(|| list(node.links.iter().map(|l| link(l, nodes))));
    let is_control = node.control.is_some();
    let fields = [
        ("control", (is_control == links.is_some()).then(|| is_control.to_string())),
        ("min", (node.min != 0.0).then(|| number(node.min))),
        ("max", (node.max != 1.0).then(|| number(node.max))),
        ("default", node.control.filter(|c| c.default != 0.0).map(|c| number(c.default))),
        ("solved", node.control.filter(|c| !c.solved).map(|c| c.solved.to_string())),
        ("op", (node.op != Op::Sum).then(|| quoted(op_name(node.op)))),
        ("links", links),
    ];
    table(fields.into_iter().filter_map(|(key, value)| Some(field(key, value?))).collect())
}

fn span(first: u32, last: u32) -> String {
    if first == last { first.to_string() } else { quoted(&format!("{first}-{last}")) }
}

fn vertices(indices: &[u32]) -> String {
    list(indices.chunk_by(|a, b| a + 1 == *b).map(|run| span(run[0], run[run.len() - 1])))
}

/// A line for each run of consecutive vertices with one weight.
pub fn weight_lines(weights: &[(u32, f32)]) -> impl Iterator<Item = String> {
    let runs = weights.chunk_by(|a, b| a.0 + 1 == b.0 && a.1 == b.1);
    runs.map(|run| format!("{} = {}", span(run[0].0, run[run.len() - 1].0), single(run[0].1)))
}

pub fn point(point: &SurfacePoint) -> String {
    if *point == SurfacePoint::vertex(point.vertices[0]) {
        return point.vertices[0].to_string();
    }
    let weights = list(point.weights.map(single));
    table(vec![field("vertices", list(point.vertices)), field("weights", weights)])
}

fn station(station: &Station) -> String {
    if let ([upper], [lower]) = (&station.upper[..], &station.lower[..]) {
        return list([upper, lower].map(point));
    }
    table(vec![
        field("upper", list(station.upper.iter().map(point))),
        field("lower", list(station.lower.iter().map(point))),
        field("contact", list(station.contact)),
    ])
}

struct Writer<'a> {
    rig: &'a Rig,
    text: String,
}

impl Writer<'_> {
    /// Appends `lines` under `heading`, if there are any.
    fn section(&mut self, heading: &str, lines: impl IntoIterator<Item = String>) {
        let body: String = lines.into_iter().map(|line| line + "\n").collect();
        if !body.is_empty() {
            self.text += &format!("\n{heading}\n{body}");
        }
    }

    fn in_file_axes(&self, vector: DVec3) -> [f64; 3] {
        (memory_from_file(self.rig.space.axes).transpose() * vector).into()
    }

    /// A length, which need only come back to single precision if it is `coarse`.
    fn length(&self, meters: f64, coarse: bool) -> String {
        let unit = self.rig.space.units.meters();
        shortest(meters / unit, |typed| {
            typed * unit == meters || coarse && (typed * unit) as f32 == meters as f32
        })
    }

    fn position(&self, position: DVec3, coarse: bool) -> String {
        list(self.in_file_axes(position).map(|meters| self.length(meters, coarse)))
    }

    fn names(&mut self) {
        let graph = &self.rig.graph;
        let is_live = |alias: &Alias| {
            graph.find(&alias.control).is_some_and(|node| graph.control_index(node).is_some())
        };
        let mut names: Vec<(&str, Vec<(&str, f64)>)> = Vec::new();
        for alias in &self.rig.aliases {
            let targets = slot(&mut names, &alias.name);
            if is_live(alias) {
                *slot(targets, &alias.control) += alias.weight;
            }
        }
        let line = |(name, targets): (&str, Vec<(&str, f64)>)| match targets[..] {
            [(control, 1.0)] => field(name, quoted(control)),
            _ => field(name, table(targets.iter().map(|t| field(t.0, number(t.1))).collect())),
        };
        self.section("[names]", names.into_iter().map(line));
    }

    fn eyeball(&self, eye: &Eyeball) -> String {
        table(vec![
            field("vertices", vertices(&eye.vertices)),
            field("center", self.position(eye.center.as_dvec3(), true)),
            field("radius", self.length(eye.radius.into(), true)),
        ])
    }

    fn anatomy(&mut self) {
        let anatomy = &self.rig.anatomy;
        let pieces = anatomy.rigid_pieces.iter().map(|piece| vertices(piece));
        let lines = [
            anatomy.left_eye.as_ref().map(|eye| field("left_eye", self.eyeball(eye))),
            anatomy.right_eye.as_ref().map(|eye| field("right_eye", self.eyeball(eye))),
            (!anatomy.jaw.is_empty()).then(|| field("jaw", vertices(&anatomy.jaw))),
            (pieces.len() > 0).then(|| field("rigid_pieces", tall_list(pieces))),
        ];
        self.section("[anatomy]", lines.into_iter().flatten());
        for closure in &anatomy.closures {
            let direction = self.in_file_axes(closure.direction.as_dvec3());
            let lines = [
                field("direction", list(direction.map(|part| single(part as f32)))),
                field("pairs", tall_list(closure.stations.iter().map(station))),
            ];
            self.section(&format!("[[anatomy.{}]]", closure.kind.name()), lines);
        }
    }

    fn relaxations(&mut self) {
        for Relaxation { name, node, vertices, weights, options, .. } in &self.rig.relaxations {
            let heading = format!("relaxations.{}", quoted(name));
            let lines = [
                field("from", quoted(&self.rig.graph.nodes()[*node].name)),
                field("iterations", options.iterations),
                field("amount", number(options.amount)),
                field("rest_influence", number(options.rest_influence)),
                field("volume", number(options.volume)),
            ];
            let no_mask = vertices.is_empty().then(|| field("mask", "[]"));
            self.section(&format!("[{heading}]"), lines.into_iter().chain(no_mask));
            let mask: Vec<_> = vertices.iter().copied().zip(weights.iter().copied()).collect();
            self.section(&format!("[{heading}.mask]"), weight_lines(&mask));
        }
    }

    fn drive(&self, drive: &Drive) -> String {
        let degrees =
            |angle: f64| shortest(angle.to_degrees(), |typed| typed.to_radians() == angle);
        let mut fields = vec![field("from", quoted(&self.rig.graph.nodes()[drive.node].name))];
        let rotation = self.in_file_axes(drive.rotation);
        match rotation.iter().filter(|&&angle| angle != 0.0).count() {
            0 if drive.translation != DVec3::ZERO => {}
            0 | 1 => fields.push(field("rotate", list(rotation.map(degrees)))),
            _ => {
                let angle = drive.rotation.length();
                fields.push(field("axis", list(rotation.map(|part| number(part / angle)))));
                fields.push(field("angle", degrees(angle)));
            }
        }
        if drive.translation != DVec3::ZERO {
            fields.push(field("translate", self.position(drive.translation, false)));
        }
        table(fields)
    }

    /// The joints that move. The others have no effect on a pose.
    fn joints(&mut self) {
        let (rig, names) = (self.rig, joint_names(self.rig));
        let movers = rig.skeleton.movers();
        let mut skins = vec![BTreeMap::new(); names.len()];
        for vertex in 0..rig.mesh.points.len() {
            for &(joint, weight) in rig.skeleton.skin.of(vertex) {
                *skins[joint as usize].entry(vertex as u32).or_insert(0.0) += weight;
            }
        }
        for (index, joint) in rig.skeleton.joints.iter().enumerate() {
            if movers[index].is_none() {
                continue;
            }
            let parent = joint.parent.filter(|&parent| movers[parent].is_some());
            let lines = [
                parent.map(|parent| field("parent", quoted(&names[parent]))),
                Some(field("pivot", self.position(joint.pivot, false))),
                Some(field("drives", tall_list(joint.drives.iter().map(|d| self.drive(d))))),
            ];
            let name = quoted(&names[index]);
            self.section(&format!("[joints.{name}]"), lines.into_iter().flatten());
            let weights: Vec<(u32, f32)> = std::mem::take(&mut skins[index]).into_iter().collect();
            self.section(&format!("[joints.{name}.skin]"), weight_lines(&weights));
        }
    }
}

/// The value under `key` in a list that keeps its order, made if it is absent.
fn slot<'l, 'k, T: Default>(list: &'l mut Vec<(&'k str, T)>, key: &'k str) -> &'l mut T {
    let index = list.iter().position(|pair| pair.0 == key).unwrap_or_else(|| {
        list.push((key, T::default()));
        list.len() - 1
    });
    &mut list[index].1
}
