//! Tells what `check --fix` makes of a seeded mistake.

use std::fs;
use std::io::Write;
use std::path::Path;
use std::process::Command;

use anyhow::Result;
use rutter_value::Data;
use serde_json::Value;

use super::seed::Mistake;
use super::{Args, Run};

pub enum Outcome {
    Restored,
    /// The line is as it was seeded.
    Left,
    Wrong,
}

/// `seeded` is the check of `copy` before the fix.
pub fn outcome(args: &Args, original: &Path, copy: &Path, mistake: &Mistake, seeded: &Run) -> Result<Outcome> {
    let before = fs::read(copy.join(&mistake.file))?;
    args.check(copy, &["--explore", "--fix"])?;
    // The chart may have had mistakes of its own, which are now fixed too.
    let scratch = tempfile::tempdir()?;
    let reference = super::seed::copy_of(original, scratch.path())?;
    let is_unchanged = |file: &Path| fs::read(copy.join(file)).ok() == fs::read(original.join(file)).ok();
    let files = walkdir::WalkDir::new(copy).into_iter().flatten().filter(|entry| entry.file_type().is_file());
    if !files.into_iter().all(|entry| entry.path().strip_prefix(copy).is_ok_and(is_unchanged)) {
        args.check(&reference, &["--explore", "--fix"])?;
    }
    let [fixed, wanted] = [copy, &reference].map(|chart| fs::read(chart.join(&mistake.file)));
    let (fixed, wanted) = (fixed?, wanted?);
    let line = |text: &[u8]| text.split(|&byte| byte == b'\n').nth(mistake.line - 1).map(<[u8]>::to_vec);
    if fixed == wanted {
        return Ok(Outcome::Restored);
    }
    if line(&fixed) == line(&before) && fixed.len().abs_diff(wanted.len()) <= before.len().abs_diff(wanted.len()) {
        return Ok(Outcome::Left);
    }
    // Another text is as good if it gives the same objects, under the values that showed the mistake.
    let is_in_file = |finding: &&Value| finding["file"] == *mistake.file;
    let mut verdicts = Vec::new();
    for finding in seeded.findings.iter().filter(is_in_file) {
        let wanted = objects(args, &reference, finding)?;
        verdicts.extend((!wanted.is_empty()).then_some(wanted == objects(args, copy, finding)?));
    }
    Ok(if !verdicts.is_empty() && !verdicts.contains(&false) { Outcome::Restored } else { Outcome::Wrong })
}

/// What `template` gives with a finding's witness. Empty if it fails.
fn objects(args: &Args, chart: &Path, finding: &Value) -> Result<Vec<Data>> {
    let mut values = tempfile::NamedTempFile::new()?;
    write!(values, "{}", finding["witness"])?;
    let flags = finding["witnessFlags"].as_array().into_iter().flatten().filter_map(Value::as_str);
    let mut command = Command::new(&args.rutter);
    command.arg("template").arg(chart).arg("--seed=1").arg("--values").arg(values.path()).env("SOURCE_DATE_EPOCH", "0");
    let output = command.args(flags.filter(|flag| *flag != "--explore")).output()?;
    let text = String::from_utf8_lossy(&output.stdout);
    let documents = text.split("\n---\n").filter(|_| output.status.success());
    Ok(documents.filter_map(|document| rutter_yaml::read(&document.into()).ok()).collect())
}
