//! `images`.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};

use rutter_chart::values::ValueInput;
use rutter_check::{Checker, Exploration};
use rutter_engine::{Hook, Renderer, Request};
use rutter_images::{Images, Mirrors, Route, Search};
use rutter_release::{Release, ReleaseOptions, ValueLayer};
use rutter_value::Text;

use super::build::Built;
use super::render::{into_tasks, without_output};
use crate::charts::Task;
use crate::deployment::{Deployment, may_declare};
use crate::run::{self, MemoryShare};
use crate::select::Selector;
use crate::{Error, Planned, Selection, Workspace};

/// How a list of images is made, here and for a bundle.
#[derive(Clone, Debug, Default)]
pub struct ImageListing {
    /// Values files. Each release is rendered once with each, after its own files.
    pub each: Vec<String>,
    /// Adds the images behind the charts' switches.
    pub explores: bool,
    /// Any warning about an image is an error.
    pub is_strict: bool,
}

/// A line for each image, or with mirrors for each source and its target.
pub fn image_lines(images: &Images, mirrors: Option<&Mirrors>) -> BTreeSet<String> {
    let Some(mirrors) = mirrors else { return images.users.keys().cloned().collect() };
    let pair = |image: &String| match mirrors.route(image) {
        Route::Moved { source, target } => Some(format!("{source} {target}")),
        Route::Inside | Route::Unmatched => None,
    };
    images.users.keys().filter_map(pair).collect()
}

impl Workspace {
    /// The images of a chart or of plain manifests, or of all that the settings list. Fails if any release does, since a list without its images
    /// would mislead.
    pub fn images(
        &self,
        chart: Option<&str>,
        given: &ReleaseOptions,
        listing: &ImageListing,
        selection: &Selection,
    ) -> Result<Images, Error> {
        let workspace = &self.without_writes();
        let mut deployments = workspace.deployments_for(chart, given, &selection.environments)?;
        let mut images = Images::default();
        if !deployments.is_empty() {
            let selection = &Selection { environments: Vec::new(), ..selection.clone() };
            let selector =
                Selector::of_paths(workspace, selection, chart.map_or(self.settings.folder(), AsRef::as_ref), &[])?;
            deployments.retain(|deployment| deployment.is_selected_by(&selector));
            workspace.add_deployed_images(&mut deployments, given, listing, &mut images)?;
            if chart.is_some() || self.settings.lists_nothing() {
                return self.judge_images(&images, given, listing).map(|()| images);
            }
        }
        if let Some(path) = chart.filter(|path| workspace.holds_manifests(path)) {
            if !given.values.is_empty() || !listing.each.is_empty() || listing.explores {
                return Err(format!("{path} holds manifests, which have no values to set or to explore").into());
            }
            images.add(&workspace.read_manifests(path)?, given.images.search())?;
            return self.judge_images(&images, given, listing).map(|()| images);
        }
        let planned = workspace.plan_images(chart, given, listing, selection)?;
        self.host.expect_many_renders();
        let (count, mut failures) = (planned.len(), Vec::new());
        let threads = run::cores().min(count);
        let share = MemoryShare::among(threads);
        let documents = |task: Task| {
            let renderer = task.renderer(workspace)?;
            let mut documents = workspace.documents(&task.release, renderer, listing, &share)?;
            if let Some(path) = chart.filter(|_| may_declare(renderer.chart())) {
                documents.texts.extend(workspace.declared_by_chart(path, given)?);
            }
            Ok(documents)
        };
        let render = |(title, task): (String, Result<Task, Error>)| (title, task.and_then(documents));
        let size_of = |(_, rendered): &(_, Result<Documents, Error>)| {
            rendered.iter().flat_map(|it| &it.texts).map(|text| text.len()).sum()
        };
        run::in_order(into_tasks(planned), threads, render, size_of, |(title, rendered)| {
            failures
                .extend(rendered.and_then(|documents| documents.add_to(&mut images)).err().map(|error| (title, error)));
        });
        match &failures[..] {
            [] => self.judge_images(&images, given, listing).map(|()| images),
            [(_, error)] if chart.is_some() => Err(error.clone()),
            _ => {
                failures.iter().for_each(|(title, error)| self.host.report_failure(&error.clone().context(title)));
                Err(format!("{} of {count} releases failed", failures.len()).into())
            }
        }
    }

    /// What a path deploys. Without one, what the environments do.
    pub(super) fn deployments_for(
        &self,
        path: Option<&str>,
        given: &ReleaseOptions,
        names: &[String],
    ) -> Result<Vec<Deployment>, Error> {
        match path {
            Some(path)
                if given.source.repository_url().is_some() || path != "-" && !self.files.exists(path.as_ref()) =>
            {
                Ok(Vec::new())
            }
            Some(path) => self.deployments_at(path, given, true),
            None => self.listed_deployments(names, given, true),
        }
    }

    /// Returns the manifests that are deployed.
    pub(super) fn add_deployed_images(
        &self,
        deployments: &mut [Deployment],
        given: &ReleaseOptions,
        listing: &ImageListing,
        images: &mut Images,
    ) -> Result<Vec<Text>, Error> {
        if !listing.each.is_empty() || listing.explores {
            self.host.warn("--each and --explore do not apply to declared releases, which have their own values");
        }
        let streams = Built::manifests_of_all(&self.objects_of_all(deployments)?)?;
        streams.iter().try_for_each(|stream| images.add(stream, given.images.search()))?;
        Ok(streams)
    }

    /// Follows a chart's own Applications and HelmReleases. The chart's own objects are left to its render.
    fn declared_by_chart(&self, path: &str, given: &ReleaseOptions) -> Result<Vec<Text>, Error> {
        let mut deployments = Vec::from_iter(self.deployment_of_chart(path, given));
        deployments
            .iter_mut()
            .for_each(|deployment| deployment.inventory.units.retain(|unit| !unit.title().is_empty()));
        Built::manifests_of_all(&self.objects_of_all(&mut deployments)?)
    }

    fn plan_images(
        &self,
        chart: Option<&str>,
        given: &ReleaseOptions,
        listing: &ImageListing,
        selection: &Selection,
    ) -> Result<Vec<Planned>, Error> {
        let further_files = Vec::from_iter(listing.each.iter().map(PathBuf::from));
        let Some(chart) = chart else {
            let mut planned = self.plan_charts(given)?;
            planned.extend(self.plan_releases(given));
            let selector = Selector::of_list(self, selection, &self.settings.releases, &further_files)?;
            planned.retain(|each| selector.takes_planned(each));
            selector.tell();
            return Ok(planned);
        };
        let release = self.release_with_listed_values(chart, given.clone())?;
        let selector =
            Selector::of_paths(self, selection, chart.as_ref(), &[release.input_paths(), further_files].concat())?;
        let is_taken = selector.takes_chart(chart);
        selector.tell();
        Ok(Vec::from_iter(is_taken.then(|| Planned {
            title: chart.to_owned(),
            entry: Default::default(),
            release: Ok(release),
        })))
    }

    /// What a release renders to, with each of the further values files. Its images keep the names that the chart gives them.
    pub(super) fn documents(
        &self,
        release: &Release,
        renderer: &Renderer,
        listing: &ImageListing,
        share: &MemoryShare,
    ) -> Result<Documents, Error> {
        let mut documents = Documents {
            texts: Vec::new(),
            search: release.images.search(),
            annotated: rutter_images::annotated_images(renderer.chart()),
        };
        let further_files = if listing.each.is_empty() { vec![None] } else { listing.each.iter().map(Some).collect() };
        for file in further_files {
            let mut release = with_further_file(without_output(release.clone()), file);
            release.images.mirrors.clear();
            let mut request = self.request(&release)?;
            let printout = self.render_within(share, &release, renderer, &mut request);
            printout.warnings.iter().for_each(|warning| self.host.warn(warning));
            let with_file = |error: Error| {
                file.iter().fold(error, |error, file| error.with_note(format!("With the values in {file}")))
            };
            documents.texts.push(printout.into_result().map_err(with_file)?.0.into());
            if listing.explores {
                documents.texts.extend(self.explored_documents(&release, &request, renderer)?);
            }
        }
        Ok(documents)
    }

    /// Every distinct document that some choice of switches gives.
    fn explored_documents(
        &self,
        release: &Release,
        request: &Request,
        renderer: &Renderer,
    ) -> Result<BTreeSet<Text>, Error> {
        let documents = Arc::new(Mutex::new(BTreeSet::new()));
        let gathered = documents.clone();
        let skips_tests = request.layout.skip_tests;
        let mut exploration = Exploration::default();
        exploration.image_finder = Some(Box::new(move |rendering| {
            let wanted = rendering.manifests.documents.iter().filter(|each| !skips_tests || each.hook != Hook::Test);
            gathered.lock().unwrap_or_else(PoisonError::into_inner).extend(wanted.map(|each| each.text.clone()));
        }));
        let mut checker = Checker::new(request.options.clone(), release.chart.load.clone())?;
        checker.exploration = Some(exploration);
        let report = checker.explore(renderer, &renderer.chart().metadata.name, &request.values);
        let arms = report.coverage.tally();
        if arms.run < arms.all {
            self.host.warn(&format!("--explore reached {arms}; an image behind one of the others is not listed"));
        }
        if report.is_exploration_cut_short {
            self.host
                .warn(&format!("--explore stopped after {} renders, with more left to try", report.explored_renders));
        }
        Ok(std::mem::take(&mut documents.lock().unwrap_or_else(PoisonError::into_inner)))
    }

    /// Says what the list lacks, and fails on that if it must be strict.
    pub(super) fn judge_images(
        &self,
        images: &Images,
        given: &ReleaseOptions,
        listing: &ImageListing,
    ) -> Result<(), Error> {
        let mut warnings = images.warnings.clone();
        if let Some(mirrors) = given.images.mirrors() {
            let unmatched = images.users.keys().filter(|image| mirrors.route(image) == Route::Unmatched);
            warnings.extend(unmatched.map(|image| format!("no --image-mirror matches {image}, so it has no target")));
        }
        warnings.iter().for_each(|warning| self.host.warn(warning));
        let mentioned = Vec::from_iter(images.only_mentioned());
        if !mentioned.is_empty() {
            let (count, names) = (mentioned.len(), mentioned.join(", "));
            self.host.warn(&format!(
                "--mentioned would list {count} more, from arguments, variables, annotations and other strings: {names}"
            ));
        }
        if listing.is_strict && !warnings.is_empty() {
            return Err(format!("--strict allows no warning about an image, and there are {}", warnings.len()).into());
        }
        Ok(())
    }
}

/// The release with one more values file, which comes after its own files and before `--set`.
pub(super) fn with_further_file(mut release: Release, file: Option<&String>) -> Release {
    let after_files = release.values.iter().rposition(ValueLayer::is_whole_map).map_or(0, |last| last + 1);
    release.values.splice(after_files..after_files, file.cloned().map(ValueInput::File).map(ValueLayer::by_user));
    release
}

/// The rendered text of one release, and how images are looked for in it.
pub(super) struct Documents {
    pub texts: Vec<Text>,
    search: Search,
    annotated: Images,
}

impl Documents {
    pub fn add_to(&self, images: &mut Images) -> Result<(), Error> {
        images.add_mentions(&self.annotated, self.search);
        Ok(self.texts.iter().try_for_each(|text| images.add(text, self.search))?)
    }
}
