//! The timeline's lanes of speech. Each draws only what is in sight, at the detail that shows.

mod phones;
mod picker;
mod sound;
mod spans;

use egui::{Sense, Ui};

use crate::desk::Desk;
use crate::timeline::Axis;

const WAVEFORM: f32 = 30.0;
const SPECTROGRAM: f32 = 46.0;
const WORDS: f32 = 21.0;
const PHONES: f32 = 23.0;

/// The waveform and the spectrogram, with the words and the phones beneath.
#[derive(Default)]
pub struct Lanes {
    sound: sound::Picture,
    phones: phones::Lane,
    middle_of_phones: Option<f32>,
}

/// Whether there is a sound, a row of words and a row of phones.
fn present(desk: &Desk) -> [bool; 3] {
    let (work, tracks) = (desk.work(), &desk.work().clip.tracks);
    // The viewport mustn't jump as a script's lines, with and without these, come and go.
    let is_line = work.dialogue.open.as_ref().is_some_and(|open| open.shows(&work.clip));
    let has = [work.sound.is_some(), !tracks.words.is_empty(), !tracks.phones.is_empty()];
    has.map(|has| has || is_line)
}

impl Lanes {
    /// The points that they take, which are none for a clip without sound or speech.
    pub fn height(&self, desk: &Desk) -> f32 {
        let heights = [WAVEFORM + SPECTROGRAM, WORDS, PHONES].into_iter().zip(present(desk));
        heights.filter(|lane| lane.1).map(|lane| lane.0).sum()
    }

    /// The height on the screen at which the phones were last drawn.
    pub fn middle_of_phones(&self) -> Option<f32> {
        self.middle_of_phones
    }

    /// Draws them, and handles the pointer in them.
    pub fn show(&mut self, ui: &mut Ui, desk: &mut Desk, axis: &Axis) {
        let [has_sound, has_words, has_phones] = present(desk);
        let (mut scrubbed, mut above) = (None, egui::Rect::NOTHING);
        let mut lane = |ui: &mut Ui, name: &str, height: f32| {
            let response = axis.lane(ui, name, height, Sense::CLICK | Sense::DRAG);
            let is_primary = ui.input(|input| input.pointer.primary_down()) || response.clicked();
            scrubbed = response.interact_pointer_pos().filter(|_| is_primary).or(scrubbed);
            above = above.union(response.rect);
            ui.painter_at(response.rect.with_max_y(response.rect.bottom() - 1.0))
        };
        self.sound.follow(desk);
        if has_sound {
            self.sound.waveform(&lane(ui, "Waveform", WAVEFORM), axis);
            self.sound.spectrogram(&lane(ui, "Spectrogram", SPECTROGRAM), axis);
        }
        if has_words {
            spans::words(&lane(ui, "Words", WORDS), axis, &desk.work().clip.tracks.words);
        }
        if let Some(at) = scrubbed {
            let time = axis.time(at.x).min(desk.work().duration());
            desk.transport.scrub(time);
        }
        if has_phones {
            let response = axis.lane(ui, "Phones", PHONES, Sense::CLICK | Sense::DRAG);
            self.middle_of_phones = Some(response.rect.center().y);
            self.phones.show(ui, desk, axis, &response, above);
        }
    }
}
