//! What is linked into the command, and under which licences. cargo-about knows those of the crates.

use std::collections::BTreeMap;
use std::path::Path;
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result, bail};
use serde_json::Value;

use super::VERSION;
use super::platform::Platform;
use crate::programs::{self, repository};

const CARGO_ABOUT: &str = "cargo-about@0.9.3";
const APACHE_FILE: &str = "crates/kubernetes/kube/data/LICENSE";
/// Debian and Ubuntu keep the notices of what they ship here.
const GLIBC_FILES: [&str; 2] = ["/usr/share/doc/libc6/copyright", "/usr/share/common-licenses/LGPL-2.1"];
const LIBGCC_FILES: [&str; 2] = ["/usr/share/doc/libgcc-s1/copyright", "/usr/share/common-licenses/GPL-3"];
/// The crates that are published without their licence, and the holders that their manifests and source files name.
const HOLDERS: [(&str, &str); 2] = [
    ("cel v0.13.0", "Clark McCauley and Alex Snaps; for the grammar, 2018 Google LLC"),
    ("cx448 v0.1.1", "the cx448 authors; 2016-2021 isis agora lovecruft, Henry de Valence and Kevaundray Wedderburn"),
];

#[derive(Default)]
pub struct Dependencies {
    /// The licence of each, by its name and version.
    licences: BTreeMap<String, String>,
    users_by_text: BTreeMap<String, Vec<String>>,
}

impl Dependencies {
    /// Fails if the text of any licence cannot be found.
    pub fn find(platform: &Platform) -> Result<Dependencies> {
        let mut all = Dependencies::without_crates(platform)?;
        all.add_crates(&ask_cargo_about(platform)?)?;
        Ok(all)
    }

    pub fn without_crates(platform: &Platform) -> Result<Dependencies> {
        let mut all = Dependencies::default();
        let apache = read(repository().join(APACHE_FILE))?;
        all.add("Rust's standard library", "MIT OR Apache-2.0", &apache);
        all.add("Kubernetes' API types, as tables", "Apache-2.0", &apache);
        if platform.is_linux() {
            for text in [Ok(how_to_relink())].into_iter().chain(GLIBC_FILES.map(read)) {
                all.add("glibc, linked statically", "LGPL-2.1-or-later", &text?);
            }
            for text in LIBGCC_FILES.map(read) {
                all.add("libgcc, linked statically", "GPL-3.0-or-later WITH GCC-exception-3.1", &text?);
            }
        }
        Ok(all)
    }

    fn add(&mut self, name: &str, licence: &str, text: &str) {
        self.licences.insert(name.to_owned(), licence.to_owned());
        self.users_by_text.entry(text.trim().to_owned()).or_default().push(name.to_owned());
    }

    fn add_crates(&mut self, about: &Value) -> Result<()> {
        // Our own crates have no source.
        for entry in items(about, "crates").filter(|entry| !entry["package"]["source"].is_null()) {
            let package = &entry["package"];
            let name = format!("{} v{}", string(package, "name"), string(package, "version"));
            let uses = |licence: &&Value| items(licence, "used_by").any(|user| user["crate"]["id"] == package["id"]);
            for licence in items(about, "licenses").filter(uses) {
                self.add(&name, string(entry, "license"), &text_for(&name, licence)?);
            }
            if !self.licences.contains_key(&name) {
                bail!("{name} has no licence: clarify it in about.toml");
            }
            // The Apache licence asks for these too, and cargo-about passes over them.
            for file in ["NOTICE", "NOTICE.txt", "NOTICE.md"] {
                let file = Path::new(string(package, "manifest_path")).with_file_name(file);
                if file.exists() {
                    self.add(&name, string(entry, "license"), &read(file)?);
                }
            }
        }
        Ok(())
    }

    pub fn table(&self) -> String {
        self.licences.iter().map(|(name, licence)| format!("{name:44} {licence}\n")).collect()
    }

    /// The table, and then each text of a licence once, below the names of those that have it.
    pub fn with_texts(&self) -> String {
        let texts = self.users_by_text.iter().map(|(text, users)| format!("\n==== {}\n\n{text}\n", users.join(", ")));
        self.table() + &texts.collect::<String>()
    }
}

fn ask_cargo_about(platform: &Platform) -> Result<Value> {
    let program = programs::built_with_cargo(CARGO_ABOUT, &["--features=cli"])?;
    // With every crate at hand, cargo-about needs no network.
    programs::run(programs::cargo().args(["fetch", "--locked", "--quiet"]))?;
    let folder = tempfile::tempdir()?;
    let file = folder.path().join("about.json");
    let mut about = Command::new(program);
    about.args(["generate", "--frozen", "--fail", "--format=json", "--target", platform.triple, "--output-file"]);
    programs::run(about.arg(&file).current_dir(repository()))?;
    Ok(serde_json::from_slice(&fs::read(file)?)?)
}

/// Where it finds no file, cargo-about gives the usual wording. That lacks the holder, which only Apache's does not need.
fn text_for(name: &str, licence: &Value) -> Result<String> {
    let (id, text) = (string(licence, "id"), string(licence, "text"));
    if !licence["source_path"].is_null() || id == "Apache-2.0" {
        return Ok(text.to_owned());
    }
    let Some((_, holders)) = HOLDERS.iter().find(|(known, _)| *known == name) else {
        bail!("{name} has no text of {id}: name its file in about.toml, or else its holders in {}", file!())
    };
    let filled =
        |line: &str| if line.contains("<year>") { format!("Copyright (c) {holders}\n") } else { format!("{line}\n") };
    Ok(text.lines().map(filled).collect())
}

/// A wheel or an image travels without the release's other files, so this has their address if GitHub builds them.
fn how_to_relink() -> String {
    let place = match (env::var("GITHUB_SERVER_URL"), env::var("GITHUB_REPOSITORY")) {
        (Ok(server), Ok(name)) => format!(" This one is at {server}/{name}/releases/tag/v{VERSION}"),
        _ => String::new(),
    };
    format!(
        "This program holds the GNU C Library, which is under the LGPL. You may change that library, and link the program \
         with your version: build rutter's source on a system that has it, as docs/install.md describes. Each published \
         release has both sources beside its binaries, the library's as glibc-source.tar.{place}"
    )
}

fn items<'a>(value: &'a Value, key: &str) -> impl Iterator<Item = &'a Value> + use<'a> {
    value[key].as_array().into_iter().flatten()
}

fn string<'a>(value: &'a Value, key: &str) -> &'a str {
    value[key].as_str().unwrap_or_default()
}

fn read(file: impl AsRef<Path>) -> Result<String> {
    let bytes = fs::read(&file).with_context(|| format!("cannot read the licence {}", file.as_ref().display()))?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::{Dependencies, Platform};

    /// The texts for one crate, of which cargo-about has found no file.
    fn without_file(name: &str, version: &str, licence: Option<&str>) -> anyhow::Result<String> {
        let package =
            json!({"id": "a", "name": name, "version": version, "source": "registry", "manifest_path": "absent/a"});
        let usual =
            |id| json!({"id": id, "text": "Copyright (c) <year> <owner>\nTerms", "used_by": [{"crate": package}]});
        let about = json!({"crates": [{"package": package}], "licenses": Value::from_iter(licence.map(usual))});
        let mut all = Dependencies::default();
        all.add_crates(&about).map(|()| all.with_texts())
    }

    #[test]
    fn a_missing_text_fails_unless_the_holders_are_known() {
        assert!(without_file("cel", "0.13.0", Some("MIT")).unwrap().contains("Copyright (c) Clark McCauley"));
        assert!(without_file("other", "1.0.0", Some("Apache-2.0")).unwrap().contains("Terms"));
        for (licence, cause) in [(Some("MIT"), "has no text of MIT"), (None, "has no licence")] {
            assert!(without_file("cel", "0.14.0", licence).unwrap_err().to_string().contains(cause));
        }
    }

    #[test]
    #[ignore = "builds cargo-about, and needs Debian's or Ubuntu's copies of the licences"]
    fn everything_that_is_linked_has_a_licence_text() {
        let texts = Dependencies::find(&Platform::host().unwrap()).unwrap().with_texts();
        assert!(texts.contains("GNU LESSER GENERAL PUBLIC LICENSE") && texts.contains("GCC RUNTIME LIBRARY EXCEPTION"));
        assert!(texts.contains("==== cx448") && texts.contains("==== cel v"), "these are published without a text");
        assert!(!texts.contains("<year> <owner>") && !texts.contains("<copyright holders>"));
    }
}
