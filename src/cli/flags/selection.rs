use clap::Args;
use rutter_settings::Shard;

/// Which of the charts and releases a run works on.
#[derive(Args, Clone, Default)]
#[command(next_help_heading = "Selection")]
pub struct SelectionFlags {
    /// Only what differs from the commit at which this branch left REF, and what depends on that
    #[arg(long, value_name = "REF")]
    pub since: Option<String>,
    /// Only one of some stable shares of the work: 2/8
    #[arg(long, value_name = "NUMBER/COUNT")]
    pub shard: Option<Shard>,
}

impl SelectionFlags {
    pub fn is_given(&self) -> bool {
        self.since.is_some() || self.shard.is_some()
    }
}
