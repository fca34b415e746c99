//! `ipaddr` and its relatives, from the collection `ansible.utils`. For input that is no address, most give `False`.

mod interface;
mod query;

use minijinja::Value;

use super::table::Filter;
use crate::python::{self, Arguments, List, Result, failure, text};
use interface::{Family, Interface, parse_digits};

const STEPS_PER_ADDRESS: usize = 100;

pub(super) const FILTERS: &[(&str, Filter)] = &[
    ("ipaddr", |input, arguments| ipaddr(input, &arguments.text(0, "query", "")?, None)),
    ("ipv4", |input, arguments| ipaddr(input, &arguments.text(0, "query", "")?, Some(Family::V4))),
    ("ipv6", |input, arguments| ipaddr(input, &arguments.text(0, "query", "")?, Some(Family::V6))),
    ("ipwrap", |input, _| wrap(input)),
    ("ipmath", add),
    ("ipsubnet", subnet),
    ("nthhost", |input, arguments| {
        let position = integer(arguments.required(0, "query")?)?;
        let host = parse(input)?.and_then(|interface| Some(interface.family.show(interface.nth(position)?)));
        Ok(or_false(host))
    }),
    ("next_nth_usable", |input, arguments| usable_at(input, integer(arguments.required(0, "offset")?)?)),
    ("previous_nth_usable", |input, arguments| {
        usable_at(input, integer(arguments.required(0, "offset")?)?.saturating_neg())
    }),
    ("network_in_network", |input, arguments| {
        Ok(required(input)?.contains(required(arguments.required(0, "test")?)?).into())
    }),
    ("network_in_usable", |input, arguments| {
        let outer = required(input)?;
        let inner = required(arguments.required(0, "test")?)?;
        let (first, last) = outer.usable().unwrap_or((outer.address, outer.address));
        Ok((outer.contains(inner) && first <= inner.first() && inner.last() <= last).into())
    }),
];

fn parse(input: &Value) -> Result<Option<Interface>> {
    python::charge(STEPS_PER_ADDRESS)?;
    Ok(if python::defined(input)?.is_true() { Interface::parse(&text(input)?) } else { None })
}

fn required(input: &Value) -> Result<Interface> {
    match parse(input)? {
        Some(interface) => Ok(interface),
        None => Err(failure(format!("{} is no IP address or network", text(input)?))),
    }
}

/// A number, which may be written as a string.
fn integer(value: &Value) -> Result<i128> {
    let written = text(value)?;
    written.parse().map_err(|_| failure(format!("{written} is not an integer")))
}

fn or_false(found: Option<String>) -> Value {
    found.map_or(false.into(), Value::from)
}

/// Of a list, it keeps the answers that are true.
fn ipaddr(input: &Value, query: &str, family: Option<Family>) -> Result {
    if python::is_list(input) {
        let items = python::items(input)?;
        let mut answers =
            items.iter().map(|item| python::descend(|| ipaddr(item, query, family))).collect::<Result<Vec<_>>>()?;
        answers.retain(Value::is_true);
        return Ok(List::value(answers));
    }
    let Some(mut interface) = parse(input)? else { return Ok(false.into()) };
    let mut written = text(input)?;
    if !written.contains(['.', ':']) {
        // The address is written as a number.
        if family == Some(Family::V6) && !interface.has_prefix {
            interface = Interface { family: Family::V6, prefix: Family::V6.bits(), ..interface };
        }
        written = interface.to_string();
    }
    if family.is_some_and(|family| family != interface.family) {
        return Ok(false.into());
    }
    query::answer(interface, &written, query)
}

/// Puts IPv6 addresses in brackets, and leaves all else as it is.
fn wrap(input: &Value) -> Result {
    let wrapped_or = |address: &Value, original: &Value| {
        let wrapped = ipaddr(address, "wrap", None)?;
        Ok(if wrapped.is_true() { wrapped } else { original.clone() })
    };
    if python::is_list(input) {
        return python::items(input)?
            .iter()
            .map(|item| wrapped_or(item, item))
            .collect::<Result<Vec<_>>>()
            .map(List::value);
    }
    // Only an address that stands alone gets its usual spelling first.
    wrapped_or(&ipaddr(input, "", None)?, input)
}

fn add(input: &Value, arguments: &Arguments) -> Result {
    let Interface { family, address, .. } = required(input)?;
    let sum = address.checked_add_signed(integer(arguments.required(0, "amount")?)?);
    let sum = sum.filter(|&sum| sum <= family.last_address()).ok_or_else(|| failure("the result is no IP address"))?;
    Ok(family.show(sum).into())
}

fn usable_at(input: &Value, distance: i128) -> Result {
    Ok(parse(input)?.map_or(false.into(), |interface| query::usable_at(interface, distance).into()))
}

/// With a prefix it counts or picks the smaller networks in a network, or the larger ones around an address. With a
/// network it tells which of that network's parts the input is, from 1.
fn subnet(input: &Value, arguments: &Arguments) -> Result {
    let Some(network) = parse(input)?.map(Interface::network) else { return Ok(false.into()) };
    let query = arguments.text(0, "query", "")?;
    if query.is_empty() {
        return Ok(network.to_string().into());
    }
    let bits = network.family.bits();
    let position_in =
        |outer: Interface| (network.first() - outer.first()).checked_shr(bits - network.prefix).unwrap_or(0);
    let Some(prefix) = parse_digits(&query) else {
        let outer = required(&query.into())?;
        if !outer.contains(network) {
            return Err(failure(format!("{network} is not in the subnet {}", outer.network())));
        }
        return Ok(position_in(outer).saturating_add(1).to_string().into());
    };
    let Some(prefix) = u32::try_from(prefix).ok().filter(|&prefix| prefix <= bits) else { return Ok(false.into()) };
    let index = arguments.get(1, "index").filter(|index| !index.is_none()).map(integer).transpose()?;
    let with_prefix = |prefix| Interface { prefix, ..network }.network();
    if network.is_single() {
        let around: Vec<_> = (prefix..bits).map(with_prefix).collect();
        let index = index.unwrap_or(0);
        let index = if index < 0 { index + around.len() as i128 } else { index };
        return Ok(or_false(usize::try_from(index).ok().and_then(|index| around.get(index)).map(Interface::to_string)));
    }
    let count = prefix.checked_sub(network.prefix).and_then(|more_bits| 1u128.checked_shl(more_bits));
    let count = count.ok_or_else(|| failure(format!("Requested subnet size of {prefix} is invalid")))?;
    let Some(index) = index else { return Ok(count.to_string().into()) };
    let position = if index < 0 { count.checked_add_signed(index) } else { Some(index.unsigned_abs()) };
    let start = position
        .filter(|&position| position < count)
        .map(|position| network.first() + position.checked_shl(bits - prefix).unwrap_or(0));
    Ok(or_false(start.map(|start| with_prefix(prefix).with_address(start).to_string())))
}
