//! Which values one render read, and where.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use rutter_chart::Chart;
use rutter_engine::{FileFilter, Options, Renderer};
use rutter_trace::{Recorder, Site, Trace};
use rutter_value::limits::with_stack;
use rutter_value::{DataMap, Text};
use rutter_yaml::Step;

use crate::key::{dotted, with_outer_globals};
use crate::line_number;

/// The reads of one render.
pub struct Usage<'a> {
    chart: &'a Chart,
    trace: Trace,
    /// Each key that was read by name. A subchart's global is listed under each key that gives it a value.
    named: BTreeMap<Vec<Step>, Vec<Site>>,
    /// The maps and lists that were used whole, as by `range` or `toYaml`.
    whole: HashSet<Vec<Step>>,
    /// The keys that the conditions and tags of dependencies name.
    switches: Vec<Switch<'a>>,
    failure: Option<String>,
}

/// A line that reads a key.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Reader {
    /// `None` if the line is in a string that `tpl` ran.
    pub file: Option<String>,
    pub line: usize,
    pub text: String,
    /// The map above the key, if that is what the line names.
    pub through: Option<Vec<Step>>,
}

struct Switch<'a> {
    key: Vec<Step>,
    /// The path, relative to the top chart's folder.
    file: String,
    text: &'a Text,
    offset: usize,
}

impl<'a> Usage<'a> {
    pub fn of(renderer: &'a Renderer, given: &DataMap, options: &Options) -> Usage<'a> {
        Usage::of_some(&mut |_: &str| true, renderer, given, options)
    }

    /// As [`Usage::of`], for the template files that a filter lets through.
    pub fn of_some(
        filter: &mut dyn FileFilter,
        renderer: &'a Renderer,
        given: &DataMap,
        options: &Options,
    ) -> Usage<'a> {
        let chart = renderer.chart();
        let mut options = options.clone();
        options.post_renderer = None;
        let mut recorder = Recorder::default();
        let failure = renderer.render_some(filter, given, &options, Some(&mut recorder)).err();
        let trace = recorder.into_trace();
        let mut named = BTreeMap::<_, Vec<_>>::new();
        for (path, reads) in trace.reads_by_value() {
            for key in with_outer_globals(chart, &path) {
                named.entry(key).or_default().extend(reads.iter().map(|read| read.site));
            }
        }
        let whole = trace.read_whole().flat_map(|path| with_outer_globals(chart, &path)).collect();
        let mut switches = Vec::new();
        add_switches(chart, &[], "", &mut switches);
        Usage { chart, trace, named, whole, switches, failure: failure.map(|error| error.to_string()) }
    }

    /// Why some reads may be missing.
    pub fn gap(&self) -> Option<String> {
        if self.trace.is_cut_short() {
            return Some("the render is too large to follow to its end".into());
        }
        self.failure.as_ref().map(|failure| format!("the render fails: {failure}"))
    }

    /// Whether anything looked at a key: by its name, or as part of a map that was used whole.
    pub fn reads(&self, key: &[Step]) -> bool {
        self.named.contains_key(key)
            || (0..=key.len()).any(|length| self.whole.contains(&key[..length]))
            || self.switches.iter().any(|switch| key.starts_with(&switch.key))
    }

    /// The keys that were read by name, or that a dependency's condition or tag names.
    pub fn keys_read(&self) -> impl Iterator<Item = &[Step]> {
        self.named.keys().chain(self.switches.iter().map(|switch| &switch.key)).map(Vec::as_slice)
    }

    /// The keys of the maps and lists that were used whole.
    pub fn keys_used_whole(&self) -> impl Iterator<Item = &[Step]> {
        self.whole.iter().map(Vec::as_slice)
    }

    pub(crate) fn readers(&self, key: &[Step], folder: &str) -> Vec<Reader> {
        let lines_of = |key: &[Step]| self.named.get(key).into_iter().flatten().map(|&site| self.reader(site, folder));
        let mut readers: BTreeSet<_> = lines_of(key).collect();
        for above in (1..key.len()).map(|length| &key[..length]).filter(|above| self.whole.contains(*above)) {
            // A line that goes on to name something in the map does not use it whole.
            let members = self.named.keys().filter(|read| read.split_last().is_some_and(|(_, map)| map == above));
            let passing: BTreeSet<_> = members.flat_map(|member| lines_of(member)).collect();
            let using = lines_of(above).filter(|line| !passing.contains(line));
            readers.extend(using.map(|line| Reader { through: Some(above.to_vec()), ..line }));
        }
        for switch in self.switches.iter().filter(|switch| key.starts_with(&switch.key)) {
            readers.insert(Reader::at(Some(format!("{folder}/{}", switch.file)), switch.text, switch.offset));
        }
        readers.into_iter().collect()
    }

    /// Whether a template used all the values at once, as `toYaml .Values` does. No one line is known for that.
    pub(crate) fn uses_all(&self) -> bool {
        self.whole.contains(&[][..])
    }

    fn reader(&self, site: Site, folder: &str) -> Reader {
        let file = self.trace.file_of(site).map(|path| match self.chart.locate(&path.to_str()) {
            Some((below, _)) => format!("{folder}/{below}"),
            None => path.to_string(),
        });
        Reader::at(file, self.trace.source_of(site), site.offset)
    }
}

impl Reader {
    fn at(file: Option<String>, text: &[u8], offset: usize) -> Reader {
        let line = line_number(text, offset);
        let text = text.split(|&byte| byte == b'\n').nth(line - 1).unwrap_or_default();
        Reader { file, line, text: String::from_utf8_lossy(text.trim_ascii()).into_owned(), through: None }
    }
}

/// `scope` leads to the chart's values, and `folder` to its files.
fn add_switches<'a>(chart: &'a Chart, scope: &[Step], folder: &str, switches: &mut Vec<Switch<'a>>) {
    let Some(file) = chart.descriptor("requirements.yaml").or(chart.descriptor("Chart.yaml")) else { return };
    let documents = rutter_yaml::read_nodes(file.text()).unwrap_or_default();
    for (index, dependency) in chart.metadata.dependencies.iter().flatten().enumerate() {
        let own_scope = [scope, &[Step::key(dependency.local_name())]].concat();
        let mut add = |field: &str, key: Vec<Step>| {
            let path = [Step::key("dependencies"), Step::Index(index), Step::key(field)];
            let offset = documents.first().and_then(|root| root.entry_at(&path)).map_or(0, |entry| entry.start());
            switches.push(Switch { key, file: format!("{folder}{}", file.name), text: file.text(), offset });
        };
        for path in dependency.condition.split(',').map(str::trim).filter(|path| !path.is_empty()) {
            add("condition", [scope, &dotted(path)].concat());
        }
        for tag in dependency.tags.iter().flatten() {
            add("tags", vec![Step::key("tags"), Step::key(tag)]);
        }
        if let Some(subchart) = chart.subchart_called(dependency.local_name()) {
            let folder = format!("{folder}charts/{}/", subchart.entry);
            with_stack(scope.len(), || add_switches(subchart, &own_scope, &folder, switches));
        }
    }
}
