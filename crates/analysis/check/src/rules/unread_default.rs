use rustc_hash::FxHashSet;
use rutter_report::Severity;
use rutter_value::{Data, Text};
use rutter_yaml::{Step, show_path};

use crate::finding::Finding;
use crate::flow::Flow;
use crate::flow::paths::{PathId, Paths};
use crate::outline::Template;
use crate::rule::{Rule, RuleInfo};
use crate::source::contains;
use crate::tree::{ChartInTree, ChartTree};
use crate::values::usage::fields_in_strings;

pub(super) const INFO: RuleInfo = RuleInfo {
    name: "unread-default",
    severity: Severity::Warning,
    summary: "values.yaml offers a key that no template can read.",
    page: r"
A warning, with `--explore`, and only for your own charts. Reads are followed through every branch, helper, variable,
`dict`, `merge` and `deepCopy`. A key counts as read if a map around it is printed, if a string in the values or in a file
names it for `tpl`, or if it holds a YAML anchor.

A user who sets the key sees no effect. Use it in a template, or remove it.
",
    example: r#"
$ --explore
# values.yaml
 retries: 20
# templates/config.yaml
 apiVersion: v1
 kind: ConfigMap
 metadata: {name: shop}
 data:
-  retries: "20"
+  retries: {{ .Values.retries | quote }}
"#,
    ..RuleInfo::DEFAULTS
};

const MAX_DEPTH: usize = 32;

struct Search<'a> {
    flow: &'a Flow,
    tree: &'a ChartTree<'a>,
    /// The keys that may be read in a way that the analysis does not follow.
    words: FxHashSet<&'a [u8]>,
    /// The values that Helm itself reads, for the conditions and imports of dependencies.
    read_by_helm: Vec<Vec<Step>>,
    findings: Vec<Finding>,
}

pub(crate) fn find<'a>(flow: &'a Flow, tree: &'a ChartTree<'a>, templates: &'a [Template<'a>]) -> Vec<Finding> {
    let root = tree.root();
    let not_checked = |span, reason: &str| {
        vec![Finding::new(
            Rule::NotChecked,
            span,
            format!("values.yaml was not searched for unread keys, since {reason}"),
            "nothing, if it is meant so",
        )]
    };
    if flow.is_incomplete {
        return not_checked(&root.values.at(0), "the templates are too large to follow");
    }
    if let Some(span) = flow.whole_values_use.as_ref().filter(|_| flow.paths.is_read_whole(Paths::ROOT)) {
        return not_checked(span, "this action uses all values at once");
    }
    let mut words: FxHashSet<&[u8]> = fields_in_strings(tree).collect();
    let strings = || templates.iter().flat_map(|template| &template.outline.strings);
    let words_of = |text: &'a [u8]| text.split(|byte| !byte.is_ascii_alphanumeric() && !b"_-".contains(byte));
    words.extend(strings().filter(|text| contains(text, "{{")).flat_map(|text| words_of(text)));
    if flow.has_computed_keys {
        words.extend(strings().filter(|text| !text.contains(&b' ')).flat_map(|text| words_of(text)));
    }
    let mut read_by_helm = Vec::from_iter(tree.conditions().flat_map(|(_, paths)| paths));
    for chart in &tree.charts {
        // A parent's condition and its `import-values` read these.
        read_by_helm.extend(["enabled", "exports", "tags"].map(|key| [&chart.scope[..], &[Step::key(key)]].concat()));
    }
    let mut search = Search { flow, tree, words, read_by_helm, findings: Vec::new() };
    let mut folders = FxHashSet::default();
    for chart in tree.charts.iter().filter(|chart| chart.is_own(tree) && !chart.loaded.is_library()) {
        let is_imported = !chart.scope.is_empty()
            && tree.charts.iter().any(|each| {
                each.loaded.metadata.dependencies.iter().flatten().any(|each| each.import_values.is_some())
            });
        let keys = chart
            .scope
            .iter()
            .filter_map(|step| if let Step::Key(key) = step { Some(Text::from(key.as_str())) } else { None });
        let scope = keys.fold(vec![Paths::ROOT], |outer, key| flow.paths.matching(&outer, Some(&key)));
        if !is_imported && folders.insert(&chart.folder) {
            search.walk(chart, &chart.loaded.values, &mut Vec::new(), &scope);
        }
    }
    search.findings
}

impl Search<'_> {
    /// `path` is within the chart's own values. `readers` are the paths in templates that match it.
    fn walk(&mut self, chart: &ChartInTree, data: &Data, path: &mut Vec<Step>, readers: &[PathId]) {
        let paths = &self.flow.paths;
        if path.len() > MAX_DEPTH
            || readers.iter().any(|reader| paths.ancestors(*reader).any(|each| paths.is_read_whole(each)))
        {
            return;
        }
        if let Some(first) = data.as_list().and_then(<[Data]>::first) {
            path.push(Step::Index(0));
            self.walk(chart, first, path, &paths.matching(readers, None));
            path.pop();
        }
        let mut unread = Vec::new();
        for (key, value) in data.as_map().into_iter().flatten() {
            let is_global = path.is_empty() && key == "global";
            let readers = paths.matching(if is_global { &[Paths::ROOT] } else { readers }, Some(key));
            path.push(Step::key(key.to_str()));
            let full = [&chart.scope[..], path].concat();
            let entry = chart.values.entry(path);
            let span = entry.map(|entry| chart.values.key_of(entry));
            let is_exempt = self.words.contains(key.as_bytes())
                || self.tree.charts.iter().any(|each| each.scope == full)
                || self.read_by_helm.contains(&full)
                || span.as_ref().is_some_and(|span| contains(span.line(), ": &"));
            let holds_exempt = || {
                self.read_by_helm.iter().any(|each| each.starts_with(&full))
                    || entry.is_some_and(|entry| contains(&chart.values.text[entry.value.span.clone()], ": &"))
            };
            if is_exempt {
            } else if !readers.is_empty() || is_global || holds_exempt() {
                self.walk(chart, value, path, &readers);
            } else {
                unread.extend(span.map(|span| (span, key.to_string())));
            }
            path.pop();
        }
        unread.sort_by_key(|(span, _)| span.offset);
        for (span, key) in &unread {
            let message = format!(
                "no template reads `{}`, so setting it has no effect",
                show_path(&[path, &[Step::key(key)][..]].concat())
            );
            self.findings.push(Finding::new(Rule::UnreadDefault, span, message, "use it in a template, or remove it"));
        }
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn reads_are_followed_through_helpers_copies_and_keys() {
        crate::testing::assert_explored(&[
            ("unread-default", "a: {b: x, c: y}", "  a: {{ (deepCopy .Values).a.b }}"),
            ("unread-default", "a: {b: x, c: z}\nd: {}", "  a: {{ (merge (dict) .Values.d .Values.a).b }}"),
            (
                "unread-default",
                "a: {b: x, c: z}",
                "{{ define \"b\" }}{{ .own.b }}{{ end }}\n  a: {{ include \"b\" (dict \"own\" .Values.a) }}",
            ),
            ("unread-default", "a: [{b: x, c: z}]", "  a: {{ range .Values.a }}{{ .b }}{{ end }}"),
            ("", "a: {b: x, c: z}", "{{- toYaml .Values.a | nindent 2 }}"),
            (
                "",
                "a: {b: x}\nc: {b: z}",
                "{{- range list \"a\" \"c\" }}\n  {{ . }}: {{ (index $.Values .).b }}\n{{- end }}",
            ),
            ("", "a: \"x{{ .Values.b }}\"\nb: z", "  a: {{ tpl .Values.a . }}"),
            ("", "a: &same x\nb: *same", "  a: {{ .Values.b }}"),
            ("", "a: x\nb: z", "  a: {{ toJson .Values | quote }}"),
        ]);
    }
}
