//! Built-in languages and users' files.

use std::process::Command;

use mimique_speech::{Notation, Phone};
use mimique_words::{Language, Lexicon, Reader};
use proptest::prelude::*;

use crate::{bare, distance, phones, words};

#[test]
fn version_1_defines_a_new_language() {
    let language = Language::parse(include_str!("../fixtures/language-v1.toml")).unwrap();
    let reading = bare(&language).read("S-ro Smith, 23,1 km ktp. Rosa").unwrap();
    assert_eq!(reading.plain, "sinjoro Smith, dudek tri komo unu kilometroj kaj tiel plu. Rosa");
    assert!(phones(&reading).starts_with("S IY N Y OW R OW, S M IH TH, D UW D EH K"));
    assert!(phones(&reading).ends_with("R OW Z AA"));
    assert_eq!((language.code(), reading.unpronounceable), ("eo", None));
    assert!(bare(&language).read("7").unwrap().unpronounceable.is_some());
}

#[test]
fn the_manuals_file_adds_to_the_built_in_language() {
    let page = mimique_testkit::repository().join("docs/dialogue-text.md");
    let page = std::fs::read_to_string(page).unwrap();
    let example = page.split("```").find_map(|block| block.strip_prefix("toml")).unwrap();
    let language = Language::parse(example).unwrap();
    let read = |text| bare(&language).read(text).unwrap();
    assert_eq!(words(&read("XP xp, 10 Pts")), "experiencia xp diez pesetas");
    assert_eq!(phones(&read("cinco México")), "TH IY N K OW, M EH HH IY K OW");
}

#[test]
fn a_bad_file_is_named_by_its_line() {
    for (rest, line, problem) in [
        ("[substitution]", 3, "unknown field"),
        ("[substitutions]\nSr. = 'señor'", 4, "needs straight quotes"),
        ("[lexicon]\na = 'AH'\nb = 'B QQQX'", 5, "not a phone"),
        ("[numbers]\n1 = '<'", 4, "only from 10"),
        ("[units]\nkm = 'a|b|c'", 4, "malformed"),
        ("[spelling]\nrules = [\n'(a)Z = a']", 5, "'Z'"),
    ] {
        let error = Language::parse(&format!("version = 1\ncode = 'en'\n{rest}")).unwrap_err();
        assert_eq!(error.place(), Some(&*format!("line {line}")), "{error}");
        assert!(error.to_string().contains(problem), "{error}");
    }
    assert_eq!(Language::parse("version = 2\nnew = 1").unwrap_err().advice(), "upgrade Mimique");
    assert!(Language::parse("code = 'en'").unwrap_err().advice().contains("version = 1"));
}

#[test]
fn languages_are_found_by_code_or_name() {
    for (name, code) in [("German", "de"), ("pt_BR", "pt-br"), ("jpn", "ja"), (" EN ", "en")] {
        assert_eq!(Language::named(name).unwrap().code(), code);
    }
    assert_eq!(Language::named("Spansh").unwrap_err().advice(), "did you mean \"spanish\"?");
    assert!(["", "-v", "en/../x", "12"].iter().all(|name| Language::named(name).is_err()));
}

#[test]
fn a_language_without_rules_is_pronounced_only_by_a_lexicon() {
    let language = Language::named("ja").unwrap();
    let reading = bare(&language).read("<sad>はい</sad>、そう？").unwrap();
    assert!(reading.unpronounceable.unwrap().contains("no spelling rules"));
    assert_eq!((reading.script.cues[0].words.clone(), &*reading.plain), (0..1, "はい, そう?"));
    let lexicon = Lexicon::parse("はい hai").unwrap();
    assert_eq!(
        phones(&Reader { lexicon: Some(&lexicon), ..bare(&language) }.read("はい").unwrap()),
        "HH AY"
    );
}

#[test]
fn numbers_follow_each_language() {
    for (code, written, spoken) in [
        ("es", "21.135 €", "veintiún mil ciento treinta y cinco euros"),
        (
            "de",
            "1, 121 und 2,50 €",
            "eins einhundert ein und zwanzig und zwei euro und fünfzig cent",
        ),
        ("fr", "2 097", "deux mille quatre vingt dix sept"),
        ("it", "2300", "duemila trecento"),
        ("pt", "R$ 245", "duzentos e quarenta e cinco reais"),
        ("pl", "5012", "pięć tysięcy dwanaście"),
        ("ru", "2024", "две тысячи двадцать четыре"),
    ] {
        assert_eq!(words(&bare(&Language::named(code).unwrap()).read(written).unwrap()), spoken);
    }
}

const SENTENCES: [(&str, &str, &str); 7] = [
    (
        "de",
        "de",
        "Bleib stehen, Fremder! Niemand betritt die Burg ohne Erlaubnis des Königs. Wir haben gestern zwölf Wölfe beim Fluss gesehen, und ich möchte heute nicht noch mehr Männer verlieren.",
    ),
    (
        "es",
        "es-419",
        "Alto ahí, forastero. Nadie entra en el castillo sin permiso del rey. Ayer vimos quince lobos junto al río, y hoy no quiero perder a ningún guerrero más por una noche de invierno.",
    ),
    (
        "fr",
        "fr",
        "Halte, étranger ! Personne ne rentre dans le château sans la permission du roi. Hier nous avons vu quinze loups près de la rivière, et je ne veux plus perdre de soldats cette nuit.",
    ),
    (
        "it",
        "it",
        "Fermo, straniero! Nessuno entra nel castello senza il permesso della regina. Ieri abbiamo visto quindici lupi vicino al fiume, e oggi non voglio perdere altri uomini che conosco.",
    ),
    (
        "pl",
        "pl",
        "Stój, przybyszu! Nikt nie wchodzi do zamku bez pozwolenia króla. Wczoraj widzieliśmy piętnaście wilków nad rzeką, a dzisiaj nie chcę stracić kolejnych żołnierzy.",
    ),
    (
        "pt",
        "pt-br",
        "Alto lá, forasteiro! Ninguém entra no castelo sem permissão do rei. Ontem vimos quinze lobos perto do rio, e hoje não quero perder mais nenhum homem nesta noite de chuva.",
    ),
    (
        "ru",
        "ru",
        "Стой, чужеземец! Никто не войдёт в замок без разрешения короля. Вчера мы видели пятнадцать волков у реки, и сегодня я не хочу больше терять людей.",
    ),
];

/// The group of phones that look alike.
fn look(phone: Phone) -> usize {
    let groups =
        ["P B M", "F V", "AA AE AH AY AW EH EY ER", "IH IY Y", "AO OW OY UH UW W", "SH ZH CH JH"];
    groups.iter().position(|group| group.split(' ').any(|name| name == phone.name())).unwrap_or(9)
}

#[test]
fn spelling_rules_agree_with_espeak_on_the_mouth() {
    let Some(espeak) = mimique_testkit::program("espeak-ng") else { return };
    for (code, voice, text) in SENTENCES {
        let output =
            Command::new(espeak).args(["-q", "--ipa", "-v", voice, text]).output().unwrap();
        let ipa = String::from_utf8(output.stdout).unwrap().replace(['"', '^'], "");
        // Its German `ur` has no IPA symbol.
        let ipa = ipa.replace("??", "ʊr");
        let theirs: Vec<_> =
            Notation::Ipa.sounds(&ipa).unwrap().iter().map(|s| look(s.phone)).collect();
        let script = bare(&Language::named(code).unwrap()).read(text).unwrap().script;
        let sounds = script.words.iter().flat_map(|word| &word.pronunciations[0]);
        let ours: Vec<_> = sounds.map(|sound| look(sound.phone)).collect();
        let agreement = 1.0 - distance(&ours, &theirs) as f64 / theirs.len() as f64;
        println!("{code}: {agreement:.2} of {} phones", theirs.len());
        assert!(agreement > 0.8, "{code}");
    }
}

proptest! {
    #![proptest_config(mimique_testkit::seeded(300))]
    #[test]
    fn built_in_languages_read_all_their_letters_and_numbers(
        latin in "[a-zà-öø-ÿąćęłńśźżœ]{1,9}", cyrillic in "[а-яё]{1,9}", number: u32,
    ) {
        for &(code, _) in Language::BUILT_IN {
            let word = if code == "ru" { &cyrillic } else { &latin };
            let reading = bare(&Language::named(code).unwrap()).read(&format!("{word} {number}")).unwrap();
            prop_assert_eq!(reading.unpronounceable, None);
        }
    }
}
