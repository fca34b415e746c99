//! What is linked into the command, and under which licences.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use anyhow::{Context, Result, bail};
use serde_json::Value;

use super::platform::Platform;
use crate::programs::{self, repository};

const APACHE_FILE: &str = "crates/kubernetes/kube/data/LICENSE";
/// Debian and Ubuntu keep the notices of what they ship here.
const GLIBC_FILES: [&str; 2] = ["/usr/share/doc/libc6/copyright", "/usr/share/common-licenses/LGPL-2.1"];
const LIBGCC_FILES: [&str; 2] = ["/usr/share/doc/libgcc-s1/copyright", "/usr/share/common-licenses/GPL-3"];
const RELINKING: &str = "\
This program holds the GNU C Library, which is under the LGPL. You may change that library, and link the program with your \
version: build rutter's source on a system that has it, as docs/install.md describes. Each published release has both \
sources beside its binaries, the library's as glibc-source.tar.";

pub struct Dependencies(Vec<Dependency>);

struct Dependency {
    /// The crate's name and version.
    name: String,
    licence: String,
    /// Never empty.
    texts: Vec<String>,
}

impl Dependencies {
    /// Fails if the text of any licence cannot be found.
    pub fn find(platform: &Platform) -> Result<Dependencies> {
        // Unlike `cargo metadata`, this knows which features the command alone turns on.
        let tree =
            ["tree", "--locked", "--package=rutter", "--edges=normal,no-proc-macro", "--prefix=none", "--format={p}"];
        let linked = programs::output(programs::cargo().args(tree).args(["--target", platform.triple]))?;
        let metadata = ["metadata", "--locked", "--format-version=1", "--filter-platform", platform.triple];
        let metadata: Value = serde_json::from_str(&programs::output(programs::cargo().args(metadata))?)?;
        let mut all = Vec::new();
        for package in metadata["packages"].as_array().context("cargo lists no packages")? {
            let name = format!("{} v{}", string(package, "name"), string(package, "version"));
            if !package["source"].is_null() && linked.lines().any(|line| line.trim_end_matches(" (*)") == name) {
                all.push(Dependency::of_crate(name, package)?);
            }
        }
        let apache = vec![read(repository().join(APACHE_FILE))?];
        let mut others = vec![
            ("Rust's standard library", "MIT OR Apache-2.0", apache.clone()),
            ("Kubernetes' API types, as tables", "Apache-2.0", apache),
        ];
        if platform.is_linux() {
            let glibc = [Ok(RELINKING.to_owned())].into_iter().chain(GLIBC_FILES.map(read)).collect::<Result<_>>()?;
            let libgcc = LIBGCC_FILES.into_iter().map(read).collect::<Result<_>>()?;
            others.push(("glibc, linked statically", "LGPL-2.1-or-later", glibc));
            others.push(("libgcc, linked statically", "GPL-3.0-or-later WITH GCC-exception-3.1", libgcc));
        }
        let dependency =
            |(name, licence, texts): (&str, &str, _)| Dependency { name: name.into(), licence: licence.into(), texts };
        all.extend(others.into_iter().map(dependency));
        Ok(Dependencies(all))
    }

    pub fn table(&self) -> String {
        self.0.iter().map(|Dependency { name, licence, .. }| format!("{name:44} {licence}\n")).collect()
    }

    /// The table, and then each text of a licence once, below the names of those that have it.
    pub fn with_texts(&self) -> String {
        let mut users_by_text = BTreeMap::<&str, Vec<&str>>::new();
        for Dependency { name, texts, .. } in &self.0 {
            texts.iter().for_each(|text| users_by_text.entry(text).or_default().push(name));
        }
        let texts = users_by_text.iter().map(|(text, users)| format!("\n==== {}\n\n{text}\n", users.join(", ")));
        self.table() + &texts.collect::<String>()
    }
}

impl Dependency {
    fn of_crate(name: String, package: &Value) -> Result<Dependency> {
        let licence = match (package["license"].as_str(), package["license_file"].as_str()) {
            (Some(expression), _) => expression.to_owned(),
            (None, Some(file)) => format!("as in its {file}, which THIRD-PARTY.txt repeats"),
            (None, None) => bail!("{name} names no licence"),
        };
        let mut texts = Vec::new();
        for entry in fs::read_dir(Path::new(string(package, "manifest_path")).with_file_name(""))? {
            let file = entry?.path();
            let file_name = file.file_name().unwrap_or_default().to_string_lossy().to_uppercase();
            if file.is_file() && ["LICEN", "COPYING", "NOTICE"].iter().any(|start| file_name.starts_with(start)) {
                texts.push(read(&file)?);
            }
        }
        if texts.is_empty() {
            texts.push(standard_text(&licence, package).with_context(|| format!("{name} has no text of {licence}"))?);
        }
        Ok(Dependency { name, licence, texts })
    }
}

/// The usual wording of a licence, for a crate that is published without its own.
fn standard_text(expression: &str, package: &Value) -> Result<String> {
    let offers = |licence| expression.split(" OR ").flat_map(|part| part.split('/')).any(|choice| choice == licence);
    if offers("Apache-2.0") {
        return read(repository().join(APACHE_FILE));
    }
    let own = read(repository().join("LICENSE"))?;
    let terms = if offers("MIT") {
        &own[own.find("Permission is").context("LICENSE is not MIT's")?..]
    } else if offers("BSD-3-Clause") {
        include_str!("BSD-3-Clause.txt").trim()
    } else {
        bail!("add the text to {}", file!())
    };
    Ok(format!("{}\n\n{terms}", Vec::from_iter(copyright_lines(package)?).join("\n")))
}

/// A line for a crate's authors, and the notices at the top of its source files.
fn copyright_lines(package: &Value) -> Result<BTreeSet<String>> {
    let authors = Vec::from_iter(package["authors"].as_array().into_iter().flatten().filter_map(Value::as_str));
    let holder =
        if authors.is_empty() { format!("The {} authors", string(package, "name")) } else { authors.join(", ") };
    let mut lines = BTreeSet::from([format!("Copyright (c) {holder}")]);
    for entry in walkdir::WalkDir::new(Path::new(string(package, "manifest_path")).with_file_name("src")) {
        let entry = entry?;
        if entry.file_type().is_file() {
            let source = read(entry.path())?;
            let comments = source.lines().filter_map(|line| line.strip_prefix("// "));
            lines.extend(comments.filter(|comment| comment.starts_with("Copyright")).map(str::to_owned));
        }
    }
    Ok(lines)
}

fn string<'a>(package: &'a Value, key: &str) -> &'a str {
    package[key].as_str().unwrap_or_default()
}

fn read(file: impl AsRef<Path>) -> Result<String> {
    let bytes = fs::read(&file).with_context(|| format!("cannot read the licence {}", file.as_ref().display()))?;
    Ok(String::from_utf8_lossy(&bytes).trim().to_owned())
}

#[cfg(test)]
mod tests {
    #[test]
    #[ignore = "needs Debian's or Ubuntu's copies of the licences"]
    fn everything_that_is_linked_has_a_licence_text() {
        let texts = super::Dependencies::find(&super::Platform::host().unwrap()).unwrap().with_texts();
        assert!(texts.contains("GNU LESSER GENERAL PUBLIC LICENSE") && texts.contains("GCC RUNTIME LIBRARY EXCEPTION"));
        assert!(texts.contains("==== cx448") && texts.contains("==== cel v"), "these are published without a text");
    }
}
