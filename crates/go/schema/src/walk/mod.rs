//! Applies a schema to a value. Here are the keywords for any value; `scalars` and `members` have the rest.

mod members;
mod scalars;

use rutter_value::limits::{self, Exceeded};
use rutter_value::strconv::quote;
use rutter_value::{Data, Text, Value};
use rutter_yaml::Step;

use crate::catalog::{Catalog, Site};
use crate::keyword::{Draft, Keyword, Keywords};
use crate::options::{Rules, SchemaValidator};
use crate::report::{self, Failure};
use crate::violation::Violation;
use crate::{format, instance, pointer};

const STEPS_PER_SCHEMA: usize = 15;
const GROUP: &str = "validation failed";

/// The failure, if there is one.
type Outcome = Result<Option<Failure>, Exceeded>;

pub(crate) fn walk<'a>(catalog: &Catalog<'a>, root: Site<'a>, value: &Value) -> Outcome {
    let mut walker = Walker { catalog, path: Vec::new(), scopes: Vec::new(), evaluated: Vec::new() };
    walker.apply(root, value, None)
}

#[derive(Clone, PartialEq, Eq, Hash)]
enum Member {
    Name(Text),
    Index(usize),
    /// An item after those that have schemas of their own, which some validators number from zero again.
    LaterItem {
        index: usize,
        shown: usize,
    },
}

/// A schema that is being applied.
struct Scope<'a> {
    site: Site<'a>,
    /// The length of the path to its value.
    level: usize,
    /// The keyword that referred to it.
    reference: Option<Keyword>,
}

struct Walker<'c, 'a> {
    catalog: &'c Catalog<'a>,

    path: Vec<Member>,
    scopes: Vec<Scope<'a>>,
    /// The members that keywords have dealt with, if any schema asks.
    evaluated: Vec<Member>,
}

/// One schema's work on one value.
struct Visit<'v, 'a> {
    site: Site<'a>,
    keywords: Keywords<'a>,
    value: &'v Value,
    failures: Vec<Failure>,
}

impl<'a> Walker<'_, 'a> {
    /// A failure of the current value, which is itself the violation.
    fn failure(&self, message: &str, causes: impl IntoIterator<Item = Failure>) -> Failure {
        let mut failure = self.heading(message, causes);
        failure.violations = vec![self.violation(message, None)];
        failure
    }

    /// A failure of the current value that only gathers the violations of its causes.
    fn heading(&self, message: &str, causes: impl IntoIterator<Item = Failure>) -> Failure {
        let mut pointer = String::new();
        for member in &self.path {
            match member {
                Member::Name(name) => pointer::push_token(&mut pointer, &name.to_str()),
                Member::Index(shown) | Member::LaterItem { shown, .. } => {
                    pointer::push_token(&mut pointer, &shown.to_string())
                }
            }
        }
        Failure::new(&pointer, message, causes)
    }

    /// A violation at the current value, or at one of its keys.
    fn violation(&self, message: &str, key: Option<&Text>) -> Violation {
        let mut path = self.steps();
        path.extend(key.map(|key| Step::key(key.to_str())));
        Violation { path, message: message.to_owned(), is_wrong_type: false }
    }

    fn steps(&self) -> Vec<Step> {
        let step = |member: &Member| match member {
            Member::Name(name) => Step::key(name.to_str()),
            Member::Index(index) | Member::LaterItem { index, .. } => Step::Index(*index),
        };
        limits::spend(8 * self.path.len());
        self.path.iter().map(step).collect()
    }

    fn fail(&self, visit: &mut Visit, message: &str) {
        visit.failures.push(self.failure(message, None));
    }

    fn apply(&mut self, site: Site<'a>, value: &Value, reference: Option<Keyword>) -> Outcome {
        limits::charge(STEPS_PER_SCHEMA + site.schema.as_map().map_or(0, |entries| entries.len()))?;
        if let Data::Bool(passes) = site.schema {
            return Ok((!passes).then(|| self.failure("false schema", None)));
        }
        let first_evaluated = self.evaluated.len();
        self.scopes.push(Scope { site, level: self.path.len(), reference });
        let failure = limits::descend(self.scopes.len(), || {
            let keywords = Keywords::of(site.schema, self.catalog.resources[site.resource].draft);
            let visit = &mut Visit { site, keywords, value, failures: Vec::new() };
            if let Some(message) = self.cycle() {
                return Ok(Some(self.failure(&message, None)));
            }
            if let Some(message) = type_mismatch(visit) {
                let mut failure = self.failure(&message, None);
                failure.violations[0].is_wrong_type = true;
                return Ok(Some(failure));
            }
            if let Some(message) = constant_mismatch(visit, self.catalog.rules())? {
                return Ok(Some(self.failure(&message, None)));
            }
            if let Some(message) = format_mismatch(visit, self.catalog.rules())? {
                return Ok(Some(self.failure(&message, None)));
            }
            self.keywords(visit, first_evaluated)?;
            if visit.failures.len() < 2 {
                return Ok::<_, Exceeded>(visit.failures.pop());
            }
            let mut group = self.heading(GROUP, visit.failures.drain(..));
            group.is_group = true;
            Ok(Some(group))
        })?;
        self.scopes.pop();
        if failure.is_some() {
            self.evaluated.truncate(first_evaluated);
        }
        Ok(failure)
    }

    /// Applies a subschema to the same value.
    fn apply_here(&mut self, visit: &Visit<'_, 'a>, schema: &'a Data) -> Outcome {
        self.apply(self.catalog.inside(visit.site, schema), visit.value, None)
    }

    fn keywords(&mut self, visit: &mut Visit<'_, 'a>, first_evaluated: usize) -> Result<(), Exceeded> {
        self.follow(visit, Keyword::Ref)?;
        match visit.value {
            Value::Map(map) => self.object(visit, map)?,
            Value::List(list) => self.array(visit, list)?,
            Value::Str(text) => self.string(visit, text)?,
            _ => self.number(visit),
        }
        self.follow(visit, Keyword::RecursiveRef)?;
        self.follow(visit, Keyword::DynamicRef)?;
        if let Some(schema) = visit.keywords.get(Keyword::Not)
            && self.apply_here(visit, schema)?.is_none()
        {
            self.fail(visit, "'not' failed");
        }
        for keyword in [Keyword::AllOf, Keyword::AnyOf, Keyword::OneOf] {
            self.combine(visit, keyword)?;
        }
        if let Some(condition) = visit.keywords.get(Keyword::If) {
            let branch = if self.apply_here(visit, condition)?.is_none() { Keyword::Then } else { Keyword::Else };
            if let Some(schema) = visit.keywords.get(branch) {
                let failure = self.apply_here(visit, schema)?;
                visit.failures.extend(failure);
            }
        }
        self.unevaluated(visit, first_evaluated)
    }

    fn combine(&mut self, visit: &mut Visit<'_, 'a>, keyword: Keyword) -> Result<(), Exceeded> {
        let mut causes = Vec::new();
        let mut matched = None;
        for (index, schema) in visit.keywords.list(keyword).iter().enumerate() {
            match (self.apply_here(visit, schema)?, keyword, matched) {
                (Some(failure), ..) => causes.push(failure),
                (None, Keyword::AnyOf, _) if !self.catalog.has_unevaluated => return Ok(()),
                (None, Keyword::OneOf, Some(first)) => {
                    self.fail(visit, &format!("'oneOf' failed, subschemas {first}, {index} matched"));
                    return Ok(());
                }
                (None, ..) => matched = Some(index),
            }
        }
        if !causes.is_empty() && (matched.is_none() || keyword == Keyword::AllOf) {
            let detail = if keyword == Keyword::OneOf { ", none matched" } else { "" };
            let message = format!("'{}' failed{detail}", keyword.definition().name);
            if keyword == Keyword::AllOf {
                visit.failures.push(self.heading(&message, causes));
            } else {
                let alternatives = causes.iter_mut().map(|cause| std::mem::take(&mut cause.violations)).collect();
                let mut failure = self.heading(&message, causes);
                failure.violations = Violation::of_nearest(self.steps(), alternatives);
                visit.failures.push(failure);
            }
        }
        Ok(())
    }

    #[inline]
    fn follow(&mut self, visit: &mut Visit<'_, 'a>, keyword: Keyword) -> Result<(), Exceeded> {
        let Some(reference) = visit.keywords.get(keyword) else { return Ok(()) };
        let Some(target) = self.catalog.target(reference) else { return Ok(()) };
        let target = if keyword == Keyword::Ref { target } else { self.outermost(target, reference).unwrap_or(target) };
        match self.apply(target, visit.value, Some(keyword))? {
            // A reference takes a group's place, even one of a value further in.
            Some(group) if group.is_group => visit.failures.push(self.heading(GROUP, [group.ungrouped()])),
            failure => visit.failures.extend(failure),
        }
        Ok(())
    }

    /// A dynamic reference goes to the outermost open resource that has the same anchor as its first target.
    fn outermost(&self, target: Site<'a>, reference: &Data) -> Option<Site<'a>> {
        limits::spend(self.scopes.len());
        let name = reference.as_text()?.rsplit(|&byte| byte == b'#').next()?;
        let anchored = |resource: usize| {
            let schema = self.catalog.resources[resource].root;
            let is_recursive = name.is_empty() && schema.is_set("$recursiveAnchor");
            if is_recursive { Some(Site { schema, resource }) } else { self.catalog.dynamic_anchor(resource, name) }
        };
        anchored(target.resource)?;
        self.scopes.iter().find_map(|scope| anchored(scope.site.resource))
    }

    /// The complaint, if the innermost schema is already being applied to the same value.
    fn cycle(&self) -> Option<String> {
        let (last, outer) = self.scopes.split_last()?;
        let on_same_value = outer.iter().enumerate().rev().take_while(|(_, scope)| scope.level == last.level);
        let mut on_same_value = on_same_value.inspect(|_| limits::spend(1));
        let (earlier, _) = on_same_value.find(|(_, scope)| std::ptr::eq(scope.site.schema, last.site.schema))?;
        let route = |scopes: &[Scope]| {
            let step = |pair: &[Scope]| match pair[1].reference {
                Some(keyword) => format!("/{}", keyword.definition().name),
                None => pointer::between(pair[0].site.schema, pair[1].site.schema),
            };
            scopes.windows(2).map(step).collect::<String>()
        };
        let again = route(&self.scopes);
        let first = route(&self.scopes[..=earlier]);
        let url = self.catalog.url(last.site);
        Some(format!("both {again} and {first} resolve to {} causing reference cycle", quote(url)))
    }
}

fn type_mismatch(Visit { keywords, value, .. }: &Visit) -> Option<String> {
    let Some(got) = instance::type_of(value) else {
        return Some(format!("invalid jsonType {}", value.type_name()));
    };
    let types = keywords.get(Keyword::Type)?;
    let names = types.as_list().unwrap_or(std::slice::from_ref(types));
    let allows = |name: &&str| names.iter().any(|allowed| allowed.as_text().is_some_and(|allowed| allowed == name));
    let is_whole_number = instance::number(value).is_some_and(|number| number.fract() == 0.0);
    if allows(&got) || is_whole_number && allows(&"integer") {
        return None;
    }
    let wanted: Vec<&str> = instance::TYPES.into_iter().filter(allows).collect();
    Some(format!("got {got}, want {}", wanted.join(" or ")))
}

/// `const` and `enum`. After a failure here, Helm's validator looks no further at a value.
fn constant_mismatch(Visit { keywords, value, .. }: &Visit, rules: Rules) -> Result<Option<String>, Exceeded> {
    for keyword in [Keyword::Const, Keyword::Enum] {
        let Some(given) = keywords.get(keyword) else { continue };
        let allowed = if keyword == Keyword::Enum { keywords.list(keyword) } else { std::slice::from_ref(given) };
        limits::charge(allowed.len())?;
        // An enum without numbers refuses a number before it compares anything.
        let takes_digits = rules.validator == SchemaValidator::V6_0_2
            && (keyword == Keyword::Const || allowed.iter().any(|each| matches!(each, Data::Float(_))));
        let mut is_allowed = false;
        for each in allowed {
            let each = each.to_value();
            is_allowed = instance::equal(value, &each, 0)? || takes_digits && instance::is_spelt_by(value, &each);
            if is_allowed {
                break;
            }
        }
        if !is_allowed {
            return Ok(Some(match allowed.iter().map(report::constant).collect::<Option<Vec<_>>>() {
                Some(shown) if shown.len() == 1 => format!("value must be {}", shown[0]),
                Some(shown) => format!("value must be one of {}", shown.join(", ")),
                None => format!("'{}' failed", keyword.definition().name),
            }));
        }
    }
    Ok(None)
}

fn format_mismatch(Visit { keywords, value, .. }: &Visit, rules: Rules) -> Result<Option<String>, Exceeded> {
    let Some(Data::Str(name)) = keywords.get(Keyword::Format) else { return Ok(None) };
    // Since 2019-09, a format is only a remark.
    if keywords.draft >= Draft::V2019 {
        return Ok(None);
    }
    if let Value::Str(text) = value {
        limits::charge(text.len())?;
        let cause = format::check(name, text, rules).err();
        return Ok(cause.map(|cause| format!("{} is not valid {name}: {cause}", report::quoted(text))));
    }
    let is_refused_number = rules.validator == SchemaValidator::Gojsonschema
        && instance::number(value).is_some()
        && format::is_known(name, rules);
    Ok(is_refused_number.then(|| format!("a number is not valid {name}")))
}
