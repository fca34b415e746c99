use rutter_value::{Text, url};

/// Whose verdicts to give, and how to get the schemas that a schema refers to.
#[derive(Clone, Copy, Default)]
pub struct Options<'a> {
    pub rules: Rules,
    /// Without one, a reference to a server is an error.
    pub read_remote: Option<&'a ReadRemote<'a>>,
}

/// Returns the schema at an `http` or `https` URL, or why there is none.
pub type ReadRemote<'a> = dyn Fn(&str) -> Result<Text, String> + 'a;

/// The behaviour that differs between Go programs which validate.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Rules {
    pub validator: SchemaValidator,
    pub urls: url::Rules,
    /// A `$ref` to a file or a server is an error.
    pub refuses_external_schemas: bool,
    /// A `$ref` to a URN that the schema does not define is an error, not a warning.
    pub refuses_urns: bool,
}

/// The Go library whose verdicts are given.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum SchemaValidator {
    /// xeipuuv/gojsonschema, which knows drafts 4 to 7.
    Gojsonschema,
    /// santhosh-tekuri/jsonschema 6.0.2, which takes a number to equal a string of its digits, overlooks a missing
    /// quote in a mail address, and misplaces the errors of `propertyNames` and of items after `prefixItems`.
    #[default]
    V6_0_2,
    /// Version 6.0.3, which fixes those bugs.
    V6_0_3,
}
