//! The few calls of the distribution specification that Helm makes. Whatever has a digest is checked against it.

use std::cmp::Reverse;
use std::collections::HashSet;

use rutter_chart::load;
use rutter_semver::Version;
use rutter_value::strconv::quote;
use ureq::http::StatusCode;

use super::manifest::{self, Descriptor, Manifest};
use super::reference;
use super::session::{MAX_DOCUMENT_SIZE, Session};
use crate::http::Request;
use crate::{Error, ErrorKind, url};

const MAX_TAG_PAGES: usize = 10_000;

impl Session<'_> {
    pub(super) fn versions(&mut self, repository: &str) -> Result<Vec<String>, Error> {
        let mut versions = Vec::new();
        let mut seen = HashSet::new();
        let mut next = Some(format!("{repository}/tags/list"));
        while let Some(page) = next {
            let response = self.call(Request::get(&page))?;
            if !seen.insert(page) || seen.len() > MAX_TAG_PAGES {
                return Err(Error::invalid(format!("the pages of the tags of {repository} do not end")));
            }
            let links =
                response.headers("link").flat_map(|header| header.split('<')).filter_map(|link| link.split_once('>'));
            let link = links.filter(|(_, relation)| relation.contains("next") || !relation.contains("rel")).last();
            next = link.map(|(link, _)| url::follow(&response.url, link));
            let page = self.read_json(response)?;
            let tags = page["tags"].as_array().into_iter().flatten().filter_map(|tag| tag.as_str());
            versions.extend(tags.filter_map(|tag| Version::parse_strict(&tag.replace('_', "+")).ok()));
        }
        versions.sort_by_key(|version| Reverse(version.clone()));
        Ok(versions.iter().map(|version| version.original().to_owned()).collect())
    }

    /// The manifest with this tag or digest, and its digest.
    pub(super) fn manifest(&mut self, repository: &str, name: &str) -> Result<Option<(Manifest, String)>, Error> {
        let accept = &format!("{}, {}", manifest::MANIFEST, manifest::INDEX);
        let response = self.send(Request { accept, ..Request::get(&format!("{repository}/manifests/{name}")) })?;
        if response.status() == StatusCode::NOT_FOUND {
            return Ok(None);
        }
        let response = self.accept("GET", response)?;
        let promised =
            [name].into_iter().chain(response.headers("docker-content-digest")).find(|name| reference::is_digest(name));
        let promised = promised.map(str::to_owned);
        let bytes = self.http.read(response, MAX_DOCUMENT_SIZE)?;
        if let Some(promised) = promised {
            check_digest(repository, &promised, &bytes)?;
        }
        let manifest = serde_json::from_slice(&bytes);
        let manifest =
            manifest.map_err(|error| Error::invalid(format!("invalid manifest {repository}:{name}: {error}")))?;
        Ok(Some((manifest, manifest::digest(&bytes))))
    }

    pub(super) fn blob(&mut self, repository: &str, Descriptor { digest, .. }: &Descriptor) -> Result<Vec<u8>, Error> {
        if !reference::is_digest(digest) {
            return Err(Error::invalid(format!(
                "unsupported digest {} in the manifest of {repository}",
                quote(digest)
            )));
        }
        if let Some(bytes) = self.client.cached_archive(digest) {
            return Ok(bytes);
        }
        let response = self.call(Request::get(&format!("{repository}/blobs/{digest}")))?;
        let bytes = self.http.read(response, load::MAX_ARCHIVE_SIZE)?;
        check_digest(repository, digest, &bytes)?;
        self.client.keep_archive(digest, &bytes);
        Ok(bytes)
    }

    pub(super) fn upload(&mut self, repository: &str, media_type: &str, bytes: &[u8]) -> Result<Descriptor, Error> {
        let blob = Descriptor::of(media_type, bytes);
        let binary = "application/octet-stream";
        let known =
            self.send(Request { method: "HEAD", ..Request::get(&format!("{repository}/blobs/{}", blob.digest)) })?;
        if !known.status().is_success() {
            let uploads = format!("{repository}/blobs/uploads/");
            let opened = self.call(Request { method: "POST", body: Some((binary, b"")), ..Request::get(&uploads) })?;
            let place = opened
                .headers("location")
                .next()
                .ok_or_else(|| Error::invalid(format!("{}: missing Location header", opened.url)))?;
            let place = url::follow(&opened.url, place);
            let target = format!("{place}{}digest={}", if place.contains('?') { '&' } else { '?' }, blob.digest);
            self.call(Request { method: "PUT", body: Some((binary, bytes)), ..Request::get(&target) })?;
        }
        Ok(blob)
    }
}

fn check_digest(repository: &str, promised: &str, bytes: &[u8]) -> Result<(), Error> {
    match manifest::digest(bytes) {
        found if found.eq_ignore_ascii_case(promised) => Ok(()),
        found => Err(Error::new(
            ErrorKind::Integrity,
            format!("mismatched digest in {repository}: expected {promised}, got {found}"),
        )),
    }
}
