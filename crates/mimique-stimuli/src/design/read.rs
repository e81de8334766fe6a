//! Reads every section of a design but its factors.

use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};

use mimique_core::Result;
use mimique_formats::setup::entry::{Entry, parse_with_hint};
use mimique_formats::text::read_text;

use super::{
    Design, Factors, Level, Matching, Picture, Span, Still, Target, Timing, confine, locate,
};
use crate::photodiode::{Corner, Signal};
use crate::{Photodiode, Response, Screen};

/// The newest version that this build reads.
const VERSION: usize = 1;
const KEYS: [&str; 12] = [
    "version",
    "rig",
    "head_motion",
    "gaze_from",
    "size_of",
    "examples",
    "screen",
    "picture",
    "timing",
    "factors",
    "match",
    "photodiode",
];
const MOST_PIXELS: u64 = 65_535;
/// Ten minutes at 60 Hz.
const MOST_REFRESHES: u64 = 36_000;

/// A number in `range`.
pub(super) fn within(entry: Entry, range: RangeInclusive<f64>) -> Result<f64> {
    let number = entry.number()?;
    if range.contains(&number) {
        return Ok(number);
    }
    let advice = format!("give a number from {} to {}", *range.start() as f32, *range.end() as f32);
    Err(entry.error(format!("\"{}\" can't be {number}", entry.key), advice))
}

/// A whole number from 1 to `most`.
pub(super) fn whole(entry: Entry, most: u64) -> Result<u64> {
    within(entry, 1.0..=most as f64)?;
    Ok(entry.count()? as u64)
}

pub(super) fn path(entry: Entry) -> Result<PathBuf> {
    let typed = entry.as_text().filter(|text| !text.is_empty());
    typed.map(PathBuf::from).ok_or_else(|| entry.expected("a path in quotation marks"))
}

/// Across and down, or one value for both.
fn pair<T: Copy>(entry: Entry, mut read: impl FnMut(Entry) -> Result<T>) -> Result<[T; 2]> {
    match entry.is_list() {
        true => entry.array("two numbers: across and down", read),
        false => read(entry).map(|side| [side; 2]),
    }
}

fn pixels(entry: Entry) -> Result<[u32; 2]> {
    pair(entry, |side| Ok(whole(side, MOST_PIXELS)? as u32))
}

/// The keys of a section, which may be absent.
#[derive(Clone, Copy)]
pub(super) struct Section<'a>(pub Option<Entry<'a>>);

impl<'a> Section<'a> {
    pub fn new(root: Entry<'a>, name: &str, keys: &[&str]) -> Result<Self> {
        root.optional(name, |table| table.table(keys)).map(Self)
    }

    pub fn get(self, key: &str) -> Option<Entry<'a>> {
        self.0?.get(key)
    }

    pub fn or<T>(
        self,
        key: &str,
        usual: T,
        read: impl FnOnce(Entry<'a>) -> Result<T>,
    ) -> Result<T> {
        self.get(key).map_or(Ok(usual), read)
    }
}

pub(super) fn design(text: &str, file: &Path) -> Result<Design> {
    let parsed = parse_with_hint(text, "")?;
    let root = Entry::root(text, &parsed);
    if let Some(entry) = root.get("version")
        && whole(entry, u32::MAX.into())? > VERSION as u64
    {
        let version = entry.count()?;
        let problem = format!("the design has version {version}, and this Mimique reads {VERSION}");
        return Err(entry.error(problem, "use a newer Mimique"));
    }
    let top = Section(Some(root.table(&KEYS)?));
    let Some(screen_entry) = root.get("screen") else {
        let advice = "add [screen] with pixels, width_cm and distance_cm, as in docs/stimuli.md";
        return Err(mimique_core::Error::input("the design has no screen", advice));
    };
    let (screen, table) = screen(screen_entry, file)?;
    let timing = timing(root, &screen)?;
    let factors = Factors::read(root, &timing)?;
    let spans = [("height", Span::Height), ("width", Span::Width), ("eyes", Span::Eyes)];
    let size_of =
        top.or("size_of", Span::Height, |entry| entry.choice("measure of size", &spans))?;
    let picture = picture(root, &screen, &factors, size_of)?;
    let inside = |entry: Entry| {
        let typed = path(entry)?;
        confine(file, &typed, Some(entry.place())).map(|()| typed)
    };
    let rigs = factors.identity.iter().map(|level| (&level.value.rig, &level.place));
    let lights = factors.light.iter().map(|level| (&level.value.environment, &level.place));
    for (typed, place) in rigs.chain(lights) {
        typed.iter().try_for_each(|typed| confine(file, typed, place.clone()))?;
    }
    let example = |entry: Entry| Ok(Level::new(entry.key, entry, inside(entry)?));
    let frames = [("head", false), ("viewer", true)];
    Ok(Design {
        path: file.into(),
        rig: top.or("rig", "builtin:macaque".into(), inside)?,
        examples: root.section("examples")?.into_iter().map(example).collect::<Result<_>>()?,
        head_motion: top.or("head_motion", true, Entry::flag)?,
        gaze_from_viewer: top.or("gaze_from", false, |e| e.choice("origin of gaze", &frames))?,
        matching: matching(root, &screen.response)?,
        photodiode: root.optional("photodiode", |entry| photodiode(entry, &picture))?,
        essence: essence(text, &timing),
        size_of,
        screen,
        picture,
        timing,
        factors,
        table,
    })
}

fn essence(text: &str, timing: &Timing) -> String {
    let mut table: toml::Table = text.parse().unwrap_or_default();
    table.remove("version");
    table.remove("$schema");
    if let Some(mut section) = table.remove("timing").and_then(|own| own.as_table().cloned()) {
        section.remove("gap_refreshes");
        if timing.still.is_some() {
            section.remove("refreshes");
        }
        table.extend(section.into_iter().map(|(key, value)| (format!("timing.{key}"), value)));
    }
    let mut value = serde_json::to_value(table).unwrap_or_default();
    value.sort_all_objects();
    value.to_string()
}

fn screen(entry: Entry, file: &Path) -> Result<(Screen, Option<PathBuf>)> {
    let keys = ["pixels", "width_cm", "distance_cm", "refresh_hz", "gamma", "black", "white"];
    let section = Section(Some(entry.table(&keys)?));
    let white = section.or("white", 1.0, |e| within(e, 1e-3..=1e5))?;
    let black = section.or("black", 0.0, |e| within(e, 0.0..=white / 2.0))?;
    let mut table = None;
    let response = match entry.get("gamma").map(|gamma| (gamma, gamma.as_text())) {
        None => Response::srgb(black, white),
        Some((_, Some(name))) if name.eq_ignore_ascii_case("srgb") => Response::srgb(black, white),
        Some((gamma, None)) => Response::power(within(gamma, 0.5..=4.0)?, black, white),
        Some((gamma, Some(_))) => {
            if let Some(stray) = entry.get("white").or(entry.get("black")) {
                let problem = format!("the gamma table already says what {} is", stray.key);
                return Err(stray.error(problem, "remove this line"));
            }
            confine(file, &path(gamma)?, Some(gamma.place()))?;
            let located = locate(file, table.insert(path(gamma)?));
            Response::measured(&read_text(&located)?).map_err(|error| error.in_file(&located))?
        }
    };
    let screen = Screen {
        pixels: pixels(entry.required("pixels")?)?,
        width_cm: within(entry.required("width_cm")?, 1.0..=2000.0)?,
        distance_cm: within(entry.required("distance_cm")?, 2.0..=2000.0)?,
        refresh_hz: section.or("refresh_hz", 60.0, |e| within(e, 1.0..=1500.0))?,
        response,
    };
    Ok((screen, table))
}

fn timing(root: Entry, screen: &Screen) -> Result<Timing> {
    let section = Section::new(root, "timing", &["still", "refreshes", "fps", "gap_refreshes"])?;
    let still = section.or("still", None, |entry| match (entry.flag(), entry.number()) {
        (Ok(is_still), _) => Ok(is_still.then_some(Still::Peak)),
        (_, Ok(_)) => Ok(Some(Still::At(within(entry, 0.0..=3600.0)?))),
        _ => Err(entry.expected("true for the expression's peak, or a time in seconds")),
    })?;
    let hz = screen.refresh_hz;
    let hold = section.or("fps", 1, |entry| {
        let fps = within(entry, 0.1..=1500.0)?;
        let hold = (hz / fps).round().max(1.0);
        if (hz / hold / fps - 1.0).abs() < 0.005 {
            return Ok(hold as u64);
        }
        let problem = format!("{fps} frames a second don't divide {hz} refreshes evenly");
        Err(entry.error(problem, format!("use {}", (hz / hold) as f32)))
    })?;
    let half_second = (hz / 2.0).round().max(1.0) as u64;
    let usual = still.map(|_| half_second);
    Ok(Timing {
        still,
        refreshes: section.or("refreshes", usual, |e| whole(e, MOST_REFRESHES).map(Some))?,
        hold,
        gap: section.or("gap_refreshes", half_second, |e| whole(e, MOST_REFRESHES))?,
    })
}

fn picture(root: Entry, screen: &Screen, factors: &Factors, span: Span) -> Result<Picture> {
    let keys = ["pixels", "degrees", "background", "transparent", "grey", "supersampling", "maps"];
    let section = Section::new(root, "picture", &keys)?;
    let [across, down] = screen.pixels;
    let mut side = 0.0f64;
    for Level { value, place, .. } in &factors.size {
        if screen.pixels_of(*value) > f64::from(down) + 0.5 {
            let problem = format!("a size of {value}° is more than the screen is high");
            let most = screen.degrees_of(down.into());
            let advice =
                format!("give size_degrees less than {most:.1}, or move the screen closer");
            let error = mimique_core::Error::input(problem, advice);
            return Err(place.iter().fold(error, mimique_core::Error::at));
        }
        side = side.max(screen.pixels_of(*value) * span.room());
    }
    let even = |pixels: f64| ((pixels / 2.0).round() as u32).max(1) * 2;
    let size = match (section.get("pixels"), section.get("degrees")) {
        (Some(_), Some(entry)) => {
            return Err(entry.error("the picture's size is given twice", "keep pixels or degrees"));
        }
        (Some(entry), _) => pixels(entry)?,
        (_, Some(entry)) => pair(entry, |e| Ok(even(screen.pixels_of(within(e, 0.01..=150.0)?))))?,
        _ => screen.pixels.map(|most| even(side).min(most)),
    };
    if let Some(entry) = section.get("pixels").or(section.get("degrees"))
        && (size[0] > across || size[1] > down)
    {
        let problem =
            format!("a picture of {}×{} pixels is larger than the screen", size[0], size[1]);
        return Err(entry.error(problem, format!("keep within {across}×{down}")));
    }
    let kinds = [("labels", 0), ("depth", 1)];
    let maps = section.or("maps", vec![0, 1], |entry| {
        entry.items().into_iter().map(|map| map.choice("map", &kinds)).collect()
    })?;
    let (response, (black, white)) = (&screen.response, screen.response.extremes());
    let background = |entry| Ok(response.share_of(within(entry, black..=white)?));
    Ok(Picture {
        pixels: size,
        background: section.or("background", 0.2, background)?,
        transparent: section.or("transparent", true, Entry::flag)?,
        grey: section.or("grey", false, Entry::flag)?,
        supersampling: section.or("supersampling", 2, |entry| whole(entry, 4))? as u32,
        labels: maps.contains(&0),
        depth: maps.contains(&1),
    })
}

fn matching(root: Entry, response: &Response) -> Result<Matching> {
    let section = Section::new(root, "match", &["luminance", "contrast", "each", "parts"])?;
    let target = |entry: Entry, range| match entry.flag() {
        Ok(true) => Ok(Target::Usual),
        Ok(false) => Ok(Target::Free),
        Err(_) if entry.number().is_err() => Err(entry.expected("a number, or true for the mean")),
        Err(_) => within(entry, range).map(Target::Value),
    };
    let (black, white) = response.extremes();
    let margin = (white - black) / 200.0;
    let units = [("frame", false), ("film", true)];
    let part = |entry: Entry| Ok(Level::new(entry.text()?, entry, ()));
    Ok(Matching {
        luminance: section
            .or("luminance", Target::Free, |e| target(e, black + margin..=white - margin))?,
        contrast: section.or("contrast", Target::Free, |e| target(e, 0.05..=3.0))?,
        whole_films: section.or("each", false, |entry| entry.choice("unit of matching", &units))?,
        parts: section.or("parts", Vec::new(), |e| e.items().into_iter().map(part).collect())?,
    })
}

fn photodiode(entry: Entry, picture: &Picture) -> Result<Photodiode> {
    let section = Section(Some(entry.table(&["corner", "pixels", "signal"])?));
    let most = (picture.pixels[0].min(picture.pixels[1]) / 2).max(1).into();
    Ok(Photodiode {
        corner: section.or("corner", Corner::ALL[0].1, |e| e.choice("corner", &Corner::ALL))?,
        pixels: section.or("pixels", 40.min(most), |entry| whole(entry, most))? as u32,
        signal: section.or("signal", Signal::Steady, |e| e.choice("signal", &Signal::ALL))?,
    })
}
