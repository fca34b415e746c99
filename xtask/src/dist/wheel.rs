//! A wheel that holds the command and no Python. An installer puts what is in `.data/scripts` on the path.

use anyhow::Result;
use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use sha2::{Digest, Sha256};

use super::bundle::Bundle;
use super::{Contents, SUMMARY, VERSION};

pub fn build(contents: &Contents) -> Result<Vec<u8>> {
    let version = python_version(VERSION);
    let about = format!("rutter_cli-{version}.dist-info");
    let mut bundle = Bundle::default();
    bundle.add_program(&format!("rutter_cli-{version}.data/scripts/{}", contents.platform.program()), &contents.binary);
    let metadata =
        format!("Metadata-Version: 2.1\nName: rutter-cli\nVersion: {version}\nSummary: {SUMMARY}\nLicense: MIT\n");
    bundle.add(&format!("{about}/METADATA"), metadata);
    let tags: String = contents.platform.wheel_tags.iter().map(|tag| format!("Tag: py3-none-{tag}\n")).collect();
    bundle.add(
        &format!("{about}/WHEEL"),
        format!("Wheel-Version: 1.0\nGenerator: xtask\nRoot-Is-Purelib: false\n{tags}"),
    );
    contents.add_licences(&mut bundle, &format!("{about}/licenses/"));
    let mut record = String::new();
    for file in &bundle.files {
        let digest = BASE64_URL_SAFE_NO_PAD.encode(Sha256::digest(&file.bytes));
        record += &format!("{},sha256={digest},{}\n", file.name, file.bytes.len());
    }
    bundle.add(&format!("{about}/RECORD"), format!("{record}{about}/RECORD,,\n"));
    bundle.zip()
}

/// A version as PEP 440 writes it: `1.0.0-rc.1` is `1.0.0rc1`. Any other pre-release becomes a development release.
pub fn python_version(version: &str) -> String {
    let version = version.split('+').next().unwrap_or_default();
    let Some((release, pre_release)) = version.split_once('-') else { return version.to_owned() };
    let label = pre_release.trim_end_matches(|c: char| c.is_ascii_digit());
    let number: u64 = pre_release[label.len()..].parse().unwrap_or_default();
    let label = match label.trim_end_matches(['.', '-']) {
        "alpha" | "a" => "a",
        "beta" | "b" => "b",
        "rc" => "rc",
        _ => ".dev",
    };
    format!("{release}{label}{number}")
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_pre_release_has_no_dash() {
        let versions = ["1.0.0", "1.0.0-rc.1", "1.0.0-beta2", "1.0.0-alpha", "1.0.0-nightly.3+x"];
        assert_eq!(versions.map(super::python_version), ["1.0.0", "1.0.0rc1", "1.0.0b2", "1.0.0a0", "1.0.0.dev3"]);
    }
}
