//! Sends an `http://` request to a proxy with its whole URL, as Go does. ureq would ask for a tunnel, which most
//! proxies grant only to port 443.

use std::io::Write;

use ureq::unversioned::transport::{self, Buffers, ConnectionDetails, NextTimeout, Transport, TransportAdapter};
use ureq::{Proxy, ProxyProtocol};

pub(super) fn applies(proxy: &Proxy, is_secure: bool) -> bool {
    !is_secure && matches!(proxy.protocol(), ProxyProtocol::Http | ProxyProtocol::Https)
}

/// The value of `Proxy-Authorization`.
pub(super) fn authorization(proxy: &Proxy) -> Option<String> {
    Some(super::basic(proxy.username()?, proxy.password().unwrap_or_default()))
}

#[derive(Debug)]
pub(super) struct Connector;

impl transport::Connector for Connector {
    type Out = Forwarded;

    fn connect(&self, details: &ConnectionDetails, _: Option<()>) -> Result<Option<Forwarded>, ureq::Error> {
        let Some(proxy) = details.config.proxy().filter(|proxy| applies(proxy, details.needs_tls())) else {
            return Ok(None);
        };
        let to_proxy = ConnectionDetails {
            uri: proxy.uri(),
            addrs: details.resolver.resolve(proxy.uri(), details.config, details.timeout)?,
            config: &ureq::config::Config::builder().proxy(None).build(),
            current_time: details.current_time.clone(),
            run_connector: details.run_connector.clone(),
            register_shutdown: details.register_shutdown.clone(),
            ..*details
        };
        let stream = TransportAdapter::new((details.run_connector)(&to_proxy)?, details.current_time.clone());
        let origin = details.uri.authority().map(|authority| format!("http://{authority}"));
        Ok(Some(Forwarded { stream, origin }))
    }
}

/// A connection to the proxy, for one request.
pub(super) struct Forwarded {
    stream: TransportAdapter,
    /// What goes before the path in the request's first line, until that is sent.
    origin: Option<String>,
}

impl Transport for Forwarded {
    fn buffers(&mut self) -> &mut dyn Buffers {
        self.stream.get_mut().buffers()
    }

    fn transmit_output(&mut self, amount: usize, timeout: NextTimeout) -> Result<(), ureq::Error> {
        let Some(origin) = self.origin.take() else { return self.stream.get_mut().transmit_output(amount, timeout) };
        let head = &self.buffers().output()[..amount];
        let path_start = head.iter().position(|&byte| byte == b'/').unwrap_or(0);
        let head = [&head[..path_start], origin.as_bytes(), &head[path_start..]].concat();
        self.stream.set_timeout(timeout);
        Ok(self.stream.write_all(&head)?)
    }

    fn await_input(&mut self, timeout: NextTimeout) -> Result<bool, ureq::Error> {
        self.stream.get_mut().await_input(timeout)
    }

    /// The connection is never used again, since only the start of a connection is known to be the start of a request.
    fn is_open(&mut self) -> bool {
        false
    }
}

impl std::fmt::Debug for Forwarded {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("Forwarded")
    }
}
