//! Mistakes to put into the lines of a chart that did not run.
//!
//! They are chosen by the text of a template alone, never by what `check` can see. Only templates of Kubernetes' own kinds
//! get them, since a misspelt key in a ConfigMap's file or in an unknown custom resource is no mistake that could be known.
//! The same goes for the beta versions of those kinds, which Kubernetes has all removed.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;
use rutter_value::Data;

use super::lcov::OwnTemplates;

const KINDS: &str = "Deployment StatefulSet DaemonSet Job CronJob Pod Service ServiceAccount Ingress NetworkPolicy \
    PersistentVolumeClaim PodDisruptionBudget HorizontalPodAutoscaler Role ClusterRole RoleBinding ClusterRoleBinding";

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    MisspeltField,
    WrongIndent,
    LostQuote,
}

pub struct Mistake {
    pub kind: Kind,
    /// Below the chart's folder.
    pub file: String,
    pub line: usize,
    /// What the line becomes.
    pub text: String,
}

pub fn possible_mistakes(chart: &Path, templates: &OwnTemplates) -> Result<Vec<Mistake>> {
    let values = fs::read(chart.join("values.yaml")).unwrap_or_default();
    let defaults = rutter_yaml::read(&values.into()).unwrap_or_default();
    let mut mistakes = Vec::new();
    for (file, unreached) in &templates.unreached {
        let source = fs::read_to_string(chart.join(file))?;
        let lines: Vec<&str> = source.lines().collect();
        let mut kinds = lines.iter().filter_map(|line| line.strip_prefix("kind: ")).peekable();
        if kinds.peek().is_none() || !kinds.all(|kind| KINDS.split(' ').any(|known| known == kind.trim())) {
            continue;
        }
        let mut versions = lines.iter().filter(|line| line.starts_with("apiVersion: ")).peekable();
        if versions.peek().is_some() && versions.all(|version| version.contains("beta")) {
            continue;
        }
        for &line in unreached {
            let text = lines[line - 1];
            let changes = [
                (Kind::MisspeltField, misspelt(text).filter(|_| is_field(&lines[..line]))),
                (Kind::WrongIndent, outdented(text)),
                (Kind::LostQuote, unquoted(text, &defaults)),
            ];
            for (kind, text) in changes {
                mistakes.extend(text.map(|text| Mistake { kind, file: file.clone(), line, text }));
            }
        }
    }
    Ok(mistakes)
}

fn indent_of(line: &str) -> usize {
    line.len() - line.trim_start().len()
}

fn key_of(line: &str) -> Option<&str> {
    let (key, _) = line.trim_start().trim_start_matches("- ").split_once(':')?;
    (key.len() > 3 && key.chars().all(|c| c.is_ascii_alphabetic())).then_some(key)
}

/// Whether the last line's key is a field, and not a part of a script or a key that the chart is free to choose.
fn is_field(lines: &[&str]) -> bool {
    let mut depth = usize::MAX;
    for line in lines.iter().rev().filter(|line| !line.trim().is_empty() && !line.trim_start().starts_with("{{")) {
        if indent_of(line) >= depth {
            continue;
        }
        let is_free_map = key_of(line).is_some_and(|key| {
            ["abels", "nnotations", "elector", "limits", "requests"].iter().any(|ending| key.ends_with(ending))
        });
        let opens_block = line.trim_end().trim_end_matches('-').ends_with(['|', '>']);
        if depth != usize::MAX && (is_free_map || opens_block) {
            return false;
        }
        depth = indent_of(line);
    }
    true
}

/// Drops a letter from the middle of the key.
fn misspelt(line: &str) -> Option<String> {
    let key = key_of(line)?;
    let middle = key.len() / 2;
    Some(line.replacen(key, &[&key[..middle], &key[middle + 1..]].concat(), 1))
}

/// Four columns to the left, since a list may stand two to the left, at the indent of its key.
fn outdented(line: &str) -> Option<String> {
    let (before, after) = line.rsplit_once("indent ")?;
    let rest = after.trim_start_matches(|c: char| c.is_ascii_digit());
    let width: usize = after[..after.len() - rest.len()].parse().ok()?;
    Some(format!("{before}indent {}{rest}", width.checked_sub(4)?))
}

/// Only where a number or a boolean is printed as it is, since a string mostly does without quotes.
fn unquoted(line: &str, defaults: &Data) -> Option<String> {
    let (_, reference) = line.split_once("{{ .Values.")?;
    let path = reference.split(|c: char| !c.is_ascii_alphanumeric() && c != '.' && c != '_').next()?;
    let default = path.split('.').try_fold(defaults, |data, key| data.get(key))?;
    if !matches!(default, Data::Bool(_) | Data::Int(_) | Data::Float(_)) || key_of(line) != Some("value") {
        return None;
    }
    let bare = line.replace(" | quote", "").replace("\"{{", "{{").replace("}}\"", "}}");
    (bare != line).then_some(bare)
}

impl Mistake {
    /// Copies the chart into a folder, with this mistake in it.
    pub fn seeded_copy(&self, chart: &Path, folder: &Path) -> Result<PathBuf> {
        let copy = copy_of(chart, folder)?;
        let source = fs::read_to_string(copy.join(&self.file))?;
        let mut lines: Vec<&str> = source.split('\n').collect();
        lines[self.line - 1] = &self.text;
        fs::write(copy.join(&self.file), lines.join("\n"))?;
        Ok(copy)
    }
}

/// Copies a chart into a folder.
pub fn copy_of(chart: &Path, folder: &Path) -> Result<PathBuf> {
    let copy = folder.join(chart.file_name().unwrap_or_default());
    for entry in walkdir::WalkDir::new(chart).follow_links(true) {
        let entry = entry?;
        let target = copy.join(entry.path().strip_prefix(chart)?);
        if entry.file_type().is_dir() {
            fs::create_dir_all(target)?;
        } else {
            fs::copy(entry.path(), target)?;
        }
    }
    Ok(copy)
}
