//! What has happened since an incident began. It shapes the advice, and can clear a change.

use serde::{Deserialize, Serialize};

use super::{CodeChange, OtherChange};
use crate::{CommitSha, ShaPrefix, Time};

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Aftermath {
    pub is_resolved: bool,
    /// When the failure stopped, as its monitor tells it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub resolved_at: Option<Time>,
    /// The other deployed commits that the failure has named as its release.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub seen_in: Vec<CommitSha>,
    /// The last deploy or change since onset that the failure was seen to outlast.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub outlasted: Option<Time>,
    pub confirmed: Option<Confirmed>,
    /// What was named as the cause more recently than that, and is no known commit.
    pub refused: Vec<ShaPrefix>,
    /// Tried for the suspect alone, and only with a mirror.
    pub revert: Option<RevertTrial>,
}

/// The cause that an engineer named. It is described here in case the snapshot's lists lack it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Confirmed {
    Commit(Box<CodeChange>),
    Change(OtherChange),
    NoChange,
}

/// What `git revert` would make of a change.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct RevertTrial {
    pub change: CommitSha,
    /// On the default branch, where the revert would be made.
    pub on_branch: RevertOutcome,
    /// In the latest release, if that went live after onset and has the change.
    pub in_later_release: Option<RevertOutcome>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum RevertOutcome {
    Applies,
    /// The change's edits are gone already.
    NothingToUndo,
    /// Its lines in these files were edited again.
    Conflicts(Vec<String>),
}

impl Aftermath {
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    pub fn revert_of(&self, change: &CodeChange) -> Option<&RevertTrial> {
        self.revert.as_ref().filter(|trial| trial.change == change.sha)
    }
}
