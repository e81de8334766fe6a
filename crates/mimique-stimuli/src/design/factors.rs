//! The factors of a design, and every combination of them.

use mimique_core::Result;
use mimique_formats::setup::entry::Entry;

use super::levels::{NEUTRAL, expression, fur, identity, light, preset};
use super::read::{Section, within};
use super::{Expression, Fur, Identity, Level, Light, Timing};

const MOST_CONDITIONS: usize = 1_000_000;

/// The levels of each factor: at least one. Angles are degrees, to the subject's left and up.
#[derive(Clone, Debug, PartialEq)]
#[allow(missing_docs)]
pub struct Factors {
    pub identity: Vec<Level<Identity>>,
    pub fur: Vec<Level<Option<Fur>>>,
    pub light: Vec<Level<Light>>,
    /// The head's size in degrees of visual angle.
    pub size: Vec<Level<f64>>,
    /// Yaw, pitch and roll.
    pub head: [Vec<Level<f64>>; 3],
    /// Yaw and pitch.
    pub gaze: [Vec<Level<f64>>; 2],
    pub expression: Vec<Level<Expression>>,
    pub intensity: Vec<Level<f64>>,
    pub speed: Vec<Level<f64>>,
}

/// One level of each of the [`Factors`].
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs)]
pub struct Condition<'a> {
    /// Its number, from 1.
    pub number: usize,
    pub identity: &'a Level<Identity>,
    pub fur: &'a Level<Option<Fur>>,
    pub light: &'a Level<Light>,
    pub size: &'a Level<f64>,
    pub head: [&'a Level<f64>; 3],
    pub gaze: [&'a Level<f64>; 2],
    pub expression: &'a Level<Expression>,
    pub intensity: &'a Level<f64>,
    pub speed: &'a Level<f64>,
}

impl Condition<'_> {
    /// The names of its levels, in the order of [`Factors::NAMES`].
    pub fn names(&self) -> [&str; 12] {
        let ([yaw, pitch, roll], [across, up]) = (self.head, self.gaze);
        [
            &self.identity.name,
            &self.fur.name,
            &self.light.name,
            &self.size.name,
            &yaw.name,
            &pitch.name,
            &roll.name,
            &across.name,
            &up.name,
            &self.expression.name,
            &self.intensity.name,
            &self.speed.name,
        ]
    }
}

impl Factors {
    /// Their names in the design and the manifest. The last changes from each condition to the next.
    pub const NAMES: [&str; 12] = [
        "identity",
        "fur",
        "light",
        "size_degrees",
        "head_yaw",
        "head_pitch",
        "head_roll",
        "gaze_yaw",
        "gaze_pitch",
        "expression",
        "intensity",
        "speed",
    ];

    /// How many conditions there are.
    pub fn count(&self) -> usize {
        let numbers = [&self.size, &self.intensity, &self.speed];
        let numbers = numbers.into_iter().chain(&self.head).chain(&self.gaze).map(Vec::len);
        let others = [self.identity.len(), self.fur.len(), self.light.len(), self.expression.len()];
        numbers.chain(others).fold(1, usize::saturating_mul)
    }

    /// The condition of this `number`, from 1.
    pub fn condition(&self, number: usize) -> Condition<'_> {
        fn pick<'a, T>(rest: &mut usize, levels: &'a [T]) -> &'a T {
            let level = &levels[*rest % levels.len()];
            *rest /= levels.len();
            level
        }
        let rest = &mut (number - 1);
        let (speed, intensity) = (pick(rest, &self.speed), pick(rest, &self.intensity));
        let expression = pick(rest, &self.expression);
        let [up, across] = [1, 0].map(|axis| pick(rest, &self.gaze[axis]));
        let [roll, pitch, yaw] = [2, 1, 0].map(|axis| pick(rest, &self.head[axis]));
        let (size, light) = (pick(rest, &self.size), pick(rest, &self.light));
        let (fur, identity) = (pick(rest, &self.fur), pick(rest, &self.identity));
        let (head, gaze) = ([yaw, pitch, roll], [across, up]);
        Condition { number, identity, fur, light, size, head, gaze, expression, intensity, speed }
    }

    /// Every condition, in order.
    pub fn conditions(&self) -> impl Iterator<Item = Condition<'_>> {
        (1..=self.count()).map(|number| self.condition(number))
    }

    pub(super) fn read(root: Entry, timing: &Timing) -> Result<Self> {
        let section = Section::new(root, "factors", &Self::NAMES)?;
        let numbers = |key, usual: f64, least: f64, most: f64| {
            levels(section, key, (&usual.to_string(), usual), |entry| {
                // Adding zero turns −0 into 0.
                let value = within(entry, least..=most)? + 0.0;
                Ok(Level::new(&value.to_string(), entry, value))
            })
        };
        let angles = |key, most: f64| numbers(key, 0.0, -most, most);
        let factors = Self {
            identity: levels(section, "identity", ("standard", Identity::default()), identity)?,
            fur: levels(section, "fur", ("furred", Some(Fur::default())), fur)?,
            light: levels(section, "light", ("studio", preset(None)), light)?,
            size: numbers("size_degrees", 12.0, 0.2, 90.0)?,
            head: [
                angles("head_yaw", 180.0)?,
                angles("head_pitch", 90.0)?,
                angles("head_roll", 180.0)?,
            ],
            gaze: [angles("gaze_yaw", 80.0)?, angles("gaze_pitch", 80.0)?],
            expression: levels(section, "expression", ("neutral", NEUTRAL), expression)?,
            intensity: numbers("intensity", 1.0, 0.0, 4.0)?,
            speed: numbers("speed", 1.0, 0.05, 20.0)?,
        };
        if let Some(entry) = section.get("speed")
            && timing.still.is_some()
            && factors.speed.iter().any(|speed| speed.value != 1.0)
        {
            return Err(
                entry.error("a still has no speed", "remove this line, or still from [timing]")
            );
        }
        if let Some(entry) = section.0.filter(|_| factors.count() > MOST_CONDITIONS) {
            let problem = format!("the factors make more than {MOST_CONDITIONS} conditions");
            return Err(entry.error(problem, "use fewer levels, or split the design"));
        }
        Ok(factors)
    }
}

fn levels<T>(
    section: Section,
    key: &str,
    (name, value): (&str, T),
    read: impl Fn(Entry) -> Result<Level<T>>,
) -> Result<Vec<Level<T>>> {
    let Some(list) = section.get(key) else {
        return Ok(vec![Level { name: name.into(), place: None, value }]);
    };
    let mut levels: Vec<Level<T>> = Vec::new();
    for entry in list.items() {
        let level = read(entry)?;
        if levels.iter().any(|earlier| earlier.name == level.name) {
            let problem = format!("\"{key}\" has two levels called {}", level.name);
            return Err(entry.error(problem, "remove or rename one"));
        }
        levels.push(level);
    }
    if levels.is_empty() {
        return Err(list.error(format!("\"{key}\" has no levels"), "give one, or remove the line"));
    }
    Ok(levels)
}
