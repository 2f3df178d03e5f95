//! Turns a repository's history into the code facts of a snapshot.
//!
//! [`from_mirror`] reads ancestry and lines from git. [`from_payloads`] makes do with what the
//! webhooks said. Neither knows a database or a vendor.
//!
//! With a mirror there are three steps. `facts` says what each change did, whatever the incident.
//! `symptom` finds the code that the incident points at. `signals` compares the two.

mod aftermath;
mod changes;
mod checkout;
mod deploy;
mod elsewhere;
mod facts;
mod flags;
mod impact;
mod key_uses;
mod listing;
mod manifests;
mod mends;
mod mirror;
mod origin;
mod owners;
mod payloads;
mod release;
mod reverts;
mod signals;
mod symptom;
mod words;

pub use aftermath::{describe_commit, known_only_by_sha, try_revert};
use changegraph_domain::snapshot::{CodeChange, Deploys, Incident, Service};
use changegraph_domain::{CommitSha, RepoName, Time};
pub use changegraph_timeline::changes::Delivered;
use changegraph_timeline::changes::History;
use changegraph_timeline::{Baseline, considered_since};
use changes::{Chronicle, Outline, outline};
pub use checkout::{Regression, from_checkout};
use chrono::TimeDelta;
pub use deploy::Deploy;
pub use elsewhere::{Capped, Elsewhere, keep_telling_fields};
pub use flags::folders_with_keys;
pub use impact::{Span, gist};
pub use listing::{layout_at, listed_changes, shipped_commits};
pub use manifests::{ImageSearch, bases_of, has_files_named, images_at};
pub use mirror::{Gathered, from_mirror};
pub use payloads::from_payloads;
pub use release::ReleaseReadings;
use symptom::Terms;

/// How long after onset a change is still explained, as a hotfix is. Nothing later is an input.
pub const HORIZON: TimeDelta = TimeDelta::hours(24);

/// A constant regular expression, which is compiled at its first use.
macro_rules! pattern {
    ($pattern:expr) => {
        std::sync::LazyLock::new(|| regex::Regex::new($pattern).expect("the pattern is valid"))
    };
}
use pattern;

/// What to gather facts about.
pub struct Request<'a> {
    pub repo: &'a RepoName,
    pub incident: &'a Incident,
    pub service: Option<&'a Service>,
    pub deploys: &'a Deploys,
    /// Of the flags, variables and settings that changed outside the repository, the newest first.
    pub keys: &'a [&'a str],
    pub baseline: &'a Baseline<'a>,
    pub delivered: &'a Delivered,
}

impl<'a> Request<'a> {
    fn since(&self) -> Time {
        considered_since(self.incident.onset, self.deploys)
    }

    fn outline(&self, history: &History, tip: Option<&CommitSha>) -> Vec<Outline> {
        let deploys = &Vec::from_iter(self.deploys.all());
        outline(Chronicle { deploys, delivered: self.delivered, since: self.since() }, history, tip)
    }

    /// When the failing code was taken from the default branch, for want of its commit.
    fn built_at(&self) -> Time {
        let activation = self.baseline.failing.activation;
        activation.map_or(self.incident.onset, |index| self.deploys.activations[index].built_at)
    }

    /// Whether the failing commit has a change, and the last known good has not.
    fn is_new(&self, change: &CodeChange) -> bool {
        change.in_tip && self.baseline.good.is_none_or(|good| !change.is_shipped_in(good.index))
    }

    /// The symptom's telling words. The service's own name is none.
    fn terms(&self) -> Terms {
        Terms::new(
            self.incident.symptom().texts(),
            self.service.map_or("", |service| &service.name),
        )
    }

    fn root(&self) -> Option<&'a str> {
        self.service?.root.as_deref()
    }
}
