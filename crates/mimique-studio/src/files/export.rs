//! The dialog that writes the rig, the clip or a film in any format.

use std::path::{Path, PathBuf};

use egui::{ComboBox, Context, DragValue};
use mimique_core::Result;
use mimique_jobs::session::files;
use mimique_jobs::{ExportOptions, Format, Moment, RenderSettings, RenderView, Runner};
use mimique_rig::Rate;

use super::{answers, dialog};
use crate::desk::Desk;
use crate::viewport::{Shading, Viewport};
use crate::widgets::{self, field};
use crate::work::{Work, stem_of};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum What {
    #[default]
    Animation,
    Rig,
    Phones,
    Picture,
}

/// One way to write it.
#[derive(Clone, Copy)]
enum Way {
    Data(Format),
    /// A description, and an extension or else nothing for a folder.
    Film(&'static str, &'static str),
}

impl Way {
    fn all(what: What) -> Vec<Self> {
        let data = |formats: Vec<Format>| formats.into_iter().map(Self::Data).collect();
        match what {
            What::Animation => data(files::clip_formats()),
            What::Rig => data(files::rig_formats()),
            What::Phones => data(files::phone_formats()),
            What::Picture => vec![
                Self::Film("MP4 film, with sound", "mp4"),
                Self::Film("GIF film", "gif"),
                Self::Film("APNG film", "apng"),
                Self::Film("Folder of PNG frames", ""),
                Self::Film("PNG of this frame", "png"),
                Self::Film("OpenEXR of this frame", "exr"),
            ],
        }
    }

    fn extension(self) -> &'static str {
        match self {
            Self::Data(format) if files::needs_folder(format) => "",
            Self::Data(format) => format.extension(),
            Self::Film(_, extension) => extension,
        }
    }

    fn label(self) -> String {
        let format = match self {
            Self::Data(format) => format,
            Self::Film(label, _) => return label.into(),
        };
        let meaning = match format {
            Format::Json => "Mimique clip",
            Format::Csv => "Table of curves",
            Format::LiveLink => "Live Link Face, for Unreal",
            Format::Audio2Face => "Audio2Face",
            Format::Glb | Format::Gltf => "glTF",
            Format::MayaAnim | Format::UnityAnim => "Curves of shapes",
            Format::Vrma => "VRM Animation",
            Format::Usda | Format::Usdz => "UsdSkel",
            Format::UsdaCache | Format::UsdzCache => "USD moving mesh",
            Format::Abc => "Alembic",
            Format::Pc2 | Format::Mdd => "Point cache",
            Format::Npy => "NumPy array",
            Format::Obj | Format::Ply => "Folder of meshes",
            Format::Png => "Contact sheet",
            Format::TextGrid => "Praat",
            Format::RhubarbTsv | Format::RhubarbJson | Format::RhubarbXml | Format::RhubarbDat => {
                "Mouth letters"
            }
            _ => return format.name().to_uppercase(),
        };
        format!("{meaning} ({format})")
    }
}

#[derive(Default)]
pub(crate) struct Export {
    is_open: bool,
    what: What,
    way: usize,
    /// The rate, once the user has changed it from the clip's.
    fps: Option<f64>,
    size: Option<[u32; 2]>,
    options: ExportOptions,
}

impl Export {
    pub fn open(&mut self) {
        self.is_open = true;
    }

    pub fn is_open(&self) -> bool {
        self.is_open
    }

    pub fn show(&mut self, context: &Context, desk: &mut Desk, viewport: &Viewport) {
        let work = desk.work().clone();
        let mut size = self.size.unwrap_or([720, 720]);
        let (answer, is_escaped) = dialog(context, ("Export", 420.0), |ui| {
            let mut choices = vec![(What::Animation, "Animation"), (What::Rig, "Rig alone")];
            choices
                .extend((!work.clip.tracks.phones.is_empty()).then_some((What::Phones, "Phones")));
            choices.push((What::Picture, "Picture or film"));
            if !choices.iter().any(|choice| choice.0 == self.what) {
                (self.what, self.way) = Default::default();
            }
            if widgets::segments(ui, &mut self.what, &choices) {
                self.way = 0;
            }
            ui.add_space(4.0);
            let ways = Way::all(self.what);
            field(ui, "Format", |ui| {
                let combo = ComboBox::from_id_salt("format").height(420.0);
                combo.show_index(ui, &mut self.way, ways.len(), |index| ways[index].label());
            });
            if matches!(self.what, What::Animation | What::Picture) {
                let mut fps = self.fps.unwrap_or(work.clip.rate().fps());
                let rate =
                    DragValue::new(&mut fps).range(1.0..=1000.0).max_decimals(3).suffix(" fps");
                if field(ui, "Rate", |ui| ui.add(rate)).changed() {
                    self.fps = Some(fps);
                }
            }
            if let Way::Data(Format::Fbx) = ways[self.way] {
                ui.checkbox(
                    &mut self.options.inbetweens,
                    "Nest in-betweens, which Blender refuses",
                );
                if self.what == What::Animation {
                    ui.checkbox(&mut self.options.animation_only, "Leave out the meshes");
                }
            }
            if self.what == What::Picture {
                field(ui, "Size", |ui| {
                    for (side, name) in size.iter_mut().zip(["Width", "Height"]) {
                        ui.add(DragValue::new(side).range(16..=8192)).accessible_name(name);
                    }
                });
                widgets::hint(
                    ui,
                    "It is drawn from the viewport's side, in its light and shading.",
                );
            }
            answers(ui, &["Choose where…", "Cancel"])
        });
        (self.is_open, self.size) = (answer.is_none() && !is_escaped, Some(size));
        if answer != Some(0) {
            return;
        }

        let (what, way) = (self.what, Way::all(self.what)[self.way]);
        let mut film = RenderSettings::default();
        let camera = viewport.camera();
        (film.yaw, film.pitch) = (camera.yaw.to_degrees(), camera.pitch.to_degrees());
        (film.size, film.fur) = (Some(size), viewport.fur);
        film.lights = Some(viewport.lights.into());
        film.moment =
            ["png", "exr"].contains(&way.extension()).then_some(Moment::Time(desk.time()));
        film.audio =
            work.sound.as_ref().filter(|_| way.extension() == "mp4").and_then(|s| s.path.clone());
        film.view = match viewport.shading {
            Shading::Skin => RenderView::Shaded,
            Shading::Wireframe => RenderView::Wireframe,
            _ => RenderView::Clay,
        };
        let mut options = ExportOptions::default();
        if let Way::Data(Format::Fbx) = way {
            options.inbetweens = self.options.inbetweens;
            options.animation_only = self.options.animation_only && what == What::Animation;
        }
        let rate = self.fps.and_then(Rate::from_fps);
        let source = if what == What::Rig { &work.head.source } else { &work.clip.source };
        let name = format!("{}.{}", stem_of(source.as_deref()), way.extension());
        desk.ask_save("Export to", name.trim_end_matches('.'), move |desk, path| {
            let path = if way.extension().is_empty() { path.join("") } else { path };
            let job = move |runner: &mut Runner| {
                (runner.settings.rate, runner.settings.export) = (rate, options);
                write(runner, &work, (what, way, &film), &path).map(|()| path)
            };
            desk.spawn("Exporting", job, |desk, path: PathBuf| {
                desk.note(format!("Exported {}", path.display()));
            });
        });
    }
}

fn write(
    runner: &mut Runner,
    work: &Work,
    (what, way, film): (What, Way, &RenderSettings),
    path: &Path,
) -> Result<()> {
    let rig = work.head.whole();
    let sound = work.sound.as_ref().and_then(|sound| sound.path.as_deref());
    match (what, way) {
        (What::Rig, Way::Data(format)) => {
            files::export_rig(runner, rig, path, Some(format)).map(drop)
        }
        (What::Phones, Way::Data(format)) => {
            files::export_phones((&work.clip.tracks, sound), path, format)
        }
        (_, Way::Data(format)) => {
            files::export_clip(runner, rig, (work.clip.to_clip(), sound), path, format).map(drop)
        }
        (_, Way::Film(..)) => {
            let rig = (rig.0, work.head.source.as_deref());
            files::export_film(runner, rig, &work.clip.to_clip(), path, film).map(drop)
        }
    }
}
