use std::borrow::Cow;
use std::fmt;

use rutter_engine::{Document, Hook, Layout, Outcome};
use rutter_images::Search;
use rutter_value::{Blob, Text, json};

use crate::{Chart, Error, ErrorKind};

/// A rendered release. It displays as [`Output::as_bytes`] does, but for any bytes that are not UTF-8.
#[derive(Clone, Debug)]
pub struct Output {
    bytes: Text,
    manifests: Vec<Manifest>,
    notes: Option<Text>,
    crds: Vec<(String, Blob)>,
    warnings: Vec<String>,
    chart: Chart,
}

/// One YAML document that a template wrote.
#[derive(Clone, Debug)]
pub struct Manifest(Document);

/// The container images that a release needs, as `rutter images` finds them.
#[derive(Clone, Debug)]
pub struct Images(rutter_images::Images);

impl Output {
    pub(crate) fn new(Outcome { text, rendering, .. }: Outcome, layout: &Layout, chart: Chart) -> Output {
        let is_printed = |document: &Document| layout.keeps(document) && layout.shows(&document.path);
        Output {
            bytes: text.into(),
            manifests: rendering.manifests.documents.into_iter().filter(is_printed).map(Manifest).collect(),
            notes: rendering.notes,
            crds: rendering.crds,
            warnings: rendering.warnings.iter().map(ToString::to_string).collect(),
            chart,
        }
    }

    /// What `helm template` prints.
    pub fn as_bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// The documents that are printed, in the order of installation. Files from `crds/` are not among them.
    pub fn manifests(&self) -> &[Manifest] {
        &self.manifests
    }

    /// What the chart's own `templates/NOTES.txt` gave, which `helm install` would show.
    pub fn notes(&self) -> Option<Cow<'_, str>> {
        self.notes.as_ref().map(Text::to_str)
    }

    /// The path and the contents of each file in the `crds/` of the chart and of its enabled subcharts, whether or not
    /// they are printed. Fails if one cannot be read any more.
    pub fn crds(&self) -> Result<Vec<(&str, &[u8])>, Error> {
        let crds = self.crds.iter().map(|(path, contents)| (path.as_str(), contents.bytes().as_bytes())).collect();
        self.chart.check_reads().map(|()| crds)
    }

    /// The images in what is printed.
    pub fn images(&self) -> Result<Images, Error> {
        self.find_images(Search::Fields)
    }

    /// As [`Output::images`], with what looks like an image in containers' arguments and variables: `--mentioned`.
    pub fn mentioned_images(&self) -> Result<Images, Error> {
        self.find_images(Search::WithMentions)
    }

    fn find_images(&self, search: Search) -> Result<Images, Error> {
        let mut images = rutter_images::Images::default();
        images.add(&self.bytes, search).map_err(|error| Error::from_chart(ErrorKind::Manifest, &error))?;
        Ok(Images(images))
    }

    /// What Helm would warn of, in rutter's words.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }
}

impl fmt::Display for Output {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&String::from_utf8_lossy(&self.bytes))
    }
}

impl Manifest {
    /// The manifest's template, as in `web/templates/service.yaml`.
    pub fn source(&self) -> &str {
        &self.0.path
    }

    /// The object's `kind`, or nothing.
    pub fn kind(&self) -> Cow<'_, str> {
        self.0.kind.to_str()
    }

    /// The object's `metadata.name`, or nothing.
    pub fn name(&self) -> Cow<'_, str> {
        self.0.name.to_str()
    }

    /// Whether it is a hook or a test.
    pub fn is_hook(&self) -> bool {
        self.0.hook != Hook::None
    }

    /// The manifest's YAML.
    pub fn as_bytes(&self) -> &[u8] {
        &self.0.text
    }

    /// The object as Kubernetes receives it from Helm, in which `yes` is true and `0644` is 420. Its keys are sorted. A
    /// document of comments alone is `null`.
    pub fn to_json(&self) -> Result<String, Error> {
        let failed = |error: rutter_chart::Error| Error::from_chart(ErrorKind::Manifest, &error.context(self.source()));
        let options = rutter_yaml::Options { keep_integers: true, ..Default::default() };
        let data = rutter_yaml::read_with(&self.0.text, options)
            .map_err(|error| failed(rutter_chart::Error::yaml(&self.0.text, &error)))?;
        let json = json::encode(&data.to_value(), json::Style::Compact);
        let json = json.map_err(|error| failed(rutter_chart::Error::invalid(error.to_string())))?;
        Ok(String::from_utf8_lossy(&json).into_owned())
    }
}

impl Images {
    /// Each image once, sorted.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.0.users.keys().map(String::as_str)
    }

    /// The objects that use an image, as `Kind/name`.
    pub fn users(&self, image: &str) -> impl Iterator<Item = &str> {
        self.0.users.get(image).into_iter().flatten().map(String::as_str)
    }

    /// What was left out, and why.
    pub fn warnings(&self) -> &[String] {
        &self.0.warnings
    }
}
