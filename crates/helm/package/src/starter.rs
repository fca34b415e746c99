//! The files of a new chart: from rutter's own starter, or from a chart of the user's, as `helm create --starter` makes them.

use std::time::SystemTime;

use rutter_chart::{Chart, Error, HelmVersion, Metadata};
use rutter_value::Text;

use crate::{archive, marshal};

/// Stands for the new chart's name in a starter.
const PLACEHOLDER: &str = "<CHARTNAME>";
const MAX_NAME_LENGTH: usize = 250;

macro_rules! embedded {
    ($($name:literal),* $(,)?) => { [$(($name, include_str!(concat!("../starter/", $name)))),*] };
}

const BUILT_IN: &[(&str, &str)] = &embedded![
    ".helmignore",
    "Chart.yaml",
    "values.yaml",
    "values.schema.json",
    "ci/public-values.yaml",
    "templates/NOTES.txt",
    "templates/_helpers.tpl",
    "templates/deployment.yaml",
    "templates/hpa.yaml",
    "templates/httproute.yaml",
    "templates/ingress.yaml",
    "templates/service.yaml",
    "templates/serviceaccount.yaml",
    "tests/chart_test.yaml",
];

/// Each file's name below the chart's folder, and its contents.
pub type NewFiles = Vec<(String, Text)>;

/// Fills in rutter's own starter. Helm's rules for the name apply only here, and not to a starter of the user's.
pub fn built_in(name: &str) -> Result<NewFiles, Error> {
    if name.is_empty() || name.len() > MAX_NAME_LENGTH {
        return Err(Error::invalid(format!("chart name must be between 1 and {MAX_NAME_LENGTH} characters")));
    }
    if !name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"._-".contains(&byte)) {
        return Err(Error::invalid(r#"chart name must match the regular expression "^[a-zA-Z0-9._-]+$""#));
    }
    Ok(BUILT_IN.iter().map(|&(file, contents)| (file.to_owned(), fill_in(contents.as_bytes(), name))).collect())
}

/// As in Helm, `Chart.yaml` is written anew, only the templates and `values.yaml` get the name, and subcharts are packed.
pub fn from_chart(
    starter: &Chart,
    name: &str,
    helm: &HelmVersion,
    fixed_time: Option<SystemTime>,
) -> Result<NewFiles, Error> {
    let mut metadata = Metadata::default();
    metadata.api_version = "v2".into();
    metadata.name = name.into();
    metadata.description = "A Helm chart for Kubernetes".into();
    metadata.chart_type = "application".into();
    metadata.version = "0.1.0".into();
    metadata.app_version = "0.1.0".into();

    let mut files = vec![("Chart.yaml".to_owned(), marshal::yaml(&marshal::metadata(&metadata))?.into())];
    let filled = starter.descriptor("values.yaml").into_iter().chain(&starter.templates);
    files.extend(filled.map(|file| (file.name.clone(), fill_in(file.text(), name))));
    let copied = starter.descriptor("values.schema.json").into_iter().chain(&starter.files);
    files.extend(copied.map(|file| (file.name.clone(), file.text().clone())));
    for subchart in &starter.subcharts {
        let packed = archive::pack(subchart, helm, fixed_time)?;
        files.push((format!("charts/{}", archive::file_name(&subchart.metadata)), packed.into()));
    }
    starter.check_reads()?;
    Ok(files)
}

fn fill_in(contents: &[u8], name: &str) -> Text {
    let parts = contents
        .utf8_chunks()
        .flat_map(|part| [part.valid().replace(PLACEHOLDER, name).into_bytes(), part.invalid().to_vec()]);
    parts.collect::<Vec<_>>().concat().into()
}
