//! One side of a comparison, before it is rendered.

use rutter_chart::{Chart, File, LoadOptions};
use rutter_engine::{Renderer, Request};
use rutter_value::Text;

use crate::equality::are_equal;

/// Renders a side's chart as `template` would print it. The error is the whole message.
pub type Render<'a> = dyn Fn(&Request) -> Result<Text, String> + Sync + 'a;

#[derive(Clone, Copy)]
pub struct Side<'a> {
    pub renderer: &'a Renderer,
    /// How the chart was loaded.
    pub load: &'a LoadOptions,
    pub request: &'a Request,
    /// The name and the contents of each further values file to compare under, such as `ci/small-values.yaml`.
    pub further_values: &'a [(String, Text)],
    pub render: &'a Render<'a>,
    /// The old side's decides what is deleted, and the new side's what is refused.
    pub applier: rutter_kube::Applier,
}

impl Side<'_> {
    pub(crate) fn chart(&self) -> &Chart {
        self.renderer.chart()
    }
}

fn are_same_files(old: &[File], new: &[File]) -> bool {
    old.len() == new.len() && old.iter().zip(new).all(|(old, new)| old.name == new.name && old.text() == new.text())
}

/// Whether two charts have the same templates, defaults and dependencies, and so read the same values.
pub(crate) fn read_alike(old: &Chart, new: &Chart) -> bool {
    std::ptr::eq(old, new)
        || (&old.metadata, old.subcharts.len()) == (&new.metadata, new.subcharts.len())
            && are_equal(&old.values, &new.values)
            && are_same_files(&old.templates, &new.templates)
            && old.subcharts.iter().zip(&new.subcharts).all(|(old, new)| read_alike(old, new))
}

/// Whether two charts are equal in all that templates can see.
pub(crate) fn are_same_chart(old: &Chart, new: &Chart) -> bool {
    fn have_same_files(old: &Chart, new: &Chart) -> bool {
        are_same_files(&old.files, &new.files)
            && old.subcharts.iter().zip(&new.subcharts).all(|(old, new)| have_same_files(old, new))
    }
    std::ptr::eq(old, new) || read_alike(old, new) && have_same_files(old, new)
}
