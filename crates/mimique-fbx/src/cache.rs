//! Geometry caches, which an FBX keeps in files beside it: Maya's MC and MCX, and PC2.

use std::fs::File;
use std::path::{Path, PathBuf};

use glam::{DAffine3, Vec3};
use mimique_core::{Error, Result, Warnings};
use mimique_formats::references::Scope;
use mimique_formats::scenes::{self, Choice};
use mimique_formats::space::SpaceHint;
use mimique_formats::takes::{MovingMesh, Poses, Timing};
use mimique_mesh::Mesh;

use crate::bones::{index, lineage, world};
use crate::document::{self, Document, allocator, damaged, memory_from, options, space, stacks};
use crate::material::locate;
use crate::math::{matrix, vector};
use crate::model::{shown, surface};

/// Whether a cache moves any mesh of the FBX at `path`. Its geometry isn't read.
pub fn has_cache(path: &Path) -> bool {
    let Ok(file) = File::open(path) else { return false };
    let length = file.metadata().map_or(0, |metadata| metadata.len() as usize);
    let options = ufbx::LoadOpts { ignore_all_content: true, ..options(length) };
    let scene = ufbx::load_stream(ufbx::Stream::File(file), options);
    scene.is_ok_and(|scene| scene.meshes.iter().any(|mesh| !mesh.cache_deformers.is_empty()))
}

/// One mesh's cache.
struct Cache {
    root: ufbx::GeometryCacheRoot,
    channel: usize,
    path: PathBuf,
}

impl Cache {
    /// Opens only files within `scope`, since a cache's index names others.
    fn opener(scope: &Scope) -> impl Fn(&str, &ufbx::OpenFileInfo) -> Option<ufbx::Stream> {
        |name, _| File::open(scope.follow(Path::new(""), name).ok()?).ok().map(ufbx::Stream::File)
    }

    fn open(document: &Document, scope: &Scope, deformer: &ufbx::CacheDeformer) -> Result<Self> {
        let file = deformer.file.as_deref().ok_or_else(|| damaged("its cache names no file"))?;
        let path = locate(&document.path, [&file.relative_filename, &file.absolute_filename])?;
        let Ok(metadata) = path.metadata() else {
            let problem = format!("its cache {} is missing", path.display());
            return Err(Error::input(problem, "copy the cache's folder along with the file"));
        };
        let opener = Self::opener(scope);
        let options = ufbx::GeometryCacheOpts {
            temp_allocator: allocator(metadata.len() as usize),
            result_allocator: allocator(metadata.len() as usize),
            open_file_cb: ufbx::OpenFileCb::Ref(&opener),
            frames_per_second: document::rate(&document.scene).fps(),
            ..Default::default()
        };
        let unsound = |what: &str| damaged(format!("its cache {} {what}", path.display()));
        let root = ufbx::load_geometry_cache(&path.to_string_lossy(), options)
            .map_err(|_| unsound("is damaged or cut short"))?;
        let named = root.channels.iter().position(|own| *own.name == *deformer.channel);
        let channel = named.or((root.channels.len() == 1).then_some(0));
        let channel = channel.filter(|&channel| !root.channels[channel].frames.is_empty());
        let channel = channel
            .ok_or_else(|| unsound(&format!("has no frames for \"{}\"", deformer.channel)))?;
        Ok(Self { root, channel, path })
    }

    fn channel(&self) -> &ufbx::CacheChannel {
        &self.root.channels[self.channel]
    }
}

struct Cached {
    scene: ufbx::SceneRoot,
    scope: Scope,
    /// Each mesh's node, and its cache unless it keeps its shape.
    parts: Vec<(usize, Option<Cache>)>,
    times: Vec<f64>,
    /// From the file's coordinates to those of the nearest space that has a name.
    named_from_file: DAffine3,
}

impl Cached {
    fn place(&self, node: &ufbx::Node, frame: usize) -> DAffine3 {
        let when = stacks(&self.scene).first().map(|&stack| (&*stack.anim, self.times[frame]));
        self.named_from_file * world(node, when) * matrix(&node.geometry_to_node)
    }

    fn meshes(&self) -> impl Iterator<Item = (&ufbx::Node, &ufbx::Mesh, Option<&Cache>)> {
        self.parts.iter().filter_map(|(node, cache)| {
            let node = &self.scene.nodes[*node];
            Some((node, node.mesh.as_deref()?, cache.as_ref()))
        })
    }
}

impl Poses for Cached {
    fn fill(&self, frame: usize, points: &mut [Vec3]) -> Result<()> {
        let (mut slots, opener) = (points.iter_mut(), Cache::opener(&self.scope));
        for (node, mesh, cache) in self.meshes() {
            let mut stored = mesh.vertices.to_vec();
            if let Some(cache) = cache {
                let open_file_cb = ufbx::OpenFileCb::Ref(&opener);
                let options = ufbx::GeometryCacheDataOpts { open_file_cb, ..Default::default() };
                let (channel, time) = (cache.channel(), self.times[frame]);
                if ufbx::sample_geometry_cache_vec3(channel, time, &mut stored, options)
                    != stored.len()
                {
                    return Err(damaged(format!(
                        "its cache {} is cut short",
                        cache.path.display()
                    )));
                }
            }
            let place = self.place(node, frame);
            for (point, slot) in stored.into_iter().zip(&mut slots) {
                *slot = place.transform_point3(vector(point)).as_vec3();
            }
        }
        Ok(())
    }

    fn mesh(&self, frame: usize) -> Result<Mesh> {
        let part = |(node, stored, _): (&ufbx::Node, &ufbx::Mesh, _)| {
            let place = self.place(node, frame);
            let mut mesh = surface(stored, |_| place);
            mesh.polygon_materials.clear();
            (node.element.name.to_string(), mesh)
        };
        let mut mesh = scenes::join(self.meshes().map(part).collect());
        self.fill(frame, &mut mesh.points)?;
        mesh.validate().map(|()| mesh)
    }
}

/// The chosen meshes of the FBX at `path`, moved by their caches and their nodes.
pub fn moving_mesh(path: &Path, choice: &Choice, warnings: &mut Warnings) -> Result<MovingMesh> {
    let document = Document::open(path)?;
    document.about(warnings, |warnings| {
        let (scene, scope) = (&*document.scene, Scope::of(path));
        let all = shown(scene, warnings);
        let name = |node| {
            lineage(node)
                .filter(|own| !own.is_root)
                .fold(String::new(), |below, own| format!("/{}{below}", own.element.name))
        };
        let names: Vec<String> = all.iter().map(|own| name(own.0)).collect();
        let listed: Vec<_> =
            names.iter().zip(&all).map(|(n, own)| (&**n, own.1.num_vertices)).collect();
        let (mut parts, mut times) = (Vec::new(), Vec::new());
        for (node, mesh) in choice.among(&listed, warnings)?.into_iter().map(|chosen| all[chosen]) {
            let caches =
                (&mesh.cache_deformers).into_iter().map(|own| Cache::open(&document, &scope, own));
            let caches: Vec<Cache> = caches.collect::<Result<_>>()?;
            let normals = ufbx::CacheInterpretation::VertexNormal;
            let cache = caches.into_iter().find(|cache| cache.channel().interpretation != normals);
            for frame in cache.iter().flat_map(|cache| cache.channel().frames.iter()) {
                let is_flat = matches!(frame.data_element_bytes, 4 | 8);
                let count = frame.data_count as usize / if is_flat { 3 } else { 1 };
                if count != mesh.num_vertices {
                    let (name, own) = (&node.element.name, mesh.num_vertices);
                    let problem =
                        format!("\"{name}\" has {own} vertices, but its cache has {count}");
                    return Err(Error::input(problem, "export the file and its cache together"));
                }
                times.push(frame.time);
            }
            parts.push((index(node), cache));
        }
        times.sort_by(f64::total_cmp);
        times.dedup_by(|a, b| (*a - *b).abs() < 1e-6);
        if times.is_empty() {
            return Err(Error::input("no cache moves these meshes", "choose others with --object"));
        }
        let named = space(scene);
        let change = scenes::memory_from(named).inverse() * memory_from(scene, named);
        let (scene_rate, named_from_file) =
            (Some(document::rate(scene)), DAffine3::from_mat3(change));
        let scene = document.scene.clone();
        Ok(MovingMesh {
            format: "FBX",
            times: Timing::Seconds(times.clone()),
            poses: Box::new(Cached { scene, scope, parts, times, named_from_file }),
            scene_rate,
            stated: SpaceHint::new(Some(named.units), Some(named.axes)),
            recorded: None,
            changes_topology: false,
        })
    })
}
