//! Advice on mistyped names.

/// The name among `known` that `typed` is most likely a slip for.
pub fn closest<'k>(typed: &str, known: impl IntoIterator<Item = &'k str>) -> Option<&'k str> {
    let fold = |name: &str| name.to_lowercase().replace(['_', '-', ' '], "");
    let typed = fold(typed);
    let allowed = (typed.chars().count() / 3).clamp(1, 4);
    let distances = known.into_iter().map(|name| (strsim::osa_distance(&typed, &fold(name)), name));
    distances.filter(|pair| pair.0 <= allowed).min_by_key(|pair| pair.0).map(|pair| pair.1)
}

/// The next step after an unknown name: the one that was probably meant, or else the choices.
pub fn suggest<'k>(typed: &str, known: impl IntoIterator<Item = &'k str>) -> String {
    const MOST_LISTED: usize = 20;
    let known: Vec<_> = known.into_iter().collect();
    if let Some(meant) = closest(typed, known.iter().copied()) {
        return format!("did you mean \"{meant}\"?");
    }
    match known.len() {
        0 => "leave it out".into(),
        1..=MOST_LISTED => format!("use one of {}", known.join(", ")),
        count => format!(
            "use one of {} and {} more",
            known[..MOST_LISTED].join(", "),
            count - MOST_LISTED
        ),
    }
}

#[cfg(test)]
mod tests {
    use super::suggest;

    #[test]
    fn a_slip_is_corrected_and_anything_else_gets_the_choices() {
        assert_eq!(suggest("Agnry", ["angry", "sad"]), "did you mean \"angry\"?");
        assert_eq!(suggest("bored", ["angry", "sad"]), "use one of angry, sad");
    }
}
