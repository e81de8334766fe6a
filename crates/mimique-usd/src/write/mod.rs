//! Writes USDA, or USDA and its textures in a USDZ package.
//!
//! A rig's meshes keep the artist's vertex order, with a plain blend shape for each of its shapes.

mod material;
mod mesh;
mod package;
mod rig;
mod skeleton;
mod take;
mod tree;

use std::fmt::{Display, Write};

use glam::Vec3;
use mimique_rig::{Axes, FileSpace, Rate};

pub use rig::write_rig;
pub use take::write_take;

/// The prim that holds all others, unless the source has one of its own.
const ROOT: &str = "/Character";

/// USD has no word for a head that faces backwards, so such a one is turned round.
fn file_space(space: FileSpace) -> FileSpace {
    FileSpace::new(space.units, if space.axes == Axes::ZUp { Axes::ZUp } else { Axes::YUp })
}

/// Indented USDA.
#[derive(Default)]
struct Text {
    text: String,
    depth: usize,
}

impl Text {
    /// The start of a layer whose samples, if it has any, run at a rate between two time codes.
    fn layer(root: &str, space: FileSpace, animation: Option<(Rate, [f64; 2])>) -> Self {
        let mut text = Self::default();
        text.line("#usda 1.0");
        text.line("(");
        text.depth = 1;
        text.line(format_args!("defaultPrim = \"{}\"", &root[1..]));
        text.line("doc = \"Written by Mimique\"");
        text.line(format_args!("metersPerUnit = {}", space.units.meters()));
        text.line(format_args!("upAxis = \"{}\"", if space.axes == Axes::ZUp { 'Z' } else { 'Y' }));
        if let Some((rate, [start, end])) = animation {
            text.line(format_args!("startTimeCode = {start}"));
            text.line(format_args!("endTimeCode = {end}"));
            text.line(format_args!("framesPerSecond = {}", rate.fps()));
            text.line(format_args!("timeCodesPerSecond = {}", rate.fps()));
        }
        text.depth = 0;
        text.line(")");
        text
    }

    fn line(&mut self, line: impl Display) {
        _ = writeln!(self.text, "{:indent$}{line}", "", indent = 4 * self.depth);
    }

    /// Starts a prim with these API schemas.
    fn open(&mut self, kind: &str, name: &str, schemas: &[&str]) {
        self.text.push('\n');
        match schemas {
            [] => self.line(format_args!("def {kind} \"{name}\"")),
            _ => {
                self.line(format_args!("def {kind} \"{name}\" (prepend apiSchemas = {schemas:?})"))
            }
        }
        self.block("");
    }

    /// Starts braces after `opening`.
    fn block(&mut self, opening: impl Display) {
        self.line(format_args!("{opening}{{"));
        self.depth += 1;
    }

    fn close(&mut self) {
        self.depth -= 1;
        self.line("}");
    }

    /// Notes `name`, unless the prim's `identifier` spells it.
    fn spelling(&mut self, name: &str, identifier: &str) {
        if name != identifier {
            self.line(format_args!(
                "custom uniform string mimique:name = {}",
                crate::names::quoted(name)
            ));
        }
    }

    /// Hands over what it has so far.
    fn drain(&mut self) -> String {
        std::mem::take(&mut self.text)
    }
}

/// `items` in brackets.
fn list<T: Display>(items: impl IntoIterator<Item = T>) -> String {
    let mut text = String::from('[');
    for (index, item) in items.into_iter().enumerate() {
        _ = write!(text, "{}{item}", if index == 0 { "" } else { ", " });
    }
    text + "]"
}

/// Numbers in parentheses, each with the fewest digits that give it back.
struct Tuple<T, const N: usize>([T; N]);

impl<T: Display, const N: usize> Display for Tuple<T, N> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        for (index, number) in self.0.iter().enumerate() {
            f.write_str(if index == 0 { "(" } else { ", " })?;
            number.fmt(f)?;
        }
        f.write_str(")")
    }
}

fn vectors(vectors: impl IntoIterator<Item = Vec3>) -> String {
    list(vectors.into_iter().map(|vector| Tuple((vector + Vec3::ZERO).to_array())))
}

/// The `extent` of `points`.
fn extent(points: impl IntoIterator<Item = Vec3>) -> String {
    vectors(
        mimique_mesh::Bounds::of(points).map_or([Vec3::ZERO; 2], |bounds| [bounds.min, bounds.max]),
    )
}
