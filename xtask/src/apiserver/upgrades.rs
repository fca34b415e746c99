//! Asks the server about each change in a table of upgrades, which the tests of `diff` hold its immutable fields to.

use std::fs;

use anyhow::{Context, Result, anyhow, ensure};
use serde_json::{Value, json};

use super::server::{Server, as_json};
use super::{DEFINITION, Object};

pub fn run(server: &Server) -> Result<()> {
    let table = &crate::programs::repository().join("crates/analysis/diff/tests/upgrades.yaml");
    let rows = rutter_yaml::read(&fs::read(table)?.into()).map_err(|error| anyhow!("{}: {error}", table.display()))?;
    let rows: Vec<Value> = serde_json::from_slice(&as_json(&rows)?)?;
    let [mut asked, mut wrong] = [0; 2];
    for (number, row) in rows.iter().enumerate() {
        let old = patched(&json!({"metadata": {"name": format!("row-{number}")}}), &row["object"]);
        let installed = object(&old)?;
        // A definition's fields are fixed only once it is established.
        if installed.at("kind") == DEFINITION {
            ensure!(server.define(&installed)?, "the server does not take {old}");
        }
        if let Err(refusal) = server.applied(&installed, false)? {
            return Err(anyhow!("the server does not take {old}: {refusal}"));
        }
        for verdict in ["refused", "accepted"] {
            for patch in row[verdict].as_array().into_iter().flatten() {
                let new = patched(&old, patch);
                // A refusal is the upgrade's only if the new object could be installed afresh.
                let fresh = patched(&new, &json!({"metadata": {"name": "fresh"}}));
                let is_valid = installed.at("kind") == DEFINITION || server.refusal(&object(&fresh)?)?.is_none();
                let refusal = server.applied(&object(&new)?, true)?.err();
                asked += 1;
                if refusal.is_some() != (verdict == "refused") || !is_valid {
                    wrong += 1;
                    let problem = if is_valid { format!("NOT {}", verdict.to_uppercase()) } else { "INVALID".into() };
                    println!("{problem} {} {patch}: {}", installed.title(), refusal.unwrap_or_default());
                }
            }
        }
    }
    println!("The server agrees with {} of {asked} changes to {} objects.", asked - wrong, rows.len());
    ensure!(wrong == 0, "the table is wrong");
    Ok(())
}

pub fn object(value: &Value) -> Result<Object> {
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
