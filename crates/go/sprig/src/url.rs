//! `urlParse` and `urlJoin`, by the rules of Go's `net/url`. Nothing here touches the network.

use rutter_template::{Functions, Runtime};
use rutter_value::url::Url;
use rutter_value::{Map, Text, Value, limits};

use crate::environment::Environment;
use crate::error::{NIL_POINTER, Result};

pub(crate) fn register(functions: &mut Functions) {
    // Helm resolves no names unless it is told to.
    functions.add("getHostByName", |_: Text| Text::EMPTY).add("urlJoin", url_join).add("urlParse", url_parse);
}

fn url_parse(runtime: &mut Runtime, text: Text) -> Result<Map> {
    limits::charge(100 + text.len() * 2)?;
    let rules = runtime.state::<Environment>().url_rules;
    let url = Url::parse(&text, rules).map_err(|cause| format!("unable to parse url: {cause}"))?;
    let parts = [
        ("hostname", url.host_name().to_vec()),
        ("scheme", url.scheme),
        ("opaque", url.opaque),
        ("userinfo", url.userinfo.unwrap_or_default()),
        ("host", url.host),
        ("path", url.path),
        ("query", url.query),
        ("fragment", url.fragment),
    ];
    Ok(parts.into_iter().map(|(key, part)| (key, Text::from(part))).collect())
}

fn url_join(runtime: &mut Runtime, parts: Map) -> Result<Text> {
    let part = |key: &str| -> Result<Vec<u8>> {
        match parts.get(key) {
            None => Ok(Vec::new()),
            Some(Value::Str(text)) => {
                limits::charge(20 + text.len() * 2)?;
                Ok(text.to_vec())
            }
            Some(Value::Nil) => Err(NIL_POINTER.into()),
            Some(other) => {
                let kind = other.kind().name();
                Err(format!("unable to parse {key} key, must be of type string, but {kind} found").into())
            }
        }
    };
    let mut url = Url {
        scheme: part("scheme")?,
        host: part("host")?,
        path: part("path")?,
        query: part("query")?,
        opaque: part("opaque")?,
        fragment: part("fragment")?,
        userinfo: None,
    };
    let userinfo = part("userinfo")?;
    if !userinfo.is_empty() {
        let rules = runtime.state::<Environment>().url_rules;
        let sample = Url::parse(&[b"proto://", &userinfo[..], b"@host"].concat(), rules);
        url.userinfo = sample.map_err(|cause| format!("unable to parse userinfo in dict: {cause}"))?.userinfo;
    }
    let text = url.to_bytes();
    limits::string_fits(text.len())?;
    Ok(text.into())
}
