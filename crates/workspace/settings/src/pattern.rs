//! The paths and globs of `charts` and `exclude`.

use std::path::Path;

use glob::Pattern;
use rutter_chart::path;
use rutter_error::Error;
use rutter_release::Origin;

use crate::field::Field;

/// A pattern stands for all that lies below it too.
pub(crate) struct PathPattern {
    pub written: String,
    pub origin: Origin,
    /// Each is matched by itself: across slashes, `glob` takes exponential time for some patterns.
    parts: Vec<Pattern>,
}

impl PathPattern {
    pub fn read(field: Field) -> Result<PathPattern, Error> {
        let written = field.word()?;
        if written.is_empty() || Path::new(&written).has_root() || written.starts_with('!') {
            return Err(field.must_be("paths or globs that start from this file's folder, such as charts/*"));
        }
        let parts: Result<_, _> =
            path::clean(&written).split('/').filter(|part| *part != ".").map(Pattern::new).collect();
        let parts = parts.map_err(|error| field.error(format_args!("{written:?} is no glob: {}", error.msg)))?;
        Ok(PathPattern { written, origin: field.origin(), parts })
    }

    /// The folder before any wildcard.
    pub fn root(&self) -> String {
        let plain = self.parts.iter().map(Pattern::as_str).take_while(|part| !part.contains(['*', '?', '[']));
        path::clean(&Vec::from_iter(plain).join("/"))
    }

    pub fn covers(&self, path: &str) -> bool {
        let names = Vec::from_iter(path.split('/'));
        // How many of the names the parts so far can have taken, in rising order.
        let mut taken = vec![0];
        for part in &self.parts {
            let fits = |count: &usize| names.get(*count).is_some_and(|name| part.matches(name));
            taken = match taken.first() {
                Some(&least) if part.as_str() == "**" => (least..=names.len()).collect(),
                _ => taken.into_iter().filter(fits).map(|count| count + 1).collect(),
            };
        }
        !taken.is_empty()
    }
}
