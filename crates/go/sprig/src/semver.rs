//! `semver`, `semverCompare`, and the methods of a version.

use std::cmp::Ordering;

use rutter_semver::{Constraints, Segment, Version};
use rutter_template::{Error, Functions, Handle, Int, Named, Runtime};
use rutter_value::{Blob, Object, Text, Value, limits};

use crate::environment::Environment;
use crate::error::Result;
use rutter_semver::Dialect as SemverDialect;

const POINTER: &str = "*semver.Version";
const STRUCT: &str = "semver.Version";

/// `semver` returns a pointer. Its methods return plain structs, which lack the pointer's own methods.
pub(crate) struct SemanticVersion {
    version: Version,
    type_name: &'static str,
}

type This = Handle<SemanticVersion>;

pub(crate) fn register(functions: &mut Functions) {
    functions.add("semver", semver).add("semverCompare", compare);
    for receiver in [POINTER, STRUCT] {
        functions
            .add_method(receiver, "Major", |this: This| this.version.major())
            .add_method(receiver, "Minor", |this: This| this.version.minor())
            .add_method(receiver, "Patch", |this: This| this.version.patch())
            .add_method(receiver, "Prerelease", |this: This| Text::from(this.version.prerelease()))
            .add_method(receiver, "Metadata", |this: This| Text::from(this.version.metadata()))
            .add_method(receiver, "MarshalJSON", |this: This| Blob::new(format!("\"{}\"", this.version)))
            .add_method(receiver, "MarshalText", |this: This| Blob::new(this.version.to_string()))
            .add_method(receiver, "SetPrerelease", |this: This, text: Text| {
                wrap(this.version.with_prerelease(&text.to_str()), STRUCT)
            })
            .add_method(receiver, "SetMetadata", |this: This, text: Text| {
                wrap(this.version.with_metadata(&text.to_str()), STRUCT)
            });
        for name in ["String", "Value"] {
            functions.add_method(receiver, name, |this: This| this.version.to_string());
        }
        for (name, segment) in
            [("IncMajor", Segment::Major), ("IncMinor", Segment::Minor), ("IncPatch", Segment::Patch)]
        {
            functions.add_method(receiver, name, move |runtime: &mut Runtime, this: This| {
                wrap(this.version.increment(segment, dialect(runtime)), STRUCT)
            });
        }
    }
    for (name, holds) in [
        ("Equal", Ordering::is_eq as fn(Ordering) -> bool),
        ("GreaterThan", Ordering::is_gt),
        ("GreaterThanEqual", Ordering::is_ge),
        ("LessThan", Ordering::is_lt),
        ("LessThanEqual", Ordering::is_le),
    ] {
        functions.add_method(POINTER, name, move |this: This, other: This| holds(this.version.cmp(&other.version)));
    }
    functions
        .add_method(POINTER, "Compare", |this: This, other: This| this.version.cmp(&other.version) as Int)
        .add_method(POINTER, "Original", |this: This| Text::from(this.version.original()));
}

fn dialect(runtime: &mut Runtime) -> SemverDialect {
    runtime.state::<Environment>().semver
}

fn failure(error: rutter_semver::Error) -> Error {
    error.to_string().into()
}

fn wrap(version: Result<Version, rutter_semver::Error>, type_name: &'static str) -> Result<Value> {
    let version = version.map_err(failure)?;
    limits::charge(30 + version.original().len())?;
    Ok(Value::object(SemanticVersion { version, type_name }))
}

fn semver(runtime: &mut Runtime, text: Text) -> Result<Value> {
    wrap(Version::parse_as(&text.to_str(), dialect(runtime)), POINTER)
}

fn compare(runtime: &mut Runtime, range: Text, version: Text) -> Result<bool> {
    limits::charge(30 + range.len() * 4 + version.len())?;
    let range = Constraints::parse_as(&range.to_str(), dialect(runtime)).map_err(failure)?;
    Ok(range.matches(&Version::parse_as(&version.to_str(), dialect(runtime)).map_err(failure)?))
}

impl SemanticVersion {
    pub fn zeroed(&self) -> Value {
        Value::object(SemanticVersion { version: Version::default(), ..*self })
    }
}

impl Named for SemanticVersion {
    const TYPE_NAME: &'static str = POINTER;
}

impl Object for SemanticVersion {
    fn type_name(&self) -> &'static str {
        self.type_name
    }

    fn field_names(&self) -> &'static [&'static str] {
        &["major", "minor", "patch", "pre", "metadata", "original"]
    }

    fn field(&self, name: &str) -> Option<Value> {
        Some(match name {
            "major" => self.version.major().into(),
            "minor" => self.version.minor().into(),
            "patch" => self.version.patch().into(),
            "pre" => self.version.prerelease().into(),
            "metadata" => self.version.metadata().into(),
            "original" => self.version.original().into(),
            _ => return None,
        })
    }

    fn string(&self) -> Option<Text> {
        Some(self.version.to_string().into())
    }

    fn json(&self) -> Result<Value, String> {
        Ok(self.version.to_string().into())
    }
}
