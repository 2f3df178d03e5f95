//! Complete lists of files: of a commit here, of the index and the working tree in `checkout`.

use std::collections::BTreeMap;
use std::path::PathBuf;

use changegraph_domain::CommitSha;
use gix_object::TreeRefIter;
use gix_object::tree::{EntryKind, EntryRef};

use crate::{BlobId, Error, Repository, Result};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Entry {
    /// From the top of the repository. Bytes that are not UTF-8 are replaced.
    pub path: String,
    pub content: Content,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Content {
    /// A regular file that git has stored.
    Stored(BlobId),
    /// A regular file of the working tree that differs from the index.
    OnDisk(PathBuf),
    /// By the blob ID of its target.
    Symlink(String),
    /// By its commit, or by nothing if it differs from the index.
    Submodule(String),
}

impl Content {
    pub(crate) fn recorded(mode: &str, id: &str) -> Self {
        match BlobId::of_regular_file(mode, id) {
            Some(blob) => Self::Stored(blob),
            None if mode == "120000" => Self::Symlink(id.to_owned()),
            None => Self::Submodule(id.to_owned()),
        }
    }
}

/// A commit's regular files and submodules, by path. Symlinks are left out.
#[derive(Default)]
pub struct Tree {
    pub files: BTreeMap<String, BlobId>,
    pub submodules: Vec<String>,
}

impl Repository {
    pub fn tree(&self, commit: &CommitSha) -> Result<Tree> {
        let mut tree = Tree::default();
        for Entry { path, content } in self.entries(commit)? {
            match content {
                Content::Stored(blob) => drop(tree.files.insert(path, blob)),
                Content::Submodule(_) => tree.submodules.push(path),
                Content::Symlink(_) | Content::OnDisk(_) => {}
            }
        }
        Ok(tree)
    }

    /// Everything in a commit, with its symlinks and submodules.
    pub fn entries(&self, commit: &CommitSha) -> Result<Vec<Entry>> {
        let mut entries = Vec::new();
        // The last one is listed next, which gives git's own order.
        let mut pending = vec![(String::new(), EntryKind::Tree, self.tree_id(commit)?)];
        while let Some((path, kind, id)) = pending.pop() {
            let content = match kind {
                EntryKind::Tree => {
                    pending.extend(self.children(&path, &id)?.into_iter().rev());
                    continue;
                }
                EntryKind::Blob | EntryKind::BlobExecutable => Content::Stored(BlobId(id)),
                EntryKind::Link => Content::Symlink(id),
                EntryKind::Commit => Content::Submodule(id),
            };
            entries.push(Entry { path, content });
        }
        Ok(entries)
    }

    /// The path, kind and ID of each entry of the tree at `folder`.
    fn children(&self, folder: &str, tree: &str) -> Result<Vec<(String, EntryKind, String)>> {
        let child = |entry: EntryRef<'_>| {
            let separator = if folder.is_empty() { "" } else { "/" };
            let path = [folder, separator, &String::from_utf8_lossy(entry.filename)].concat();
            (path, entry.mode.kind(), entry.oid.to_string())
        };
        let children = self.objects.read(tree, |bytes| {
            let entries = TreeRefIter::from_bytes(bytes, self.objects.hash());
            entries.map(|entry| entry.ok().map(child)).collect::<Option<_>>()
        })?;
        let children = children.ok_or_else(|| Error::MissingObject(tree.to_owned()))?;
        children.ok_or_else(|| Error::DamagedObject(tree.to_owned()))
    }
}
