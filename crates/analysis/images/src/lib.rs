//! Finds the container images that rendered manifests need, and moves them to another registry.
//!
//! [`Images`] gathers them from any number of renders, each with the objects that use it. [`Mirrors`] rewrites their
//! names in place. Both rest on `find`, which knows where in one object to look; `words` picks images out of free
//! text, and `reference` takes one apart.

mod annotations;
mod find;
mod mirror;
mod nested_text;
mod reference;
mod words;

use std::collections::{BTreeMap, BTreeSet};

use rutter_chart::{Error, Splitting};
use rutter_value::Text;

pub use annotations::annotated_images;
use find::Object;
pub use mirror::{Mirror, Mirrors, Route};
use reference::Reference;

/// How far to look.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Search {
    /// The fields that hold an image.
    #[default]
    Fields,
    /// Also what looks like an image in arguments, variables, ConfigMaps and other strings, where operators take theirs.
    WithMentions,
}

/// The images of one or more renders. An object is named as `Kind/name`.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Images {
    /// The objects that use each image.
    pub users: BTreeMap<String, BTreeSet<String>>,
    /// A sentence for each image that has no tag, and for each that is no valid name and so is left out.
    pub warnings: Vec<String>,
    passed_over: BTreeSet<String>,
}

impl Images {
    /// Adds those of a stream of YAML documents.
    pub fn add(&mut self, manifests: &Text, search: Search) -> Result<(), Error> {
        let mut warned: BTreeSet<_> = self.warnings.iter().cloned().collect();
        for document in rutter_engine::split_documents(manifests, Splitting::KeepEveryEnd) {
            let object = Object::read(&document)?;
            for sighting in &object.sightings {
                let reference = Reference::parse(&sighting.image);
                if !sighting.counts_in(search) {
                    self.passed_over.extend(reference.map(|_| sighting.image.clone()));
                    continue;
                }
                let problem = match reference {
                    None => Some("is not a valid name; it is left out"),
                    Some(reference) => {
                        self.users.entry(sighting.image.clone()).or_default().insert(object.title.clone());
                        reference.pin.is_empty().then_some("has neither a tag nor a digest")
                    }
                };
                let warning = problem.map(|problem| object.warning_about(sighting, problem));
                self.warnings.extend(warning.filter(|warning| warned.insert(warning.clone())));
            }
        }
        Ok(())
    }

    /// Adds images that no manifest need use, such as [`annotated_images`]. They count as mentions.
    pub fn add_mentions(&mut self, mentions: &Images, search: Search) {
        if search == Search::Fields {
            return self.passed_over.extend(mentions.users.keys().cloned());
        }
        for (image, users) in &mentions.users {
            self.users.entry(image.clone()).or_default().extend(users.iter().cloned());
        }
        let new = Vec::from_iter(mentions.warnings.iter().filter(|it| !self.warnings.contains(it)).cloned());
        self.warnings.extend(new);
    }

    /// The further images that [`Search::WithMentions`] would have given.
    pub fn only_mentioned(&self) -> impl Iterator<Item = &str> {
        self.passed_over.iter().filter(|image| !self.users.contains_key(*image)).map(String::as_str)
    }
}
