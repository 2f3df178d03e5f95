//! What a ranking finds.

use changegraph_domain::snapshot::{CalledService, CodeChange};
use changegraph_domain::{OutsideCause, Time, Verdict};

use crate::{
    Arrival, Baseline, Call, Candidate, Grounds, Hit, Peer, Recovery, Subject, Undoing, Window,
};

#[derive(Debug)]
pub struct Ranking<'a> {
    pub baseline: Baseline<'a>,
    pub window: Window,
    /// Best first.
    pub candidates: Vec<Candidate<'a>>,
    /// Changes at the crash site that the last known good already had. Nearest first.
    pub latent: Vec<Latent<'a>>,
    /// Newest first.
    pub set_aside: Vec<SetAside<'a>>,
    pub grounds: Grounds,
    pub peer: Option<Peer>,
    /// What the symptom points at, other than a change.
    pub outside: Option<OutsideCause>,
    pub recovery: Option<Recovery<'a>>,
    /// Set when the outcome has changed the ranking.
    pub(crate) initial: Option<Box<Ranking<'a>>>,
    /// The indices of the candidates that the evidence puts no other ahead of.
    pub(crate) contenders: Vec<usize>,
}

#[derive(Debug)]
pub struct Latent<'a> {
    pub change: &'a CodeChange,
    pub arrival: Arrival,
    pub hit: Hit<'a>,
}

/// A change that was considered and is no candidate.
#[derive(Debug)]
pub struct SetAside<'a> {
    pub subject: Subject<'a>,
    pub reason: Exclusion<'a>,
    pub(crate) call: Option<Call<'a>>,
}

#[derive(Debug, Clone, Copy)]
pub enum Exclusion<'a> {
    /// It is not in the failing commit. `served` is when it last went live in another release.
    NotDeployed {
        served: Option<Time>,
    },
    AfterOnset,
    BeforeLastKnownGood(Arrival),
    /// The failure was coming and going before it went live.
    SeenBefore(Arrival),
    OutsideWindow(Arrival),
    RevertedBy(&'a CodeChange),
    Reverts(&'a CodeChange),
    OtherService,
    /// It is this called service's, and none of that one's recent deploys brought it.
    NotNewIn(&'a CalledService),
    /// No deploy of its configuration's repository had it at onset.
    NotApplied,
    /// It tells that this change's migration ran.
    Ran(&'a CodeChange),
    /// The failure went on after this.
    FailedWithout(Arrival, Undoing<'a>),
    /// The failure stopped when other changes were undone, and this one was not.
    StillLive(Arrival),
}

impl Exclusion<'_> {
    /// `None` for a change that was not live at onset.
    pub(crate) fn arrival(self) -> Option<Arrival> {
        match self {
            Self::BeforeLastKnownGood(arrival)
            | Self::OutsideWindow(arrival)
            | Self::SeenBefore(arrival)
            | Self::FailedWithout(arrival, _)
            | Self::StillLive(arrival) => Some(arrival),
            _ => None,
        }
    }
}

impl<'a> Ranking<'a> {
    /// The candidates that tie for first place, or the one that is ahead. Best score first.
    pub fn contenders(&self) -> impl Iterator<Item = &Candidate<'a>> {
        self.contenders.iter().map(|&index| &self.candidates[index])
    }

    pub fn is_contender(&self, index: usize) -> bool {
        self.contenders.contains(&index)
    }

    /// Whether the failure was coming and going before some change went live.
    pub fn is_old_failure(&self) -> bool {
        self.set_aside.iter().any(|aside| matches!(aside.reason, Exclusion::SeenBefore(_)))
    }

    /// The ranking as it was before the outcome was known.
    pub fn initial(&self) -> &Self {
        self.initial.as_deref().unwrap_or(self)
    }

    /// Whether the outcome has cleared a change.
    pub fn is_revised(&self) -> bool {
        self.initial.is_some()
    }

    /// The changes that the failure went on without, each with how it was undone.
    pub fn cleared(&self) -> impl Iterator<Item = (Subject<'a>, Undoing<'a>)> {
        self.set_aside.iter().filter_map(|aside| match aside.reason {
            Exclusion::FailedWithout(_, undoing) => Some((aside.subject, undoing)),
            _ => None,
        })
    }

    /// Whether one of them had come first, alone or in a tie.
    pub fn has_cleared_suspect(&self) -> bool {
        self.cleared()
            .any(|(cleared, _)| self.initial().contenders().any(|it| it.subject.is(cleared)))
    }

    pub fn verdict(&self) -> Verdict {
        self.grounds.verdict()
    }
}
