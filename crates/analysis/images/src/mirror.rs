//! Moves images to other registries, by changing their names where they are written.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use rutter_chart::Splitting;
use rutter_value::Text;

use crate::Search;
use crate::find::{Object, Piece, Sighting};
use crate::reference::{self, Reference};

/// One rule: the images at or below one name are at or below another. It parses from `FROM=TO`.
#[derive(Clone, Debug, PartialEq)]
pub struct Mirror {
    from: String,
    to: String,
}

/// The rules in force. The longest `FROM` wins, and of equal ones the last.
#[derive(Clone, Debug, Default)]
pub struct Mirrors(pub Vec<Mirror>);

/// What the rules say of one image.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Route {
    /// Both are full names, with the tag and the digest.
    Moved {
        source: String,
        target: String,
    },
    /// The image is in a mirror already.
    Inside,
    Unmatched,
}

impl std::str::FromStr for Mirror {
    type Err = String;

    fn from_str(rule: &str) -> Result<Mirror, String> {
        let (from, to) = rule.split_once('=').ok_or("expected FROM=TO, such as docker.io=registry.example/hub")?;
        let [from, to] = [from, to].map(|side| side.trim().trim_end_matches('/'));
        let short_name = || Some(Reference::parse(from).filter(|name| name.pin.is_empty())?.full_name());
        // `nginx:1.27` is no host, though `nginx:5000` is one.
        let from = reference::full_prefix(from).or_else(short_name).ok_or_else(|| {
            format!("{from:?} is neither a registry nor an image's name; leave out any scheme and tag")
        })?;
        let to = reference::full_prefix(to).filter(|to| !to.starts_with('[')).ok_or_else(|| {
            format!("{to:?} is not a registry's host name, with or without a path; leave out any scheme")
        })?;
        Ok(Mirror { from, to })
    }
}

impl Mirrors {
    pub fn route(&self, image: &str) -> Route {
        let Some(reference) = Reference::parse(image) else { return Route::Unmatched };
        let name = reference.full_name();
        let holds =
            |prefix: &str| name.strip_prefix(prefix).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'));
        let rule = self.0.iter().filter(|rule| holds(&rule.from)).max_by_key(|rule| rule.from.len());
        let matched = rule.map_or(0, |rule| rule.from.len());
        if self.0.iter().any(|rule| holds(&rule.to) && rule.to.len() >= matched) {
            return Route::Inside;
        }
        let Some(Mirror { from, to }) = rule else { return Route::Unmatched };
        let source = format!("{name}{}", reference.pin);
        let rest = &source[from.len()..];
        // A bare host is no name, so a rule for one image keeps the image's last part there.
        let target = match source[..from.len()].rsplit_once('/') {
            Some((_, last)) if name == *from && !to.contains('/') => format!("{to}/{last}{rest}"),
            _ => format!("{to}{rest}"),
        };
        Route::Moved { source, target }
    }

    /// Moves the images in a stream of YAML documents, and changes no other byte.
    ///
    /// Adds a warning for each image that stays outside the mirrors.
    pub fn rewrite(&self, manifests: &Text, search: Search, warnings: &mut BTreeSet<String>) -> Vec<u8> {
        let mut changes = Changes::new();
        for span in rutter_engine::document_spans(manifests, Splitting::KeepEveryEnd) {
            let document = manifests.slice(span.clone());
            match Object::read(&document) {
                Ok(object) => {
                    let rewritten = self.rewrite_object(&document, &object, search, warnings);
                    changes.extend(rewritten.map(|text| (span.start, (span, text))));
                }
                Err(error) => _ = warnings.insert(format!("the images of a document are not moved: {error}")),
            }
        }
        apply(manifests, &changes)
    }

    fn rewrite_object(
        &self,
        document: &Text,
        object: &Object,
        search: Search,
        warnings: &mut BTreeSet<String>,
    ) -> Option<Text> {
        let mut changes = Changes::new();
        let mut expected = Vec::new();
        for sighting in &object.sightings {
            let mut image = sighting.image.clone();
            match (self.route(&image), sighting.counts_in(search)) {
                (Route::Moved { target, .. }, true) => {
                    for (piece, text) in renaming(sighting, Reference::split(&target).name) {
                        changes.extend(piece.span.clone().map(|span| (span.start, (span, text.into()))));
                    }
                    image = target;
                }
                (Route::Moved { .. }, false) => {
                    _ = warnings.insert(object.warning_about(sighting, "only --mentioned moves"))
                }
                (Route::Unmatched, true) => {
                    _ = warnings.insert(object.warning_about(sighting, "no --image-mirror matches"))
                }
                _ => {}
            }
            expected.push(image);
        }
        if expected.iter().eq(object.sightings.iter().map(|sighting| &sighting.image)) {
            return None;
        }
        // Aliases and shared fields tie names together, so only reading the result tells what was moved.
        let rewritten = Text::from(apply(document, &changes));
        let result = Object::read(&rewritten).ok();
        for (index, (sighting, expected)) in object.sightings.iter().zip(&expected).enumerate() {
            let found = result.as_ref().and_then(|result| result.sightings.get(index)).unwrap_or(sighting);
            if found.image != *expected && sighting.counts_in(search) {
                let problem = format!(
                    "comes out as {:?} and not as {expected:?}, since an alias, an escape or a shared field gives its name",
                    found.image
                );
                warnings.insert(object.warning_about(sighting, &problem));
            }
        }
        result.map(|_| rewritten)
    }
}

/// The new text of each piece that must change for an image to get a name.
fn renaming<'a>(sighting: &'a Sighting, target: &'a str) -> Vec<(&'a Piece, &'a str)> {
    let Some(prefix) = &sighting.prefix else { return vec![(&sighting.name, target)] };
    if let Some(start) = target.strip_suffix(&format!("/{}", sighting.name.text)) {
        return vec![(&prefix.piece, start)];
    }
    match target.rsplit_once('/') {
        Some((start, last)) if !prefix.is_shared => vec![(&prefix.piece, start), (&sighting.name, last)],
        _ => Vec::new(),
    }
}

/// What replaces each span, by where it starts.
type Changes = BTreeMap<usize, (Range<usize>, Text)>;

fn apply(text: &[u8], changes: &Changes) -> Vec<u8> {
    let mut result = Vec::with_capacity(text.len());
    let mut done = 0;
    for (span, replacement) in changes.values() {
        if let Some(kept) = text.get(done..span.start) {
            result.extend_from_slice(kept);
            result.extend_from_slice(replacement);
            done = span.end;
        }
    }
    result.extend_from_slice(&text[done..]);
    result
}
