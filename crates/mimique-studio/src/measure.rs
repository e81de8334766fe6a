//! Times the studio without a window, as a user's hand would drive it.

use std::time::{Duration, Instant};

use egui::{Context, Event, Modifiers, PointerButton, Pos2, RawInput, Rect, vec2};
use mimique_core::{Error, Result, quantile};
use serde_json::{Value, json};

use crate::workspace::Tab;
use crate::{Options, Studio};

const FRAMES: usize = 240;

struct Bench {
    studio: Studio,
    context: Context,
    time: f64,
}

fn button(pos: Pos2, pressed: bool) -> Event {
    Event::PointerButton {
        pos,
        button: PointerButton::Primary,
        pressed,
        modifiers: Modifiers::NONE,
    }
}

impl Bench {
    /// Runs one frame as far as its triangles, and gives its milliseconds.
    fn frame(&mut self, events: Vec<Event>) -> f64 {
        self.time += 1.0 / 60.0;
        let screen = Rect::from_min_size(Pos2::ZERO, vec2(1280.0, 800.0));
        let input = RawInput {
            screen_rect: Some(screen),
            time: Some(self.time),
            events,
            ..Default::default()
        };
        let started = Instant::now();
        let mut output = self.context.run_ui(input, |ui| self.studio.show(ui));
        output.textures_delta.clear();
        std::hint::black_box(self.context.tessellate(output.shapes, output.pixels_per_point));
        started.elapsed().as_secs_f64() * 1e3
    }

    /// Runs frames until nothing is running and the picture is of the present state.
    fn settle(&mut self) -> Result<()> {
        loop {
            self.frame(Vec::new());
            if let Some(error) = self.studio.desk.error.take() {
                return Err(error);
            }
            if !self.studio.desk.is_busy() && self.studio.viewport.is_drawn()[0] {
                return Ok(());
            }
            // The clock stands still meanwhile, so that the full renderer is never started.
            self.time -= 1.0 / 60.0;
            std::thread::sleep(Duration::from_millis(1));
        }
    }

    /// Clicks the widget with this label.
    fn click(&mut self, label: &str) -> Result<()> {
        self.settle()?;
        self.context.enable_accesskit();
        let input = RawInput { time: Some(self.time), ..Default::default() };
        let mut output = self.context.run_ui(input, |ui| self.studio.show(ui));
        output.textures_delta.clear();
        self.context.disable_accesskit();
        let nodes =
            output.platform_output.accesskit_update.map(|tree| tree.nodes).unwrap_or_default();
        for bounds in
            nodes.iter().filter(|own| own.1.label() == Some(label)).filter_map(|own| own.1.bounds())
        {
            let at = Pos2::new(bounds.x0 as f32 + 4.0, bounds.y0 as f32 + 4.0);
            for event in [Event::PointerMoved(at), button(at, true), button(at, false)] {
                self.frame(vec![event]);
            }
        }
        self.settle()?;
        self.settle()
    }

    /// The median and the 95th percentile of frames that come 60 times a second.
    fn run(&mut self, mut events: impl FnMut(usize) -> Vec<Event>) -> Value {
        let mut paced = |frame| {
            let spent = self.frame(events(frame));
            std::thread::sleep(Duration::from_secs_f64((1.0 / 60.0 - spent / 1e3).max(0.0)));
            spent
        };
        let times: Vec<_> = (0..FRAMES).map(&mut paced).collect();
        let [median, most] = [0.5, 0.95].map(|share| quantile(times.iter().copied(), share));
        json!({ "median_ms": median, "p95_ms": most })
    }

    /// Drags round a small circle that starts at `from`. It fails if that edits nothing.
    fn drag(&mut self, from: Pos2) -> Result<Value> {
        let depth = self.studio.desk.history().depth();
        self.frame(vec![Event::PointerMoved(from)]);
        self.frame(vec![button(from, true)]);
        let place =
            |frame: usize| from + (egui::Vec2::angled(0.1 * frame as f32) - vec2(1.0, 0.0)) * 14.0;
        let times = self.run(|frame| vec![Event::PointerMoved(place(frame + 1))]);
        self.frame(vec![button(place(FRAMES), false)]);
        if self.studio.desk.history().depth() == depth {
            return Err(Error::input(
                "a drag changed nothing",
                "measure a rig whose controls move its face",
            ));
        }
        Ok(times)
    }
}

/// Opens the files of `options` at 1280×800, then plays, scrolls and drags, and gives the times.
pub fn measure(options: Options) -> Result<Value> {
    let started = Instant::now();
    let options = Options { sound: false, recovery: None, ..options };
    let mut bench = Bench { studio: Studio::new(options), context: Context::default(), time: 0.0 };
    bench.settle()?;
    let mut times = json!({ "open_seconds": started.elapsed().as_secs_f64() });

    let desk = &mut bench.studio.desk;
    let (clip, duration) = (desk.work().clip.clone(), desk.work().duration());
    let liveliest = desk.shown_curves.first().cloned();
    desk.shown_curves = clip.curves.iter().map(|curve| curve.name.clone()).collect();
    desk.transport.play(duration);
    times["play"] = bench.run(|_| Vec::new());
    let over = bench.studio.timeline.plotted(duration / 2.0, 0.0).unwrap_or_default();
    let zoom = |frame| Event::Zoom(if frame < FRAMES / 2 { 1.05 } else { 1.0 / 1.05 });
    times["zoom"] = bench.run(|frame| vec![Event::PointerMoved(over), zoom(frame)]);
    bench.studio.desk.transport.pause();

    if let Some(curve) = liveliest.and_then(|name| clip.curve(&name)) {
        let key = curve.keys[curve.keys.len() / 2];
        bench.studio.desk.transport.seek(key.time);
        bench.studio.timeline.zoom_to(key.time - 1.0, key.time + 1.0);
        bench.settle()?;
        let from = bench.studio.timeline.plotted(key.time, key.value).unwrap_or_default();
        times["drag_key"] = bench.drag(from)?;
    }
    let phones = &clip.tracks.phones;
    if let Some(phone) = phones.get(phones.len() / 2 + 1) {
        let time = phone.span.start;
        bench.studio.timeline.zoom_to(time - 1.0, time + 1.0);
        bench.studio.desk.transport.seek(time);
        bench.settle()?;
        let from = bench.studio.timeline.among_phones(time).unwrap_or_default();
        times["drag_phone"] = bench.drag(from)?;
    }
    bench.studio.desk.tab = Tab::Pose;
    bench.settle()?;
    let (rig, (controls, head)) = (bench.studio.desk.rig(), bench.studio.desk.pose());
    if let Some(jaw) = mimique_edit::Jaw::new(&rig) {
        bench.settle()?;
        let chin = head.apply(jaw.chin().position(&rig.pose(&controls)).as_dvec3()).as_vec3();
        let from = bench.studio.screen(chin).unwrap_or_default() - vec2(0.0, 20.0);
        times["drag_skin"] = bench.drag(from)?;
        bench.studio.desk.tab = Tab::Rig;
        bench.click("Brushes")?;
        let chin = bench.studio.screen(jaw.chin().position(&rig.mesh.points));
        times["drag_brush"] = bench.drag(chin.unwrap_or_default() - vec2(0.0, 20.0))?;
    }
    Ok(times)
}
