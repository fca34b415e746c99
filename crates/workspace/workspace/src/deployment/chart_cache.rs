//! The charts that declarations have named in one job, on one side of a comparison.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use rutter_lint::LintTarget;
use rutter_release::ChartKey;
use rutter_repo::ContentCache;

use crate::Error;

/// The source, and whether the chart's defaults are dropped.
pub(crate) type Key = (ChartKey, bool);
type Charts = HashMap<Key, Result<Arc<LintTarget>, Error>>;

/// Nothing waits for an entry, since a thread that loads a chart may be handed work that needs the same one.
#[derive(Default)]
pub(crate) struct ChartCache {
    charts: Mutex<Charts>,
    pub(crate) downloads: ContentCache,
    pub(crate) schemas: crate::remote_schemas::AnswersByChart,
}

impl ChartCache {
    pub(super) fn has(&self, key: &Key) -> bool {
        self.charts().contains_key(key)
    }

    pub(crate) fn get_or_load(
        &self,
        key: Key,
        load: impl FnOnce() -> Result<LintTarget, Error>,
    ) -> Result<Arc<LintTarget>, Error> {
        if let Some(known) = self.charts().get(&key) {
            return known.clone();
        }
        let chart = load().map(Arc::new);
        self.charts().entry(key).or_insert(chart).clone()
    }

    fn charts(&self) -> MutexGuard<'_, Charts> {
        self.charts.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
