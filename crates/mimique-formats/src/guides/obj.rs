//! OBJ's polylines (`l`) and its Bézier and B-spline curves (`curv`).

use glam::{DVec4, Vec3};
use mimique_core::{Error, Result};

use super::spline;
use crate::obj::number;

/// The highest degree that the format allows.
const MOST_DEGREE: usize = 20;

pub(super) fn parse(text: &str) -> Result<Vec<Vec<Vec3>>> {
    let (mut parser, mut statement, mut last) = (Parser::default(), String::new(), 0);
    for (line, physical) in (1..).zip(text.lines()) {
        let physical = physical.split('#').next().unwrap_or_default().trim_ascii();
        let head = physical.strip_suffix('\\');
        statement.extend([head.unwrap_or(physical), " "]);
        if head.is_none() {
            parser.statement(&statement).map_err(|error| error.at(format!("line {line}")))?;
            statement.clear();
        }
        last = line;
    }
    if parser.open.is_some() || !statement.is_empty() {
        return Err(damaged("it ends in the middle of a curve").at(format!("line {last}")));
    }
    Ok(parser.curves)
}

fn damaged(problem: impl Into<String>) -> Error {
    Error::input(problem, "correct the line or export the curves again")
}

fn numbers(words: &[&str]) -> Result<Vec<f64>> {
    let parse = |word: &&str| {
        let finite = number::<f64>(word).filter(|&value| (value as f32).is_finite());
        finite.ok_or_else(|| damaged(format!("\"{word}\" is not a finite number")))
    };
    words.iter().map(parse).collect()
}

/// A `curv` whose `end` is still to come.
struct Open {
    range: [f64; 2],
    controls: Vec<usize>,
    parameters: Vec<f64>,
}

#[derive(Default)]
struct Parser {
    /// Positions and weights.
    vertices: Vec<(Vec3, f64)>,
    curves: Vec<Vec<Vec3>>,
    /// The vertex at which the last curve ends, if that is a polyline.
    loose_end: Option<usize>,
    /// The last word of `cstype`, and whether it is rational.
    basis: (String, bool),
    degree: usize,
    open: Option<Open>,
}

impl Parser {
    fn statement(&mut self, line: &str) -> Result<()> {
        match line.split_ascii_whitespace().collect::<Vec<_>>()[..] {
            ["v", ref rest @ ..] => {
                let [x, y, z, ref more @ ..] = numbers(rest)?[..] else {
                    return Err(damaged("a vertex needs three numbers"));
                };
                let weight = if let [weight] = more { *weight } else { 1.0 };
                self.vertices.push((glam::dvec3(x, y, z).as_vec3(), weight));
            }
            ["l", ref rest @ ..] => self.polyline(&self.indices(rest)?),
            ["cstype", ref rest @ .., basis] => self.basis = (basis.into(), rest == ["rat"]),
            ["deg", degree, ..] => {
                let sound = degree.parse().ok().filter(|degree| (1..=MOST_DEGREE).contains(degree));
                let flaw =
                    || damaged(format!("\"{degree}\" is not a degree from 1 to {MOST_DEGREE}"));
                self.degree = sound.ok_or_else(flaw)?;
            }
            ["curv", ..] if self.open.is_some() => {
                return Err(damaged("the curve before this one has no \"end\""));
            }
            ["curv", from, to, ref rest @ ..] => {
                let (range, controls) = (numbers(&[from, to])?, self.indices(rest)?);
                self.open =
                    Some(Open { range: [range[0], range[1]], controls, parameters: Vec::new() });
            }
            ["curv", ..] => return Err(damaged("a curve needs a range and its vertices")),
            ["parm", "u", ref rest @ ..] => {
                if let Some(open) = &mut self.open {
                    open.parameters.extend(numbers(rest)?);
                }
            }
            ["end"] => {
                if let Some(open) = self.open.take() {
                    self.curves.push(self.spline(open)?);
                    self.loose_end = None;
                }
            }
            _ => {}
        }
        Ok(())
    }

    fn indices(&self, words: &[&str]) -> Result<Vec<usize>> {
        let count = self.vertices.len();
        let resolve = |word: &&str| {
            let index = word.split('/').next().and_then(|index| index.parse::<i64>().ok());
            let index = index.map(|index| if index < 0 { count as i64 + index } else { index - 1 });
            let known =
                index.and_then(|index| usize::try_from(index).ok()).filter(|&at| at < count);
            known.ok_or_else(|| {
                damaged(format!("\"{word}\" is none of the {count} vertices so far"))
            })
        };
        if words.len() < 2 {
            return Err(damaged("a curve needs at least two vertices"));
        }
        words.iter().map(resolve).collect()
    }

    /// Blender writes a polyline as one `l` for each edge, so those that meet are joined.
    fn polyline(&mut self, indices: &[usize]) {
        let points = indices.iter().map(|&index| self.vertices[index].0);
        match self.curves.last_mut().filter(|_| self.loose_end == Some(indices[0])) {
            Some(curve) => curve.extend(points.skip(1)),
            None => self.curves.push(points.collect()),
        }
        self.loose_end = indices.last().copied();
    }

    fn spline(&self, Open { range, controls, parameters }: Open) -> Result<Vec<Vec3>> {
        let ((basis, rational), degree, count) = (&self.basis, self.degree, controls.len());
        if degree == 0 || basis.is_empty() {
            return Err(damaged("the curve needs \"cstype\" and \"deg\" before it"));
        }
        let given = parameters.len();
        let knots = match basis.as_str() {
            "bspline" => parameters,
            "bezier" => spline::bezier_knots(&parameters, degree),
            _ => {
                let advice = "export them as polylines, B-splines or Bézier curves";
                return Err(Error::input(format!("{basis} curves can't be read"), advice));
            }
        };
        if count <= degree || knots.len() != count + degree + 1 {
            return Err(damaged(format!(
                "{count} vertices and {given} parameters make no {basis} curve of degree {degree}"
            )));
        }
        if !knots.is_sorted() || knots[degree] >= knots[count] {
            return Err(damaged("the curve's parameters don't rise"));
        }
        let weighted = |&index: &usize| {
            let (point, weight) = self.vertices[index];
            point.as_dvec3().extend(1.0) * if *rational { weight } else { 1.0 }
        };
        let controls: Vec<DVec4> = controls.iter().map(weighted).collect();
        let points = spline::sample(&controls, &knots, degree, range);
        if controls.iter().any(|control| control.w <= 0.0) || !points.iter().all(|p| p.is_finite())
        {
            return Err(damaged("the curve's weights must be above zero"));
        }
        Ok(points)
    }
}
