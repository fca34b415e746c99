//! The drafts, and the keywords of each with the form of their values.

use rutter_value::{Data, DataMap};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Draft {
    V4,
    V6,
    V7,
    V2019,
    V2020,
}

const DRAFT_URLS: [&str; 5] = [
    "http://json-schema.org/draft-04/schema",
    "http://json-schema.org/draft-06/schema",
    "http://json-schema.org/draft-07/schema",
    "https://json-schema.org/draft/2019-09/schema",
    "https://json-schema.org/draft/2020-12/schema",
];

impl Draft {
    pub fn url(self) -> &'static str {
        DRAFT_URLS[self as usize]
    }

    /// Either scheme names a draft, and the bare `schema` is the latest.
    pub fn from_url(url: &str) -> Option<Draft> {
        let url = url.strip_suffix('#').unwrap_or(url);
        let place = url.strip_prefix("http://").or_else(|| url.strip_prefix("https://")).unwrap_or(url);
        let drafts = [Draft::V4, Draft::V6, Draft::V7, Draft::V2019, Draft::V2020];
        let named = drafts.into_iter().find(|draft| draft.url().split_once("://").is_some_and(|(_, own)| own == place));
        named.or((place == "json-schema.org/schema").then_some(Draft::V2020))
    }
}

/// What a keyword's value must be.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Form {
    Any,
    Boolean,
    Number,
    Positive,
    Count,
    /// A count that old drafts define through `allOf`, which shows in their errors.
    Least,
    String,
    Array,
    Uri,
    UriReference,
    Id,
    Anchor,
    Regex,
    Types,
    Enum,
    Names,
    NamesByName,
    Vocabularies,
    /// Boolean in draft 4, a number since.
    Exclusive,
    Schema,
    /// A boolean even in draft 4, where that is no schema.
    SchemaOrBoolean,
    Schemas,
    /// A list of schemas too, before 2020-12.
    Items,
    SchemasByName,
    SchemasByRegex,
    Dependencies,
}

/// The parts of the metaschema since 2019-09, in its order. Errors are grouped by them.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Part {
    Core,
    Applicator,
    /// Within `Applicator` in 2019-09.
    Unevaluated,
    Validation,
    Metadata,
    Format,
    Content,
    /// Keywords of earlier drafts, whose form is still checked.
    Legacy,
}

pub(crate) struct Definition {
    pub name: &'static str,
    pub form: Form,
    pub part: Part,
    pub drafts: std::ops::RangeInclusive<Draft>,
}

macro_rules! keywords {
    ($($keyword:ident $name:literal $form:ident $part:ident $first:ident $last:ident;)*) => {
        #[derive(Clone, Copy, PartialEq, Eq)]
        pub(crate) enum Keyword { $($keyword),* }

        pub(crate) const DEFINITIONS: &[Definition] =
            &[$(Definition { name: $name, form: Form::$form, part: Part::$part, drafts: Draft::$first..=Draft::$last }),*];

        impl Keyword {
            #[inline]
            pub fn find(name: &[u8], draft: Draft) -> Option<Keyword> {
                $(if name == $name.as_bytes() && (Draft::$first..=Draft::$last).contains(&draft) {
                    return Some(Keyword::$keyword);
                })*
                None
            }
        }
    };
}

// The commonest come first.
keywords! {
    Type "type" Types Validation V4 V2020;
    Description "description" String Metadata V4 V2020;
    Default "default" Any Metadata V4 V2020;
    Properties "properties" SchemasByName Applicator V4 V2020;
    Items "items" Items Applicator V4 V2020;
    Title "title" String Metadata V4 V2020;
    AdditionalProperties "additionalProperties" SchemaOrBoolean Applicator V4 V2020;
    Required "required" Names Validation V4 V2020;
    Enum "enum" Enum Validation V4 V2020;
    Ref "$ref" UriReference Core V4 V2020;
    Schema "$schema" Uri Core V4 V2020;
    OldId "id" String Core V4 V4;
    Id "$id" Id Core V6 V2020;
    Anchor "$anchor" Anchor Core V2019 V2020;
    DynamicRef "$dynamicRef" UriReference Core V2020 V2020;
    DynamicAnchor "$dynamicAnchor" Anchor Core V2020 V2020;
    RecursiveRef "$recursiveRef" UriReference Core V2019 V2020;
    RecursiveAnchor "$recursiveAnchor" Boolean Core V2019 V2019;

    RetiredAnchor "$recursiveAnchor" Anchor Legacy V2020 V2020;
    Vocabulary "$vocabulary" Vocabularies Core V2019 V2020;
    Comment "$comment" String Core V7 V2020;
    Defs "$defs" SchemasByName Core V2019 V2020;
    Definitions "definitions" SchemasByName Legacy V4 V2020;
    Dependencies "dependencies" Dependencies Legacy V4 V2020;
    PrefixItems "prefixItems" Schemas Applicator V2020 V2020;
    AdditionalItems "additionalItems" SchemaOrBoolean Applicator V4 V2019;
    Contains "contains" Schema Applicator V6 V2020;
    PatternProperties "patternProperties" SchemasByRegex Applicator V4 V2020;
    DependentSchemas "dependentSchemas" SchemasByName Applicator V2019 V2020;
    PropertyNames "propertyNames" Schema Applicator V6 V2020;
    If "if" Schema Applicator V7 V2020;
    Then "then" Schema Applicator V7 V2020;
    Else "else" Schema Applicator V7 V2020;
    AllOf "allOf" Schemas Applicator V4 V2020;
    AnyOf "anyOf" Schemas Applicator V4 V2020;
    OneOf "oneOf" Schemas Applicator V4 V2020;
    Not "not" Schema Applicator V4 V2020;
    UnevaluatedItems "unevaluatedItems" Schema Unevaluated V2019 V2020;
    UnevaluatedProperties "unevaluatedProperties" Schema Unevaluated V2019 V2020;
    Const "const" Any Validation V6 V2020;
    MultipleOf "multipleOf" Positive Validation V4 V2020;
    Maximum "maximum" Number Validation V4 V2020;
    ExclusiveMaximum "exclusiveMaximum" Exclusive Validation V4 V2020;
    Minimum "minimum" Number Validation V4 V2020;
    ExclusiveMinimum "exclusiveMinimum" Exclusive Validation V4 V2020;
    MaxLength "maxLength" Count Validation V4 V2020;
    MinLength "minLength" Least Validation V4 V2020;
    Pattern "pattern" Regex Validation V4 V2020;
    MaxItems "maxItems" Count Validation V4 V2020;
    MinItems "minItems" Least Validation V4 V2020;
    UniqueItems "uniqueItems" Boolean Validation V4 V2020;
    MaxContains "maxContains" Count Validation V2019 V2020;
    MinContains "minContains" Count Validation V2019 V2020;
    MaxProperties "maxProperties" Count Validation V4 V2020;
    MinProperties "minProperties" Least Validation V4 V2020;
    DependentRequired "dependentRequired" NamesByName Validation V2019 V2020;
    Deprecated "deprecated" Boolean Metadata V2019 V2020;
    ReadOnly "readOnly" Boolean Metadata V7 V2020;
    WriteOnly "writeOnly" Boolean Metadata V7 V2020;
    Examples "examples" Array Metadata V7 V2020;
    Format "format" String Format V4 V2020;
    ContentEncoding "contentEncoding" String Content V7 V2020;
    ContentMediaType "contentMediaType" String Content V7 V2020;
    ContentSchema "contentSchema" Schema Content V2019 V2020;
}

impl Keyword {
    pub fn definition(self) -> &'static Definition {
        &DEFINITIONS[self as usize]
    }
}

/// A schema's keywords with their values, in the order of the file.
pub(crate) fn each(schema: &Data, draft: Draft) -> impl Iterator<Item = (Keyword, &Data)> {
    let entries = schema.as_map().into_iter().flatten();
    entries.filter_map(move |(name, value)| Some((Keyword::find(name, draft)?, value)))
}

impl Form {
    /// What stands where schemas do in a value of this form.
    pub fn subschemas(self, value: &Data) -> impl Iterator<Item = &Data> {
        let (list, map): (&[Data], Option<&DataMap>) = match (self, value) {
            (Form::Schemas | Form::Items, Data::List(items)) => (items, None),
            (Form::SchemaOrBoolean, Data::Bool(_)) => (&[], None),
            (Form::Schema | Form::SchemaOrBoolean | Form::Items, _) => (std::slice::from_ref(value), None),
            (Form::SchemasByName | Form::SchemasByRegex | Form::Dependencies, _) => (&[], value.as_map()),
            _ => (&[], None),
        };
        let named = map.into_iter().flat_map(DataMap::values);
        list.iter().chain(named.filter(move |value| self != Form::Dependencies || value.as_list().is_none()))
    }
}

/// A schema's keywords, for looking them up.
pub(crate) struct Keywords<'a> {
    values: [Option<&'a Data>; DEFINITIONS.len()],
    pub draft: Draft,
}

impl<'a> Keywords<'a> {
    pub fn of(schema: &'a Data, draft: Draft) -> Keywords<'a> {
        let mut keywords = Keywords { values: [None; DEFINITIONS.len()], draft };
        for (keyword, value) in each(schema, draft) {
            keywords.values[keyword as usize] = Some(value);
        }
        // Old drafts ignore what stands beside a reference. Helm's validator forgets that for `const`.
        if draft < Draft::V2019 && keywords.get(Keyword::Ref).is_some() {
            let ignored = each(schema, draft).filter(|(keyword, _)| !matches!(keyword, Keyword::Ref | Keyword::Const));
            for (keyword, _) in ignored {
                keywords.values[keyword as usize] = None;
            }
        }
        keywords
    }

    #[inline]
    pub fn get(&self, keyword: Keyword) -> Option<&'a Data> {
        self.values[keyword as usize]
    }

    pub fn number(&self, keyword: Keyword) -> Option<f64> {
        if let Data::Float(number) = self.get(keyword)? { Some(*number) } else { None }
    }

    pub fn count(&self, keyword: Keyword) -> Option<usize> {
        self.number(keyword).map(|number| number as usize)
    }

    pub fn is_true(&self, keyword: Keyword) -> bool {
        matches!(self.get(keyword), Some(Data::Bool(true)))
    }

    pub fn list(&self, keyword: Keyword) -> &'a [Data] {
        self.get(keyword).and_then(Data::as_list).unwrap_or_default()
    }

    pub fn entries(&self, keyword: Keyword) -> impl Iterator<Item = (&'a rutter_value::Text, &'a Data)> + use<'a> {
        self.get(keyword).and_then(Data::as_map).into_iter().flatten()
    }
}
