use std::sync::Arc;

use rustc_hash::FxHashMap;
use rutter_value::Text;
use rutter_value::strconv::quote;

use crate::program::Body;
use crate::{Cause, Error, Functions, Place, Program};

/// Named templates that can call one another.
pub struct TemplateSet {
    pub(crate) name: Text,
    pub(crate) functions: Arc<Functions>,
    pub(crate) templates: Templates,
}

#[derive(Clone)]
pub(crate) struct Template {
    pub name: Text,
    pub file: Text,
    pub program: Arc<Program>,
    pub body: Body,
}

#[derive(Default)]
pub(crate) struct Templates(FxHashMap<Text, Template>);

impl TemplateSet {
    /// An empty set. Its name shows in some errors, and is the name of text that is evaluated at run time.
    pub fn new(name: impl Into<Text>, functions: Arc<Functions>) -> TemplateSet {
        TemplateSet { name: name.into(), functions, templates: Templates::default() }
    }

    /// Compiles a source and adds it under a name, with its definitions.
    pub fn parse(&mut self, name: impl Into<Text>, source: impl Into<Text>) -> Result<(), Error> {
        let name = name.into();
        let program = Program::compile(source.into(), &self.functions).map_err(|error| error.in_file(name.clone()))?;
        self.add(name, &Arc::new(program))
    }

    /// Adds a program that was compiled with this set's functions. Its definitions replace earlier ones of the same
    /// name, unless they are blank.
    pub fn add(&mut self, name: impl Into<Text>, program: &Arc<Program>) -> Result<(), Error> {
        self.templates.add(&name.into(), program)
    }

    /// Whether a source or a definition has this name.
    pub fn contains(&self, name: impl AsRef<[u8]>) -> bool {
        self.templates.get(name.as_ref()).is_some()
    }
}

impl Templates {
    #[inline]
    pub fn get(&self, name: &[u8]) -> Option<&Template> {
        self.0.get(name)
    }

    pub fn add(&mut self, file: &Text, program: &Arc<Program>) -> Result<(), Error> {
        check_name(file, program)?;
        for (name, body) in &program.definitions {
            self.define(name, file, program, *body);
        }
        self.define(file, file, program, program.main);
        Ok(())
    }

    fn define(&mut self, name: &Text, file: &Text, program: &Arc<Program>, body: Body) {
        if !body.is_blank || !self.0.contains_key(name) {
            self.0.insert(
                name.clone(),
                Template { name: name.clone(), file: file.clone(), program: program.clone(), body },
            );
        }
    }
}

/// A source is itself a definition of its file's name.
pub(crate) fn check_name(file: &Text, program: &Program) -> Result<(), Error> {
    if program.main.is_blank || program.definitions.iter().all(|(name, body)| name != file || body.is_blank) {
        return Ok(());
    }
    let place = Place::new(file.clone(), &program.source, program.source.len());
    Err(Cause::Syntax { place, message: defined_twice(file), action_line: None }.into())
}

pub(crate) fn defined_twice(name: &[u8]) -> String {
    format!("template: multiple definition of template {}", quote(name))
}
