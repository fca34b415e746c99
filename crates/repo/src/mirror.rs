use crate::url;

/// Fetches what lies below one URL from below another. Either may be a chart repository or a registry.
#[derive(Clone, Debug)]
pub struct Mirror {
    from: String,
    to: String,
}

const EXPECTED: &str = "expected FROM=TO, where both start with https://, http:// or oci://";

impl Mirror {
    pub fn new(from: &str, to: &str) -> Result<Mirror, String> {
        let [from, to] = [from, to].map(|side| side.trim().trim_end_matches('/'));
        if [from, to].iter().all(|side| url::is_http(side) || url::is_oci(side)) {
            Ok(Mirror { from: from.to_owned(), to: to.to_owned() })
        } else {
            Err(EXPECTED.into())
        }
    }
}

impl std::str::FromStr for Mirror {
    type Err = String;

    fn from_str(rule: &str) -> Result<Mirror, String> {
        let (from, to) = rule.split_once('=').ok_or(EXPECTED)?;
        Mirror::new(from, to)
    }
}

/// Where a mirror has this URL. The longest `FROM` wins, and a URL that is in its mirror already stays there.
pub(crate) fn redirect(mirrors: &[Mirror], url: &str) -> Option<String> {
    let below = |prefix: &str| url.strip_prefix(prefix).filter(|rest| rest.is_empty() || rest.starts_with('/'));
    let Mirror { from, to } =
        mirrors.iter().filter(|mirror| below(&mirror.from).is_some()).max_by_key(|mirror| mirror.from.len())?;
    if to.len() >= from.len() && below(to).is_some() { None } else { Some(format!("{to}{}", below(from)?)) }
}

#[cfg(test)]
mod tests {
    #[test]
    fn redirects_whole_path_segments_once() {
        let rules =
            ["https://a.test=https://in.test/a", "https://a.test/b/=oci://in.test", "oci://r.test=oci://r.test/copy"];
        let mirrors = rules.map(|rule| rule.parse().unwrap());
        for (url, expected) in [
            ("https://a.test", Some("https://in.test/a")),
            ("https://a.test/b/c", Some("oci://in.test/c")),
            ("https://a.test/bc", Some("https://in.test/a/bc")),
            ("https://a.testing", None),
            ("oci://r.test/web", Some("oci://r.test/copy/web")),
            ("oci://r.test/copy/web", None),
        ] {
            assert_eq!(super::redirect(&mirrors, url).as_deref(), expected, "{url}");
        }
    }
}
