//! One mesh of a stage, with its blend shapes and its skin.

use glam::{DAffine3, DVec2, DVec3, Vec3};
use mimique_core::{Result, WarningKind, Warnings, limits};
use mimique_formats::scenes::Faces;
use mimique_mesh::{Group, Mesh};
use mimique_rig::Skin;

use super::skeleton::{Skeleton, places};
use super::{Prim, Stage, Time};
use crate::damaged;

const JOINTS: &str = "primvars:skel:jointIndices";
const WEIGHTS: &str = "primvars:skel:jointWeights";
const BIND: &str = "primvars:skel:geomBindTransform";

pub struct Part {
    pub prim: usize,
    /// The number of its vertices at rest.
    pub count: usize,
    /// Its place among the model's skeletons.
    pub skeleton: Option<usize>,
    /// The skeleton's joints that each vertex follows, and the transform that binds it to them.
    pub skin: Option<(Skin, DAffine3)>,
    pub channels: Vec<Channel>,
}

/// A blend shape, with its in-betweens.
pub struct Channel {
    pub name: String,
    /// Its place among the weights of the skeleton's animation.
    pub slot: Option<usize>,
    /// The vertices that it moves.
    pub vertices: Vec<u32>,
    /// Their offsets at rising weights. At zero there are none.
    pub knots: Vec<(f64, Vec<Vec3>)>,
}

impl Channel {
    fn read(
        stage: &Stage,
        prim: &Prim,
        (name, slot): (&str, Option<usize>),
        count: usize,
    ) -> Result<Self> {
        let offsets = stage.points(prim, "offsets", None)?;
        let mut vertices: Vec<_> =
            stage.integers(prim, "pointIndices", None)?.into_iter().map(|v| v as u32).collect();
        if vertices.is_empty() && !offsets.is_empty() {
            vertices.extend(0..count as u32);
        }
        if let Some(&vertex) = vertices.iter().find(|&&vertex| vertex as usize >= count) {
            return Err(damaged(format!(
                "it moves vertex {}, but the mesh has {count}",
                vertex as i32
            )));
        }
        let mut knots = vec![(0.0, Vec::new()), (1.0, offsets)];
        for (name, attribute) in prim.attributes.iter().filter(|a| a.0.starts_with("inbetweens:")) {
            // Six digits undo the rounding of a weight such as 0.3 to 32 bits.
            let weight = attribute.weight.map(|weight| (weight * 1e6).round() / 1e6);
            let is_new =
                |weight: &f64| weight.is_finite() && knots.iter().all(|knot| knot.0 != *weight);
            let weight = weight.filter(is_new).ok_or_else(|| {
                damaged("it needs a weight of its own, other than 0 and 1").at(name)
            })?;
            knots.push((weight, stage.points(prim, name, None)?));
            limits::SHAPES.check(knots.len())?;
        }
        if let Some((_, offsets)) = knots[1..].iter().find(|knot| knot.1.len() != vertices.len()) {
            return Err(damaged(format!(
                "it has {} offsets for {} vertices",
                offsets.len(),
                vertices.len()
            )));
        }
        knots.sort_by(|a, b| a.0.total_cmp(&b.0));
        Ok(Self { name: prim.spelling().unwrap_or_else(|| name.into()), slot, vertices, knots })
    }

    /// Adds it at `weight`. Beyond its first and last knots it goes straight on.
    pub fn add_to(&self, points: &mut [Vec3], weight: f64) {
        let after =
            self.knots.partition_point(|knot| knot.0 < weight).clamp(1, self.knots.len() - 1);
        let (low, high) = (&self.knots[after - 1], &self.knots[after]);
        let share = (weight - low.0) / (high.0 - low.0);
        for (offsets, share) in [(&low.1, 1.0 - share), (&high.1, share)] {
            for (&vertex, offset) in self.vertices.iter().zip(offsets).take_while(|_| share != 0.0)
            {
                points[vertex as usize] += offset * share as f32;
            }
        }
    }
}

impl Part {
    /// Mesh `index`, with `count` vertices, which is bound to the model's skeleton of this number.
    pub fn read(
        stage: &Stage,
        (index, count): (usize, usize),
        skeleton: Option<(usize, &Skeleton)>,
        warnings: &mut Warnings,
    ) -> Result<Self> {
        let prim = &stage.prims[index];
        let (names, targets) =
            (prim.texts("skel:blendShapes"), prim.targets("skel:blendShapeTargets"));
        if limits::SHAPES.check(names.len())? != targets.len() {
            return Err(damaged(format!(
                "it names {} blend shapes, but has {}",
                names.len(),
                targets.len()
            )));
        }
        let animation = skeleton.and_then(|skeleton| skeleton.1.animation);
        let slots =
            places(names, animation.map_or(&[], |prim| stage.prims[prim].texts("blendShapes")));
        let mut channels = Vec::new();
        for ((name, slot), path) in names.iter().zip(slots).zip(targets) {
            match stage.find(path).map(|target| &stage.prims[target]) {
                Some(target) => channels.push(
                    Channel::read(stage, target, (name, slot), count)
                        .map_err(|error| error.at(format!("blend shape \"{name}\"")))?,
                ),
                None => warnings
                    .push(WarningKind::Missing, format!("the blend shape {path} is missing")),
            }
        }
        let mut part =
            Self { prim: index, count, skeleton: skeleton.map(|s| s.0), skin: None, channels };
        if let Some((_, skeleton)) = skeleton.filter(|skeleton| !skeleton.1.names.is_empty()) {
            part.skin = part.read_skin(stage, skeleton, warnings)?;
        }
        Ok(part)
    }

    fn read_skin(
        &self,
        stage: &Stage,
        skeleton: &Skeleton,
        warnings: &mut Warnings,
    ) -> Result<Option<(Skin, DAffine3)>> {
        let holder = |name| stage.lineage(self.prim).find(|prim| prim.get(name).is_some());
        let Some((for_joints, for_weights)) = holder(JOINTS).zip(holder(WEIGHTS)) else {
            return Ok(None);
        };
        let (joints, weights) =
            (stage.integers(for_joints, JOINTS, None)?, stage.numbers(for_weights, WEIGHTS, None)?);
        let attribute = &for_joints.attributes[JOINTS];
        let size = attribute.element_size.unwrap_or(1.0).max(1.0) as usize;
        let is_rigid = matches!(&*attribute.interpolation, "" | "constant") && joints.len() == size;
        if weights.len() != joints.len()
            || !is_rigid && joints.len() != size.saturating_mul(self.count)
        {
            return Err(damaged("its skin lacks joints and weights for each vertex"));
        }
        limits::CORNERS.check(size.saturating_mul(self.count))?;
        let all = stage.prims[skeleton.prim].texts("joints");
        let order =
            places(holder("skel:joints").map_or(all, |prim| prim.texts("skel:joints")), all);
        let (mut skin, mut influences) = (Skin::default(), Vec::new());
        for vertex in 0..self.count {
            let first = if is_rigid { 0 } else { vertex * size };
            influences.clear();
            for (&joint, &weight) in joints[first..][..size].iter().zip(&weights[first..]) {
                match order.get(joint as usize).copied().flatten() {
                    _ if weight == 0.0 => {}
                    Some(joint) if weight.is_finite() => influences.push((joint as u32, weight)),
                    _ => {
                        let problem = format!("joint {joint} with weight {weight} is out of range");
                        return Err(damaged(problem).at(format!("vertex {vertex}")));
                    }
                }
            }
            let sum: f64 = influences.iter().map(|influence| influence.1).sum();
            if (sum - 1.0).abs() > 1e-3 {
                let message = format!(
                    "the skin weights of {} don't add up to one, and were scaled so; a vertex with none follows the first joint",
                    stage.prims[self.prim].path
                );
                warnings.push(WarningKind::Repaired, message);
            }
            // Weights that are already right keep their bits.
            let divisor = if (sum - 1.0).abs() < 1e-6 { 1.0 } else { sum };
            match sum.abs() < 1e-6 {
                true => skin.push([(0, 1.0)]),
                false => skin.push(
                    influences.iter().map(|&(joint, weight)| (joint, (weight / divisor) as f32)),
                ),
            }
        }
        if stage.lineage(self.prim).find_map(|prim| prim.text("primvars:skel:skinningMethod"))
            == Some("dualQuaternion")
        {
            warnings.push(
                WarningKind::Dropped,
                "its skin is blended linearly, not by dual quaternions",
            );
        }
        let bind = holder(BIND).map(|prim| stage.matrices(prim, BIND, None)).transpose()?;
        Ok(Some((skin, bind.and_then(|mut bind| bind.pop()).unwrap_or_default())))
    }

    /// Its points in the world at `time`, given its skeleton's blend weights and palette.
    pub fn posed(
        &self,
        stage: &Stage,
        time: Time,
        (weights, palette): (&[f64], &[DAffine3]),
    ) -> Result<Vec<Vec3>> {
        let mut points = stage.points(&stage.prims[self.prim], "points", time)?;
        if points.len() != self.count && (self.skin.is_some() || !self.channels.is_empty()) {
            return Err(damaged("its vertices change, but its shapes and skin don't"));
        }
        for channel in &self.channels {
            let weight = channel.slot.and_then(|slot| weights.get(slot));
            channel.add_to(&mut points, weight.copied().unwrap_or(0.0));
        }
        match &self.skin {
            Some((skin, bind)) => {
                for (vertex, point) in points.iter_mut().enumerate() {
                    let bound = bind.transform_point3(point.as_dvec3());
                    let moved = |&(joint, weight): &(u32, f32)| {
                        palette[joint as usize].transform_point3(bound) * f64::from(weight)
                    };
                    *point = skin.of(vertex).iter().map(moved).sum::<DVec3>().as_vec3();
                }
            }
            None => transform(&mut points, stage.world(self.prim, time)?),
        }
        Ok(points)
    }

    /// The mesh with these `points`, which `world` has placed, and its faces, UVs and colours at `time`.
    pub fn mesh(
        &self,
        stage: &Stage,
        time: Time,
        (points, world): (Vec<Vec3>, DAffine3),
        warnings: &mut Warnings,
    ) -> Result<Mesh> {
        let prim = &stage.prims[self.prim];
        let faces = Faces {
            counts: &stage.integers(prim, "faceVertexCounts", time)?,
            corners: &stage.integers(prim, "faceVertexIndices", time)?,
            is_clockwise: (prim.text("orientation") == Some("leftHanded"))
                != (world.matrix3.determinant() < 0.0),
        };
        let polygons = faces.polygons(points.len())?;
        let mut mesh = Mesh::new(points, polygons);
        let indices = |name: &str| {
            let name = format!("{name}:indices");
            prim.get(&name).map(|_| stage.integers(prim, &name, time)).transpose()
        };
        if let Some(name) = uv_name(prim) {
            let uvs = stage.numbers(prim, name, time)?;
            let uvs = uvs.as_chunks().0.iter().map(|&uv| DVec2::from_array(uv).as_vec2()).collect();
            let is_per_vertex = prim.attributes[name].interpolation != "faceVarying";
            if !faces.paint(&mut mesh, (uvs, indices(name)?.as_deref()), is_per_vertex) {
                let message = format!("the UVs of {} don't fit it, and were left out", prim.path);
                warnings.push(WarningKind::Dropped, message);
            }
        }
        let name = "primvars:displayColor";
        if prim
            .get(name)
            .is_some_and(|colors| matches!(&*colors.interpolation, "vertex" | "varying"))
        {
            let (colors, alphas) = (
                stage.points(prim, name, time)?,
                stage.numbers(prim, "primvars:displayOpacity", time)?,
            );
            let indices = indices(name)?;
            let color = |vertex: usize| {
                let place = indices
                    .as_ref()
                    .map_or(Some(vertex), |all| Some(*all.get(vertex)? as usize))?;
                let alpha = alphas.get(vertex).filter(|_| alphas.len() == mesh.points.len());
                Some(colors.get(place)?.extend(alpha.map_or(1.0, |&alpha| alpha as f32)).to_array())
            };
            mesh.colors =
                (0..mesh.points.len()).map(color).collect::<Option<_>>().unwrap_or_default();
        }
        for (subset, polygons) in self.subsets(stage, time, mesh.polygons.len())? {
            if stage.prims[subset].text("familyName") != Some("materialBind") {
                mesh.groups.push(Group::new(stage.prims[subset].name(), polygons));
            }
        }
        Ok(mesh)
    }

    /// Its subsets of faces, with those of their faces that are among the first `count`.
    pub fn subsets(
        &self,
        stage: &Stage,
        time: Time,
        count: usize,
    ) -> Result<Vec<(usize, Vec<u32>)>> {
        let is_of_faces = |prim: &Prim| {
            prim.kind == "GeomSubset" && prim.text("elementType").is_none_or(|kind| kind == "face")
        };
        let subset = |&child: &usize| {
            let faces = stage.integers(&stage.prims[child], "indices", time)?.into_iter();
            Ok((
                child,
                faces.map(|face| face as u32).filter(|&face| (face as usize) < count).collect(),
            ))
        };
        stage.prims[self.prim]
            .children
            .iter()
            .filter(|&&child| is_of_faces(&stage.prims[child]))
            .map(subset)
            .collect()
    }
}

/// The primvar `st`, or else the first that holds texture coordinates.
fn uv_name(prim: &Prim) -> Option<&str> {
    let usual = ["primvars:st", "primvars:st0", "primvars:UVMap", "primvars:uv", "primvars:map1"];
    let typed = prim.attributes.iter().filter(|pair| pair.1.kind.starts_with("texCoord2"));
    usual.into_iter().chain(typed.map(|pair| pair.0.as_str())).find(|name| prim.get(name).is_some())
}

pub fn transform(points: &mut [Vec3], by: DAffine3) {
    if by != DAffine3::IDENTITY {
        points
            .iter_mut()
            .for_each(|point| *point = by.transform_point3(point.as_dvec3()).as_vec3());
    }
}
