//! What part of a head a material's or a group's name says that it is.

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Part {
    Skin,
    Eye,
    Iris,
    /// A clear film over an eye, such as a tear line or a shadow.
    Film,
    Teeth,
    /// Gums, tongue and the lining of the mouth.
    Mouth,
    Lashes,
    Hair,
    /// Anything worn, or unknown.
    Other,
}

/// Earlier rows win, so that `eyelashes` and `head_hair` are no eye and no head.
const WORDS: [(Part, &[&str]); 9] = [
    (Part::Lashes, &["lash", "eyelash"]),
    (Part::Hair, &["hair", "brow", "eyebrow", "beard", "moustache", "mustache", "whisker", "fur"]),
    (Part::Other, &["cloth", "clothing", "shirt", "outfit", "glass", "eyewear", "headwear", "hat"]),
    (Part::Film, &["lacrimal", "tear", "tearline", "occlusion", "eyeblend", "cornea", "wet"]),
    (Part::Teeth, &["teeth", "tooth"]),
    (Part::Mouth, &["gum", "tongue", "mouth", "gland", "caruncle"]),
    (Part::Iris, &["iris", "pupil"]),
    (Part::Eye, &["eye", "eyeball", "sclera"]),
    (Part::Skin, &["skin", "face", "head", "body", "neck", "ear", "lip", "lid", "eyelid"]),
];

/// The words of `name` in lower case. Each ends at a separator, a digit or a new capital.
pub(super) fn words(name: &str) -> Vec<String> {
    let (mut words, mut previous) = (Vec::<String>::new(), ' ');
    for (at, c) in name.char_indices() {
        let before_small = name[at + c.len_utf8()..].starts_with(char::is_lowercase);
        let begins = c.is_uppercase() && (previous.is_lowercase() || before_small);
        match words.last_mut() {
            _ if !c.is_alphabetic() => {}
            Some(word) if previous.is_alphabetic() && !begins => word.extend(c.to_lowercase()),
            _ => words.push(c.to_lowercase().collect()),
        }
        previous = c;
    }
    words
}

impl Part {
    pub fn named(name: &str) -> Option<Self> {
        let mut words = words(name);
        let pairs: Vec<String> = words.windows(2).map(<[_]>::concat).collect();
        words.extend(pairs);
        let has = |stem: &&str| {
            words.iter().any(|word| matches!(word.strip_prefix(stem), Some("" | "s" | "es")))
        };
        let part = WORDS.iter().find(|row| row.1.iter().any(has))?.0;
        Some(if part == Self::Eye && ["socket", "lid"].iter().any(has) { Self::Skin } else { part })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_tell_parts_by_whole_words() {
        for (name, part) in [
            ("M_EyeLashes", Some(Part::Lashes)),
            ("M_EyeBlend", Some(Part::Film)),
            ("h_L_eye", Some(Part::Eye)),
            ("eye_socket_left", Some(Part::Skin)),
            ("Wolf3D_Headwear", Some(Part::Other)),
            ("M_GumsTongue", Some(Part::Mouth)),
            ("standardSurface1", None),
            ("brown", None),
        ] {
            assert_eq!(Part::named(name), part, "{name}");
        }
    }
}
