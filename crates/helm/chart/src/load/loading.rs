//! The settings of a load, and what its parts share while it is under way.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};

use rutter_files::Files;

use super::Links;
use crate::{Error, HelmVersion};

/// What each file and folder counts for beyond its size, so that countless empty ones meet the limit too.
pub(super) const ENTRY_OVERHEAD: u64 = 2048;
/// A smaller chart is rendered before another thread has started.
const LARGE_SIZE: u64 = 256 << 10;

#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct LoadOptions {
    pub helm: &'static HelmVersion,
    /// Where folders and archives are read from, and who has named them.
    pub files: Files,
    pub links: Links,
    /// Bytes in the chart with all its nested archives unpacked.
    pub max_size: u64,
}

impl Default for LoadOptions {
    fn default() -> LoadOptions {
        LoadOptions {
            helm: HelmVersion::DEFAULT,
            files: Files::default(),
            links: Links::Follow,
            max_size: LoadOptions::DEFAULT_MAX_SIZE,
        }
    }
}

impl LoadOptions {
    pub const DEFAULT_MAX_SIZE: u64 = 512 << 20;

    /// The same options for another view of the files.
    #[must_use]
    pub fn with_files(&self, files: Files) -> LoadOptions {
        LoadOptions { files, ..self.clone() }
    }
}

/// One load of a chart with its subcharts. Threads share it.
pub(super) struct Loading<'a> {
    pub options: &'a LoadOptions,
    /// The first failure to read a file on first use, which is after the load has ended.
    pub late_failure: Arc<OnceLock<Error>>,
    size: AtomicU64,
}

impl<'a> Loading<'a> {
    pub fn new(options: &'a LoadOptions) -> Loading<'a> {
        Loading { options, late_failure: Arc::default(), size: AtomicU64::new(0) }
    }

    /// Adds to the chart's size, and fails once that is past the limit.
    pub fn count(&self, bytes: u64) -> Result<(), Error> {
        let limit = self.options.max_size;
        let before = self.size.fetch_add(bytes, Ordering::Relaxed);
        if (before..before + bytes).contains(&LARGE_SIZE) {
            rutter_value::helpers::wanted();
        }
        if before + bytes <= limit {
            return Ok(());
        }
        Err(Error::limit(format!(
            "the chart with its subcharts is larger than {limit} bytes (--max-chart-size raises the limit)"
        )))
    }
}
