//! Fit settings files: TOML whose keys are the flags of `mimique fit`, with the mask, the
//! markers' places and the closure splines written out.

use std::fmt::Display;
use std::path::Path;

use mimique_core::{Error, Result, Warnings};
use mimique_fit::{EyeOptions, GazeSource, HeadMotion, Initial, Solver};
use mimique_formats::output::write_file;
use mimique_formats::setup::entry::{Entry, parse_with_hint};
use mimique_formats::setup::places::Places;
use mimique_formats::setup::writer::{
    field, list, number, point, quoted, table, tall_list, weight_lines,
};
use mimique_formats::text::read_text;
use mimique_mesh::{Mask, SurfacePoint};
use mimique_rig::Rig;

use super::recipe::{Recipe, Splines};

const FORMAT: &str = "mimique-fit";
const VERSION: usize = 1;
const MOST_COMPONENTS: usize = 32;

const KEYS: [&str; 30] = [
    "format",
    "version",
    "vertices",
    "exact",
    "head",
    "solver",
    "vertex_weight",
    "shape_weight",
    "shape_angle",
    "closure_weight",
    "closure_distance",
    "smoothing",
    "initial_weight",
    "iterations",
    "initial",
    "gaze",
    "include",
    "exclude",
    "sharp",
    "neutral_frame",
    "brightness",
    "components",
    "input_fps",
    "take_units",
    "regularize",
    "left_eye",
    "right_eye",
    "closures",
    "markers",
    "mask",
];
const HEADS: [(&str, HeadMotion); 2] = [("solve", HeadMotion::Solve), ("fixed", HeadMotion::Fixed)];
const SOLVERS: [(&str, Solver); 2] = [("auto", Solver::Auto), ("general", Solver::General)];
const INITIALS: [(&str, &Initial); 2] = [("zero", &Initial::Zero), ("prefit", &Initial::Prefit)];
const GAZES: [(&str, &GazeSource); 3] =
    [("auto", &GazeSource::Auto), ("fit", &GazeSource::Fit), ("measure", &GazeSource::Measure)];
const DIRECTIONS: [&str; 4] = ["left", "right", "up", "down"];

impl Recipe {
    /// Reads the settings file at `path`. Without a `rig`, what lies on the mesh is passed over.
    pub fn read(path: &Path, rig: Option<&Rig>, warnings: &mut Warnings) -> Result<Self> {
        let folder = path.parent().unwrap_or(Path::new(""));
        Self::parse(&read_text(path)?, folder, rig, warnings).map_err(|error| error.in_file(path))
    }

    /// As [`Recipe::read`], from the `text` of a file in `folder`.
    pub fn parse(
        text: &str,
        folder: &Path,
        rig: Option<&Rig>,
        warnings: &mut Warnings,
    ) -> Result<Self> {
        let parsed = parse_with_hint(text, "")?;
        let (root, mut recipe) = (Entry::root(text, &parsed), Self::default());
        check_kind(root)?;
        recipe.read_numbers(root)?;
        recipe.read_choices(root)?;
        // The request is sound: it is the file that is wrong.
        recipe.options.validate().map_err(|error| Error::input(error.problem(), error.advice()))?;
        if let Some(rig) = rig {
            recipe.read_places(root, folder, rig, warnings)?;
        }
        Ok(recipe)
    }

    /// Whether the file at `path` says that it holds fit settings.
    pub fn is_file(path: &Path) -> bool {
        let says_so = |text: String| {
            let format = |root: Entry| root.get("format").and_then(Entry::as_text) == Some(FORMAT);
            parse_with_hint(&text, "").is_ok_and(|parsed| format(Entry::root(&text, &parsed)))
        };
        crate::format::has_extension(path, "toml") && read_text(path).is_ok_and(says_so)
    }

    fn weights(&mut self) -> [(&'static str, &mut f64); 7] {
        let options = &mut self.options;
        [
            ("vertex_weight", &mut options.vertex_weight),
            ("shape_weight", &mut options.shape_weight),
            ("shape_angle", &mut options.shape_angle_degrees),
            ("closure_weight", &mut options.closure_weight),
            ("closure_distance", &mut options.closure_distance_mm),
            ("smoothing", &mut options.smoothing),
            ("initial_weight", &mut options.initial_weight),
        ]
    }

    fn read_numbers(&mut self, root: Entry) -> Result<()> {
        for (key, weight) in self.weights() {
            set(weight, root, key, Entry::number)?;
        }
        let options = &mut self.options;
        set(&mut options.iterations, root, "iterations", Entry::count)?;
        options.markers.neutral_frame = root.optional("neutral_frame", Entry::count)?;
        for rule in root.section("regularize")? {
            options.regularization.push((rule.key.into(), rule.number()?));
        }
        self.tracking.components = root.optional("components", |entry| match entry.count()? {
            count @ ..=MOST_COMPONENTS => Ok(count),
            _ => Err(entry.expected("a whole number from 0 to 32")),
        })?;
        self.take_rate = root.optional("input_fps", |entry| match entry.as_text() {
            Some(text) => parsed(entry, text),
            None => parsed(entry, &entry.number()?.to_string()),
        })?;
        Ok(())
    }

    fn read_choices(&mut self, root: Entry) -> Result<()> {
        let options = &mut self.options;
        set(&mut options.exact, root, "exact", Entry::flag)?;
        set(&mut options.head, root, "head", |entry| entry.choice("head motion", &HEADS))?;
        set(&mut options.solver, root, "solver", |entry| entry.choice("solver", &SOLVERS))?;
        set(&mut options.initial, root, "initial", |e| e.choice("start", &INITIALS).cloned())?;
        set(&mut options.gaze.source, root, "gaze", |e| e.choice("source", &GAZES).cloned())?;
        set(&mut options.gaze.left, root, "left_eye", read_eye)?;
        set(&mut options.gaze.right, root, "right_eye", read_eye)?;
        set(&mut options.include, root, "include", read_names)?;
        set(&mut options.exclude, root, "exclude", read_names)?;
        set(&mut options.sharp, root, "sharp", read_names)?;
        set(&mut self.tracking.brightness, root, "brightness", Entry::flag)?;
        self.take_units = root.optional("take_units", |entry| parsed(entry, entry.text()?))?;
        Ok(())
    }

    fn read_places(
        &mut self,
        root: Entry,
        folder: &Path,
        rig: &Rig,
        warnings: &mut Warnings,
    ) -> Result<()> {
        let (places, count) = (Places::new(root, folder, rig)?, rig.mesh.points.len());
        if let Some(entry) = root.get("vertices")
            && entry.count()? != count
        {
            let stated = entry.count()?;
            let problem = format!("it is for a mesh of {stated} vertices, and this has {count}");
            let advice = "use it with its own rig, or remove \"vertices\" and the sections \
                          [mask], [markers] and [closures]";
            return Err(entry.error(problem, advice));
        }
        if let Some(entry) = root.get("mask") {
            let mut weights = vec![0.0; count];
            for (vertex, weight) in places.weights(entry, &rig.mesh, warnings)? {
                if weight < 0.0 {
                    return Err(entry.expected("weights of zero or more"));
                }
                weights[vertex as usize] = weight;
            }
            self.options.mask = Some(Mask::new(weights));
        }
        let marker = |entry: Entry| Ok((entry.key.trim().to_owned(), places.point(entry)?));
        let map = root.section("markers")?.into_iter().map(marker).collect::<Result<Vec<_>>>()?;
        self.options.markers.map = Some(map).filter(|map| !map.is_empty());
        for entry in root.section("closures")? {
            self.splines.push(read_splines(entry, &places, rig)?);
        }
        Ok(())
    }

    /// Writes a settings file that gives this recipe back on `rig`.
    pub fn write(&self, path: &Path, rig: &Rig) -> Result<()> {
        let text = self.text(rig).map_err(|error| error.in_file(path))?;
        write_file(path, |output| output.put(text))
    }

    /// The text of that file.
    pub fn text(&self, rig: &Rig) -> Result<String> {
        let options = &self.options;
        let mut lines = vec![field("format", quoted(FORMAT)), field("version", VERSION)];
        if options.mask.is_some() || options.markers.map.is_some() || !self.splines.is_empty() {
            lines.push(field("vertices", rig.mesh.points.len()));
        }
        lines.push(String::new());
        lines.extend(self.plain_lines()?);
        let mut section = |heading: &str, body: Option<Vec<String>>| {
            let Some(body) = body else { return };
            lines.push(format!("\n[{heading}]"));
            lines.extend(body);
        };
        let any = |body: Vec<String>| Some(body).filter(|body| !body.is_empty());
        let rules = &options.regularization;
        let is_last = |at: usize| rules[at + 1..].iter().all(|later| later.0 != rules[at].0);
        let rule = |at: usize| field(&rules[at].0, number(rules[at].1));
        section("regularize", any((0..rules.len()).filter(|&at| is_last(at)).map(rule).collect()));
        section("left_eye", any(eye_lines(&options.gaze.left)));
        section("right_eye", any(eye_lines(&options.gaze.right)));
        for Splines { kind, upper, lower, samples } in &self.splines {
            let points = |points: &[SurfacePoint]| tall_list(points.iter().map(point));
            let sides = [field("upper", points(upper)), field("lower", points(lower))];
            let body = [field("samples", samples)].into_iter().chain(sides).collect();
            section(&format!("closures.{}", kind.name()), Some(body));
        }
        let markers = options.markers.map.iter().flatten();
        section("markers", any(markers.map(|(name, place)| field(name, point(place))).collect()));
        let mask_lines = |mask: &Mask| {
            let weighted = (0..).zip(mask.weights().iter().copied()).filter(|pair| pair.1 != 0.0);
            weight_lines(&weighted.collect::<Vec<_>>()).collect()
        };
        section("mask", options.mask.as_ref().map(mask_lines));
        Ok(lines.join("\n") + "\n")
    }

    /// The lines that come before any section.
    fn plain_lines(&self) -> Result<Vec<String>> {
        let options = &self.options;
        let mut lines = vec![
            field("exact", options.exact),
            field("head", name_of(&HEADS, options.head)?),
            field("solver", name_of(&SOLVERS, options.solver)?),
            field("initial", name_of(&INITIALS, &options.initial)?),
            field("gaze", name_of(&GAZES, &options.gaze.source)?),
        ];
        lines.extend(self.clone().weights().map(|(key, weight)| field(key, number(*weight))));
        lines.push(field("iterations", options.iterations));
        lines.push(field("brightness", self.tracking.brightness));
        let names = |names: &[String]| {
            (!names.is_empty()).then(|| list(names.iter().map(|name| quoted(name))))
        };
        let optional = [
            ("components", self.tracking.components.map(|count| count.to_string())),
            ("neutral_frame", options.markers.neutral_frame.map(|frame| frame.to_string())),
            ("input_fps", self.take_rate.map(|rate| quoted(&rate.to_string()))),
            ("take_units", self.take_units.map(|units| quoted(units.symbol()))),
            ("include", names(&options.include)),
            ("exclude", names(&options.exclude)),
            ("sharp", names(&options.sharp)),
        ];
        lines.extend(optional.into_iter().filter_map(|(key, value)| Some(field(key, value?))));
        Ok(lines)
    }
}

/// Fails on an empty file, another kind of file, a later version or an unknown key.
fn check_kind(root: Entry) -> Result<()> {
    if root.entries()?.is_empty() {
        return Err(Error::input("it holds no settings", "save it again, or leave it out"));
    }
    root.optional("format", |entry| entry.choice("format", &[(FORMAT, ())]))?;
    if let Some(entry) = root.get("version")
        && entry.count()? > VERSION
    {
        let problem =
            format!("it has version {}, and this Mimique reads {VERSION}", entry.count()?);
        return Err(entry.error(problem, "use a newer Mimique"));
    }
    match root.entries()?.into_iter().find(|entry| !KEYS.contains(&entry.key)) {
        None => Ok(()),
        Some(stray) => {
            let advice = match mimique_core::closest(stray.key, KEYS.iter().copied()) {
                Some(meant) => format!("did you mean \"{meant}\"?"),
                None => "use the flags of `mimique fit`, with _ for -".into(),
            };
            Err(stray.error(format!("there is no key \"{}\"", stray.key), advice))
        }
    }
}

/// Replaces `value` if `table` has `key`.
fn set<'a, T>(
    value: &mut T,
    table: Entry<'a>,
    key: &str,
    read: impl FnOnce(Entry<'a>) -> Result<T>,
) -> Result<()> {
    if let Some(stated) = table.optional(key, read)? {
        *value = stated;
    }
    Ok(())
}

fn parsed<T: std::str::FromStr<Err = Error>>(entry: Entry, text: &str) -> Result<T> {
    text.parse().map_err(|error: Error| entry.error(error.problem(), error.advice()))
}

fn read_names(entry: Entry) -> Result<Vec<String>> {
    entry.items().into_iter().map(|item| item.text().map(String::from)).collect()
}

fn read_eye(entry: Entry) -> Result<EyeOptions> {
    entry.table(&["angles", "controls"])?;
    let by_direction = |key| entry.optional(key, |inner| inner.table(&DIRECTIONS));
    let (angles, controls) = (by_direction("angles")?, by_direction("controls")?);
    let mut eye = EyeOptions::default();
    for (at, direction) in DIRECTIONS.into_iter().enumerate() {
        let [angle, control] = [angles, controls].map(|inner| inner?.get(direction));
        eye.max_degrees[at] = angle.map(Entry::number).transpose()?;
        eye.controls[at] = control.map(Entry::text).transpose()?.map(String::from);
    }
    Ok(eye)
}

fn read_splines(entry: Entry, places: &Places, rig: &Rig) -> Result<Splines> {
    let Some(kind) = Splines::KINDS.into_iter().find(|kind| kind.name() == entry.key) else {
        return Err(entry.unknown("closure", entry.key, Splines::KINDS.iter().map(|k| k.name())));
    };
    entry.table(&["upper", "lower", "samples"])?;
    let points = |key| -> Result<Vec<_>> {
        entry.required(key)?.items().into_iter().map(|item| places.point(item)).collect()
    };
    let (upper, lower) = (points("upper")?, points("lower")?);
    let mut splines = Splines { upper, lower, ..Splines::new(kind) };
    set(&mut splines.samples, entry, "samples", Entry::count)?;
    splines.closure(rig).map_err(|error| error.at(entry.place()))?;
    Ok(splines)
}

fn eye_lines(eye: &EyeOptions) -> Vec<String> {
    fn line(key: &str, values: [Option<impl Display>; 4]) -> Option<String> {
        let stated = DIRECTIONS.into_iter().zip(values);
        let fields: Vec<_> = stated.filter_map(|(way, value)| Some(field(way, value?))).collect();
        (!fields.is_empty()).then(|| field(key, table(fields)))
    }
    let angles = line("angles", eye.max_degrees.map(|angle| angle.map(number)));
    let names = eye.controls.each_ref().map(|name| name.as_deref().map(quoted));
    angles.into_iter().chain(line("controls", names)).collect()
}

fn name_of<T: PartialEq>(choices: &[(&str, T)], value: T) -> Result<String> {
    let found = choices.iter().find(|choice| choice.1 == value);
    found.map(|choice| quoted(choice.0)).ok_or_else(|| {
        Error::usage("a settings file can't hold a clip", "give it with --initial or --gaze-from")
    })
}
