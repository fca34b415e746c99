//! From the text of a file to its suites.

use std::cell::RefCell;

use rutter_chart::native;
use rutter_report::{SourceFile, count_lines};
use rutter_semver::Version;
use rutter_yaml::v3::{self, Node, Value};

use super::fields::{Fields, Reading};
use super::{Assertion, Selector, Setup, Suite, Test};
use crate::parts::parts;
use crate::provider::{Provider, Resource};
use crate::selection::Selection;
use crate::source::{Remark, SourceFileExt};

const SETUP_FIELDS: &[&str] =
    &["values", "set", "release", "chart", "capabilities", "kubernetesProvider", "postRenderer", "skip", "templates"];
const SUITE_FIELDS: &[&str] = &["suite", "excludeTemplates", "includeCrds", "snapshotId", "tests"];
/// The plugin takes `documentindices`, and does nothing with it.
const TEST_FIELDS: &[&str] = &["it", "template", "documentIndex", "documentindices", "documentSelector", "asserts"];
const CAPABILITY_FIELDS: &[&str] = &["majorVersion", "minorVersion", "apiVersions"];

/// Reads the suites of one chart.
pub(crate) struct SuiteReader<'a> {
    pub route: &'a str,
    pub is_strict: bool,
    pub plugin_version: &'a str,
    /// The values files of the command line.
    pub values_files: &'a [(String, rutter_files::Files)],
    /// The view of the files that a suite names.
    pub files: &'a rutter_files::Files,
}

impl SuiteReader<'_> {
    pub fn read(&self, file: &SourceFile, warnings: &mut Vec<Remark>) -> Result<Vec<Suite>, Remark> {
        let found = RefCell::default();
        let mut suites = Vec::new();
        let mut lines_above = 0;
        let mut counted = 0;
        for part in parts(&file.text) {
            lines_above += count_lines(&file.text[counted..part.start]);
            counted = part.start;
            let source = SourceFile::part(&file.name, file.text.slice(part), lines_above);
            suites.extend(self.read_part(source, &found)?);
        }
        if suites.is_empty() {
            warnings.push(Remark::of_file(&file.name, "the file holds no suite"));
        }
        warnings.extend(found.into_inner());
        Ok(suites)
    }

    fn read_part(&self, mut source: SourceFile, warnings: &RefCell<Vec<Remark>>) -> Result<Option<Suite>, Remark> {
        let mut is_repaired = false;
        let documents = match v3::read(&source.text) {
            // For the sake of regular expressions in double quotes, the plugin tries again with other backslashes.
            Err(error) if error.problem().contains("unknown escape character") => {
                is_repaired = true;
                source = SourceFile::part(&source.name, with_even_backslashes(&source.text).into(), source.lines_above);
                source.v3_documents()?
            }
            read => read.map_err(|error| source.not_yaml(&error))?,
        };
        let Some(root) = documents.first().filter(|root| !is_only_comments(root)) else { return Ok(None) };
        let reading = Reading { source: &source, is_strict: self.is_strict && !is_repaired, warnings };
        if let Some(ignored) = documents[1..].iter().find(|document| !document.is_null()) {
            reading.warn(ignored.offset, "this suite is not run, since no plain `---` line of UTF-8 starts it".into());
        }
        let mut suite = self.suite(&reading, root)?;
        if !is_repaired {
            suite.given_values_files = self.values_files.to_vec();
        } else if !self.values_files.is_empty() {
            let message = "as in helm-unittest, a suite with an unknown escape in double quotes does not get --values";
            reading.warn(root.offset, message.into());
        }
        Ok(Some(suite))
    }

    fn suite(&self, reading: &Reading, root: &Node) -> Result<Suite, Remark> {
        let fields = reading.fields(Some(root), "a suite", &[SUITE_FIELDS, SETUP_FIELDS].concat())?;
        let mut setup = setup(&fields)?;
        let capabilities = fields.section("capabilities", CAPABILITY_FIELDS)?;
        setup.kube_major = capabilities.string("majorVersion")?;
        setup.kube_minor = capabilities.string("minorVersion")?;
        setup.api_versions = Some(capabilities.strings("apiVersions")?);
        let skip = fields.section("skip", &["reason", "minimumVersion"])?;
        setup.skip_reason =
            too_new(&skip.string("minimumVersion")?, self.plugin_version).unwrap_or(skip.string("reason")?);
        let tests: Vec<Test> =
            fields.list("tests")?.iter().map(|node| test(reading, node)).collect::<Result<_, _>>()?;
        if tests.is_empty() {
            return Err(reading.source.remark(root.offset, "no tests found"));
        }
        // The ID becomes part of a file's name.
        let snapshot_id = fields.string("snapshotId")?;
        if snapshot_id.contains(|c: char| matches!(c, '/' | '\\') || c.is_control()) {
            let offset = root.get("snapshotId").map_or(root.offset, |id| id.offset);
            return Err(reading.source.remark(offset, "`snapshotId` must have no slash or control character"));
        }
        Ok(Suite {
            name: fields.string("suite")?,
            source: reading.source.clone(),
            route: self.route.to_owned(),
            selection: Selection::new(self.route, &fields.strings("templates")?, &fields.strings("excludeTemplates")?),
            files: self.files.clone(),
            given_values_files: Vec::new(),
            includes_crds: fields.flag("includeCrds")?,
            snapshot_id,
            setup,
            tests,
        })
    }
}

fn is_only_comments(root: &Node) -> bool {
    root.is_null() && root.spelling.is_empty()
}

/// Adds a backslash to each run of an odd number of them.
fn with_even_backslashes(text: &[u8]) -> Vec<u8> {
    let mut even = Vec::with_capacity(text.len());
    for run in text.chunk_by(|a, b| a == b) {
        even.extend_from_slice(run);
        if run[0] == b'\\' && run.len() % 2 == 1 {
            even.push(b'\\');
        }
    }
    even
}

/// The reason to skip a suite that asks for this version of the plugin.
fn too_new(minimum: &str, current: &str) -> Option<String> {
    let is_met = matches!((Version::parse(current), Version::parse(minimum)), (Ok(own), Ok(least)) if own >= least);
    (!minimum.is_empty() && !is_met).then(|| {
        format!("Test suite requires minimum unittest plugin version {minimum}, but current version is {current}")
    })
}

fn test(reading: &Reading, node: &Node) -> Result<Test, Remark> {
    let fields = reading.fields(Some(node), "a test", &[TEST_FIELDS, SETUP_FIELDS].concat())?;
    let mut setup = setup(&fields)?;
    read_test_capabilities(&fields, &mut setup)?;
    setup.skip_reason = fields.section("skip", &["reason"])?.string("reason")?;
    let mut templates = fields.strings("templates")?;
    let template = fields.string("template")?;
    if templates.is_empty() && !template.is_empty() {
        templates.push(template);
    }
    let assertion = |node: &Node| (!node.is_null()).then(|| Assertion::read(reading, node)).transpose();
    let assertions: Vec<_> = fields.list("asserts")?.iter().map(assertion).collect::<Result<_, _>>()?;
    if assertions.is_empty() {
        return Err(reading.source.remark(node.offset, "no asserts found"));
    }
    Ok(Test {
        name: fields.string("it")?,
        offset: node.offset,
        templates,
        document_index: fields.number("documentIndex")?,
        selector: Selector::of_test(&fields)?,
        setup,
        assertions,
    })
}

/// A test's capabilities are read as a plain map, so what is not of the right type counts as unset.
fn read_test_capabilities(test: &Fields, setup: &mut Setup) -> Result<(), Remark> {
    setup.api_versions = Some(Vec::new());
    for (key, value) in test.entries("capabilities")? {
        let version = match &value.value {
            Value::Str(text) => text.to_string(),
            Value::Int(number) => number.to_string(),
            _ => String::new(),
        };
        match key.spelling.as_bytes() {
            b"majorVersion" => setup.kube_major = version,
            b"minorVersion" => setup.kube_minor = version,
            b"apiVersions" => {
                let names = value.items().iter().filter_map(Node::as_text).map(ToString::to_string).collect();
                setup.api_versions = matches!(value.value, Value::List(_)).then_some(names);
            }
            _ => test
                .reading
                .warn(key.offset, format!("`{}` is not a field of `capabilities`; it is ignored", key.spelling)),
        }
    }
    Ok(())
}

/// The settings that suites and tests spell alike.
fn setup(fields: &Fields) -> Result<Setup, Remark> {
    let release = fields.section("release", &["name", "namespace", "revision", "upgrade"])?;
    let chart = fields.section("chart", &["version", "appVersion"])?;
    let post_renderer = fields.section("postRenderer", &["cmd", "args"])?;
    let folder = native::join(&fields.reading.source.name, "..");
    let beside_suite = |name: String| if native::is_rooted(&name) { name } else { native::join(&folder, &name) };
    Ok(Setup {
        values_files: fields.strings("values")?.into_iter().map(beside_suite).collect(),
        set: fields.entries("set")?.to_vec(),
        release_name: release.string("name")?,
        namespace: release.string("namespace")?,
        revision: release.number("revision")?.unwrap_or(0),
        is_upgrade: release.flag("upgrade")?,
        chart_version: chart.string("version")?,
        app_version: chart.string("appVersion")?,
        provider: provider(&fields.section("kubernetesProvider", &["scheme", "objects"])?)?,
        post_renderer: post_renderer.string("cmd")?,
        post_renderer_arguments: post_renderer.strings("args")?,
        ..Setup::default()
    })
}

fn provider(fields: &Fields) -> Result<Provider, Remark> {
    let mut provider = Provider::default();
    for (kind, node) in fields.entries("scheme")? {
        let entry = fields.reading.fields(Some(node), "an entry of `scheme`", &["gvr", "namespaced", "should_err"])?;
        let gvr = entry.section("gvr", &["group", "version", "resource"])?;
        let resource = Resource {
            group: gvr.string("group")?,
            version: gvr.string("version")?,
            plural: gvr.string("resource")?,
            is_namespaced: entry.flag("namespaced")?,
        };
        provider.scheme.push((kind.spelling.to_string(), resource));
    }
    for object in fields.list("objects")? {
        fields.reading.entries(Some(object), "an item of `objects`")?;
        provider.objects.push(object.clone());
    }
    Ok(provider)
}
