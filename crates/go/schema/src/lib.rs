//! Checks values against a `values.schema.json`, with the verdicts and words of Helm's validator
//! (santhosh-tekuri/jsonschema v6), for drafts 4, 6, 7, 2019-09 and 2020-12. For the releases of Helm that had
//! another validator, `gojsonschema` gives that one's verdicts, in the same words.
//!
//! A schema is not compiled, which would cost more than a render. `catalog` looks over its keywords once and resolves
//! its references, and `walk` then follows the parsed JSON and the values side by side. One table, in `keyword`, gives
//! both the quick test of a schema's form and the metaschema that words what is wrong with it.
//!
//! Nothing here opens a file or a socket. See [`Options::read_remote`] for schemas that refer to a URL.

mod catalog;
mod error;
mod format;
mod gojsonschema;
mod instance;
mod keyword;
mod load;
mod metaschema;
mod options;
mod pointer;
mod report;
mod violation;
mod walk;

use rutter_value::limits::{self, Budget};
use rutter_value::{Data, Text, Value};

use catalog::Catalog;
pub use error::Error;
use load::Loader;
pub use load::path_of_copy;
pub use options::{Options, ReadRemote, Rules, SchemaValidator};
pub use violation::Violation;

/// A schema that has been parsed under one set of [`Rules`], and can check any number of values from any thread.
pub struct Schema(Data);

/// Parses a schema, and checks values against it.
pub fn validate(schema: &Text, values: &Value, options: &Options, warnings: &mut Vec<String>) -> Result<(), Error> {
    Schema::parse(schema, options)?.validate(values, options, warnings)
}

impl Schema {
    pub fn parse(text: &Text, options: &Options) -> Result<Schema, Error> {
        let _budget = Budget::begin(limits::current());
        Loader::new(options).read(text).map(Schema)
    }

    /// Checks values, and adds a warning for each reference that Helm lets pass though it leads nowhere.
    ///
    /// Validation has a budget of its own, as large as the limits in force.
    pub fn validate(&self, values: &Value, options: &Options, warnings: &mut Vec<String>) -> Result<(), Error> {
        let _budget = Budget::begin(limits::current());
        let documents = typed_arena::Arena::new();
        let loader = Loader::new(options);
        let mut catalog = Catalog::new(&documents, &loader);
        let root = catalog.open("file:///values.schema.json", &self.0)?;
        for urn in loader.unresolved_urns() {
            warnings.push(format!("unresolved URN reference ignored; using permissive schema: {urn}"));
        }
        match walk::walk(&catalog, root, values)? {
            None => Ok(()),
            Some(mut failure) => {
                let violations = std::mem::take(&mut failure.violations);
                Err(Error::Values { report: failure.text()?, violations })
            }
        }
    }
}
