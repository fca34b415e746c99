use std::collections::BTreeMap;
use std::ops::Range;

use memchr::memmem;
use rutter_report::{Severity, Span, line_at};
use rutter_yaml::{Step, show_path};

use crate::finding::{Finding, Role};
use crate::flow::Flow;
use crate::flow::facts::FileReads;
use crate::flow::paths::PathId;
use crate::rule::{Rule, RuleInfo};
use crate::source::{contains, indent_of};
use crate::tree::ChartTree;

pub(super) const INFO: RuleInfo = RuleInfo {
    name: "unread-in-mode",
    severity: Severity::Warning,
    summary: "A value reaches the pod in one of a chart's modes, and not in another.",
    page: r"
A warning, with `--explore`, and only for your own charts. Two templates are modes if they make a Deployment, a DaemonSet
or a StatefulSet of the same name or under opposite conditions, and their pods take mostly the same values. A key that is named
for a mode, for storage or for the node is exempt, as is one of which the other mode has its own, or whose comment says that it is for one mode.

A user who changes the mode loses the setting. Use it in both templates.
",
    example: r"
$ --explore
# values.yaml
 kind: Deployment
 image: shop:1
 command: run
 folder: /srv
 priority: high
# templates/deployment.yaml
 {{- if eq .Values.kind `Deployment` }}
 apiVersion: apps/v1
 kind: Deployment
 metadata:
   name: shop
 spec:
   selector: {matchLabels: {app: shop}}
   template:
     metadata: {labels: {app: shop}}
     spec:
       priorityClassName: {{ .Values.priority }}
       containers:
         - name: shop
           image: {{ .Values.image }}
           command: [{{ .Values.command }}]
           workingDir: {{ .Values.folder }}
 {{- end }}
# templates/daemonset.yaml
 {{- if eq .Values.kind `DaemonSet` }}
 apiVersion: apps/v1
 kind: DaemonSet
 metadata:
   name: shop
 spec:
   selector: {matchLabels: {app: shop}}
   template:
     metadata: {labels: {app: shop}}
     spec:
+      priorityClassName: {{ .Values.priority }}
       containers:
         - name: shop
           image: {{ .Values.image }}
           command: [{{ .Values.command }}]
           workingDir: {{ .Values.folder }}
 {{- end }}
",
    ..RuleInfo::DEFAULTS
};

const KINDS: [&str; 3] = ["Deployment", "DaemonSet", "StatefulSet"];
/// A key with one of these words in its path is likely to be meant for one kind only.
#[rustfmt::skip]
const WORDS_OF_A_MODE: [&str; 12] = [
    "deployment", "daemon", "stateful", "persist", "storage", "claim", "emptydir", "volumepermissions", "host", "replica",
    "topologyspread", "affinity",
];

/// A template that makes one workload.
struct Workload<'f> {
    file: &'f FileReads,
    kind: &'static str,
    kind_at: usize,
    /// The line of the template that names it.
    name: &'f [u8],
    /// The first `if` of the template, if that is above the kind.
    condition: &'f str,
    /// The values that the pod's template prints, each with the first action that does.
    in_pod: BTreeMap<PathId, usize>,
}

impl<'f> Workload<'f> {
    fn of(file: &'f FileReads) -> Option<Workload<'f>> {
        let text = &file.source.text;
        let mut kinds = memmem::find_iter(text, "\nkind: ").map(|at| at + 1);
        let (Some(kind_at), None) = (kinds.next(), kinds.next()) else { return None };
        let written = text[line_at(text, kind_at)]["kind: ".len()..].trim_ascii();
        let kind = KINDS.into_iter().find(|kind| kind.as_bytes() == written)?;
        let name = text[line_at(text, memmem::find(text, b"\n  name: ")? + 1)].trim_ascii();
        let condition = str::from_utf8(&text[..kind_at]).ok()?.lines().find_map(|line| line.split_once("if "));
        let condition = condition.map_or("", |(_, rest)| rest.trim_end_matches([' ', '-', '}']));
        let pod = pod_template(text)?;
        // A checksum stands for another object, which has the values in either mode.
        let is_in_pod = |offset: usize| pod.contains(&offset) && !contains(&text[line_at(text, offset)], "sha256sum");
        let prints = file.prints.iter().rev().filter(|(offset, _)| is_in_pod(*offset));
        Some(Workload {
            file,
            kind,
            kind_at,
            name,
            condition,
            in_pod: prints.map(|&(offset, path)| (path, offset)).collect(),
        })
    }

    /// The condition without what tells the modes apart.
    fn switch(&self) -> String {
        let words = self.condition.split([' ', '(', ')', '"', '`']);
        words.filter(|word| !["not", "eq", "ne"].contains(word) && !KINDS.contains(word)).collect()
    }

    /// Whether the comment above a key says that it is for this mode: it has the mode's own switch, or its kind and "only".
    fn is_named_above(&self, key: &Span) -> bool {
        let letters = |text: &str| text.to_lowercase().replace(|c: char| !c.is_ascii_alphanumeric(), "");
        let above = String::from_utf8_lossy(&key.source.text[..line_at(&key.source.text, key.offset).start]);
        let comment =
            String::from_iter(above.lines().rev().take_while(|line| line.trim_start().starts_with('#')).map(letters));
        let switch = letters(self.condition.rsplit('.').next().unwrap_or_default());
        // A shorter switch is a word such as `enabled`, which any comment may have.
        switch.len() > "enabled".len() && comment.contains(&switch)
            || comment.contains("only") && comment.contains(&letters(self.kind))
    }

    /// The shortest start of a path that this template never names.
    fn lacks(&self, path: PathId, flow: &Flow) -> Option<PathId> {
        let FileReads { named, used, .. } = self.file;
        let mut starts = flow.paths.ancestors(path);
        let is_read = named.contains(&path) || starts.any(|start| used.contains(&start));
        let is_unnamed = |start: &PathId| *start != self.file.scope && !named.contains(start);
        flow.paths.ancestors(path).take_while(is_unnamed).last().filter(|_| !is_read)
    }
}

fn pod_template(text: &[u8]) -> Option<Range<usize>> {
    let start = line_at(text, memmem::find(text, b"\n  template:")? + 1).end;
    let is_within =
        |line: &&[u8]| indent_of(line) > 2 || !line.trim_ascii().first().is_some_and(u8::is_ascii_alphabetic);
    let lines = text[start..].split_inclusive(|byte| *byte == b'\n');
    Some(start..start + lines.take_while(is_within).map(<[u8]>::len).sum::<usize>())
}

pub(crate) fn find(flow: &Flow, tree: &ChartTree) -> Vec<Finding> {
    let workloads = Vec::from_iter(flow.files.iter().filter(|_| !flow.is_incomplete).filter_map(Workload::of));
    let mut groups = BTreeMap::<_, Vec<&Workload>>::new();
    for each in &workloads {
        for shared in [each.name.to_vec(), each.switch().into_bytes()] {
            groups.entry((each.file.scope, shared)).or_default().push(each);
        }
    }
    // A larger group shares a variable, or the switch of the whole chart.
    let modes = groups.values().filter(|modes| modes.len() <= KINDS.len());
    let pairs = modes.flat_map(|modes| modes.iter().flat_map(move |one| modes.iter().map(move |other| (*one, *other))));
    let are_modes = |(one, other): &(&Workload, &Workload)| {
        one.kind != other.kind && (one.name == other.name || one.condition != other.condition)
    };
    pairs.filter(are_modes).flat_map(|(one, other)| compare(one, other, flow, tree)).collect()
}

fn is_of_a_mode(path: &[Step]) -> bool {
    let has_word = |key: &str| WORDS_OF_A_MODE.iter().any(|word| key.to_lowercase().contains(word));
    path.iter().any(|step| matches!(step, Step::Key(key) if has_word(key)))
}

/// The values of one workload's pod that the other's template never reads.
fn compare(one: &Workload, other: &Workload, flow: &Flow, tree: &ChartTree) -> Vec<Finding> {
    // A value that the chart does not offer is a mistake in the template that reads it.
    let is_offered = |path: PathId| flow.paths.steps(path).is_none_or(|path| tree.defaults(&path).next().is_some());
    let offered = one.in_pod.iter().filter(|(path, _)| is_offered(**path));
    let lacked = Vec::from_iter(offered.filter_map(|(path, at)| Some((other.lacks(*path, flow)?, *at))));
    if 4 * lacked.len() > one.in_pod.len() {
        return Vec::new();
    }
    let finding = |(id, offset): (PathId, usize)| {
        let is_its_own =
            |own: &PathId| flow.paths.key(*own) == flow.paths.key(id) && is_of_a_mode(&flow.paths.pattern(*own));
        let path =
            flow.paths.steps(id).filter(|path| !is_of_a_mode(path) && !other.file.named.iter().any(is_its_own))?;
        let key =
            tree.owners(&path).find_map(|(chart, inner)| Some(chart.values.key_of(chart.values.entry(inner)?)))?;
        if one.is_named_above(&key) {
            return None;
        }
        let message = format!(
            "`{}` reaches the pod of the {}, but not that of the {} which takes its place",
            show_path(&path),
            one.kind,
            other.kind
        );
        let mut finding = Finding::new(Rule::UnreadInMode, &key, message, "use it in both templates");
        finding.relate(&one.file.source.at(offset), Role::Read);
        finding.relate(&other.file.source.at(other.kind_at), Role::Other);
        Some(finding)
    };
    lacked.into_iter().filter_map(finding).collect()
}

#[cfg(test)]
mod tests {
    use super::INFO;
    use crate::rule::Rule;
    use crate::testing::Example;

    #[test]
    fn only_a_key_that_is_meant_for_both_modes_counts() {
        let is_found = |chart: &str| Example::before(chart).check().iter().any(|each| each.rule == Rule::UnreadInMode);
        let renamed = INFO.example.replacen("   name: shop", "   name: agent", 1);
        assert!(is_found(INFO.example) && is_found(&renamed));
        assert!(!is_found(&renamed.replace("eq .Values.kind `DaemonSet`", ".Values.agent")));
        assert!(!is_found(&INFO.example.replace("priority", "deploymentPriority")));
        let with_comment = |text| INFO.example.replace(" priority: high", &format!(" # {text}\n priority: high"));
        assert!(is_found(&with_comment("The class.")) && !is_found(&with_comment("Only for a Deployment.")));
        let own_key = "       priorityClassName: {{ (.Values.daemonset).priority }}";
        assert!(!is_found(&INFO.example.replace("+      priorityClassName: {{ .Values.priority }}", own_key)));
    }
}
