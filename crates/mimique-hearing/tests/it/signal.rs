use mimique_hearing::{Audio, Moment, Stream, estimate};
use mimique_speech::Phone;
use mimique_testkit::seeded;
use proptest::prelude::*;

use crate::support::*;

/// Roughly how far the lips part.
fn opening(phone: Phone) -> f64 {
    use Phone::*;
    match phone {
        AA | AE | AW | AY | AO => 1.0,
        AH | EH | EY | OW | OY => 0.7,
        P | B | M | F | V | SIL => 0.0,
        _ if phone.is_vowel() => 0.45,
        _ => 0.25,
    }
}

fn correlation(a: &[f64], b: &[f64]) -> f64 {
    let covariance = |a: &[f64], b: &[f64]| {
        let products: f64 = a.iter().zip(b).map(|(a, b)| a * b).sum();
        products - a.iter().sum::<f64>() * b.iter().sum::<f64>() / a.len() as f64
    };
    covariance(a, b) / (covariance(a, a) * covariance(b, b)).sqrt()
}

#[test]
fn the_estimate_follows_the_mouth_better_than_loudness_does() {
    let Some(english) = English::get() else { return };
    for speaker in ["arctic/bdl", "arctic/slt"] {
        let Some(lines) = lines(speaker) else { return };
        let (mut aligned, mut estimated, mut amplitudes) = (Vec::new(), Vec::new(), Vec::new());
        for line in &lines[..10] {
            let audio = mono(&line.samples);
            let (truth, timing) =
                (english.align(&line.samples, &line.text).timing, estimate(&audio));
            assert_whole(&timing, &audio);
            for (frame, loudness) in audio.prosody().loudness.into_iter().enumerate() {
                aligned.push(opening(phone_at(&truth, frame as f64 / 100.0)));
                estimated.push(opening(phone_at(&timing, frame as f64 / 100.0)));
                amplitudes.push(10f64.powf(f64::from(loudness) / 20.0));
            }
        }
        let [ours, flapping] = [estimated, amplitudes].map(|found| correlation(&aligned, &found));
        assert!(ours > 0.65 && ours > flapping + 0.05, "{speaker}: {ours} against {flapping}");
    }
}

#[test]
fn a_stream_agrees_with_the_estimate_and_the_prosody() {
    let Some(line) = line() else { return };
    let mut stream = Stream::new(Audio::RATE).unwrap();
    let mut moments = stream.push(&line.samples).unwrap();
    moments.extend(stream.finish());
    let audio = mono(&line.samples);
    let (timing, prosody) = (estimate(&audio), audio.prosody());
    let same = moments.iter().filter(|moment| moment.phone == phone_at(&timing, moment.time));
    assert!(same.count() * 4 > moments.len() * 3);
    assert!(moments.iter().map(|moment| moment.loudness).eq(prosody.loudness));
    assert!(moments.iter().filter(|moment| moment.pitch > 0.0).count() > moments.len() / 3);
}

#[test]
fn a_stream_refuses_bad_samples_and_goes_on() {
    assert!(Stream::new(0).is_err());
    let mut stream = Stream::new(8000).unwrap();
    let mut moments = stream.push(&[0.0; 4000]).unwrap();
    assert_eq!(stream.push(&[f32::INFINITY]).unwrap_err().place(), Some("0.500 s"));
    moments.extend(stream.finish());
    assert_eq!(moments.len(), 50);
}

proptest! {
    #![proptest_config(seeded(16))]

    #[test]
    fn a_stream_keeps_up_and_ignores_how_it_is_fed(
        rate in prop::sample::select(vec![4000u32, 8000, 11_025, 16_000, 44_100, 48_000]),
        block in 1usize..700,
    ) {
        let samples = [room_tone(0.3, 0.001), vowel(0.7, 120.0, [500.0, 1500.0, 2500.0])].concat();
        let run = |block: usize| -> Vec<Moment> {
            let (mut stream, mut moments, mut taken) = (Stream::new(rate).unwrap(), Vec::new(), 0);
            for block in samples.chunks(block) {
                moments.extend(stream.push(block).unwrap());
                taken += block.len();
                let awaited = moments.len() as f64 / 100.0;
                assert!(taken as f64 / f64::from(rate) - awaited <= Stream::DELAY);
            }
            [moments, stream.finish()].concat()
        };
        prop_assert_eq!(run(block), run(samples.len()));
    }
}
