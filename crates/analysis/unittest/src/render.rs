//! Renders the templates of one test, and reads what they wrote.

use std::collections::BTreeMap;
use std::sync::Arc;

use memchr::memmem;
use rutter_chart::path;
use rutter_engine::{
    Error, Harness, KubeVersion, Lookup, Options, RELEASE_NAME_RULE, ReleaseTracer, RenderedFile, Renderer, Rendering,
    is_release_name,
};
use rutter_report::SourceFile;
use rutter_value::{DataMap, Text, limits};
use rutter_yaml::v3::{self, Node, Value};

use crate::parts::parts;
use crate::provider::Provider;
use crate::settings::Settings;
use crate::snapshot::to_yaml;
use crate::source::SourceFileExt;
use crate::suite::{Suite, Test};

/// The key under which a text file, or an error, stands in its document.
pub(crate) const RAW: &str = "raw";
/// The file of a post-renderer's output, if that has lost the names of the templates.
pub(crate) const POST_RENDERED_FILE: &str = "manifest.yaml";
/// Starts each file on its way through a post-renderer.
const FILE_MARK: &str = "---\n#### file: ";

/// Pays for the memory of a document, which may have a node for every two bytes.
const STEPS_PER_BYTE: usize = 8;

/// One test, with all that it needs.
pub(crate) struct Job<'a> {
    pub settings: &'a Settings,
    pub renderer: &'a Renderer,
    /// Where the top chart lies.
    pub folder: &'a str,
    pub suite: &'a Suite,
    pub test: &'a Test,
    pub kube_version: KubeVersion,
    /// `kube_version` is left over from an earlier test.
    pub inherits_kube_version: bool,
}

/// What the assertions of a test see.
#[derive(Default)]
pub(crate) struct Output {
    /// What the templates wrote, before any post-renderer. After a failure, the message in place of a file.
    pub written: Vec<RenderedFile>,
    pub crd_paths: Vec<String>,
    /// By the path of each file that is YAML or plain text. The offsets are those in the file.
    pub documents: BTreeMap<String, Vec<Node>>,
    pub has_failed: bool,
    /// A failure that belongs to no file.
    pub error: Option<String>,
    pub is_post_rendered: bool,
    pub warnings: Vec<String>,
}

impl Job<'_> {
    pub fn release_name(&self) -> Option<&str> {
        self.suite.setting(self.test, |setup| &setup.release_name)
    }

    pub fn namespace(&self) -> Option<&str> {
        self.suite.setting(self.test, |setup| &setup.namespace)
    }

    pub fn options(&self) -> Options {
        let mut options = self.settings.render.clone();
        options.name = self.release_name().unwrap_or("RELEASE-NAME").to_owned();
        options.namespace = self.namespace().unwrap_or("NAMESPACE").to_owned();
        options.is_upgrade = self.test.setup.is_upgrade || self.suite.setup.is_upgrade;
        options.revision =
            if self.test.setup.revision == 0 { self.suite.setup.revision } else { self.test.setup.revision };
        options.chart_version = self.suite.setting(self.test, |setup| &setup.chart_version).map(str::to_owned);
        options.app_version = self.suite.setting(self.test, |setup| &setup.app_version).map(str::to_owned);
        options.kube_version = Some(self.kube_version.clone());
        options.replaces_api_versions = true;
        if let Some(own) = &self.test.setup.api_versions {
            options.api_versions = own.iter().chain(self.suite.setup.api_versions.iter().flatten()).cloned().collect();
        }
        options
    }

    pub fn render(
        &self,
        values: &DataMap,
        options: &Options,
        tracer: Option<&mut dyn ReleaseTracer>,
    ) -> Result<Rendering, Error> {
        let Job { suite, test, .. } = self;
        let provider = Provider::of_test(&suite.setup.provider, &test.setup.provider);
        let harness = Harness {
            selects: &|path| suite.selection.selects(path),
            is_install: !options.is_upgrade,
            lookup: provider.map(|provider| Arc::new(provider) as Arc<dyn Lookup>),
        };
        self.renderer.render_in(&harness, values, options, tracer)
    }

    /// An error here ends the test. One that an assertion may expect is in the output.
    pub fn output(&self, values: &DataMap, tracer: Option<&mut dyn ReleaseTracer>) -> Result<Output, String> {
        let mut output = Output::default();
        if self.release_name().is_some_and(|name| !is_release_name(name)) {
            output.has_failed = true;
            output.error = Some(RELEASE_NAME_RULE.to_owned());
        } else {
            match self.render(values, &self.options(), tracer) {
                Ok(rendering) => self.take_rendering(rendering, &mut output)?,
                // A runaway render is no failure that a test may count on.
                Err(error) if error.is_limit() => return Err(error.to_string()),
                Err(error) => self.take_failure(&error, &mut output)?,
            }
        }
        let post_rendered = self.post_render(&output.written)?;
        output.is_post_rendered = post_rendered.is_some();
        let chart_name = &self.renderer.chart().metadata.name;
        for RenderedFile { path, text } in post_rendered.as_ref().unwrap_or(&output.written) {
            let path = if path.starts_with(chart_name) { path.clone() } else { path::join(chart_name, path) };
            let documents = match if output.has_failed { ".yaml" } else { path::extension(&path) } {
                ".yaml" | ".yml" | ".tpl" => read_documents(&path, text, self.settings.shows_secrets)?,
                ".txt" => vec![raw_document(text.clone())],
                _ => continue,
            };
            output.documents.insert(path, documents);
        }
        Ok(output)
    }

    fn take_rendering(&self, rendering: Rendering, output: &mut Output) -> Result<(), String> {
        for (path, contents) in rendering.crds.iter().filter(|_| self.suite.includes_crds) {
            // This only notes that a pattern has matched: every CRD is included.
            self.suite.selection.selects(path);
            output.documents.insert(path.clone(), read_documents(path, contents.bytes(), self.settings.shows_secrets)?);
            output.crd_paths.push(path.clone());
        }
        output.warnings = rendering.warnings.iter().map(ToString::to_string).collect();
        output.written = rendering.files;
        Ok(())
    }

    /// If the test expects a failure, the message of a template stands in for that template's output.
    fn take_failure(&self, error: &Error, output: &mut Output) -> Result<(), String> {
        output.has_failed = true;
        let text = error.to_string();
        let expects_failure = self.test.assertions.iter().flatten().any(|assertion| !assertion.needs_render());
        let is_of_template = matches!(error, Error::Template { .. });
        let Some((file, message)) = file_and_message(&text).filter(|_| expects_failure && is_of_template) else {
            output.error = Some(text);
            return Ok(());
        };
        let text: Text = to_yaml(&raw_document(message.into()))?.into();
        let paths = if path::base(file).starts_with('_') { self.suite.selection.paths().collect() } else { vec![file] };
        output.written =
            paths.into_iter().map(|path| RenderedFile { path: path.to_owned(), text: text.clone() }).collect();
        Ok(())
    }

    fn post_render(&self, files: &[RenderedFile]) -> Result<Option<Vec<RenderedFile>>, String> {
        let setups = [&self.test.setup, &self.suite.setup];
        let Some(setup) = setups.into_iter().find(|setup| !setup.post_renderer.is_empty()) else { return Ok(None) };
        let mut stream = Vec::new();
        for RenderedFile { path, text } in files {
            stream.extend([format!("{FILE_MARK}{path}\n").as_bytes(), text.trim_ascii(), b"\n"].concat());
        }
        let program = (self.settings.find_post_renderer)(&setup.post_renderer, &setup.post_renderer_arguments);
        let program = program.map_err(|error| error.explanation().map_or_else(|| error.to_string(), str::to_owned))?;
        let answer = program.filter(&stream).map_err(|error| format!("post-render failed: {error}"))?;
        Ok(Some(marked_files(&answer.into())))
    }
}

/// The files of a post-renderer's answer. A mark that has lost its `---` still names the text before the first whole one.
fn marked_files(answer: &Text) -> Vec<RenderedFile> {
    let name_mark = FILE_MARK.trim_start_matches("---\n");
    let starts: Vec<usize> = [0].into_iter().chain(memmem::find_iter(answer, FILE_MARK)).collect();
    let ends = starts.iter().skip(1).copied().chain([answer.len()]);
    let mut files = Vec::new();
    for (&start, end) in starts.iter().zip(ends) {
        let text = answer.slice(start..end);
        if let Some(mark) = memmem::find(&text, name_mark.as_bytes()) {
            let name = text[mark + name_mark.len()..].split(|&byte| byte == b'\n').next().unwrap_or_default();
            files.push(RenderedFile { path: String::from_utf8_lossy(name).into_owned(), text });
        }
    }
    if files.is_empty() {
        files.push(RenderedFile { path: POST_RENDERED_FILE.to_owned(), text: answer.clone() });
    }
    files
}

/// The template and the message that the plugin picks out of Helm's words for a failure.
///
/// The file stands between the first `: `, or else the first ` (`, and a line and a column. The message follows the
/// next `: `; but of an error of several lines it is everything after the first line.
fn file_and_message(error: &str) -> Option<(&str, &str)> {
    let (file, message) = [": ", " ("].into_iter().find_map(|opener| {
        let (_, rest) = error.split_once(opener)?;
        let (end, after) = rest.match_indices(':').find_map(|(at, _)| Some((at, after_position(&rest[at..])?)))?;
        let mut after = after.chars();
        after.next()?;
        let (_, message) = after.as_str().split_once(": ")?;
        (!message.is_empty()).then_some((&rest[..end], message))
    })?;
    Some((file, error.split_once('\n').map_or(message, |(_, later_lines)| later_lines)))
}

/// What follows `:LINE:` and the first digit of a column.
fn after_position(text: &str) -> Option<&str> {
    let is_digit = |c: char| c.is_ascii_digit();
    text.strip_prefix(':')?
        .strip_prefix(is_digit)?
        .trim_start_matches(is_digit)
        .strip_prefix(':')?
        .strip_prefix(is_digit)
}

fn raw_document(text: Text) -> Node {
    Node::new(Value::Map(vec![(Node::string(RAW), Node::string(text))]), 0)
}

/// The documents of a file that are not empty.
fn read_documents(path: &str, text: &Text, shows_secrets: bool) -> Result<Vec<Node>, String> {
    let invalid = |offset: usize, problem: &str| {
        let place = SourceFile::new(path, text.clone()).place(offset);
        let line = place.line.unwrap_or_default();
        let shown = if shows_secrets { place.text } else { crate::secrets::mask_line(&place.text, text) };
        format!("the output of {path} is not valid: {problem}, at its line {line}: {shown}")
    };
    let mut documents = Vec::new();
    for part in parts(text).into_iter().filter(|part| !text[part.clone()].trim_ascii().is_empty()) {
        limits::charge(STEPS_PER_BYTE * part.len())
            .map_err(|limit| format!("reading the output of {path}: {limit}"))?;
        // Each `---` has a line break put back before it.
        let own = if part.end == text.len() {
            text.slice(part.clone())
        } else {
            [&text[part.clone()], b"\n"].concat().into()
        };
        for mut document in v3::read(&own).map_err(|error| invalid(part.start + error.offset(), error.problem()))? {
            settle(&mut document, part.start);
            match &mut document.value {
                Value::Null => {}
                Value::Map(entries) if entries.is_empty() => {}
                Value::Map(entries) => {
                    for (key, _) in entries {
                        key.value = Value::Str(key.spelling.clone());
                    }
                    documents.push(document);
                }
                _ => return Err(invalid(document.offset, "the document is not a map")),
            }
        }
    }
    Ok(documents)
}

/// Makes the offsets those of the file. The plugin also writes a document and reads it again before it follows a path,
/// which turns `1.0` into `1`.
fn settle(node: &mut Node, start: usize) {
    /// From here on Go writes a float with an exponent.
    const LARGE: f64 = 1e6;
    node.offset += start;
    match &mut node.value {
        Value::Float(number) if number.fract() == 0.0 && number.abs() < LARGE => {
            node.value = Value::Int(*number as i64)
        }
        Value::List(items) => items.iter_mut().for_each(|item| settle(item, start)),
        Value::Map(entries) => {
            for (key, value) in entries {
                settle(key, start);
                settle(value, start);
            }
        }
        _ => {}
    }
}
