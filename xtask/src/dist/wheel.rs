//! A wheel that holds the command and no Python. An installer puts what is in `.data/scripts` on the path.

use anyhow::Result;
use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use sha2::{Digest, Sha256};

use super::bundle::Bundle;
use super::{Contents, SUMMARY, VERSION};

pub fn build(contents: &Contents) -> Result<Vec<u8>> {
    let about = format!("rutter_cli-{VERSION}.dist-info");
    let mut bundle = Bundle::default();
    bundle.add_program(&format!("rutter_cli-{VERSION}.data/scripts/{}", contents.platform.program()), &contents.binary);
    let metadata =
        format!("Metadata-Version: 2.1\nName: rutter-cli\nVersion: {VERSION}\nSummary: {SUMMARY}\nLicense: MIT\n");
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
