//! Files in memory, as a tar or a zip. They carry no time and no owner, so that equal files give equal bytes.

use std::collections::BTreeSet;
use std::io::{Cursor, Write};

use anyhow::Result;
use flate2::Compression;
use flate2::write::GzEncoder;
use tar::EntryType;

#[derive(Default)]
pub struct Bundle {
    prefix: String,
    pub files: Vec<File>,
    /// The folders that need a mode other than the usual one in a tar file.
    folders: Vec<(String, u32)>,
}

pub struct File {
    pub name: String,
    pub bytes: Vec<u8>,
    mode: u32,
}

impl Bundle {
    pub fn below(folder: &str) -> Bundle {
        Bundle { prefix: format!("{folder}/"), ..Bundle::default() }
    }

    pub fn add(&mut self, name: &str, bytes: impl Into<Vec<u8>>) {
        self.files.push(File { name: format!("{}{name}", self.prefix), bytes: bytes.into(), mode: 0o644 });
    }

    pub fn add_program(&mut self, name: &str, bytes: &[u8]) {
        self.files.push(File { name: format!("{}{name}", self.prefix), bytes: bytes.into(), mode: 0o755 });
    }

    pub fn add_folder(&mut self, name: &str, mode: u32) {
        self.folders.push((format!("{}{name}", self.prefix), mode));
    }

    pub fn tar(&self) -> Result<Vec<u8>> {
        let mut tar = tar::Builder::new(Vec::new());
        let mut append = |kind, name: &str, mode, bytes: &[u8]| {
            let mut header = tar::Header::new_ustar();
            header.set_entry_type(kind);
            header.set_mode(mode);
            header.set_uid(0);
            header.set_gid(0);
            header.set_size(bytes.len() as u64);
            tar.append_data(&mut header, name, bytes)
        };
        let names = self.files.iter().map(|file| &file.name).chain(self.folders.iter().map(|(name, _)| name));
        let parents: BTreeSet<_> =
            names.flat_map(|name| name.match_indices('/').map(|(end, _)| &name[..end])).collect();
        let own = self.folders.iter().map(|(name, mode)| (name.as_str(), *mode));
        for (name, mode) in parents.into_iter().map(|name| (name, 0o755)).chain(own) {
            append(EntryType::Directory, &format!("{name}/"), mode, b"")?;
        }
        for File { name, bytes, mode } in &self.files {
            append(EntryType::Regular, name, *mode, bytes)?;
        }
        Ok(tar.into_inner()?)
    }

    pub fn tar_gz(&self) -> Result<Vec<u8>> {
        gzip(&self.tar()?)
    }

    pub fn zip(&self) -> Result<Vec<u8>> {
        let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
        for File { name, bytes, mode } in &self.files {
            zip.start_file(name, zip::write::SimpleFileOptions::default().unix_permissions(*mode))?;
            zip.write_all(bytes)?;
        }
        Ok(zip.finish()?.into_inner())
    }
}

pub fn gzip(bytes: &[u8]) -> Result<Vec<u8>> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::default());
    encoder.write_all(bytes)?;
    Ok(encoder.finish()?)
}
