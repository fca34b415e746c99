//! Gives the final values of a release, and says where one of them was set and read.
//!
//! The final values are the engine's own. An [`Explanation`] adds the `layers` that have a word on one key, in the order
//! in which they apply, and the lines that [`Usage`] saw read it in a traced render.

mod key;
mod layers;
mod report;
mod usage;

use rutter_chart::values::{ReadFile, UserValues, ValueInput};
use rutter_chart::{Error, Resolved, Warning};
use rutter_engine::{Options, Renderer};
use rutter_value::limits::Budget;
use rutter_value::{Map, Value};
use rutter_yaml::Step;

pub use key::parse_key;
use layers::{Layer, Layers};
use usage::Reader;
pub use usage::Usage;

/// A release whose values are asked for.
#[derive(Clone, Copy)]
pub struct Release<'a> {
    pub renderer: &'a Renderer,
    /// What the paths of the chart's files start with.
    pub folder: &'a str,
    pub inputs: &'a [ValueInput],
    /// May be called more than once for a file.
    pub read: ReadFile<'a>,
    pub options: &'a Options,
}

/// The history of one key.
pub struct Explanation {
    key: Vec<Step>,
    value: Option<Value>,
    /// A later one wins.
    layers: Vec<Layer>,
    readers: Vec<Reader>,
    /// What the lists leave out, and why.
    notes: Vec<String>,
}

impl<'a> Release<'a> {
    /// What the top chart's templates get as `.Values`. No schema is applied and no template runs.
    pub fn values(&self, warnings: &mut Vec<Warning>) -> Result<Map, Error> {
        Ok(self.resolve(warnings)?.2)
    }

    pub fn explain(&self, key: &[Step], warnings: &mut Vec<Warning>) -> Result<Explanation, Error> {
        let (given, resolved, values) = self.resolve(warnings)?;
        let value = key.iter().try_fold(Value::from(values), |value, step| match step {
            Step::Key(name) => value.as_map()?.get(name),
            Step::Index(index) => value.as_list()?.get(*index),
        });
        let usage = Usage::of(self.renderer, given.as_map(), self.options);
        let mut notes: Vec<_> = layers::disabled_subchart(&resolved, key).into_iter().collect();
        notes.extend(usage.gap().map(|gap| format!("More lines may read it, since {gap}")));
        if usage.uses_all() {
            notes.push("A template also uses all of .Values at once".into());
        }
        Ok(Explanation {
            key: key.to_vec(),
            value,
            layers: Layers::new(*self, &resolved)?.of(key)?,
            readers: usage.readers(key, self.folder),
            notes,
        })
    }

    fn resolve(&self, warnings: &mut Vec<Warning>) -> Result<(UserValues, Resolved<'a>, Map), Error> {
        let (chart, helm) = (self.renderer.chart(), self.renderer.helm());
        let missing = chart.missing_dependencies().join(", ");
        if !missing.is_empty() {
            return Err(Error::invalid(format!("the values of {missing} are missing; run `rutter dependency build`")));
        }
        let given = UserValues::from_inputs(self.inputs, helm, self.read)?;
        warnings.extend(chart.warnings.iter().chain(given.warnings()).cloned());
        let _budget = Budget::begin(self.options.limits);
        let resolved = Resolved::new(chart, given.as_map(), helm, warnings)?;
        let values = resolved.coalesce(given.as_map(), helm, warnings)?;
        Ok((given, resolved, values))
    }
}

/// A line of a file, counted from 1.
fn line_number(text: &[u8], offset: usize) -> usize {
    1 + memchr::memchr_iter(b'\n', &text[..offset.min(text.len())]).count()
}
