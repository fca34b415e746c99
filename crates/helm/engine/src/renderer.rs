//! A chart with its compiled templates.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use rayon::prelude::*;
use rustc_hash::FxHashMap;
use rutter_chart::{Chart, File, HelmVersion};
use rutter_formats::YamlCache;
use rutter_schema::Schema;
use rutter_sprig::SharedSecrets;
use rutter_template::Program;
use rutter_value::Text;
use rutter_value::limits::Budget;

use crate::functions::functions;
use crate::manifests::HeadCache;
use crate::options::Options;
use crate::template_sets::TemplateSets;

/// Holds the program of one template source, once some render has needed it.
type Slot = Arc<OnceLock<Arc<Program>>>;

/// A chart that is ready to render any number of releases, from any number of threads.
///
/// A template is compiled on first use. Templates of equal text, such as each subchart's copy of a library chart, share
/// one program.
pub struct Renderer {
    chart: Chart,
    helm: &'static HelmVersion,
    /// Keyed by the address of each template's source in the chart, so that a render need not hash the sources again.
    slots: FxHashMap<usize, Slot>,
    /// What the renders in a harness share.
    pub(crate) secrets: SharedSecrets,
    pub(crate) yaml_cache: YamlCache,
    pub(crate) heads: HeadCache,
    pub(crate) template_sets: TemplateSets,
    /// The parsed values schemas, likewise by address.
    schemas: Mutex<FxHashMap<usize, Arc<Schema>>>,
}

/// Lets charts share the programs of equal templates, so that a changed chart compiles only what changed.
///
/// Programs that no renderer uses any more are dropped once the cache has doubled in size.
#[derive(Default)]
pub struct ProgramCache(Mutex<CachedPrograms>);

#[derive(Default)]
struct CachedPrograms {
    /// A program belongs to the functions of one Helm release, whose version is the first part of the key.
    slots: FxHashMap<(&'static str, Text), Slot>,
    source_size: usize,
    source_size_in_use: usize,
}

impl CachedPrograms {
    fn slot(&mut self, helm: &HelmVersion, source: &Text) -> Slot {
        let new_slot = || {
            self.source_size += source.len() + size_of::<Program>();
            Slot::default()
        };
        self.slots.entry((helm.version, source.clone())).or_insert_with(new_slot).clone()
    }

    fn drop_unused(&mut self) {
        if self.source_size > 2 * self.source_size_in_use {
            self.slots.retain(|_, slot| Arc::strong_count(slot) > 1);
            self.source_size = self.slots.keys().map(|(_, source)| source.len() + size_of::<Program>()).sum();
            self.source_size_in_use = self.source_size;
        }
    }
}

impl Renderer {
    /// A renderer that shares no program with another.
    pub fn new(chart: Chart, helm: &'static HelmVersion) -> Renderer {
        Renderer::with_cache(chart, helm, &ProgramCache::default())
    }

    pub fn with_cache(chart: Chart, helm: &'static HelmVersion, cache: &ProgramCache) -> Renderer {
        let mut cache = cache.0.lock().unwrap_or_else(PoisonError::into_inner);
        let sources = template_sources(&chart);
        // To grow, the table would hash every text again.
        cache.slots.reserve(sources.len());
        let slots = sources.into_iter().map(|source| (address(source), cache.slot(helm, source))).collect();
        cache.drop_unused();
        Renderer::with_slots(chart, helm, slots)
    }

    /// A renderer for a copy of this chart. The templates that the copy shares with it are not compiled again.
    pub fn for_copy(&self, copy: Chart) -> Renderer {
        let slice = |source: &Text| (source.as_ptr().addr(), source.len());
        let own =
            template_sources(&self.chart).into_iter().map(|source| (slice(source), &self.slots[&address(source)]));
        let own = FxHashMap::from_iter(own);
        let slot = |source: &Text| own.get(&slice(source)).map_or_else(Slot::default, |slot| Slot::clone(slot));
        let slots = template_sources(&copy).into_iter().map(|source| (address(source), slot(source))).collect();
        Renderer::with_slots(copy, self.helm, slots)
    }

    fn with_slots(chart: Chart, helm: &'static HelmVersion, slots: FxHashMap<usize, Slot>) -> Renderer {
        Renderer {
            chart,
            helm,
            slots,
            secrets: SharedSecrets::default(),
            yaml_cache: YamlCache::default(),
            heads: HeadCache::default(),
            template_sets: TemplateSets::default(),
            schemas: Mutex::default(),
        }
    }

    pub fn chart(&self) -> &Chart {
        &self.chart
    }

    pub fn helm(&self) -> &'static HelmVersion {
        self.helm
    }

    /// A template of this chart, compiled. Name an error's file with `in_file`.
    pub fn program(&self, source: &Text) -> Result<Arc<Program>, rutter_template::Error> {
        let slot = self.slots.get(&address(source));
        if let Some(program) = slot.and_then(|slot| slot.get()) {
            return Ok(program.clone());
        }
        let program = Arc::new(Program::compile(source.clone(), functions(self.helm))?);
        Ok(match slot {
            Some(slot) => slot.get_or_init(|| program).clone(),
            None => program,
        })
    }

    pub(crate) fn is_compiled(&self, source: &Text) -> bool {
        self.slots.get(&address(source)).is_some_and(|slot| slot.get().is_some())
    }

    /// The values schema of this chart or of a subchart. Parsing a large one costs more than a render, so it is kept.
    pub(crate) fn schema(
        &self,
        text: &Text,
        options: &rutter_schema::Options,
    ) -> Result<Arc<Schema>, rutter_schema::Error> {
        let mut schemas = self.schemas.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(schema) = schemas.get(&address(text)) {
            return Ok(schema.clone());
        }
        let schema = Arc::new(Schema::parse(text, options)?);
        schemas.insert(address(text), schema.clone());
        Ok(schema)
    }

    /// As [`Renderer::program`], within a budget of its own. A render thus spends the same steps whichever thread compiles.
    pub(crate) fn program_within(
        &self,
        source: &Text,
        options: &Options,
    ) -> Result<Arc<Program>, rutter_template::Error> {
        let _budget =
            (!self.is_compiled(source)).then(|| Budget::cancellable(options.limits, options.cancellation.as_ref()));
        self.program(source)
    }

    /// Compiles templates on all threads. An error comes up again when its template's turn comes.
    pub(crate) fn compile_ahead(&self, sources: &[&Text], options: &Options) {
        // Compiled size is charged to the budget later. This cap only limits memory until then.
        let size = AtomicU64::new(0);
        let most = options.limits.steps.saturating_mul(2);
        sources.par_iter().with_max_len(4).filter(|_| size.load(Relaxed) < most).for_each(|source| {
            size.fetch_add(self.program_within(source, options).map_or(0, |program| program.size() as u64), Relaxed);
        });
    }
}

fn template_sources(root: &Chart) -> Vec<&Text> {
    let (mut sources, mut pending) = (Vec::new(), vec![root]);
    while let Some(chart) = pending.pop() {
        sources.extend(chart.templates.iter().map(File::text));
        pending.extend(&chart.subcharts);
    }
    sources
}

pub(crate) fn address(text: &Text) -> usize {
    std::ptr::from_ref(text).addr()
}
