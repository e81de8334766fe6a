//! Transcribes speech with Whisper.
