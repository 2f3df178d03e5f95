use crate::{CommitSha, Time};

/// A node of the commit graph.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Commit {
    pub sha: CommitSha,
    pub parents: Vec<CommitSha>,
    pub committed_at: Time,
    pub author: String,
    pub title: String,
}
