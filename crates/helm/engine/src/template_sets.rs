//! Keeps the sets of templates that a chart's last renders have built. Which files a set has depends on the enabled subcharts.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use rutter_template::TemplateSet;
use rutter_value::Text;

use crate::renderer::address;

const MAX_SETS: usize = 8;

#[derive(Default)]
pub(crate) struct TemplateSets(Mutex<VecDeque<KeptSet>>);

struct KeptSet {
    /// The path of each file, and the address of its source in the chart.
    files: Vec<(String, usize)>,
    set: Arc<TemplateSet>,
}

impl TemplateSets {
    fn all(&self) -> MutexGuard<'_, VecDeque<KeptSet>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn find<'a>(
        &self,
        files: impl ExactSizeIterator<Item = (&'a str, &'a Text)> + Clone,
    ) -> Option<Arc<TemplateSet>> {
        let wanted = files.map(|(path, source)| (path, address(source)));
        let is_it = |kept: &&KeptSet| {
            wanted.len() == kept.files.len()
                && wanted.clone().zip(&kept.files).all(|((a, at), (b, own))| a == b && at == *own)
        };
        Some(self.all().iter().find(is_it)?.set.clone())
    }

    pub fn keep<'a>(&self, files: impl Iterator<Item = (&'a str, &'a Text)>, set: TemplateSet) -> Arc<TemplateSet> {
        let set = Arc::new(set);
        let files = files.map(|(path, source)| (path.to_owned(), address(source))).collect();
        let mut all = self.all();
        all.truncate(MAX_SETS - 1);
        all.push_front(KeptSet { files, set: set.clone() });
        set
    }
}
