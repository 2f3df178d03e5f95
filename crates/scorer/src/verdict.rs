//! Decides how much a ranking can be trusted.

use changegraph_domain::event::ActivationKind;
use changegraph_domain::snapshot::{CodeChange, FailureSource, Snapshot, crash_site};
use changegraph_domain::{OutsideCause, Verdict};

use crate::{Baseline, Candidate, Hit, Latent, Overlap, Peer, Penalty, Subject, tuning};

/// Why the verdict is what it is.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Grounds {
    StandsOut,
    /// Some candidates touch the stack, and none stands out.
    Touches,
    Latent,
    /// Something went live shortly before onset, and cannot be compared with the stack.
    Timing,
    /// The failure stopped when the candidates were undone.
    Recovered,
    NothingWentLive,
    /// The failure went on without each change that had gone live.
    AllCleared,
    NothingNear,
    /// The failure reads like an outage elsewhere, and no candidate is near it.
    Upstream,
    /// It is not known whether the failure is production's.
    UnknownEnvironment,
    NoRepository,
    NoBaseline,
    /// The failing commit, a candidate's files, the stack or some of the changes are not known.
    NotComparable,
}

impl Grounds {
    pub(crate) fn verdict(self) -> Verdict {
        match self {
            Self::StandsOut => Verdict::Likely,
            Self::Touches | Self::Latent | Self::Timing | Self::Recovered => Verdict::Plausible,
            Self::NothingWentLive | Self::AllCleared | Self::NothingNear | Self::Upstream => {
                Verdict::NoChangeExplains
            }
            Self::UnknownEnvironment
            | Self::NoRepository
            | Self::NoBaseline
            | Self::NotComparable => Verdict::InsufficientData,
        }
    }
}

pub(crate) fn judge(
    snapshot: &Snapshot,
    baseline: &Baseline<'_>,
    candidates: &[Candidate<'_>],
    latent: &[Latent<'_>],
    (peer, outside): (Option<&Peer>, Option<OutsideCause>),
) -> Grounds {
    let (incident, has_peer) = (&snapshot.incident, peer.is_some());
    // A summary never names an environment, so the failure may as well be staging's.
    if incident.failure_source == FailureSource::Summary && incident.environment.is_none() {
        return Grounds::UnknownEnvironment;
    }
    let is_recent = |it: &Candidate<'_>| incident.onset - it.arrival.at <= tuning::RECENT;
    let any = |test: &dyn Fn(&Candidate<'_>) -> bool| candidates.iter().any(test);

    let has_stack = snapshot.code.as_ref().is_some_and(|code| crash_site(&code.frames).is_some());
    if let [first, others @ ..] = candidates
        && stands_out(first, others, has_stack)
        && (!has_peer || first.is_near())
        && outside.is_none_or(|cause| first.bears_on(cause, peer))
        && surely_went_live(snapshot, baseline, first)
    {
        return Grounds::StandsOut;
    }
    // A flag or a setting that has only just changed is likelier than the old code that it woke.
    let is_trigger = |it: &Candidate<'_>| {
        it.is_off_every_stack() && incident.onset - it.arrival.at <= crate::TIMING_TELLS
    };
    if !latent.is_empty() && !any(&is_trigger) {
        return Grounds::Latent;
    }
    let is_excused = |it: &Candidate<'_>| has_peer && !it.has_clue_in_diff();
    if any(&|it| it.is_near() || (it.touches() && !is_excused(it))) {
        return Grounds::Touches;
    }
    if any(&|it| is_recent(it) && it.is_off_every_stack()) {
        return Grounds::Timing;
    }

    let Some(code) = &snapshot.code else { return Grounds::NoRepository };
    let unchanged_for_long = (baseline.failing.activation).is_some_and(|index| {
        incident.onset - snapshot.deploys.activations[index].at > crate::LONGEST_WINDOW
    });
    let is_whole = snapshot.cut_short.is_empty();
    if unchanged_for_long && candidates.is_empty() && is_whole && baseline.failing.sha.is_some() {
        return Grounds::NothingWentLive;
    }
    let cannot_be_cleared = |it: &Candidate<'_>| match it.subject {
        _ if it.call.is_some() => false,
        Subject::Code(_) => {
            matches!(it.overlap, Overlap::Unknown)
                && !it.penalties.contains(&Penalty::DocsOrTestsOnly)
        }
        subject => matches!(subject, Subject::Deploy(_)),
    };
    let is_new = |it: &Candidate<'_>| baseline.good.is_some() || it.arrival.activation > Some(0);
    if any(&|it| cannot_be_cleared(it) && is_recent(it) && is_new(it)) {
        Grounds::Timing
    } else if baseline.good.is_none() {
        Grounds::NoBaseline
    } else if any(&cannot_be_cleared) || code.tip.as_ref() != baseline.failing.sha || !is_whole {
        Grounds::NotComparable
    } else if candidates.is_empty() {
        Grounds::NothingWentLive
    } else if has_peer {
        Grounds::Upstream
    } else {
        Grounds::NothingNear
    }
}

/// Whether the first candidate's arrival is known well enough to accuse it.
fn surely_went_live(snapshot: &Snapshot, baseline: &Baseline<'_>, first: &Candidate<'_>) -> bool {
    // A called service's deploys, or the failure itself, show that these went live.
    let is_own = |change: &&CodeChange| {
        first.call.is_none_or(|call| call.deploy.is_none()) && change.clues.drops.is_none()
    };
    let Some(change) = first.subject.code().filter(is_own) else { return true };
    let tip = snapshot.code.as_ref().and_then(|code| code.tip.as_ref());
    match first.arrival.activation.map(|index| &snapshot.deploys.activations[index]) {
        // Something was live, and which commit that was is only a guess.
        _ if baseline.live.is_some() && tip != baseline.failing.sha => false,
        // With no promotions to go by, an earlier build may have served it too.
        Some(activation) if activation.kind == ActivationKind::Build => !snapshot
            .deploys
            .unserved
            .iter()
            .any(|it| (change.landed_at..activation.at).contains(&it.built_at)),
        Some(_) => true,
        // Landing stands in for going live, so an older change may have run quietly for days.
        None => {
            (change.landing_reported || baseline.good.is_some())
                && snapshot.incident.onset - first.arrival.at <= tuning::RECENT
        }
    }
}

fn stands_out(first: &Candidate<'_>, others: &[Candidate<'_>], has_stack: bool) -> bool {
    let overlap = first.components.overlap;
    // Of two changes that each only came close, landing last is no ground to be sure.
    let wrote_line = first.overlap.hits().iter().any(Hit::wrote_line);
    let overlap_of = |other: &Candidate<'_>| {
        if wrote_line { other.components.overlap } else { other.own_overlap }
    };
    // A stack cannot clear a flag or a variable, and one may have woken code that ran quietly.
    let came_later = |other: &Candidate<'_>| {
        matches!(other.subject, Subject::Other(_) | Subject::Config(..))
            && (other.components.temporal - first.components.temporal >= tuning::LIKELY_LEAD
                || (other.is_near()
                    && other.arrival.at > first.arrival.at
                    && !first.overlap.is_near_stack()))
    };
    let (least, lead) = match first.overlap.is_near_stack() {
        true => (tuning::LIKELY_OVERLAP, tuning::LIKELY_LEAD),
        false if has_stack => (tuning::LIKELY_OVERLAP, tuning::LIKELY_LEAD_BY_SYMPTOM),
        false => (tuning::LIKELY_OVERLAP_BY_SYMPTOM, tuning::LIKELY_LEAD_BY_SYMPTOM),
    };
    overlap >= least
        && first.touches()
        && !others.iter().any(came_later)
        && others.iter().all(|other| {
            overlap - overlap_of(other) >= lead && first.score() - other.score() >= lead
        })
}
