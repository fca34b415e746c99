//! The names of images, as Docker and containerd read them.

const DOCKER_HUB: &str = "docker.io";
const LONGEST_NAME: usize = 255;
const LONGEST_TAG: usize = 128;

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
        let (host, path) = split_host(reference.name);
        let (tag, digest) =
            reference.pin.split_once('@').map_or((reference.pin, None), |(tag, rest)| (tag, Some(rest)));
        let is_valid = reference.name.len() <= LONGEST_NAME
            && host.is_none_or(is_host)
            && path.split('/').all(is_path_part)
            && tag.strip_prefix(':').is_none_or(is_tag)
            && digest.is_none_or(is_digest);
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

/// The start of a full name, if a text is `HOST` or `HOST/PATH`.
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

fn is_host(text: &str) -> bool {
    let is_port = |port: &str| !port.is_empty() && port.bytes().all(|byte| byte.is_ascii_digit());
    let name = text.rsplit_once(':').filter(|(_, port)| is_port(port)).map_or(text, |(name, _)| name);
    if let Some(address) = name.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')) {
        return address.parse::<std::net::Ipv6Addr>().is_ok();
    }
    name.split('.').all(|label| {
        label.trim_matches('-') == label
            && !label.is_empty()
            && label.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-')
    })
}

fn is_path_part(part: &str) -> bool {
    let is_plain = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit();
    let is_separator = |run: &str| matches!(run, "." | "_" | "__") || run.bytes().all(|byte| byte == b'-');
    part.starts_with(is_plain) && part.ends_with(is_plain) && part.split(is_plain).all(is_separator)
}

fn is_tag(tag: &str) -> bool {
    (1..=LONGEST_TAG).contains(&tag.len())
        && !tag.starts_with(['.', '-'])
        && tag.chars().all(|c| c.is_ascii_alphanumeric() || "._-".contains(c))
}

fn is_digest(digest: &str) -> bool {
    digest.split_once(':').is_some_and(|(algorithm, hex)| {
        matches!((algorithm, hex.len()), ("sha256", 64) | ("sha384", 96) | ("sha512", 128))
            && hex.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f'))
    })
}
