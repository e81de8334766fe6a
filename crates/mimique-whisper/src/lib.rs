//! Transcribes speech with Whisper (Radford et al., 2022), on the CPU through candle.
//!
//! Decoding is greedy, so that the same audio always gives the same text.

mod hub;
mod mel;
mod vocabulary;
mod windows;

use std::fmt;
use std::path::{Path, PathBuf};

use candle_core::{DType, Device, IndexOp, Tensor};
use candle_nn::VarBuilder;
use candle_transformers::models::whisper::{Config, model};
use mimique_core::{Error, Progress, Result};

use mel::Mel;
use vocabulary::Vocabulary;

/// The model to use unless the user names one.
pub const DEFAULT_MODEL: &str = "openai/whisper-base";

const CONFIG: &str = "config.json";
const TOKENIZER: &str = "tokenizer.json";
const WEIGHTS: &str = "model.safetensors";
const RATE: usize = 16_000;

/// A Whisper model. Several threads may use it at once.
pub struct Whisper {
    network: model::Whisper,
    vocabulary: Vocabulary,
    mel: Mel,
    folder: PathBuf,
}

/// What was heard.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Transcript {
    /// The words, with punctuation. It is empty if nobody speaks.
    pub text: String,
    /// The code of the language that was given or detected, such as `en`.
    pub language: String,
}

fn damaged(file: &Path, cause: impl fmt::Display) -> Error {
    let cause = cause.to_string();
    let problem =
        format!("this is not part of a Whisper model ({})", cause.lines().next().unwrap_or(""));
    Error::input(problem, "delete it and download it again, or name another model").in_file(file)
}

fn read(file: &Path) -> Result<Vec<u8>> {
    std::fs::read(file).map_err(|cause| Error::io(file, &cause))
}

impl Whisper {
    /// Opens a folder, or a model of Hugging Face such as `openai/whisper-tiny`, or just `tiny`.
    ///
    /// A model that `cache` lacks is downloaded into it, unless `offline`. `HF_ENDPOINT` names a
    /// mirror.
    pub fn open(model: &str, cache: &Path, offline: bool, progress: &Progress) -> Result<Self> {
        let folder = hub::folder(model, cache, offline, progress)?;
        let [config_file, tokenizer, weights] =
            [CONFIG, TOKENIZER, WEIGHTS].map(|name| folder.join(name));
        let config: Config = serde_json::from_slice(&read(&config_file)?)
            .map_err(|cause| damaged(&config_file, cause))?;
        if config.encoder_attention_heads.min(config.decoder_attention_heads) == 0
            || config.max_source_positions != mel::FRAMES / 2
        {
            return Err(damaged(&config_file, "its sizes are impossible"));
        }
        let vocabulary = Vocabulary::parse(&read(&tokenizer)?, config.vocab_size)
            .map_err(|cause| damaged(&tokenizer, cause))?;
        let network =
            VarBuilder::from_buffered_safetensors(read(&weights)?, DType::F32, &Device::Cpu)
                .and_then(|tensors| model::Whisper::load(&tensors, config))
                .map_err(|cause| damaged(&weights, cause))?;
        Ok(Self { mel: Mel::new(network.config.num_mel_bins), network, vocabulary, folder })
    }

    /// Transcribes mono audio at 16 kHz, of any length. Without a `language`, it is detected.
    pub fn transcribe(
        &self,
        samples: &[f32],
        language: Option<&str>,
        progress: &Progress,
    ) -> Result<Transcript> {
        let mut language = language.map(|code| self.vocabulary.language(code)).transpose()?;
        let windows = windows::split(samples);
        let steps = u64::from(windows.len() > 1);
        if steps > 0 {
            progress.begin("transcribing", windows.len() as u64);
        }
        let mut pieces = Vec::new();
        for window in windows {
            // Whisper invents words for silence.
            if !windows::is_wordless(window) {
                let heard = self.hear(window, language, progress);
                if let Some((tokens, spoken)) =
                    heard.map_err(|cause| damaged(&self.folder, cause))?
                {
                    pieces.push(self.vocabulary.text(&tokens));
                    language = Some(spoken);
                }
            }
            if steps > 0 { progress.advance(steps)? } else { progress.check()? }
        }
        pieces.retain(|piece| !piece.is_empty());
        Ok(Transcript { text: pieces.join(" "), language: self.vocabulary.code(language).into() })
    }

    /// The tokens of up to 30 seconds and that of their language, unless nobody speaks.
    fn hear(
        &self,
        samples: &[f32],
        language: Option<u32>,
        progress: &Progress,
    ) -> candle_core::Result<Option<(Vec<u32>, u32)>> {
        // A clone shares the weights, and has caches of its own.
        let model::Whisper { mut encoder, mut decoder, config } = self.network.clone();
        let shape = (1, config.num_mel_bins, mel::FRAMES);
        let audio =
            encoder.forward(&Tensor::from_vec(self.mel.of(samples), shape, &Device::Cpu)?, true)?;
        let mut next = |tokens: &[u32]| -> candle_core::Result<Vec<f32>> {
            let input = Tensor::new(tokens, &Device::Cpu)?.unsqueeze(0)?;
            let states = decoder.forward(&input, &audio, tokens.len() == 1)?;
            decoder.final_linear(&states.i((.., tokens.len() - 1..))?)?.flatten_all()?.to_vec1()
        };
        let words = &self.vocabulary;
        let first = next(&[words.start])?;
        let silence = words.no_speech.map_or(0.0, |token| log_chance(&first, token).exp());
        let language = language.unwrap_or_else(|| best(&first, words.languages()));
        let mut tokens = words.prompt(language);
        let (prompt, mut surprise) = (tokens.len(), 0.0);
        // Nobody speaks faster, even in a script that takes several tokens a letter.
        let most = (10 + 20 * samples.len() / RATE).min(config.max_target_positions / 2);
        while tokens.len() < prompt + most && progress.check().is_ok() {
            let mut scores = next(&tokens)?;
            for &token in &config.suppress_tokens {
                scores.get_mut(token as usize).into_iter().for_each(|score| *score = f32::MIN);
            }
            let token = best(&scores, 0..words.end + u32::from(tokens.len() > prompt));
            surprise -= log_chance(&scores, token);
            tokens.push(token);
            if token == words.end || windows::cut_loop(&mut tokens) {
                break;
            }
        }
        let is_unsure = surprise > (tokens.len() - prompt) as f32;
        let is_speech = silence < if is_unsure { 0.6 } else { 0.85 };
        Ok(is_speech.then_some((tokens, language)))
    }
}

impl fmt::Debug for Whisper {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Whisper").field("folder", &self.folder).finish_non_exhaustive()
    }
}

fn best(scores: &[f32], among: impl Iterator<Item = u32>) -> u32 {
    among.max_by(|&a, &b| scores[a as usize].total_cmp(&scores[b as usize])).unwrap_or(0)
}

fn log_chance(scores: &[f32], token: u32) -> f32 {
    let top = scores.iter().copied().fold(f32::MIN, f32::max);
    scores[token as usize] - top - scores.iter().map(|score| (score - top).exp()).sum::<f32>().ln()
}
