//! What `ipaddr` can be asked. An answer that does not apply is `None`, except where Ansible has `False`.

use minijinja::Value;

use super::interface::{Family, Interface};
use crate::python::{Result, failure};

/// `written` is the input as it stands, which a query that only sorts addresses gives back.
pub(super) fn answer(interface: Interface, written: &str, query: &str) -> Result {
    if let Some(passes) = sieve(interface, query) {
        return Ok(passes.then_some(written).into());
    }
    if let Some(text) = spelling(interface, written, query).or_else(|| part(interface, query)) {
        return Ok(text);
    }
    if let Some(address) = usable(interface, query) {
        return if interface.has_prefix { address } else { Err(failure("Not a network address")) };
    }
    if let Ok(position) = query.parse() {
        return Ok(match interface.nth(position) {
            _ if interface.is_single() => shortest(interface).into(),
            Some(address) => interface.with_address(address).to_string().into(),
            None => false.into(),
        });
    }
    match Interface::parse(query) {
        Some(network) => Ok(network.contains(interface).then_some(written).into()),
        None => Err(failure(format!("ipaddr: unknown filter type: {query}"))),
    }
}

fn shortest(interface: Interface) -> String {
    if interface.has_prefix { interface.to_string() } else { interface.family.show(interface.address) }
}

/// Whether the address is of the kind that the query names.
fn sieve(interface: Interface, query: &str) -> Option<bool> {
    Some(match query {
        "private" => interface.is_private(),
        "public" => !interface.is_private() && !interface.is_multicast() && !interface.is_mask(),
        "multicast" => interface.is_multicast(),
        "unicast" => !interface.is_multicast(),
        "loopback" | "lo" => interface.is_in(&["127.0.0.0/8", "::1"]),
        "link-local" => interface.is_in(&["169.254.0.0/16", "fe80::/10"]),
        _ => return None,
    })
}

/// The same address, written in another way.
fn spelling(interface: Interface, written: &str, query: &str) -> Option<Value> {
    let Interface { family, address, prefix, has_prefix } = interface;
    let shown = family.show(address);
    let is_host = !interface.is_network() || !interface.has_broadcast();
    let suffix = if has_prefix { format!("/{prefix}") } else { String::new() };
    Some(match (query, family) {
        ("", _) => shortest(interface).into(),
        ("cidr", _) => interface.to_string().into(),
        ("address" | "ip", _) => (is_host || family == Family::V6).then_some(shown).into(),
        ("host", _) => is_host.then(|| interface.to_string()).into(),
        ("ip/prefix", _) => (is_host && !interface.is_single()).then(|| interface.to_string()).into(),
        ("ip_netmask", _) => {
            (is_host && !interface.is_single()).then(|| format!("{shown} {}", family.show(interface.net_mask()))).into()
        }
        ("address/prefix" | "host/prefix" | "hostnet" | "gateway" | "gw" | "router", _) => {
            let is_reserved = interface.has_broadcast() && [interface.first(), interface.last()].contains(&address);
            if is_reserved { false.into() } else { interface.to_string().into() }
        }
        ("int", _) if has_prefix => format!("{address}{suffix}").into(),
        ("int", _) => address.into(),
        ("wrap", Family::V6) => format!("[{shown}]{suffix}").into(),
        ("wrap" | "ipv4" | "v4", Family::V4) | ("ipv6" | "v6", Family::V6) => written.into(),
        ("ipv6" | "v6", Family::V4) => {
            Interface { family: Family::V6, address: 0xffff << 32 | address, prefix: prefix + 96, has_prefix }
                .to_string()
                .into()
        }
        ("ipv4" | "v4", Family::V6) if matches!(address >> 32, 0 | 0xffff) && prefix >= 96 => {
            Interface { family: Family::V4, address: address & 0xffff_ffff, prefix: prefix - 96, has_prefix }
                .to_string()
                .into()
        }
        ("ipv4" | "v4", Family::V6) => false.into(),
        ("revdns", Family::V4) => format!("{}.in-addr.arpa.", family.show((address as u32).swap_bytes().into())).into(),
        ("revdns", Family::V6) => {
            let digits: String = format!("{address:032x}").chars().rev().flat_map(|digit| [digit, '.']).collect();
            format!("{digits}ip6.arpa.").into()
        }
        _ => return None,
    })
}

/// Something about the network that the address is in.
fn part(interface: Interface, query: &str) -> Option<Value> {
    let show = |address| interface.family.show(address);
    Some(match query {
        "bool" => true.into(),
        "version" => (if interface.family == Family::V4 { 4 } else { 6 }).into(),
        "type" => (if interface.is_network() { "network" } else { "address" }).into(),
        "prefix" => interface.prefix.into(),
        "net" => interface.is_network().then(|| interface.to_string()).into(),
        "subnet" | "network/prefix" => interface.network().to_string().into(),
        "network" | "network_id" => show(interface.first()).into(),
        "broadcast" => interface.has_broadcast().then(|| show(interface.last())).into(),
        "netmask" => show(interface.net_mask()).into(),
        "hostmask" | "wildcard" => show(interface.host_mask()).into(),
        "network_netmask" => format!("{} {}", show(interface.first()), show(interface.net_mask())).into(),
        "network_wildcard" => format!("{} {}", show(interface.first()), show(interface.host_mask())).into(),
        // All of IPv6 is one more than minijinja's largest number.
        "size" => interface
            .host_mask()
            .checked_add(1)
            .map_or_else(|| failure("the size needs more than 128 bits").into(), Value::from),
        "size_usable" => interface.usable().map_or(0, |(first, last)| last - first + 1).into(),
        _ => return None,
    })
}

/// The addresses that other hosts can have.
fn usable(interface: Interface, query: &str) -> Option<Result> {
    let show = |address| interface.family.show(address);
    let range = interface.usable();
    let found = match query {
        "first_usable" => range.map(|(first, _)| show(first)),
        "last_usable" => range.map(|(_, last)| show(last)),
        "range_usable" => range.map(|(first, last)| format!("{}-{}", show(first), show(last))),
        "next_usable" => usable_at(interface, 1),
        "previous_usable" => usable_at(interface, -1),
        "peer" => match range {
            Some((first, last)) if last - first == 1 && interface.address == first => Some(show(last)),
            Some((first, last)) if last - first == 1 && interface.address == last => Some(show(first)),
            _ => return Some(Err(failure(format!("{interface} is no host of a point-to-point network")))),
        },
        _ => return None,
    };
    Some(Ok(found.into()))
}

/// The address at a distance from this one, if a host can have it.
pub(super) fn usable_at(interface: Interface, distance: i128) -> Option<String> {
    let (first, last) = interface.usable()?;
    let address = interface.address.checked_add_signed(distance)?;
    (first..=last).contains(&address).then(|| interface.family.show(address))
}
