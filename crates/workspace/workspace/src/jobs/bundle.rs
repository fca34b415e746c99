//! `bundle`.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use rutter_engine::Renderer;
use rutter_images::Images;
use rutter_release::{ChartSource, Release, ReleaseOptions, ValueLayer};
use rutter_repo::Bundle;
use rutter_settings::Entry;

use super::images::{ImageListing, image_lines};
use crate::run::MemoryShare;
use crate::{Error, Location, Planned, Purpose, Workspace};

impl Workspace {
    /// Adds to the bundle in a folder the archives and the images that some releases need. A planned path that declares
    /// releases stands for those. With `takes_environments`, so do the environments.
    pub fn bundle(
        &self,
        folder: &Path,
        mut planned: Vec<Planned>,
        takes_environments: bool,
        given: &ReleaseOptions,
        listing: &ImageListing,
    ) -> Result<Bundle, Error> {
        self.host.expect_many_renders();
        let bundle = Bundle::open(&self.files, folder)?;
        let mut gatherer =
            Gatherer { workspace: self, listing, bundle, images: Images::default(), built: HashSet::new() };
        let in_memory = &self.without_writes();
        let mut deployments =
            if takes_environments { in_memory.deployments_for(None, given, &[])? } else { Vec::new() };
        for each in std::mem::take(&mut planned) {
            let Entry { chart, line: None, .. } = &each.entry else {
                planned.push(each);
                continue;
            };
            let found = in_memory.deployments_for(Some(&chart.shown(&self.files)), given, &[])?;
            planned.extend(found.is_empty().then_some(each));
            deployments.extend(found);
        }
        in_memory.add_deployed_images(&mut deployments, given, listing, &mut gatherer.images)?;
        for deployment in &deployments {
            for chart in deployment.site.charts_used() {
                gatherer
                    .add_chart(&deployment.site.workspace, &chart)
                    .map_err(|error| error.context(&chart.name.written))?;
            }
        }
        for Planned { title, release, .. } in planned {
            release.and_then(|release| gatherer.add(&release)).map_err(|error| error.context(title))?;
        }
        let Gatherer { mut bundle, images, .. } = gatherer;
        bundle.warnings().iter().for_each(|warning| self.host.warn(warning));
        self.judge_images(&images, given, listing)?;
        bundle.add_images(image_lines(&images, given.images.mirrors().as_ref()));
        bundle.save()?;
        Ok(bundle)
    }
}

struct Gatherer<'a> {
    workspace: &'a Workspace,
    listing: &'a ImageListing,
    bundle: Bundle,
    images: Images,
    /// The folders whose dependencies have been built.
    built: HashSet<PathBuf>,
}

impl Gatherer<'_> {
    fn add(&mut self, release: &Release) -> Result<(), Error> {
        let workspace = self.workspace;
        if release.values.iter().flat_map(ValueLayer::reads).any(|file| file.is_url()) {
            workspace.host.warn("a values file that is named by its URL is not put in the bundle");
        }
        let renderer = self.add_chart(workspace, &release.chart)?;
        workspace.documents(release, &renderer, self.listing, &MemoryShare::among(1))?.add_to(&mut self.images)
    }

    fn add_chart(&mut self, workspace: &Workspace, chart: &ChartSource) -> Result<Renderer, Error> {
        let location = workspace.locate(chart, Purpose::Bundle)?;
        if let Location::Path(folder) = &location
            && workspace.files.is_folder(folder)
        {
            let options = workspace.dependency_options(&chart.source)?;
            workspace.client_of(chart)?.bundle_dependencies(folder, &options, &mut self.built, &mut self.bundle)?;
        }
        let renderer = workspace.load(chart, &location)?;
        if let Location::Archive(download) = &location {
            self.bundle.add(download, &renderer.chart().metadata)?;
        }
        Ok(renderer)
    }
}
