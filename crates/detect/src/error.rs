//! Why there is no report, and the checks of input that find out.

use std::path::{Path, PathBuf};

use changegraph_domain::CommitSha;
use changegraph_git::{Entry, Repository};

/// Why there is no report. Each message says what to try.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    #[error("{path:?} is not in a git repository ({cause}); give the path of a checkout")]
    NotARepository { path: PathBuf, cause: String },
    #[error("{0:?} has no working tree; give the path of a checkout, or compare with a base ref")]
    NoWorkingTree(PathBuf),
    #[error("the ref {0:?} looks like an option; give a branch, a tag or a commit")]
    RefLooksLikeOption(String),
    #[error(
        "the ref {0:?} names no commit in this repository; check its spelling, or fetch it, in a shallow clone with `git fetch --unshallow`"
    )]
    UnknownRef(String),
    #[error("{0:?} and HEAD share no history; in a shallow clone, run `git fetch --unshallow`")]
    NoMergeBase(String),
    #[error(
        "the repository lacks {0}; run `git fetch --refetch --no-filter`, or clone it again with no --filter"
    )]
    MissingObjects(String),
    #[error("{path:?} {cause}; make it readable, and run this again")]
    UnreadableFile { path: String, cause: String },
    #[error("could not read the repository")]
    Git(#[source] Box<dyn std::error::Error + Send + Sync>),
}

impl From<changegraph_git::Error> for Error {
    fn from(error: changegraph_git::Error) -> Self {
        Self::Git(error.into())
    }
}

pub(crate) fn open(path: &Path) -> Result<Repository, Error> {
    Repository::open(path).map_err(|error| match error {
        changegraph_git::Error::Failed { stderr, .. } => {
            Error::NotARepository { path: path.to_owned(), cause: stderr }
        }
        other => other.into(),
    })
}

pub(crate) fn commit(repository: &Repository, revision: &str) -> Result<CommitSha, Error> {
    if revision.starts_with('-') {
        return Err(Error::RefLooksLikeOption(revision.to_owned()));
    }
    repository.resolve(revision)?.ok_or_else(|| Error::UnknownRef(revision.to_owned()))
}

/// Any commit can be listed, unless a tree was left out of the clone or is lost.
pub(crate) fn entries(repository: &Repository, commit: &CommitSha) -> Result<Vec<Entry>, Error> {
    repository.entries(commit).map_err(|error| match error {
        changegraph_git::Error::MissingObject(_) | changegraph_git::Error::DamagedObject(_) => {
            Error::MissingObjects(format!("the files of commit {} ({error})", commit.short()))
        }
        other => other.into(),
    })
}
