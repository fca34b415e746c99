//! Gathers the strings that reports must mask.

use rutter_kube::secrets;
use rutter_report::Secrets;
use rutter_value::Data;

use crate::document::Documents;
use crate::source::contains;

/// The values of the Secrets among some documents, and the user's values that went into those.
pub(crate) fn of_documents(documents: &Documents) -> Secrets {
    let valid =
        documents.valid.iter().filter(|document| !document.file.is_reused() && contains(&document.text, "Secret"));
    let valid = valid.map(|document| (document.file, document.base, secrets::find_in(&document.root)));
    let invalid = documents.invalid.iter().map(|(raw, _)| (raw.file, raw.base, secrets::find(&raw.text)));
    let mut all = Secrets::default();
    for (file, base, values) in valid.chain(invalid) {
        values.iter().for_each(|value| value.add_to(&mut all));
        file.needs_trace.update(|needs| needs || !values.is_empty());
        let Some((map, frame)) = file.map.filter(|(map, _)| !map.values.as_map().is_empty() && !map.values.is_explored)
        else {
            continue;
        };
        let paths = map
            .trace
            .values_printed_in(frame, values.iter().map(|value| base + value.span.start..base + value.span.end));
        let given = |path: &Vec<_>| map.values.get(path).or_else(|| map.values.get(map.tree.unscoped(path)));
        let mut pending: Vec<&Data> = paths.iter().filter(|path| !path.is_empty()).filter_map(given).collect();
        while let Some(data) = pending.pop() {
            match data {
                Data::Str(text) => all.add(&text.to_str()),
                Data::Int(number) => all.add(&number.to_string()),
                Data::Float(number) => all.add(&number.to_string()),
                Data::List(items) => pending.extend(items),
                Data::Map(entries) => pending.extend(entries.values()),
                Data::Null | Data::Bool(_) => {}
            }
        }
    }
    all
}

#[cfg(test)]
mod tests {
    use crate::testing::Example;

    const SECRET: &str =
        "# templates/secret.yaml\n apiVersion: v1\n kind: Secret\n metadata: {name: a}\n stringData:\n";
    const IN_CI: &str = "{{- if ne .Values.key \"a\" }}";
    const COPY: &str =
        "# templates/copy.yaml\n apiVersion: v1\n kind: ConfigMap\n metadata:\n   name: {{ .Values.key }}\n";

    #[test]
    fn findings_show_a_secret_only_on_request() {
        let list = "# templates/list.yaml\n apiVersion: v1\n kind: List\n items:\n   \
            - {apiVersion: v1, kind: Secret, metadata: {name: a}, data: {a: {{ b64enc .Values.key }} }}\n";
        let table = [
            ("s3cr", format!("{SECRET}   a: {{{{ .Values.key }}}}\n {IN_CI}\n  b: c\n {{{{- end }}}}")),
            ("PEAR_PEAR", format!("{SECRET}   a: {{{{ .Values.key }}}}\n{COPY}")),
            ("PEAR_PEAR", format!("{list}{COPY}")),
            ("PEAR_PEAR", format!("{SECRET}   url: db://{{{{ .Values.key }}}}@db\n{COPY}")),
            (
                "PEAR_PEAR",
                format!(
                    "{SECRET}   a: {{{{ .Values.key }}}}\n# templates/b.yaml\n {IN_CI}{{{{ fail .Values.key }}}}{{{{ end }}}}"
                ),
            ),
            ("4711", format!("{SECRET}   {{{{- pick .Values \"key\" | toYaml | nindent 2 }}}}")),
        ];
        for (secret, chart) in table {
            let values = format!("# values.yaml\n key: a\n# ci/a-values.yaml\n key: {secret}\n");
            let shows = |flags: &str| {
                format!("{:?}", Example::before(&format!("{flags}{values}{chart}")).check()).contains(secret)
            };
            assert!(!shows("") && shows("$ --show-secrets\n"), "{chart}");
            // A witness repeats the values of a file in ci/, where a short one cannot be told from other words.
            assert!(secret.len() < 8 || !shows("$ --explore\n"), "{chart}");
        }
    }
}
