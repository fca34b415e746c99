use crate::admission::Policies;
use crate::custom::Definitions;
use crate::pod_security::PodSecurity;

/// What the documents of one release are judged by, beside the release of Kubernetes.
#[derive(Clone, Default)]
pub struct Settings<'a> {
    /// The namespace of objects that name none.
    pub namespace: &'a str,
    /// Most names of a release's own objects contain the release's name. Plain manifests have none.
    pub release_name: Option<&'a str>,
    /// The schemas of custom resources. An earlier entry wins.
    pub definitions: Vec<&'a Definitions>,
    /// The admission policies, and what they refer to. An earlier entry wins.
    pub policies: Vec<&'a Policies>,
    pub pod_security: Option<PodSecurity>,
    /// A kind without a schema is a violation.
    pub requires_schemas: bool,
}
