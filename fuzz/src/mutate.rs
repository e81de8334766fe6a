//! Changes to text that keep its syntax, so that the search gets past JSON's and TOML's parsers.

use std::ops::Range;

const NUMBERS: &str = "0 1 -1 2 3 0.5 -0 255 65535 65536 2147483647 2147483648 4294967295 4294967296 \
    9223372036854775807 -9223372036854775808 18446744073709551615 1e-45 1e-320 3e38 -3e38 1e308 \
    -1e308 nan inf null true [] {} \"\"";

/// The runs of `text` whose bytes are all `wanted`.
fn runs(text: &[u8], wanted: impl Fn(u8) -> bool) -> Vec<Range<usize>> {
    let mut end = 0;
    let run = |run: &[u8]| {
        end += run.len();
        wanted(run[0]).then_some(end - run.len()..end)
    };
    text.chunk_by(|&a, &b| wanted(a) == wanted(b)).filter_map(run).collect()
}

/// Half the time, replaces a number, a word or a line of text. Otherwise it does as libFuzzer does.
pub fn mutate(data: &mut [u8], size: usize, most: usize, seed: u32) -> usize {
    let mut state = u64::from(seed);
    let mut below = |count: usize| {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (state >> 33) as usize % count
    };
    let (text, kind) = (&data[..size], below(8));
    let is_word = |byte: u8| byte.is_ascii_alphanumeric() || b"_.+-/".contains(&byte);
    let mut places = match kind {
        _ if kind > 3 || text.contains(&0) => Vec::new(),
        3 => runs(text, |byte| byte != b'\n'),
        _ => runs(text, is_word),
    };
    if kind < 3 {
        places.retain(|place| matches!(text[place.start], b'0'..=b'9' | b'-') == (kind < 2));
    }
    if places.is_empty() {
        return libfuzzer_sys::fuzzer_mutate(data, size, most);
    }
    let [place, other] = [(); 2].map(|()| places[below(places.len())].clone());
    let numbers: Vec<_> = NUMBERS.split(' ').collect();
    let new = match kind {
        0 => numbers[below(numbers.len())].as_bytes(),
        3 if below(2) == 0 => b"",
        _ => &text[other],
    };
    let changed = [&text[..place.start], new, &text[place.end..]].concat();
    let length = changed.len().min(most);
    data[..length].copy_from_slice(&changed[..length]);
    length
}

/// Declares a target that reads `$bytes`, and mutates with [`mutate`].
#[macro_export]
macro_rules! target {
    (|$bytes:ident: &[u8]| $body:block) => {
        libfuzzer_sys::fuzz_target!(|$bytes: &[u8]| $body);
        libfuzzer_sys::fuzz_mutator!(|data: &mut [u8], size: usize, most: usize, seed: u32| {
            $crate::mutate(data, size, most, seed)
        });
    };
}
