//! Picks images out of free text: an argument, a variable, a script or a file of settings.
//!
//! `busybox:1.36` has the shape of `localhost:8080`, and `bitnami/redis:7` that of `namespace/service:80`. So a word
//! counts only if its shape leaves little doubt, or if the name before it says that it is an image.

use std::ops::Range;

use crate::reference::Reference;

/// A name that ends in one of these is about images, but its value is none: `IMAGE_REGISTRY`.
const OTHER_SETTINGS: [&str; 18] = [
    "addr",
    "address",
    "dir",
    "endpoint",
    "host",
    "hub",
    "path",
    "policy",
    "prefix",
    "registries",
    "registry",
    "secret",
    "secrets",
    "server",
    "tag",
    "type",
    "url",
    "version",
];

/// What the name of a flag, a variable or a key says of its value.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Hint {
    #[default]
    None,
    /// `IMAGE_INIT`, but also `--image-cache`.
    MayBeImage,
    /// `--helper-image`.
    IsImage,
}

impl Hint {
    pub fn of(name: &str) -> Hint {
        let parts: Vec<_> = name.split(|c: char| !c.is_ascii_alphabetic()).filter(|part| !part.is_empty()).collect();
        let name = parts.concat().to_ascii_lowercase();
        if ["image", "images", "img", "imagename"].iter().any(|end| name.ends_with(end))
            || name.starts_with("relatedimage")
        {
            Hint::IsImage
        } else if name.contains("image") && !OTHER_SETTINGS.iter().any(|end| name.ends_with(end)) {
            Hint::MayBeImage
        } else {
            Hint::None
        }
    }

    /// Whether a word that comes with this hint is taken for an image.
    pub fn admits(self, word: &str) -> bool {
        let Some(reference) = Reference::parse(word) else { return false };
        let tag = reference.tag();
        let has_path = reference.name.contains('/');
        if reference.pin.is_empty() {
            // A dot in the last part makes it a file: img/logo.png.
            let is_file = word.rsplit('/').next().is_some_and(|last| last.contains('.'));
            return self == Hint::IsImage && has_path && !is_file;
        }
        if self == Hint::IsImage || reference.pin.contains('@') {
            return true;
        }
        if let Some(host) = reference.host() {
            // Labels and taints look alike: kubernetes.io/os:linux, example.com/gpu:NoSchedule.
            return !host.ends_with("kubernetes.io") && !tag.starts_with(|c: char| c.is_ascii_uppercase());
        }
        let number = tag.trim_start_matches('v');
        let is_version =
            tag == "latest" || number.starts_with(|c: char| c.is_ascii_digit()) && tag.contains(['v', '.', '-']);
        is_version && (has_path || self == Hint::MayBeImage)
    }
}

/// Where the images in a string are. `hint` comes from the name of the field that holds the string.
pub(crate) fn images_in(text: &str, hint: Hint) -> Vec<Range<usize>> {
    let mut found = Vec::new();
    for line in text.lines().filter(|line| !line.trim_start().starts_with('#')) {
        let mut hint = hint;
        for word in line.split(|c: char| !c.is_ascii_alphanumeric() && !"._-/:@$".contains(c)) {
            let word = word.trim_end_matches(['.', ':', '$']);
            if word.is_empty() || word == "-" {
                continue;
            }
            if word.contains([':', '/']) && hint.admits(word) {
                // The hint stays, since a list may go on.
                let start = word.as_ptr().addr() - text.as_ptr().addr();
                found.push(start..start + word.len());
            } else {
                hint = Hint::of(word);
            }
        }
    }
    found
}
