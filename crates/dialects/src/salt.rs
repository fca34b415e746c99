//! Salt's Jinja renderer: its tags and filters for data, and the execution modules that only read pillar and grains.

use std::collections::HashSet;
use std::sync::Arc;

use minijinja::value::Object;
use minijinja::{Environment, State, Value};

use crate::filters::{self, traverse};
use crate::jinja::{self, Rewriter};
use crate::python::{self, Arguments, Dict, List, NAMED, Result, failure, is_dict, is_list};
use crate::template::Template;
use crate::variables::Variables;

const FORMATS: [&str; 3] = ["yaml", "json", "text"];

pub(crate) fn render(template: &Template, source: &str, variables: &Variables) -> Result<String> {
    let rewriter =
        Rewriter { syntax: jinja::syntax(false)?, chains_undefined: false, plain_backslashes: false, replace_tag };
    let folders = jinja::Folders::of(template, &[""]);
    let mut environment = jinja::environment(&rewriter, &folders);
    filters::add_salt(&mut environment);
    let copy = |value: &Value| python::map_leaves(value, &mut |leaf| Ok(leaf.clone()));
    let data = |name: &str| variables.values.get(&Value::from(name)).map_or_else(|| Ok(Dict::value([])), copy);
    let modules = Modules { pillar: data("pillar")?, grains: data("grains")?, name: String::new() };
    // As globals, so that a template which is imported without context sees them too.
    environment.add_global("saltenv", "base");
    for (name, value) in &variables.values {
        environment.add_global(name.to_string(), copy(value)?);
    }
    environment.add_global("pillar", modules.pillar.clone());
    environment.add_global("grains", modules.grains.clone());
    environment.add_global("salt", Value::from_object(modules));
    add_import(&mut environment, &rewriter, folders);
    let text =
        jinja::render(&environment, template.name, &rewriter.template(source, template.name)?, &context(&environment))?;
    Ok(text + if source.ends_with('\n') { "\n" } else { "" })
}

/// The names of the globals. As a context it holds nothing, and notes each other name for errors.
#[derive(Debug)]
struct Globals(HashSet<String>);

impl Object for Globals {
    fn get_value(self: &Arc<Self>, key: &Value) -> Option<Value> {
        jinja::note_missing(key.as_str().filter(|name| !self.0.contains(*name))?)
    }
}

fn context(environment: &Environment) -> Value {
    Value::from_object(Globals(environment.globals().map(|(name, _)| name.to_owned()).collect()))
}

/// `load_yaml` and `import_yaml`, and their relatives, in plain Jinja.
fn replace_tag(tag: &str) -> Option<String> {
    if tag == "endload" {
        return Some("endset".into());
    }
    let (keyword, rest) = tag.split_once(char::is_whitespace)?;
    let (verb, format) = keyword.split_once('_').filter(|(_, format)| FORMATS.contains(format))?;
    let rest = rest.trim_end_matches("with context").trim_end_matches("without context").trim();
    match verb {
        "load" => Some(format!("set {} | load_{format}", rest.strip_prefix("as ")?)),
        "import" => {
            rest.rsplit_once(" as ").map(|(file, name)| format!("set {name} = __import({file}) | load_{format}"))
        }
        _ => None,
    }
}

fn add_import(environment: &mut Environment<'static>, rewriter: &Rewriter, folders: Arc<jinja::Folders>) {
    let rewriter = rewriter.clone();
    environment.add_function("__import", move |state: &State, name: &str| {
        let source = rewriter.template(&jinja::read_required(&folders, name)?, name)?;
        jinja::render(state.env(), name, &source, &context(state.env()))
    });
}

/// `salt`, or the module or function that a name has been looked up in it for: `salt['pillar.get']`, `salt.pillar.get`.
#[derive(Clone, Debug)]
struct Modules {
    pillar: Value,
    grains: Value,
    name: String,
}

impl Object for Modules {
    fn get_value(self: &Arc<Self>, key: &Value) -> Option<Value> {
        let name = format!("{}.{}", self.name, key.as_str()?).trim_start_matches('.').to_owned();
        rutter_value::limits::spend(name.len());
        Some(Value::from_object(Modules { name, ..Modules::clone(self) }))
    }

    fn call_method(self: &Arc<Self>, state: &mut State, name: &str, arguments: &[Value]) -> Result {
        self.get_value(&name.into()).unwrap_or_default().call(state, arguments)
    }

    fn call(self: &Arc<Self>, _: &mut State, arguments: &[Value]) -> Result {
        let arguments = Arguments::new(arguments)?;
        let default = arguments.get(1, "default").cloned().unwrap_or_else(|| "".into());
        let find = |data: &Value| {
            traverse(data, &python::text(arguments.required(0, "key")?)?, &arguments.text(NAMED, "delimiter", ":")?)
        };
        match self.name.as_str() {
            "pillar.get" => match find(&self.pillar)? {
                Some(found) if arguments.flag(2, "merge", false) && is_dict(&found) && is_dict(&default) => {
                    merge(&default, &found)
                }
                found => Ok(found.unwrap_or(default)),
            },
            "grains.get" => Ok(find(&self.grains)?.unwrap_or(default)),
            "config.get" => Ok(find(&self.grains)?.or(find(&self.pillar)?).unwrap_or(default)),
            "pillar.items" => Ok(self.pillar.clone()),
            "grains.items" => Ok(self.grains.clone()),
            "grains.filter_by" => filter_by(&self.grains, &arguments.text(1, "grain", "os_family")?, &arguments),
            "pillar.filter_by" => filter_by(&self.pillar, &python::text(arguments.required(1, "pillar")?)?, &arguments),
            name => Err(failure(format!(
                "the module `{name}` needs a minion, and rutter runs nothing; only pillar and grains can be read"
            ))),
        }
    }
}

fn merge(earlier: &Value, later: &Value) -> Result {
    let mut merged = python::entries(earlier)?;
    for (key, value) in python::entries(later)? {
        let value = match merged.get(&key) {
            Some(old) if is_dict(old) && is_dict(&value) => python::descend(|| merge(old, &value))?,
            _ => value,
        };
        merged.insert(key, value);
    }
    Ok(Dict::value(merged))
}

fn filter_by(data: &Value, path: &str, arguments: &Arguments) -> Result {
    let choices = python::entries(arguments.required(0, "lookup_dict")?)?;
    let actual = traverse(data, path, ":")?.unwrap_or_else(|| List::value([]));
    let mut chosen = None;
    for each in if is_list(&actual) { python::items(&actual)? } else { vec![actual] } {
        for (pattern, choice) in &choices {
            if chosen.is_none() && filters::matches_glob(&python::text(pattern)?, &python::text(&each)?)? {
                chosen = Some(choice.clone());
            }
        }
    }
    let named = |name: Option<&Value>| choices.get(python::hashable(name?).ok()?).cloned();
    let default = arguments.get(3, "default").cloned().unwrap_or_else(|| "default".into());
    let chosen = chosen.or_else(|| named(Some(&default)));
    let laid_over = |base: Option<Value>, top: Option<Value>| match (base, top) {
        (Some(base), Some(top)) => merge(&base, &top).map(Some),
        (base, top) => Ok(top.or(base)),
    };
    let chosen = laid_over(named(arguments.get(4, "base")), chosen)?;
    Ok(laid_over(chosen, arguments.get(2, "merge").filter(|extra| extra.is_true()).cloned())?.unwrap_or(().into()))
}
