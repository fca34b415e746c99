//! What counts as a change, and what is said of it.

use rutter_chart::HelmVersion;
use rutter_diff::{Concern, Diff, Format, Secrets, report};
use rutter_value::{Data, Text};

fn diff_with(old: &str, new: &str, secrets: Secrets) -> Diff {
    Diff::of_manifests([old, new].map(Text::from).each_ref(), "default", HelmVersion::DEFAULT, secrets).unwrap()
}

fn text(old: &str, new: &str) -> String {
    report(&[diff_with(old, new, Secrets::Masked)], Format::Text)
}

fn object(kind: &str, rest: &str) -> String {
    format!("---\n{{apiVersion: v1, kind: {kind}, metadata: {{name: a}}, {rest}}}\n")
}

fn deployment(container: &str) -> String {
    let spec = format!("{{template: {{spec: {{containers: [{{name: a, image: 'a:1', {container}}}]}}}}}}");
    format!("{{apiVersion: apps/v1, kind: Deployment, metadata: {{name: a}}, spec: {spec}}}")
}

/// A custom resource, with a definition that has these properties in its `spec`.
fn defined(properties: &str, spec: &str) -> String {
    format!(
        "{{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {{name: disks.a.test}}, spec: \
        {{group: a.test, names: {{kind: Disk}}, versions: [{{name: v1, served: true, schema: {{openAPIV3Schema: \
        {{properties: {{spec: {{properties: {properties}}}}}}}}}}}]}}}}\n---\n\
        {{apiVersion: a.test/v1, kind: Disk, metadata: {{name: a}}, spec: {spec}}}"
    )
}

#[test]
fn what_the_server_stores_alike_is_no_change() {
    let spec = |spec| object("Thing", &format!("spec: {spec}"));
    let disk = |spec| defined("{size: {default: 1}, zone: {}}", spec);
    let block = |data| format!("apiVersion: v1\nkind: ConfigMap\ndata:\n{data}");
    for (old, new) in [
        (spec("{a: 1, b: x}"), "# note\nkind: Thing\napiVersion: v1\nmetadata:\n  name: a\n  namespace: default\nspec:\n  b: 'x'\n  a: 1.0\n".into()),
        (object("A", "") + &object("B", ""), object("B", "") + "---\n# empty\n" + &object("A", "")),
        (object("A", ""), "{kind: List, items: [{apiVersion: v1, kind: A, metadata: {name: a, labels: {}}}]}".into()),
        (object("Secret", "data: {a: YQ==}"), object("Secret", "stringData: {a: a}, type: Opaque")),
        (deployment(""), deployment("env: [], args: null, resources: {limits: {}}, tty: false, workingDir: ''")),
        (deployment(""), deployment("imagePullPolicy: IfNotPresent, terminationMessagePolicy: File")),
        (deployment("resources: {limits: {cpu: 1000m, memory: 1Gi}}"), deployment("resources: {limits: {cpu: 1, memory: 1024Mi}}")),
        (disk("{}"), disk("{size: 1, zone: null}")),
        (block("  a: |\n    x\n  b: z\n"), block("  b: z\n  a: |\n    x\n")),
    ] {
        assert_eq!(text(&old, &new), "No object changes.\n", "{new}");
    }
}

#[test]
fn anything_else_is_a_change() {
    let spec = |spec| object("Thing", &format!("spec: {spec}"));
    let block = |style| format!("apiVersion: v1\nkind: ConfigMap\ndata:\n  a: {style}\n    x\n");
    for (old, new) in [
        (deployment("env: [{name: A}, {name: B}]"), deployment("env: [{name: B}, {name: A}]")),
        (deployment(""), deployment("imagePullPolicy: Always")),
        (deployment(""), deployment("securityContext: {}")),
        (deployment("securityContext: {}"), deployment("securityContext: {allowPrivilegeEscalation: false}")),
        (deployment("resources: {limits: {memory: 1Ki}}"), deployment("resources: {limits: {memory: 1024}}")),
        (spec("{ingress: [{action: Deny}, {action: Allow}]}"), spec("{ingress: [{action: Allow}, {action: Deny}]}")),
        (spec("{}"), spec("{items: []}")),
        (spec("{}"), spec("{resources: {}}")),
        (spec("{}"), spec("{a: null}")),
        (spec("[a]"), spec("[a, null]")),
        (spec("9007199254740993"), spec("9007199254740992.0")),
        (spec("18446744073709551615"), spec("18446744073709551614")),
        (spec("!!binary /w=="), spec("!!binary /g==")),
        (object("ConfigMap", "data: {a: b}"), object("ConfigMap", "data: {a: b, c: null}")),
        (object("Secret", "data: {a: a!}"), object("Secret", "stringData: {a: a!}")),
        (object("Secret", "data: {a: /w==}"), object("Secret", "stringData: {a: /w==}")),
        (defined("{zone: {nullable: true}}", "{}"), defined("{zone: {nullable: true}}", "{zone: null}")),
        (block("|"), block("|-")),
    ] {
        for (old, new) in [(&old, &new), (&new, &old)] {
            let printed = text(old, new);
            assert!(
                printed.contains("1 changed") && (printed.contains("\n+ ") || printed.contains("\n- ")),
                "{new}: {printed}"
            );
        }
    }
}

#[test]
fn a_map_that_loses_its_last_default_is_a_change() {
    let set = |update| {
        format!(
            "{{apiVersion: apps/v1, kind: StatefulSet, spec: {{updateStrategy: {{type: RollingUpdate, rollingUpdate: {update}}}}}}}"
        )
    };
    assert!(text(&set("{partition: null}"), &set("{}")).contains("spec.updateStrategy.rollingUpdate"));
}

#[test]
fn a_deep_change_is_found() {
    let nested = |value| object("Thing", &format!("spec: {}{value}{}", "[".repeat(9000), "]".repeat(9000)));
    assert!(text(&nested(1), &nested(2)).ends_with("[0]\n-   1\n+   2\n"));
}

#[test]
fn a_very_long_line_is_shown_from_its_difference() {
    let long = |value| object("Thing", &format!("spec: {0}{value}{0}", "x".repeat(50_000)));
    let printed = text(&long("OLD"), &long("NEW"));
    assert!(printed.contains("xOLDx") && printed.contains("xNEWx") && printed.len() < 5000, "{printed}");
}

#[test]
fn a_secrets_value_is_masked_wherever_it_is_copied() {
    let release = |password: &str, note| {
        let nested = format!("{{kind: Secret, stringData: {{pin: p{}}}}}", &password[..3]);
        let copies = format!(
            "{{url: 'db://{password}@a', file: \"a: {note}\\nb\\nc\\nd\\ne\\nf: {password}\\n\", '{password}': 1, in: [{nested}]}}"
        );
        object("Secret", &format!("stringData: {{a: {password}}}")) + &object("Thing", &format!("spec: {copies}"))
    };
    let (old, new) = (release("plum-plum-1", 1), release("pear-pear-2", 2));
    for format in [Format::Text, Format::Markdown, Format::Json] {
        for old in [&old, ""] {
            let printed = report(&[diff_with(old, &new, Secrets::Masked)], format);
            assert!(
                !printed.contains("plu") && !printed.contains("pea") && printed.contains("db://********@a"),
                "{printed}"
            );
        }
    }
    assert!(text(&old, &new).contains("-   f: ********\n+   f: ********\n"), "{}", text(&old, &new));
}

#[test]
fn a_kept_object_is_not_deleted() {
    let kept = "{kind: Namespace, metadata: {name: a, annotations: {helm.sh/resource-policy: keep}}}";
    let expected = "1 object: 0 added, 0 changed, 0 deleted, 1 kept.\n\nNamespace a leaves the release, and is kept in the cluster\n";
    assert_eq!(text(kept, ""), expected);
}

#[test]
fn each_change_is_named_by_its_path() {
    for (old, new, expected) in [
        (
            "{c: [{name: a, image: x}, {name: b}]}",
            "{c: [{name: b}, {name: a, image: z}]}",
            "  spec.c[order]\n-   a, b\n+   b, a\n  spec.c[name=a].image\n-   x\n+   z\n",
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
    assert!(["data.changed", "come", "data.gone"].iter().all(|key| printed.contains(key)) && !printed.contains("kept"));
}

#[test]
fn version_labels_are_folded_into_one_line() {
    let labelled = |name: &str, version: &str, owner: &str| {
        let labels = format!("helm.sh/chart: my-db-{version}, chart: {owner}-{version}");
        format!("---\n{{kind: Thing, metadata: {{name: {name}, labels: {{{labels}}}}}}}\n")
    };
    let printed = text(
        &(labelled("a", "1.0.0", "x") + &labelled("b", "1.0.0", "x")),
        &(labelled("a", "1.1.0", "x") + &labelled("b", "1.1.0", "z")),
    );
    assert_eq!(
        printed,
        "2 objects: 0 added, 2 changed, 0 deleted.\n\
         Version labels change in 2 objects: chart x-1.0.0 -> x-1.1.0, helm.sh/chart my-db-1.0.0 -> my-db-1.1.0.\n\n\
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
        ((deployment("resources: {limits: {memory: 1Ki}}"), deployment("resources: {limits: {memory: 1024}}")), None),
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
        let earlier = fields.shift_remove(key).unwrap_or_default();
        if *change != Data::Null {
            fields.insert(key.clone(), patched(&earlier, change));
        }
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
    let disk =
        |zone| defined("{zone: {x-kubernetes-validations: [{rule: self == oldSelf}]}}", &format!("{{zone: {zone}}}"));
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
        printed.len() < 65_536 && printed.contains("objects. The text format has all"),
        "{}",
        &printed[printed.len() - 200..]
    );
}

/// Programs read this, so a field may be added but none may change.
#[test]
fn the_json_report_keeps_its_form() {
    let diff = diff_with(&object("Secret", "type: a"), &object("Secret", "type: b"), Secrets::Masked);
    let parse = |text: &str| serde_json::from_str::<serde_json::Value>(text).unwrap();
    assert_eq!(
        parse(&report(&[diff], Format::Json)),
        parse(&include_str!("report-1.json").replace("release-name", ""))
    );
}

#[test]
fn a_comment_fits_however_many_releases_change_or_fail() {
    let release = |number: usize| {
        let secret = format!("{{kind: Secret, metadata: {{name: s{number}{}}}}}", "\u{202e}".repeat(100));
        let mut diff = match number % 3 {
            0 => Diff::failed("a", "b", "\u{1b}".repeat(5000)),
            _ => diff_with(&secret, &object("Thing", &format!("a: {number}")), Secrets::Masked),
        };
        diff.chart = Some(format!("chart-{number}"));
        diff.shrink_for(Format::Markdown);
        diff
    };
    let printed = report(&Vec::from_iter((0..900).map(release)), Format::Markdown);
    assert!(printed.starts_with("600 of 900 releases would change, and 300 could not be compared.\n\n- **deletion**"));
    assert!(printed.len() <= 65_536 && printed.ends_with("The text format has all.\n"), "{}", printed.len());
}
