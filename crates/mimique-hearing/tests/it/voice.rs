use mimique_speech::Prosody;

use crate::support::{RATE, lines, mono, room_tone, vowel};

fn pitches(prosody: &Prosody) -> Vec<f32> {
    let mut pitches: Vec<_> = prosody.pitch.iter().copied().filter(|&pitch| pitch > 0.0).collect();
    pitches.sort_by(f32::total_cmp);
    pitches
}

#[test]
fn pitch_is_found_from_a_growl_to_a_squeak() {
    for hertz in [55.0, 110.0, 220.0, 440.0, 800.0] {
        for formants in [[730.0, 1090.0, 2440.0], [270.0, 2290.0, 3010.0]] {
            let pitch = mono(&vowel(0.5, hertz, formants)).prosody().pitch;
            let near = |found: &f32| (found / hertz - 1.0).abs() < 0.03;
            assert!(pitch[6..46].iter().all(near), "{hertz}: {pitch:?}");
        }
    }
}

#[test]
fn noise_and_silence_have_no_pitch() {
    assert_eq!(pitches(&mono(&room_tone(2.0, 0.1)).prosody()), [0.0; 0]);
    let silence = mono(&[0.0; RATE]).prosody();
    assert_eq!(silence, Prosody { loudness: vec![-100.0; 100], pitch: vec![0.0; 100] });
}

#[test]
fn loudness_is_the_rms_level_at_the_right_time() {
    let tone = (0..RATE).map(|at| if at < RATE / 2 { 0.0 } else { 0.1 * (at as f32).sin() });
    let loudness = mono(&tone.collect::<Vec<_>>()).prosody().loudness;
    // Half of frame 50 holds the tone.
    for (frame, expected) in [(48, -100.0), (50, -26.0), (52, -23.0)] {
        assert!((loudness[frame] - expected).abs() < 0.2, "{frame}: {}", loudness[frame]);
    }
}

#[test]
fn real_voices_seldom_leap_an_octave() {
    for (speaker, usual) in [("arctic/bdl", 105.0..140.0), ("arctic/slt", 160.0..200.0)] {
        let Some(lines) = lines(speaker) else { return };
        let all: Vec<_> = lines.into_iter().flat_map(|line| line.samples).collect();
        let pitches = pitches(&mono(&all).prosody());
        let at = |share: f32| pitches[(share * pitches.len() as f32) as usize];
        assert!(usual.contains(&at(0.5)), "{speaker}: {}", at(0.5));
        assert!(at(0.02) > 0.6 * at(0.5) && at(0.98) < 1.7 * at(0.5), "{speaker}");
    }
}
