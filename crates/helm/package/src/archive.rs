//! Packs a chart as `helm package` does: its descriptions written anew, and its subcharts unpacked.

use std::io;
use std::time::SystemTime;

use rutter_chart::{Chart, Error, HelmVersion, Metadata};

use crate::{Lock, gzip, marshal};

/// Helm's mark in the gzip header, by which `file` and some repositories know a chart.
const GZIP_EXTRA: &[u8] = b"+aHR0cHM6Ly95b3V0dS5iZS96OVV6MWljandyTQo=";
/// The same as a subfield with a name and a length, which strict readers of gzip need.
const GZIP_SUBFIELD: &[u8] = b"rr\x28\x00aHR0cHM6Ly95b3V0dS5iZS96OVV6MWljandyTQo=";

pub fn file_name(chart: &Metadata) -> String {
    format!("{}-{}.tgz", chart.name, chart.version)
}

/// The bytes of the `.tgz`. With a `fixed_time`, they depend only on the names and contents of the files.
pub fn pack(chart: &Chart, helm: &HelmVersion, fixed_time: Option<SystemTime>) -> Result<Vec<u8>, Error> {
    let extra = if helm.valid_gzip_extra { GZIP_SUBFIELD } else { GZIP_EXTRA };
    let mut packer = Packer { tar: tar::Builder::new(Vec::with_capacity(size_in_tar(chart))), helm, fixed_time };
    packer.add_chart(chart, "")?;
    chart.check_reads()?;
    let tar = packer.tar.into_inner().map_err(|error| Error::invalid(error.to_string()))?;
    gzip::compress(&tar, extra, "Helm").map_err(|error| Error::invalid(error.to_string()))
}

/// About the size of the tar file, so that its buffer is not copied as it grows.
fn size_in_tar(chart: &Chart) -> usize {
    const HEADERS_AND_PADDING: usize = 2048;
    let files = chart.descriptors.iter().chain(&chart.templates).chain(&chart.files);
    let own = files.map(|file| file.text().len() + HEADERS_AND_PADDING);
    own.chain(chart.subcharts.iter().map(size_in_tar)).sum()
}

struct Packer<'a> {
    tar: tar::Builder<Vec<u8>>,
    helm: &'a HelmVersion,
    fixed_time: Option<SystemTime>,
}

impl Packer<'_> {
    fn add_chart(&mut self, chart: &Chart, parent: &str) -> Result<(), Error> {
        let folder = format!("{parent}{}/", chart.metadata.name);
        let mut metadata = chart.metadata.clone();
        if metadata.api_version == "v1" {
            // The dependencies are in requirements.yaml, which is among its files.
            metadata.dependencies = None;
        }
        let modified = chart.descriptor("Chart.yaml").and_then(|file| file.modified);
        self.add(&folder, "Chart.yaml", &marshal::yaml(&marshal::metadata(&metadata))?, modified)?;
        if let Some(mut lock) = Lock::of(chart, self.helm)?.filter(|_| metadata.api_version == "v2") {
            if let Some(time) = self.fixed_time.filter(|_| self.helm.honours_source_date_epoch) {
                lock.set_generated(time);
            }
            self.add(&folder, "Chart.lock", &lock.to_yaml()?, lock.generated())?;
        }
        if let Some(Err(cause)) = chart.schema().map(rutter_value::json::decode) {
            return Err(Error::invalid(self.helm.invalid_schema_json).explained(cause.to_string()));
        }
        let values = ["values.yaml", "values.schema.json"].map(|name| chart.descriptor(name));
        for file in values.into_iter().flatten().chain(&chart.templates).chain(&chart.files) {
            self.add(&folder, &file.name, file.text(), file.modified)?;
        }
        for subchart in &chart.subcharts {
            self.add_chart(subchart, &format!("{folder}charts/"))?;
        }
        Ok(())
    }

    fn add(&mut self, folder: &str, name: &str, contents: &[u8], modified: Option<SystemTime>) -> Result<(), Error> {
        let time = self.fixed_time.or(modified).unwrap_or_else(SystemTime::now);
        let mut header = tar::Header::new_gnu();
        header.set_entry_type(tar::EntryType::Regular);
        header.set_mode(0o644);
        header.set_uid(0);
        header.set_gid(0);
        header.set_size(contents.len() as u64);
        header.set_mtime(time.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default().as_secs());
        let path = format!("{folder}{name}");
        let failed = |error: io::Error| Error::invalid(format!("cannot pack {path}: {error}"));
        self.tar.append_data(&mut header, &path, contents).map_err(failed)
    }
}
