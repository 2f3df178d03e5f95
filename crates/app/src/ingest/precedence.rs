//! Orders the rankings of new and changed incidents, so that each outage gets an answer before any
//! gets a second.

use std::collections::{HashMap, HashSet};

use changegraph_domain::snapshot::FailureSource;
use changegraph_domain::{IncidentId, Time};
use changegraph_store::{Precedence, Tx};
use changegraph_timeline::FAILING_TOGETHER;
use chrono::TimeDelta;

use super::apply::RANK_DELAY;
use super::derivation::Derived;
use crate::{Catalog, Result};

/// A stack trace gives the best answer, so it goes ahead of an alert.
#[derive(Debug, Clone, Copy, PartialEq)]
enum Place {
    FirstTrace,
    FirstAlert,
    Trace,
    Other,
}

/// Outages are grouped by their rankings. Until then, one service's incidents stand in for one.
struct Arrival {
    incident: IncidentId,
    service: Option<String>,
    onset: Time,
    has_trace: bool,
    is_new: bool,
}

/// An incident's first ranking is due `first_after` at the latest.
pub(super) async fn put_first(
    tx: &mut Tx,
    catalog: &Catalog,
    derived: &Derived,
    first_after: TimeDelta,
) -> Result<()> {
    let onsets = Vec::from_iter(derived.moves.iter().map(|it| it.onset));
    let near = tx.whereabouts_near(&onsets, FAILING_TOGETHER).await?;
    let ids = near.iter().map(|it| it.incident).chain(derived.updated.iter().copied());
    let stacks = tx.stacks_of(&Vec::from_iter(ids)).await?;
    let new = HashSet::<_>::from_iter(derived.moves.iter().map(|it| it.incident));
    let places = places(Vec::from_iter(near.iter().map(|it| Arrival {
        incident: it.incident,
        service: catalog.service_at(it),
        onset: it.onset,
        has_trace: stacks.get(&it.incident).is_some_and(|&(_, has_frames)| has_frames),
        is_new: new.contains(&it.incident),
    })));

    let precedence = |&incident: &IncidentId| {
        // The webhook with the stack usually follows at once.
        let awaits_stack = stacks.get(&incident).is_some_and(|it| it.0 == FailureSource::Summary);
        Precedence {
            incident,
            place: places.get(&incident).copied().unwrap_or(Place::Other) as i16,
            first_after: if awaits_stack { first_after.max(RANK_DELAY) } else { first_after },
        }
    };
    Ok(tx.put_first(&Vec::from_iter(derived.updated.iter().map(precedence))).await?)
}

fn places(mut arrivals: Vec<Arrival>) -> HashMap<IncidentId, Place> {
    arrivals.sort_by_key(|it| (it.is_new, !it.has_trace, it.onset));
    let place = |(index, own): (usize, &Arrival)| {
        let answers_for_it = |other: &Arrival| {
            other.service == own.service
                && (other.onset - own.onset).abs() <= FAILING_TOGETHER
                && (other.has_trace || !own.has_trace)
        };
        let place = match (arrivals[..index].iter().any(answers_for_it), own.has_trace) {
            (false, true) => Place::FirstTrace,
            (false, false) => Place::FirstAlert,
            (true, true) => Place::Trace,
            (true, false) => Place::Other,
        };
        (own.incident, place)
    };
    arrivals.iter().enumerate().filter(|(_, it)| it.is_new).map(place).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_outages_first_answer_goes_ahead_of_any_second_incident() {
        let cases = [
            ("web", 0, false, false, None),
            ("web", 1, false, true, Some(Place::Other)),
            ("web", 2, true, true, Some(Place::FirstTrace)),
            ("web", 3, true, true, Some(Place::Trace)),
            ("api", 4, false, true, Some(Place::FirstAlert)),
            ("api", 5, false, true, Some(Place::Other)),
            ("web", 60, false, true, Some(Place::FirstAlert)),
        ];
        let id = |minute: i64| uuid::Uuid::from_u128(minute as u128).into();
        let arrivals = cases.map(|(service, minute, has_trace, is_new, _)| Arrival {
            incident: id(minute),
            service: Some(service.to_owned()),
            onset: Time::UNIX_EPOCH + TimeDelta::minutes(minute),
            has_trace,
            is_new,
        });
        let places = places(arrivals.into());
        assert_eq!(cases.map(|it| places.get(&id(it.1)).copied()), cases.map(|it| it.4));
    }
}
