//! Ansible's `template` module: variables that are templates themselves, the `#jinja2:` header, and lookups.

mod header;

use std::cell::Cell;
use std::collections::HashMap;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use indexmap::IndexMap;
use minijinja::syntax::SyntaxConfig;
use minijinja::value::{Enumerator, Object, Rest, ValueKind, ValueOrKwargs};
use minijinja::{Environment, Error, ErrorKind, State, Value};

use crate::filters::{self, World};
use crate::host::Host;
use crate::jinja::{self, Rewriter};
use crate::python::{self, Arguments, List, NAMED, Result, failure};
use crate::template::Template;
use crate::variables::Variables;

/// The variable through which lookups reach the scope.
const SCOPE: &str = "vars";

thread_local! {
    /// The length of the last text printed by a filter such as `to_json`, whose result Ansible keeps as text.
    static PRINTED_AS_TEXT: Cell<Option<usize>> = const { Cell::new(None) };
}

/// The variables of one template. Each is evaluated when it is first used.
struct Scope {
    raw: IndexMap<Value, Value>,
    folders: Arc<jinja::Folders>,
    world: Arc<World>,
    evaluations: Mutex<HashMap<String, Evaluation>>,
    environment_for_variables: OnceLock<Environment<'static>>,
}

#[derive(Clone)]
enum Evaluation {
    UnderWay,
    /// The value, or an error that is raised when the value is used.
    Done(Value),
    /// Holds the reason. As in Ansible, `default` can stand in for a variable that needs an undefined one.
    Undefined(String),
}

pub(crate) fn render(template: &Template, source: &str, variables: &Variables, host: &Host) -> Result<String> {
    let mut raw = IndexMap::from([
        ("ansible_managed".into(), "Ansible managed".into()),
        ("template_path".into(), template.name.into()),
    ]);
    raw.extend(variables.values.clone());
    let folders = jinja::Folders::of(template, &["templates", "files", ""]);
    Scope::new(raw, folders, Arc::new(World::new(host))).render_file(template.name, source)
}

fn file_rewriter(syntax: SyntaxConfig) -> Rewriter {
    Rewriter { syntax, chains_undefined: true, plain_backslashes: false, replace_tag: |_| None }
}

impl Scope {
    fn new(raw: IndexMap<Value, Value>, folders: Arc<jinja::Folders>, world: Arc<World>) -> Arc<Scope> {
        Arc::new(Scope {
            raw,
            folders,
            world,
            evaluations: Mutex::default(),
            environment_for_variables: OnceLock::new(),
        })
    }

    fn environment(&self, rewriter: &Rewriter) -> Environment<'static> {
        let mut environment = jinja::environment(rewriter, &self.folders);
        filters::add_ansible(&mut environment, &self.world);
        environment.add_function("lookup", |state: &State, rest: Rest<ValueOrKwargs>| {
            lookup(state, &Arguments::from_rest(rest)?)
        });
        for name in ["query", "q"] {
            environment.add_function(name, |state: &State, rest: Rest<ValueOrKwargs>| {
                query(state, &Arguments::from_rest(rest)?).map(List::value)
            });
        }
        environment.add_function("undef", |_: Rest<ValueOrKwargs>| {
            jinja::undefined_because("`undef()` leaves a mandatory variable undefined".into())
        });
        environment.set_formatter(|out, _, value| {
            PRINTED_AS_TEXT.set(value.as_str().filter(|_| value.is_safe()).map(str::len));
            if value.is_none() { Ok(()) } else { jinja::write(out, value) }
        });
        environment
    }

    fn render_file(self: &Arc<Self>, name: &str, source: &str) -> Result<String> {
        python::charge(10_000)?;
        let (syntax, body) = header::split(source)?;
        let rewriter = file_rewriter(syntax);
        // A line stands in for the header, so that lines keep their numbers. A tag may trim its line break.
        let stand_in = if body.len() < source.len() { "#\n" } else { "" };
        let opens = [
            rewriter.syntax.block_delimiters(),
            rewriter.syntax.variable_delimiters(),
            rewriter.syntax.comment_delimiters(),
        ];
        let is_trimmed = opens.iter().any(|(open, _)| body.trim_start().starts_with(&format!("{open}-")));
        let rewritten = rewriter.template(&[stand_in, body].concat(), name)?;
        let text =
            jinja::render(&self.environment(&rewriter), name, &rewritten, &Value::from_dyn_object(self.clone()))?;
        let printed = if is_trimmed || body.is_empty() { stand_in.trim_end() } else { stand_in };
        Ok(with_final_line_breaks(text.strip_prefix(printed).unwrap_or(&text).to_owned(), body))
    }

    /// A variable's text with its templates rendered. What then looks like a list, a dict or a boolean becomes one.
    fn render_variable(self: &Arc<Self>, value: &Value) -> Result {
        let Some(source) =
            value.as_str().filter(|text| !value.is_safe() && ["{{", "{%", "{#"].iter().any(|open| text.contains(open)))
        else {
            return Ok(value.clone());
        };
        let only_name =
            source.trim_end_matches('\n').strip_prefix("{{").and_then(|rest| rest.strip_suffix("}}")).map(str::trim);
        let named = only_name.and_then(|name| self.raw.get(&Value::from(name)));
        if let Some(scalar) =
            named.filter(|raw| matches!(raw.kind(), ValueKind::Bool | ValueKind::Number | ValueKind::None))
        {
            return Ok(scalar.clone());
        }
        let rewriter = Rewriter { plain_backslashes: true, ..file_rewriter(jinja::syntax(true)?) };
        let environment = self.environment_for_variables.get_or_init(|| self.environment(&rewriter));
        PRINTED_AS_TEXT.set(None);
        let text = jinja::render(
            environment,
            "a variable",
            &rewriter.template(source, "a variable")?,
            &Value::from_dyn_object(self.clone()),
        )?;
        let stays_text = PRINTED_AS_TEXT.take() == Some(text.len());
        if !stays_text && let Some(data) = as_data(&text) {
            return Ok(data);
        }
        Ok(with_final_line_breaks(text, source).into())
    }

    fn variable(self: &Arc<Self>, name: &str, raw: &Value) -> Value {
        let evaluations = || self.evaluations.lock().unwrap_or_else(PoisonError::into_inner);
        let known = evaluations().get(name).cloned();
        let evaluation = known.unwrap_or_else(|| {
            evaluations().insert(name.to_owned(), Evaluation::UnderWay);
            let evaluation = self.evaluate(name, raw);
            evaluations().insert(name.to_owned(), evaluation.clone());
            evaluation
        });
        match evaluation {
            Evaluation::UnderWay => failure(format!("`{name}` refers to itself")).into(),
            Evaluation::Done(value) => value,
            Evaluation::Undefined(reason) => jinja::undefined_because(reason),
        }
    }

    fn evaluate(self: &Arc<Self>, name: &str, raw: &Value) -> Evaluation {
        match python::map_leaves(raw, &mut |leaf| self.render_variable(leaf)) {
            Ok(value) => Evaluation::Done(value),
            Err(error) if jinja::is_undefined(&error) => {
                Evaluation::Undefined(format!("`{name}` is undefined: {}", jinja::cause(&error)))
            }
            Err(error) => Evaluation::Done(failure(format!("in `{name}`: {}", jinja::cause(&error))).into()),
        }
    }

    /// What one of Ansible's lookup plugins finds for one term.
    fn look_up(self: &Arc<Self>, plugin: &str, term: &str, arguments: &Arguments) -> Result {
        match plugin.trim_start_matches("ansible.builtin.") {
            "vars" => {
                let found = self.get_value(&term.into()).filter(|found| !found.is_undefined());
                found.or_else(|| arguments.named("default").cloned()).ok_or_else(|| {
                    Error::new(ErrorKind::UndefinedError, format!("`{term}` is undefined: no variable has that name"))
                })
            }
            "file" => {
                let text = jinja::read_required(&self.folders, term)?;
                let text = if arguments.flag(NAMED, "rstrip", true) { text.trim_end() } else { &text };
                Ok(if arguments.flag(NAMED, "lstrip", false) { text.trim_start() } else { text }.into())
            }
            "template" => {
                python::charge(10 * self.raw.len())?;
                let mut raw = self.raw.clone();
                if let Some(more) = arguments.named("template_vars") {
                    raw.extend(python::entries(more)?);
                }
                let source = jinja::read_required(&self.folders, term)?;
                let text = Scope::new(raw, self.folders.clone(), self.world.clone()).render_file(term, &source)?;
                let data = if arguments.flag(NAMED, "convert_data", true) { as_data(&text) } else { None };
                Ok(data.unwrap_or_else(|| text.into()))
            }
            // Templates cannot see the environment, so every variable is unset.
            "env" => Ok(arguments.named("default").cloned().unwrap_or_else(|| "".into())),
            _ => Err(failure(format!("the lookup `{plugin}` is not supported; template, vars, file and env are"))),
        }
    }
}

impl std::fmt::Debug for Scope {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(SCOPE)
    }
}

impl Object for Scope {
    fn get_value(self: &Arc<Self>, key: &Value) -> Option<Value> {
        match (key.as_str()?, self.raw.get(key)) {
            (SCOPE, None) => Some(Value::from_dyn_object(self.clone())),
            (name, Some(raw)) => Some(self.variable(name, raw)),
            (name, None) => jinja::note_missing(name),
        }
    }

    /// Listing the names would have minijinja evaluate them all for an error's details.
    fn enumerate(self: &Arc<Self>) -> Enumerator {
        Enumerator::NonEnumerable
    }
}

fn as_data(text: &str) -> Option<Value> {
    let may_be_data = text.starts_with(['[', '{']) || text == "True" || text == "False";
    if may_be_data { python::literal(text) } else { None }
}

/// Jinja drops the last line break, and Ansible puts back as many as the source ends with.
fn with_final_line_breaks(text: String, source: &str) -> String {
    let count = |text: &str| text.len() - text.trim_end_matches('\n').len();
    let missing = count(source).saturating_sub(count(&text));
    text + &"\n".repeat(missing)
}

/// The result for each term.
fn query(state: &State, arguments: &Arguments) -> Result<Vec<Value>> {
    let scope = state.lookup(SCOPE).and_then(|scope| scope.downcast_object::<Scope>());
    let scope = scope.ok_or_else(|| failure("`vars` hides Ansible's own variable"))?;
    let plugin = python::text(arguments.required(0, "name")?)?;
    arguments.positional.iter().skip(1).map(|term| scope.look_up(&plugin, &python::text(term)?, arguments)).collect()
}

/// As `query`, but strings are joined with commas, and one result needs no list.
fn lookup(state: &State, arguments: &Arguments) -> Result {
    let mut found = query(state, arguments)?;
    if arguments.flag(NAMED, "wantlist", false) || found.is_empty() {
        return Ok(List::value(found));
    }
    if let Some(texts) = found.iter().map(Value::as_str).collect::<Option<Vec<_>>>() {
        python::string_fits(texts.iter().map(|text| text.len()).sum())?;
        return Ok(texts.join(",").into());
    }
    Ok(if found.len() == 1 { found.remove(0) } else { List::value(found) })
}
