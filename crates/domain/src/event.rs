//! What a delivery or an API says, in no vendor's terms.
//!
//! Every event carries the payload's own time, and applying events commutes: any order and any
//! repetition gives the same graph.

use serde::{Deserialize, Serialize};

use crate::{Cause, CommitSha, Environment, Failure, RepoId, RepoName, Time};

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
    /// Vercel's project name, or Sentry's slug.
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

/// Identifies an issue within one connection. An error issue and a metric alert may share an ID.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct IssueKey {
    pub kind: IssueKind,
    pub id: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[derive(strum::EnumString, strum::AsRefStr, utoipa::ToSchema)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum IssueKind {
    Issue,
    MetricAlert,
    /// Opened and resolved by events, each of which has its own time.
    Reported,
}

/// News of an issue's status.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Issue {
    pub key: IssueKey,
    /// The monitor's project: its ID, or its name where the payload has nothing else.
    pub project: Option<String>,
    pub title: String,
    pub url: Option<String>,
    /// Set when the whole issue belongs to one environment, as a metric alert may.
    pub environment: Option<Environment>,
    /// The little that the issue itself says of the failure, for when no occurrence arrives.
    pub hint: Failure,
    pub first_seen: Time,
    pub signal: Signal,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Signal {
    /// Sentry's status changes have no time of their own: this is the issue's `lastSeen`.
    pub at: Time,
    pub kind: SignalKind,
}

/// In the order in which signals with the same time take effect, so resolved wins a tie.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[derive(strum::EnumString, strum::AsRefStr)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum SignalKind {
    Regressed,
    Escalated,
    /// It exists: it was created or assigned, or an alert is firing.
    Seen,
    /// Someone set it back to unresolved, with no new failure.
    Reopened,
    Ignored,
    Resolved,
}

impl SignalKind {
    /// Whether it begins a later episode of an issue.
    pub fn is_recurrence(self) -> bool {
        matches!(self, Self::Regressed | Self::Escalated)
    }
}

/// How often an issue's failure happened.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct EventCounts {
    pub issue: IssueKey,
    /// The start of each interval, and its count.
    pub counts: Vec<(Time, u32)>,
}

/// One time that an issue's failure happened.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Occurrence {
    pub issue: IssueKey,
    pub id: String,
    /// As in [`Issue::project`].
    pub project: Option<String>,
    pub title: String,
    pub url: Option<String>,
    pub environment: Option<Environment>,
    pub release: Option<String>,
    pub failure: Failure,
    pub at: Time,
}

/// An issue is over. Unlike an [`Issue`], this says nothing else of it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Resolution {
    pub issue: IssueKey,
    pub at: Time,
}

/// An engineer named an incident's cause. The latest word stands.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Confirmation {
    /// Where the connection has no such issue, the ID is tried as another monitor's, and as ours.
    pub issue: IssueKey,
    pub cause: Cause,
    pub at: Time,
}
