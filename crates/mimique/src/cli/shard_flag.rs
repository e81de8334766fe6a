//! The flag that splits a batch among processes.

use crate::jobs::{Settings, Shard};

#[derive(clap::Args)]
#[command(next_help_heading = "Farms")]
pub struct Sharding {
    /// Do only every Nth item of the batch, from the Kth. Run K = 1 to N into one folder, at once
    /// or in any order, and it ends up as one process would leave it
    #[arg(long, value_name = "K/N")]
    shard: Option<Shard>,
}

impl Sharding {
    pub fn apply(self, settings: &mut Settings) {
        settings.shard = self.shard;
    }
}
