//! Archives, locks, indexes and staged files. The expected texts and digests are Helm 4.2.0's.

use std::io::Read;
use std::time::{Duration, SystemTime};

use rutter_chart::{Chart, File, HelmVersion, LoadOptions, load};
use rutter_package::{Index, IndexFormat, Lock, archive};

const HELM: &HelmVersion = HelmVersion::DEFAULT;
const EPOCH: SystemTime = SystemTime::UNIX_EPOCH;
const CHART: (&str, &str) = ("Chart.yaml", "{apiVersion: v2, name: c, version: 1.0.0}");

fn chart(files: &[(&str, &str)]) -> Chart {
    let files = files.iter().map(|(name, text)| File::new(*name, *text)).collect();
    load::from_files(files, &LoadOptions::default()).unwrap()
}

/// The names and texts in the chart's archive, in its order.
fn packed(files: &[(&str, &str)]) -> Vec<(String, String)> {
    let bytes = archive::pack(&chart(files), HELM, Some(EPOCH)).unwrap();
    let mut tar = tar::Archive::new(flate2::read::GzDecoder::new(&bytes[..]));
    let read = |mut entry: tar::Entry<_>| {
        let mut text = String::new();
        entry.read_to_string(&mut text).unwrap();
        (entry.path().unwrap().display().to_string(), text)
    };
    tar.entries().unwrap().map(Result::unwrap).map(read).collect()
}

fn index(entries: &str) -> Index {
    Index::read(&format!("apiVersion: v1\nentries:\n  c: [{entries}]").as_str().into(), HELM).unwrap()
}

#[test]
fn an_archive_has_helms_order_of_files() {
    let subchart = ("charts/folder/Chart.yaml", "{apiVersion: v2, name: sub, version: 1.0.0}");
    let table: [(&[_], &[_]); 2] = [
        (
            &[("README.md", ""), ("templates/a.yaml", ""), ("values.schema.json", "{}"), ("values.yaml", ""), CHART],
            &["c/Chart.yaml", "c/values.yaml", "c/values.schema.json", "c/templates/a.yaml", "c/README.md"],
        ),
        (&[CHART, subchart, ("z", "")], &["c/Chart.yaml", "c/z", "c/charts/sub/Chart.yaml"]),
    ];
    for (files, expected) in table {
        assert_eq!(packed(files).into_iter().map(|(name, _)| name).collect::<Vec<_>>(), expected);
    }
}

#[test]
fn chart_yaml_is_written_anew() {
    for (written, expected) in [
        ("# note\nversion: 1.0.0\nname: c\napiVersion: v2\nunknown: 1", "apiVersion: v2\nname: c\nversion: 1.0.0\n"),
        (
            "{name: c, version: 1.0.0, appVersion: '1.0'}",
            "apiVersion: v1\nappVersion: \"1.0\"\nname: c\nversion: 1.0.0\n",
        ),
    ] {
        assert_eq!(packed(&[("Chart.yaml", written)])[0].1, expected);
    }
}

#[test]
fn only_the_fixed_time_changes_an_archive() {
    let pack = |seconds| archive::pack(&chart(&[CHART]), HELM, Some(EPOCH + Duration::from_secs(seconds))).unwrap();
    assert_eq!(pack(1), pack(1));
    assert_ne!(pack(1), pack(2));
}

#[test]
fn newer_releases_mend_the_gzip_header_and_date_the_lock() {
    let lock = ("Chart.lock", "generated: '2020-01-01T00:00:00Z'");
    for (release, extra, generated) in [
        ("4.2.0", &b"+aHR"[..], "2020-01-01"),
        ("4.2.4", b"rr\x28\0", "2020-01-01"),
        ("4.3.2", b"rr\x28\0", "1970-01-01"),
    ] {
        let bytes = archive::pack(&chart(&[CHART, lock]), HelmVersion::find(release).unwrap().0, Some(EPOCH)).unwrap();
        let mut gzip = flate2::read::GzDecoder::new(&bytes[..]);
        let mut unpacked = Vec::new();
        gzip.read_to_end(&mut unpacked).unwrap();
        assert!(gzip.header().unwrap().extra().unwrap().starts_with(extra), "{release}");
        assert!(String::from_utf8_lossy(&unpacked).contains(&format!("generated: \"{generated}T")), "{release}");
    }
}

#[test]
fn a_lock_is_for_the_dependencies_that_it_was_made_for() {
    let dependencies = |fields: &str| {
        let written = format!("{{apiVersion: v2, name: c, version: 1.0.0, dependencies: [{{name: db, {fields}}}]}}");
        chart(&[("Chart.yaml", &written)]).metadata.dependencies.unwrap()
    };
    let wanted = "version: ^1, repository: 'file://../db'";
    let lock =
        Lock::new(&dependencies(wanted), dependencies("version: 1.2.0, repository: 'file://../db'"), EPOCH).unwrap();
    assert_eq!(lock.digest, "sha256:df0bb46d012f713acec0deef06676e0bfdad5ff355be2e8a4a427670ef8df0d3");
    for (fields, expected) in [
        (wanted, true),
        ("version: ^2, repository: 'file://../db'", false),
        ("version: ^1, repository: 'file://../db', alias: other", false),
    ] {
        assert_eq!(lock.is_for(&dependencies(fields)), expected, "{fields}");
    }
}

#[test]
fn an_index_finds_the_exact_version_or_the_newest_in_range() {
    let versions = ["1.0.0", "1.10.0", "1.2.0+b", "1.2.0+a", "2.0.0-rc.1", "bad"];
    let index = index(&versions.map(|version| format!("{{name: c, version: {version}}}")).join(", "));
    for (wanted, expected) in [
        ("", Some("1.10.0")),
        ("~1.0", Some("1.0.0")),
        ("1.2.0+a", Some("1.2.0+a")),
        (">0.0.0-0", Some("2.0.0-rc.1")),
        ("3", None),
    ] {
        assert_eq!(index.find("c", wanted).ok().map(|entry| entry.metadata.version).as_deref(), expected, "{wanted}");
    }
}

#[test]
fn an_entry_may_repeat_a_dependency_but_have_no_other_problem() {
    for (fields, is_valid) in [
        ("dependencies: [{name: a}, {name: a}]", true),
        ("dependencies: [{name: a, alias: 'b c'}, {name: a}, {name: a}]", false),
        ("type: other", false),
    ] {
        let index = index(&format!("{{name: c, version: 1.0.0, {fields}}}"));
        assert_eq!(index.entries().next().unwrap().is_ok(), is_valid, "{fields}");
    }
}

#[test]
fn a_merge_prefers_new_entries_and_keeps_the_fields_of_old_ones() {
    let entries = |text| index(text).entries().map(Result::unwrap).collect();
    let new = entries("{name: c, version: 1.0.0, urls: [new]}");
    let old = entries(
        "{name: c, version: 1.0.0, urls: [old]}, \
         {name: c, version: 2.0.0, urls: [a], checksum: b, engine: gotpl, tillerVersion: '>2', url: d}",
    );
    let merged = String::from_utf8(Index::write(new, old, IndexFormat::Yaml, EPOCH).unwrap()).unwrap();
    let expected = r#"apiVersion: v1
entries:
  c:
  - apiVersion: v1
    checksum: b
    created: "0001-01-01T00:00:00Z"
    engine: gotpl
    name: c
    tillerVersion: '>2'
    url: d
    urls:
    - a
    version: 2.0.0
  - apiVersion: v1
    created: "0001-01-01T00:00:00Z"
    name: c
    urls:
    - new
    version: 1.0.0
generated: "1970-01-01T00:00:00Z"
"#;
    assert_eq!(merged, expected);
}

#[test]
fn an_index_is_not_held_to_the_limits_of_a_render() {
    let mut limits = rutter_value::limits::Limits::DEFAULT;
    limits.string_size = 10;
    let _budget = rutter_value::limits::Budget::begin(limits);
    let entries = index("{name: c, version: 1.0.0}").entries().map(Result::unwrap).collect();
    assert!(Index::write(entries, Vec::new(), IndexFormat::Yaml, EPOCH).unwrap().len() > 10);
}
