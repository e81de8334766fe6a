//! Carries a clip or a take to another rig, and splices two clips.

use std::path::{Path, PathBuf};

use mimique_core::{Error, Result, WarningKind};
use mimique_mesh::Mesh;
pub use mimique_retarget::SpliceOptions;
use mimique_retarget::{Head, retarget_clip, retarget_take, splice};
use mimique_rig::{BindOptions, Binding, Clip, Frame, Rate, Rig, Take, TakeKind};

use crate::content::Content;
use crate::save::ANIMATION;
use crate::target::stem;
use crate::{Runner, Settings, Written};

/// What [`Runner::retarget`] needs to know besides its files. Start from `default()`.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct RetargetSettings {
    /// The rig that a clip was made for. For a take, the performer's mesh, which a cache needs.
    pub from: Option<PathBuf>,
    /// The frame of a take, counted from zero, in which the performer is at rest.
    ///
    /// By default the rest pose is the mesh `from`, or else the first frame.
    pub neutral_frame: Option<usize>,
    /// Landmarks of the target and the source, which override those that are found.
    pub landmarks: Option<PathBuf>,
}

impl Runner {
    /// Writes a clip of the rig `to` that does what `input` does: a clip, or a mesh take.
    ///
    /// The settings for reading are the input's and its rig's.
    pub fn retarget(
        &mut self,
        input: impl AsRef<Path>,
        to: impl AsRef<Path>,
        output: impl AsRef<Path>,
        settings: &RetargetSettings,
    ) -> Result<Written> {
        let (input, to, from) = (input.as_ref(), to.as_ref(), settings.from.as_deref());
        let target = ANIMATION.target(output.as_ref(), self.settings.format, &stem(input))?;
        let mut guard = self.guard(from, [input, to]);
        guard.protect(&settings.landmarks);
        guard.claim(&target, input)?;
        let is_clip = matches!(Content::of(input)?, Content::Clip(_) | Content::Scene(_));
        if is_clip && settings.neutral_frame.is_some() {
            return Err(Error::usage(
                "--neutral-frame is for a take, and this is a clip",
                "drop it",
            ));
        }
        let from = match from {
            None if is_clip && !matches!(Content::of(input)?, Content::Scene(_)) => {
                return Err(Error::usage(
                    "a clip doesn't say which rig it is for",
                    "name it with --from",
                ));
            }
            from => from.or(is_clip.then_some(input)),
        };
        let file = self.apart(|runner| runner.rig_for_clips(to))?;
        target.check_suits(&file)?;
        let (to, landmarks) = ((to, &file.rig), settings.landmarks.as_deref());
        let clip = match from {
            Some(from) if is_clip => self.retargeted_clip(input, from, to, landmarks)?,
            _ => self.retargeted_take(input, to, settings)?,
        };
        self.write_clip(&target, &clip, Some(&file))
    }

    fn retargeted_clip(
        &mut self,
        input: &Path,
        from: &Path,
        to: (&Path, &Rig),
        landmarks: Option<&Path>,
    ) -> Result<Clip> {
        let (mut file, clip) = (self.rig_for_clips(from)?, self.open_clip(input)?);
        file.follow_joints(&clip)?;
        let rig = file.rig;
        let clip = self.bind(&rig, &clip, input)?.convert(&clip);
        let rate = self.settings.rate.or(clip.rate).unwrap_or(Rate::DEFAULT);
        let (to, from) = self.head_pair(to, (from, &rig), landmarks)?;
        self.about(input, |progress, w| retarget_clip(&clip, rate, (&from, &to), progress, w))
    }

    fn retargeted_take(
        &mut self,
        input: &Path,
        to: (&Path, &Rig),
        settings: &RetargetSettings,
    ) -> Result<Clip> {
        let from = settings.from.as_deref().map(|from| self.rig_for_takes(from)).transpose()?;
        let (mesh, states_units) =
            from.map_or((None, true), |(file, states)| (Some(file.rig), states));
        let take = self.take_file(input, mesh.as_ref(), states_units)?.take;
        let performer = self.performer_at_rest((input, &*take), mesh, settings.neutral_frame)?;
        let source = (settings.from.as_deref().unwrap_or(input), &performer);
        let (to, from) = self.head_pair(to, source, settings.landmarks.as_deref())?;
        let clip =
            self.about(input, |progress, w| retarget_take(&*take, (&from, &to), progress, w))?;
        let mut options = BindOptions::default();
        options.mirror = self.settings.mirror;
        Ok(if options.mirror {
            Binding::new(to.rig, &clip, &options)?.convert(&clip)
        } else {
            clip
        })
    }

    /// The performer of the take called `name`: `mesh`, or the take at its neutral frame.
    pub(crate) fn performer_at_rest(
        &mut self,
        (name, take): (&Path, &dyn Take),
        mesh: Option<Rig>,
        neutral_frame: Option<usize>,
    ) -> Result<Rig> {
        self.about(name, |_, warnings| {
            let frame = neutral_frame.or(mesh.is_none().then_some(0));
            if frame.is_some() && neutral_frame.is_none() {
                let message = "frame 0 is taken to show the performer at rest; give --neutral-frame if it doesn't";
                warnings.push(WarningKind::Guessed, message);
            }
            performer(take, mesh, frame)
        })
    }

    /// Writes `base` with a part of `other` blended in. Both play on `rig`.
    pub fn splice(
        &mut self,
        rig: impl AsRef<Path>,
        base: impl AsRef<Path>,
        other: impl AsRef<Path>,
        output: impl AsRef<Path>,
        options: &SpliceOptions,
    ) -> Result<Written> {
        let (rig, base, other) = (rig.as_ref(), base.as_ref(), other.as_ref());
        options.validate()?;
        let target = ANIMATION.target(output.as_ref(), self.settings.format, &stem(base))?;
        self.guard(Some(rig), [base, other]).claim(&target, base)?;
        let file = self.rig_for_clips(rig)?;
        target.check_suits(&file)?;
        self.about(rig, |_, _| mimique_retarget::shares(&file.rig, &options.regions))?;
        let (first, second) = (self.clip_on(&file.rig, base)?, self.clip_on(&file.rig, other)?);
        let rate = self.settings.rate.or(first.rate).unwrap_or(Rate::DEFAULT);
        let clip = self.about(base, |_, _| splice(&file.rig, (&first, &second), rate, options))?;
        self.write_clip(&target, &clip, Some(&file))
    }

    /// Runs `read` without the settings that describe the main input.
    pub(crate) fn apart<T>(&mut self, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let Settings { offline, allowed_folders, .. } = self.settings.clone();
        let plain = Settings { offline, allowed_folders, ..Settings::default() };
        let own = std::mem::replace(&mut self.settings, plain);
        let result = read(self);
        self.settings = own;
        result
    }

    /// A target and a source, with the landmarks that the file `given` has for each.
    pub(crate) fn head_pair<'a>(
        &mut self,
        target: (&Path, &'a Rig),
        source: (&Path, &'a Rig),
        given: Option<&Path>,
    ) -> Result<(Head<'a>, Head<'a>)> {
        let [on_target, on_source] = self.read_landmarks(given, target.1, Some(source.1))?;
        Ok((
            Head::in_file(target.1, on_target, target.0),
            Head::in_file(source.1, on_source, source.0),
        ))
    }
}

/// The performer at rest: `mesh` or the take's own faces, at `frame` if one is named.
fn performer(take: &dyn Take, mesh: Option<Rig>, frame: Option<usize>) -> Result<Rig> {
    let info = take.info();
    mimique_fit::refuse_clouds(info)?;
    if info.kind != TakeKind::Mesh {
        return Err(Error::input("it holds markers, not a mesh", "solve them with `mimique fit`"));
    }
    if let Some(rig) = &mesh {
        mimique_fit::check_mesh_take(rig, take)?;
    }
    let mut rest = Frame::default();
    match frame {
        Some(frame) if frame >= info.frame_count => {
            let problem = format!("there is no frame {frame} to be the neutral one");
            return Err(Error::input(problem, format!("name one below {}", info.frame_count)));
        }
        Some(frame) => take.read(frame, &mut rest)?,
        None => {}
    }
    match (mesh, &info.polygons) {
        (Some(rig), _) if frame.is_none() => Ok(rig),
        // That frame's head may be turned any way, and the mesh is upright.
        (Some(rig), _) => {
            let pairs = rest.points.iter().zip(&rig.mesh.points);
            let upright =
                mimique_mesh::fit_pose(pairs.map(|(a, b)| (a.as_dvec3(), b.as_dvec3(), 1.0)));
            let mut bare = Rig::new(rig.mesh, Vec::new())?;
            bare.mesh.points =
                rest.points.iter().map(|p| upright.apply(p.as_dvec3()).as_vec3()).collect();
            Ok(bare)
        }
        (None, Some(polygons)) => Rig::new(Mesh::new(rest.points, polygons.clone()), Vec::new()),
        (None, None) => Err(Error::input(
            "a cache has points but no faces",
            "name the performer's mesh with --from",
        )),
    }
}
