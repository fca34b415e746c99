//! The functions of a Helm template: Sprig's, those for data formats, and the ones here, which need the render.

use std::sync::{Arc, OnceLock};

use rutter_chart::{Concern, HelmVersion, Warning};
use rutter_formats::TomlEdition;
use rutter_sprig::Environment;
use rutter_template::{Cause, Error, Functions, MissingKey, Runtime, TemplateSet};
use rutter_value::limits::{self, Budget};
use rutter_value::strconv::quote;
use rutter_value::{CycleSweep, Map, Text, Value, changes, scan, watch};

use crate::lookup::Lookup;
use crate::memo::Memo;
use crate::objects;
use crate::options::{Mode, Options};

/// Errors and tracers give this name to the strings that `tpl` evaluates, in place of a file's.
pub const TPL_FILE: &str = "gotpl";

/// How deep Helm lets `include` recurse into one name.
const MAX_INCLUDE_RECURSION: usize = 1000;
/// Deeper calls are not kept in the memo, so that one from there cannot hide that limit.
const MAX_DEPTH_FOR_MEMO: usize = 32;
const NO_VALUE: &[u8; 10] = b"<no value>";

/// What these functions keep during a render.
#[derive(Default)]
pub(crate) struct State {
    included: Vec<Text>,
    pub memo: Option<Memo>,
    mode: Mode,
    pub lookup: Option<Arc<dyn Lookup>>,
    pub warnings: Vec<Warning>,
}

/// Every function and method that a release of Helm offers to templates.
pub fn functions(helm: &HelmVersion) -> &'static Arc<Functions> {
    static BY_RELEASE: [OnceLock<Arc<Functions>>; HelmVersion::ALL.len()] = [const { OnceLock::new() }; _];
    let index = HelmVersion::ALL.iter().position(|known| known.version == helm.version).unwrap_or_default();
    BY_RELEASE[index].get_or_init(|| {
        let mut functions = Functions::new();
        rutter_sprig::register(&mut functions);
        if helm.has_duration_functions {
            rutter_sprig::register_durations(&mut functions);
        }
        rutter_formats::register(&mut functions, toml_edition(helm));
        objects::register(&mut functions, helm);
        functions
            .add("include", include)
            .add("tpl", tpl)
            .add("required", required)
            .add("fail", fail)
            .add("lookup", lookup);
        for name in helm.absent_functions {
            functions.remove(name);
        }
        Arc::new(functions)
    })
}

fn toml_edition(helm: &HelmVersion) -> TomlEdition {
    if helm.toml_1_1 {
        TomlEdition::V1_1
    } else if helm.signs_toml_infinity {
        TomlEdition::V1_0WithPlusInf
    } else if helm.toml_has_line_zero {
        TomlEdition::V1_0WithLineZero
    } else {
        TomlEdition::V1_0
    }
}

/// A runtime that is set up for a release.
pub(crate) fn runtime<'a>(set: &'a TemplateSet, helm: &HelmVersion, options: &Options) -> Runtime<'a> {
    let mut runtime = Runtime::new(set);
    runtime.set_missing_key(MissingKey::Zero);
    runtime.set_ranges_over_integers(helm.ranges_over_integers);
    let lookup = options.saved_objects.clone().map(|objects| objects as Arc<dyn Lookup>);
    *runtime.state() = State { mode: options.mode, lookup, ..State::default() };
    let environment = runtime.state::<Environment>();
    environment.seed = options.seed.clone();
    environment.quick_keys = options.quick_keys;
    environment.repeats_draws = options.repeats_draws;
    environment.now = options.now;
    environment.zone = options.time_zone.clone();
    environment.semver = helm.semver;
    environment.url_rules = helm.url_rules;
    environment.sha1_key_ids = helm.sha1_key_ids;
    runtime
}

/// Executes one template outside any chart, with Helm's functions. `data` makes its dot. `<no value>` is left in.
pub fn render_text(
    name: &str,
    source: Text,
    data: impl FnOnce() -> Value,
    helm: &HelmVersion,
    options: &Options,
) -> Result<Text, Error> {
    let _budget = Budget::cancellable(options.limits, options.cancellation.as_ref());
    let _sweep = CycleSweep::begin();
    let mut set = TemplateSet::new(name, functions(helm).clone());
    set.parse(name, source)?;
    runtime(&set, helm, options).execute(name, data())
}

fn include(runtime: &mut Runtime, name: Text, data: Value) -> Result<Text, Error> {
    let origins = runtime.tracer().map(|tracer| tracer.origins_of_dot(&data));
    let State { included, memo, .. } = runtime.state();
    if included.len() > MAX_INCLUDE_RECURSION {
        limits::spend(included.len());
        if included.iter().filter(|outer| **outer == name).count() > MAX_INCLUDE_RECURSION {
            return Err(
                format!("rendering template has a nested reference name: {name}: unable to execute template").into()
            );
        }
    }
    if included.len() > MAX_DEPTH_FOR_MEMO {
        changes::note_unrepeatable();
    }
    // A tracer that does not know the dot's origins must see the whole call.
    let memo = memo.as_mut().filter(|_| included.len() <= MAX_DEPTH_FOR_MEMO && !matches!(origins, Some(None)));
    let running = match memo.map(|memo| memo.begin(&name, &data, origins.flatten())) {
        Some(Ok((output, run))) => {
            run.zip(runtime.tracer()).into_iter().for_each(|(run, tracer)| tracer.repeated(run));
            return Ok(output);
        }
        Some(Err(running)) => Some(running),
        None => None,
    };
    included.push(name.clone());
    let output = runtime.execute(name, data);
    let run = runtime.tracer().and_then(|tracer| tracer.repeatable_run());
    let State { included, memo, .. } = runtime.state();
    included.pop();
    if let (Some(memo), Some(running)) = (memo, running) {
        memo.end(running, output.as_ref().ok(), run);
    }
    output
}

fn tpl(runtime: &mut Runtime, source: Text, data: Value) -> Result<Text, Error> {
    // In a long chain of calls, a large source would be quoted many times over.
    let quoted = |error: &Error| {
        if error.frames().len() > 20 && source.len() > 200 { quote(&source[..200]) + "..." } else { quote(&source) }
    };
    let explain = |error: Error, what: &str| {
        let source = quoted(&error);
        error.context(|| format!("{what} {source}"))
    };
    let program = runtime.compile(&source).map_err(|error| explain(error, "cannot parse template"))?;
    // While the text runs, its definitions hide those that the memo's outputs came from.
    let set_aside = program.has_definitions().then(|| runtime.state::<State>().memo.take());
    let output = runtime.evaluate(program, data);
    if let Some(memo) = set_aside {
        runtime.state::<State>().memo = memo;
    }
    Ok(without_no_value(output.map_err(|error| explain(error, "error during tpl function execution for"))?))
}

/// Go prints `<no value>` for nil even when told not to, so Helm deletes those words, wherever they came from.
pub fn without_no_value(text: Text) -> Text {
    let (mut kept, mut start) = (Vec::new(), 0);
    while let Some(len) = scan::find_mark(&text[start..], NO_VALUE) {
        kept.extend_from_slice(&text[start..start + len]);
        start += len + NO_VALUE.len();
    }
    if start == 0 {
        return text;
    }
    kept.extend_from_slice(&text[start..]);
    kept.into()
}

fn required(runtime: &mut Runtime, message: Text, value: Value) -> Result<Value, Error> {
    if value.is_nil() || value.as_text().is_some_and(|text| text.is_empty()) {
        fail(runtime, message)
    } else {
        Ok(value)
    }
}

fn fail(runtime: &mut Runtime, message: Text) -> Result<Value, Error> {
    let state = runtime.state::<State>();
    if state.mode == Mode::Template {
        return Err(Cause::Raised(message.to_string()).into());
    }
    limits::spend(10 + message.len() / 4);
    changes::note_unrepeatable();
    state.warnings.push(Warning::new(Concern::Template, message.to_string()));
    Ok(Text::EMPTY.into())
}

fn lookup(runtime: &mut Runtime, api_version: Text, kind: Text, namespace: Text, name: Text) -> Result<Value, Error> {
    watch::note_outside_read();
    match &runtime.state::<State>().lookup {
        Some(cluster) => Ok(cluster.find(&api_version, &kind, &namespace, &name)?),
        None => Ok(Map::new().into()),
    }
}
