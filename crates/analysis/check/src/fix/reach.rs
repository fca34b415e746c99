//! Finds the template files whose output an edit can change, so that a proof need not render the others.
//!
//! Files affect each other in two ways: one runs another's text, or one writes to a value that another reads. The traces of
//! the check show both, for all the values that were checked.

use rustc_hash::FxHashSet;
use rutter_chart::{Chart, File};
use rutter_engine::Renderer;
use rutter_report::SourceFile;

use crate::traced::TracedRender;
use crate::tree::ChartTree;

/// How the files of a chart affected each other in some renders. Files go by the paths that the engine gives them.
#[derive(Default)]
pub(super) struct Links {
    /// The files whose text ran while another was written.
    included: FxHashSet<String>,
    /// The files that wrote to a value which others can see.
    writers: FxHashSet<String>,
    /// Some files may have run untraced.
    is_incomplete: bool,
}

/// Edited files that no other file depends on.
pub(super) struct Reach<'a> {
    tree: &'a ChartTree<'a>,
    /// By the names that findings give them, which are the same under each alias of a subchart.
    edited: FxHashSet<String>,
    writers: &'a FxHashSet<String>,
}

impl Links {
    pub fn add(&mut self, render: &TracedRender) {
        // A replay keeps going where this render may have stopped.
        self.is_incomplete |=
            render.trace.is_cut_short() || render.rendering().is_none() && !render.options.keeps_going;
        self.included.extend(render.trace.included_files().map(ToString::to_string));
        self.writers.extend(render.rendering().into_iter().flat_map(|rendering| rendering.writers.iter().cloned()));
    }

    /// `tree` is the chart of these links, and `edited` has the text of each edited template, before or after the edit.
    /// Returns `None` if any file may be affected.
    pub fn reach<'a, 'f>(
        &'a self,
        tree: &'a ChartTree,
        edited: impl Iterator<Item = &'f SourceFile>,
        renderer: &Renderer,
    ) -> Option<Reach<'a>> {
        let name_unless_defining = |file: &SourceFile| {
            renderer.program(&file.text).is_ok_and(|program| !program.has_definitions()).then(|| file.name.clone())
        };
        let reach =
            Reach { tree, edited: edited.map(name_unless_defining).collect::<Option<_>>()?, writers: &self.writers };
        let is_linked = self.included.iter().chain(&self.writers).any(|path| reach.may_be_edited(path));
        (!self.is_incomplete && !is_linked).then_some(reach)
    }
}

impl Reach<'_> {
    /// The tree of a huge chart lacks some files.
    pub fn may_be_edited(&self, path: &str) -> bool {
        self.tree.file(path).is_none_or(|file| self.edited.contains(&file.name))
    }

    /// The edited files need those that write the values.
    pub fn needs(&self, path: &str) -> bool {
        self.may_be_edited(path) || self.writers.contains(path)
    }
}

/// Both versions of each template that differs between two charts. Returns `None` if anything else does.
pub(super) fn edited_templates(old: &ChartTree, new: &ChartTree) -> Option<Vec<SourceFile>> {
    let mut edited = Vec::new();
    for (before, after) in old.charts.iter().zip(&new.charts) {
        if !differ_only_in_templates(before.loaded, after.loaded) {
            return None;
        }
        let pairs = before.loaded.templates.iter().zip(&after.loaded.templates);
        edited
            .extend(pairs.filter(|(a, b)| a.text() != b.text()).flat_map(|(a, b)| [before.source(a), after.source(b)]));
    }
    Some(edited)
}

fn differ_only_in_templates(old: &Chart, new: &Chart) -> bool {
    let are_equal = |a: &[File], b: &[File]| a.iter().map(File::text).eq(b.iter().map(File::text));
    old.templates.len() == new.templates.len()
        && are_equal(&old.descriptors, &new.descriptors)
        && are_equal(&old.files, &new.files)
}
