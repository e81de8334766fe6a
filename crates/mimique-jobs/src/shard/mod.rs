//! Splits a batch among processes that write into one folder.

mod crew;
mod fit;

use std::fmt;

pub(crate) use crew::{Crew, Paper};
use mimique_core::{Error, Result};

/// One process's share of a batch: of `N` shards, number `K` has items `K`, `K + N` and so on.
///
/// Shards may run at once or in any order, and any may be killed and run again. When all have
/// ended, their folder holds what one process would have written.
///
/// ```
/// let shard: mimique_jobs::Shard = "2/3".parse()?;
/// assert!((0..7).filter(|&index| shard.has(index)).eq([1, 4]));
/// # Ok::<(), mimique_core::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shard {
    number: usize,
    count: usize,
}

impl Shard {
    pub(crate) const WHOLE: Self = Self { number: 1, count: 1 };

    /// Shard `number` of `count`, or `None` unless it is from 1 to `count`.
    pub fn new(number: usize, count: usize) -> Option<Self> {
        (1..=count).contains(&number).then_some(Self { number, count })
    }

    /// Whether it has the item at `index`, counted from zero.
    pub fn has(self, index: usize) -> bool {
        index % self.count == self.number - 1
    }
}

impl crate::Runner {
    /// Those of a batch's `items` that fall to this process.
    pub(crate) fn share<I: Iterator>(&self, items: I) -> impl Iterator<Item = I::Item> + use<I> {
        let Shard { number, count } = self.settings.shard.unwrap_or(Shard::WHOLE);
        items.skip(number - 1).step_by(count)
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.number, self.count)
    }
}

impl std::str::FromStr for Shard {
    type Err = Error;

    /// Reads `K/N`.
    fn from_str(text: &str) -> Result<Self> {
        let whole = |part: &str| part.trim().parse().ok();
        let shard = text.split_once('/').and_then(|(k, n)| Self::new(whole(k)?, whole(n)?));
        shard.ok_or_else(|| {
            let advice = "write K/N, with K counted from 1 to N, such as 1/8";
            Error::usage(format!("\"{text}\" is not a shard"), advice)
        })
    }
}
