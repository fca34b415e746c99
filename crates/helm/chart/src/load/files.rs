//! A chart's files before they are a chart.

use std::collections::BTreeSet;
use std::io::Read;
use std::path::{Path, PathBuf};

use rutter_files::{Files, Kind};
use rutter_value::Text;

use super::ignore::IgnoreRules;
use super::loading::{LoadOptions, Loading};
use super::{archive, assemble, folder, rules};
use crate::{Chart, Error, ErrorKind, File};

/// The files of one chart, wherever they lie.
///
/// Tools that must look at a chart which may not load, or at files that `.helmignore` hides, read through this. Names
/// start at the chart's root, and have `/` between their parts.
#[derive(Clone, Debug)]
pub enum ChartFiles {
    /// The absolute path of a folder, and the view of what that may reach.
    Folder(PathBuf, Files),
    /// An unpacked archive, or files that were never on a disk.
    Memory(Vec<File>),
}

/// What a name stands for among [`ChartFiles`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EntryKind {
    Absent,
    File,
    Folder,
}

impl ChartFiles {
    pub fn folder(location: &Path, options: &LoadOptions) -> ChartFiles {
        let root = options.files.absolute(location);
        let files = options.files.within(&root);
        ChartFiles::Folder(root, files)
    }

    /// The files of a `.tgz`, as if it had been unpacked into a folder.
    pub fn unpack(archive: impl Read, options: &LoadOptions) -> Result<ChartFiles, Error> {
        Ok(ChartFiles::in_memory(archive::read(&Loading::new(options), archive)?))
    }

    /// Files in memory, as if they had been written into a folder in this order.
    pub fn in_memory(mut files: Vec<File>) -> ChartFiles {
        // Of two files with one name, the later is written over the earlier.
        files.reverse();
        files.sort_by(|a, b| a.name.split('/').cmp(b.name.split('/')));
        files.dedup_by(|a, b| a.name == b.name);
        ChartFiles::Memory(files)
    }

    /// Loads what `.helmignore` leaves of them, without first looking at the chart's `apiVersion`.
    pub fn load(&self, options: &LoadOptions) -> Result<Chart, Error> {
        let loading = Loading::new(options);
        let files = match self {
            ChartFiles::Folder(root, files) => folder::read(&loading, files, root)?,
            ChartFiles::Memory(files) => {
                let rules = files.iter().find(|file| file.name == ".helmignore");
                let rules = IgnoreRules::parse(rules.map_or(&Text::EMPTY, File::text))?;
                files.iter().filter(|file| !rules.ignores_with_folders(&file.name)).cloned().collect()
            }
        };
        assemble::chart(&loading, files)
    }

    pub fn kind_of(&self, name: &str) -> EntryKind {
        match self {
            ChartFiles::Folder(root, files) => match files.kind(&root.join(name)) {
                Ok(Kind::Folder) => EntryKind::Folder,
                Ok(_) => EntryKind::File,
                Err(_) => EntryKind::Absent,
            },
            ChartFiles::Memory(files) if files.iter().any(|file| file.name == name) => EntryKind::File,
            ChartFiles::Memory(files) if names_below(files, name).next().is_some() => EntryKind::Folder,
            ChartFiles::Memory(_) => EntryKind::Absent,
        }
    }

    /// Reads one file, under the rules that a load applies.
    pub fn read(&self, name: &str, options: &LoadOptions) -> Result<Text, Error> {
        match self {
            ChartFiles::Folder(root, files) => {
                for (end, _) in name.match_indices('/') {
                    options.links.check(files, &root.join(&name[..end]))?;
                }
                rules::read_file(files, &root.join(name), options.links)
            }
            ChartFiles::Memory(files) => match files.iter().find(|file| file.name == name) {
                Some(file) => Ok(file.text().clone()),
                None => Err(Error::new(ErrorKind::Io, format!("open {name}: no such file or directory"))),
            },
        }
    }

    /// The names in one of the chart's folders, sorted. A folder that is not there has none.
    pub fn names_in(&self, folder: &str) -> Result<Vec<String>, Error> {
        match self {
            _ if self.kind_of(folder) != EntryKind::Folder => Ok(Vec::new()),
            ChartFiles::Folder(root, files) => {
                let location = root.join(folder);
                files.names_in(&location).map_err(|error| Error::io("open", &location, &error))
            }
            ChartFiles::Memory(files) => {
                let names: BTreeSet<_> = names_below(files, folder).filter_map(|rest| rest.split('/').next()).collect();
                Ok(names.into_iter().map(str::to_owned).collect())
            }
        }
    }
}

fn names_below<'f>(files: &'f [File], folder: &str) -> impl Iterator<Item = &'f str> {
    files.iter().filter_map(move |file| file.name.strip_prefix(folder)?.strip_prefix('/'))
}
