//! What the viewport shows.

use std::sync::Arc;

use glam::{Affine3A, Vec3};
use mimique_mesh::{Bounds, Pose};
use mimique_rig::Rig;

/// How surfaces are drawn.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Shading {
    /// In their own materials, with fur.
    #[default]
    Skin,
    /// In grey clay.
    Clay,
    /// In clay, with their edges.
    Wireframe,
    /// Coloured by the distance from the take. The fitting workspace gives the colours.
    Error,
    /// In clay, under a muscle rig's curves.
    Muscles,
}

/// The geometry of a [`Body`].
#[derive(Clone, Debug)]
pub enum Form {
    /// A rig, which is posed off the UI thread.
    Rig {
        /// The rig.
        rig: Arc<Rig>,
        /// A value for each of its controls.
        controls: Vec<f64>,
        /// Its head pose.
        head: Pose,
    },
    /// A rig's polygons on other points, such as a take's frame or a stroke in progress.
    Mesh {
        /// The rig that lends its polygons.
        rig: Arc<Rig>,
        /// A point for each of its vertices.
        points: Arc<[Vec3]>,
    },
    /// Markers or a cloud. Those that aren't finite are left out.
    Points {
        /// The points.
        points: Arc<[Vec3]>,
        /// How many points of the screen each is across.
        size: f32,
    },
}

/// One thing in the viewport.
///
/// The picture is drawn again only when a body differs. Its `Arc`s are compared by address, so
/// keep them from frame to frame.
#[derive(Clone, Debug)]
pub struct Body {
    /// Its geometry.
    pub form: Form,
    /// Where it then goes, such as beside another.
    pub place: Affine3A,
    /// A linear colour for each vertex or point, in place of its materials.
    pub colors: Option<Arc<[[f32; 3]]>>,
    /// Whether only its edges are drawn, as for a take that lies over the rig.
    pub is_wire: bool,
}

impl Body {
    /// `form` where it is, in its own materials.
    pub fn new(form: Form) -> Self {
        Self { form, place: Affine3A::IDENTITY, colors: None, is_wire: false }
    }

    /// `rig` at rest.
    pub fn at_rest(rig: Arc<Rig>) -> Self {
        Self::new(Form::Rig { controls: rig.graph.defaults(), rig, head: Pose::IDENTITY })
    }

    pub(super) fn rig(&self) -> Option<&Arc<Rig>> {
        match &self.form {
            Form::Rig { rig, .. } | Form::Mesh { rig, .. } => Some(rig),
            Form::Points { .. } => None,
        }
    }

    /// Whether its points are those of `other`.
    pub(super) fn lies_as(&self, other: &Self) -> bool {
        let is_same = match (&self.form, &other.form) {
            (Form::Rig { controls, head, .. }, Form::Rig { controls: c, head: h, .. }) => {
                controls == c && head == h
            }
            (Form::Mesh { points, .. }, Form::Mesh { points: p, .. }) => Arc::ptr_eq(points, p),
            (Form::Points { points, size }, Form::Points { points: p, size: s }) => {
                Arc::ptr_eq(points, p) && size == s
            }
            _ => false,
        };
        is_same
            && self.place == other.place
            && self.rig().map(Arc::as_ptr) == other.rig().map(Arc::as_ptr)
    }
}

impl PartialEq for Body {
    fn eq(&self, other: &Self) -> bool {
        let colors = |body: &Self| body.colors.as_ref().map(|colors| colors.as_ptr());
        self.lies_as(other) && self.is_wire == other.is_wire && colors(self) == colors(other)
    }
}

/// The scale of a map that [`error_color`](mimique_render::error_color) paints.
#[derive(Clone, Debug, PartialEq)]
pub struct Legend {
    /// What is measured.
    pub title: String,
    /// The words at its low and its high end.
    pub ends: [String; 2],
}

/// All that is in the viewport on this frame.
#[derive(Clone, Debug)]
pub struct Stage {
    /// At first, the rig at the playhead.
    pub bodies: Vec<Body>,
    /// At first, what the user chose.
    pub shading: Shading,
    /// Whether the user has just clicked that shading.
    pub is_shading_new: bool,
    /// The box round the rig's head at rest.
    pub head: Bounds,
    /// What the camera frames: at first, `head`. It frames anew whenever this changes much.
    pub focus: Bounds,
    /// Whether a muscle rig's curves are drawn over the first body, whatever the shading.
    pub shows_muscles: bool,
    /// The scale to show.
    pub legend: Option<Legend>,
}
