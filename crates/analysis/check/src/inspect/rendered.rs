//! What the templates of an inspection printed. Nothing leaves this module unmasked.

use std::collections::BTreeSet;
use std::ops::Range;

use rutter_engine::{Error, RenderedFile};
use rutter_kube::secrets::{self, SecretValue};
use rutter_report::Secrets;
use rutter_trace::Site;
use rutter_value::{Data, Map, Value};
use rutter_yaml::Step;

use super::Inspection;
use crate::source::contains;
use crate::traced::TracedRender;

/// One render of an [`Inspection`]. It goes on past a template that fails.
pub struct Rendered<'a> {
    inspection: &'a Inspection<'a>,
    render: TracedRender<'a>,
    secrets: Secrets,
    /// The values of the Secrets, also those that are too short to be searched for.
    secret_values: BTreeSet<String>,
    /// The values that went into those.
    secret_paths: BTreeSet<Vec<Step>>,
}

impl Inspection<'_> {
    pub fn render(&self) -> Rendered<'_> {
        let render = TracedRender::render(self.renderer, self.set, self.options);
        let (mut secrets, mut secret_values, mut secret_paths) = (Secrets::default(), BTreeSet::new(), BTreeSet::new());
        for file in render.rendering().into_iter().flat_map(|rendering| &rendering.files) {
            let values = self.secrets_in(file);
            values.iter().for_each(|value| value.add_to(&mut secrets));
            secret_values
                .extend(values.iter().flat_map(|value| value.decoded().into_iter().chain([value.text.clone()])));
            if let Some(frame) = render.trace.frame_of_file(&file.path) {
                let paths = render.trace.values_printed_in(frame, values.into_iter().map(|value| value.span));
                secret_paths
                    .extend(paths.iter().filter(|path| !path.is_empty()).map(|path| self.tree.unscoped(path).to_vec()));
            }
        }
        // A value may be only a part of a Secret's, and be printed by itself elsewhere.
        for given in secret_paths.iter().filter_map(|path| self.set.get(path)?.as_text()) {
            secrets.add(&given.to_str());
        }
        Rendered { inspection: self, render, secrets, secret_values, secret_paths }
    }

    /// The spans count from the start of the file.
    fn secrets_in(&self, RenderedFile { text, .. }: &RenderedFile) -> Vec<SecretValue> {
        if self.shows_secrets || !contains(text, "Secret") {
            return Vec::new();
        }
        let in_document = |document: Range<usize>| {
            let mut values = secrets::find(&text.slice(document.clone()));
            values.iter_mut().for_each(|it| it.span = document.start + it.span.start..document.start + it.span.end);
            values
        };
        rutter_engine::document_spans(text, self.helm().splitting).into_iter().flat_map(in_document).collect()
    }
}

impl Rendered<'_> {
    fn is_file(&self, path: &str, file: &str) -> bool {
        self.inspection.tree.file(path).is_some_and(|source| source.name == file)
    }

    /// The different texts that the action within some bytes of a template printed, in the order of their first runs.
    pub fn printed_by(&self, file: &str, action: Range<usize>) -> Vec<String> {
        let trace = &self.render.trace;
        let is_it = |site: Site| {
            action.contains(&site.offset) && trace.file_of(site).is_some_and(|path| self.is_file(&path.to_str(), file))
        };
        let mut runs = Vec::from_iter(trace.prints().filter(|(site, _)| is_it(*site)).map(|(_, text)| text));
        runs.extend((runs.is_empty() && trace.empty_prints().any(is_it)).then_some(&b""[..]));
        let mut seen = BTreeSet::new();
        runs.retain(|text| seen.insert(*text));
        // A short value is masked only where it may be on its way into a Secret: in a helper, or beside one.
        let mut own_output = self.files().filter(|written| self.is_file(&written.path, file)).peekable();
        let is_near_secret =
            own_output.peek().is_none() || own_output.any(|it| !self.inspection.secrets_in(it).is_empty());
        let masked = |text: &[u8]| {
            let text = self.secrets.mask(&String::from_utf8_lossy(text).replace("<no value>", ""));
            if is_near_secret {
                Vec::from_iter(text.split('\n').map(|line| self.without_short_secret(line))).join("\n")
            } else {
                text
            }
        };
        runs.into_iter().map(masked).collect()
    }

    fn without_short_secret(&self, line: &str) -> String {
        let value = line.split_once(": ").map_or(line, |(_, value)| value).trim().trim_matches(['"', '\'']);
        let is_secret = !value.is_empty() && self.secret_values.iter().any(|secret| secret.contains(value));
        if is_secret { line.replace(value, Secrets::MASK) } else { line.to_owned() }
    }

    /// How often the condition within some bytes of a template was true, and how often false.
    pub fn outcomes_of(&self, file: &str, action: Range<usize>) -> (usize, usize) {
        let trace = &self.render.trace;
        let runs = trace.arms().iter().filter(|run| action.contains(&run.site.offset));
        let own = runs.filter(|run| trace.file_of(run.site).is_some_and(|path| self.is_file(&path.to_str(), file)));
        let (then, otherwise): (Vec<&_>, Vec<&_>) = own.partition(|run| run.branch == rutter_template::Branch::Then);
        (then.len(), otherwise.len())
    }

    /// A value as YAML. `values` are the release's final ones, if they are known.
    pub fn value(&self, path: &[Step], values: Option<&Map>) -> Option<String> {
        let Inspection { tree, set, .. } = self.inspection;
        let member = |value: Value, step: &Step| match step {
            Step::Key(name) => value.as_map()?.get(name),
            Step::Index(index) => value.as_list()?.get(*index),
        };
        // A subchart that is switched off has no final values.
        let merged = values.and_then(|values| path.iter().try_fold(Value::from(values.clone()), member));
        let value = merged.or_else(|| set.effective(tree, path).map(Data::to_value))?;
        let mut data = rutter_yaml::read(&rutter_yaml::write(&value).ok()?.into()).ok()?;
        let path = tree.unscoped(path);
        for secret in &self.secret_paths {
            let within = if path.starts_with(secret) { Some(&[][..]) } else { secret.strip_prefix(path) };
            let place = within.and_then(|steps| steps.iter().try_fold(&mut data, member_mut));
            place
                .into_iter()
                .filter(|data| crate::scenario::is_true(data))
                .for_each(|data| *data = Data::Str(Secrets::MASK.into()));
        }
        Some(self.secrets.mask(&String::from_utf8_lossy(&rutter_yaml::write(&data.to_value()).ok()?)))
    }

    fn files(&self) -> impl Iterator<Item = &RenderedFile> {
        self.render.rendering().into_iter().flat_map(|rendering| &rendering.files)
    }

    /// What a template wrote, or for any other file what all of them did. A failure is a comment in its place.
    pub fn output_of(&self, file: &str) -> String {
        let comment =
            |error: String| self.secrets.mask(&error).lines().map(|line| format!("# {line}\n")).collect::<String>();
        let rendering = match &self.render.result {
            Ok(rendering) => rendering,
            Err(Error::Manifest(rendering)) => rendering,
            Err(error) => return comment(error.to_string()),
        };
        let is_writer =
            self.inspection.tree.template_named(file).is_some() && !rutter_chart::path::base(file).starts_with('_');
        let is_wanted = |path: &str| if is_writer { self.is_file(path, file) } else { !path.ends_with("NOTES.txt") };
        let mut output = String::new();
        for (path, error) in rendering.failures.iter().filter(|(path, _)| is_wanted(path)) {
            output += &comment(format!("{path} fails: {error}"));
        }
        for written in self.files().filter(|it| is_wanted(&it.path) && !it.text.trim_ascii().is_empty()) {
            let mut text = written.text.to_vec();
            let mut spans = Vec::from_iter(self.inspection.secrets_in(written).into_iter().map(|value| value.span));
            spans.sort_by_key(|span| std::cmp::Reverse(span.start));
            spans.dedup();
            spans
                .into_iter()
                .filter(|span| !span.is_empty())
                .for_each(|span| _ = text.splice(span, format!("'{}'", Secrets::MASK).into_bytes()));
            let text = self.secrets.mask(&String::from_utf8_lossy(&text));
            output +=
                &format!("---\n# Source: {}\n{}\n", written.path, text.trim_start_matches(['\r', '\n']).trim_end());
        }
        if output.is_empty() { comment("Nothing is written with these values.".into()) } else { output }
    }
}

fn member_mut<'d>(data: &'d mut Data, step: &Step) -> Option<&'d mut Data> {
    match (data, step) {
        (Data::Map(entries), Step::Key(key)) => entries.get_mut(key.as_bytes()),
        (Data::List(items), Step::Index(index)) => items.get_mut(*index),
        _ => None,
    }
}
