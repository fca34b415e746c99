//! Fills in the strings of an ApplicationSet's template, in either syntax.

use std::sync::{Arc, LazyLock};

use rutter_manifest::{Node, Place, Value};
use rutter_template::{Functions, MissingKey, Rest, Runtime, TemplateSet};
use rutter_value::limits::{Budget, Limits};
use rutter_value::{CycleSweep, Text};

use crate::Gap;

const MAX_NAME_LENGTH: usize = 253;

#[derive(Clone, Copy)]
pub(super) enum Syntax {
    /// `{{name}}`, over a flat map whose keys may have dots.
    Placeholders,
    Go(MissingKey),
}

static FUNCTIONS: LazyLock<Arc<Functions>> = LazyLock::new(|| {
    let mut functions = Functions::new();
    rutter_sprig::register(&mut functions);
    rutter_formats::register(&mut functions, rutter_formats::TomlEdition::V1_0);
    functions.add("normalize", |text: Text| Text::from(normalized(&text.to_str())));
    functions.add("slugify", |arguments: Rest<rutter_value::Value>| slug(arguments.into_iter()));
    Arc::new(functions)
});

/// A name that Kubernetes takes.
pub(super) fn normalized(name: &str) -> String {
    let letter = |it: char| if it.is_ascii_alphanumeric() || it == '.' { it.to_ascii_lowercase() } else { '-' };
    String::from_iter(name.chars().map(letter).take(MAX_NAME_LENGTH)).trim_matches(['-', '.']).to_owned()
}

/// Takes perhaps a greatest length, perhaps whether to cut between words, and the name.
fn slug(arguments: impl Iterator<Item = rutter_value::Value>) -> Text {
    let (mut max_length, mut keeps_words, mut name) = (50, true, String::new());
    for argument in arguments {
        match argument {
            rutter_value::Value::Int(length) => max_length = usize::try_from(length).unwrap_or(0),
            rutter_value::Value::Bool(value) => keeps_words = value,
            other => name = other.as_text().map(Text::to_string).unwrap_or_default(),
        }
    }
    // Argo CD normalizes the name first, so only dashes and dots are left between the words.
    let slug = Vec::from_iter(normalized(&name).split(['-', '.']).filter(|word| !word.is_empty())).join("-");
    let end = match slug.get(..=max_length).filter(|_| max_length > 0) {
        None => slug.len(),
        Some(start) => start.rfind('-').filter(|_| keeps_words).unwrap_or(max_length),
    };
    slug[..end].trim_end_matches('-').to_owned().into()
}

impl Syntax {
    pub fn of(set: &Node) -> Syntax {
        let has_option = |option: &str| set.at("spec.goTemplateOptions").items().iter().any(|it| it.text() == option);
        match set.at("spec.goTemplate").is_true() {
            false => Syntax::Placeholders,
            true if has_option("missingkey=error") => Syntax::Go(MissingKey::Error),
            true if has_option("missingkey=zero") => Syntax::Go(MissingKey::Zero),
            true => Syntax::Go(MissingKey::default()),
        }
    }

    pub fn is_go(self) -> bool {
        matches!(self, Syntax::Go(_))
    }

    /// Adds a parameter at a dotted path. Without Go's templates, its maps and lists are flattened to keys.
    pub fn put(self, parameters: &mut Node, path: &str, value: &Node) {
        let below =
            |key: &dyn std::fmt::Display| if path.is_empty() { key.to_string() } else { format!("{path}.{key}") };
        match (self, &value.value) {
            (Syntax::Go(_), _) if path.is_empty() => parameters.merge(value),
            (Syntax::Go(_), _) => parameters.set(path, value.clone()),
            (_, Value::Map(entries)) => entries.iter().for_each(|(key, it)| self.put(parameters, &below(key), it)),
            (_, Value::List(items)) => {
                items.iter().enumerate().for_each(|(index, it)| self.put(parameters, &below(&index), it))
            }
            (_, Value::Scalar(..)) => {
                *parameters.entry(path.to_owned()) = Node::string(value.text().into_owned(), &value.place)
            }
        }
    }

    /// Fills in each string and each key by itself.
    pub fn fill(self, template: &Node, parameters: &Node) -> Result<Node, Gap> {
        let value = match &template.value {
            Value::List(items) => {
                Value::List(items.iter().map(|item| self.fill(item, parameters)).collect::<Result<_, _>>()?)
            }
            Value::Map(entries) => {
                let entry = |(key, value): (&Text, &Node)| {
                    let key = self.fill(&Node::string(key.clone(), &value.place), parameters)?;
                    Ok::<_, Gap>((Text::from(key.text().into_owned()), self.fill(value, parameters)?))
                };
                Value::Map(entries.iter().map(entry).collect::<Result<_, _>>()?)
            }
            Value::Scalar(..) if !template.text().contains("{{") => return Ok(template.clone()),
            Value::Scalar(_, source) => {
                let text = match self {
                    Syntax::Placeholders => replace_placeholders(&template.text(), parameters).into(),
                    Syntax::Go(missing_key) => {
                        execute(source, parameters, missing_key).map_err(|error| Gap::failure(template, error))?
                    }
                };
                return Ok(Node::string(
                    text,
                    self.place_of_lone_parameter(template, parameters).unwrap_or(&template.place),
                ));
            }
        };
        Ok(Node::new(value, &template.place))
    }

    /// A string that is nothing but one parameter was written where that parameter was.
    fn place_of_lone_parameter<'p>(self, template: &Node, parameters: &'p Node) -> Option<&'p Place> {
        let text = template.text();
        let name = text.strip_prefix("{{")?.strip_suffix("}}")?.trim();
        let parameter = if self.is_go() {
            name.strip_prefix('.')?.split('.').try_fold(parameters, Node::get)
        } else {
            parameters.get(name)
        };
        parameter.map(|parameter| &parameter.place)
    }
}

/// An unknown placeholder stays as it is.
fn replace_placeholders(text: &str, parameters: &Node) -> String {
    let mut filled = String::new();
    let mut rest = text;
    while let Some((before, (name, after))) =
        rest.split_once("{{").and_then(|(before, it)| Some((before, it.split_once("}}")?)))
    {
        filled.extend([
            before,
            &parameters.get(name.trim()).map_or_else(|| format!("{{{{{name}}}}}").into(), Node::text),
        ]);
        rest = after;
    }
    filled + rest
}

fn execute(source: &Text, parameters: &Node, missing_key: MissingKey) -> Result<Text, rutter_template::Error> {
    let _budget = Budget::cancellable(Limits::default(), None);
    let _sweep = CycleSweep::begin();
    let mut set = TemplateSet::new("template", FUNCTIONS.clone());
    set.parse("template", source.clone())?;
    let mut runtime = Runtime::new(&set);
    runtime.set_missing_key(missing_key);
    runtime.execute("template", parameters.to_data().to_value())
}
