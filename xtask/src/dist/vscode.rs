//! The extension for VS Code, with the command in it. A `.vsix` is a zip file, so vsce is not needed.

use std::fs;
use std::process::Command;

use anyhow::Result;
use serde_json::Value;

use super::bundle::Bundle;
use super::{Contents, VERSION};
use crate::programs::{self, repository};

const CONTENT_TYPES: &str = r#"<?xml version="1.0" encoding="utf-8"?>
<Types xmlns="http://schemas.openxmlformats.org/package/2006/content-types">
<Default Extension=".json" ContentType="application/json"/>
<Default Extension=".js" ContentType="application/javascript"/>
<Default Extension=".vsixmanifest" ContentType="text/xml"/>
</Types>
"#;

pub fn build(contents: &Contents) -> Result<Vec<u8>> {
    let source = repository().join("editors/vscode");
    let npm = |arguments: &[&str]| {
        programs::output(
            Command::new(if cfg!(windows) { "npm.cmd" } else { "npm" }).args(arguments).current_dir(&source),
        )
    };
    npm(&["ci"])?;
    npm(&["run", "build"])?;
    let mut package: Value = serde_json::from_slice(&fs::read(source.join("package.json"))?)?;
    package["version"] = VERSION.into();

    let mut bundle = Bundle::default();
    bundle.add("[Content_Types].xml", CONTENT_TYPES);
    bundle.add("extension.vsixmanifest", manifest(&package));
    bundle.add("extension/package.json", format!("{package:#}\n"));
    bundle.add("extension/README.md", fs::read(repository().join("docs/editors.md"))?);
    bundle.add("extension/out/extension.js", fs::read(source.join("out/extension.js"))?);
    bundle.add_program(&format!("extension/bin/{}", contents.platform.program()), &contents.binary);
    contents.add_licences(&mut bundle, "extension/");
    // The first line is the extension itself. Each package has its own licence among its files.
    for folder in npm(&["ls", "--omit=dev", "--all", "--parseable"])?.lines().skip(1) {
        let walk = walkdir::WalkDir::new(folder).sort_by_file_name().into_iter();
        for entry in walk.filter_entry(|entry| entry.file_name() != "node_modules") {
            let entry = entry?;
            let path = entry.path().to_string_lossy().replace('\\', "/");
            if let Some((_, name)) = path.split_once("/editors/vscode/").filter(|_| entry.file_type().is_file()) {
                bundle.add(&format!("extension/{name}"), fs::read(entry.path())?);
            }
        }
    }
    bundle.zip()
}

fn manifest(package: &Value) -> String {
    let [name, publisher, title, description] =
        ["name", "publisher", "displayName", "description"].map(|key| package[key].as_str().unwrap_or_default());
    format!(
        r#"<?xml version="1.0" encoding="utf-8"?>
<PackageManifest Version="2.0.0" xmlns="http://schemas.microsoft.com/developer/vsx-schema/2011">
<Metadata>
<Identity Language="en-US" Id="{name}" Version="{VERSION}" Publisher="{publisher}"/>
<DisplayName>{title}</DisplayName>
<Description xml:space="preserve">{description}</Description>
</Metadata>
<Installation><InstallationTarget Id="Microsoft.VisualStudio.Code"/></Installation>
<Dependencies/>
<Assets><Asset Type="Microsoft.VisualStudio.Code.Manifest" Path="extension/package.json" Addressable="true"/></Assets>
</PackageManifest>
"#
    )
}

#[cfg(test)]
mod tests {
    use super::super::platform::Platform;
    use super::*;

    #[test]
    #[ignore = "it needs npm"]
    fn the_extension_holds_what_it_loads() {
        let (binary, platform) = (b"binary".to_vec(), Platform::host().unwrap());
        let packed = build(&Contents { platform, binary, licence: Vec::new(), third_party: String::new() }).unwrap();
        let archive = zip::ZipArchive::new(std::io::Cursor::new(packed)).unwrap();
        let has = |name: &str| archive.index_for_name(&format!("extension/{name}")).is_some();
        assert!(has("out/extension.js") && has("bin/rutter") && has("node_modules/vscode-languageclient/package.json"));
        assert!(has("node_modules/vscode-jsonrpc/package.json") && !has("node_modules/typescript/package.json"));
    }
}
