//! Which Helm each release of Flux and of Argo CD renders with.

use rutter_manifest::Node;

/// By the minor version of helm-controller 1, which is that of Flux 2 less three.
const HELM_OF_CONTROLLER: [&str; 7] = ["3.14", "3.16", "3.17", "3.17", "3.19", "4.2", "4.2"];

/// The Helm of a version of Argo CD, such as `3.1`. `None` for one that is older than is known.
pub fn helm_of_argocd(version: &str) -> Option<&'static str> {
    let mut numbers = version.trim_start_matches('v').split('.').map(str::parse::<u32>);
    Some(match (numbers.next()?.ok()?, numbers.next()?.ok()?) {
        (2, 14) => "3.16",
        (3, 0) => "3.17",
        (3, 1 | 2) => "3.18",
        (3, 3 | 4) => "3.19",
        (3.., _) => "4.2",
        _ => return None,
    })
}

/// A minor version of Flux 2.
#[derive(Clone, Copy)]
pub(crate) struct FluxVersion(usize);

impl FluxVersion {
    /// From helm-controller's Deployment, or from a FluxInstance.
    pub fn shown_by(object: &Node) -> Option<FluxVersion> {
        let minor = |version: &str, major| {
            version.trim_start_matches('v').strip_prefix(major)?.split('.').next()?.parse::<usize>().ok()
        };
        match &*object.kind() {
            "FluxInstance" => minor(&object.at("spec.distribution.version").text(), "2.").map(FluxVersion),
            "Deployment" if object.name() == "helm-controller" => {
                let image = object.at("spec.template.spec.containers").items().first()?.at("image").text();
                minor(image.split_once("helm-controller:")?.1, "1.").map(|minor| FluxVersion(minor + 3))
            }
            _ => None,
        }
    }

    pub fn helm(self) -> &'static str {
        HELM_OF_CONTROLLER[self.0.saturating_sub(3).min(HELM_OF_CONTROLLER.len() - 1)]
    }

    pub fn refuses_undefined_variables(self) -> bool {
        self.0 >= 9
    }

    pub fn post_renders_hooks(self) -> bool {
        self.0 >= 9
    }
}
