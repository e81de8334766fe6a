//! The window and its events.

use mimique_core::{Error, Result};
use winit::application::ApplicationHandler;
use winit::dpi::PhysicalSize;
use winit::event::WindowEvent;
use winit::event_loop::{ActiveEventLoop, ControlFlow, EventLoop};
use winit::keyboard::{Key, NamedKey};
use winit::window::{Fullscreen, Window, WindowId};

use super::LiveSettings;
use super::painter::Painter;
use super::session::Session;
use crate::Design;

fn no_window(cause: impl std::fmt::Display) -> Error {
    // winit starts its message with a place in its own source.
    let cause = cause.to_string();
    let cause =
        cause.split_once(".rs:").and_then(|s| s.1.split_once(": ")).map_or(&*cause, |s| s.1);
    let advice = "run it on the machine with the screen; the set itself is complete";
    Error::input(format!("no window can be opened ({cause})"), advice)
}

fn open(events: &ActiveEventLoop, design: &Design, settings: &LiveSettings) -> Result<Painter> {
    let screen = &design.screen;
    let [width, height] = screen.pixels;
    let mut wishes = Window::default_attributes()
        .with_title("Mimique")
        .with_inner_size(PhysicalSize::new(width, height));
    let monitors: Vec<_> = events.available_monitors().collect();
    let monitor = match settings.monitor {
        Some(number) => {
            monitors.get(number.wrapping_sub(1)).cloned().map(Some).ok_or_else(|| {
                let advice = format!("give --monitor a number from 1 to {}", monitors.len());
                Error::usage(format!("there is no monitor {number}"), advice)
            })?
        }
        None => events.primary_monitor().or_else(|| monitors.first().cloned()),
    };
    if let Some(monitor) = &monitor {
        let (size, hz) =
            (monitor.size(), monitor.refresh_rate_millihertz().filter(|&rate| rate > 0));
        let hz = hz.map_or(screen.refresh_hz, |rate| f64::from(rate) / 1e3);
        let is_like =
            <[u32; 2]>::from(size) == screen.pixels && (hz / screen.refresh_hz - 1.0).abs() < 0.005;
        if !is_like && !settings.windowed {
            let problem = format!(
                "the design is for {width}×{height} pixels at {} Hz, and the monitor shows {}×{} at {hz} Hz",
                screen.refresh_hz, size.width, size.height
            );
            let advice =
                "correct [screen], choose another with --monitor, or preview it with --window";
            return Err(Error::input(problem, advice).in_file(&design.path));
        }
        wishes = wishes.with_position(monitor.position());
    }
    if !settings.windowed {
        wishes =
            wishes.with_decorations(false).with_fullscreen(Some(Fullscreen::Borderless(monitor)));
    }
    let window = events.create_window(wishes).map_err(no_window)?;
    window.set_cursor_visible(settings.windowed);
    Painter::new(window, events.owned_display_handle(), design)
}

struct Host<'a, 'b> {
    session: &'a mut Session<'b>,
    painter: Option<Painter>,
    outcome: Result<()>,
}

impl ApplicationHandler for Host<'_, '_> {
    fn resumed(&mut self, events: &ActiveEventLoop) {
        if self.painter.is_none() {
            let opened = open(events, self.session.design, self.session.settings);
            self.outcome = opened.map(|painter| self.painter = Some(painter));
        }
    }

    fn window_event(&mut self, _: &ActiveEventLoop, _: WindowId, event: WindowEvent) {
        match (event, &mut self.painter) {
            (WindowEvent::CloseRequested, _) => self.session.quit(),
            (WindowEvent::KeyboardInput { event, .. }, _)
                if event.logical_key == Key::Named(NamedKey::Escape) =>
            {
                self.session.quit();
            }
            (WindowEvent::Resized(size), Some(painter))
                if <[u32; 2]>::from(size) != painter.size() =>
            {
                painter.resize();
            }
            _ => {}
        }
    }

    fn about_to_wait(&mut self, events: &ActiveEventLoop) {
        if let (Some(painter), Ok(()), false) = (&mut self.painter, &self.outcome, events.exiting())
        {
            self.outcome = self.session.refresh(painter);
        }
        if self.outcome.is_err() || self.session.is_over() {
            events.exit();
        }
    }

    fn exiting(&mut self, _: &ActiveEventLoop) {
        self.painter = None;
    }
}

/// Opens the window, and gives `session` each refresh until it is over.
pub(super) fn run(session: &mut Session) -> Result<()> {
    let events = EventLoop::new().map_err(no_window)?;
    events.set_control_flow(ControlFlow::Poll);
    let mut host = Host { session, painter: None, outcome: Ok(()) };
    events.run_app(&mut host).map_err(no_window)?;
    host.outcome
}
