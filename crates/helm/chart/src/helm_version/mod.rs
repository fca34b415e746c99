//! The releases of Helm, and what differs between them.
//!
//! To follow a new release, add it to `known.rs`, and give each thing that it changes an entry in `quirks.rs`.

mod choices;
mod known;
mod number;
mod quirks;

use rutter_semver::{Constraints, Version};

pub use choices::{Nulls, PostRendering, RegistryLines, Splitting};
use number::Number;
pub use quirks::HelmVersion;
pub use rutter_schema::SchemaValidator;

impl HelmVersion {
    /// In the order of their versions.
    pub const ALL: &[HelmVersion] = known::RELEASES;
    /// The default stays when newer releases are added, so that an upgrade of rutter changes no user's bytes.
    pub const DEFAULT: &HelmVersion = HelmVersion::listed("4.2.0");
    pub const LATEST: &HelmVersion = &HelmVersion::ALL[HelmVersion::ALL.len() - 1];

    /// The release for `X.Y.Z`, `X.Y` or `latest`, and a warning if it is only the nearest patch.
    pub fn find(wanted: &str) -> Result<(&'static HelmVersion, Option<String>), String> {
        if wanted == "latest" {
            return Ok((HelmVersion::LATEST, None));
        }
        // A distributor's build prints a suffix that is no valid version: `v4.2.0+conda-forge+g3e5ed4b`.
        let text = wanted.split_once('+').map_or(wanted, |(version, _build)| version);
        let text = text.strip_prefix('v').unwrap_or(text);
        if let Some(exact) = HelmVersion::ALL.iter().find(|release| release.version == text) {
            return Ok((exact, None));
        }
        let version = Version::parse(text).ok().filter(|_| text.contains('.')).ok_or_else(|| unsupported(wanted))?;
        let is_in_line = |known: &str| {
            let number = Number::new(known);
            u64::from(number.major) == version.major() && u64::from(number.minor) == version.minor()
        };
        let Some(default_patch) = known::PATCH_OF_LINE.iter().find(|known| is_in_line(known)) else {
            return Err(unsupported(wanted));
        };
        if text.matches('.').count() == 1 {
            return Ok((HelmVersion::listed(default_patch), None));
        }

        let line: Vec<&HelmVersion> = HelmVersion::ALL.iter().filter(|release| is_in_line(release.version)).collect();
        let patch_of = |release: &HelmVersion| u64::from(Number::new(release.version).patch);
        let nearest = line.iter().rfind(|release| patch_of(release) <= version.patch()).unwrap_or(&line[0]);
        let is_inexact = patch_of(nearest) != version.patch();
        let warning = is_inexact.then(|| format!("Helm {text} is not a known release; following {}", nearest.version));
        Ok((nearest, warning))
    }

    /// Whether a version lies in a range. One that does not parse lies in none.
    pub fn is_in_range(&self, version: &str, range: &str) -> bool {
        match (Version::parse_as(version, self.semver), Constraints::parse_as(range, self.semver)) {
            (Ok(version), Ok(range)) => range.matches(&version),
            _ => false,
        }
    }

    /// A release that this folder names, and so is known to be in the list.
    const fn listed(version: &str) -> &'static HelmVersion {
        let mut index = 0;
        while !Number::new(HelmVersion::ALL[index].version).is(version) {
            index += 1;
        }
        &HelmVersion::ALL[index]
    }
}

fn unsupported(wanted: &str) -> String {
    let lines: Vec<&str> = known::PATCH_OF_LINE.iter().filter_map(|patch| Some(patch.rsplit_once('.')?.0)).collect();
    let refusal = format!("unsupported Helm version {wanted:?}: give X.Y.Z or X.Y of {}, or latest", lines.join(", "));
    let latest = HelmVersion::LATEST.version;
    let [wanted, newest] = [wanted.split('+').next().unwrap_or_default(), latest].map(|it| Version::parse(it).ok());
    if wanted <= newest {
        return refusal;
    }
    format!(
        "{refusal}. That Helm is newer than this rutter: upgrade rutter, or set RUTTER_HELM_VERSION=latest to follow {latest}, \
         whose output may differ"
    )
}

#[cfg(test)]
mod tests {
    use super::{HelmVersion, Number};

    #[test]
    fn finds_the_nearest_patch() {
        let table = [
            ("4.2.0", "4.2.0", false),
            ("v4.2.4", "4.2.4", false),
            ("v3.18.4+gd80839c", "3.18.4", false),
            ("v4.2.0+conda-forge+g3e5ed4b", "4.2.0", false),
            ("v4.2+unreleased.1", "4.2.4", false),
            ("3.22.0", "3.22.0", false),
            ("latest", "4.3.3", false),
            ("4.2.9", "4.2.4", true),
            ("4.0.3", "4.0.2", true),
            ("3.18.0", "3.18.1", true),
        ];
        for (wanted, version, warns) in table {
            let (release, warning) = HelmVersion::find(wanted).unwrap();
            assert_eq!((release.version, warning.is_some()), (version, warns), "{wanted}");
        }
        assert!(HelmVersion::find("v4.4.0+g1").unwrap_err().contains("or latest. That Helm is newer"));
        for wanted in ["3.15.4", "4", "new", ""] {
            assert!(HelmVersion::find(wanted).unwrap_err().ends_with("4.2, 4.3, or latest"), "{wanted}");
        }
    }

    #[test]
    fn a_line_keeps_the_meaning_that_it_was_released_with() {
        for (line, version) in [("3.19", "3.19.0"), ("4.1", "4.1.3"), ("4.2", "4.2.4")] {
            assert_eq!(HelmVersion::find(line).unwrap().0.version, version);
        }
        assert_eq!(HelmVersion::DEFAULT.version, "4.2.0");
    }

    #[test]
    fn the_list_is_in_order_and_each_line_has_a_meaning() {
        assert!(HelmVersion::ALL.is_sorted_by(|a, b| Number::new(a.version) < Number::new(b.version)));
        for release in HelmVersion::ALL {
            let (line, _) = release.version.rsplit_once('.').unwrap();
            assert!(HelmVersion::find(line).unwrap().0.version.starts_with(line));
        }
    }

    #[test]
    fn a_backport_does_not_reach_the_other_major_line() {
        let refuses = |version| HelmVersion::find(version).unwrap().0.refuses_dot_names;
        assert_eq!(["3.20.1", "3.20.2", "4.0.5", "4.1.3", "4.1.4"].map(refuses), [false, true, false, false, true]);
    }
}
