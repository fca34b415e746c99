//! `template` and `batch`.

use std::collections::{BTreeMap, BTreeSet};

use rutter_engine::{Outcome, OutputFile, Renderer, Request};
use rutter_files::native;
use rutter_release::{Named, Release, ReleaseOptions};

use crate::charts::{Task, task_maker};
use crate::run::{self, MemoryShare};
use crate::select::Selector;
use crate::{Error, Planned, Purpose, Selection, Workspace};

/// What `helm template` would print. Helm may print text even though it fails.
#[derive(Default)]
pub struct Printout {
    pub text: Vec<u8>,
    pub warnings: Vec<String>,
    pub error: Option<Error>,
}

impl Printout {
    /// The text, unless the render failed.
    pub fn into_result(self) -> Result<(Vec<u8>, Vec<String>), Error> {
        self.error.map_or(Ok((self.text, self.warnings)), Err)
    }
}

impl Workspace {
    /// Loads a release's chart and reads its values, in the order in which Helm meets the errors of each.
    pub fn prepare(&self, release: &Release) -> Result<(Renderer, Request), Error> {
        let location = self.locate(&release.chart, Purpose::Load)?;
        let request = self.request(release)?;
        Ok((self.load(&release.chart, &location)?, request))
    }

    /// Renders a release, and writes its output folder or file if it has one.
    pub fn render(&self, release: &Release, renderer: &Renderer, request: &Request) -> Printout {
        let mut outcome = request.run(renderer);
        let unmoved = move_images(release, &mut outcome);
        let mut printout = Printout {
            text: outcome.text,
            warnings: outcome.rendering.warnings.iter().map(ToString::to_string).chain(unmoved).collect(),
            error: outcome.error.map(|error| self.explain(error, release, renderer, request)),
        };
        if let Err(error) = self.write_output(release, &outcome.files, &mut printout) {
            printout = Printout { text: Vec::new(), error: Some(error.into()), ..printout };
        }
        printout
    }

    /// As [`Workspace::render`], for one of many releases that run at once.
    pub(crate) fn render_within(
        &self,
        share: &MemoryShare,
        release: &Release,
        renderer: &Renderer,
        request: &mut Request,
    ) -> Printout {
        let whole = request.options.limits;
        let render = |limits| {
            request.options.limits = limits;
            self.render(release, renderer, request)
        };
        let printout = share.run(whole, render, |printout| printout.error.as_ref().is_some_and(Error::is_render_limit));
        request.options.limits = whole;
        printout
    }

    /// The releases of a list that are selected. Without a list, those of the settings, or else their charts.
    pub fn select_releases(
        &self,
        list: Option<&str>,
        given: &ReleaseOptions,
        selection: &Selection,
    ) -> Result<Vec<Planned>, Error> {
        let named = list.map(|file| self.read_list(file)).transpose()?;
        let list = named.as_ref().unwrap_or(&self.settings.releases);
        let mut planned = match named {
            None if self.settings.file().is_empty() => {
                return Err("batch needs a list of releases, or a rutter.yaml".into());
            }
            None if list.entries.is_empty() => self.plan_charts(given)?,
            _ => self.plan(list, &list.entries, given),
        };
        let selector = Selector::of_list(self, selection, list, &[])?;
        planned.retain(|each| selector.takes_planned(each));
        selector.tell();
        Ok(planned)
    }

    /// Renders releases on so many threads, or on one for each core. Each chart is loaded once. `report` gets each title
    /// and printout in the order of the list.
    pub fn render_all(&self, planned: Vec<Planned>, threads: Option<usize>, mut report: impl FnMut(&str, Printout)) {
        self.host.expect_many_renders();
        let threads = threads.unwrap_or_else(run::cores).min(planned.len());
        let share = MemoryShare::among(threads);
        let render_task = |task: Task| {
            let mut request = self.request(&task.release)?;
            Ok(self.render_within(&share, &task.release, task.renderer(self)?, &mut request))
        };
        let render = |(title, task): (String, Result<Task, Error>)| {
            (
                title,
                task.and_then(render_task)
                    .unwrap_or_else(|error| Printout { error: Some(error), ..Printout::default() }),
            )
        };
        let size_of = |(_, printout): &(_, Printout)| printout.text.len();
        run::in_order(into_tasks(planned), threads, render, size_of, |(title, printout)| report(&title, printout));
    }

    /// Below Helm's words come Helm's hint, and for invalid YAML the template line that is to blame.
    fn explain(&self, error: rutter_engine::Error, release: &Release, renderer: &Renderer, request: &Request) -> Error {
        let is_invalid_yaml = matches!(error, rutter_engine::Error::Manifest(_));
        let hint = (error.is_during_render() && !request.layout.debug)
            .then(|| "Use --debug flag to render out invalid YAML".to_owned());
        let folder = release.chart.name.shown(&self.files);
        let excerpt = is_invalid_yaml.then(|| {
            rutter_check::explain_invalid_yaml(renderer, &folder, &request.values, &request.options, self.shows_secrets)
        });
        hint.into_iter()
            .chain(excerpt.flatten())
            .fold(error.into(), |error: Error, note| error.with_note(format!("\n{note}")))
    }

    /// Writes all files of a release, or none. For a folder, Helm prints a line for each document.
    fn write_output(
        &self,
        release: &Release,
        documents: &[OutputFile],
        printout: &mut Printout,
    ) -> Result<(), rutter_error::Error> {
        if let Some(folder) = release.output.folder.as_ref().filter(|_| !documents.is_empty()) {
            let report = self.write_folder(release, folder, documents)?;
            printout.text.splice(..0, report.into_bytes());
        }
        if let Some(file) = release.output.file.as_ref().filter(|_| printout.error.is_none()) {
            file.origin.files(&self.files).write(&file.path(), &std::mem::take(&mut printout.text))?;
        }
        Ok(())
    }

    fn write_folder(
        &self,
        release: &Release,
        folder: &Named,
        documents: &[OutputFile],
    ) -> Result<String, rutter_error::Error> {
        let root = &folder.path();
        let files = folder.origin.files(&self.files).within(root);
        let mut contents = BTreeMap::<String, Vec<u8>>::new();
        let mut report = String::new();
        for document in documents {
            let (name, shown_folder) = if release.output.folder_per_release == Some(true) && !document.is_crd {
                (
                    format!("{}/{}", release.options.name, document.path),
                    native::join(&folder.written, &release.options.name),
                )
            } else {
                (document.path.clone(), folder.written.clone())
            };
            // As in Helm, a hook is appended to a file from an earlier run.
            let earlier = |name: &String| {
                document
                    .is_hook
                    .then(|| files.read_at_most(&root.join(name), u64::MAX).ok())
                    .flatten()
                    .unwrap_or_default()
            };
            contents.entry(name).or_insert_with_key(earlier).extend_from_slice(&document.bytes);
            report += &format!("wrote {shown_folder}/{}\n", document.path);
        }
        let mut staged = files.staged();
        for (name, bytes) in &contents {
            staged.add_below(root, name, bytes)?;
        }
        staged.commit()?;
        Ok(report)
    }
}

/// Each release with its title, and with its chart shared among those that have the same.
pub(crate) fn into_tasks(planned: Vec<Planned>) -> Vec<(String, Result<Task, Error>)> {
    let mut task_of = task_maker();
    planned.into_iter().map(|each| (each.title, each.release.map(&mut task_of))).collect()
}

/// Applies `--image-mirror`, and returns its warnings.
pub fn move_images(release: &Release, outcome: &mut Outcome) -> BTreeSet<String> {
    let mut warnings = BTreeSet::new();
    if let Some(mirrors) = release.images.mirrors().filter(|_| outcome.error.is_none()) {
        for text in outcome.files.iter_mut().map(|file| &mut file.bytes).chain([&mut outcome.text]) {
            *text = mirrors.rewrite(&std::mem::take(text).into(), release.images.search(), &mut warnings);
        }
    }
    warnings
}

/// The release for a job that only looks at its manifests, and so writes none of them.
pub(crate) fn without_output(mut release: Release) -> Release {
    (release.output.folder, release.output.file) = (None, None);
    release
}
