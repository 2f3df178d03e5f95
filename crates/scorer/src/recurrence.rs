//! What the earlier episodes of a failure say about a change.

use changegraph_domain::snapshot::Snapshot;
use changegraph_timeline::{FLAP_GAP, earlier_episodes, episodes_on, live_at};
use chrono::TimeDelta;

use crate::{Arrival, Subject, tuning};

/// Whether the failure was already coming and going before a change went live, without it.
///
/// One old episode is not enough: the same alert fires for many causes.
pub(crate) fn predates(snapshot: &Snapshot, subject: Subject<'_>, arrival: Arrival) -> bool {
    let (incident, activations) = (&snapshot.incident, &snapshot.deploys.activations[..]);
    let before =
        earlier_episodes(incident, activations).filter(|episode| episode.from < arrival.at);
    let Some(last) = before.max_by_key(|episode| episode.from) else { return false };
    let Some(seen_on) = live_at(activations, last.from) else { return false };

    let was_there = match subject {
        // It was rolled back and shipped again.
        Subject::Code(change) => change.is_shipped_in(seen_on),
        // It was switched on before, too.
        Subject::Other(change) => {
            snapshot.other_changes.iter().any(|it| it.id == change.id && it.at <= last.from)
        }
        _ => false,
    };
    let soak = TimeDelta::minutes(snapshot.deploys.soak_minutes.into());
    let newer_code =
        activations[seen_on..].iter().find(|it| !it.has_code_of(&activations[seen_on]));
    let was_fixed = newer_code.is_some_and(|it| arrival.at - it.at.max(last.to) >= soak);
    let never_stopped = incident.onset - last.to <= FLAP_GAP && arrival.at - last.to < soak;
    let is_habit = episodes_on(incident, activations, &activations[seen_on]) >= tuning::HABIT;
    !was_there && !was_fixed && (never_stopped || is_habit)
}
