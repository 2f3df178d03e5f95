//! The one change that is named, if there is one.

use changegraph_domain::snapshot::{CallBasis, Confirmed, Snapshot};
use changegraph_domain::{Time, Verdict};

use crate::{Arrival, Call, Candidate, Grounds, Ranking, Subject, tuning};
use changegraph_timeline::episodes_on;

#[derive(Debug, Clone, Copy)]
pub struct Suspect<'a> {
    pub subject: Subject<'a>,
    pub basis: Basis,
    /// `None` when the records do not show it going live in the failing release.
    pub(super) arrival: Option<Arrival>,
    pub(super) call: Option<Call<'a>>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Basis {
    Candidate,
    Latent,
    Confirmed,
}

impl<'a> Suspect<'a> {
    pub(super) fn of(candidate: &Candidate<'a>) -> Self {
        let Candidate { subject, arrival, call, .. } = *candidate;
        Self { subject, basis: Basis::Candidate, arrival: Some(arrival), call }
    }
}

/// The change that the evidence singles out, whatever anyone has confirmed.
pub(crate) fn singled_out<'a>(snapshot: &Snapshot, ranking: &Ranking<'a>) -> Option<Suspect<'a>> {
    match (ranking.grounds, &ranking.latent[..], &ranking.contenders[..]) {
        (Grounds::Recovered, _, &[only]) => Some(Suspect::of(&ranking.candidates[only])),
        (Grounds::Latent, [first, others @ ..], _) if ranking.outside.is_none() => {
            let leads =
                others.iter().all(|it| first.hit.points - it.hit.points >= tuning::SUSPECT_LEAD);
            let (subject, arrival) = (Subject::Code(first.change), Some(first.arrival));
            leads.then_some(Suspect { subject, basis: Basis::Latent, arrival, call: None })
        }
        (Grounds::StandsOut | Grounds::Touches | Grounds::Timing, _, [0]) => {
            let first = &ranking.candidates[0];
            let is_told = match first.touches() {
                _ if let Some(cause) = ranking.outside => {
                    first.bears_on(cause, ranking.peer.as_ref())
                }
                true => {
                    first.is_near()
                        || first.call.is_some()
                        || ranking.peer.as_ref().is_none_or(|peer| peer.is_named_by(first.subject))
                }
                // A stack of its own says more than that another service failed first.
                false
                    if first.call.is_some_and(|it| it.service.basis == CallBasis::FailedFirst) =>
                {
                    let has_stack = snapshot.incident.failure.frames().next().is_some();
                    timing_tells(snapshot, first) && (!has_stack || ranking.peer.is_some())
                }
                // Words of a failing peer weigh against the service's own code, and clear nothing.
                false => {
                    timing_tells(snapshot, first)
                        && (first.is_off_every_stack() || ranking.peer.is_none())
                }
            };
            (is_told || ranking.verdict() == Verdict::Likely).then(|| Suspect::of(first))
        }
        _ => None,
    }
}

/// Whether a change came so shortly before a new failure that this alone is worth acting on.
pub(super) fn timing_tells(snapshot: &Snapshot, candidate: &Candidate<'_>) -> bool {
    candidate.penalties.is_empty()
        && candidate.downstream_of.is_none()
        && came_just_before(snapshot, candidate.arrival.at, candidate.arrival.activation)
}

pub(super) fn came_just_before(snapshot: &Snapshot, at: Time, activation: Option<usize>) -> bool {
    let (incident, activations) = (&snapshot.incident, &snapshot.deploys.activations);
    let replaced = activation.and_then(|index| activations[..index].last());
    incident.onset - at <= crate::TIMING_TELLS
        && snapshot.other_system().is_none()
        && replaced.is_none_or(|it| episodes_on(incident, activations, it) == 0)
}

/// The change that an engineer named, with all that the ranking knows of it.
pub(super) fn confirmed<'a>(cause: &'a Confirmed, ranking: &Ranking<'a>) -> Option<Suspect<'a>> {
    let described = match cause {
        Confirmed::Commit(change) => Subject::Code(change),
        Confirmed::Change(change) => Subject::Other(change),
        Confirmed::NoChange => return None,
    };
    let set_aside = ranking.set_aside.iter().map(|aside| {
        let arrival = aside.reason.arrival();
        Suspect { subject: aside.subject, basis: Basis::Confirmed, arrival, call: aside.call }
    });
    let known = Vec::from_iter(ranking.candidates.iter().map(Suspect::of).chain(set_aside));
    let unplaced =
        Suspect { subject: described, basis: Basis::Confirmed, arrival: None, call: None };
    // A commit of another repository is placed by the deploy that has it.
    let by_deploy = known.iter().find(|it| described.is(it.subject)).map(|found| {
        let deploy = if let Subject::CalledDeploy(_, it) = found.subject { Some(it) } else { None };
        Suspect {
            arrival: found.arrival,
            call: found.call.map(|call| Call { deploy, ..call }),
            ..unplaced
        }
    });
    let found = known.iter().copied().find(|it| it.subject.is(described)).or(by_deploy);
    Some(Suspect { basis: Basis::Confirmed, ..found.unwrap_or(unplaced) })
}
