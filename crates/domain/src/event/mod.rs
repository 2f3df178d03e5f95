//! What a delivery or an API says, in no vendor's terms.
//!
//! Every event carries the payload's own time, and applying events commutes: any order and any
//! repetition gives the same graph.

mod issue;

pub use issue::{
    Confirmation, EventCounts, Issue, IssueKey, IssueKind, Occurrence, Resolution, Signal,
    SignalKind,
};
use serde::{Deserialize, Serialize};

use crate::{CommitSha, Environment, RepoId, RepoName, Time};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub enum GraphEvent {
    Repository(Repository),
    Push(Push),
    Commit(Commit),
    Tag(Tag),
    PullRequest(PullRequest),
    Release(Release),
    Project(Project),
    Deployment(Deployment),
    Activation(Activation),
    ImportedActivation(ImportedActivation),
    OtherChange(OtherChange),
    Issue(Issue),
    Occurrence(Occurrence),
    EventCounts(EventCounts),
    Resolution(Resolution),
    Confirmation(Confirmation),
}

/// The name that a repository had at one moment.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Repository {
    pub id: RepoId,
    pub name: RepoName,
    /// The name that a rename or a transfer gave up.
    pub former_name: Option<RepoName>,
    /// Its page on the forge. Shown, never contacted.
    pub url: Option<String>,
    pub at: Time,
}

/// A branch moved. Deleting a branch is no event.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Push {
    pub repo: RepoId,
    pub branch: String,
    pub to_default_branch: bool,
    pub before: Option<CommitSha>,
    pub after: CommitSha,
    /// When it was pushed, which may be long after its commits were made.
    pub at: Time,
    /// Oldest first.
    pub commits: Vec<PushedCommit>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct PushedCommit {
    pub sha: CommitSha,
    /// The first line of its message.
    pub title: String,
    pub author: Option<String>,
    pub committed_at: Time,
    /// Added, modified and removed paths, sorted. `None` when the payload has no lists.
    pub files: Option<Vec<String>>,
}

/// More of a commit than its push told.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Commit {
    pub repo: RepoId,
    pub commit: PushedCommit,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Tag {
    pub repo: RepoId,
    pub name: String,
    /// The commit, never an annotated tag's own object. `None` when the tag was deleted.
    pub sha: Option<CommitSha>,
    pub at: Time,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct PullRequest {
    pub repo: RepoId,
    pub number: u32,
    pub title: String,
    pub author: Option<String>,
    pub url: Option<String>,
    pub state: PullRequestState,
    pub base_branch: Option<String>,
    /// How many commits its branch had, whichever way it was merged.
    pub commit_count: Option<u32>,
    pub updated_at: Time,
}

impl PullRequest {
    /// The commit that landed, and when.
    pub fn merge(&self) -> Option<(&CommitSha, Time)> {
        match &self.state {
            PullRequestState::Merged { sha, at } => Some((sha, *at)),
            PullRequestState::Open | PullRequestState::Closed => None,
        }
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub enum PullRequestState {
    Open,
    Closed,
    /// `sha` is the merge commit, the squash commit, or the last rebased commit.
    Merged {
        sha: CommitSha,
        at: Time,
    },
}

/// A release on the forge. It names a tag, never a commit.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Release {
    pub repo: RepoId,
    pub external_id: String,
    pub tag: String,
    pub name: Option<String>,
    pub url: Option<String>,
    /// `None` for a draft.
    pub published_at: Option<Time>,
    pub deleted: bool,
    /// The latest time in the payload that concerns the release.
    pub at: Time,
}

/// What was known at one moment of a project of the provider that sent the delivery.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Project {
    pub id: String,
    /// Its name or slug at the source.
    pub name: Option<String>,
    /// The repository that it deploys.
    pub repo: Option<RepoRef>,
    /// Its folder in that repository, which is empty for the whole of it. `None` when not said.
    pub root: Option<String>,
    pub at: Time,
}

/// A repository as a third party names it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct RepoRef {
    pub name: RepoName,
    pub id: Option<RepoId>,
}

/// A build. Whether it ever served is told by its [`Activation`]s.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Deployment {
    pub id: String,
    pub project: String,
    /// `None` when this delivery does not say.
    pub environment: Option<Environment>,
    pub sha: Option<CommitSha>,
    /// A short SHA or a tag, when that is all that it gave.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub revision: Option<String>,
    /// The repository that it says it deployed, which may be one that configures its service.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub repo: Option<RepoName>,
    pub branch: Option<String>,
    /// The name by which failures know it.
    pub release: Option<String>,
    pub url: Option<String>,
    pub state: DeploymentState,
    pub at: Time,
}

/// In the order in which one state supersedes another.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[derive(strum::EnumString, strum::AsRefStr, utoipa::ToSchema)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum DeploymentState {
    Building,
    /// Built, with checks still to come.
    Built,
    Canceled,
    Failed,
    Succeeded,
}

/// A deployment went live, or may have.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Activation {
    pub deployment: String,
    pub project: String,
    pub environment: Environment,
    pub kind: ActivationKind,
    pub at: Time,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[derive(strum::EnumString, strum::AsRefStr, utoipa::ToSchema)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum ActivationKind {
    /// The build succeeded. It stands in for going live only where no promotion is reported.
    Build,
    Promotion,
    Rollback,
    /// It began to replace what is live. Both serve until it is promoted.
    Rollout,
    FailedRollout,
}

impl ActivationKind {
    /// Whether the release before it goes on serving.
    pub fn is_partial(self) -> bool {
        matches!(self, Self::Rollout | Self::FailedRollout)
    }
}

/// An activation that was read from an API, which keeps no exact time for it. It yields to a
/// delivery that reports the same one.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct ImportedActivation {
    pub activation: Activation,
    /// The time is only that of the build's end. Otherwise it is right to within minutes.
    pub may_be_later: bool,
}

/// A change with no commit.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct OtherChange {
    /// Differs between two edits of the same thing.
    pub id: String,
    pub project: String,
    /// `None` when it may concern any environment.
    pub environment: Option<Environment>,
    pub kind: OtherChangeKind,
    pub title: String,
    pub at: Time,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[derive(strum::EnumString, strum::AsRefStr, utoipa::ToSchema)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum OtherChangeKind {
    Flag,
    Config,
    /// An environment variable, which takes effect with the next build.
    Env,
    Migration,
    Other,
}
