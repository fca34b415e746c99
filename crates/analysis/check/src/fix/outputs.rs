//! Renders all that was checked with and without some edits, and tells whether a field changed that should not have.

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};
use rutter_chart::HelmVersion;
use rutter_engine::{Error, Options, Renderer};
use rutter_kube::{Cluster, Settings};
use rutter_report::SourceFile;
use rutter_value::{DataMap, Text};
use rutter_yaml::{Content, Node, Step, Style};

use super::Kind;
use super::log::{CheckedChart, OwnInput, RenderLog};
use super::reach::{self, Reach};
use crate::clean_documents::Digest;
use crate::finding::Finding;
use crate::scenario::Scenario;
use crate::tree::ChartTree;

/// The documents that each template wrote. A template that failed has no entry.
pub(super) type Output = FxHashMap<String, Vec<Text>>;

/// With a reach, only the files that it needs are rendered. Also returns whether an edited file then wrote to the values.
pub(super) fn render(
    renderer: &Renderer,
    values: &DataMap,
    options: &Options,
    reach: Option<&Reach>,
) -> (Output, bool) {
    let mut is_needed = |path: &str| reach.is_none_or(|reach| reach.needs(path));
    let rendering = match renderer.render_some(&mut is_needed, values, options, None) {
        Ok(rendering) => rendering,
        Err(Error::Manifest(rendering)) => *rendering,
        Err(_) => return Default::default(),
    };
    let files = rendering.files.iter().filter(|file| !file.is_notes());
    let mut output = Output::from_iter(files.map(|file| (file.path.clone(), documents(&file.text, renderer.helm()))));
    rendering.failures.iter().for_each(|(path, _)| _ = output.remove(path));
    (output, reach.is_some_and(|reach| rendering.writers.iter().any(|path| reach.may_be_edited(path))))
}

fn documents(text: &Text, helm: &HelmVersion) -> Vec<Text> {
    rutter_engine::document_spans(text, helm.splitting).into_iter().map(|span| text.slice(span)).collect()
}

/// The values of a scenario over a set.
pub(super) fn values_of(scenario: &Scenario, base: &OwnInput, tree: &ChartTree) -> DataMap {
    scenario.applied_to(base.set.as_map().clone(), &base.set, tree).into_map().unwrap_or_default()
}

/// What some fixes may change.
pub(super) struct Allowance<'a> {
    pub kind: Kind,
    pub findings: Vec<&'a Finding>,
}

impl Allowance<'_> {
    /// Whether all that differs between two checks is allowed.
    pub fn covers(&self, before: &RenderLog, after: &RenderLog) -> bool {
        let (mut later_charts, mut later_manifests) = (after.charts(), after.manifests());
        let covers_chart = |old: &CheckedChart| {
            let is_it = |new: &CheckedChart| (&new.folder, &new.releases) == (&old.folder, &old.releases);
            let unchanged = later_charts.iter().position(|new| is_it(new) && new.digest == old.digest);
            let Some(index) = unchanged.or_else(|| later_charts.iter().position(|new| is_it(new))) else {
                return false;
            };
            let new = later_charts.remove(index);
            unchanged.is_some() || self.covers_chart(old, &new)
        };
        let covers_manifests = |(old, cluster): (Vec<SourceFile>, Cluster)| {
            let has_same = |part: fn(&SourceFile) -> &[u8]| {
                later_manifests.iter().position(|(new, _)| new.iter().map(part).eq(old.iter().map(part)))
            };
            let Some(index) = has_same(|file| &file.text).or(has_same(|file| file.name.as_bytes())) else {
                return false;
            };
            let split = |file: &SourceFile| documents(&file.text, HelmVersion::DEFAULT);
            let (new, _) = later_manifests.remove(index);
            old.iter().zip(&new).all(|(old, new)| self.covers_file(&split(old), &split(new), self.kind, cluster))
        };
        before.charts().iter().map(|chart| &**chart).all(covers_chart)
            && before.manifests().into_iter().all(covers_manifests)
    }

    fn covers_chart(&self, old: &CheckedChart, new: &CheckedChart) -> bool {
        let trees = [old, new].map(|chart| ChartTree::new(chart.renderer.chart(), &chart.folder));
        let covers_render = |values: [&DataMap; 2], options: &Options, kind, cluster, reach: Option<&Reach>| {
            let both = |reach| {
                [render(&old.renderer, values[0], options, reach), render(&new.renderer, values[1], options, reach)]
            };
            let mut outputs = both(reach.filter(|_| values[0] == values[1]));
            if outputs.iter().any(|(_, has_written)| *has_written) {
                outputs = both(None);
            }
            let [(before, _), (after, _)] = outputs;
            let adds_objects = || after.iter().any(|(path, written)| !written.is_empty() && !before.contains_key(path));
            let covers = |(path, old): (&String, &Vec<Text>)| {
                after.get(path).is_some_and(|new| self.covers_file(old, new, kind, cluster))
            };
            before.iter().all(covers) && (self.kind == Kind::Failure || !adds_objects())
        };
        // Exploration may have made up the very value that a failing action lacked, and the fix no longer reads.
        let kind_if_explored = if self.kind == Kind::Failure { Kind::Value } else { self.kind };
        let edited = reach::edited_templates(&trees[0], &trees[1]);
        old.inputs.iter().zip(&new.inputs).all(|(before, after)| {
            let reach = edited.as_ref().and_then(|files| before.links.reach(&trees[0], files.iter(), &new.renderer));
            let covers_own = |(a, b): (&OwnInput, &OwnInput)| {
                covers_render([a.set.as_map(), b.set.as_map()], &a.options, self.kind, a.cluster, reach.as_ref())
            };
            let covers_explored = |scenario, options| {
                let values =
                    [values_of(scenario, &before.own[0], &trees[0]), values_of(scenario, &after.own[0], &trees[1])];
                covers_render(
                    [&values[0], &values[1]],
                    options,
                    kind_if_explored,
                    before.own[0].cluster,
                    reach.as_ref(),
                )
            };
            before.own.len() == after.own.len()
                && before.own.par_iter().zip(&after.own).all(covers_own)
                && before.explored.par_iter().all(|(scenario, options)| covers_explored(scenario, options))
        })
    }

    fn covers_file(&self, before: &[Text], after: &[Text], kind: Kind, cluster: Cluster) -> bool {
        match kind {
            _ if before == after => true,
            Kind::Failure => false,
            Kind::Value => before.len() == after.len(),
            Kind::Field if before.len() == after.len() => {
                before.iter().zip(after).all(|(old, new)| old == new || self.covers_document(old, new, cluster))
            }
            // A `---` is back on a line of its own, so one document that had a mistake is now two.
            Kind::Field => {
                let kept = FxHashSet::from_iter(after);
                before.iter().all(|old| {
                    kept.contains(old) || Judged::of(old, cluster).is_none_or(|it| !it.violations.is_empty())
                })
            }
        }
    }

    /// A field may differ if its own line does, and if it was wrong or was part of a block that was.
    fn covers_document(&self, before: &Text, after: &Text, cluster: Cluster) -> bool {
        let Some(old) = Judged::of(before, cluster) else { return !continues_a_scalar(before, after) };
        let Ok(new) = rutter_yaml::read_valid_nodes(after) else { return false };
        let changed = ChangedLines::between(before, after);
        let (old_leaves, new_leaves) =
            (leaves(&old.roots, &changed), leaves(&new, &ChangedLines::between(after, before)));
        let (lost, added) = (difference(&old_leaves, &new_leaves), difference(&new_leaves, &old_leaves));
        // A key that was moved away from its value.
        let is_null = |leaf: &&&Leaf| leaf.value.is_empty();
        if added.iter().filter(is_null).filter(|it| it.is_on_changed_line).count() > lost.iter().filter(is_null).count()
        {
            return false;
        }
        let added_paths = FxHashSet::from_iter(added.iter().map(|leaf| &leaf.path[..]));
        let added_below =
            FxHashSet::from_iter(added_paths.iter().flat_map(|path| (0..path.len()).map(|end| &path[..end])));

        let kind = old.roots.first().and_then(|root| root.get("kind")).map(Node::spelling);
        let is_about_it = |finding: &&&Finding| finding.object.as_ref().map(|object| &*object.kind) == kind.as_deref();
        let found = self.findings.iter().filter(is_about_it).map(|finding| without_indexes(&finding.field));
        let violated = old.violations.iter().map(|&(root, at)| without_indexes(&old.roots[root].entry_around(at).0));
        let wrong = FxHashSet::from_iter(found.chain(violated).filter(|path| !path.is_empty()));
        let is_block_wrong = old.violations.iter().any(|&(_, offset)| changed.has(offset));
        lost.iter().all(|Leaf { path, value, is_on_changed_line }| {
            let was_wrong = (1..=path.len()).any(|end| wrong.contains(&path[..end]));
            let is_filled = value.is_empty()
                && (added_below.contains(&path[..]) || added_paths.contains(&path[..]) && is_block_wrong);
            is_filled || *is_on_changed_line && (was_wrong || is_block_wrong && !added_paths.contains(&path[..]))
        })
    }
}

/// Whether a changed line parses only because it has become the rest of the plain scalar on the line above.
fn continues_a_scalar(before: &Text, after: &Text) -> bool {
    let (roots, changed) =
        (rutter_yaml::read_valid_nodes(after).unwrap_or_default(), ChangedLines::between(after, before));
    let mut pending = Vec::from_iter(&roots);
    while let Some(node) = pending.pop() {
        pending.extend(node.items().iter().chain(node.entries().iter().map(|(_, value)| value)));
        let is_plain = matches!(node.content, Content::Scalar { style: Style::Plain, .. }) && !node.span.is_empty();
        if is_plain && !changed.has(node.span.start) && changed.has(node.span.end - 1) {
            return true;
        }
    }
    false
}

/// A document that is YAML, with what Kubernetes refuses in it.
pub(super) struct Judged {
    roots: Vec<Node>,
    /// The index of the root, and the offset.
    pub violations: Vec<(usize, usize)>,
}

impl Judged {
    pub fn of(document: &Text, cluster: Cluster) -> Option<Judged> {
        let roots = rutter_yaml::read_valid_nodes(document).ok()?;
        let all = cluster.check(&Vec::from_iter(&roots), &Settings::default()).violations;
        let own = all.iter().filter(|violation| !violation.problem.relates_objects());
        Some(Judged { violations: own.map(|violation| (violation.document, violation.offset)).collect(), roots })
    }

    /// Equal for documents with the same fields.
    pub fn digest(&self) -> Digest {
        Digest::of(Vec::from_iter(
            leaves(&self.roots, &ChangedLines::default()).iter().map(|leaf| (&leaf.path, &leaf.value)),
        ))
    }
}

/// The bytes of the lines that one text has more often than another.
#[derive(Default)]
struct ChangedLines(Vec<std::ops::Range<usize>>);

impl ChangedLines {
    fn between(before: &[u8], after: &[u8]) -> ChangedLines {
        let mut surplus = FxHashMap::<&[u8], isize>::default();
        for (text, weight) in [(before, 1), (after, -1)] {
            text.split(|&byte| byte == b'\n').for_each(|line| *surplus.entry(line).or_default() += weight);
        }
        let mut start = 0;
        let changed = before.split(|&byte| byte == b'\n').filter_map(|line| {
            let bytes = start..start + line.len() + 1;
            start = bytes.end;
            (surplus[line] > 0).then_some(bytes)
        });
        ChangedLines(changed.collect())
    }

    fn has(&self, offset: usize) -> bool {
        self.0.get(self.0.partition_point(|line| line.end <= offset)).is_some_and(|line| line.contains(&offset))
    }
}

/// A scalar, or an empty map or list.
struct Leaf {
    /// Every index is 0, since an item that leaves a list moves the later ones.
    path: Vec<Step>,
    /// Empty for a null.
    value: String,
    /// The line of its own key or value has changed, or that of a key above it.
    is_on_changed_line: bool,
}

fn without_indexes(path: &[Step]) -> Vec<Step> {
    path.iter().map(|step| if let Step::Index(_) = step { Step::Index(0) } else { step.clone() }).collect()
}

fn leaves(roots: &[Node], changed: &ChangedLines) -> Vec<Leaf> {
    /// Deeper keys are left out of a path, so that memory does not grow with the square of the depth.
    const MAX_DEPTH: usize = 64;
    let mut leaves = Vec::new();
    let mut pending = Vec::from_iter(roots.iter().map(|root| (Vec::new(), root, false)));
    while let Some((path, node, is_changed)) = pending.pop() {
        let below = |step| path.iter().take(MAX_DEPTH).cloned().chain([step]).collect();
        pending.extend(node.items().iter().map(|item| (below(Step::Index(0)), item, is_changed)));
        for (key, value) in node.entries() {
            pending.push((below(Step::key(key.spelling())), value, is_changed || changed.has(key.span.start)));
        }
        let value = match &node.content {
            Content::Scalar { value: rutter_value::Data::Null, .. } => String::new(),
            Content::Scalar { value, .. } => format!("{value:?}"),
            Content::Sequence(items) if items.is_empty() => "[]".into(),
            Content::Mapping(entries) if entries.is_empty() => "{}".into(),
            _ => continue,
        };
        leaves.push(Leaf { path, value, is_on_changed_line: is_changed || changed.has(node.span.start) });
    }
    leaves
}

/// The leaves that `own` has more often than `other`. Of equal ones, those on changed lines are taken first.
fn difference<'l>(own: &'l [Leaf], other: &[Leaf]) -> Vec<&'l Leaf> {
    let mut counts = FxHashMap::<_, usize>::default();
    other.iter().for_each(|leaf| *counts.entry((&leaf.path, &leaf.value)).or_default() += 1);
    let mut own = Vec::from_iter(own);
    own.sort_by_key(|leaf| leaf.is_on_changed_line);
    own.retain(|leaf| {
        counts.get_mut(&(&leaf.path, &leaf.value)).filter(|left| **left > 0).map(|left| *left -= 1).is_none()
    });
    own
}
