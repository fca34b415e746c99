use std::time::SystemTime;

use rutter_chart::{Chart, Dependency, Error, HelmVersion, Metadata};
use rutter_value::{Value, json::Style};

use crate::marshal::{self, dependency, list, record, text};

/// `Chart.lock`, or a v1 chart's `requirements.lock`.
///
/// A lock's digest covers both what `Chart.yaml` asked for and what was found, so editing either makes the lock stale.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Lock {
    pub dependencies: Vec<Dependency>,
    pub digest: String,
    generated: String,
}

impl Lock {
    /// Locks what `Chart.yaml` asks for to the versions that were found.
    pub fn new(wanted: &[Dependency], found: Vec<Dependency>, now: SystemTime) -> Result<Lock, Error> {
        Ok(Lock { digest: digest_of_both(wanted, &found)?, dependencies: found, generated: crate::timestamp(now) })
    }

    /// The chart's lock, if it has one.
    pub fn of(chart: &Chart, helm: &HelmVersion) -> Result<Option<Lock>, Error> {
        let Some(file) = chart.descriptors.iter().rfind(|file| file.name.ends_with(".lock")) else { return Ok(None) };
        let data = Metadata::lock_shape(helm).read(file.text())?;
        let generated = Some(data.get_string("generated")).filter(|time| !time.is_empty());
        Ok(Some(Lock {
            dependencies: data.get_list("dependencies").iter().map(Dependency::from_fitted).collect(),
            digest: data.get_string("digest"),
            generated: generated.unwrap_or_else(|| marshal::ZERO_TIME.into()),
        }))
    }

    /// Whether it was made for these dependencies.
    pub fn is_for(&self, wanted: &[Dependency]) -> bool {
        digest_of_both(wanted, &self.dependencies).is_ok_and(|digest| digest == self.digest)
    }

    /// Whether Helm 2 made it for these dependencies.
    pub fn is_from_helm_2_for(&self, wanted: &[Dependency]) -> bool {
        digest(&record([("dependencies", as_list(wanted))])).is_ok_and(|digest| digest == self.digest)
    }

    pub fn to_yaml(&self) -> Result<Vec<u8>, Error> {
        marshal::yaml(&record([
            ("generated", text(&self.generated)),
            ("digest", text(&self.digest)),
            ("dependencies", list(&self.dependencies, dependency)),
        ]))
    }

    pub(crate) fn set_generated(&mut self, time: SystemTime) {
        self.generated = crate::timestamp(time);
    }

    pub(crate) fn generated(&self) -> Option<SystemTime> {
        self.generated.parse::<jiff::Timestamp>().ok()?.try_into().ok()
    }
}

fn as_list(dependencies: &[Dependency]) -> Value {
    list(dependencies, dependency)
}

fn digest_of_both(wanted: &[Dependency], found: &[Dependency]) -> Result<String, Error> {
    digest(&list([wanted, found], as_list))
}

fn digest(value: &Value) -> Result<String, Error> {
    Ok(format!("sha256:{}", crate::sha256(&marshal::json(value, Style::Compact)?)))
}
