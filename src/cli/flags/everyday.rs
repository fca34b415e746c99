use std::ffi::OsString;

use clap::Args;

use super::ValueFlags;

/// All that most lines of `template` and `lint` have, beside the global flags. Defining the others would show in so short a run.
#[derive(Args)]
pub struct Everyday {
    pub positionals: Vec<String>,
    #[command(flatten)]
    pub values: ValueFlags,
}

impl Everyday {
    /// Only a guess: a line that has another flag after all fails to parse, and is read again in full.
    pub fn suffices_for(words: &[OsString]) -> bool {
        const STARTS: [&str; 5] = ["-f", "--values", "--set", "-n", "--namespace"];
        let mut flags = words.iter().map(|word| word.as_encoded_bytes()).filter(|word| word.starts_with(b"-"));
        flags.all(|flag| STARTS.iter().any(|start| flag.starts_with(start.as_bytes())))
    }
}
