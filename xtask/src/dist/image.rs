//! A container image as an OCI archive, with one layer. Its certificates and time zones are this machine's.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use serde_json::{Value, json};
use walkdir::WalkDir;

use super::bundle::{Bundle, gzip};
use super::{Contents, SUMMARY, VERSION, sha256};

const ENTRY_POINT: &str = "/usr/local/bin/rutter";
const CERTIFICATES: &str = "/etc/ssl/certs/ca-certificates.crt";
pub const ZONES: &str = "/usr/share/zoneinfo";
/// The customary number of a user that is not root.
const USER: u32 = 65532;
const MANIFEST_TYPE: &str = "application/vnd.oci.image.manifest.v1+json";

pub fn build(contents: &Contents) -> Result<Vec<u8>> {
    let platform = &contents.platform;
    let layer = root_folder(contents)?.tar()?;
    let config = json!({
        "architecture": platform.architecture,
        "os": platform.os,
        "config": {
            "User": format!("{USER}:{USER}"),
            "Entrypoint": [ENTRY_POINT],
            // Any user can write there, so the image also runs as the owner of a mounted folder.
            "Env": ["PATH=/usr/local/bin", "HOME=/tmp"],
            "WorkingDir": "/work",
            "Labels": {
                "org.opencontainers.image.title": "rutter",
                "org.opencontainers.image.description": SUMMARY,
                "org.opencontainers.image.version": VERSION,
            },
        },
        "rootfs": {"type": "layers", "diff_ids": [format!("sha256:{}", sha256(&layer))]},
    });
    let mut archive = Bundle::default();
    let (layer, layer_file) = add_blob(&mut archive, "application/vnd.oci.image.layer.v1.tar+gzip", gzip(&layer)?);
    let (config, config_file) =
        add_blob(&mut archive, "application/vnd.oci.image.config.v1+json", config.to_string().into());
    let manifest = json!({"schemaVersion": 2, "mediaType": MANIFEST_TYPE, "config": config, "layers": [layer]});
    let (mut manifest, _) = add_blob(&mut archive, MANIFEST_TYPE, manifest.to_string().into());
    let name = format!("rutter:{VERSION}");
    manifest["platform"] = json!({"architecture": platform.architecture, "os": platform.os});
    // Docker with containerd's store resolves only the full name.
    let full_name = format!("docker.io/library/{name}");
    manifest["annotations"] = json!({"org.opencontainers.image.ref.name": name, "io.containerd.image.name": full_name});
    archive.add("oci-layout", json!({"imageLayoutVersion": "1.0.0"}).to_string());
    archive.add("index.json", json!({"schemaVersion": 2, "manifests": [manifest]}).to_string());
    // crane, and Docker before version 25, read this in place of the index.
    archive
        .add("manifest.json", json!([{"Config": config_file, "RepoTags": [name], "Layers": [layer_file]}]).to_string());
    archive.tar()
}

/// Returns the blob's descriptor, and the name of its file.
fn add_blob(archive: &mut Bundle, media_type: &str, bytes: Vec<u8>) -> (Value, String) {
    let digest = sha256(&bytes);
    let descriptor = json!({"mediaType": media_type, "digest": format!("sha256:{digest}"), "size": bytes.len()});
    let file = format!("blobs/sha256/{digest}");
    archive.add(&file, bytes);
    (descriptor, file)
}

fn root_folder(contents: &Contents) -> Result<Bundle> {
    let mut root = Bundle::default();
    root.add_program(&ENTRY_POINT[1..], &contents.binary);
    contents.add_licences(&mut root, "usr/share/doc/rutter/");
    root.add("etc/passwd", format!("root:x:0:0::/:/sbin/nologin\nrutter:x:{USER}:{USER}::/tmp:/sbin/nologin\n"));
    root.add("etc/group", format!("root:x:0:\nrutter:x:{USER}:\n"));
    root.add_folder("tmp", 0o1777);
    root.add_folder("work", 0o1777);
    let certificates = fs::read(CERTIFICATES).with_context(|| format!("the image needs {CERTIFICATES}"))?;
    root.add(&CERTIFICATES[1..], certificates);
    // The skipped folders repeat the others, and `localtime` is this machine's own zone.
    let is_wanted =
        |entry: &walkdir::DirEntry| !["posix", "right", "localtime"].iter().any(|name| entry.file_name() == *name);
    for entry in WalkDir::new(ZONES).follow_links(true).sort_by_file_name().into_iter().filter_entry(is_wanted) {
        let entry = entry.with_context(|| format!("the image needs {ZONES}"))?;
        if entry.file_type().is_file() {
            root.add(&entry.path().strip_prefix(Path::new("/"))?.to_string_lossy(), fs::read(entry.path())?);
        }
    }
    Ok(root)
}
