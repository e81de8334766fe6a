//! Composes a stage with `openusd`, and copies out what we read of it.

use std::cell::RefCell;
use std::path::Path;
use std::rc::Rc;

use mimique_core::{Error, ErrorKind, Result, WarningKind, Warnings, limits};
use mimique_formats::references::Scope;
use openusd::usd::{self, PrimPredicate, TimeCode};
use openusd::{pcp, sdf, usda};

use super::bulk::STUB;
use super::files::{Files, Ledger, Location};
use crate::damaged;
use crate::scene::{Attribute, Prim, Stage, Value};

/// Attributes that are often long, and never read.
pub const UNUSED: [&str; 7] = [
    "normals",
    "primvars:normals",
    "normalOffsets",
    "velocities",
    "accelerations",
    "extent",
    "ids",
];

const THREAD: &str = "mimique-usd";

const RELATIONSHIPS: [&str; 5] = [
    "material:binding",
    "material:binding:preview",
    "skel:animationSource",
    "skel:blendShapeTargets",
    "skel:skeleton",
];

/// The composed stage in the file at `path`.
pub fn compose(path: &Path) -> Result<Stage> {
    let scope = Scope::of(path);
    // The parser recurses deeply, and asserts what a damaged file may break.
    hush_panics();
    let thread = std::thread::Builder::new().name(THREAD.into()).stack_size(1 << 28);
    let outcome = std::thread::scope(|threads| {
        let running = thread.spawn_scoped(threads, || open(path, scope));
        let ended = running.map_err(|cause| Error::io(path, &cause))?.join();
        ended.unwrap_or_else(|_| Err(damaged("its data contradict themselves")))
    });
    outcome.map_err(|error| error.in_file(path))
}

/// Keeps the panics of our own thread, which become errors, from being printed too.
fn hush_panics() {
    static ONCE: std::sync::Once = std::sync::Once::new();
    ONCE.call_once(|| {
        let usual = std::panic::take_hook();
        std::panic::set_hook(Box::new(move |panic| {
            if std::thread::current().name() != Some(THREAD) {
                usual(panic);
            }
        }));
    });
}

fn open(path: &Path, scope: Scope) -> Result<Stage> {
    let ledger = Rc::new(RefCell::new(Ledger::default()));
    let root = ledger.borrow_mut().enter(Ok(Location::of(path)));
    let files = Files { ledger: ledger.clone(), scope };
    let source = usd::Stage::builder().resolver(files).open(&root).map_err(failure);
    let copied = source.and_then(|source| {
        let stage = Copier { source: &source, ledger: &ledger }.stage()?;
        Ok((stage, source.composition_errors()))
    });
    let mut ledger = ledger.take();
    let mut warnings = Warnings::new();
    let is_sound = copied.as_ref().is_ok_and(|(_, errors)| errors.is_empty());
    for (number, location) in ledger.locations.iter().enumerate() {
        match (ledger.layers.get(&number), location) {
            // As in other programs, a scene opens without the layers that are missing.
            (Some(Err(error)), Ok(location)) if number > 0 && error.kind() == ErrorKind::Io => {
                let (name, problem) = (location.name(), error.problem());
                warnings.push(
                    WarningKind::Missing,
                    format!("its layer {name} was left out: {problem}"),
                );
            }
            (Some(Err(error)), _) => return Err(error.clone()),
            (Some(Ok(bytes)), Ok(location)) if !is_sound => {
                check_syntax(bytes).map_err(|error| location.blame(error))?;
            }
            _ => {}
        }
    }
    let (mut stage, errors) = copied?;
    let is_told = |error: &&pcp::Error| {
        use pcp::Error::{MalformedLayer, MalformedSublayer};
        !warnings.is_empty() && matches!(error, MalformedLayer { .. } | MalformedSublayer { .. })
    };
    if let Some(error) = errors.iter().find(|error| !is_told(error)) {
        let mut message = format!("a part of it couldn't be composed: {error}");
        for location in ledger.locations.clone().into_iter().flatten() {
            message = message.replace(&ledger.enter(Ok(location.clone())), &location.name());
        }
        warnings.push(WarningKind::Missing, message);
    }
    (stage.arrays, stage.files, stage.warnings) = (ledger.arrays, ledger.locations, warnings);
    Ok(stage)
}

fn failure(cause: impl std::fmt::Display) -> Error {
    damaged(format!("it can't be read as USD ({cause:#})"))
}

/// Parses a text layer again, since only the parser itself knows where it failed.
fn check_syntax(bytes: &[u8]) -> Result<()> {
    let Some(text) = str::from_utf8(bytes).ok().filter(|text| text.starts_with('#')) else {
        return Ok(());
    };
    let mut parser = usda::parser::Parser::new(text);
    let Err(cause) = parser.parse() else { return Ok(()) };
    let error =
        Error::input(format!("it isn't valid USDA ({cause:#})"), "correct it, or export it again");
    Err(parser
        .last_error_highlight()
        .into_iter()
        .fold(error, |e, at| e.at(format!("line {}", at.line))))
}

struct Copier<'a> {
    source: &'a usd::Stage,
    ledger: &'a RefCell<Ledger>,
}

impl Copier<'_> {
    fn stage(&self) -> Result<Stage> {
        let mut paths = Vec::new();
        let visit = |path: &sdf::Path| paths.push(path.clone());
        self.source.traverse(PrimPredicate::DEFAULT_PROXIES, visit).map_err(failure)?;
        limits::OBJECTS.check(paths.len())?;
        let mut stage = Stage::default();
        for path in paths {
            let prim =
                self.prim(&self.source.prim(path.clone())).map_err(|error| error.at(&path))?;
            stage.add(prim)?;
        }
        let metadata = |key: &str| {
            let value = self.source.stage_metadata(key).map_err(failure)?;
            Result::Ok(value.map_or(Value::None, |value| self.value(value)))
        };
        let positive =
            |key| Result::Ok(metadata(key)?.number().filter(|n| n.is_normal() && *n > 0.0));
        stage.meters_per_unit = positive("metersPerUnit")?;
        stage.is_z_up = metadata("upAxis")?.text() == Some("Z");
        stage.frames_per_second = positive("framesPerSecond")?;
        stage.codes_per_second =
            positive("timeCodesPerSecond")?.or(stage.frames_per_second).unwrap_or(24.0);
        let range = metadata("startTimeCode")?.number().zip(metadata("endTimeCode")?.number());
        stage.range = range.filter(|(start, end)| start < end && (end - start).is_finite());
        Ok(stage)
    }

    fn prim(&self, source: &usd::Prim) -> Result<Prim> {
        let kind = source.type_name().map_err(failure)?.map(|kind| kind.to_string());
        let mut prim = Prim::new(source.path().as_str(), kind.unwrap_or_default());
        for name in source.property_names().map_err(failure)? {
            let name = name.to_string();
            if RELATIONSHIPS.contains(&&*name) {
                let targets = source.relationship(name.as_str()).targets().map_err(failure)?;
                let targets = targets.iter().map(|path| path.as_str().to_owned()).collect();
                prim.attributes.insert(name, Attribute { targets, ..Attribute::default() });
            } else if !UNUSED.contains(&&*name) && !name.ends_with(":normalOffsets") {
                let attribute = self.attribute(&source.attribute(name.as_str()), &name);
                let attribute = attribute.map_err(|error| error.at(&name))?;
                prim.attributes.insert(name, attribute);
            }
        }
        Ok(prim)
    }

    fn attribute(&self, source: &usd::Attribute, name: &str) -> Result<Attribute> {
        let copy = |value: Option<sdf::Value>| value.map_or(Value::None, |value| self.value(value));
        let metadata = |key| source.get_metadata(key).map(copy).map_err(failure);
        let mut attribute =
            Attribute { default: copy(source.get().map_err(failure)?), ..Attribute::default() };
        // These times have the layers' offsets applied, and those of the samples don't.
        let times = source.time_sample_times().map_err(failure)?;
        limits::FRAMES.check(times.len())?;
        if !times.iter().all(|time| time.is_finite()) {
            return Err(damaged("a sample's time is not a number"));
        }
        let samples =
            if times.is_empty() { None } else { source.time_samples().map_err(failure)? };
        attribute.samples = match samples.filter(|samples| samples.len() == times.len()) {
            Some(samples) => {
                times.into_iter().zip(samples).map(|(t, s)| (t, self.value(s.1))).collect()
            }
            None => {
                let at =
                    |time| Ok((time, copy(source.get_at(TimeCode::new(time)).map_err(failure)?)));
                times.into_iter().map(at).collect::<Result<_>>()?
            }
        };
        attribute.samples.sort_by(|a, b| a.0.total_cmp(&b.0));
        attribute.samples.dedup_by(|a, b| a.0 == b.0);
        if name.starts_with("primvars:") {
            let kind = source.type_name().map_err(failure)?;
            attribute.kind = kind.map(|kind| kind.to_string()).unwrap_or_default();
            attribute.interpolation =
                metadata("interpolation")?.text().unwrap_or_default().to_owned();
            attribute.element_size = metadata("elementSize")?.number();
        } else if name.starts_with("inbetweens:") {
            attribute.weight = metadata("weight")?.number();
        } else if name.starts_with("inputs:") || name.starts_with("outputs:") {
            let sources = source.connections().map_err(failure)?;
            attribute.targets = sources.iter().map(|path| path.as_str().to_owned()).collect();
        }
        Ok(attribute)
    }

    /// Tuples and matrices become flat lists, and quaternions have their real part last.
    fn value(&self, value: sdf::Value) -> Value {
        use sdf::Value as V;
        macro_rules! flat {
            ($items:expr, $($field:ident)+) => {
                $items.iter().flat_map(|item| [$(item.$field.into()),+]).collect()
            };
        }
        let value = match value {
            V::Bool(flag) => Value::Numbers(vec![u8::from(flag).into()]),
            V::Int(number) => Value::Numbers(vec![number.into()]),
            V::Int64(number) => Value::Numbers(vec![number as f64]),
            V::Uint64(number) => Value::Numbers(vec![number as f64]),
            V::Half(number) => Value::Numbers(vec![number.into()]),
            V::Float(number) => Value::Floats(vec![number]),
            V::Double(number) => Value::Numbers(vec![number]),
            V::TimeCode(code) => Value::Numbers(vec![code.0]),
            V::IntVec(numbers) => Value::Numbers(numbers.into_iter().map(f64::from).collect()),
            V::HalfVec(numbers) => Value::Floats(numbers.into_iter().map(f32::from).collect()),
            V::FloatVec(numbers) => Value::Floats(numbers),
            V::DoubleVec(numbers) => Value::Numbers(numbers),
            V::Vec2f(v) => Value::Floats(flat!([v], x y)),
            V::Vec3h(v) => Value::Floats(flat!([v], x y z)),
            V::Vec3f(v) => Value::Floats(flat!([v], x y z)),
            V::Vec3d(v) => Value::Numbers(flat!([v], x y z)),
            V::Vec4f(v) => Value::Floats(flat!([v], x y z w)),
            V::Quath(q) => Value::Floats(flat!([q], x y z w)),
            V::Quatf(q) => Value::Floats(flat!([q], x y z w)),
            V::Quatd(q) => Value::Numbers(flat!([q], x y z w)),
            V::Vec2hVec(all) => Value::Floats(flat!(all, x y)),
            V::Vec2fVec(all) => Value::Floats(flat!(all, x y)),
            V::Vec2dVec(all) => Value::Numbers(flat!(all, x y)),
            V::Vec3hVec(all) => Value::Floats(flat!(all, x y z)),
            V::Vec3fVec(all) => Value::Floats(flat!(all, x y z)),
            V::Vec3dVec(all) => Value::Numbers(flat!(all, x y z)),
            V::QuathVec(all) => Value::Floats(flat!(all, x y z w)),
            V::QuatfVec(all) => Value::Floats(flat!(all, x y z w)),
            V::QuatdVec(all) => Value::Numbers(flat!(all, x y z w)),
            V::Matrix4d(matrix) => Value::Numbers(matrix.0.into()),
            V::Matrix4dVec(all) => Value::Numbers(all.iter().flat_map(|matrix| matrix.0).collect()),
            V::String(text) => Value::Texts(vec![text]),
            V::StringVec(texts) => Value::Texts(texts),
            V::Token(token) => Value::Texts(vec![token.to_string()]),
            V::TokenVec(tokens) => Value::Texts(tokens.iter().map(ToString::to_string).collect()),
            V::AssetPath(path) => {
                let number =
                    path.resolved_path().and_then(|name| self.ledger.borrow().number(name));
                number.map_or(Value::None, Value::File)
            }
            _ => Value::None,
        };
        let stub = match &value {
            Value::Floats(numbers) if numbers.len() <= 3 => {
                numbers.iter().map(|&n| n.into()).collect()
            }
            Value::Numbers(numbers) if numbers.len() == 2 => numbers.clone(),
            _ => Vec::new(),
        };
        match stub[..] {
            [mark, number, ..] if mark == f64::from(STUB) => Value::Stub(number.round() as usize),
            _ => value,
        }
    }
}
