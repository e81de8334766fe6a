//! ALSA's default devices, through `libasound.so.2` loaded at run time.
#![allow(unsafe_code)]

use std::ffi::{CStr, c_char, c_int, c_long, c_uint, c_ulong, c_void};
use std::sync::mpsc::{SyncSender, TrySendError};
use std::sync::{Arc, LazyLock};
use std::time::{Duration, Instant};

use libloading::Library;

use crate::Outcome;
use crate::mixer::{Mixer, Output};

const RATE: u32 = 48_000;
/// Ten milliseconds.
const BLOCK: usize = 480;
const BLOCK_TIME: Duration = Duration::from_millis(10);
/// Blocks of silence after a sound, which push it out and keep the device ready for a scrub.
const TAIL: u32 = 50;

const PLAYBACK: c_int = 0;
const CAPTURE: c_int = 1;
const NONBLOCK: c_int = 1;
const FORMAT_S16: c_int = if cfg!(target_endian = "little") { 2 } else { 3 };
const ACCESS_INTERLEAVED: c_int = 3;

type Handle = *mut c_void;
/// ALSA's report of an error: file, line, function, code, format and a `va_list`.
type Reporter =
    extern "C" fn(*const c_char, c_int, *const c_char, c_int, *const c_char, *mut c_void);

/// The functions that we call, typed as `alsa/pcm.h` and `alsa/error.h` declare them.
struct Alsa {
    open: unsafe extern "C" fn(*mut Handle, *const c_char, c_int, c_int) -> c_int,
    nonblock: unsafe extern "C" fn(Handle, c_int) -> c_int,
    set_params: unsafe extern "C" fn(Handle, c_int, c_int, c_uint, c_uint, c_int, c_uint) -> c_int,
    write: unsafe extern "C" fn(Handle, *const i16, c_ulong) -> c_long,
    read: unsafe extern "C" fn(Handle, *mut i16, c_ulong) -> c_long,
    delay: unsafe extern "C" fn(Handle, *mut c_long) -> c_int,
    recover: unsafe extern "C" fn(Handle, c_int, c_int) -> c_int,
    halt: unsafe extern "C" fn(Handle) -> c_int,
    prepare: unsafe extern "C" fn(Handle) -> c_int,
    close: unsafe extern "C" fn(Handle) -> c_int,
    describe: unsafe extern "C" fn(c_int) -> *const c_char,
    set_reporter: Option<unsafe extern "C" fn(Reporter) -> *const c_void>,
    _library: Library,
}

static ALSA: LazyLock<Result<Alsa, libloading::Error>> = LazyLock::new(|| {
    // SAFETY: this is the system's own library, whose ABI is fixed under this name. Each type is
    // that of the symbol, and the static keeps the library loaded for as long as the pointers.
    unsafe {
        let library = Library::new("libasound.so.2")?;
        Ok(Alsa {
            open: *library.get(b"snd_pcm_open\0")?,
            nonblock: *library.get(b"snd_pcm_nonblock\0")?,
            set_params: *library.get(b"snd_pcm_set_params\0")?,
            write: *library.get(b"snd_pcm_writei\0")?,
            read: *library.get(b"snd_pcm_readi\0")?,
            delay: *library.get(b"snd_pcm_delay\0")?,
            recover: *library.get(b"snd_pcm_recover\0")?,
            halt: *library.get(b"snd_pcm_drop\0")?,
            prepare: *library.get(b"snd_pcm_prepare\0")?,
            close: *library.get(b"snd_pcm_close\0")?,
            describe: *library.get(b"snd_strerror\0")?,
            set_reporter: library.get(b"snd_lib_error_set_local\0").ok().map(|symbol| *symbol),
            _library: library,
        })
    }
});

extern "C" fn stay_quiet(
    _: *const c_char,
    _: c_int,
    _: *const c_char,
    _: c_int,
    _: *const c_char,
    _: *mut c_void,
) {
}

impl Alsa {
    fn check(&self, code: c_int) -> Outcome {
        if code >= 0 {
            return Ok(());
        }
        // SAFETY: for any code, `snd_strerror` returns a string that ends in a zero byte.
        let reason = unsafe { CStr::from_ptr((self.describe)(code)) }.to_string_lossy();
        Err(format!("ALSA can't use its default device ({reason})"))
    }
}

/// An open device of 16-bit mono samples. Its handle is valid until it is dropped, and being a
/// raw pointer keeps it on one thread.
struct Pcm {
    alsa: &'static Alsa,
    handle: Handle,
}

impl Pcm {
    fn open(direction: c_int, buffer: Duration) -> Result<Self, String> {
        let alsa = ALSA.as_ref().map_err(|cause| format!("ALSA is not installed ({cause})"))?;
        let mut handle = std::ptr::null_mut();
        // SAFETY: the reporter reads none of its arguments, and serves this thread only. The name
        // ends in a zero byte, and the handle is used only after it has been opened.
        unsafe {
            if let Some(set_reporter) = alsa.set_reporter {
                set_reporter(stay_quiet);
            }
            // A blocking open would wait for as long as another program holds the device.
            alsa.check((alsa.open)(&raw mut handle, c"default".as_ptr(), direction, NONBLOCK))?;
            let (pcm, micros) = (Self { alsa, handle }, buffer.as_micros() as c_uint);
            alsa.check((alsa.nonblock)(handle, 0))?;
            let set = (alsa.set_params)(handle, FORMAT_S16, ACCESS_INTERLEAVED, 1, RATE, 1, micros);
            alsa.check(set).map(|()| pcm)
        }
    }

    /// The count of samples that a transfer moved. It recovers from an underrun or a suspend.
    fn moved(&self, result: c_long) -> Result<usize, String> {
        usize::try_from(result).or_else(|_| {
            // SAFETY: the handle is open.
            let code = unsafe { (self.alsa.recover)(self.handle, result as c_int, 1) };
            self.alsa.check(code).map(|()| 0)
        })
    }

    fn write(&self, mut samples: &[i16]) -> Outcome {
        while !samples.is_empty() {
            let count = samples.len() as c_ulong;
            // SAFETY: the handle is open, and with one channel it reads `count` samples at most.
            let result = unsafe { (self.alsa.write)(self.handle, samples.as_ptr(), count) };
            samples = samples.get(self.moved(result)?..).unwrap_or_default();
        }
        Ok(())
    }

    fn read(&self, samples: &mut [i16]) -> Result<usize, String> {
        let count = samples.len() as c_ulong;
        // SAFETY: the handle is open, and with one channel it writes `count` samples at most.
        self.moved(unsafe { (self.alsa.read)(self.handle, samples.as_mut_ptr(), count) })
    }

    /// Seconds until a sample that is written now is heard.
    fn delay(&self) -> f64 {
        let mut samples: c_long = 0;
        // SAFETY: the handle is open, and the pointer is to a number of the declared type.
        let code = unsafe { (self.alsa.delay)(self.handle, &raw mut samples) };
        if code < 0 { 0.0 } else { samples.max(0) as f64 / f64::from(RATE) }
    }

    /// Stops the device, and readies it to start at the next write.
    fn rest(&self) -> Outcome {
        // SAFETY: the handle is open.
        self.alsa.check(unsafe {
            (self.alsa.halt)(self.handle);
            (self.alsa.prepare)(self.handle)
        })
    }
}

impl Drop for Pcm {
    fn drop(&mut self) {
        // SAFETY: the handle is open, and is never used again.
        unsafe { (self.alsa.close)(self.handle) };
    }
}

/// Feeds the default output until the speaker is gone.
pub(crate) fn play(output: Arc<Output>, ready: &dyn Fn(u32)) -> Outcome {
    let pcm = Pcm::open(PLAYBACK, 6 * BLOCK_TIME)?;
    ready(RATE);
    let mut block = [0.0; BLOCK];
    while output.wait(Mixer::is_busy) {
        let (mut due, mut silent) = (Instant::now(), 0);
        while silent < TAIL {
            let (delay, mut mixer) = (pcm.delay(), output.mixer());
            silent = if mixer.is_busy() { 0 } else { silent + 1 };
            mixer.fill(&mut block, RATE, delay, Instant::now());
            drop(mixer);
            pcm.write(&block.map(|sample| (sample * 32_767.0).round() as i16))?;
            // A device that queues nothing, such as a file, keeps no time of its own.
            due = if pcm.delay() > 0.0 { Instant::now() } else { due + BLOCK_TIME };
            std::thread::sleep(due.saturating_duration_since(Instant::now()));
        }
        pcm.rest()?;
    }
    Ok(())
}

/// Passes on what the default input hears until the microphone is gone.
pub(crate) fn record(blocks: SyncSender<Vec<f32>>, ready: &dyn Fn(u32)) -> Outcome {
    let pcm = Pcm::open(CAPTURE, 4 * BLOCK_TIME)?;
    ready(RATE);
    let (mut samples, mut due) = ([0; BLOCK], Instant::now());
    loop {
        let count = pcm.read(&mut samples)?;
        let block = samples.iter().take(count).map(|&sample| f32::from(sample) / 32_768.0);
        if let Err(TrySendError::Disconnected(_)) = blocks.try_send(block.collect()) {
            return Ok(());
        }
        // Only a device with no clock, such as a file, is ever a hundredth faster than time.
        due += Duration::from_secs_f64(0.99 * count as f64 / f64::from(RATE));
        std::thread::sleep(due.saturating_duration_since(Instant::now()));
    }
}
