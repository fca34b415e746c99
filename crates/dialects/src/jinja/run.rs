use std::cell::Cell;
use std::io;
use std::sync::Arc;

use minijinja::syntax::SyntaxConfig;
use minijinja::{AutoEscape, Environment, UndefinedBehavior, Value};
use rutter_value::limits;

use super::rewrite::Rewriter;
use super::{errors, files, runtime};
use crate::filters;
use crate::python::{self, Result, failure};

/// One unit of minijinja's fuel pays for an instruction, or for 64 bytes in a buffer that may be twice their size.
const STEPS_PER_FUEL: u64 = 16;
/// Variables and lookups that are templates, within one another. Python runs out of frames sooner.
const MAX_NESTED_TEMPLATES: usize = 100;
/// minijinja recurses without asking for stack. This much holds all that its limits and the rewriter's allow.
const STACK_FOR_ONE_TEMPLATE: usize = if cfg!(debug_assertions) { 24 << 20 } else { 6 << 20 };

thread_local! {
    static NESTED_TEMPLATES: Cell<usize> = const { Cell::new(0) };
}

pub(crate) fn syntax(trim_blocks: bool) -> Result<SyntaxConfig> {
    SyntaxConfig::builder().trim_blocks(trim_blocks).build()
}

/// An environment with Jinja's own filters and Python's values, which loads other templates from `folders`.
pub(crate) fn environment(rewriter: &Rewriter, folders: &Arc<files::Folders>) -> Environment<'static> {
    let mut environment = Environment::new();
    environment.set_syntax(rewriter.syntax.clone());
    environment.set_debug(true);
    environment.set_undefined_behavior(UndefinedBehavior::Strict);
    environment.set_auto_escape_callback(|_| AutoEscape::None);
    environment.set_unknown_method_callback(python::call_method);
    environment.set_fuel(Some(limits::current().steps / STEPS_PER_FUEL));
    environment.set_formatter(|out, _, value| write(out, value));
    runtime::add_to(&mut environment);
    filters::add_jinja(&mut environment);
    let rewriter = rewriter.clone();
    let folders = folders.clone();
    environment.set_loader(move |name| match files::read(&folders, name)? {
        Some(source) => rewriter.template(&source, name).map(Some),
        None => Ok(None),
    });
    environment
}

/// Prints a value. What `x if false` gives is undefined too, but minijinja passes only that one on.
pub(crate) fn write(out: &mut minijinja::Output, value: &Value) -> Result<()> {
    if value.is_undefined() {
        return Ok(());
    }
    out.write_str(&python::text(value)?).map_err(failure)
}

/// Renders a source that was rewritten already.
pub(crate) fn render(environment: &Environment, name: &str, source: &str, context: &Value) -> Result<String> {
    let nesting = NESTED_TEMPLATES.get();
    if nesting >= MAX_NESTED_TEMPLATES {
        return Err(failure(format!(
            "nested more than {MAX_NESTED_TEMPLATES} deep, as in a template that contains itself"
        )));
    }
    python::charge(200 + source.len())?;
    NESTED_TEMPLATES.set(nesting + 1);
    let text = stacker::maybe_grow(STACK_FOR_ONE_TEMPLATE, 2 * STACK_FOR_ONE_TEMPLATE, || {
        let mut output = LimitedOutput(Vec::new());
        let template = environment.template_from_named_str(name, source)?;
        let rendered = template.render_captured_to(context.clone(), &mut output).map_err(errors::explain)?;
        // Each template gets fuel of its own, so the sum is kept in steps.
        let (fuel, _) = rendered.state().fuel_levels().unwrap_or_default();
        python::charge(fuel as usize)?;
        String::from_utf8(output.0).map_err(failure)
    });
    NESTED_TEMPLATES.set(nesting);
    text
}

struct LimitedOutput(Vec<u8>);

impl io::Write for LimitedOutput {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        limits::spend_bytes(bytes.len());
        limits::output_fits(self.0.len() + bytes.len()).map_err(io::Error::other)?;
        self.0.extend_from_slice(bytes);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
