//! `mimique.render`

use mimique::jobs::{HeadView, Moment, RenderSettings, RenderView};
use mimique_jobs::session::{Pictures, draw};
use pyo3::prelude::*;

use crate::arrays::array;
use crate::call::run;
use crate::clip::Clip;
use crate::options::Options;
use crate::rig::Rig;

const HEADS: [(&str, HeadView); 3] =
    [("moving", HeadView::Moving), ("followed", HeadView::Followed), ("still", HeadView::Still)];
const VIEWS: [(&str, RenderView); 4] = [
    ("shaded", RenderView::Shaded),
    ("clay", RenderView::Clay),
    ("wireframe", RenderView::Wireframe),
    ("muscles", RenderView::Muscles),
];

fn settings(options: &Options) -> PyResult<RenderSettings> {
    let mut own = RenderSettings::default();
    for (name, field) in [
        ("yaw", &mut own.yaw),
        ("pitch", &mut own.pitch),
        ("zoom", &mut own.zoom),
        ("light_yaw", &mut own.light_yaw),
        ("exposure", &mut own.exposure),
    ] {
        options.set(name, field)?;
    }
    options.set("start", &mut own.start)?;
    options.set("intensity", &mut own.intensity)?;
    options.set("controls", &mut own.controls)?;
    options.set("aim", &mut own.aim)?;
    options.set("wind", &mut own.wind)?;
    options.set("fur", &mut own.fur)?;
    (own.moment, own.end) = (options.get("time")?.map(Moment::Time), options.get("end")?);
    (own.size, own.field_of_view) = (options.get("size")?, options.get("fov")?);
    (own.lights, own.environment) = (options.get("lights")?, options.get("environment")?);
    (own.strands, own.supersampling) = (options.get("strands")?, options.get("supersampling")?);
    own.background = options.get("background")?;
    own.head = options.choice("head", &HEADS)?.unwrap_or(own.head);
    own.view = options.choice("view", &VIEWS)?.unwrap_or(own.view);
    Ok(own)
}

/// Frames × height × width × RGBA.
#[pyfunction]
pub fn render<'py>(
    rig: &Rig,
    clip: Option<&Clip>,
    options: Options<'py>,
) -> PyResult<Bound<'py, PyAny>> {
    let (mut own, is_linear) = (settings(&options)?, options.get("linear")?.unwrap_or(false));
    let [width, height] = own.size.get_or_insert([720; 2]).map(|side| side as usize);
    let subject = (&rig.0, clip.map(|clip| &*clip.clip));
    let shape = |values: usize| [values / (4 * width * height), height, width, 4];
    Ok(match run(&options, |runner| draw(runner, subject, &own, is_linear))? {
        Pictures::Srgb(values) => {
            let shape = shape(values.len());
            array(options.py(), values, shape)?.into_any()
        }
        Pictures::Linear(values) => {
            let shape = shape(values.len());
            array(options.py(), values, shape)?.into_any()
        }
    })
}
