//! The names of images, as Docker and containerd read them.

use rutter_kube::image_reference;

const DOCKER_HUB: &str = "docker.io";

/// `[HOST/]PATH[:TAG][@DIGEST]`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Reference<'a> {
    /// The host and the path, as they are written.
    pub name: &'a str,
    /// The rest, from the `:` or the `@` on.
    pub pin: &'a str,
}

impl<'a> Reference<'a> {
    pub fn parse(text: &'a str) -> Option<Reference<'a>> {
        let reference = Reference::split(text);
        // The grammar takes `MyTeam/app` for an image on a host called MyTeam, which nobody means.
        let (_, path) = split_host(reference.name);
        let is_valid = image_reference::check(text).is_ok() && !path.contains(char::is_uppercase);
        is_valid.then_some(reference)
    }

    /// Parts any text, valid or not.
    pub fn split(text: &'a str) -> Reference<'a> {
        let tagged = text.split('@').next().unwrap_or(text);
        let end = tagged.rfind(':').filter(|&colon| !tagged[colon..].contains('/')).unwrap_or(tagged.len());
        let (name, pin) = text.split_at(end);
        Reference { name, pin }
    }

    pub fn host(&self) -> Option<&'a str> {
        split_host(self.name).0
    }

    /// Empty if there is none.
    pub fn tag(&self) -> &'a str {
        self.pin.split('@').next().unwrap_or_default().trim_start_matches(':')
    }

    /// The name with what a short one leaves out: `nginx` is `docker.io/library/nginx`.
    pub fn full_name(&self) -> String {
        let (host, path) = split_host(self.name);
        match host.map_or(DOCKER_HUB, usual_host) {
            DOCKER_HUB if !path.contains('/') => format!("{DOCKER_HUB}/library/{path}"),
            host => format!("{host}/{path}"),
        }
    }
}

/// The start of a full name, if a string is `HOST` or `HOST/PATH`.
pub(crate) fn full_prefix(text: &str) -> Option<String> {
    let completed = format!("{text}/name");
    let host = Reference::parse(&completed)?.host()?;
    Some(format!("{}{}", usual_host(host), &text[host.len()..]))
}

fn usual_host(host: &str) -> &str {
    if matches!(host, "index.docker.io" | "registry-1.docker.io") { DOCKER_HUB } else { host }
}

fn split_host(name: &str) -> (Option<&str>, &str) {
    match name.split_once('/') {
        Some((first, path)) if first.contains(['.', ':']) || first == "localhost" => (Some(first), path),
        _ => (None, name),
    }
}
