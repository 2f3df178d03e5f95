//! Decides whether an outage's present answer is worth a message.

use std::collections::BTreeMap;

use changegraph_domain::episode::IncidentStatus;
use changegraph_domain::{IncidentId, Time};
use changegraph_store::{Notifiable, Report, Stance, Suspect};
use changegraph_timeline::FLAP_GAP;
use uuid::Uuid;

use super::message::Kind;

pub(super) struct Decision<'a> {
    /// `None` when the last message still holds. The incidents that have joined since share it.
    pub(super) tell: Option<Kind>,
    pub(super) report: Report,
    pub(super) previous: Option<&'a Report>,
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
    let was_remedied = outage.remedied.is_some();
    if outage.status == IncidentStatus::Open {
        let has_not_returned = told.iter().all(|it| it.reopenings == 0);
        return (was_remedied && outage.has_only_issues_left && has_not_returned)
            .then_some(Time::MIN_UTC);
    }
    let ended = outage.ended_at.filter(|_| outage.status == IncidentStatus::Resolved)?;
    let may_return =
        (outage.has_flapped && !was_remedied) || told.iter().any(|it| it.reopenings > 0);
    Some(if may_return { ended + FLAP_GAP } else { Time::MIN_UTC })
}

/// A message that is decided on has the ID `message`.
pub(super) fn decide<'a>(
    outage: &Notifiable,
    told: &[&'a Report],
    now: Time,
    message: Uuid,
) -> Option<Decision<'a>> {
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
        return outage.is_new.then_some(Decision {
            tell: Some(Kind::Detected),
            report: fresh,
            previous: None,
        });
    };

    let is_over = closes_at(outage, told).is_some_and(|at| at <= now);
    let is_closed = told.iter().all(|it| it.is_closed);
    // A failure that keeps coming back is announced again only once.
    let is_back =
        is_closed && !is_over && outage.status == IncidentStatus::Open && last.reopenings == 0;
    let kind = match wrong {
        _ if is_over && !is_closed => Kind::Recovered,
        _ if is_back => Kind::Reopened,
        Some(_) => Kind::Corrected,
        None => {
            return Some(Decision {
                tell: None,
                report: Report { is_closed, ..last.clone() },
                previous: None,
            });
        }
    };
    let report = Report {
        thread: last.thread,
        corrections: last.corrections + 1,
        is_closed: kind == Kind::Recovered || (is_closed && !is_back),
        reopenings: last.reopenings + u32::from(is_back),
        ..fresh
    };
    Some(Decision { tell: Some(kind), report, previous: Some(last) })
}

/// Whether someone who acts on what was told would now do wrong.
fn misleads(told: &Stance, now: &Stance) -> bool {
    (told.is_sure && !now.is_sure && !now.was_remedied)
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

#[cfg(test)]
mod tests {
    use changegraph_domain::snapshot::FailureSource;
    use chrono::TimeDelta;
    use serde_json::json;

    use super::*;

    const NOW: Time = Time::UNIX_EPOCH;

    /// `12a` is an outage of incidents 1 and 2, whose suspect is commit `a`. `-` is no suspect, and a
    /// `.` after it says that the outage ended a minute ago.
    fn outage(text: &str) -> Notifiable {
        let (members, rest) = text.split_at(text.find(|c: char| !c.is_ascii_digit()).unwrap());
        let members = Vec::from_iter(members.bytes().map(|it| Uuid::from_u128(it.into()).into()));
        let suspect = json!({ "title": "Change", "sha": rest[..1].repeat(40), "commits": [] });
        let suspect = Some(suspect).filter(|_| !rest.starts_with('-'));
        let digest =
            json!({ "input_hash": "", "verdict": "plausible", "summary": "", "suspect": suspect });
        let ended_at = rest.contains('.').then_some(NOW - TimeDelta::minutes(1));
        Notifiable {
            id: members[0],
            lead: members[0],
            members,
            services: Vec::new(),
            status: ended_at.map_or(IncidentStatus::Open, |_| IncidentStatus::Resolved),
            ended_at,
            has_flapped: false,
            remedied: None,
            has_only_issues_left: false,
            is_new: ended_at.is_none(),
            analysis: 0,
            digest: serde_json::from_value(digest).unwrap(),
            failure_source: FailureSource::Alert,
            known_for: TimeDelta::zero(),
            steady_for: TimeDelta::zero(),
            quiet_for: TimeDelta::zero(),
            is_outdated: false,
        }
    }

    /// For each state in turn, a letter for the message's kind, or `_` for none.
    fn sent(states: impl IntoIterator<Item = Notifiable>) -> String {
        let mut reports = BTreeMap::new();
        let tell = |outage: Notifiable| {
            let decision = decide(&outage, &told(&reports, &outage), NOW, Uuid::new_v4());
            let Some(Decision { tell, report, .. }) = decision else { return '_' };
            let letter = match tell {
                None => '_',
                Some(Kind::Detected) => 'D',
                Some(Kind::Corrected) => 'C',
                Some(Kind::Recovered) => 'R',
                Some(Kind::Reopened) => 'O',
            };
            reports.extend(outage.members.iter().map(|&id| (id, report.clone())));
            letter
        };
        states.into_iter().map(tell).collect()
    }

    #[test]
    fn an_outage_is_announced_corrected_and_closed_once_each() {
        for (description, states, expected) in [
            ("incidents join", "1a 12a 123a 4b", "D__D"),
            ("the suspect changes", "1- 12a 12a 12b 12-", "DC_CC"),
            ("two outages merge", "1a 2b 12b 12b", "DDC_"),
            ("one that named nobody merges", "1a 2- 12a", "DD_"),
            ("an incident leaves", "12a 1a 2b", "D_D"),
            ("it ends", "1a 1a. 1a.", "DR_"),
            ("it ends with another cause", "1a 1b. 1c.", "DRC"),
            ("it was over before we heard", "1a.", "_"),
            ("it keeps coming back", "1a 1a. 12a 12a. 123a", "DRO__"),
        ] {
            assert_eq!(sent(states.split(' ').map(outage)), expected, "{description}");
        }
    }

    #[test]
    fn an_outage_that_has_flapped_closes_after_a_quiet_hour_or_a_remedy() {
        let flapped = || Notifiable { has_flapped: true, ..outage("12a.") };
        let remedied = Notifiable { remedied: Some(flapped().lead), ..flapped() };
        let quiet = Notifiable { ended_at: Some(NOW - FLAP_GAP), ..flapped() };
        let last_words = [flapped(), remedied, quiet].map(|end| sent([outage("1a"), end]));
        assert_eq!(last_words, ["D_", "DR", "DR"]);
    }

    #[test]
    fn issues_that_nobody_closes_do_not_hold_up_a_recovery_after_a_remedy() {
        let left = || Notifiable { has_only_issues_left: true, ..outage("12a") };
        let remedied = || Notifiable { remedied: Some(left().lead), ..left() };
        assert_eq!(sent([outage("12a"), left(), remedied(), remedied(), left()]), "D_R_O");
    }

    #[test]
    fn a_message_is_corrected_when_it_would_mislead_and_not_when_it_only_understates() {
        let unsure = Stance::default;
        let sure = || Stance { is_sure: true, ..unsure() };
        let urging =
            |release: &str| Stance { rollback: Some((None, release.to_owned())), ..unsure() };
        for (first, second, expected) in [
            (sure(), unsure(), "DC_"),
            (unsure(), sure(), "D__"),
            (Stance { is_all_clear: true, ..unsure() }, unsure(), "DC_"),
            (urging("v1"), urging("v2"), "DC_"),
            (urging("v1"), unsure(), "DC_"),
            (unsure(), urging("v1"), "DC_"),
            (urging("v1"), Stance { is_over: true, ..unsure() }, "D__"),
        ] {
            let states = [&first, &second, &second].map(|stance| {
                let mut outage = outage("1a");
                outage.digest.stance = stance.clone();
                outage
            });
            assert_eq!(sent(states), expected, "{first:?} to {second:?}");
        }
    }

    #[test]
    fn a_commit_whose_pull_request_becomes_known_is_no_new_suspect() {
        let mut merged = outage("1b");
        merged.digest.suspect.as_mut().unwrap().commits.push("a".repeat(40).parse().unwrap());
        assert_eq!(sent([outage("1a"), merged]), "D_");
    }
}
