use encoding_rs::{SHIFT_JIS, WINDOWS_1252};
use mimique_formats::text::decode;

const WESTERN: [&str; 6] =
    ["“It’s over,” he said…", "It’s Tom’s", "Déjà été", "Größe", "¿Qué pasó?", "No—wait"];
const JAPANESE: [&str; 4] = ["真っ昼間なのにキャンプの外れ", "はい", "了解", "OK、行くぞ！"];

#[test]
fn transcripts_in_legacy_encodings_are_read() {
    for (encoding, lines) in [(WINDOWS_1252, &WESTERN[..]), (SHIFT_JIS, &JAPANESE)] {
        for line in lines {
            assert_eq!(decode(&encoding.encode(line).0), *line);
        }
    }
}

#[test]
fn transcripts_in_unicode_are_read_with_or_without_a_mark() {
    for line in WESTERN.into_iter().chain([JAPANESE[0], JAPANESE[1], "Стой, кто идёт?"])
    {
        for text in [line.into(), format!("\u{feff}{line}")] {
            let utf16 = |order: fn(u16) -> [u8; 2]| text.encode_utf16().flat_map(order).collect();
            for bytes in
                [text.clone().into_bytes(), utf16(u16::to_le_bytes), utf16(u16::to_be_bytes)]
            {
                // Two kana alone are also four printable ASCII characters.
                if text.len() > 6 {
                    assert_eq!(decode(&bytes), line, "{bytes:x?}");
                }
            }
        }
    }
}
