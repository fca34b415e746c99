//! Finds the container images that rendered manifests need.
//!
//! [`Images`] gathers them from any number of renders, each with the objects that use it. `find` knows where in one
//! object to look.

mod find;

use std::collections::{BTreeMap, BTreeSet};

use rutter_chart::{Error, Splitting};
use rutter_value::Text;

/// How far to look.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Search {
    /// The fields that hold an image.
    #[default]
    Fields,
    /// Also what looks like an image in containers' arguments and variables, where operators take theirs.
    WithMentions,
}

/// The images of one or more renders. An object is named as `Kind/name`.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Images {
    /// The objects that use each image.
    pub users: BTreeMap<String, BTreeSet<String>>,
    /// A sentence for each text that stands where an image belongs but is no valid name, and so is left out.
    pub warnings: Vec<String>,
}

impl Images {
    /// Adds those of a stream of YAML documents.
    pub fn add(&mut self, manifests: &Text, search: Search) -> Result<(), Error> {
        for document in rutter_engine::split_documents(manifests, Splitting::KeepEveryEnd) {
            let object = rutter_yaml::read(&document).map_err(|error| Error::yaml(&document, &error))?;
            let name = object.get("metadata").map(|metadata| metadata.get_string("name")).unwrap_or_default();
            let user = format!("{}/{name}", object.get_string("kind"));
            for image in find::images(&object, search == Search::WithMentions) {
                if find::is_reference(&image) {
                    self.users.entry(image).or_default().insert(user.clone());
                } else {
                    let warning = format!("{user} has the image {image:?}, which is not a valid name; it is left out");
                    self.warnings.push(warning);
                }
            }
        }
        Ok(())
    }
}
