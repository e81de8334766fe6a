//! A performance remade on another head's mesh, as a take.

use glam::Vec3;
use mimique_core::{Progress, Result, Warnings};
use mimique_mesh::Mesh;
use mimique_rig::{Anatomy, Frame, Rig, Shape, Take, TakeInfo};

use crate::basis::Basis;
use crate::{Head, Seams, carry};

/// Gives a frame of the performance, with no head motion.
pub type Reader<'a> = dyn Fn(usize) -> Result<Vec<Vec3>> + Send + Sync + 'a;

/// A head at rest.
pub struct Resting<'a> {
    /// The head.
    pub head: &'a Head<'a>,
    /// Its vertices with every control at its default.
    pub points: Vec<Vec3>,
    /// Its lips, lids and eyes.
    pub anatomy: Anatomy,
}

impl<'a> Resting<'a> {
    /// Poses `head` and finds its anatomy.
    pub fn new(head: &'a Head<'a>, warnings: &mut Warnings) -> Self {
        let points = head.rig.pose(&head.rig.graph.defaults());
        Self { head, points, anatomy: head.anatomy(warnings) }
    }

    /// Its mesh and anatomy, with these shapes alone.
    fn with_shapes(&self, shapes: Vec<Shape>) -> Result<Rig> {
        let mut mesh: Mesh = self.head.rig.mesh.clone();
        mesh.points.clone_from(&self.points);
        let mut rig = Rig::new(mesh, shapes)?;
        rig.anatomy = self.anatomy.clone();
        Ok(rig)
    }

    /// Its lips and lids.
    pub fn seams(&self) -> Seams {
        Seams::new(self.head.rig, &self.anatomy, &self.points)
    }
}

/// The frames of one head, on another.
pub struct Carried<'a> {
    read: &'a Reader<'a>,
    info: TakeInfo,
    basis: Basis,
    neutral: Vec<Vec3>,
    /// Each of the basis's frames on the other head.
    shapes: Vec<Shape>,
    seams: [Seams; 2],
}

impl<'a> Carried<'a> {
    /// `info` has the performance's timing.
    pub fn new(
        (from, to): (&Resting, &Resting),
        (read, info): (&'a Reader<'a>, &TakeInfo),
        progress: &Progress,
        warnings: &mut Warnings,
    ) -> Result<Self> {
        let basis = Basis::new(&from.points, from.head.rig.head_size(), info.frame_count, read)?;
        let shape = |&frame: &usize| {
            let offsets = read(frame)?.into_iter().zip(&from.points).map(|(posed, &r)| posed - r);
            Ok(Shape::from_offsets(format!("frame {frame}"), offsets))
        };
        let template = from.with_shapes(basis.frames.iter().map(shape).collect::<Result<_>>()?)?;
        let mut shapes = Vec::new();
        if !template.shapes.is_empty() {
            let bare = to.with_shapes(Vec::new())?;
            let carried = carry((&template, from.head), (&bare, to.head), progress, warnings)?;
            let alone = |control: usize| {
                let mut controls = vec![0.0; carried.graph.controls().len()];
                controls[control] = 1.0;
                let posed = carried.pose(&controls);
                Shape::from_offsets("", posed.into_iter().zip(&to.points).map(|(a, &b)| a - b))
            };
            shapes = (0..template.shapes.len()).map(alone).collect();
        }
        let mut info = info.clone();
        (info.point_count, info.polygons) = (to.points.len(), None);
        let (neutral, seams) = (to.points.clone(), [from.seams(), to.seams()]);
        Ok(Self { read, info, basis, neutral, shapes, seams })
    }
}

impl Take for Carried<'_> {
    fn info(&self) -> &TakeInfo {
        &self.info
    }

    fn read(&self, index: usize, frame: &mut Frame) -> Result<()> {
        let performed = (self.read)(index)?;
        frame.valid.clear();
        frame.points.clone_from(&self.neutral);
        for (shape, weight) in self.shapes.iter().zip(self.basis.mix(&performed)) {
            shape.add_to(&mut frame.points, weight as f32);
        }
        self.seams[1].shut_like(&mut frame.points, &self.seams[0], &performed);
        Ok(())
    }
}
