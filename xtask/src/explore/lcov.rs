//! Reads the coverage that `check` writes.

use anyhow::{Context, Result};

/// The coverage of a chart's `templates/`, without its subcharts.
#[derive(Default)]
pub struct OwnTemplates {
    arms: usize,
    arms_run: usize,
    /// Each file, with the numbers of the lines that did not run.
    pub unreached: Vec<(String, Vec<usize>)>,
}

impl OwnTemplates {
    pub fn read(lcov: &str) -> Result<OwnTemplates> {
        let mut templates = OwnTemplates::default();
        for record in lcov.split_terminator("end_of_record\n") {
            let field = |name| record.lines().find_map(|line| line.strip_prefix(name)).context("a record is cut short");
            let file = field("SF:")?;
            if !file.starts_with("templates/") {
                continue;
            }
            templates.arms += field("BRF:")?.parse::<usize>()?;
            templates.arms_run += field("BRH:")?.parse::<usize>()?;
            let lines = record.lines().filter_map(|line| line.strip_prefix("DA:")?.strip_suffix(",0")?.parse().ok());
            templates.unreached.push((file.to_owned(), lines.collect()));
        }
        Ok(templates)
    }

    /// None where there are no branches.
    pub fn percent(&self) -> Option<f64> {
        (self.arms > 0).then(|| 100.0 * self.arms_run as f64 / self.arms as f64)
    }
}
