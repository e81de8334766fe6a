//! The ways that people write phones, each folded onto the nearest of ours.

use crate::Phone::{self, *};
use crate::Sound;

/// A phonetic alphabet.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Notation {
    /// ARPAbet in either case, with or without stress digits, and TIMIT's extra labels.
    Arpabet,
    /// The International Phonetic Alphabet.
    Ipa,
    /// SAMPA, which spells the IPA in ASCII.
    Sampa,
}

impl Notation {
    /// The sounds that `text` spells, or the first symbol that this alphabet lacks.
    pub fn sounds(self, text: &str) -> Result<Vec<Sound>, String> {
        match self {
            Self::Arpabet => arpabet(text),
            Self::Ipa => ipa(text),
            Self::Sampa => ipa(&text.chars().map(ipa_of_sampa).collect::<String>()),
        }
    }
}

/// Closures count as their stops, and the glottal stop, which shapes no mouth, as `HH`.
const TIMIT: [(&str, Phone); 20] = [
    ("AX", AH),
    ("AX-H", AH),
    ("AXR", ER),
    ("IX", IH),
    ("UX", UW),
    ("EL", L),
    ("EM", M),
    ("EN", N),
    ("ENG", NG),
    ("NX", N),
    ("DX", D),
    ("HV", HH),
    ("Q", HH),
    ("WH", W),
    ("BCL", B),
    ("DCL", D),
    ("GCL", G),
    ("PCL", P),
    ("TCL", T),
    ("KCL", K),
];

fn arpabet(text: &str) -> Result<Vec<Sound>, String> {
    let mut sounds = Vec::new();
    for symbol in text.split_whitespace() {
        // Kaldi adds the phone's place in its word, as in `AH0_B`.
        let bare = ["_B", "_I", "_E", "_S"].iter().find_map(|end| symbol.strip_suffix(end));
        let bare = bare.unwrap_or(symbol);
        let name = bare.strip_suffix(['0', '1', '2']).unwrap_or(bare);
        let extra = || TIMIT.iter().find(|(label, _)| label.eq_ignore_ascii_case(name));
        if let Some(phone) = Phone::named(name).or_else(|| extra().map(|pair| pair.1)) {
            let is_marked = phone.is_vowel() && name.len() < bare.len();
            sounds.push(Sound { phone, stressed: is_marked.then(|| !bare.ends_with('0')) });
            continue;
        }
        // A cluster that was labelled as one, such as `PT`.
        let letters = bare.matches(|c: char| c.is_ascii_uppercase());
        let cluster: Vec<Phone> = letters.filter_map(Phone::named).collect();
        if cluster.len() != bare.len() {
            return Err(symbol.to_owned());
        }
        sounds.extend(cluster.into_iter().map(Sound::from));
    }
    Ok(sounds)
}

/// Symbols and their phone. Those of two letters come first, as the first match wins.
const IPA: [(&str, Phone); 43] = [
    ("aɪ aj ai ɑɪ ʌɪ", AY),
    ("aʊ aw au æʊ ɑʊ", AW),
    ("eɪ ej ei ɛɪ", EY),
    ("oʊ ow ou əʊ əw", OW),
    ("ɔɪ ɔj oɪ oi ɔʏ", OY),
    ("tʃ tɕ ʈʂ tʂ ʧ ʨ", CH),
    ("dʒ dʑ ɖʐ dʐ ʤ ʥ", JH),
    ("ɜɹ ɜr ə˞ ɜ˞ ɚ ɝ ɜ", ER),
    ("ɑ a ɒ ä á à â ã ɶ", AA),
    ("æ", AE),
    ("ʌ ə ɐ ɘ ɤ", AH),
    ("ɔ œ ɞ", AO),
    ("ɛ e é è ê ẽ", EH),
    ("ɪ ɨ ᵻ", IH),
    ("i í ì ĩ", IY),
    ("o ø ó ò ô õ", OW),
    ("ʊ ʏ ɵ ɯ ᵿ", UH),
    ("u y ʉ ú ù ũ", UW),
    ("b β ɓ ʙ", B),
    ("d ɖ ɗ ɾ ɽ", D),
    ("ð", DH),
    ("f ɸ", F),
    ("g ɡ ɟ ɢ ɣ ɠ", G),
    ("h ɦ ħ ʕ ʔ x χ ç", HH),
    ("k c q", K),
    ("l ɫ ɭ ʎ ɬ ɮ ʟ ɺ", L),
    ("m ɱ", M),
    ("n ɲ ɳ", N),
    ("ŋ ɴ", NG),
    ("p", P),
    ("r ɹ ɻ ʀ ʁ", R),
    ("s", S),
    ("ʃ ɕ ʂ ɧ", SH),
    ("t ʈ", T),
    ("θ", TH),
    ("v ʋ", V),
    ("w ʍ ɥ ɰ", W),
    ("j ʝ", Y),
    ("z", Z),
    ("ʒ ʑ ʐ", ZH),
    ("ʦ", S),
    ("ʣ", Z),
    ("‖", SIL),
];

/// Length, tone, ties, syllable breaks, brackets and other marks that name no phone.
fn is_mark(c: char) -> bool {
    matches!(c, '\u{2b0}'..='\u{36f}' | '\u{1d2c}'..='\u{1d6a}' | '\u{1d9b}'..='\u{1dff}')
        || c.is_whitespace()
        || ".:/[]()-‿ⁿ'".contains(c)
}

fn ipa(text: &str) -> Result<Vec<Sound>, String> {
    const STRESS: [char; 3] = ['ˈ', 'ˌ', '\''];
    let text = text.replace(['\u{361}', '\u{35c}'], "");
    let (is_marked, mut stressed) = (text.contains(STRESS), false);
    let (mut sounds, mut rest) = (Vec::new(), text.as_str());
    while let Some(first) = rest.chars().next() {
        let mut symbols = IPA.iter().flat_map(|(all, phone)| all.split(' ').map(|s| (s, *phone)));
        if let Some((symbol, phone)) = symbols.find(|(symbol, _)| rest.starts_with(symbol)) {
            let stressed = (is_marked && phone.is_vowel()).then(|| std::mem::take(&mut stressed));
            sounds.push(Sound { phone, stressed });
            rest = &rest[symbol.len()..];
        } else if is_mark(first) {
            stressed |= STRESS.contains(&first);
            rest = &rest[first.len_utf8()..];
        } else {
            return Err(first.to_string());
        }
    }
    Ok(sounds)
}

fn ipa_of_sampa(symbol: char) -> char {
    let pairs = "@{AEIOQUVY1236789}&BCDGHJLMNRSTXZ?45\"%~=`\\_"
        .chars()
        .zip("əæɑɛɪɔɒʊʌʏɨøɜɐɤɵœʉɶβçðɣɥɲʎɯŋʁʃθχʒʔɾɫˈˌ..˞..".chars());
    pairs.into_iter().find(|pair| pair.0 == symbol).map_or(symbol, |pair| pair.1)
}
