use std::net::IpAddr;

use crate::Error;
use crate::url::{self, Origin};

/// `HTTP_PROXY`, `HTTPS_PROXY` and `NO_PROXY`, with the meaning that Go gives them.
#[derive(Clone, Debug, Default)]
pub struct Proxies {
    pub http: String,
    pub https: String,
    pub except: String,
}

impl Proxies {
    pub(super) fn to_reach(&self, origin: &Origin) -> Result<Option<ureq::Proxy>, Error> {
        let address = if origin.is_secure { &self.https } else { &self.http };
        let is_exempt = |rule: &str| exempts(&rule.trim().to_ascii_lowercase(), origin);
        if address.is_empty() || origin.is_loopback() || self.except.split(',').any(is_exempt) {
            return Ok(None);
        }
        let failed = |error| Error::invalid(format!("invalid proxy address {}: {error}", url::shown(address)));
        // Go leaves names to a SOCKS proxy, which may be the only one that knows them.
        let address = address.strip_prefix("socks5://").map_or(address.clone(), |rest| format!("socks5h://{rest}"));
        ureq::Proxy::new(&address).map(Some).map_err(failed)
    }
}

fn exempts(rule: &str, origin: &Origin) -> bool {
    if let Some((network, bits)) = rule.split_once('/') {
        return is_in_network(&origin.host, network, bits) == Some(true);
    }
    let name = rule.strip_suffix(&format!(":{}", origin.port)).unwrap_or(rule).trim_matches(['[', ']']);
    match name.strip_prefix("*.").or(name.strip_prefix('.')) {
        Some(domain) => origin.host.ends_with(&format!(".{domain}")),
        None => name == "*" || name == origin.host || origin.host.ends_with(&format!(".{name}")),
    }
}

fn is_in_network(host: &str, network: &str, bits: &str) -> Option<bool> {
    let common_bits = match (host.parse().ok()?, network.parse().ok()?) {
        (IpAddr::V4(host), IpAddr::V4(network)) => (host.to_bits() ^ network.to_bits()).leading_zeros(),
        (IpAddr::V6(host), IpAddr::V6(network)) => (host.to_bits() ^ network.to_bits()).leading_zeros(),
        _ => return None,
    };
    Some(common_bits >= bits.parse().ok()?)
}

#[cfg(test)]
mod tests {
    #[test]
    fn reads_exceptions_as_go_does() {
        for (rule, url, expected) in [
            ("a.test", "https://b.a.test", true),
            ("a.test", "https://ba.test", false),
            (".a.test", "https://a.test", false),
            ("*.a.test", "https://b.a.test", true),
            ("a.test:443", "https://a.test", true),
            ("a.test:443", "http://a.test", false),
            ("192.0.2.0/25", "http://192.0.2.127", true),
            ("192.0.2.0/25", "http://192.0.2.128", false),
            ("*", "http://a.test", true),
            ("", "http://a.test", false),
        ] {
            assert_eq!(super::exempts(rule, &super::Origin::of(url).unwrap()), expected, "{rule} {url}");
        }
    }
}
