use std::path::{Path, PathBuf};

use rutter_files::{Files, native};

use crate::url;

/// Fetches what lies below one URL from another place. The first is a chart repository or a registry; the second may
/// also be a folder.
#[derive(Clone, Debug)]
pub struct Mirror {
    from: String,
    to: String,
    /// The absolute folder, if `to` stands for one.
    folder: Option<PathBuf>,
    /// The view of whoever named the mirror.
    files: Files,
}

const EXPECTED: &str =
    "expected FROM=TO, where FROM starts with https://, http:// or oci://, and TO does too or is a folder";

impl Mirror {
    pub fn new(from: &str, to: &str, files: &Files) -> Result<Mirror, String> {
        let is_remote = |side: &str| url::is_http(side) || url::is_oci(side);
        let from = from.trim().trim_end_matches('/').to_owned();
        let to = to.trim();
        let path = to.strip_prefix("file://").unwrap_or(to);
        if !is_remote(&from) {
            Err(EXPECTED.into())
        } else if is_remote(to) {
            Ok(Mirror { from, to: to.trim_end_matches('/').to_owned(), folder: None, files: files.clone() })
        } else if files.is_folder(path.as_ref()) {
            let folder = files.entry(path.as_ref()).map_err(|error| format!("{path}: {error}"))?.resolved().to_owned();
            let to =
                format!("{}{}", url::FOLDER_SCHEME, url::escape(&url::escape_file_name(&native::slashed(&folder))));
            Ok(Mirror { from, to, folder: Some(folder), files: files.clone() })
        } else {
            Err(format!("there is no folder {path}; {EXPECTED}"))
        }
    }
}

/// Where a mirror has this URL. The longest `FROM` wins, and a URL that is in its mirror already stays there.
pub(crate) fn redirect(mirrors: &[Mirror], url: &str) -> Option<String> {
    let below = |prefix: &str| rest_below(url, prefix);
    let Mirror { from, to, .. } = mirror_of(mirrors, url)?;
    if to.len() >= from.len() && below(to).is_some() { None } else { Some(format!("{to}{}", below(from)?)) }
}

/// Whether a repository's file, and not the user, has chosen where this URL is fetched from.
pub(crate) fn is_chosen_by_file(mirrors: &[Mirror], url: &str) -> bool {
    mirror_of(mirrors, url).is_some_and(|mirror| mirror.files.is_confined())
}

fn mirror_of<'a>(mirrors: &'a [Mirror], url: &str) -> Option<&'a Mirror> {
    mirrors.iter().filter(|mirror| rest_below(url, &mirror.from).is_some()).max_by_key(|mirror| mirror.from.len())
}

/// The folder of the mirror that a URL lies in, the view of it, and the rest of the URL. No other folder is ever read for a URL.
pub(crate) fn split_folder<'a>(mirrors: &'a [Mirror], url: &'a str) -> Option<(&'a Path, Files, &'a str)> {
    let candidates =
        mirrors.iter().filter_map(|mirror| Some((mirror, mirror.folder.as_deref()?, rest_below(url, &mirror.to)?)));
    let (mirror, folder, rest) = candidates.min_by_key(|(.., rest)| rest.len())?;
    Some((folder, mirror.files.within(folder), rest))
}

/// The mirrors that are folders, each with the view of it.
pub(crate) fn folders(mirrors: &[Mirror]) -> impl Iterator<Item = (&Path, Files)> {
    mirrors.iter().filter_map(|mirror| mirror.folder.as_deref().map(|folder| (folder, mirror.files.within(folder))))
}

fn rest_below<'a>(url: &'a str, prefix: &str) -> Option<&'a str> {
    url.strip_prefix(prefix).filter(|rest| rest.is_empty() || rest.starts_with('/'))
}

#[cfg(test)]
mod tests {
    #[test]
    fn redirects_whole_path_segments_once() {
        let rules =
            ["https://a.test=https://in.test/a", "https://a.test/b/=oci://in.test", "oci://r.test=oci://r.test/copy"];
        let mirrors = rules
            .map(|rule| rule.split_once('=').unwrap())
            .map(|(from, to)| super::Mirror::new(from, to, &Default::default()).unwrap());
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
