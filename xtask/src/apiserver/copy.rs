//! A copy of a chart that is safe to install: it makes nothing that the server would call.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use rutter_chart::{Chart, File, LoadOptions, Splitting, load};
use rutter_engine::split_documents;

use super::Object;

pub struct Copy {
    chart: Chart,
    pub folder: PathBuf,
}

impl Copy {
    /// Subcharts are unpacked, under the names of their archives less the ending.
    pub fn new(original: &Path, folder: PathBuf) -> Result<Copy> {
        let chart = load::from_path(original, &LoadOptions::default())?;
        write(&chart, &folder)?;
        Ok(Copy { chart: load::from_path(&folder, &LoadOptions::default())?, folder })
    }

    /// Helm would fetch these from the internet.
    pub fn has_remote_schemas(&self) -> bool {
        let mut pending = vec![&self.chart];
        while let Some(chart) = pending.pop() {
            let schema =
                chart.schema().map(|schema| schema.to_str().replace(char::is_whitespace, "")).unwrap_or_default();
            let refers_elsewhere = schema.split("\"$ref\":\"").skip(1).any(|target| !target.starts_with('#'));
            if refers_elsewhere {
                return true;
            }
            pending.extend(&chart.subcharts);
        }
        false
    }

    /// Empties the file of a `# Source:` line.
    pub fn empty(&self, source: &str) -> Result<()> {
        let (location, _) = self.chart.locate(source).with_context(|| format!("no file is {source}"))?;
        Ok(fs::write(self.folder.join(location), "")?)
    }

    /// Makes it the next minor release of the chart and of its application.
    pub fn bump(&self) -> Result<()> {
        let path = self.folder.join("Chart.yaml");
        let mut fields = rutter_yaml::read(&fs::read(&path)?.into())?.into_map().context("Chart.yaml is no map")?;
        for (key, version) in
            [("version", &self.chart.metadata.version), ("appVersion", &self.chart.metadata.app_version)]
        {
            let mut parts: Vec<String> = version.split('.').map(str::to_owned).collect();
            let minor = usize::from(parts.len() > 1);
            parts[minor] += "1";
            if !version.is_empty() {
                fields.insert(key.into(), rutter_value::Data::Str(parts.join(".").replace(".01", ".1").into()));
            }
        }
        Ok(fs::write(path, rutter_yaml::write(&rutter_value::Data::Map(fields).to_value())?)?)
    }
}

fn write(chart: &Chart, folder: &Path) -> Result<()> {
    // Helm installs crds/ before it renders, and so even where nothing else shows what is in there.
    let calls_out = |file: &File| {
        let documents = split_documents(file.text(), Splitting::KeepEveryEnd).into_iter();
        file.name.starts_with("crds/") && documents.filter_map(Object::read).any(|object| object.calls_out())
    };
    for file in
        chart.descriptors.iter().chain(&chart.templates).chain(chart.files.iter().filter(|file| !calls_out(file)))
    {
        let path = folder.join(&file.name);
        fs::create_dir_all(path.parent().unwrap_or(folder))?;
        fs::write(path, &**file.text())?;
    }
    chart
        .subcharts
        .iter()
        .try_for_each(|subchart| write(subchart, &folder.join("charts").join(subchart.entry.trim_end_matches(".tgz"))))
}
