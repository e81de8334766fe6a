//! Whisper, in a build that has it.

#[cfg(feature = "whisper")]
pub(super) use self::present::Transcriber;

#[cfg(not(feature = "whisper"))]
pub(super) use self::absent::Transcriber;

#[cfg(feature = "whisper")]
mod present {
    use mimique_core::{Progress, Result};
    use mimique_hearing::Audio;
    use mimique_whisper::Whisper;

    use crate::Runner;

    pub struct Transcriber(Whisper);

    impl Transcriber {
        pub fn open(model: &str, runner: &Runner) -> Result<Self> {
            let cache = crate::assets::cache()?;
            Whisper::open(model, &cache, runner.settings.offline, &runner.progress).map(Self)
        }

        /// The words of `audio`, and their language's code.
        pub fn transcribe(
            &self,
            audio: &Audio,
            language: Option<&str>,
            progress: &Progress,
        ) -> Result<(String, String)> {
            let heard = self.0.transcribe(&audio.samples(0..audio.len()), language, progress)?;
            Ok((heard.text, heard.language))
        }
    }
}

#[cfg(not(feature = "whisper"))]
mod absent {
    use mimique_core::{Error, Progress, Result};
    use mimique_hearing::Audio;

    use crate::Runner;

    pub enum Transcriber {}

    impl Transcriber {
        pub fn open(_: &str, _: &Runner) -> Result<Self> {
            let advice = "build it with the feature `whisper`, or drop --whisper";
            Err(Error::usage("this build of Mimique has no Whisper", advice))
        }

        pub fn transcribe(
            &self,
            _: &Audio,
            _: Option<&str>,
            _: &Progress,
        ) -> Result<(String, String)> {
            match *self {}
        }
    }
}
