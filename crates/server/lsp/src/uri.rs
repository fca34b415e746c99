//! `file:` URIs.

use std::path::{Path, PathBuf};

use lsp_types::Uri;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};

const ESCAPED: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'/').remove(b'-').remove(b'.').remove(b'_').remove(b'~').remove(b':');

/// `None` for anything but a file on this machine.
pub(crate) fn to_path(uri: &str) -> Option<PathBuf> {
    let rest = uri.strip_prefix("file://")?;
    let path = percent_decode_str(rest.strip_prefix("localhost").unwrap_or(rest)).decode_utf8().ok()?;
    let below_root = path.strip_prefix('/')?;
    Some(PathBuf::from(if cfg!(windows) { below_root } else { &path }))
}

pub(crate) fn of_path(path: &Path) -> Uri {
    let path = rutter_files::native::slashed(path);
    let path = path.strip_prefix("//?/").unwrap_or(&path);
    Uri(format!("file:///{}", utf8_percent_encode(path.trim_start_matches('/'), ESCAPED)))
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn a_path_survives_its_uri() {
        let path = Path::new("/a b/é#%.yaml");
        assert_eq!(of_path(path).0, "file:///a%20b/%C3%A9%23%25.yaml");
        assert_eq!(to_path(&of_path(path).0).unwrap(), path);
        assert_eq!([to_path("untitled:1"), to_path("file://host/a")], [None, None]);
    }
}
