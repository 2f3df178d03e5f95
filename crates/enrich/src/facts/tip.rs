//! A commit's files, as the symbol engine reads them too.

use std::sync::Arc;

use changegraph_domain::CommitSha;
use changegraph_git::{BlobId, Repository, Result, Tree, bytes_of};
use changegraph_symbols::{self as symbols, File, FileKind, MAX_FILE_BYTES, Skip};

#[derive(Default)]
pub(crate) struct Tip {
    pub(crate) tree: Arc<Tree>,
    files: Vec<File>,
}

impl Tip {
    /// Empty if there is no commit.
    pub(crate) fn read(commit: Option<&CommitSha>, git: &Repository) -> Result<Arc<Self>> {
        let Some(commit) = commit else { return Ok(Arc::default()) };
        let file = |(path, blob): (&String, &BlobId)| File {
            path: path.clone(),
            content_id: blob.as_str().to_owned(),
            kind: FileKind::Regular,
        };
        let weigh = |tip: &Self| 2 * bytes_of(&tip.tree.files);
        git.cache().get_weighing(commit, weigh, || {
            let tree = git.tree(commit)?;
            Ok(Self { files: tree.files.iter().map(file).collect(), tree: Arc::new(tree) })
        })
    }

    pub(crate) fn in_repository<'a>(&'a self, git: &'a Repository) -> impl symbols::Tree + 'a {
        Readable { tip: self, git }
    }
}

struct Readable<'a> {
    tip: &'a Tip,
    git: &'a Repository,
}

impl symbols::Tree for Readable<'_> {
    fn files(&self) -> &[File] {
        &self.tip.files
    }

    fn read(&self, file: &File) -> std::result::Result<Vec<u8>, Skip> {
        let bytes = self.git.blob(&self.tip.tree.files[&file.path], MAX_FILE_BYTES as u64);
        bytes.map_err(|error| Skip::Unreadable(error.to_string()))?.ok_or(Skip::TooLarge)
    }
}
