//! The two threads that draw the viewport's picture, so that the interface never waits for it.
//!
//! One makes drafts on the processor. The other has the full renderer. On a GPU that one draws every
//! frame. On a software adapter it would take a second, so it draws only once all has come to rest.

use std::path::PathBuf;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::sync::{Arc, Mutex, PoisonError, Weak};
use std::time::Instant;

use egui::{Color32, ColorImage, Context};
use glam::Affine3A;
use mimique_core::{Result, Warnings};
use mimique_jobs::session::files;
use mimique_jobs::{Runner, Settings};
use mimique_render::draft::{self, Depths, Figure, Style, Surface};
use mimique_render::{Camera, Gpu, Lighting, Scene, SceneOptions, Shot, View};
use mimique_rig::Rig;

use super::geometry::Geometry;
use super::stage::{Body, Form, Shading};

/// All that a picture depends on.
#[derive(Clone, PartialEq)]
pub(super) struct Request {
    pub bodies: Vec<Body>,
    pub shading: Shading,
    pub camera: Camera,
    pub size: [usize; 2],
    pub lights: &'static str,
    pub fur: bool,
    /// Whether marks will ask what hides them.
    pub wants_depths: bool,
    /// The file that the open rig's textures lie beside.
    pub source: Option<PathBuf>,
}

impl Request {
    /// The rig, if it is all there is to draw, and in a way that the full renderer knows.
    fn lone_rig(&self) -> Option<&Arc<Rig>> {
        match &self.bodies[..] {
            [Body { form: Form::Rig { rig, .. }, colors: None, is_wire: false, place }] => {
                (*place == Affine3A::IDENTITY).then_some(rig)
            }
            _ => None,
        }
    }
}

struct Order {
    number: u64,
    /// Whether all is at rest, so that there is time for the best picture.
    is_final: bool,
    request: Request,
}

pub(super) struct Picture {
    pub number: u64,
    /// Of two pictures of one request, the higher is the better.
    pub grade: u8,
    pub image: ColorImage,
    pub depths: Option<Depths>,
}

pub(super) enum Report {
    Picture(Picture),
    Warnings(Warnings),
    /// The full renderer has this rig on a GPU.
    Quick(Weak<Rig>),
    /// The full renderer can't draw this rig, and why.
    Failed(Weak<Rig>, String),
}

#[derive(Clone)]
struct Outbox(Sender<Report>, Context);

impl Outbox {
    fn send(&self, report: Report) {
        // The window may have closed.
        let _ = self.0.send(report);
        self.1.request_repaint();
    }
}

/// A rig with the materials that it is drawn in.
struct Dressed {
    /// The last rig that had this mesh.
    plain: Arc<Rig>,
    rig: Rig,
    surface: Surface,
}

/// The rigs that were last dressed, which both threads share.
#[derive(Clone)]
struct Wardrobe(Arc<Mutex<Vec<Arc<Dressed>>>>, Settings);

impl Wardrobe {
    /// With `any_motion`, another rig of the same mesh will do.
    fn get(
        &self,
        rig: &Arc<Rig>,
        request: &Request,
        any_motion: bool,
        outbox: &Outbox,
    ) -> Arc<Dressed> {
        let known = || self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let suits = |own: &&Arc<Dressed>| {
            Arc::ptr_eq(&own.plain, rig) || any_motion && own.plain.mesh == rig.mesh
        };
        if let Some(dressed) = known().iter().rev().find(suits) {
            return dressed.clone();
        }
        let mut runner = Runner::default();
        runner.settings = self.1.clone();
        let is_open_rig =
            request.bodies.first().and_then(Body::rig).is_some_and(|own| Arc::ptr_eq(own, rig));
        let own =
            files::dressed(&mut runner, (rig, request.source.as_deref().filter(|_| is_open_rig)));
        let surface = Surface::new(&own.mesh, own.weld_map());
        let (dressed, mut known) =
            (Arc::new(Dressed { plain: rig.clone(), rig: own, surface }), known());
        let surplus = known.len().saturating_sub(3);
        known.drain(..surplus);
        outbox.send(Report::Warnings(runner.warnings));
        known.push_mut(dressed).clone()
    }
}

/// Calls `paint` on a thread with the newest order, whenever there is one.
fn painter(mut paint: impl FnMut(Order) + Send + 'static) -> Sender<Order> {
    let (sender, orders) = channel::<Order>();
    std::thread::spawn(move || {
        while let Ok(order) = orders.recv() {
            paint(orders.try_iter().last().unwrap_or(order));
        }
    });
    sender
}

fn draw_draft(
    order: &Order,
    geometry: &mut Geometry,
    wardrobe: &Wardrobe,
    outbox: &Outbox,
) -> Picture {
    let Order { number, is_final, request } = order;
    let prepare = |(index, body): (usize, &Body)| {
        (
            geometry.points(index, body),
            body.rig().map(|rig| wardrobe.get(rig, request, true, outbox)),
        )
    };
    let prepared: Vec<_> = request.bodies.iter().enumerate().map(prepare).collect();
    let mut figures = Vec::new();
    for (body, (points, dressed)) in request.bodies.iter().zip(&prepared) {
        let style = match (dressed.as_ref().map(|own| &own.surface), &body.form, request.shading) {
            (_, Form::Points { size, .. }, _) => Style::Dots(*size),
            (Some(surface), ..) if body.is_wire => Style::Wire(surface),
            (Some(surface), _, Shading::Skin) => Style::Painted(surface),
            (Some(surface), _, Shading::Wireframe) => Style::Edged(surface),
            (Some(surface), ..) => Style::Clay(surface),
            (None, ..) => continue,
        };
        figures.push(Figure { points, style, colors: body.colors.as_deref() });
    }
    let draft = draft::draw(&figures, &request.camera, request.size, *is_final);
    let color = |[r, g, b, a]: [u8; 4]| Color32::from_rgba_premultiplied(r, g, b, a);
    let image = ColorImage::new(request.size, draft.pixels.into_iter().map(color).collect());
    Picture { number: *number, grade: u8::from(*is_final), image, depths: Some(draft.depths) }
}

struct Renderer {
    gpu: Option<Gpu>,
    scene: Option<(Arc<Rig>, Scene)>,
    started: Instant,
}

impl Renderer {
    fn draw(&mut self, order: &Order, wardrobe: &Wardrobe, outbox: &Outbox) -> Result<()> {
        let Order { number, is_final, request } = order;
        let Form::Rig { rig, controls, head } = &request.bodies[0].form else { return Ok(()) };
        let gpu = match &mut self.gpu {
            Some(gpu) => gpu,
            none => none.insert(Gpu::new()?),
        };
        let is_quick = !gpu.is_software();
        self.scene.take_if(|own| !Arc::ptr_eq(&own.0, rig));
        let (_, scene) = match &mut self.scene {
            Some(own) => own,
            none => {
                let (dressed, mut warnings) =
                    (wardrobe.get(rig, request, false, outbox), Warnings::new());
                let scene = Scene::new(gpu, &dressed.rig, &SceneOptions::default(), &mut warnings)?;
                outbox.send(Report::Warnings(warnings));
                none.insert((rig.clone(), scene))
            }
        };
        let [width, height] = request.size.map(|side| side as u32);
        let mut shot = Shot::new(width, height, request.camera);
        shot.lighting = Lighting::preset(request.lights).unwrap_or_default();
        shot.view = match request.shading {
            Shading::Skin => View::Shaded,
            Shading::Wireframe => View::Wireframe,
            _ => View::Clay,
        };
        shot.fur = request.fur && request.shading == Shading::Skin;
        // On a software adapter, the draft that came before has given the depths.
        (shot.background, shot.maps) = (None, request.wants_depths && is_quick);
        if *is_final {
            scene.reset();
            shot.supersampling = if is_quick && width.max(height) <= 2048 { 2 } else { 1 };
        }
        scene.pose(controls, *head, self.started.elapsed().as_secs_f64())?;
        let frame = scene.render(&shot)?;
        let image =
            ColorImage::from_rgba_unmultiplied(request.size, frame.to_srgb8().as_flattened());
        let depths = shot.maps.then(|| Depths::of_frame(&frame, &request.camera));
        let grade = 2 + u8::from(*is_final);
        outbox.send(Report::Picture(Picture { number: *number, grade, image, depths }));
        if is_quick {
            outbox.send(Report::Quick(Arc::downgrade(rig)));
        }
        Ok(())
    }
}

pub(super) struct Painters {
    drafts: Sender<Order>,
    renders: Sender<Order>,
    pub reports: Receiver<Report>,
    /// The rig that the full renderer can keep up with.
    pub quick: Weak<Rig>,
    /// The rig that it can't draw.
    pub failed: Weak<Rig>,
}

impl Painters {
    pub fn start(context: &Context, settings: &Settings) -> Self {
        let (sender, reports) = channel();
        let shared = (Wardrobe(Arc::default(), settings.clone()), Outbox(sender, context.clone()));
        let ((wardrobe, outbox), mut geometry) = (shared.clone(), Geometry::default());
        let drafts = painter(move |order| {
            outbox.send(Report::Picture(draw_draft(&order, &mut geometry, &wardrobe, &outbox)));
        });
        let (wardrobe, outbox) = shared;
        let mut renderer = Renderer { gpu: None, scene: None, started: Instant::now() };
        let renders = painter(move |order| {
            if let Err(error) = renderer.draw(&order, &wardrobe, &outbox) {
                let rig = order.request.lone_rig().map_or(Weak::new(), Arc::downgrade);
                outbox.send(Report::Failed(rig, error.to_string()));
            }
        });
        Self { drafts, renders, reports, quick: Weak::new(), failed: Weak::new() }
    }

    /// Asks for a picture, and gives the grade of the best that will come.
    pub fn order(&self, number: u64, request: &Request, is_final: bool) -> u8 {
        let rig = request.lone_rig().map(Arc::as_ptr).filter(|&rig| rig != self.failed.as_ptr());
        let is_quick = rig == Some(self.quick.as_ptr());
        let is_full = is_quick || is_final && rig.is_some() && request.shading == Shading::Skin;
        let painter = if is_full { &self.renders } else { &self.drafts };
        // A painter that has stopped leaves the last picture standing.
        let _ = painter.send(Order { number, is_final, request: request.clone() });
        2 * u8::from(is_full) + u8::from(is_final)
    }
}
