//! PyYAML's `dump`, which chooses the styles and leaves the layout to libyaml.

use libyaml_safer::{Emitter, Encoding, Event, MappingStyle, ScalarStyle, SequenceStyle};
use minijinja::Value;
use minijinja::value::ValueKind;

use super::budget::{Result, charge, descend, failure};
use super::repr::{as_float, float};
use super::values::{defined, entries, is_dict, is_list, items};
use super::yaml_load::resolve;

pub(crate) struct YamlStyle {
    pub indent: i32,
    pub width: i32,
    /// Without it, only collections of scalars go in brackets.
    pub flow: Option<bool>,
    pub sort_keys: bool,
    pub explicit_start: bool,
    pub explicit_end: bool,
}

pub(crate) fn to_yaml(value: &Value, style: &YamlStyle) -> Result<String> {
    let mut events = vec![Event::stream_start(Encoding::Utf8), Event::document_start(None, &[], !style.explicit_start)];
    style.add(&mut events, value, 0)?;
    events.extend([Event::document_end(!style.explicit_end), Event::stream_end()]);
    let mut out = Vec::new();
    let mut emitter = Emitter::new();
    emitter.set_output_string(&mut out);
    emitter.set_unicode(true);
    emitter.set_indent(style.indent);
    emitter.set_width(style.width);
    events.into_iter().try_for_each(|event| emitter.emit(event)).and_then(|()| emitter.flush()).map_err(failure)?;
    drop(emitter);
    String::from_utf8(out).map_err(failure)
}

impl YamlStyle {
    fn add(&self, events: &mut Vec<Event>, value: &Value, depth: usize) -> Result<()> {
        // Each word of a string may get a line of its own, with the indentation of this depth.
        charge(40 + depth + value.as_str().map_or(0, str::len) * (1 + depth / 2))?;
        let members = if is_dict(defined(value)?) {
            let mut entries = entries(value)?;
            if self.sort_keys {
                entries.sort_keys();
            }
            entries.into_iter().flat_map(<[Value; 2]>::from).collect()
        } else if is_list(value) {
            items(value)?
        } else {
            events.push(scalar(value));
            return Ok(());
        };
        let flow = self.flow.unwrap_or_else(|| !members.iter().any(|member| is_dict(member) || is_list(member)));
        events.push(match is_dict(value) {
            true => Event::mapping_start(None, None, true, if flow { MappingStyle::Flow } else { MappingStyle::Block }),
            false => {
                Event::sequence_start(None, None, true, if flow { SequenceStyle::Flow } else { SequenceStyle::Block })
            }
        });
        members.iter().try_for_each(|member| descend(|| self.add(events, member, depth + 1)))?;
        events.push(if is_dict(value) { Event::mapping_end() } else { Event::sequence_end() });
        Ok(())
    }
}

fn scalar(value: &Value) -> Event {
    if let Some(text) = value.as_str() {
        let reads_back = resolve(text).is_none() && !matches!(text, "<<" | "=") && !is_timestamp(text);
        return Event::scalar(None, None, text, reads_back, true, ScalarStyle::Plain);
    }
    let text = match (value.kind(), as_float(value).map(float)) {
        (_, Some(number)) if number.ends_with(['f', 'n']) => number.replace("inf", ".inf").replace("nan", ".nan"),
        (_, Some(number)) if !number.contains('.') => number.replace('e', ".0e"),
        (_, Some(number)) => number,
        (ValueKind::None, _) => "null".into(),
        _ => value.to_string().to_lowercase(),
    };
    Event::scalar(None, None, &text, true, false, ScalarStyle::Plain)
}

fn is_timestamp(text: &str) -> bool {
    let shape: String = text.chars().take(19).map(|c| if c.is_ascii_digit() { '0' } else { c }).collect();
    let is_zone = |rest: &str| rest.chars().all(|c| c.is_ascii_digit() || ".Z+-: ".contains(c));
    shape == "0000-00-00"
        || ["0000-00-00T00:00:00", "0000-00-00t00:00:00", "0000-00-00 00:00:00"].contains(&&*shape)
            && is_zone(&text[19..])
}
