//! Finds the candidates that the evidence cannot tell apart.
//!
//! A score orders every list, but much of it says nothing of this failure: a file's history, whose
//! folder it is in, a few minutes of timing. So only three things put one change ahead of another:
//! a penalty, nearness to the failure, and going live markedly later.

use changegraph_domain::Time;
use changegraph_domain::snapshot::Snapshot;

use crate::score::slowness;
use crate::{CLOCK_SKEW, Candidate, Penalty, Points, Subject, tuning};

/// The indices of the candidates that no other is ahead of.
pub(crate) fn contenders(snapshot: &Snapshot, candidates: &[Candidate<'_>]) -> Vec<usize> {
    let is_stand_in = |it: &Candidate<'_>| candidates.iter().any(|other| stands_in_for(it, other));
    let entrants = candidates.iter().enumerate().filter(|(_, candidate)| {
        matches!(candidate.subject, Subject::Code(_)) || !is_stand_in(candidate)
    });
    let entrants: Vec<_> = entrants.map(|(index, it)| Entrant::new(snapshot, index, it)).collect();
    let is_beaten = |it: &Entrant| entrants.iter().any(|other| other.is_ahead_of(it, snapshot));
    entrants.iter().filter(|it| !is_beaten(it)).map(|it| it.index).collect()
}

/// Whether `other` is a more exact account of the same thing.
fn stands_in_for(candidate: &Candidate<'_>, other: &Candidate<'_>) -> bool {
    match (candidate.subject, other.subject) {
        (Subject::Redeploy(_), Subject::Other(_)) => {
            candidate.arrival.activation == other.arrival.activation
        }
        (Subject::CalledDeploy(_, deploy), Subject::Code(_)) => {
            other.call.is_some_and(|call| call.deploy == Some(deploy))
        }
        (Subject::Other(earlier), Subject::Other(later)) => {
            earlier.id == later.id && earlier.at < later.at
        }
        _ => false,
    }
}

struct Entrant {
    index: usize,
    penalty: Points,
    /// Its only penalty is for missing the stack, which a cause can do.
    only_misses_stack: bool,
    /// Zero unless its diff bears on the failure.
    overlap: Points,
    /// Its overlap, with any mere likeness.
    resemblance: Points,
    is_near: bool,
    is_near_stack: bool,
    is_off_every_stack: bool,
    arrived: Time,
    /// It may have gone live only after onset.
    is_doubtful: bool,
}

impl Entrant {
    fn new(snapshot: &Snapshot, index: usize, candidate: &Candidate<'_>) -> Self {
        let activation = candidate.arrival.activation.map(|it| &snapshot.deploys.activations[it]);
        Self {
            index,
            penalty: candidate.penalties.iter().map(|penalty| penalty.points()).sum(),
            only_misses_stack: candidate.penalties == [Penalty::NoOverlap],
            overlap: if candidate.touches() { candidate.components.overlap } else { Points::ZERO },
            resemblance: candidate.components.overlap,
            is_near: candidate.is_near(),
            is_near_stack: candidate.overlap.is_near_stack(),
            is_off_every_stack: candidate.is_off_every_stack(),
            arrived: candidate.arrival.at,
            is_doubtful: activation.is_some_and(|it| it.at > snapshot.incident.onset + CLOCK_SKEW),
        }
    }

    fn is_ahead_of(&self, rival: &Self, snapshot: &Snapshot) -> bool {
        let rival_is_later = rival.is_markedly_later(self, snapshot);
        if self.penalty != rival.penalty {
            let timing_makes_up = rival.only_misses_stack && rival_is_later;
            return self.penalty < rival.penalty
                && (self.overlap > Points::ZERO || !timing_makes_up);
        }
        if self.overlap - rival.resemblance >= tuning::SUSPECT_LEAD {
            // An edit somewhere in a route's flow says no more than a flag that is read there.
            let woke_flow = rival.is_near && rival.arrived > self.arrived && !self.is_near_stack;
            // A day holds many flags and deploys of other services, and few edits that fit a leak.
            let is_slow_burn = snapshot.deploys.slow_burn_minutes.is_some();
            return !rival.is_off_every_stack
                || (is_slow_burn && !rival.is_near)
                || (self.is_near && !rival_is_later && !woke_flow);
        }
        let is_as_near =
            self.overlap >= rival.overlap || (self.is_off_every_stack && !rival.is_near);
        is_as_near && self.is_markedly_later(rival, snapshot)
    }

    /// The rival had run quietly for a good while, and far longer than this took to show.
    fn is_markedly_later(&self, rival: &Self, snapshot: &Snapshot) -> bool {
        let head_start = self.arrived - rival.arrived;
        !self.is_doubtful
            && head_start >= tuning::HEAD_START * slowness(snapshot)
            && head_start >= (snapshot.incident.onset - self.arrived) * tuning::HEAD_START_FACTOR
    }
}
