//! The kinds of assertion, and their parameters.

use rutter_yaml::v3::{Node, Value};

use super::fields::{Fields, Reading, suggestion};
use crate::path::Path;
use crate::source::{Remark, SourceFileExt};

pub(crate) struct Assertion {
    pub offset: usize,
    /// The name as the suite spells it, such as `notEqual`.
    pub name: &'static str,
    /// The assertion has `not: true`.
    pub has_not: bool,
    /// The assertion has `not: true` or a negated name such as `notEqual`, but not both.
    pub is_negated: bool,
    pub template: Option<String>,
    pub document_index: Option<i64>,
    pub selector: Option<Selector>,
    pub check: Check,
}

/// Picks documents by a value in them.
pub(crate) struct Selector {
    pub path: Path,
    /// Null stands for any value.
    pub value: Node,
    pub matches_many: bool,
    pub skips_empty_templates: bool,
}

pub(crate) enum Check {
    /// Each of the selected documents must follow the rule.
    Each(DocumentRule),
    ContainsDocument(WantedDocument),
    HasDocuments {
        count: i64,
        counts_selected: bool,
    },
    /// At most one of the two is given.
    FailedTemplate {
        message: String,
        pattern: String,
    },
    /// The parameters make no sense, and the assertion fails for this reason.
    Impossible(&'static str),
}

pub(crate) enum DocumentRule {
    /// Each value at the path must follow the rule.
    Values(Path, ValueRule),
    Exists(Path),
    /// `kind` or `apiVersion` has this value.
    Head {
        key: &'static str,
        expected: String,
    },
    /// The lists at these paths are equally long.
    Lengths {
        paths: Vec<Path>,
        count: Option<i64>,
    },
    /// A rule for the contents of a file that is not YAML.
    Raw(RawRule),
}

pub(crate) enum ValueRule {
    Equal {
        expected: Node,
        decodes_base64: bool,
    },
    AtLeast(Node),
    AtMost(Node),
    Matches {
        pattern: String,
        decodes_base64: bool,
    },
    Contains {
        content: Node,
        count: Option<i64>,
        takes_subsets: bool,
    },
    Subset(Node),
    Empty,
    Type(String),
    Length(i64),
    /// With either pattern, the text is matched, and not compared with the stored one.
    Snapshot {
        required: String,
        forbidden: String,
    },
}

pub(crate) enum RawRule {
    Equal(String),
    Matches(String),
    Snapshot,
}

pub(crate) struct WantedDocument {
    pub kind: String,
    pub api_version: String,
    pub name: String,
    pub namespace: String,
    /// One such document is enough.
    pub is_any: bool,
}

/// One kind of assertion.
struct Kind {
    names: &'static [&'static str],
    antonyms: &'static [&'static str],
    parameters: &'static [&'static str],
    read: fn(&Fields) -> Result<Check, Remark>,
}

const COMMON_FIELDS: &[&str] = &["not", "template", "documentIndex", "documentSelector"];
const SELECTOR_FIELDS: &[&str] = &["path", "value", "matchMany", "skipEmptyTemplates"];
const NO_PATTERN: &str = "expected field 'pattern' to be filled";

const KINDS: &[Kind] = &[
    Kind {
        names: &["equal"],
        antonyms: &["notEqual"],
        parameters: &["path", "value", "decodeBase64"],
        read: |given| {
            values(
                given,
                ValueRule::Equal { expected: given.any("value"), decodes_base64: given.flag("decodeBase64")? },
            )
        },
    },
    Kind {
        names: &["greaterOrEqual"],
        antonyms: &["notGreaterOrEqual"],
        parameters: &["path", "value"],
        read: |given| values(given, ValueRule::AtLeast(given.any("value"))),
    },
    Kind {
        names: &["lessOrEqual"],
        antonyms: &["notLessOrEqual"],
        parameters: &["path", "value"],
        read: |given| values(given, ValueRule::AtMost(given.any("value"))),
    },
    Kind {
        names: &["matchRegex"],
        antonyms: &["notMatchRegex"],
        parameters: &["path", "pattern", "decodeBase64"],
        read: match_regex,
    },
    Kind {
        names: &["contains"],
        antonyms: &["notContains"],
        parameters: &["path", "content", "count", "any"],
        read: contains,
    },
    Kind {
        names: &["isSubset"],
        antonyms: &["isNotSubset"],
        parameters: &["path", "content"],
        read: |given| values(given, ValueRule::Subset(given.any("content"))),
    },
    Kind {
        names: &["isNullOrEmpty", "isEmpty"],
        antonyms: &["isNotNullOrEmpty", "isNotEmpty"],
        parameters: &["path"],
        read: |given| values(given, ValueRule::Empty),
    },
    Kind {
        names: &["isType"],
        antonyms: &["isNotType"],
        parameters: &["path", "type"],
        read: |given| values(given, ValueRule::Type(given.string("type")?)),
    },
    Kind {
        names: &["lengthEqual"],
        antonyms: &["notLengthEqual"],
        parameters: &["path", "paths", "count"],
        read: length_equal,
    },
    Kind {
        names: &["matchSnapshot"],
        antonyms: &[],
        parameters: &["path", "matchRegex", "notMatchRegex"],
        read: match_snapshot,
    },
    Kind {
        names: &["exists", "isNotNull"],
        antonyms: &["notExists", "isNull"],
        parameters: &["path"],
        read: |given| Ok(Check::Each(DocumentRule::Exists(Path::new(given.string("path")?)))),
    },
    Kind { names: &["isKind"], antonyms: &[], parameters: &["of"], read: |given| head(given, "kind") },
    Kind { names: &["isAPIVersion"], antonyms: &[], parameters: &["of"], read: |given| head(given, "apiVersion") },
    Kind {
        names: &["equalRaw"],
        antonyms: &["notEqualRaw"],
        parameters: &["value"],
        read: |given| Ok(raw(RawRule::Equal(given.string("value")?))),
    },
    Kind {
        names: &["matchRegexRaw"],
        antonyms: &["notMatchRegexRaw"],
        parameters: &["pattern"],
        read: match_regex_raw,
    },
    Kind { names: &["matchSnapshotRaw"], antonyms: &[], parameters: &[], read: |_| Ok(raw(RawRule::Snapshot)) },
    Kind { names: &["hasDocuments"], antonyms: &[], parameters: &["count", "filterAware"], read: has_documents },
    Kind {
        names: &["containsDocument"],
        antonyms: &[],
        parameters: &["kind", "apiVersion", "name", "namespace", "any"],
        read: contains_document,
    },
    Kind {
        names: &["failedTemplate"],
        antonyms: &["notFailedTemplate"],
        parameters: &["errorMessage", "errorPattern"],
        read: failed_template,
    },
];

impl Kind {
    fn spellings(&self) -> impl Iterator<Item = &'static str> {
        self.names.iter().chain(self.antonyms).copied()
    }

    fn of_key(key: &Node) -> Option<(&'static Kind, &'static str)> {
        KINDS.iter().find_map(|kind| Some((kind, kind.spellings().find(|name| key.spelling == *name)?)))
    }
}

impl Assertion {
    pub(super) fn read(reading: &Reading, node: &Node) -> Result<Assertion, Remark> {
        let entries = reading.entries(Some(node), "an assertion")?;
        let mut kinds = entries.iter().filter_map(|(key, parameters)| Some((Kind::of_key(key)?, parameters)));
        let is_unknown =
            |key: &&Node| Kind::of_key(key).is_none() && !COMMON_FIELDS.iter().any(|name| key.spelling == *name);
        let mut unknown = entries.iter().map(|(key, _)| key).filter(is_unknown);
        let Some(((kind, name), parameters)) = kinds.next() else {
            let Some(key) = unknown.next() else {
                return Err(reading.source.remark(node.offset, "no assertion type defined"));
            };
            let known: Vec<&str> = KINDS.iter().flat_map(Kind::spellings).collect();
            let message = format!("Assertion type `{}` is invalid{}", key.spelling, suggestion(key, &known));
            return Err(reading.source.remark(key.offset, message));
        };
        if let Some(((_, second), _)) = kinds.next() {
            let message = format!("assertion type `{name}` and `{second}` is declared duplicately");
            return Err(reading.source.remark(node.offset, message));
        }
        for key in unknown {
            reading.warn(key.offset, format!("`{}` stands beside `{name}`, not below it; it is ignored", key.spelling));
        }
        let has_not = is_true(node, "not");
        Ok(Assertion {
            offset: node.offset,
            name,
            has_not,
            is_negated: has_not != kind.antonyms.contains(&name),
            template: node
                .get("template")
                .and_then(Node::as_text)
                .map(ToString::to_string)
                .filter(|name| !name.is_empty()),
            document_index: match node.get("documentIndex").map(|index| &index.value) {
                Some(Value::Int(index)) => Some(*index),
                _ => None,
            },
            selector: Selector::of_assertion(reading, node)?,
            check: (kind.read)(&reading.parameters(Some(parameters), &format!("`{name}`"), kind.parameters)?)?,
        })
    }

    /// Only `failedTemplate` wants the render to fail, and does so even with `not`.
    pub fn needs_render(&self) -> bool {
        self.name != "failedTemplate"
    }
}

fn is_true(map: &Node, key: &str) -> bool {
    map.get(key).is_some_and(|flag| flag.value == Value::Bool(true))
}

impl Selector {
    pub(super) fn of_test(test: &Fields) -> Result<Option<Selector>, Remark> {
        if test.get("documentSelector").is_none() {
            return Ok(None);
        }
        let fields = test.section("documentSelector", SELECTOR_FIELDS)?;
        Ok(Some(Selector {
            path: Path::new(fields.string("path")?),
            value: fields.any("value"),
            matches_many: fields.flag("matchMany")?,
            skips_empty_templates: fields.flag("skipEmptyTemplates")?,
        }))
    }

    /// An assertion's selector is read as a plain map, so a flag of another type is false.
    fn of_assertion(reading: &Reading, assertion: &Node) -> Result<Option<Selector>, Remark> {
        let Some(node) = assertion.get("documentSelector").filter(|node| node.is_string_map()) else { return Ok(None) };
        reading.parameters(Some(node), "`documentSelector`", SELECTOR_FIELDS)?;
        let Some(path) = node.get("path").and_then(Node::as_text) else {
            return Err(reading.source.remark(node.offset, "empty 'documentSelector.path' not supported"));
        };
        Ok(Some(Selector {
            path: Path::new(path.to_string()),
            value: node.get("value").cloned().unwrap_or_default(),
            matches_many: is_true(node, "matchMany"),
            skips_empty_templates: is_true(node, "skipEmptyTemplates"),
        }))
    }
}

fn values(given: &Fields, rule: ValueRule) -> Result<Check, Remark> {
    Ok(Check::Each(DocumentRule::Values(Path::new(given.string("path")?), rule)))
}

fn raw(rule: RawRule) -> Check {
    Check::Each(DocumentRule::Raw(rule))
}

fn head(given: &Fields, key: &'static str) -> Result<Check, Remark> {
    Ok(Check::Each(DocumentRule::Head { key, expected: given.string("of")? }))
}

fn match_regex(given: &Fields) -> Result<Check, Remark> {
    let pattern = given.string("pattern")?;
    if pattern.is_empty() {
        return Ok(Check::Impossible(NO_PATTERN));
    }
    values(given, ValueRule::Matches { pattern, decodes_base64: given.flag("decodeBase64")? })
}

fn match_regex_raw(given: &Fields) -> Result<Check, Remark> {
    let pattern = given.string("pattern")?;
    Ok(if pattern.is_empty() { Check::Impossible(NO_PATTERN) } else { raw(RawRule::Matches(pattern)) })
}

fn contains(given: &Fields) -> Result<Check, Remark> {
    let content = given.any("content");
    values(given, ValueRule::Contains { content, count: given.number("count")?, takes_subsets: given.flag("any")? })
}

fn length_equal(given: &Fields) -> Result<Check, Remark> {
    let paths = given.strings("paths")?;
    let count = given.number("count")?;
    if given.string("path")?.is_empty() {
        let paths = paths.into_iter().map(Path::new).collect();
        return Ok(Check::Each(DocumentRule::Lengths { paths, count }));
    }
    match count.filter(|&count| count >= 0) {
        None => Ok(Check::Impossible("'count' field must be set if 'path' is used")),
        Some(_) if !paths.is_empty() => Ok(Check::Impossible("'paths' couldn't be used with 'path'")),
        Some(count) => values(given, ValueRule::Length(count)),
    }
}

fn match_snapshot(given: &Fields) -> Result<Check, Remark> {
    let pattern = |name| Ok::<_, Remark>(given.section(name, &["pattern"])?.string("pattern")?.trim().to_owned());
    values(given, ValueRule::Snapshot { required: pattern("matchRegex")?, forbidden: pattern("notMatchRegex")? })
}

fn has_documents(given: &Fields) -> Result<Check, Remark> {
    Ok(Check::HasDocuments { count: given.number("count")?.unwrap_or(0), counts_selected: given.flag("filterAware")? })
}

fn contains_document(given: &Fields) -> Result<Check, Remark> {
    Ok(Check::ContainsDocument(WantedDocument {
        kind: given.string("kind")?,
        api_version: given.string("apiVersion")?,
        name: given.string("name")?,
        namespace: given.string("namespace")?,
        is_any: given.flag("any")?,
    }))
}

fn failed_template(given: &Fields) -> Result<Check, Remark> {
    let message = given.string("errorMessage")?;
    let pattern = given.string("errorPattern")?;
    if !message.is_empty() && !pattern.is_empty() {
        return Ok(Check::Impossible("single attribute 'errorMessage' or 'errorPattern' supported at the same time"));
    }
    Ok(Check::FailedTemplate { message, pattern })
}
