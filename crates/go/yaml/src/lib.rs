//! Reads and writes YAML as Helm's libraries do: go-yaml v2 behind `sigs.k8s.io/yaml`, and go-yaml v3 for
//! `toYamlPretty`. What they accept, how they word a refusal and which line they blame are all kept.
//!
//! Reading has two steps. `syntax` turns text into a flat tape of spans and copies nothing. Then `decode` makes
//! [`Data`] from the tape, or `node` makes a tree with positions. Everyday block YAML takes a short cut to the tape
//! (`syntax::everyday`); whatever that declines, every error included, goes through the full scanner and parser.

mod decode;
mod error;
mod expansion;
mod node;
mod path;
#[cfg(test)]
mod property_tests;
mod resolve;
mod skim;
mod syntax;
pub mod v3;
mod write;

use rutter_value::{Data, Text};

pub use error::{Error, ErrorKind};
pub use node::{Content, Node};
pub use path::{Entry, Step, data_at, show_path};
pub use skim::{Part, Skim};
pub use syntax::Style;
pub use write::{Resource, WriteError, write, write_pretty};

use syntax::{Input, Parser};

#[derive(Clone, Copy, Debug, Default)]
pub struct Options {
    /// Refuses duplicate keys, as `UnmarshalStrict` does.
    pub strict: bool,
    /// Gives [`Data::Int`] for the integers that fit it.
    pub keep_integers: bool,
}

/// The first document, as it is after Helm's trip through JSON: keys are strings, and numbers are floats.
pub fn read(text: &Text) -> Result<Data, Error> {
    read_with(text, Options::default())
}

pub fn read_with(text: &Text, options: Options) -> Result<Data, Error> {
    read_first(text, options, None)
}

/// Judges the whole first document as [`read_with`] does, and keeps integers, but builds only the top-level keys that
/// equal one of `keep` ignoring case. A document that is no map comes back whole.
pub fn read_keys(text: &Text, keep: &[&str]) -> Result<Data, Error> {
    let mut data = read_first(text, Options { strict: false, keep_integers: true }, Some(keep))?;
    if let Data::Map(entries) = &mut data {
        entries.retain(|key, _| syntax::is_among(key, keep));
    }
    Ok(data)
}

/// Every document, with positions. Keys of any type and numbers that JSON lacks are no errors here.
pub fn read_nodes(text: &Text) -> Result<Vec<Node>, Error> {
    let input = Input::new(text)?;
    everyday_nodes(&input).unwrap_or_else(|| nodes_in_full(&input))
}

/// As [`read_nodes`], but fails where [`read`] would.
pub fn read_valid_nodes(text: &Text) -> Result<Vec<Node>, Error> {
    let input = Input::new(text)?;
    everyday_nodes(&input).unwrap_or_else(|| read_keys(text, &[]).and_then(|_| nodes_in_full(&input)))
}

fn everyday_nodes(input: &Input) -> Option<Result<Vec<Node>, Error>> {
    let tape = syntax::everyday_whole(input)?;
    Some(node::build(input, &tape, &mut expansion::Expansion::default()).map(|root| vec![root]))
}

fn nodes_in_full(input: &Input) -> Result<Vec<Node>, Error> {
    let mut parser = Parser::new(input);
    let mut documents = Vec::new();
    let mut expansion = expansion::Expansion::default();
    while let Some(tape) = parser.document()? {
        documents.push(node::build(input, &tape, &mut expansion)?);
    }
    Ok(documents)
}

fn read_first(text: &Text, options: Options, keep: Option<&[&str]>) -> Result<Data, Error> {
    let input = Input::new(text)?;
    // The short cut does not note where anchors stand, which the lines in strict errors depend on.
    let short_cut = if options.strict { None } else { syntax::everyday(&input, keep) };
    let tape = match short_cut {
        Some(tape) => Some(tape),
        None => Parser::new(&input).document()?,
    };
    tape.map_or(Ok(Data::Null), |tape| decode::decode(&input, &tape, options))
}
