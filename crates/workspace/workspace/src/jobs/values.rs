//! `values`.

use rutter_chart::values::ValueInput;
use rutter_explain::{Explanation, parse_key};
use rutter_release::{Named, Release};
use rutter_value::Map;

use crate::{Error, Purpose, Workspace};

impl Workspace {
    /// What the templates of a release's top chart get as `.Values`.
    pub fn final_values(&self, release: &Release) -> Result<Map, Error> {
        self.ask(release, |release, warnings| release.values(warnings))
    }

    /// Where a key of a release's values is set, and where it is read.
    pub fn explain_value(&self, release: &Release, key: &str) -> Result<Explanation, Error> {
        let key = parse_key(key)?;
        self.ask(release, |release, warnings| release.explain(&key, warnings))
    }

    fn ask<T>(
        &self,
        release: &Release,
        question: impl FnOnce(rutter_explain::Release, &mut Vec<rutter_chart::Warning>) -> Result<T, rutter_error::Error>,
    ) -> Result<T, Error> {
        let read = &self.reader(release);
        let options = &release.render_options(read)?;
        let renderer = &self.load(&release.chart, &self.locate(&release.chart, Purpose::Load)?)?;
        let inputs = release.values.iter().map(|layer| layer.with_positions().to_input(&self.files, read));
        let inputs: &Vec<ValueInput> = &inputs.collect::<Result<_, _>>()?;
        let folder = release.chart.name.written.trim_end_matches(std::path::is_separator);
        // Only the user can give `--set-file` for a chart that is named.
        let read = &|name: &str| read(&Named::by_user(name));
        let mut warnings = Vec::new();
        let answer = question(rutter_explain::Release { renderer, folder, inputs, read, options }, &mut warnings)?;
        warnings.iter().for_each(|warning| self.host.warn(&warning.message));
        Ok(answer)
    }
}
