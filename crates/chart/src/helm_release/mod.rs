//! Everything that differs between the supported releases of Helm. Code asks a column, never a version number.

use rutter_semver::{Dialect, Version};

/// What one release of Helm does differently from another.
#[derive(Debug)]
#[non_exhaustive]
pub struct HelmRelease {
    pub version: &'static str,
    pub git_commit: &'static str,
    pub go_version: &'static str,
    /// The minor version on the `go` line of its `go.mod`, which some of Go's libraries follow.
    pub go_language: u32,
    /// The default Kubernetes version is 1.`kube_minor`.0.
    pub kube_minor: u32,
    pub semver: Dialect,

    // Loading.
    /// `Chart.yaml` is read first, to tell the chart's `apiVersion`; errors in an archive lose their cause.
    pub detects_api_version: bool,
    pub refuses_dot_names: bool,
    pub missing_dependencies_advice: &'static str,
    /// Two aliases of a chart share its dependencies' state, and its subcharts.
    pub aliases_share_subcharts: bool,

    // Values.
    /// A values file may hold several documents, which are merged.
    pub multi_document_values: bool,
    /// `--set-json` takes a whole object too.
    pub set_json_objects: bool,
    /// `--set a[` is an error, not the end of the text.
    pub refuses_open_index: bool,
    pub nulls: Nulls,
    /// A `$ref` to a URN that a values schema does not define is an error.
    pub refuses_schema_urns: bool,

    // Templates.
    pub absent_functions: &'static [&'static str],
    /// TOML is version 1.1, and large floats are written with an exponent.
    pub toml_1_1: bool,
    /// The Go package of `.Values` and `.Capabilities`: `common`, or else `chartutil`.
    pub common_package: bool,
    /// `.Chart` is a map, not a struct.
    pub chart_is_map: bool,
    /// `.Capabilities` keeps the suffix of `--kube-version`, and names the client's version.
    pub detailed_capabilities: bool,

    // Output.
    pub splitting: Splitting,
    pub sorts_webhooks: bool,
    pub post_rendering: PostRendering,

    // Packages and repositories.
    /// `show` starts every CRD with `---`, not only the first of `show all`.
    pub separates_shown_crds: bool,
    pub invalid_schema_json: &'static str,
    pub stale_lock_advice: &'static str,
    pub empty_repo_list_fails: bool,
    /// A registry that does not speak TLS is tried without it, unasked.
    pub tries_plain_http: bool,

    // Errors.
    /// Errors in templates are laid out as a trace, on several lines.
    pub traces_errors: bool,
    /// Errors say which check failed: the release name's, or the dependencies'.
    pub names_failed_checks: bool,
    pub manifest_head_type: &'static str,
    /// With `--debug`, a failed render is reported in place of a `--show-only` that found nothing.
    pub render_error_beats_show_only: bool,

    // Linting.
    /// `lint` without a path is an error; otherwise it means the current folder.
    pub lint_needs_path: bool,
    /// It warns of unknown and repeated fields in `Chart.yaml`, and of a version that is not strict SemVer 2.
    pub lints_chart_file_strictly: bool,
    /// It warns of a missing `templates/`, and calls a file of that name an error.
    pub lint_needs_templates: bool,
    /// It reads `.yml` templates too, and either extension in any case.
    pub lints_yml: bool,
    pub lints_crds: bool,
    /// It looks for `crd-install` hooks and `.Release.Time`.
    pub lints_helm_2_features: bool,
    /// `--skip-schema-validation` also skips the schema's check of `values.yaml`.
    pub lint_skips_whole_schema: bool,
    pub lint_head_type: &'static str,
    pub lint_list_annotation: &'static str,
}

/// What becomes of nulls when values are laid over a chart's defaults.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Nulls {
    /// A null removes a default, even a null one. Other nulls stay.
    RemoveAnyDefault,
    /// Below the top level, a null stays if the default is null too.
    RemoveSetDefault,
    /// As `RemoveSetDefault`, and the defaults lose their own nulls first.
    StripDefaults,
}

/// How a rendered file is cut into documents.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Splitting {
    /// Documents lose the space at both ends.
    Trim,
    /// A separator takes the space on both sides, but the last document keeps its end.
    KeepLastEnd,
    /// A separator is only its own line, and every document keeps its end.
    KeepEveryEnd,
}

/// What a post-renderer is given.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PostRendering {
    /// The finished text, without the hooks.
    Text,
    /// Every file, printed anew with its path in an annotation. The answer is sorted as the files would have been.
    Files,
    /// As `Files`, each cut into documents first.
    Documents,
}

const V3_19_0: HelmRelease = HelmRelease {
    version: "3.19.0",
    git_commit: "3d8990f0836691f0229297773f3524598f46bda6",
    go_language: 24,
    go_version: "go1.25.1",
    kube_minor: 34,
    semver: Dialect::V3_4,
    detects_api_version: false,
    refuses_dot_names: false,
    missing_dependencies_advice: "An error occurred while checking for chart dependencies. You may need to run `helm dependency build` to fetch missing dependencies",
    aliases_share_subcharts: true,
    multi_document_values: false,
    set_json_objects: false,
    refuses_open_index: true,
    nulls: Nulls::RemoveAnyDefault,
    refuses_schema_urns: true,
    absent_functions: &["mustToYaml", "mustToToml"],
    toml_1_1: false,
    common_package: false,
    chart_is_map: false,
    detailed_capabilities: false,
    splitting: Splitting::Trim,
    sorts_webhooks: false,
    post_rendering: PostRendering::Text,
    separates_shown_crds: false,
    invalid_schema_json: "Invalid JSON in values.schema.json",
    stale_lock_advice: "",
    empty_repo_list_fails: true,
    tries_plain_http: true,
    traces_errors: false,
    names_failed_checks: false,
    manifest_head_type: "releaseutil.SimpleHead",
    render_error_beats_show_only: false,
    lint_needs_path: false,
    lints_chart_file_strictly: false,
    lint_needs_templates: false,
    lints_yml: false,
    lints_crds: false,
    lints_helm_2_features: true,
    lint_skips_whole_schema: false,
    lint_head_type: "rules.K8sYamlStruct",
    lint_list_annotation: "Annotation",
};

const V4_1_3: HelmRelease = HelmRelease {
    version: "4.1.3",
    git_commit: "c94d381b03be117e7e57908edbf642104e00eb8f",
    go_language: 25,
    go_version: "go1.26.1",
    kube_minor: 35,
    detects_api_version: true,
    missing_dependencies_advice: "an error occurred while checking for chart dependencies. You may need to run `helm dependency build` to fetch missing dependencies",
    aliases_share_subcharts: false,
    multi_document_values: true,
    set_json_objects: true,
    refuses_open_index: false,
    nulls: Nulls::RemoveSetDefault,
    refuses_schema_urns: false,
    absent_functions: &["mustToToml"],
    toml_1_1: true,
    common_package: true,
    chart_is_map: true,
    detailed_capabilities: true,
    sorts_webhooks: true,
    post_rendering: PostRendering::Files,
    separates_shown_crds: true,
    invalid_schema_json: "invalid JSON in values.schema.json",
    empty_repo_list_fails: false,
    tries_plain_http: false,
    traces_errors: true,
    names_failed_checks: true,
    manifest_head_type: "util.SimpleHead",
    lint_needs_path: true,
    lints_chart_file_strictly: true,
    lint_needs_templates: true,
    lints_yml: true,
    lints_crds: true,
    lints_helm_2_features: false,
    lint_skips_whole_schema: true,
    lint_head_type: "rules.k8sYamlStruct",
    lint_list_annotation: "annotation",
    ..V3_19_0
};

const V4_2_0: HelmRelease = HelmRelease {
    version: "4.2.0",
    git_commit: "06468084e85c244c712834933d25ea232a4c2093",
    go_language: 26,
    go_version: "go1.26.3",
    kube_minor: 36,
    semver: Dialect::V3_5,
    refuses_dot_names: true,
    missing_dependencies_advice: "an error occurred while checking for chart dependencies. You may need to run 'helm dependency build' to fetch missing dependencies",
    nulls: Nulls::StripDefaults,
    absent_functions: &[],
    splitting: Splitting::KeepLastEnd,
    post_rendering: PostRendering::Documents,
    stale_lock_advice: " with 'helm dependency update'",
    ..V4_1_3
};

const V4_2_4: HelmRelease = HelmRelease {
    version: "4.2.4",
    git_commit: "3900f434fd3ef2b84065dc04508df48f288dba00",
    splitting: Splitting::KeepEveryEnd,
    render_error_beats_show_only: true,
    ..V4_2_0
};

impl HelmRelease {
    /// Oldest first.
    pub const ALL: &[HelmRelease] = &[V3_19_0, V4_1_3, V4_2_0, V4_2_4];
    pub const DEFAULT: &HelmRelease = &V4_2_0;

    /// The release for `X.Y` or `X.Y.Z`, and a warning if it is only the nearest patch.
    pub fn find(wanted: &str) -> Result<(&'static HelmRelease, Option<String>), String> {
        let number = wanted.strip_prefix('v').unwrap_or(wanted);
        if let Some(exact) = HelmRelease::ALL.iter().find(|release| release.version == number) {
            return Ok((exact, None));
        }
        let unsupported = || {
            let supported: Vec<&str> = HelmRelease::ALL.iter().map(|release| release.version).collect();
            format!("unsupported Helm version {wanted:?}: the supported ones are {}", supported.join(", "))
        };
        let version = Version::parse(number).ok().filter(|_| number.contains('.')).ok_or_else(unsupported)?;
        let line = format!("{}.{}.", version.major(), version.minor());
        let patch_of = |release: &HelmRelease| release.version.strip_prefix(&line)?.parse::<u64>().ok();
        let patch = (number.matches('.').count() > 1).then(|| version.patch());
        let mut same_line = HelmRelease::ALL.iter().filter(|release| patch_of(release).is_some());
        let below = same_line.clone().rfind(|release| patch.is_none() || patch_of(release) <= patch);
        let nearest = below.or(same_line.next()).ok_or_else(unsupported)?;
        let is_inexact = patch.is_some() && patch != patch_of(nearest);
        Ok((
            nearest,
            is_inexact.then(|| format!("Helm {number} is not a known release; following {}", nearest.version)),
        ))
    }

    /// Whether a version lies in a range. One that does not parse lies in none.
    pub fn is_in_range(&self, version: &str, range: &str) -> bool {
        let range = rutter_semver::Constraints::parse_as(range, self.semver);
        matches!((Version::parse_as(version, self.semver), range), (Ok(version), Ok(range)) if range.matches(&version))
    }
}

#[cfg(test)]
mod tests {
    use super::HelmRelease;

    #[test]
    fn finds_the_nearest_patch() {
        let table = [
            ("4.2.0", "4.2.0", false),
            ("v4.2.4", "4.2.4", false),
            ("4.2", "4.2.4", false),
            ("3.19", "3.19.0", false),
            ("4.2.3", "4.2.0", true),
            ("4.2.9", "4.2.4", true),
            ("4.1.0", "4.1.3", true),
        ];
        for (wanted, version, warns) in table {
            let (release, warning) = HelmRelease::find(wanted).unwrap();
            assert_eq!((release.version, warning.is_some()), (version, warns), "{wanted}");
        }
        for wanted in ["4.0", "3.18.2", "4", "new", ""] {
            assert!(HelmRelease::find(wanted).unwrap_err().ends_with("3.19.0, 4.1.3, 4.2.0, 4.2.4"), "{wanted}");
        }
    }
}
