//! The meshes in an archive, and the transforms that carry them.

use glam::{DAffine3, DVec2, DVec3, Vec3};
use mimique_core::{Error, Result, WarningKind, Warnings, limits};
use mimique_formats::scenes::Faces;
use mimique_mesh::{Group, Mesh};

use crate::archive::{Archive, Object, Property, Samples, lookup, pod};
use crate::ogawa::damaged;
use crate::xform::Xform;

/// How many samples are compared to tell whether a mesh keeps its topology.
const PROBES: usize = 16;

#[derive(Default)]
pub struct Scene {
    pub xforms: Vec<Xform>,
    pub shapes: Vec<Shape>,
    objects: usize,
}

/// A polygon mesh, a subdivision cage, or bare points.
pub struct Shape {
    pub path: String,
    pub xform: Option<usize>,
    pub is_hidden: bool,
    pub points: Samples,
    /// The number of corners of each face, and the vertex at every corner.
    faces: Option<[Samples; 2]>,
    uvs: Option<Uvs>,
    face_sets: Vec<(String, Samples)>,
}

struct Uvs {
    values: Samples,
    indices: Option<Samples>,
    is_per_corner: bool,
}

/// What an object takes from those above it.
#[derive(Clone, Default)]
struct Place {
    path: String,
    depth: usize,
    xform: Option<usize>,
    is_hidden: bool,
}

impl Scene {
    pub fn read(archive: &Archive, warnings: &mut Warnings) -> Result<Self> {
        let mut scene = Self::default();
        for object in archive.contents(&archive.top)?.1 {
            scene.visit(archive, &object, Place::default(), warnings)?;
        }
        Ok(scene)
    }

    fn visit(
        &mut self,
        archive: &Archive,
        object: &Object,
        mut place: Place,
        warnings: &mut Warnings,
    ) -> Result<()> {
        self.objects = limits::OBJECTS.check(self.objects + 1)?;
        place.depth = limits::NESTING.check(place.depth + 1)?;
        place.path = format!("{}/{}", place.path, object.name);
        // A long name would otherwise be copied for everything below it.
        if place.path.len() > 1 << 14 {
            return Err(damaged("an object's path is impossibly long"));
        }
        let children = self.add(archive, object, &mut place, warnings);
        for child in children.map_err(|error| error.at(&place.path))? {
            self.visit(archive, &child, place.clone(), warnings)?;
        }
        Ok(())
    }

    /// Notes `object` if it matters, and returns the children that are still to visit.
    fn add(
        &mut self,
        archive: &Archive,
        object: &Object,
        place: &mut Place,
        warnings: &mut Warnings,
    ) -> Result<Vec<Object>> {
        let (properties, mut children) = archive.contents(object)?;
        if let Some(flag) = archive.samples(&properties, "visible")?.filter(Samples::is_constant) {
            // Minus one defers to the parent.
            let flag = archive.numbers(&flag, 0)?;
            place.is_hidden = flag == [0.0] || place.is_hidden && flag != [1.0];
        }
        if lookup(&object.metadata, "isInstance") == Some("1") {
            let message = "its instances were left out; export them as copies to read them too";
            warnings.push(WarningKind::Dropped, message);
        }
        match schema(object) {
            "Xform" => {
                let schema = archive.within(&properties, ".xform")?;
                self.xforms.push(Xform::read(archive, &schema, place.xform)?);
                place.xform = Some(self.xforms.len() - 1);
            }
            "PolyMesh" | "SubD" | "Points" => {
                let sets: Vec<_> = children.extract_if(.., |c| schema(c) == "FaceSet").collect();
                let schema = archive.within(&properties, ".geom")?;
                self.shapes.extend(Shape::read(archive, &schema, &sets, place)?);
            }
            _ => {}
        }
        Ok(children)
    }
}

/// The `PolyMesh` of `AbcGeom_PolyMesh_v1`.
fn schema(object: &Object) -> &str {
    let schema = lookup(&object.metadata, "schema").and_then(|s| s.strip_prefix("AbcGeom_"));
    schema.and_then(|schema| schema.split('_').next()).unwrap_or_default()
}

impl Shape {
    fn read(
        archive: &Archive,
        schema: &[Property],
        sets: &[Object],
        place: &Place,
    ) -> Result<Option<Self>> {
        let Some(points) = archive.samples(schema, "P")? else { return Ok(None) };
        if points.property.extent != 3 || !matches!(points.property.pod, pod::F32 | pod::F64) {
            return Err(damaged("its positions are not points"));
        }
        let faces =
            archive.samples(schema, ".faceCounts")?.zip(archive.samples(schema, ".faceIndices")?);
        let mut face_sets = Vec::new();
        for set in sets {
            let schema = archive.within(&archive.contents(set)?.0, ".faceset")?;
            face_sets.extend(archive.samples(&schema, ".faces")?.map(|f| (set.name.clone(), f)));
        }
        let indexed = archive.within(schema, "uv")?;
        let values = archive.samples(schema, "uv")?.or(archive.samples(&indexed, ".vals")?);
        let indices = archive.samples(&indexed, ".indices")?;
        let scope =
            schema.iter().find(|p| p.name == "uv").and_then(|p| lookup(&p.metadata, "geoScope"));
        let is_per_corner = !matches!(scope, Some("vtx" | "var"));
        Ok(Some(Self {
            path: place.path.clone(),
            xform: place.xform,
            is_hidden: place.is_hidden,
            points,
            faces: faces.map(Into::into),
            uvs: values.map(|values| Uvs { values, indices, is_per_corner }),
            face_sets,
        }))
    }

    pub fn name(&self) -> &str {
        self.path.rsplit('/').next().unwrap_or_default()
    }

    pub fn vertex_count(&self, archive: &Archive, sample: usize) -> Result<usize> {
        let size = if self.points.property.pod == pod::F32 { 12 } else { 24 };
        limits::VERTICES.check(archive.span(&self.points, sample)?.length / size)
    }

    /// Whether samples from across it differ in their vertex count or their faces.
    pub fn changes_topology(&self, archive: &Archive) -> Result<bool> {
        let probes = |samples: &Samples| {
            let last = if samples.is_constant() { 0 } else { samples.property.count - 1 };
            (1..=PROBES).map(move |probe| (probe * last).div_ceil(PROBES))
        };
        for sample in probes(&self.points) {
            if self.vertex_count(archive, sample)? != self.vertex_count(archive, 0)? {
                return Ok(true);
            }
        }
        for list in self.faces.iter().flatten() {
            for sample in probes(list) {
                if !archive.are_same(list, [0, sample])? {
                    return Ok(true);
                }
            }
        }
        Ok(false)
    }

    /// Fills `points` with its vertices at `time`, moved by `world`.
    pub fn fill(
        &self,
        archive: &Archive,
        (time, world): (f64, DAffine3),
        points: &mut [Vec3],
    ) -> Result<()> {
        let (sample, share) = archive.locate(&self.points, time);
        let span = archive.span(&self.points, sample)?;
        if share == 0.0
            && self.points.property.pod == pod::F32
            && span.length == size_of_val(points) as u64
            && cfg!(target_endian = "little")
        {
            archive.reader.file.read_at(span.start, bytemuck::cast_slice_mut(points))?;
        } else {
            let numbers = archive.blended(&self.points, time)?;
            if numbers.len() != 3 * points.len() {
                let (count, first) = (numbers.len() / 3, points.len());
                return Err(Error::input(
                    format!("it has {count} vertices here, but {first} at first"),
                    "choose frames with --range, or fit it with --clouds",
                ));
            }
            let read = numbers.as_chunks().0.iter().map(|&p| DVec3::from_array(p).as_vec3());
            points.iter_mut().zip(read).for_each(|(point, read)| *point = read);
        }
        if world != DAffine3::IDENTITY {
            points.iter_mut().for_each(|p| *p = world.transform_point3(p.as_dvec3()).as_vec3());
        }
        Ok(())
    }

    /// The whole mesh at `time`, moved by `world`.
    pub fn mesh(
        &self,
        archive: &Archive,
        (time, world): (f64, DAffine3),
        warnings: &mut Warnings,
    ) -> Result<Mesh> {
        let mut mesh = Mesh::default();
        let count = self.vertex_count(archive, archive.locate(&self.points, time).0)?;
        mesh.points.resize(count, Vec3::ZERO);
        self.fill(archive, (time, world), &mut mesh.points)?;
        let Some([counts, corners]) = &self.faces else { return Ok(mesh) };
        let integers = |samples: &Samples| -> Result<Vec<i32>> {
            Ok(archive.held(samples, time)?.into_iter().map(|number| number as i32).collect())
        };
        // Alembic's faces run clockwise, until a transform mirrors them.
        let is_clockwise = world.matrix3.determinant() >= 0.0;
        let faces =
            Faces { counts: &integers(counts)?, corners: &integers(corners)?, is_clockwise };
        mesh.polygons = faces.polygons(count)?;
        if let Some(Uvs { values, indices, is_per_corner }) = &self.uvs {
            let values = archive.held(values, time)?;
            let values = values.as_chunks().0.iter().map(|&uv| DVec2::from_array(uv).as_vec2());
            let indices = indices.as_ref().map(integers).transpose()?;
            if !faces.paint(&mut mesh, (values.collect(), indices.as_deref()), !is_per_corner) {
                let message = format!("the UVs of {} don't fit it, and were left out", self.path);
                warnings.push(WarningKind::Dropped, message);
            }
        }
        for (name, members) in &self.face_sets {
            let members = integers(members)?.into_iter().map(|face| face as u32);
            let members = members.filter(|&face| (face as usize) < mesh.polygons.len());
            mesh.groups.push(Group::new(name, members.collect()));
        }
        Ok(mesh)
    }
}
