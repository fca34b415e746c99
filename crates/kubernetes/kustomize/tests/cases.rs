//! Each file in `cases/` is a folder in the txtar format. Its `expected.yaml` is what `kustomize build` 5.8.1 printed for it.

use std::fs;
use std::path::Path;

use rutter_files::Files;
use rutter_kustomize::Builder;
use rutter_manifest::{Dialect, Error, Node, Place, read};
use rutter_report::SourceFile;

fn build(archive: &str) -> (Result<Vec<Node>, Error>, tempfile::TempDir) {
    let folder = tempfile::tempdir().unwrap();
    for file in format!("\n{archive}").split("\n-- ").skip(1) {
        let (name, contents) = file.split_once(" --\n").unwrap();
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, format!("{contents}\n")).unwrap();
    }
    let files = Files::of_user().in_folder(folder.path());
    let builder = Builder::new(&files, None);
    let kustomization = builder.read_kustomization("kustomization.yaml".as_ref(), &Node::null(&Place::of_stand_in()));
    (kustomization.and_then(|it| builder.build(&it, Path::new("."), Vec::new())), folder)
}

#[test]
fn objects_and_their_order_are_those_of_kustomize() {
    let cases = Vec::from_iter(fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cases")).unwrap());
    assert!(cases.len() >= 6);
    for path in cases.into_iter().map(|case| case.unwrap().path()) {
        let (built, folder) = build(&fs::read_to_string(&path).unwrap());
        let expected = SourceFile::new("expected", fs::read(folder.path().join("expected.yaml")).unwrap().into());
        let [built, expected] = [built, read(&expected, Dialect::Kubernetes)].map(|objects| {
            let texts = objects.unwrap().into_iter().map(|object| rutter_manifest::to_yaml(&object).unwrap());
            String::from_utf8(Vec::from_iter(texts).join(&b"---\n"[..])).unwrap()
        });
        assert!(built == expected, "{}:\n{built}\nbut expected:\n{expected}", path.display());
    }
}

#[test]
fn errors_name_the_line_and_the_cause() {
    let object = "-- a.yaml --\napiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}";
    for (kustomization, expected) in [
        ("resources: [a.yaml]\nvars: [{name: A}]", "kustomization.yaml:2: rutter does not build `vars`"),
        ("resources:\n- https://git.test/base", "kustomization.yaml:2: rutter does not build the remote resource"),
        (
            "resouces: [a.yaml]",
            "kustomization.yaml:1: a kustomization has no key `resouces`; did you mean `resources`?",
        ),
        ("resources: a.yaml", "kustomization.yaml:1: `resources` must be a list"),
        ("resources: [a.yaml, a.yaml]", "a.yaml:1: ConfigMap a is in the build twice"),
        ("resources: [.]", "kustomization.yaml:1: . includes itself"),
        ("patches:\n- path: a.yaml", "a.yaml:1: the patch is for ConfigMap a, which is not in the build"),
        (
            "resources: [a.yaml]\npatches:\n- target: {name: a}\n  patch: |\n    - {op: test, path: /kind, value: ConfigMap}\n    - {op: remove, path: /data}",
            "kustomization.yaml:6: cannot remove /data in ConfigMap a: it is not there",
        ),
    ] {
        let error = build(&format!("-- kustomization.yaml --\n{kustomization}\n{object}")).0.unwrap_err().to_string();
        assert!(error.starts_with(expected), "{error}");
    }
}

#[test]
fn a_patch_that_doubles_an_object_meets_a_limit() {
    let copies = String::from_iter((0..60).map(|key| format!("    - {{op: copy, from: /data, path: /data/k{key}}}\n")));
    let archive = format!(
        "-- kustomization.yaml --\nresources: [a.yaml]\npatches:\n- target: {{name: a}}\n  patch: |\n{copies}\
         -- a.yaml --\napiVersion: v1\nkind: ConfigMap\nmetadata: {{name: a}}\ndata: {{text: {}}}",
        "x".repeat(100_000)
    );
    assert!(build(&archive).0.unwrap_err().message.contains("exceeds the limit of 512 MiB"));
}
