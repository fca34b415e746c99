//! What counts as a change, and what is said of it.

use rutter_chart::{File, HelmVersion, LoadOptions, load};
use rutter_diff::{Concern, Diff, Format, Secrets, Side, report};
use rutter_engine::{Options, Renderer};
use rutter_value::{Data, DataMap, Text};

/// Compares two streams of manifests, of the versions 1.0.0 and 1.1.0 of a chart.
fn diff_with(old: &str, new: &str, secrets: Secrets) -> Diff {
    let renderers = ["1.0.0", "1.1.0"].map(|version| {
        let files = vec![File::new("Chart.yaml", format!("{{apiVersion: v2, name: c, version: {version}}}"))];
        Renderer::new(load::from_files(files, &LoadOptions::default()).unwrap(), HelmVersion::DEFAULT)
    });
    let (manifests, values, options) = ([old, new].map(Text::from), DataMap::default(), Options::default());
    let side = |at: usize| Side {
        manifests: &manifests[at],
        renderer: &renderers[at],
        values: &values,
        options: &options,
        has_crds: false,
    };
    Diff::new(Some(side(0)), Some(side(1)), secrets).unwrap()
}

fn text(old: &str, new: &str) -> String {
    report(&[diff_with(old, new, Secrets::Masked)], Format::Text)
}

fn object(kind: &str, rest: &str) -> String {
    format!("---\n{{apiVersion: v1, kind: {kind}, metadata: {{name: a}}, {rest}}}\n")
}

#[test]
fn order_layout_and_comments_are_no_change() {
    let spec = |spec| object("Thing", &format!("spec: {spec}"));
    for (old, new) in [
        (spec("{a: 1, b: x}"), "# note\nkind: Thing\napiVersion: v1\nmetadata:\n  name: a\n  namespace: default\nspec:\n  b: 'x'\n  a: 1.0\n".into()),
        (object("A", "") + &object("B", ""), object("B", "") + "---\n# empty\n" + &object("A", "")),
        (object("A", ""), "{kind: List, items: [{apiVersion: v1, kind: A, metadata: {name: a, labels: {}}}]}".into()),
        (spec("{env: [{name: a}, {name: b}]}"), spec("{env: [{name: b}, {name: a}], volumes: [], other: null}")),
        (spec("{m: [{name: a, mountPath: /a}, {name: a, mountPath: /b}]}"), spec("{m: [{name: a, mountPath: /b}, {name: a, mountPath: /a}]}")),
        (spec("{rules: [{verbs: [get, list]}, {verbs: [watch]}]}"), spec("{rules: [{verbs: [watch]}, {verbs: [list, get]}]}")),
        (object("Secret", "data: {a: YQ==}"), object("Secret", "stringData: {a: a}")),
    ] {
        assert_eq!(text(&old, &new), "No object changes.\n", "{new}");
    }
}

#[test]
fn each_change_is_named_by_its_path() {
    for (old, new, expected) in [
        (
            "{c: [{name: a, image: x}, {name: b}]}",
            "{c: [{name: b}, {name: a, image: z}]}",
            "  spec.c[name=a].image\n-   x\n+   z\n",
        ),
        ("{c: [{name: a}]}", "{c: [{name: b}]}", "  spec.c[name=b]\n+   name: b\n  spec.c[name=a]\n-   name: a\n"),
        ("{args: [a, b]}", "{args: [c, a, b]}", "  spec.args[0]\n+   c\n"),
        ("{args: [a, b]}", "{args: [b, a]}", "  spec.args[0]\n+   b\n  spec.args[1]\n-   b\n"),
        ("{verbs: [a, b]}", "{verbs: [b]}", "  spec.verbs[0]\n-   a\n"),
        (
            "{initContainers: [{name: a}, {name: b}]}",
            "{initContainers: [{name: b}, {name: a}]}",
            "  spec.initContainers[order]\n-   a, b\n+   b, a\n",
        ),
        ("{a.b/c: 1}", "{a.b/c: '1'}", "  spec[\"a.b/c\"]\n-   1\n+   \"1\"\n"),
        ("{}", "{emptyDir: {}}", "  spec.emptyDir\n+   {}\n"),
        (
            r#"{t: "1\n2\n3\n4\n5\n"}"#,
            r#"{t: "1\n2\n3\n4\n\e[2J\n"}"#,
            "  spec.t\n    3\n    4\n-   5\n+   \\u{1b}[2J\n",
        ),
        (r#"{t: "1\n2\n"}"#, r#"{t: "1\n2"}"#, "  spec.t\n    1\n-   2\n+   2 (no line break)\n"),
    ] {
        let printed = text(&object("Thing", &format!("spec: {old}")), &object("Thing", &format!("spec: {new}")));
        assert_eq!(printed, format!("1 object: 0 added, 1 changed, 0 deleted.\n\nThing a is changed\n{expected}"));
    }
}

#[test]
fn a_secrets_values_are_in_no_format() {
    // "hidden" in base64 is aGlkZGVu.
    let secret = object("Secret", "data: {kept: aGlkZGVu, changed: aGlkZGVu, gone: aGlkZGVu}");
    let changed = object(
        "Secret",
        "data: {kept: aGlkZGVu}, stringData: {changed: \"hidden\\nnow\", come: [hidden]}, immutable: true",
    );
    let odd = object("Secret", "data: hidden, stringData: [hidden]");
    let listed = format!("{{kind: List, items: [{}]}}", &secret[4..]);
    for (old, new) in [
        (&*secret, &*changed),
        (&changed, &secret),
        ("", &changed),
        (&secret, ""),
        (&secret, &odd),
        ("", &odd),
        ("", &listed),
    ] {
        for format in [Format::Text, Format::Coloured, Format::Markdown, Format::Json] {
            let masked = report(&[diff_with(old, new, Secrets::Masked)], format);
            assert!(masked.contains("(masked)") && !masked.contains("hidden") && !masked.contains("aGlk"), "{masked}");
            assert!(report(&[diff_with(old, new, Secrets::Shown)], format).contains("hidden"));
        }
    }
    let printed = text(&secret, &changed);
    assert!(
        ["data.changed", "data.come", "data.gone"].iter().all(|key| printed.contains(key)) && !printed.contains("kept")
    );
}

#[test]
fn version_labels_are_folded_into_one_line() {
    let labelled = |name: &str, version: &str, owner: &str| {
        let labels = format!("helm.sh/chart: my-db-{version}, release: {version}, chart: {owner}-{version}");
        format!("---\n{{kind: Thing, metadata: {{name: {name}, labels: {{{labels}}}}}}}\n")
    };
    let printed = text(
        &(labelled("a", "1.0.0", "x") + &labelled("b", "1.0.0", "x")),
        &(labelled("a", "1.1.0", "x") + &labelled("b", "1.1.0", "z")),
    );
    assert_eq!(
        printed,
        "2 objects: 0 added, 2 changed, 0 deleted.\n\
         Version labels change in 2 objects: chart x-1.0.0 -> x-1.1.0, helm.sh/chart my-db-1.0.0 -> my-db-1.1.0, release 1.0.0 -> 1.1.0.\n\n\
         Thing b is changed\n  metadata.labels.chart\n-   x-1.0.0\n+   z-1.1.0\n"
    );
}

#[test]
fn says_what_restarts_and_what_loses_data() {
    let pods = |kind, more: &str, version: &str| {
        object(kind, &format!("spec: {{{more} template: {{metadata: {{labels: {{chart: c-{version}}}}}}}}}"))
    };
    let changed = |kind, more| (pods(kind, more, "1.0.0"), pods(kind, more, "1.1.0"));
    let deleted = |text: String| (text, String::new());
    let annotated =
        |annotation: &str| format!("{{kind: Secret, metadata: {{name: a, annotations: {{{annotation}}}}}}}");
    for ((old, new), expected) in [
        (changed("Deployment", ""), Some("restart: Deployment a will restart its pods.")),
        (changed("Deployment", "replicas: 0,"), None),
        (changed("StatefulSet", "updateStrategy: {type: OnDelete},"), None),
        ((pods("Deployment", "", "1"), pods("Deployment", "replicas: 2,", "1")), None),
        (
            deleted(object("PersistentVolumeClaim", "")),
            Some("deletion: PersistentVolumeClaim a is deleted, and its data may go with it."),
        ),
        (
            deleted(pods("StatefulSet", "volumeClaimTemplates: [{}],", "1")),
            Some("deletion: StatefulSet a is deleted, and its volumes are left behind."),
        ),
        (deleted(pods("StatefulSet", "", "1")), None),
        (deleted(annotated("a: b")), Some("deletion: Secret a is deleted, with its keys.")),
        (deleted(annotated("helm.sh/resource-policy: keep")), None),
        (deleted(annotated("helm.sh/hook: pre-install")), None),
    ] {
        let printed = text(&old, &new);
        assert_eq!(
            printed.lines().find(|line| line.starts_with("restart:") || line.starts_with("deletion:")),
            expected,
            "{old}"
        );
    }
}

fn patched(data: &Data, patch: &Data) -> Data {
    let Data::Map(changes) = patch else { return patch.clone() };
    let mut fields = data.as_map().cloned().unwrap_or_default();
    for (key, change) in changes {
        let field = fields.entry(key.clone()).or_default();
        *field = patched(field, change);
    }
    Data::Map(fields)
}

#[test]
fn an_upgrade_is_said_to_be_refused_where_the_server_refuses_it() {
    let read = |text: &str| rutter_yaml::read(&text.into()).unwrap();
    let write = |data: &Data| String::from_utf8(rutter_yaml::write(&data.to_value()).unwrap()).unwrap();
    let mut wrong = Vec::new();
    for row in read(include_str!("upgrades.yaml")).as_list().unwrap() {
        let old = patched(row.get("object").unwrap(), &read("metadata: {name: a}"));
        for (list, is_refused) in [("refused", true), ("accepted", false)] {
            for patch in row.get_list(list) {
                let diff = diff_with(&write(&old), &write(&patched(&old, patch)), Secrets::Masked);
                if diff.has(Concern::Immutable) != is_refused {
                    wrong.push(format!("{list} for a {}:\n{}", old.get_string("kind"), write(patch)));
                }
            }
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.concat());
}

#[test]
fn a_definition_makes_a_field_immutable() {
    let definition = "apiVersion: apiextensions.k8s.io/v1\nkind: CustomResourceDefinition\nmetadata: {name: disks.a.test}\n\
        spec: {group: a.test, names: {kind: Disk}, versions: [{name: v1, served: true, schema: {openAPIV3Schema: {properties: {spec: \
        {properties: {zone: {x-kubernetes-validations: [{rule: self == oldSelf}]}}}}}}}]}\n---\n";
    let disk = |zone| {
        format!("{definition}{{apiVersion: a.test/v1, kind: Disk, metadata: {{name: a}}, spec: {{zone: {zone}}}}}")
    };
    let expected = "immutable: Disk a changes spec.zone, which cannot change, so the upgrade will be refused.\n";
    assert!(text(&disk("a"), &disk("b")).contains(expected), "{}", text(&disk("a"), &disk("b")));
}

#[test]
fn markdown_keeps_a_charts_text_as_text_and_fits_a_comment() {
    let hostile = "{kind: Secret, metadata: {name: '`@all</code>', annotations: {a: \"x\\n```\\n# y\\n\"}}}";
    let printed = report(&[diff_with(hostile, "", Secrets::Masked)], Format::Markdown);
    assert!(printed.contains("- **deletion**: `` Secret `@all</code> is deleted, with its keys. ``"), "{printed}");
    assert!(printed.contains("<code>Secret `@all&lt;/code&gt; is deleted</code></summary>\n\n````diff\n"), "{printed}");
    let large: String =
        (0..100).map(|number| object(&format!("K{number}"), &format!("a: {}", "x".repeat(1000)))).collect();
    let printed = report(&[diff_with("", &large, Secrets::Masked)], Format::Markdown);
    assert!(
        printed.len() < 65_536 && printed.contains("leaves out the diff of 48 objects"),
        "{}",
        &printed[printed.len() - 200..]
    );
}

/// Programs read this, so a field may be added but none may change.
#[test]
fn the_json_report_keeps_its_form() {
    let diff = diff_with(&object("Secret", "type: a"), &object("Secret", "type: b"), Secrets::Masked);
    let parse = |text: &str| serde_json::from_str::<serde_json::Value>(text).unwrap();
    assert_eq!(parse(&report(&[diff], Format::Json)), parse(include_str!("report-1.json")));
}
