//! Decides whether an outage's present answer is worth a message.

use std::collections::BTreeMap;

use changegraph_domain::episode::IncidentStatus;
use changegraph_domain::{IncidentId, Time};
use changegraph_store::{Notifiable, Report, Stance, Suspect};
use changegraph_timeline::FLAP_GAP;
use uuid::Uuid;

use super::message::Kind;

pub(super) enum Decision {
    /// The report that holds, for the incidents that have joined the outage since.
    Holds(Report),
    Tell {
        kind: Kind,
        report: Report,
        previous: Option<Report>,
    },
}

/// What the destination has been told of the outage's incidents, the latest first.
pub(super) fn told<'a>(
    reports: &'a BTreeMap<IncidentId, Report>,
    outage: &Notifiable,
) -> Vec<&'a Report> {
    // An incident that has left another outage leaves that one's messages behind.
    let is_own = |report: &&Report| {
        let first = IncidentId::from(report.thread);
        outage.members.contains(&first) || !reports.contains_key(&first)
    };
    let mut told =
        Vec::from_iter(outage.members.iter().filter_map(|id| reports.get(id)).filter(is_own));
    told.sort_by_key(|report| (std::cmp::Reverse(report.corrections), report.message));
    told.dedup_by_key(|report| report.message);
    told
}

/// From when on the outage may be called over. One that has come back before must stay away for a
/// while, unless something was done about it.
pub(super) fn closes_at(outage: &Notifiable, told: &[&Report]) -> Option<Time> {
    let ended = outage.ended_at.filter(|_| outage.status == IncidentStatus::Resolved)?;
    let was_remedied = outage.digest.stance.was_remedied;
    let may_return =
        (outage.has_flapped && !was_remedied) || told.iter().any(|it| it.reopenings > 0);
    Some(if may_return { ended + FLAP_GAP } else { Time::MIN_UTC })
}

/// A message that is decided on has the ID `message`.
pub(super) fn decide(
    outage: &Notifiable,
    told: &[&Report],
    now: Time,
    message: Uuid,
) -> Option<Decision> {
    let (suspect, stance) = (&outage.digest.suspect, &outage.digest.stance);
    let fresh = Report {
        suspect: suspect.clone(),
        told: stance.clone(),
        thread: outage.id.uuid(),
        message,
        corrections: 0,
        is_closed: false,
        reopenings: 0,
    };
    let holds = |it: &&&Report| {
        is_same_suspect(it.suspect.as_ref(), suspect.as_ref()) && !misleads(&it.told, stance)
    };
    let holding = told.iter().find(holds);
    // Where two outages have become one, a message that only said less need not be taken back.
    let says_less =
        |it: &Report| it.suspect.is_none() && !it.told.is_all_clear && it.told.rollback.is_none();
    let wrong = told.iter().find(|it| !holds(it) && (holding.is_none() || !says_less(it)));
    let Some(&last) = wrong.or(holding) else {
        return outage.is_new.then_some(Decision::Tell {
            kind: Kind::Detected,
            report: fresh,
            previous: None,
        });
    };

    let is_over = closes_at(outage, told).is_some_and(|at| at <= now);
    let is_closed = told.iter().all(|it| it.is_closed);
    // A failure that keeps coming back is announced again only once.
    let is_back = is_closed && outage.status == IncidentStatus::Open && last.reopenings == 0;
    let kind = match wrong {
        _ if is_over && !is_closed => Kind::Recovered,
        _ if is_back => Kind::Reopened,
        Some(_) => Kind::Corrected,
        None => return Some(Decision::Holds(Report { is_closed, ..last.clone() })),
    };
    let report = Report {
        thread: last.thread,
        corrections: last.corrections + 1,
        is_closed: kind == Kind::Recovered || (is_closed && !is_back),
        reopenings: last.reopenings + u32::from(is_back),
        ..fresh
    };
    Some(Decision::Tell { kind, report, previous: Some(last.clone()) })
}

/// Whether someone who acts on what was told would now do wrong.
fn misleads(told: &Stance, now: &Stance) -> bool {
    (told.is_sure && !now.is_sure)
        || (told.is_all_clear && !now.is_all_clear)
        || (told.rollback != now.rollback && !now.is_over)
}

/// A commit stays the same suspect when its pull request becomes known, or is given a new title.
fn is_same_suspect(a: Option<&Suspect>, b: Option<&Suspect>) -> bool {
    let (Some(a), Some(b)) = (a, b) else { return a.is_none() && b.is_none() };
    match (&a.sha, &b.sha) {
        (Some(x), Some(y)) => x == y || a.commits.contains(y) || b.commits.contains(x),
        (None, None) => a.change == b.change && (a.change.is_some() || a.title == b.title),
        _ => false,
    }
}
