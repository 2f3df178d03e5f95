//! Ranks the changes in a snapshot.
//!
//! [`rank`] is a pure function: it reads no clock, counts in integers and breaks ties by a stable
//! key. So is [`advise`], which decides what to do about a ranking. Both return reasons as data, and
//! leave the wording to the evidence crate. Only a clue words itself, so that it is one module.

mod advice;
mod bystanders;
mod called;
mod clues;
mod config;
mod contest;
mod finding;
mod ladder;
mod outcome;
mod overlap;
mod overtaking;
mod peer;
mod placement;
mod points;
mod recurrence;
mod score;
mod tuning;
mod verdict;

use std::cmp::Reverse;

pub use advice::{Advice, Basis, Course, Doubt, Suspect, WayBack, advise, suspect_commit};
pub use called::Call;
use changegraph_domain::snapshot::{CalledService, CodeChange, Snapshot};
use changegraph_domain::{OutsideCause, Time, Verdict};
pub use changegraph_timeline::{
    Baseline, CLOCK_SKEW, Failing, Good, LONGEST_ROLLOUT, LONGEST_WINDOW, PassedOver, TIMING_TELLS,
};
pub use clues::{Clue, Strength, best_flow_edit};
pub use config::applied_by;
pub use finding::finding;
pub use ladder::Window;
use outcome::Hindsight;
pub use outcome::{Recovery, Remedy, Undoing};
pub use overlap::{Grade, Hit, Overlap};
pub use peer::Peer;
pub use placement::{Arrival, Certainty, Subject};
use placement::{Placed, Standing};
pub use points::Points;
pub use score::{Candidate, Components, Penalty};
pub use verdict::Grounds;

/// Goes up when the same snapshot is scored on other principles.
pub const VERSION: u32 = 2;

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
    initial: Option<Box<Ranking<'a>>>,
    /// The indices of the candidates that the evidence puts no other ahead of.
    contenders: Vec<usize>,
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
    call: Option<Call<'a>>,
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
    fn arrival(self) -> Option<Arrival> {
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

pub fn rank(snapshot: &Snapshot) -> Ranking<'_> {
    let initial = rank_with(snapshot, Hindsight::None);
    let is_cleared =
        |it: &Candidate<'_>| outcome::clearance(snapshot, it.subject, it.call).is_some();
    let mut revised = initial
        .candidates
        .iter()
        .any(is_cleared)
        .then(|| rank_with(snapshot, Hindsight::Sightings));

    let so_far = revised.as_ref().unwrap_or(&initial);
    let mut recovery = outcome::recovery(snapshot, so_far);
    if let Some(recovery) = &mut recovery
        && advice::singled_out(snapshot, so_far)
            .and_then(|it| recovery.undoing_of(it.subject))
            .is_none()
    {
        // A late recovery can bear a suspect out, and is too weak to make one.
        let at = recovery.at;
        recovery.undone.retain(|(_, it)| at - it.at <= tuning::PROMPT_RECOVERY);
        // Any deploy ends a slow burn for a while, since it starts new instances.
        if snapshot.deploys.slow_burn_minutes.is_some() {
            recovery.undone.retain(|(_, it)| !matches!(it.remedy, Remedy::Rollback(_)));
        }
        if !recovery.undone.is_empty() {
            revised = Some(rank_with(snapshot, Hindsight::Recovery(recovery)));
        }
    }
    match revised {
        Some(revised) => Ranking { recovery, initial: Some(Box::new(initial)), ..revised },
        None => Ranking { recovery, ..initial },
    }
}

fn is_widespread(snapshot: &Snapshot) -> bool {
    snapshot.failing_too.iter().filter(|other| !other.is_related).count() >= tuning::WIDESPREAD
}

fn rank_with<'a>(snapshot: &'a Snapshot, hindsight: Hindsight<'a, '_>) -> Ranking<'a> {
    let onset = snapshot.incident.onset;
    let baseline = Baseline::of(snapshot);
    let stack = overlap::Stack::new(snapshot);
    let (mut scored, mut latent, mut set_aside) = (Vec::new(), Vec::new(), Vec::new());

    let mut placed = called::place(snapshot, placement::place(snapshot, &baseline));
    for (it, call) in &mut placed {
        it.standing = hindsight.revise(snapshot, it, *call);
    }
    let has_recovered = matches!(hindsight, Hindsight::Recovery(_));
    let new_code = Vec::from_iter(placed.iter().filter_map(|(it, _)| it.new_code()));
    let clues = clues::Clues::new(snapshot, &new_code);
    for (Placed { subject, standing }, call) in placed {
        let reason = match standing {
            Standing::New(arrival) => {
                match score::score(snapshot, (&stack, &clues), subject, arrival, call) {
                    Some(_)
                        if !has_recovered && recurrence::predates(snapshot, subject, arrival) =>
                    {
                        Exclusion::SeenBefore(arrival)
                    }
                    Some(candidate) => {
                        scored.push(candidate);
                        continue;
                    }
                    None => Exclusion::OtherService,
                }
            }
            Standing::InGood(arrival) => {
                if let Subject::Code(change) = subject
                    && !has_recovered
                    && onset - arrival.at <= LONGEST_WINDOW
                    && let Some(hit) = stack.latent_hit(change, arrival)
                {
                    latent.push(Latent { change, arrival, hit });
                }
                Exclusion::BeforeLastKnownGood(arrival)
            }
            Standing::Excluded(reason) => reason,
        };
        set_aside.push(SetAside { subject, reason, call });
    }

    overtaking::discount(&mut scored);
    bystanders::discount(&mut scored);
    bystanders::discount_downstream(snapshot, &mut scored);
    let window = ladder::climb(onset, baseline.good.map(|good| good.activation.at), &scored);
    let (mut candidates, too_old): (Vec<_>, Vec<_>) =
        scored.into_iter().partition(|it| has_recovered || it.arrival.at >= window.from);
    set_aside.extend(too_old.into_iter().map(|candidate| SetAside {
        subject: candidate.subject,
        reason: Exclusion::OutsideWindow(candidate.arrival),
        call: candidate.call,
    }));
    if candidates.iter().any(Candidate::is_near) {
        latent.clear();
    }

    // The sorts are stable and the snapshot is ordered, which settles what these keys leave tied.
    candidates.reverse();
    candidates.sort_by_key(|c| Reverse((c.score(), c.components.overlap, c.subject.made_at())));
    latent.sort_by_key(|latent| Reverse((latent.hit.points, latent.arrival.at)));
    set_aside.sort_by_key(|aside| Reverse(aside.subject.made_at()));

    let peer = Peer::of(&snapshot.incident);
    let shared = is_widespread(snapshot).then_some(OutsideCause::Shared);
    let outside = clues.outside_cause.or(shared).filter(|_| !has_recovered);
    let has_cleared = set_aside.iter().any(|it| matches!(it.reason, Exclusion::FailedWithout(..)));
    let grounds =
        match verdict::judge(snapshot, &baseline, &candidates, &latent, (peer.as_ref(), outside)) {
            grounds @ (Grounds::StandsOut | Grounds::UnknownEnvironment) => grounds,
            _ if has_recovered && !candidates.is_empty() => Grounds::Recovered,
            _ if has_cleared && candidates.is_empty() && latent.is_empty() => Grounds::AllCleared,
            grounds => grounds,
        };
    let contenders = match grounds {
        Grounds::StandsOut => vec![0],
        Grounds::UnknownEnvironment => Vec::new(),
        _ => contest::contenders(snapshot, &candidates),
    };
    let (recovery, initial) = (None, None);
    Ranking {
        baseline,
        window,
        candidates,
        latent,
        set_aside,
        grounds,
        peer,
        outside,
        recovery,
        initial,
        contenders,
    }
}
