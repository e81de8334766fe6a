//! Fits long audio to Whisper's 30 seconds, and guards against its habits.

use crate::RATE;

fn energy(samples: &[f32]) -> f32 {
    samples.iter().map(|sample| sample * sample).sum::<f32>() / samples.len().max(1) as f32
}

/// Pieces of up to 30 seconds, each cut at the quietest moment of its second half.
pub(crate) fn split(mut samples: &[f32]) -> Vec<&[f32]> {
    const QUIET: usize = RATE * 3 / 10;
    let mut pieces = Vec::new();
    while samples.len() > 30 * RATE {
        let starts = (15 * RATE..=30 * RATE - QUIET).rev().step_by(RATE / 20);
        let levels = starts.map(|start| (energy(&samples[start..start + QUIET]), start));
        let quietest = levels.min_by(|a, b| a.0.total_cmp(&b.0)).map_or(0, |level| level.1);
        let (piece, rest) = samples.split_at(quietest + QUIET / 2);
        pieces.push(piece);
        samples = rest;
    }
    pieces.push(samples);
    pieces
}

/// Whether the level stays under −70 dB, or is too steady for speech, as hiss and hum are.
pub(crate) fn is_wordless(samples: &[f32]) -> bool {
    // Digital silence round room tone must not pass for the gaps between words.
    let levels = samples.as_chunks::<{ RATE / 20 }>().0.iter().map(|chunk| energy(chunk));
    let mut levels: Vec<f32> = levels.filter(|&level| level > 1e-10).collect();
    levels.sort_by(f32::total_cmp);
    levels.last().is_none_or(|&top| top < 1e-7 || top < 2.0 * levels[levels.len() / 10])
}

/// If `tokens` end in a phrase that goes round and round, keeps it once and returns true.
pub(crate) fn cut_loop(tokens: &mut Vec<u32>) -> bool {
    // People do say a word several times over, so a short phrase must come more often.
    let looped = (1..=40).find_map(|period: usize| {
        let length = period * 24_usize.div_ceil(period).max(4);
        let tail = &tokens[tokens.len().checked_sub(length)?..];
        (tail[period..] == tail[..length - period]).then_some(length - period)
    });
    tokens.truncate(tokens.len() - looped.unwrap_or(0));
    looped.is_some()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn long_audio_is_cut_in_its_pauses_and_none_is_lost() {
        let mut samples = vec![0.5; 70 * RATE];
        samples[22 * RATE..23 * RATE].fill(0.0);
        samples[47 * RATE..48 * RATE].fill(0.0);
        let pieces = split(&samples);
        assert_eq!(pieces.concat(), samples);
        assert_eq!(pieces.iter().map(|piece| piece.len() / RATE).collect::<Vec<_>>(), [22, 25, 22]);
        assert!(pieces[1..].iter().all(|piece| piece[0] == 0.0));
    }

    #[test]
    fn a_loop_is_cut_but_a_repeated_word_is_not() {
        let mut stuck = [vec![9, 8], [1, 2, 3].repeat(8)].concat();
        assert!(cut_loop(&mut stuck));
        assert_eq!(stuck, [9, 8, 1, 2, 3]);
        assert!(!cut_loop(&mut [1, 2].repeat(6)));
    }
}
