//! `rutter schema`.

use crate::cli::{Failure, output};

#[derive(clap::Args)]
#[command(after_help = "Example:\n  rutter schema > rutter.schema.json")]
pub struct Args {}

pub fn run() -> Result<(), Failure> {
    output::print(rutter_settings::SCHEMA.as_bytes())
}
