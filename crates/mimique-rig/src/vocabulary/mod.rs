//! One vocabulary of control names.
//!
//! It knows the ARKit 52, Oculus, Ready Player Me, VRChat, Character Creator and
//! VRM in their many spellings. A name is reduced to a motion and a side, and
//! only whole names count: `jawLeft` is a motion of its own, not half of `jaw`.
//!
//! ```
//! use mimique_rig::vocabulary::{Side, arkit_name};
//! assert_eq!(arkit_name("BS_node.eyeBlink_L"), Some(("eyeBlinkLeft", None)));
//! assert_eq!(arkit_name("cheekPuff_R"), Some(("cheekPuff", Some(Side::Right))));
//! ```

mod expressions;
mod names;
mod recipes;
mod spelling;

pub use expressions::{ExpressionSet, VISEMES, VRM_PRESETS, add_expressions};
pub(crate) use names::Set;
pub use names::{ARKIT, EYE_ANGLES};
pub(crate) use recipes::recipes;
pub use spelling::mirrored_name;
pub(crate) use spelling::{Term, local_name};

/// What turns Live Link Face's head yaw, pitch and roll into angles about Y, X and Z.
///
/// Yaw turns left and pitch looks up, against the eyes' angles, and roll leans left.
#[doc(hidden)]
pub const HEAD_SIGNS: glam::DVec3 = glam::DVec3::new(1.0, -1.0, -1.0);

/// A side of the face, as its owner sees it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Side {
    /// Towards +X.
    Left,
    /// Towards −X.
    Right,
}

/// The ARKit name of any spelling, and the side if `name` is half of a shape that ARKit leaves whole.
///
/// A name such as `mouthSmile`, which stands for two ARKit shapes, gives `None`.
pub fn arkit_name(name: &str) -> Option<(&'static str, Option<Side>)> {
    let term = Term::of(name);
    let with_suffix = |suffix: &str| {
        ARKIT.into_iter().find(|arkit| arkit.strip_suffix(suffix) == Some(&term.motion))
    };
    let sided = term.side.and_then(|side| with_suffix(spelling::side_word(side)));
    sided.map(|arkit| (arkit, None)).or_else(|| Some((with_suffix("")?, term.side)))
}

/// Whether `name` belongs to any of the known sets.
pub fn is_known(name: &str) -> bool {
    Term::of(name).set != Set::Unknown
}

/// Whether `name` is one of [`EYE_ANGLES`] in any spelling, and so not a weight.
pub fn is_eye_angle(name: &str) -> bool {
    Term::of(name).is_eye_angle()
}

/// Whether `name` closes one eye or both.
pub fn is_blink(name: &str) -> bool {
    let term = Term::of(name);
    term.motion == "eyeBlink" || (term.set == Set::Unknown && spelling::has_word(name, "blink"))
}

/// Whether `name` turns one eye or both.
pub fn is_gaze(name: &str) -> bool {
    let term = Term::of(name);
    term.motion.starts_with("eyeLook")
        || term.is_eye_angle()
        || (term.set == Set::Unknown && spelling::has_word(name, "gaze"))
}

/// The side of the face that `name` moves. A direction, as in `jawLeft`, is not a side.
pub fn side(name: &str) -> Option<Side> {
    Term::of(name).side
}

/// Whether `pattern` matches all of `name`, where `*` is any text and `?` any one character.
pub fn wildcard_match(pattern: &str, name: &str) -> bool {
    let (pattern, name): (Vec<_>, Vec<_>) = (pattern.chars().collect(), name.chars().collect());
    // Only the latest star ever needs to take more, so this never backtracks exponentially.
    let (mut p, mut n, mut star) = (0, 0, None);
    while n < name.len() {
        match (pattern.get(p), star) {
            (Some('*'), _) => (p, star) = (p + 1, Some((p + 1, n))),
            (Some(&c), _) if c == '?' || c == name[n] => (p, n) = (p + 1, n + 1),
            (_, Some((after, from))) => (p, n, star) = (after, from + 1, Some((after, from + 1))),
            (_, None) => return false,
        }
    }
    pattern[p..].iter().all(|&c| c == '*')
}

/// Whether a user who types `pattern` means the control `name`.
///
/// Wildcards are tried on the name as it is spelt and on its ARKit name, and a
/// lower-case letter that starts the pattern also matches a capital. A pattern
/// without wildcards selects that control in any spelling, and both its halves.
pub fn selects(pattern: &str, name: &str) -> bool {
    if !pattern.contains(['*', '?']) {
        let (wanted, term) = (Term::of(pattern), Term::of(name));
        return wanted.motion == term.motion && (wanted.side.is_none() || wanted.side == term.side);
    }
    let matches = |name: &str| {
        wildcard_match(pattern, name) || wildcard_match(&capitalized(pattern), &capitalized(name))
    };
    matches(name)
        || matches(spelling::local_name(name))
        || arkit_name(name).is_some_and(|(arkit, half)| {
            matches(&[arkit, half.map_or("", spelling::side_word)].concat())
        })
}

/// The places of the `names` that are exactly `pattern`, or else of those that it [`selects`].
pub fn selection<'a>(pattern: &str, names: impl IntoIterator<Item = &'a str>) -> Vec<usize> {
    let names: Vec<&str> = names.into_iter().collect();
    let is_exact = names.contains(&pattern);
    let is_meant = |name: &str| if is_exact { name == pattern } else { selects(pattern, name) };
    (0..names.len()).filter(|&at| is_meant(names[at])).collect()
}

/// `name` with a capital first letter.
fn capitalized(name: &str) -> String {
    let mut letters = name.chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect()
}
