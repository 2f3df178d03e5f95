//! The scorer's whole input.
//!
//! Snapshots are stored, and replayed by later releases: add a field only with a default, and
//! rename or remove none. A snapshot holds no ID of ours and no time of arrival, so the same
//! deliveries give the same bytes in any tenant and in any order.

mod aftermath;
mod clues;
mod code;
mod impact;
mod related;

use std::collections::BTreeSet;

pub use aftermath::{Aftermath, Confirmed, RevertOutcome, RevertTrial};
pub use clues::{
    ClueFacts, EditSort, Endpoint, FittingEdit, FlowEdit, FlowStep, KeyPlace, KeyUse, Mention,
    SettingChange, SharedWords, WordCounts,
};
pub use code::{
    ChangeCommit, Code, CodeChange, CodeSource, EditKind, FoundBy, LineEdit, LineOrigin,
    LocatedFrame, Location, Mend, PackageBump, StackFileChange, SymbolLines, UsedSymbol,
    crash_site, traced,
};
pub use impact::{AffectedFlow, ChangedSymbol, Impact};
pub use related::{
    CallBasis, CalledDeploy, CalledService, ConfigFolder, Culprit, EarlierCause, NearbyDeploy,
    OtherFailure,
};
use serde::{Deserialize, Serialize};

use crate::episode::OnsetKind;
use crate::event::{ActivationKind, OtherChangeKind};
use crate::{CommitSha, Environment, Failure, Provider, Time, project};

/// The version of the snapshot format that this release writes.
pub const FORMAT: u32 = 1;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Snapshot {
    pub format: u32,
    pub incident: Incident,
    pub service: Option<Service>,
    pub release: Option<Release>,
    pub deploys: Deploys,
    /// `None` when the service's repository is not known.
    pub code: Option<Code>,
    pub other_changes: Vec<OtherChange>,
    /// The services and repositories that have more changes before onset than were read.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub cut_short: BTreeSet<String>,
    /// Only those whose records may be incomplete.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub sources: Vec<Source>,
    /// Newest first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub earlier_causes: Vec<EarlierCause>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub called: Vec<CalledService>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub config: Vec<ConfigFolder>,
    /// The other services that began to fail at about the same time, the first to do so first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub failing_too: Vec<OtherFailure>,
    /// The last deploy of each other service that had one just before onset, newest first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub nearby_deploys: Vec<NearbyDeploy>,
    #[serde(default, skip_serializing_if = "Aftermath::is_empty")]
    pub aftermath: Aftermath,
}

impl Snapshot {
    /// What the alert's labels name, where it went to the only service and may be about another system.
    pub fn other_system(&self) -> Option<String> {
        let service = self.service.as_ref().filter(|it| it.basis == ServiceBasis::OnlyService)?;
        self.incident
            .symptom()
            .system_other_than(&service.name)
            .filter(|_| self.incident.project.is_none())
    }

    /// The changes of each repository or folder that was read, the service's own first.
    pub fn change_lists(&self) -> impl Iterator<Item = &[CodeChange]> {
        let own = self.code.iter().map(|code| &code.changes);
        let called = self.called.iter().flat_map(|service| &service.changes);
        own.chain(called).chain(self.config.iter().map(|it| &it.changes)).map(Vec::as_slice)
    }
}

/// A source of changes or failures that may not have told us everything.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Source {
    pub provider: Provider,
    /// The time of its last activity before onset, if that was long before.
    pub silent_since: Option<Time>,
    /// It has dead letters, so it may not have been silent: what it sent could not be used.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub has_dead_letters: bool,
    /// Why its API refuses us.
    pub fault: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Incident {
    pub title: String,
    pub external_id: Option<String>,
    pub url: Option<String>,
    /// The monitor's project, to name when no service matches it.
    pub project: Option<String>,
    pub environment: Option<Environment>,
    pub onset: Time,
    pub onset_kind: OnsetKind,
    /// When the occurrence that gave the stack and the release happened. The onset, if none did.
    pub observed_at: Time,
    /// When the same issue was failing before, or the same alert fired.
    pub earlier_episodes: Vec<Period>,
    pub failure: Failure,
    pub failure_source: FailureSource,
}

impl Incident {
    /// An error tracker always names a project. Events and alerts name their service, or nothing.
    pub fn is_from_tracker(&self) -> bool {
        self.project.as_deref().is_some_and(|name| project::service_name(name).is_none())
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Period {
    pub from: Time,
    pub to: Time,
}

/// Where an incident's stack came from.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum FailureSource {
    /// The incident's own first occurrence.
    Occurrence,
    /// An occurrence in an earlier episode: the files hold, the line numbers may not.
    EarlierEpisode,
    /// The summary, which has one frame at most.
    Summary,
    /// A metric alert, which has no stack.
    Alert,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Service {
    pub name: String,
    pub basis: ServiceBasis,
    /// Its folder in the repository, or `None` for the whole of it.
    pub root: Option<String>,
    /// The folders of the repository's other services.
    pub other_roots: Vec<String>,
}

/// How an incident was tied to its service.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ServiceBasis {
    Mapping,
    /// The service deployed, or its repository holds, the commit that the release names.
    Release,
    /// It has the name of the monitor's project.
    Name,
    /// A label other than `service` has its name or an alias.
    Label,
    /// There is no other service that it could be.
    OnlyService,
}

/// The release that the failure named, and every commit that the name was found to mean.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Release {
    pub name: String,
    /// The most trustworthy first.
    pub matches: Vec<ReleaseMatch>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct ReleaseMatch {
    pub sha: CommitSha,
    pub via: ReleaseVia,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ReleaseVia {
    Sha,
    ShortSha,
    Tag(String),
    Deployment(String),
}

/// What went live in the incident's service and environment around the onset.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Deploys {
    /// Someone named a good and a bad revision. No deploy was observed, so the times mean nothing.
    pub given: bool,
    /// How long a release must serve without the issue to count as good.
    pub soak_minutes: u32,
    /// Set for a slow burn: how long before onset a release must have gone live to count as good.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub slow_burn_minutes: Option<u32>,
    /// Oldest first.
    pub activations: Vec<Activation>,
    /// Builds that succeeded since the last known good went live, but were not seen to serve.
    pub unserved: Vec<Activation>,
    /// Those that were built after the failure was observed, oldest first. They move no rank.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub later: Vec<Activation>,
    /// Empty unless no deploy has the incident's own environment. These are then the deploys of the
    /// first, and the rest fit its name as well.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub environments: Vec<Environment>,
    /// The deployment that was reported live just after onset, and may have been serving by then.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rolling_out: Option<String>,
    /// Set when one of the activations served beside the release before it, and had not replaced it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub unfinished: Option<UnfinishedRollout>,
}

impl Deploys {
    /// The activations, and then the later ones. [`CodeChange::shipped_in`] counts in this order.
    pub fn all(&self) -> impl Iterator<Item = &Activation> + Clone {
        self.activations.iter().chain(&self.later)
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct UnfinishedRollout {
    pub deployment: String,
    pub is_canary: bool,
    /// False when only its failure was reported, so that its start is a guess.
    pub is_start_reported: bool,
    pub failed_at: Option<Time>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Activation {
    pub deployment: String,
    pub sha: Option<CommitSha>,
    pub url: Option<String>,
    pub kind: ActivationKind,
    /// When the deployment was first heard of, which is about when its build began.
    pub built_at: Time,
    pub at: Time,
}

impl Activation {
    pub fn has_code_of(&self, other: &Self) -> bool {
        self.deployment == other.deployment || (self.sha.is_some() && self.sha == other.sha)
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct OtherChange {
    pub id: String,
    pub kind: OtherChangeKind,
    pub title: String,
    pub at: Time,
}
