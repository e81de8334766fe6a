//! The default devices of Windows, macOS and the rest, through `cpal`.

use std::sync::Arc;
use std::sync::mpsc::{self, SyncSender, TrySendError};
use std::time::Instant;

use cpal::traits::{DeviceTrait, HostTrait, StreamTrait};
use cpal::{ErrorKind, InputCallbackInfo, OutputCallbackInfo};

use crate::Outcome;
use crate::mixer::Output;

fn reason(cause: cpal::Error) -> String {
    cause.to_string()
}

/// Feeds the default output until the speaker is gone. Both systems mix in `f32`.
pub(crate) fn play(output: Arc<Output>, ready: &dyn Fn(u32)) -> Outcome {
    let device = cpal::default_host().default_output_device().ok_or("no device is connected")?;
    let config = device.default_output_config().map_err(reason)?.config();
    let (rate, channels) = (config.sample_rate, usize::from(config.channels).max(1));
    let (source, mut block) = (output.clone(), Vec::new());
    let fill = move |samples: &mut [f32], info: &OutputCallbackInfo| {
        let times = info.timestamp();
        let delay = times.playback.saturating_duration_since(times.callback).as_secs_f64();
        block.resize(samples.len() / channels, 0.0);
        source.mixer().fill(&mut block, rate, delay, Instant::now());
        for (frame, &sample) in samples.chunks_mut(channels).zip(&block) {
            // Only the front pair of a surround system speaks.
            frame.fill(0.0);
            frame.iter_mut().take(2).for_each(|channel| *channel = sample);
        }
    };
    let stream = device.build_output_stream(config, fill, |_| {}, None).map_err(reason)?;
    stream.play().map_err(reason)?;
    ready(rate);
    output.wait(|_| false);
    Ok(())
}

/// Passes on what the default input hears until the microphone is gone.
pub(crate) fn record(blocks: SyncSender<Vec<f32>>, ready: &dyn Fn(u32)) -> Outcome {
    let device = cpal::default_host().default_input_device().ok_or("no device is connected")?;
    let config = device.default_input_config().map_err(reason)?.config();
    let (rate, channels) = (config.sample_rate, usize::from(config.channels).max(1));
    let (on_gone, ended) = mpsc::channel();
    let on_error = on_gone.clone();
    let take = move |samples: &[f32], _: &InputCallbackInfo| {
        let mean = |frame: &[f32]| frame.iter().sum::<f32>() / channels as f32;
        let block = samples.chunks(channels).map(mean).collect();
        if let Err(TrySendError::Disconnected(_)) = blocks.try_send(block) {
            let _ = on_gone.send(());
        }
    };
    let fail = move |cause: cpal::Error| {
        if matches!(cause.kind(), ErrorKind::DeviceNotAvailable | ErrorKind::StreamInvalidated) {
            let _ = on_error.send(());
        }
    };
    let stream = device.build_input_stream(config, take, fail, None).map_err(reason)?;
    stream.play().map_err(reason)?;
    ready(rate);
    let _ = ended.recv();
    Ok(())
}
