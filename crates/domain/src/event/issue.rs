//! What monitors and engineers say of issues.

use serde::{Deserialize, Serialize};

use crate::{Cause, Environment, Failure, Time};

/// Identifies an issue within one connection. An error issue and a metric alert may share an ID.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct IssueKey {
    pub kind: IssueKind,
    pub id: String,
}

impl IssueKey {
    /// One firing of an alert whose firings all have the same fingerprint.
    pub fn of_firing(fingerprint: &str, started: Time) -> Self {
        let started = started.to_rfc3339_opts(chrono::SecondsFormat::AutoSi, true);
        Self { kind: IssueKind::MetricAlert, id: format!("{fingerprint}@{started}") }
    }

    /// `None` unless it was made by [`Self::of_firing`].
    pub fn fingerprint(&self) -> Option<&str> {
        let (fingerprint, _) = self.id.rsplit_once('@')?;
        (self.kind == IssueKind::MetricAlert).then_some(fingerprint)
    }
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

/// A report of an issue's status.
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
    /// For a status change with no time of its own, this is that of the issue's last event.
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
    /// It began: it was created, or an alert is firing.
    Seen,
    /// An update that says nothing of when it failed, such as an assignment.
    Mentioned,
    /// Someone set it back to unresolved, with no new failure.
    Reopened,
    Ignored,
    Resolved,
    /// Resolved by a release or a commit. Older releases may go on failing.
    ResolvedInRelease,
}

impl SignalKind {
    /// Whether it begins a later episode of an issue.
    pub fn is_recurrence(self) -> bool {
        matches!(self, Self::Regressed | Self::Escalated)
    }

    pub fn is_resolution(self) -> bool {
        matches!(self, Self::Resolved | Self::ResolvedInRelease)
    }

    pub fn is_ending(self) -> bool {
        self.is_resolution() || self == Self::Ignored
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
    /// It reached the monitor long after `at`, as from a device that was offline.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_delayed: bool,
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
