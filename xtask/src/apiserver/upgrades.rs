//! Asks the server about each change in a table of upgrades, which the tests of `diff` hold its immutable fields to.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, anyhow, ensure};
use serde_json::{Value, json};

use super::server::{Purpose, Server, as_json};
use super::{DEFINITION, Object};

pub fn run(table: &Path) -> Result<()> {
    let rows = rutter_yaml::read(&fs::read(table)?.into()).map_err(|error| anyhow!("{}: {error}", table.display()))?;
    let rows: Vec<Value> = serde_json::from_slice(&as_json(&rows)?)?;
    let scratch = tempfile::tempdir()?;
    let mut server = Server::start(scratch.path(), Purpose::DryRuns)?;
    server.discover()?;
    let [mut asked, mut wrong] = [0; 2];
    for (number, row) in rows.iter().enumerate() {
        let old = patched(&json!({"metadata": {"name": format!("row-{number}")}}), &row["object"]);
        let installed = object(&old)?;
        // A definition's fields are fixed only once it is established.
        if installed.at("kind") == DEFINITION {
            ensure!(server.define(&installed)?, "the server does not take {old}");
        }
        if let Some(refusal) = server.apply(&installed)? {
            return Err(anyhow!("the server does not take {old}: {refusal}"));
        }
        for verdict in ["refused", "accepted"] {
            for patch in row[verdict].as_array().into_iter().flatten() {
                let new = patched(&old, patch);
                // A refusal is the upgrade's only if the new object could be installed afresh.
                let fresh = patched(&new, &json!({"metadata": {"name": "fresh"}}));
                let is_valid = installed.at("kind") == DEFINITION || server.refusal(&object(&fresh)?)?.is_none();
                let refusal = server.refusal_to_apply(&object(&new)?)?;
                asked += 1;
                if refusal.is_some() != (verdict == "refused") || !is_valid {
                    wrong += 1;
                    let fault = if is_valid { format!("NOT {}", verdict.to_uppercase()) } else { "INVALID".into() };
                    println!("{fault} {} {patch}: {}", installed.title(), refusal.unwrap_or_default());
                }
            }
        }
    }
    println!("The server agrees with {} of {asked} changes to {} objects.", asked - wrong, rows.len());
    ensure!(wrong == 0, "the table is wrong");
    Ok(())
}

fn object(value: &Value) -> Result<Object> {
    let object = Object::read(value.to_string().into()).context("a row has no object")?;
    ensure!(!object.calls_out(), "{} would make the server call another", object.title());
    Ok(object)
}

/// A JSON merge patch.
fn patched(value: &Value, patch: &Value) -> Value {
    let Value::Object(changes) = patch else { return patch.clone() };
    let mut fields = value.as_object().cloned().unwrap_or_default();
    for (key, change) in changes {
        let earlier = fields.remove(key).unwrap_or_default();
        if !change.is_null() {
            fields.insert(key.clone(), patched(&earlier, change));
        }
    }
    Value::Object(fields)
}
