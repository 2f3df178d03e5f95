//! Reads revisions, blobs and hunks, and keeps mirrors.
//!
//! Objects are read in this process. For the rest, `git` is run: only plumbing commands and blame, with
//! argument arrays, so that no alias, diff driver or hook can run or change an answer. All calls block.

mod blame;
mod blobs;
mod cache;
mod checkout;
mod command;
mod commits;
mod history;
pub mod lines;
mod listing;
mod mirror;
mod moves;
mod objects;
mod origin;
mod repository;
mod revert;

use std::io;

pub use blame::Blamed;
pub use blobs::BlobId;
pub use cache::{Cache, bytes_of};
pub use changegraph_domain::Commit;
pub use checkout::{Checkout, Status};
pub use command::version;
pub use history::FileChange;
pub use listing::{Content, Entry, Tree};
pub use mirror::{Extent, Mirror};
pub use moves::SHORTEST_ANCHOR;
pub use origin::Origin;
pub use repository::Repository;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("could not run git, which must be installed and on PATH")]
    Spawn(#[source] io::Error),
    #[error("git {command} failed: {stderr}")]
    Failed { command: String, stderr: String },
    #[error("git {0} gave an answer that could not be read")]
    Unreadable(&'static str),
    #[error("the repository lacks object {0}")]
    MissingObject(String),
    #[error("object {0} of the repository is damaged")]
    DamagedObject(String),
    #[error("git fetch was stopped before it finished")]
    Stopped,
    #[error("the git host stopped answering")]
    Stalled,
    #[error("the mirror was deleted during the fetch")]
    Deleted,
    #[error("the mirror is missing or damaged, and has to be cloned")]
    NoCopy,
    #[error("it is larger than the {0} MiB that CHANGEGRAPH_MAX_MIRROR_MIB allows")]
    TooLarge(u32),
    #[error(transparent)]
    Io(#[from] io::Error),
}

pub type Result<T> = std::result::Result<T, Error>;
