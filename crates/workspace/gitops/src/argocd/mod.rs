//! Argo CD: an `application` has sources, each a chart (`helm`), a kustomization or a `directory`. A `set` makes Applications
//! by filling a `template` with what its `generators` give.

mod application;
mod directory;
mod generators;
mod helm;
mod set;
mod template;

use globset::{GlobBuilder, GlobMatcher};
use rutter_manifest::Place;

pub(crate) use application::follow as follow_application;
pub(crate) use set::follow as follow_set;

use crate::{Gap, GapKind};

fn glob(pattern: &str, stops_at_slash: bool, place: &Place) -> Result<GlobMatcher, Gap> {
    let glob = GlobBuilder::new(pattern).literal_separator(stops_at_slash).backslash_escape(true).build();
    glob.map(|glob| glob.compile_matcher()).map_err(|error| GapKind::Failure.at(place, error.to_string()))
}
