//! The choices of a program that calls Helm's engine as a library, such as helm-unittest.

use std::sync::Arc;

use crate::lookup::Lookup;

/// Settings of a render that Helm's own commands do not offer.
pub struct Harness<'a> {
    /// Whether the template of this path takes part. The others are not even parsed. Partials always take part.
    pub selects: &'a dyn Fn(&str) -> bool,
    pub is_install: bool,
    pub lookup: Option<Arc<dyn Lookup>>,
}
