//! What a snapshot holds of other incidents and of other services.

use serde::{Deserialize, Serialize};

use super::{Activation, CodeChange, OtherChange};
use crate::{CommitSha, RepoName, Time};

/// What an engineer confirmed to have caused an incident that began before this one.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct EarlierCause {
    /// That incident's title.
    pub incident: String,
    pub onset: Time,
    pub culprit: Culprit,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Culprit {
    /// An ancestor of the failing commit, with the files of it that the snapshot's changes touch too.
    Commit { sha: CommitSha, files: Vec<String> },
    /// The ID of a change with no commit.
    Change(String),
}

/// A service that the failing one calls, or may call.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct CalledService {
    pub name: String,
    #[serde(default, skip_serializing_if = "CallBasis::is_declared")]
    pub basis: CallBasis,
    /// Its folder, if it has one in the failing service's repository.
    pub root: Option<String>,
    /// Up to onset, and one that was still rolling out then. Oldest first.
    pub deploys: Vec<CalledDeploy>,
    pub other_changes: Vec<OtherChange>,
    /// Its deploys after onset, oldest first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub later: Vec<Activation>,
    /// What its recent deploys brought, ancestors first. `None` when git could not tell.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub changes: Option<Vec<CodeChange>>,
}

impl CalledService {
    /// Its deploys, and then the later ones. [`CodeChange::shipped_in`] counts in this order.
    pub fn all_deploys(&self) -> impl Iterator<Item = &Activation> + Clone {
        self.deploys.iter().map(|deploy| &deploy.activation).chain(&self.later)
    }
}

/// Why another service is looked at.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum CallBasis {
    #[default]
    Declared,
    /// The symptom names it.
    Named,
    /// It began to fail first.
    FailedFirst,
}

impl CallBasis {
    fn is_declared(&self) -> bool {
        *self == Self::Declared
    }
}

/// A folder of another repository that configures the failing service.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct ConfigFolder {
    pub repo: RepoName,
    /// `None` for the whole repository.
    pub folder: Option<String>,
    /// That repository's own, oldest first. With none, landing stands in for going live.
    pub deploys: Vec<Activation>,
    /// Ancestors first.
    pub changes: Vec<CodeChange>,
    /// Why its changes could not be read, or may be out of date.
    pub fault: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct OtherFailure {
    pub service: String,
    pub onset: Time,
    /// One of the two calls the other, or both call a service that had just changed.
    pub is_related: bool,
}

/// A deploy of a service that is not known to bear on the failing one.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct NearbyDeploy {
    pub service: String,
    pub activation: Activation,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct CalledDeploy {
    pub activation: Activation,
    /// The commits that went live with it. Only stored snapshots have this, in place of `changes`.
    pub brought: Option<Vec<CommitSha>>,
}

impl From<Activation> for CalledDeploy {
    fn from(activation: Activation) -> Self {
        Self { activation, brought: None }
    }
}
