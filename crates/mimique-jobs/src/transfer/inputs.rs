//! Opens a transfer's template and head.

use std::path::Path;

use mimique_core::{Error, Result};
use mimique_rig::{FaceGraph, Node, Rig, Shape};
use mimique_rigging::Twin;

use crate::Runner;
use crate::content::Content;
use crate::open::RigFile;

/// The control of a single sculpt, which no head's own may share a name with.
pub(super) const SCULPT_CONTROL: &str = "MIMIQUE_sculpt";

impl Runner {
    /// As [`Runner::aside`], without the settings that are the template's alone.
    pub(crate) fn for_head(&self) -> Self {
        let mut reader = self.aside();
        let settings = &mut reader.settings;
        (settings.setup, settings.rig_units, settings.rig_axes) = (None, None, None);
        reader
    }

    /// Reads the template and the head at once. A `sculpt` becomes one more control of the template.
    pub(super) fn open_transfer(
        &mut self,
        rig: &Path,
        head: &Path,
        sculpt: Option<&Path>,
    ) -> Result<(Rig, RigFile)> {
        let (mut for_rig, mut for_head) = (self.aside(), self.for_head());
        let (template, head) =
            rayon::join(|| for_rig.open_template(rig, sculpt), || for_head.rig_file(head));
        self.warnings.absorb(for_rig.warnings, None);
        self.warnings.absorb(for_head.warnings, None);
        Ok((template?, head?))
    }

    fn open_template(&mut self, path: &Path, sculpt: Option<&Path>) -> Result<Rig> {
        let mut rig = self.rig_for_takes(path)?.0.rig;
        let Some(sculpt) = sculpt else {
            return super::check_template((path, &rig)).map(|()| rig);
        };
        let posed = self.open_pose(sculpt, &rig)?.mesh;
        let twin = Twin::find(&rig.mesh, &posed).ok_or_else(|| {
            let problem = format!("its vertices and faces are not those of {}", path.display());
            Error::input(problem, "name the mesh that it was sculpted from").in_file(sculpt)
        })?;
        let points = twin.gather(&rig.mesh.points, &posed.points);
        let offsets = points.iter().zip(&rig.mesh.points).map(|(posed, rest)| posed - rest);
        let mut shape = Shape::from_offsets(SCULPT_CONTROL, offsets);
        // A sculpt may be any mix of expressions, so it would only mislead the search.
        rig.anatomy = rig.find_anatomy();
        shape.node = rig.graph.nodes().len();
        rig.graph = FaceGraph::new([rig.graph.nodes(), &[Node::control(SCULPT_CONTROL)]].concat())?;
        rig.shapes.push(shape);
        Ok(rig)
    }

    /// Reads a mesh that shows a pose of `rig`, and so shares its units and axes.
    pub(crate) fn open_pose(&mut self, path: &Path, rig: &Rig) -> Result<Rig> {
        let mut reader = Self { settings: Default::default(), ..self.aside() };
        if !Content::of(path)?.states_units() {
            reader.settings.units = Some(rig.space.units);
            reader.settings.axes = Some(rig.space.axes);
        }
        let pose = reader.open_rig(path);
        self.warnings.absorb(reader.warnings, None);
        pose
    }
}
