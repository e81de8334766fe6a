//! NIfTI-1 and NIfTI-2 volumes in one file, plain or gzipped, of either byte order.

use std::fs::File;
use std::io::{BufRead, BufReader, ErrorKind, Read};
use std::path::Path;

use flate2::bufread::MultiGzDecoder;
use glam::{DAffine3, DMat3, DQuat, DVec3};
use mimique_core::{Error, Result, WarningKind, Warnings};
use mimique_mesh::Volume;
use mimique_rig::Units;

const MOST_VOXELS: f64 = mimique_core::limits::VOXELS.most() as f64;

/// Memory's axes from NIfTI's, which point to the subject's right, front and top.
const MEMORY_FROM_SUBJECT: DMat3 = DMat3::from_cols(DVec3::NEG_X, DVec3::Z, DVec3::Y);

#[derive(Clone, Copy)]
enum Kind {
    Unsigned,
    Signed,
    Float,
}

/// A kind of number and its length in bytes.
type Number = (Kind, usize);

const DATA_TYPES: [(f64, Number); 10] = [
    (2.0, (Kind::Unsigned, 1)),
    (4.0, (Kind::Signed, 2)),
    (8.0, (Kind::Signed, 4)),
    (16.0, (Kind::Float, 4)),
    (64.0, (Kind::Float, 8)),
    (256.0, (Kind::Signed, 1)),
    (512.0, (Kind::Unsigned, 2)),
    (768.0, (Kind::Unsigned, 4)),
    (1024.0, (Kind::Signed, 8)),
    (1280.0, (Kind::Unsigned, 8)),
];

fn value(bytes: &[u8], kind: Kind, is_big: bool) -> f64 {
    let add = |bits: u64, byte: &u8| bits << 8 | u64::from(*byte);
    let bits = if is_big { bytes.iter().fold(0, add) } else { bytes.iter().rev().fold(0, add) };
    let spare = 64 - 8 * bytes.len();
    match kind {
        Kind::Unsigned => bits as f64,
        Kind::Signed => ((bits << spare) as i64 >> spare) as f64,
        Kind::Float if spare == 0 => f64::from_bits(bits),
        Kind::Float => f32::from_bits(bits as u32).into(),
    }
}

/// Where a field starts and what it holds, in version 1 and in version 2.
type Field = [(usize, Number); 2];

const fn reals(first: usize, second: usize) -> Field {
    [(first, (Kind::Float, 4)), (second, (Kind::Float, 8))]
}

const SIZE: Field = [(40, (Kind::Signed, 2)), (16, (Kind::Signed, 8))];
const DATA_TYPE: Field = [(70, (Kind::Signed, 2)), (12, (Kind::Signed, 2))];
const SPACING: Field = reals(76, 104);
const DATA_START: Field = [(108, (Kind::Float, 4)), (168, (Kind::Signed, 8))];
const SLOPE_AND_INTERCEPT: Field = reals(112, 176);
const UNITS: Field = [(123, (Kind::Unsigned, 1)), (500, (Kind::Signed, 4))];
const FORM_CODES: Field = [(252, (Kind::Signed, 2)), (344, (Kind::Signed, 4))];
const QFORM: Field = reals(256, 352);
const SFORM: Field = reals(280, 400);

struct Header {
    bytes: Vec<u8>,
    /// From zero.
    version: usize,
    is_big: bool,
}

fn damaged(problem: impl Into<String>) -> Error {
    Error::input(problem, "export or copy the volume again")
}

fn unreadable(cause: std::io::Error) -> Error {
    match cause.kind() {
        ErrorKind::UnexpectedEof => damaged("it is cut short"),
        _ => damaged(format!("it can't be read: {cause}")),
    }
}

impl Header {
    fn read(input: &mut dyn Read) -> Result<Self> {
        let mut bytes = vec![0; 4];
        input.read_exact(&mut bytes).map_err(unreadable)?;
        let forms = [(348, 0, false), (348, 0, true), (540, 1, false), (540, 1, true)];
        let fits = |form: &(usize, _, _)| value(&bytes, Kind::Unsigned, form.2) == form.0 as f64;
        let foreign = || Error::input("it has no NIfTI header", "convert it to .nii or .nii.gz");
        let (length, version, is_big) = forms.into_iter().find(fits).ok_or_else(foreign)?;
        bytes.resize(length, 0);
        input.read_exact(&mut bytes[4..]).map_err(unreadable)?;
        match &bytes[[344, 4][version]..][..2] {
            b"n+" | b"ni" => Ok(Self { bytes, version, is_big }),
            _ => Err(foreign()),
        }
    }

    fn get<const N: usize>(&self, field: Field) -> [f64; N] {
        let (start, (kind, length)) = field[self.version];
        std::array::from_fn(|i| {
            value(&self.bytes[start + i * length..][..length], kind, self.is_big)
        })
    }

    /// The subject's coordinates from a voxel's indices, in the file's unit.
    fn placement(&self, warnings: &mut Warnings) -> DAffine3 {
        let [qform_code, sform_code] = self.get(FORM_CODES);
        let [handedness, spacing @ ..] = self.get::<4>(SPACING);
        let spacing = DVec3::from(spacing).abs();
        if sform_code > 0.0 {
            let rows = self.get::<12>(SFORM);
            DAffine3::from_cols_array(&std::array::from_fn(|i| rows[i % 3 * 4 + i / 3]))
        } else if qform_code > 0.0 {
            let [b, c, d, offset @ ..] = self.get::<6>(QFORM);
            let rest = 1.0 - b * b - c * c - d * d;
            // Rounding in a half turn would otherwise become a tilt.
            let turn = DQuat::from_xyzw(b, c, d, if rest < 1e-7 { 0.0 } else { rest.sqrt() });
            let scale = spacing.with_z(if handedness < 0.0 { -spacing.z } else { spacing.z });
            DAffine3::from_scale_rotation_translation(scale, turn.normalize(), offset.into())
        } else {
            let message = "it states no orientation, so its axes were read as right, front and \
                           top; the head may be mirrored";
            warnings.push(WarningKind::Guessed, message);
            DAffine3::from_scale(spacing)
        }
    }

    fn meters(&self, warnings: &mut Warnings) -> f64 {
        match self.get::<1>(UNITS)[0] as u8 & 7 {
            1 => 1.0,
            2 => 1e-3,
            3 => 1e-6,
            _ => {
                let message = "no units are stated, so it was read as mm; --units overrides this";
                warnings.push(WarningKind::Guessed, message);
                1e-3
            }
        }
    }
}

fn open(path: &Path) -> Result<Box<dyn Read>> {
    let failed = |cause| Error::io(path, &cause);
    let mut file = BufReader::new(File::open(path).map_err(failed)?);
    Ok(match file.fill_buf().map_err(failed)?.starts_with(b"\x1f\x8b") {
        true => Box::new(MultiGzDecoder::new(file)),
        false => Box::new(file),
    })
}

/// Whether the file at `path` is NIfTI by its content, or at least by its name.
pub fn is_volume(path: &Path) -> bool {
    let name = path.to_string_lossy().to_ascii_lowercase();
    path.is_file()
        && (name.ends_with(".nii")
            || name.ends_with(".nii.gz")
            || open(path).and_then(|mut input| Header::read(&mut input)).is_ok())
}

/// Reads the first volume of a file, with the subject's top along Y and front along Z.
///
/// `units` overrides the file's own. Values that aren't finite become zero.
pub fn read(path: &Path, units: Option<Units>, warnings: &mut Warnings) -> Result<Volume> {
    let mut own = Warnings::new();
    let volume = parse(&mut open(path)?, units, &mut own).map_err(|error| error.in_file(path))?;
    warnings.absorb(own, Some(path));
    Ok(volume)
}

fn parse(input: &mut dyn Read, units: Option<Units>, warnings: &mut Warnings) -> Result<Volume> {
    let header = Header::read(input)?;
    if header.bytes[[345, 5][header.version]] == b'i' {
        let problem = "it is the header of a .hdr and .img pair";
        return Err(Error::input(problem, "save the volume as one .nii or .nii.gz file"));
    }
    let [axes, x, y, z, more @ ..] = header.get::<8>(SIZE);
    if !(3.0..=7.0).contains(&axes) || x.min(y).min(z) < 2.0 || x * y * z > MOST_VOXELS {
        let problem = format!("it has {axes} axes, and {x} × {y} × {z} voxels");
        return Err(Error::input(problem, "give a volume of the head, of at most 2³⁰ voxels"));
    }
    let count: f64 = more[..axes as usize - 3].iter().product();
    if count > 1.0 {
        warnings
            .push(WarningKind::Dropped, format!("only the first of its {count} volumes is read"));
    }
    let [code] = header.get(DATA_TYPE);
    let Some(&(_, (kind, length))) = DATA_TYPES.iter().find(|known| known.0 == code) else {
        let problem = format!("its voxels are of type {code}, which is not one real number");
        return Err(Error::input(problem, "save it with integer or floating-point voxels"));
    };
    let meters = units.map_or_else(|| header.meters(warnings), Units::meters);
    let world_from_voxel =
        DAffine3::from_mat3(MEMORY_FROM_SUBJECT * meters) * header.placement(warnings);
    if !world_from_voxel.is_finite() || !world_from_voxel.matrix3.determinant().is_normal() {
        return Err(damaged("its header gives the voxels no size"));
    }
    // Four bytes after the header always say whether extensions follow.
    let gap = (header.get::<1>(DATA_START)[0] - header.bytes.len() as f64).max(4.0);
    std::io::copy(&mut (&mut *input).take(gap as u64), &mut std::io::sink()).map_err(unreadable)?;
    let [slope, intercept] = match header.get(SLOPE_AND_INTERCEPT) {
        [slope, intercept] if slope.is_normal() && intercept.is_finite() => [slope, intercept],
        _ => [1.0, 0.0],
    };
    let size = [x, y, z].map(|count| count as usize);
    // Growing as the data arrives spares the memory that a false header asks for.
    let (mut values, mut left) = (Vec::new(), size.iter().product::<usize>());
    let mut block = vec![0; length << 16];
    while left > 0 {
        let block = &mut block[..length * left.min(1 << 16)];
        input.read_exact(block).map_err(|cause| {
            unreadable(cause).at(format!("slice {} or later", values.len() / size[0] / size[1]))
        })?;
        values.extend(block.chunks_exact(length).map(|bytes| {
            let value = (value(bytes, kind, header.is_big) * slope + intercept) as f32;
            if value.is_finite() { value } else { 0.0 }
        }));
        left -= block.len() / length;
    }
    if count <= 1.0 {
        // Only the end of a gzipped file tells that it was damaged.
        input.read(&mut block).map(drop).map_err(unreadable)?;
    }
    Ok(Volume { size, values, world_from_voxel })
}
