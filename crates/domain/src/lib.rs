//! The vocabulary that every other crate shares. Nothing here does I/O.
//!
//! Sources turn deliveries into [`event::GraphEvent`]s, and the scorer reads a
//! [`snapshot::Snapshot`].

mod actor;
mod cause;
mod commit;
mod config_path;
mod destination;
mod environment;
pub mod episode;
pub mod event;
mod failure;
mod id;
pub mod keys;
pub mod outage;
pub mod paths;
mod people;
pub mod project;
mod provider;
pub mod pull_request;
pub mod read_model;
mod repo;
pub mod resolution;
mod role;
mod sha;
pub mod snapshot;
pub mod stale;
mod symptom;
pub mod text;
mod verdict;
pub mod wording;

pub use actor::{Actor, Principal, Role};
pub use cause::Cause;
pub use commit::Commit;
pub use config_path::ConfigPath;
pub use destination::{DestinationKind, DestinationState};
pub use environment::Environment;
pub use failure::{Exception, Failure, Frame};
pub use id::{
    ConnectionId, DestinationId, ForgeAppId, IncidentId, MirrorId, SessionId, TenantId, TokenId,
    stable_uuid,
};
pub use people::{Audience, AudienceKind, Person};
pub use provider::Provider;
pub use repo::{RepoId, RepoName, path_inside, service_root};
pub use role::{DeployWitness, SourceRole};
pub use sha::{CommitSha, ShaPrefix, is_plain_ref};
pub use symptom::{Nature, OutsideCause, Symptom, image_name, image_tag};
pub use verdict::Verdict;

/// An instant, always in UTC.
pub type Time = chrono::DateTime<chrono::Utc>;

/// Text that does not have the form that its type demands.
#[derive(Debug, thiserror::Error)]
#[error("{text:?} is not {expected}")]
pub struct ParseError {
    text: String,
    expected: &'static str,
}

impl ParseError {
    fn new(text: &str, expected: &'static str) -> Self {
        Self { text: text.to_owned(), expected }
    }
}
