//! Shares out a dictionary word's phones among its letters.

use mimique_speech::Phone;

/// What one letter says: nothing, a phone or two.
pub(super) type Share = [Option<Phone>; 2];

/// What each of `a` to `z` can say, the likeliest first. `-` is nothing.
const SHARES: [&str; 26] = [
    "AE AH AA EY AO - EH IH AY AW OW IY Y+AH",
    "B - P",
    "K S CH SH - G T+S Z",
    "D - T JH",
    "EH - IY AH IH EY AY UW OY AA AE Y Y+UW OW AO",
    "F - V",
    "G - JH ZH F K HH",
    "HH -",
    "IH IY AY - AH Y AE EH AA",
    "JH Y HH ZH - IY",
    "K -",
    "L - AH+L Y",
    "M - AH+M M+AH",
    "N NG - AH+N N+Y",
    "OW AA AH AO - UW AW UH OY IH W W+AH W+AA",
    "P F - B",
    "K - CH",
    "R ER -",
    "S Z - SH ZH IH+Z",
    "T - TH SH CH DH D S",
    "AH - UW Y+UW UH W Y+AH Y+UH Y IH AH+W EH AO F",
    "V F -",
    "W - V F UW",
    "K+S G+Z Z K+SH - K S SH",
    "IY - IH AY Y AH",
    "Z S - T+S ZH SH",
];

/// The table above, parsed.
pub(super) struct Pairing([Vec<Share>; 26]);

impl Pairing {
    pub fn new() -> Self {
        let share = |text: &str| {
            let mut phones = text.split('+').map(Phone::named);
            [phones.next().flatten(), phones.next().flatten()]
        };
        Self(SHARES.map(|all| all.split(' ').map(share).collect()))
    }

    /// What a letter can say.
    pub fn shares(&self, letter: u8) -> &[Share] {
        &self.0[usize::from(letter - b'a')]
    }

    /// For each letter, the number of its share, unless the phones can't be theirs.
    ///
    /// Of letters that make one sound together, the first gets it.
    pub fn pair(&self, letters: &[u8], phones: &[Phone]) -> Option<Vec<u8>> {
        const NEVER: u16 = u16::MAX / 2;
        let width = phones.len() + 1;
        // The least cost of pairing the letters from each one on with the phones from each one on.
        let mut best = vec![(NEVER, 0_u8, 0_u8); (letters.len() + 1) * width];
        best[letters.len() * width + phones.len()].0 = 0;
        for (at, &letter) in letters.iter().enumerate().rev() {
            for (number, share) in (0..).zip(self.shares(letter)) {
                let taken = share.iter().flatten().count();
                let cost = match taken {
                    0 => 8 * u16::from(letter != b'h') + (letters.len() - at).min(40) as u16,
                    1 => 16,
                    _ => 60,
                };
                for first in 0..width.saturating_sub(taken).min(2 * at + 1) {
                    let rest = best[(at + 1) * width + first + taken].0;
                    if rest < NEVER
                        && share.iter().flatten().eq(&phones[first..first + taken])
                        && cost + rest < best[at * width + first].0
                    {
                        best[at * width + first] = (cost + rest, number, taken as u8);
                    }
                }
            }
        }
        let mut first = 0;
        let numbers = (0..letters.len()).map(|at| {
            let (_, number, taken) = best[at * width + first];
            first += usize::from(taken);
            number
        });
        (best[0].0 < NEVER).then(|| numbers.collect())
    }
}
