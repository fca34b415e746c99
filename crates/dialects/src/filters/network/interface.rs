use std::fmt;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

/// What IANA lists as not reachable from everywhere, and the parts of that which are.
const PRIVATE: &[&str] = &[
    "0.0.0.0/8",
    "10.0.0.0/8",
    "100.64.0.0/10",
    "127.0.0.0/8",
    "169.254.0.0/16",
    "172.16.0.0/12",
    "192.0.0.0/24",
    "192.0.2.0/24",
    "192.168.0.0/16",
    "198.18.0.0/15",
    "198.51.100.0/24",
    "203.0.113.0/24",
    "240.0.0.0/4",
    "::/127",
    "::ffff:0:0/96",
    "64:ff9b:1::/48",
    "100::/64",
    "2001::/23",
    "2001:db8::/32",
    "2002::/16",
    "fc00::/7",
    "fe80::/10",
];
const NOT_PRIVATE: &[&str] = &[
    "192.0.0.9",
    "192.0.0.10",
    "2001:1::1",
    "2001:1::2",
    "2001:3::/32",
    "2001:4:112::/48",
    "2001:20::/28",
    "2001:30::/28",
];

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Family {
    V4,
    V6,
}

/// An address with the length of its network's prefix, such as `10.0.0.5/24`. Addresses are numbers here, so that both
/// families share their arithmetic.
#[derive(Clone, Copy)]
pub(super) struct Interface {
    pub family: Family,
    pub address: u128,
    pub prefix: u32,
    /// Whether it was written with a prefix. Without one, the network is the address alone.
    pub has_prefix: bool,
}

impl Family {
    pub fn bits(self) -> u32 {
        match self {
            Family::V4 => 32,
            Family::V6 => 128,
        }
    }

    pub fn last_address(self) -> u128 {
        u128::MAX >> (128 - self.bits())
    }

    pub fn show(self, address: u128) -> String {
        match self {
            Family::V4 => Ipv4Addr::from_bits(address as u32).to_string(),
            // The C library writes the old IPv4-compatible addresses with dots.
            Family::V6 if (1 << 16..1 << 32).contains(&address) => format!("::{}", Family::V4.show(address)),
            Family::V6 => Ipv6Addr::from_bits(address).to_string(),
        }
    }
}

impl Interface {
    /// An address, or its number, with a prefix or a mask or neither. A number is of the first family that it fits.
    pub fn parse(text: &str) -> Option<Interface> {
        let (address, suffix) = text.split_once('/').map_or((text, None), |(address, suffix)| (address, Some(suffix)));
        let (family, address) = match address.parse() {
            Ok(IpAddr::V4(address)) => (Family::V4, address.to_bits().into()),
            Ok(IpAddr::V6(address)) => (Family::V6, address.to_bits()),
            Err(_) => {
                let number = parse_digits(address)?;
                let fits_v4 = number <= Family::V4.last_address() && suffix.and_then(parse_digits).unwrap_or(0) <= 32;
                (if fits_v4 { Family::V4 } else { Family::V6 }, number)
            }
        };
        let prefix = match suffix {
            Some(suffix) => parse_prefix(suffix, family)?,
            None => family.bits(),
        };
        Some(Interface { family, address, prefix, has_prefix: suffix.is_some() })
    }

    /// The bits that tell the network's addresses apart. As a number, it is one less than how many there are.
    pub fn host_mask(self) -> u128 {
        self.family.last_address().checked_shr(self.prefix).unwrap_or(0)
    }

    pub fn net_mask(self) -> u128 {
        self.family.last_address() ^ self.host_mask()
    }

    pub fn first(self) -> u128 {
        self.address & self.net_mask()
    }

    pub fn last(self) -> u128 {
        self.address | self.host_mask()
    }

    pub fn is_single(self) -> bool {
        self.host_mask() == 0
    }

    /// Whether it names a network, and no address in one.
    pub fn is_network(self) -> bool {
        !self.is_single() && self.address == self.first()
    }

    /// A network of one or two addresses has none for broadcasts.
    pub fn has_broadcast(self) -> bool {
        self.host_mask() > 1
    }

    /// The first and the last address that a host can have.
    pub fn usable(self) -> Option<(u128, u128)> {
        let reserved = u128::from(self.has_broadcast());
        (!self.is_single()).then(|| (self.first() + reserved, self.last() - reserved))
    }

    pub fn with_address(self, address: u128) -> Interface {
        Interface { address, ..self }
    }

    pub fn network(self) -> Interface {
        self.with_address(self.first())
    }

    /// The network's address at a position, which counts from the end if it is negative.
    pub fn nth(self, position: i128) -> Option<u128> {
        let address = match u128::try_from(position) {
            Ok(position) => self.first().checked_add(position)?,
            Err(_) => self.last().checked_add_signed(position + 1)?,
        };
        (self.first()..=self.last()).contains(&address).then_some(address)
    }

    pub fn contains(self, other: Interface) -> bool {
        self.family == other.family && self.first() <= other.first() && other.last() <= self.last()
    }

    pub fn is_in(self, networks: &[&str]) -> bool {
        let alone = Interface { prefix: self.family.bits(), ..self };
        networks.iter().filter_map(|network| Interface::parse(network)).any(|network| network.contains(alone))
    }

    pub fn is_private(self) -> bool {
        self.is_in(PRIVATE) && !self.is_in(NOT_PRIVATE)
    }

    pub fn is_multicast(self) -> bool {
        self.is_in(&["224.0.0.0/4", "ff00::/8"])
    }

    pub fn is_mask(self) -> bool {
        prefix_of_mask(self.address, self.family).is_some()
    }
}

impl fmt::Display for Interface {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.family.show(self.address), self.prefix)
    }
}

pub(super) fn parse_digits(text: &str) -> Option<u128> {
    text.parse().ok().filter(|_| !text.starts_with('+'))
}

fn parse_prefix(suffix: &str, family: Family) -> Option<u32> {
    match parse_digits(suffix) {
        Some(length) => u32::try_from(length).ok().filter(|&length| length <= family.bits()),
        None => match (suffix.parse().ok()?, family) {
            (IpAddr::V4(mask), Family::V4) => prefix_of_mask(mask.to_bits().into(), family),
            (IpAddr::V6(mask), Family::V6) => prefix_of_mask(mask.to_bits(), family),
            _ => None,
        },
    }
}

/// The prefix that `255.255.255.0` stands for, or `0.0.0.255`.
fn prefix_of_mask(mask: u128, family: Family) -> Option<u32> {
    let is_low_bits = |bits: &u128| bits & bits.wrapping_add(1) == 0;
    let host_mask = [mask ^ family.last_address(), mask].into_iter().find(is_low_bits)?;
    Some(family.bits() - host_mask.count_ones())
}
