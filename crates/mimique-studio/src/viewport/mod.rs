//! The picture of the head, and the tools that act in it.

mod geometry;
mod navigation;
mod overlays;
mod painters;
mod stage;
mod view;

use egui::{
    Align2, Button, Color32, Pos2, Rect, Role, Sense, TextureHandle, TextureOptions, Ui, UiBuilder,
    WidgetInfo, pos2, vec2,
};
use glam::Vec3;
use mimique_core::{WarningKind, Warnings};
use mimique_render::draft::{Depths, Lens};
use mimique_render::{Camera, Lighting};

use self::geometry::Geometry;
use self::navigation::Navigation;
use self::painters::{Painters, Report, Request};
pub use self::stage::{Body, Form, Legend, Shading, Stage};
pub use self::view::{Hit, View};
use crate::Options;
use crate::desk::Desk;
use crate::theme::{self, BAR, FAINT};
use crate::widgets;
use crate::workspace::Workspace;

/// The seconds that all must be still for, before the best picture is drawn.
const REST: f64 = 0.2;
/// The most pixels of a picture. A larger viewport shows it enlarged.
const MOST_PIXELS: f32 = 2.5e6;

/// The request that was last made.
struct Asked {
    request: Request,
    number: u64,
    /// When it was made, until the best picture has been asked for too.
    since: Option<f64>,
    grade: u8,
}

/// The viewport's state.
pub struct Viewport {
    /// How the user wants surfaces drawn.
    pub shading: Shading,
    /// Whether fur is drawn.
    pub fur: bool,
    /// One of [`Lighting::PRESETS`].
    pub lights: &'static str,
    /// Whether the camera travels with the head.
    pub is_following: bool,
    is_shading_new: bool,
    navigation: Navigation,
    geometry: Geometry,
    has_pictures: bool,
    painters: Option<Painters>,
    asked: Option<Asked>,
    /// The picture on show, with its number and grade.
    shown: Option<(TextureHandle, (u64, u8))>,
    depths: Option<Depths>,
    wants_depths: bool,
    is_grabbed: bool,
    /// The lens and the place of the last frame.
    last: Option<(Lens, Rect)>,
}

/// Fills the window until a rig has opened.
pub(crate) fn empty(ui: &mut Ui, desk: &Desk) {
    overlays::backdrop(ui.painter(), ui.max_rect());
    let words = desk.jobs.first().map_or("Drop a rig here".into(), |job| format!("{}…", job.label));
    ui.painter().text(ui.max_rect().center(), Align2::CENTER_CENTER, words, theme::body(), FAINT);
}

impl Viewport {
    pub(crate) fn new(options: &Options) -> Self {
        Self {
            shading: Shading::Skin,
            fur: true,
            lights: Lighting::PRESETS[0],
            is_following: true,
            is_shading_new: false,
            navigation: Navigation::default(),
            geometry: Geometry::default(),
            has_pictures: options.pictures,
            painters: None,
            asked: None,
            shown: None,
            depths: None,
            wants_depths: false,
            is_grabbed: false,
            last: None,
        }
    }

    /// The camera, for a head that is where it rests.
    pub fn camera(&self) -> Camera {
        self.navigation.camera
    }

    /// Frames the head on the next frame, from this `yaw` if one is given.
    pub(crate) fn frame(&mut self, yaw: Option<f32>) {
        self.navigation.framed = None;
        if let Some(yaw) = yaw {
            (self.navigation.camera.yaw, self.navigation.camera.pitch) = (yaw, 0.0);
        }
    }

    pub(crate) fn screen(&self, point: Vec3) -> Option<Pos2> {
        let (lens, rect) = self.last?;
        Some(lens.project(point)).map(|at| rect.min + vec2(at.x, at.y))
    }

    /// Where it was on the last frame.
    pub fn rect(&self) -> Option<Rect> {
        self.last.map(|last| last.1)
    }

    /// Whether the picture shows the present state: at all, and as well as it ever will.
    pub fn is_drawn(&self) -> [bool; 2] {
        let (Some(asked), Some((_, (number, grade)))) = (&self.asked, &self.shown) else {
            return [false; 2];
        };
        let is_current = asked.number == *number;
        [is_current, is_current && asked.since.is_none() && *grade >= asked.grade]
    }

    /// The rig at the playhead.
    pub(crate) fn stage(&mut self, desk: &Desk) -> Stage {
        let (rig, (controls, head)) = (desk.rig(), desk.pose());
        let bounds = self.geometry.surface(&rig).head(&rig);
        if !Self::allows(self.shading, desk) {
            self.shading = Shading::Skin;
        }
        let shows_muscles = self.shading == Shading::Muscles;
        let bodies = vec![Body::new(Form::Rig { rig, controls, head })];
        Stage {
            bodies,
            shading: self.shading,
            is_shading_new: std::mem::take(&mut self.is_shading_new),
            head: bounds,
            focus: bounds,
            shows_muscles,
            legend: None,
        }
    }

    fn allows(shading: Shading, desk: &Desk) -> bool {
        match shading {
            Shading::Error => desk.work().fitting.has_take(),
            Shading::Muscles => desk.work().rig().muscles.is_some(),
            _ => true,
        }
    }

    pub(crate) fn show(
        &mut self,
        ui: &mut Ui,
        desk: &mut Desk,
        stage: Stage,
        tools: &mut dyn Workspace,
    ) {
        let rect = ui.max_rect();
        if rect.size().min_elem() < 8.0 {
            return;
        }
        let response =
            ui.interact(rect, ui.scope_id().with("viewport"), Sense::CLICK | Sense::DRAG);
        response.widget_info(|| WidgetInfo::labeled(Role::Canvas, true, "Viewport"));
        self.navigation.follow(stage.focus, rect.aspect_ratio());
        if let Some((bounds, facing)) = desk.looking_at.take() {
            self.navigation.look_at(bounds, facing, rect.aspect_ratio());
        }
        self.navigation.steer(&response, self.is_grabbed);
        let mut camera = self.navigation.camera;
        if let (true, Some(Form::Rig { head, .. })) =
            (self.is_following, stage.bodies.first().map(|b| &b.form))
        {
            camera.target +=
                head.apply(stage.head.center().as_dvec3()).as_vec3() - stage.head.center();
        }

        let painter = ui.painter_at(rect);
        overlays::backdrop(&painter, rect);
        if self.has_pictures {
            self.picture(ui, desk, &stage, camera);
        }
        if let Some((texture, _)) = &self.shown {
            // A picture from before the viewport changed its size keeps its shape.
            let size = vec2(rect.height() * texture.aspect_ratio(), rect.height());
            let whole = Rect::from_min_max(Pos2::ZERO, pos2(1.0, 1.0));
            painter.image(
                texture.id(),
                Rect::from_center_size(rect.center(), size),
                whole,
                Color32::WHITE,
            );
        }

        let lens = Lens::new(&camera, glam::vec2(rect.width(), rect.height()));
        self.last = Some((lens, rect));
        let mut view = View {
            response: &response,
            painter: painter.clone(),
            lens,
            bodies: &stage.bodies,
            geometry: &mut self.geometry,
            depths: self.depths.as_ref(),
            wants_depths: Default::default(),
            slack: 0.03 * stage.head.size().max_element(),
            is_grabbed: &mut self.is_grabbed,
            hint: None,
        };
        let mut legend = stage.legend.clone();
        if let (true, Some(Form::Rig { rig, controls, .. })) =
            (stage.shows_muscles, stage.bodies.first().map(|body| &body.form))
        {
            legend = overlays::muscles(&mut view, rig, controls).or(legend);
        }
        tools.viewport(desk, &mut view);
        let hint = view
            .hint
            .take()
            .unwrap_or("Drag to orbit, Shift and drag to pan, scroll to zoom".into());
        self.wants_depths = view.wants_depths.get();
        let words =
            painter.layout(hint, egui::FontId::proportional(12.0), FAINT, rect.width() - 28.0);
        let foot =
            Align2::LEFT_BOTTOM.anchor_size(rect.left_bottom() + vec2(14.0, -10.0), words.size());
        painter.rect_filled(foot.expand2(vec2(6.0, 3.0)), 4, BAR.gamma_multiply(0.85));
        painter.galley(foot.min, words, FAINT);
        legend.iter().for_each(|legend| overlays::legend(&painter, rect, legend));
        self.is_grabbed &= ui.input(|input| input.pointer.primary_down());
        self.toolbar(ui, desk, rect, stage.shading);
        if ui.input(|input| !input.raw.hovered_files.is_empty()) {
            painter.rect_filled(rect, 0, BAR.gamma_multiply(0.7));
            let font = egui::FontId::proportional(20.0);
            painter.text(rect.center(), Align2::CENTER_CENTER, "Drop to open", font, theme::ACCENT);
        }
    }

    /// Asks for a picture if anything has changed, and takes those that have come.
    fn picture(&mut self, ui: &Ui, desk: &mut Desk, stage: &Stage, camera: Camera) {
        let painters =
            self.painters.get_or_insert_with(|| Painters::start(ui.ctx(), &desk.settings));
        let mut newest = None;
        while let Ok(report) = painters.reports.try_recv() {
            let mut warnings = Warnings::new();
            match report {
                Report::Picture(picture) => {
                    let rank = (picture.number, picture.grade);
                    let best = newest
                        .as_ref()
                        .map(|own: &(_, _)| own.1)
                        .or(self.shown.as_ref().map(|s| s.1));
                    if best.is_none_or(|best| rank > best) {
                        self.depths = picture.depths.or(self.depths.take());
                        newest = Some((picture.image, rank));
                    }
                }
                Report::Warnings(own) => warnings = own,
                Report::Quick(rig) => painters.quick = rig,
                Report::Failed(rig, why) => {
                    (painters.failed, self.asked) =
                        (rig, self.asked.take().map(|own| Asked { since: Some(0.0), ..own }));
                    warnings.push(
                        WarningKind::Missing,
                        format!("skin and fur are drawn as a draft: {why}"),
                    );
                }
            }
            desk.warn_once(&warnings);
        }
        if let Some((image, rank)) = newest {
            self.shown =
                Some((ui.ctx().load_texture("viewport", image, TextureOptions::LINEAR), rank));
        }

        let size = ui.max_rect().size() * ui.pixels_per_point();
        let size = size * (MOST_PIXELS / (size.x * size.y)).sqrt().min(1.0);
        let request = Request {
            bodies: stage.bodies.clone(),
            shading: stage.shading,
            camera,
            size: [size.x, size.y].map(|side| (side.round() as usize).max(1)),
            lights: self.lights,
            fur: self.fur,
            wants_depths: self.wants_depths,
            source: desk.work().head.source.clone(),
        };
        let (now, is_held) = ui.input(|input| (input.time, input.pointer.any_down()));
        match &mut self.asked {
            Some(asked) if asked.request == request => {
                let is_moving = is_held || desk.transport.is_playing();
                if asked.since.take_if(|since| now >= *since + REST && !is_moving).is_some() {
                    asked.grade = painters.order(asked.number, &request, true);
                }
            }
            asked => {
                let number = asked.as_ref().map_or(0, |old| old.number + 1);
                let grade = painters.order(number, &request, false);
                *asked = Some(Asked { request, number, since: Some(now), grade });
            }
        }
        if self.asked.as_ref().is_some_and(|asked| asked.since.is_some()) {
            ui.ctx().request_repaint_after_secs(REST as f32);
        }
    }

    /// It lights the shading that is `shown`, which a tool may have put in place of the user's.
    fn toolbar(&mut self, ui: &mut Ui, desk: &Desk, rect: Rect, shown: Shading) {
        const CHOICES: [(Shading, &str, &str); 5] = [
            (Shading::Skin, "Skin", ""),
            (Shading::Clay, "Clay", ""),
            (Shading::Wireframe, "Wire", ""),
            (Shading::Error, "Error", "Open a take, to see how far the rig lies from it"),
            (Shading::Muscles, "Muscles", "Open a rig that `mimique muscle build` made"),
        ];
        let mut ui = ui.new_child(UiBuilder::new().max_rect(rect.shrink(8.0)));
        theme::panel(BAR.gamma_multiply(0.85), 3, 3).corner_radius(6).show(&mut ui, |ui| {
            ui.horizontal(|ui| {
                ui.spacing_mut().item_spacing.x = 1.0;
                for (shading, label, need) in CHOICES {
                    let button = Button::selectable(shown == shading, label);
                    let button = ui.add_enabled(Self::allows(shading, desk), button);
                    if button.on_disabled_hover_text(need).clicked() {
                        (self.shading, self.is_shading_new) = (shading, true);
                    }
                }
                ui.separator();
                ui.visuals_mut().widgets.inactive.weak_bg_fill = Color32::TRANSPARENT;
                ui.menu_button("Options", |ui| {
                    ui.checkbox(&mut self.fur, "Fur");
                    ui.checkbox(&mut self.is_following, "Follow the head");
                    ui.separator();
                    for lights in Lighting::PRESETS {
                        ui.radio_value(
                            &mut self.lights,
                            lights,
                            widgets::sentence(lights) + " light",
                        );
                    }
                });
            });
        });
    }
}
