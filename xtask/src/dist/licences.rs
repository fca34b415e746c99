//! What is linked into the command, and under which licences.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use serde_json::Value;

use super::platform::Platform;
use crate::programs;

pub struct Dependencies(Vec<Dependency>);

struct Dependency {
    /// The crate's name and version.
    name: String,
    licence: String,
    folder: Option<PathBuf>,
}

impl Dependencies {
    pub fn find(platform: &Platform) -> Result<Dependencies> {
        // Unlike `cargo metadata`, this knows which features the command alone turns on.
        let tree =
            ["tree", "--locked", "--package=rutter", "--edges=normal,no-proc-macro", "--prefix=none", "--format={p}"];
        let linked = programs::output(programs::cargo().args(tree).args(["--target", platform.triple]))?;
        let metadata = ["metadata", "--locked", "--format-version=1", "--filter-platform", platform.triple];
        let metadata: Value = serde_json::from_str(&programs::output(programs::cargo().args(metadata))?)?;
        let mut all = Vec::new();
        for package in metadata["packages"].as_array().context("cargo lists no packages")? {
            let text = |key: &str| package[key].as_str().unwrap_or_default();
            let name = format!("{} v{}", text("name"), text("version"));
            if package["source"].is_null() || !linked.lines().any(|line| line.trim_end_matches(" (*)") == name) {
                continue;
            }
            let licence = match (package["license"].as_str(), package["license_file"].as_str()) {
                (Some(expression), _) => expression.to_owned(),
                (None, Some(file)) => format!("as in its {file}, which THIRD-PARTY.txt repeats"),
                (None, None) => bail!("{name} names no licence"),
            };
            all.push(Dependency {
                name,
                licence,
                folder: Path::new(text("manifest_path")).parent().map(Path::to_owned),
            });
        }
        let mut others =
            vec![("Rust's standard library", "MIT OR Apache-2.0"), ("Kubernetes' API types, as tables", "Apache-2.0")];
        if platform.is_linux() {
            others.push(("glibc, linked statically", "LGPL-2.1-or-later"));
            others.push(("libgcc, linked statically", "GPL-3.0-or-later WITH GCC-exception-3.1"));
        }
        all.extend(others.into_iter().map(|(name, licence)| Dependency {
            name: name.into(),
            licence: licence.into(),
            folder: None,
        }));
        Ok(Dependencies(all))
    }

    pub fn table(&self) -> String {
        self.0.iter().map(|Dependency { name, licence, .. }| format!("{name:44} {licence}\n")).collect()
    }

    /// The table, and then each text of a licence once, below the names of those that have it.
    pub fn with_texts(&self) -> Result<String> {
        let mut users_by_text = BTreeMap::<String, Vec<&str>>::new();
        for Dependency { name, folder, .. } in &self.0 {
            for entry in folder.iter().map(fs::read_dir).collect::<Result<Vec<_>, _>>()?.into_iter().flatten() {
                let file = entry?.path();
                let file_name = file.file_name().unwrap_or_default().to_string_lossy().to_uppercase();
                if file.is_file() && ["LICEN", "COPYING", "NOTICE"].iter().any(|start| file_name.starts_with(start)) {
                    let text = String::from_utf8_lossy(&fs::read(&file)?).trim().to_owned();
                    users_by_text.entry(text).or_default().push(name);
                }
            }
        }
        let texts = users_by_text.iter().map(|(text, users)| format!("\n==== {}\n\n{text}\n", users.join(", ")));
        Ok(self.table() + &texts.collect::<String>())
    }
}
