//! The keywords for objects and arrays.

use rustc_hash::FxHashSet;
use rutter_value::limits::{self, Exceeded};
use rutter_value::{Data, List, Map, Text, Value};

use super::{Member, Outcome, Visit, Walker};
use crate::instance;
use crate::keyword::{Draft, Keyword};
use crate::options::SchemaValidator;
use crate::report::{self, Failure, quoted, quoted_list};

impl<'a> Walker<'_, 'a> {
    fn apply_inside(&mut self, visit: &Visit<'_, 'a>, schema: &'a Data, member: Member, value: &Value) -> Outcome {
        let evaluated = self.evaluated.len();
        self.path.push(member);
        let failure = self.apply(self.catalog.inside(visit.site, schema), value, None)?;
        self.path.pop();
        self.evaluated.truncate(evaluated);
        Ok(failure)
    }

    fn check(
        &mut self,
        visit: &mut Visit<'_, 'a>,
        schema: &'a Data,
        member: Member,
        value: &Value,
    ) -> Result<(), Exceeded> {
        let failure = self.apply_inside(visit, schema, member, value)?;
        visit.failures.extend(failure);
        Ok(())
    }

    fn mark(&mut self, members: impl IntoIterator<Item = Member>) {
        if self.catalog.has_unevaluated {
            self.evaluated.extend(members.into_iter().inspect(|_| limits::spend(4)));
        }
    }

    pub(super) fn object(&mut self, visit: &mut Visit<'_, 'a>, map: &Map) -> Result<(), Exceeded> {
        self.size(visit, Keyword::MinProperties, Keyword::MaxProperties, || map.len());
        match &missing(visit.keywords.list(Keyword::Required), map)[..] {
            [] => {}
            [name] => self.fail(visit, &format!("missing property {}", quoted(name))),
            names => self.fail(visit, &format!("missing properties {}", quoted_list(names))),
        }
        self.dependencies(visit, map, Keyword::Dependencies)?;
        self.properties(visit, map)?;
        self.property_names(visit, map)?;
        self.dependencies(visit, map, Keyword::DependentSchemas)?;
        self.dependencies(visit, map, Keyword::DependentRequired)
    }

    fn dependencies(&mut self, visit: &mut Visit<'_, 'a>, map: &Map, keyword: Keyword) -> Result<(), Exceeded> {
        let entries = visit.keywords.entries(keyword).inspect(|_| limits::spend(1));
        for (name, dependency) in entries.filter(|(name, _)| map.contains(name)) {
            let failure = match dependency.as_list().map(|names| missing(names, map)) {
                None => self.apply_here(visit, dependency)?,
                Some(names) if names.is_empty() => None,
                Some(names) => Some(self.failure(
                    &format!("properties {} required, if {} exists", quoted_list(&names), quoted(name)),
                    None,
                )),
            };
            visit.failures.extend(failure);
        }
        Ok(())
    }

    /// Helm takes the keys in an order that changes from run to run.
    fn properties(&mut self, visit: &mut Visit<'_, 'a>, map: &Map) -> Result<(), Exceeded> {
        let [named, patterns, others] =
            [Keyword::Properties, Keyword::PatternProperties, Keyword::AdditionalProperties]
                .map(|keyword| visit.keywords.get(keyword));
        if named.or(patterns).or(others).is_none() {
            return Ok(());
        }
        let mut refused = Vec::new();
        for (name, value) in map.entries() {
            let member = Member::Name(name.clone());
            let own = named.and_then(|named| named.get(&name));
            let mut is_known = own.is_some();
            if let Some(schema) = own {
                self.check(visit, schema, member.clone(), &value)?;
            }
            for (pattern, schema) in visit.keywords.entries(Keyword::PatternProperties) {
                if self.matches(pattern, &name)? {
                    is_known = true;
                    self.check(visit, schema, member.clone(), &value)?;
                }
            }
            match others.filter(|_| !is_known) {
                Some(Data::Bool(false)) => refused.push(name),
                Some(schema) => self.check(visit, schema, member.clone(), &value)?,
                None => {}
            }
            if is_known || others.is_some() {
                self.mark([member]);
            }
        }
        if !refused.is_empty() {
            let message = |names: &[Text]| format!("additional properties {} not allowed", quoted_list(names));
            let mut failure = self.heading(&message(&refused), None);
            failure.violations =
                refused.iter().map(|name| self.violation(&message(std::slice::from_ref(name)), Some(name))).collect();
            visit.failures.push(failure);
        }
        Ok(())
    }

    /// Each name is checked as a document of its own, so the causes of its failure lie at the root.
    fn property_names(&mut self, visit: &mut Visit<'_, 'a>, map: &Map) -> Result<(), Exceeded> {
        let Some(schema) = visit.keywords.get(Keyword::PropertyNames) else { return Ok(()) };
        let site = self.catalog.inside(visit.site, schema);
        for (name, _) in map.entries() {
            let mut apart = Walker { path: Vec::new(), scopes: Vec::new(), evaluated: Vec::new(), ..*self };
            if let Some(failure) = apart.apply(site, &name.clone().into(), None)? {
                let message = format!("invalid propertyName {}", quoted(&name));
                let place = if self.catalog.rules().validator == SchemaValidator::V6_0_2 { &apart } else { &*self };
                let mut failure = place.heading(&message, [failure.ungrouped()]);
                let cause = failure.violations.first().map_or("", |cause| &cause.message);
                failure.violations = vec![self.violation(&format!("{message}: {cause}"), Some(&name))];
                visit.failures.push(failure);
            }
        }
        Ok(())
    }

    pub(super) fn array(&mut self, visit: &mut Visit<'_, 'a>, list: &List) -> Result<(), Exceeded> {
        self.size(visit, Keyword::MinItems, Keyword::MaxItems, || list.len());
        if visit.keywords.is_true(Keyword::UniqueItems)
            && let Some((first, second)) = instance::duplicates(list, self.catalog.rules().validator)?
        {
            self.fail(visit, &format!("items at {} and {} are equal", report::count(first), report::count(second)));
        }
        let keywords = &visit.keywords;
        let (leading, others, is_additional) = match keywords.get(Keyword::Items) {
            Some(Data::List(leading)) => (&leading[..], keywords.get(Keyword::AdditionalItems), true),
            others => (keywords.list(Keyword::PrefixItems), others, false),
        };
        for (index, (item, schema)) in list.iter().zip(leading).enumerate() {
            self.check(visit, schema, Member::Index(index), &item)?;
        }
        let rest = list.iter().skip(leading.len()).enumerate();
        match others {
            Some(Data::Bool(false)) if is_additional && rest.len() > 0 => {
                self.fail(visit, &format!("last {} additionalItem(s) not allowed", report::count(rest.len())));
            }
            Some(schema) => {
                let counts_from_zero = self.catalog.rules().validator != SchemaValidator::V6_0_3;
                for (offset, item) in rest {
                    let index = leading.len() + offset;
                    let shown = if counts_from_zero { offset } else { index };
                    self.check(visit, schema, Member::LaterItem { index, shown }, &item)?;
                }
            }
            None => {}
        }
        self.mark((0..if others.is_some() { list.len() } else { leading.len() }).map(Member::Index));
        self.contains(visit, list)
    }

    fn contains(&mut self, visit: &mut Visit<'_, 'a>, list: &List) -> Result<(), Exceeded> {
        let Some(schema) = visit.keywords.get(Keyword::Contains) else { return Ok(()) };
        let mut matched = Vec::new();
        let mut causes = Vec::<Failure>::new();
        for (index, item) in list.iter().enumerate() {
            match self.apply_inside(visit, schema, Member::Index(index), &item)? {
                Some(failure) => causes.push(failure),
                None => matched.push(index),
            }
        }
        let complaint = |side: &str, bound: usize| {
            let places: Vec<String> = matched.iter().map(usize::to_string).collect();
            let found = format!("matched {} items at {}", report::count(places.len()), places.join(" "));
            let found = if places.is_empty() { "none matched" } else { &found };
            format!("{side} {} items required to match contains schema, but {found}", report::count(bound))
        };
        match visit.keywords.count(Keyword::MinContains) {
            Some(least) if matched.len() < least => visit.failures.push(self.failure(&complaint("min", least), causes)),
            None if matched.is_empty() => visit.failures.push(self.failure("no items match contains schema", causes)),
            _ => {}
        }
        if let Some(most) = visit.keywords.count(Keyword::MaxContains).filter(|&most| matched.len() > most) {
            self.fail(visit, &complaint("max", most));
        }
        if visit.keywords.draft == Draft::V2020 {
            self.mark(matched.into_iter().map(Member::Index));
        }
        Ok(())
    }

    /// Checks the members that nothing has marked since `first_evaluated`.
    pub(super) fn unevaluated(&mut self, visit: &mut Visit<'_, 'a>, first_evaluated: usize) -> Result<(), Exceeded> {
        let [for_names, for_items] =
            [Keyword::UnevaluatedProperties, Keyword::UnevaluatedItems].map(|keyword| visit.keywords.get(keyword));
        let (schema, members): (_, Vec<_>) = match (visit.value, for_names, for_items) {
            (Value::Map(map), Some(schema), _) => {
                (schema, map.entries().into_iter().map(|(name, value)| (Member::Name(name), value)).collect())
            }
            (Value::List(list), _, Some(schema)) => (schema, (0..).map(Member::Index).zip(list.iter()).collect()),
            _ => return Ok(()),
        };
        let evaluated: FxHashSet<Member> = self.evaluated.drain(first_evaluated..).collect();
        for (member, value) in members {
            if !evaluated.contains(&member) {
                self.check(visit, schema, member.clone(), &value)?;
            }
            self.mark([member]);
        }
        Ok(())
    }
}

fn missing<'a>(names: &'a [Data], map: &Map) -> Vec<&'a Text> {
    limits::spend(names.len());
    names.iter().filter_map(Data::as_text).filter(|name| !map.contains(name)).collect()
}
