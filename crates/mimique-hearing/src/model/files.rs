//! The binary files of a CMU Sphinx model, which are little-endian.

use std::path::{Path, PathBuf};

use mimique_core::{Error, Result};

/// A file, and a position in it.
pub struct Reader {
    path: PathBuf,
    pub bytes: Vec<u8>,
    pub at: usize,
}

impl Reader {
    pub fn open(folder: &Path, name: &str) -> Result<Self> {
        let path = folder.join(name);
        let bytes = std::fs::read(&path).map_err(|cause| Error::io(&path, &cause))?;
        Ok(Self { path, bytes, at: 0 })
    }

    /// Opens a file of floats, whose text header is followed by these dimensions.
    pub fn floats(folder: &Path, name: &str, dimensions: &[usize]) -> Result<Vec<f32>> {
        let mut file = Self::open(folder, name)?;
        let header = file.bytes.windows(7).take(1000).position(|line| line == b"endhdr\n");
        file.at = header.ok_or_else(|| file.error())? + 7;
        file.expect(&[0x1122_3344])?;
        file.expect(dimensions)?;
        let count = file.number()?;
        let numbers = file.take(4 * count)?.as_chunks().0;
        let numbers: Vec<_> = numbers.iter().map(|&bytes| f32::from_le_bytes(bytes)).collect();
        file.require(numbers.iter().fold(true, |all, number| all & number.is_finite()))?;
        Ok(numbers)
    }

    pub fn error(&self) -> Error {
        damaged(&self.path).at(format!("byte {}", self.at))
    }

    pub fn require(&self, condition: bool) -> Result<()> {
        if condition { Ok(()) } else { Err(self.error()) }
    }

    pub fn take(&mut self, count: usize) -> Result<&[u8]> {
        self.require(count <= self.bytes.len().saturating_sub(self.at))?;
        self.at += count;
        Ok(&self.bytes[self.at - count..self.at])
    }

    pub fn number(&mut self) -> Result<usize> {
        Ok(u32::from_le_bytes(self.take(4)?.as_chunks().0[0]) as usize)
    }

    pub fn expect(&mut self, numbers: &[usize]) -> Result<()> {
        for &expected in numbers {
            let found = self.number()?;
            self.require(found == expected)?;
        }
        Ok(())
    }

    /// A string that ends in a zero.
    pub fn name(&mut self) -> Result<String> {
        let length = self.bytes.iter().skip(self.at).take_while(|&&byte| byte != 0).count();
        Ok(String::from_utf8_lossy(&self.take(length + 1)?[..length]).into_owned())
    }
}

pub fn damaged(path: &Path) -> Error {
    let problem = "the file is damaged, or isn't part of the CMU Sphinx US English model";
    Error::input(problem, "delete its folder and run `mimique fetch english`").in_file(path)
}
