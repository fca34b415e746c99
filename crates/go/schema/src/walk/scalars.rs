//! The keywords for strings and numbers.

use rutter_value::limits::{self, Exceeded};
use rutter_value::{Data, utf8};

use super::{Visit, Walker};
use crate::instance;
use crate::keyword::Keyword;
use crate::report::{self, quoted};

/// Automata mostly do far better than their worst case, which is the pattern's size for each byte.
const SEARCH_WORK_PER_STEP: usize = 64;

impl Walker<'_, '_> {
    /// Checks a length or a number of members, which `size` gives only if it is needed.
    pub(super) fn size(&self, visit: &mut Visit, least: Keyword, most: Keyword, size: impl Fn() -> usize) {
        for keyword in [least, most] {
            let Some(bound) = visit.keywords.count(keyword) else { continue };
            let got = size();
            if if keyword == least { got < bound } else { got > bound } {
                let name = keyword.definition().name;
                self.fail(visit, &format!("{name}: got {}, want {}", report::count(got), report::count(bound)));
            }
        }
    }

    pub(super) fn matches(&self, pattern: &[u8], text: &[u8]) -> Result<bool, Exceeded> {
        let Some(regex) = self.catalog.pattern(pattern) else { return Ok(false) };
        limits::charge(5 + text.len().saturating_mul(regex.size()) / SEARCH_WORK_PER_STEP)?;
        Ok(regex.is_match(text).unwrap_or(false))
    }

    pub(super) fn string(&self, visit: &mut Visit, text: &[u8]) -> Result<(), Exceeded> {
        limits::spend_bytes(text.len());
        self.size(visit, Keyword::MinLength, Keyword::MaxLength, || utf8::chars(text).count());
        if let Some(Data::Str(pattern)) = visit.keywords.get(Keyword::Pattern)
            && !self.matches(pattern, text)?
        {
            self.fail(visit, &format!("{} does not match pattern {}", quoted(text), quoted(pattern)));
        }
        Ok(())
    }

    pub(super) fn number(&self, visit: &mut Visit) {
        use Keyword::{ExclusiveMaximum, ExclusiveMinimum, Maximum, Minimum, MultipleOf};
        let Some(got) = instance::number(visit.value) else { return };
        for keyword in [Minimum, Maximum, ExclusiveMinimum, ExclusiveMaximum, MultipleOf] {
            let keywords = &visit.keywords;
            // In draft 4, the exclusive keywords are switches on the other two.
            let bound = match keyword {
                Minimum if keywords.is_true(ExclusiveMinimum) => None,
                Maximum if keywords.is_true(ExclusiveMaximum) => None,
                ExclusiveMinimum if keywords.is_true(keyword) => keywords.number(Minimum),
                ExclusiveMaximum if keywords.is_true(keyword) => keywords.number(Maximum),
                _ => keywords.number(keyword),
            };
            let is_broken = |bound: &f64| match keyword {
                Minimum => got < *bound,
                Maximum => got > *bound,
                ExclusiveMinimum => got <= *bound,
                ExclusiveMaximum => got >= *bound,
                _ => !instance::is_multiple(visit.value, *bound),
            };
            if let Some(bound) = bound.filter(is_broken) {
                let name = keyword.definition().name;
                self.fail(visit, &format!("{name}: got {}, want {}", report::number(got), report::number(bound)));
            }
        }
    }
}
