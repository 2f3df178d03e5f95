//! A list of git's entries as a tree that the engine can read.

use std::fs;
use std::io::Read;
use std::path::Path;
use std::sync::OnceLock;

use changegraph_git::{Checkout, Content, Entry, Repository};
use changegraph_symbols::{File, FileKind, MAX_FILE_BYTES, Skip, Tree};

use crate::Error;

pub(crate) struct Snapshot<'a> {
    /// In the order of their paths.
    files: Vec<File>,
    /// Where to find the bytes of each of `files`.
    sources: Vec<Content>,
    repository: &'a Repository,
    checkout: Option<&'a Checkout>,
    /// Why the first file that could not be read could not.
    failure: OnceLock<Error>,
}

impl<'a> Snapshot<'a> {
    pub(crate) fn new(
        mut entries: Vec<Entry>,
        repository: &'a Repository,
        checkout: Option<&'a Checkout>,
    ) -> Self {
        entries.sort_by(|a, b| a.path.cmp(&b.path));
        let mut snapshot = Self {
            files: Vec::with_capacity(entries.len()),
            sources: Vec::with_capacity(entries.len()),
            repository,
            checkout,
            failure: OnceLock::new(),
        };
        for Entry { path, content } in entries {
            let (kind, content_id) = match &content {
                Content::Stored(blob) => (FileKind::Regular, blob.as_str().to_owned()),
                Content::OnDisk(file) => {
                    (FileKind::Regular, snapshot.identify(file, &read_file(file)))
                }
                Content::Symlink(id) => (FileKind::Symlink, id.clone()),
                Content::Submodule(id) => (FileKind::Submodule, id.clone()),
            };
            snapshot.sources.push(content);
            snapshot.files.push(File { path, content_id, kind });
        }
        snapshot
    }

    pub(crate) fn into_failure(self) -> Option<Error> {
        self.failure.into_inner()
    }

    /// A file on disk has the ID that it will have once committed, so its parse is reused then.
    fn identify(&self, file: &Path, bytes: &Result<Vec<u8>, Skip>) -> String {
        match (bytes, self.checkout) {
            (Ok(bytes), Some(checkout)) => checkout.blob_id(bytes),
            (Err(Skip::TooLarge), _) => "too large".to_owned(),
            _ => format!("unreadable {}", file.display()),
        }
    }
}

impl Tree for Snapshot<'_> {
    fn files(&self) -> &[File] {
        &self.files
    }

    fn read(&self, file: &File) -> Result<Vec<u8>, Skip> {
        let source = self.sources.get(self.files.partition_point(|held| held.path < file.path));
        let bytes = match source {
            Some(Content::Stored(blob)) => {
                match self.repository.blob(blob, MAX_FILE_BYTES as u64) {
                    Ok(bytes) => bytes.ok_or(Skip::TooLarge),
                    Err(error) => Err(Skip::Unreadable(error.to_string())),
                }
            }
            Some(Content::OnDisk(path)) => {
                // Other bytes must never be cached under this ID.
                let bytes = read_file(path);
                let is_same = self.identify(path, &bytes) == file.content_id;
                if is_same {
                    bytes
                } else {
                    Err(Skip::Unreadable("it changed while being read".into()))
                }
            }
            _ => Err(Skip::Unreadable("not a regular file".into())),
        };
        if let Err(skip @ Skip::Unreadable(_)) = &bytes {
            self.failure.get_or_init(|| match source {
                Some(Content::Stored(_)) => {
                    Error::MissingObjects(format!("a version of {:?}", file.path))
                }
                _ => Error::UnreadableFile { path: file.path.clone(), cause: skip.to_string() },
            });
        }
        bytes
    }
}

fn read_file(path: &Path) -> Result<Vec<u8>, Skip> {
    let mut bytes = Vec::new();
    let limit = MAX_FILE_BYTES as u64 + 1;
    let read = fs::File::open(path).and_then(|file| file.take(limit).read_to_end(&mut bytes));
    read.map_err(|error| Skip::Unreadable(error.to_string()))?;
    if bytes.len() > MAX_FILE_BYTES { Err(Skip::TooLarge) } else { Ok(bytes) }
}
