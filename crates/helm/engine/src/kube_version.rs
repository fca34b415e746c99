use rutter_chart::HelmVersion;
use rutter_semver::Version;
use rutter_value::strconv::{parse_uint, quote};

/// A Kubernetes version, such as `1.31` or `v1.30.2+k3s1`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct KubeVersion {
    written: String,
    normalized: String,
    major: u64,
    minor: u64,
    /// The major and the minor version, where they were given apart as any text.
    parts: Option<[String; 2]>,
}

impl KubeVersion {
    /// Reads `--kube-version` as the default release of Helm does.
    pub fn parse(text: &str) -> Result<KubeVersion, String> {
        KubeVersion::parse_as(text, HelmVersion::DEFAULT)
    }

    /// Reads `--kube-version` as a release of Helm does. The error is in its words.
    pub fn parse_as(text: &str, helm: &HelmVersion) -> Result<KubeVersion, String> {
        let parsed =
            if helm.kube_version_is_semver { Self::parse_semantic(text, helm) } else { Self::parse_numbers(text) };
        parsed.map_err(|cause| format!("invalid kube version '{text}': {cause}"))
    }

    fn parse_semantic(text: &str, helm: &HelmVersion) -> Result<KubeVersion, String> {
        let version = Version::parse_as(text, helm.semver).map_err(|error| error.to_string())?;
        let normalized = format!("v{version}");
        Ok(KubeVersion {
            written: normalized.clone(),
            normalized,
            major: version.major(),
            minor: version.minor(),
            parts: None,
        })
    }

    /// Reads two or more numbers, and ignores what follows them.
    fn parse_numbers(text: &str) -> Result<KubeVersion, String> {
        let unprefixed = text.trim_ascii_start();
        let unprefixed = unprefixed.strip_prefix('v').unwrap_or(unprefixed);
        let dotted =
            &unprefixed[..unprefixed.find(|c: char| !c.is_ascii_digit() && c != '.').unwrap_or(unprefixed.len())];
        let parts: Vec<&str> = dotted.split('.').take_while(|part| !part.is_empty()).collect();
        let quoted = quote(text);
        match parts[..] {
            [] => return Err(format!("could not parse {quoted} as version")),
            [_] => return Err(format!("illegal version string {quoted}")),
            [major, ..] if major.len() > 1 && major.starts_with('0') => {
                return Err(format!("illegal zero-prefixed version component {} in {quoted}", quote(major)));
            }
            _ => {}
        }
        let number = |part: &&str| {
            parse_uint(part.as_bytes(), 10).map_err(|cause| {
                let part = quote(part);
                format!(
                    "illegal non-numeric version component {part} in {quoted}: strconv.ParseUint: parsing {part}: {cause}"
                )
            })
        };
        let written = if text.starts_with('v') { text.to_owned() } else { format!("v{text}") };
        let numbers: Vec<u64> = parts.iter().map(number).collect::<Result<_, _>>()?;
        let normalized = format!("v{}", numbers.iter().map(u64::to_string).collect::<Vec<_>>().join("."));
        Ok(KubeVersion { written, normalized, major: numbers[0], minor: numbers[1], parts: None })
    }

    /// The version of a cluster that reports these parts, which need not be numbers: EKS's minor is like `30+`.
    pub fn from_parts(major: &str, minor: &str) -> KubeVersion {
        let number = |part: &str| part.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok();
        let written = format!("v{major}.{minor}.0");
        KubeVersion {
            normalized: written.clone(),
            written,
            major: number(major).unwrap_or_default(),
            minor: number(minor).unwrap_or_default(),
            parts: Some([major.to_owned(), minor.to_owned()]),
        }
    }

    /// What templates see as `.Major` and `.Minor`.
    pub(crate) fn spelt_parts(&self) -> [String; 2] {
        self.parts.clone().unwrap_or_else(|| [self.major.to_string(), self.minor.to_string()])
    }

    pub(crate) fn default_of(helm: &HelmVersion) -> KubeVersion {
        let written = format!("v1.{}.0", helm.kube_minor);
        KubeVersion { normalized: written.clone(), written, major: 1, minor: helm.kube_minor.into(), parts: None }
    }

    /// The same version as a cluster reports it, with a patch number even if none was written.
    #[must_use]
    pub fn with_patch(self) -> KubeVersion {
        let has_patch = self.written.matches('.').count() > 1;
        KubeVersion::parse(&format!("v{}.{}.0", self.major, self.minor)).ok().filter(|_| !has_patch).unwrap_or(self)
    }

    pub fn major(&self) -> u64 {
        self.major
    }

    pub fn minor(&self) -> u64 {
        self.minor
    }

    /// What ranges are checked against. Since Helm 3.19 that is only the numbers.
    pub(crate) fn normalized(&self) -> String {
        self.normalized.clone()
    }

    /// What templates see as `.Version`.
    pub(crate) fn shown(&self, helm: &HelmVersion) -> String {
        if helm.keeps_kube_version_suffix { self.written.clone() } else { self.normalized() }
    }
}
