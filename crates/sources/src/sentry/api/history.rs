//! Tells an issue's life as its webhooks would have, but with true onsets and an event for each.
//!
//! A webhook dates a change of status by the issue's last event before it. So does this, so that
//! the two agree, and so that an episode ends with its last failure.

use changegraph_domain::event::{GraphEvent, Issue, Occurrence, Signal, SignalKind};
use changegraph_domain::{Environment, Time};
use chrono::{SubsecRound, TimeDelta};

use super::{Sentry, StatusChange};
use crate::{Optional, Result};

/// How far from a regression or an escalation its event is looked for.
const NEARBY: TimeDelta = TimeDelta::minutes(10);

/// Which part of an issue's life to read.
pub struct Interest<'a> {
    /// Episodes that began earlier are left out.
    pub since: Time,
    /// It has an incident already, which needs some event even if no onset can be dated.
    pub is_known: bool,
    pub is_watched: &'a (dyn Fn(&Environment) -> bool + Sync),
}

#[derive(Debug, Default)]
pub struct History {
    pub events: Vec<GraphEvent>,
    /// Those of the episodes that had an event in a watched environment.
    pub onsets: Vec<Time>,
    /// The last episode has no event. One can take a moment to become readable.
    pub lacks_event: bool,
}

/// Which of an issue's events to find.
#[derive(Clone, Copy)]
enum Wanted<'a> {
    Oldest,
    Latest,
    /// That which set off `change`. It came after the change before.
    Behind {
        change: &'a StatusChange,
        after: Time,
        /// The issue had stopped failing, so the first event since is the one.
        was_quiet: bool,
    },
}

impl Sentry {
    pub async fn history(&self, id: &str, interest: &Interest<'_>) -> Result<History> {
        let report = self.issue(id).await?;
        if !report.is_failure {
            return Ok(History::default());
        }
        let (issue, standing) = (&report.issue, report.issue.signal);
        let mut history =
            History { events: Vec::from_iter(report.project.clone()), ..History::default() };
        let mut signals: Vec<Signal> = Vec::new();

        let mut beginning = History::default();
        let first = self.sample(id, Wanted::Oldest, interest, &mut beginning).await?;
        // An issue that began in staging is new when it reaches production, however old it is.
        let began_elsewhere = beginning.events.len() > usize::from(first.is_some());
        if issue.first_seen >= interest.since
            || (began_elsewhere && first.is_none_or(|first| first >= interest.since))
        {
            signals.push(Signal { at: issue.first_seen, kind: SignalKind::Seen });
            history.events.append(&mut beginning.events);
            history.onsets.extend(first);
            history.lacks_event = beginning.lacks_event;
        }
        let mut before = Signal { at: issue.first_seen, kind: SignalKind::Seen };
        for change in &report.activity {
            let Signal { at, kind } = change.signal;
            if kind == SignalKind::Regressed
                && before.kind.is_resolution()
                && standing.at < before.at
            {
                // Nothing has failed since the resolution: a delayed event set this off.
                if !signals.is_empty() {
                    self.sample(id, Wanted::Latest, interest, &mut history).await?;
                }
            } else if kind.is_recurrence() && at >= interest.since {
                let was_quiet =
                    kind == SignalKind::Regressed && before.kind != SignalKind::ResolvedInRelease;
                let wanted = Wanted::Behind { change, after: before.at, was_quiet };
                let first = self.sample(id, wanted, interest, &mut history).await?;
                // `lastSeen` may be cut to seconds, and must not come before the onset.
                let onset = first.map_or(at, |first| first.min(at)).trunc_subsecs(0);
                history.onsets.extend(first.map(|_| onset));
                signals.push(Signal { at: onset, kind });
            } else if let Some(previous) = signals.last().map(|it| it.at) {
                let last_event = if standing.at <= at {
                    Some(standing.at)
                } else {
                    self.events_in(id, (previous, at), &[]).await?.first().map(|it| it.at)
                };
                signals.push(Signal { at: last_event.unwrap_or(previous).max(previous), kind });
            }
            before = change.signal;
        }

        // Some servers keep no activity, or name it otherwise.
        let is_told = report.activity.last().is_some_and(|it| it.signal.kind == standing.kind);
        if standing.kind.is_ending()
            && (if signals.is_empty() { interest.is_known } else { !is_told })
        {
            signals.push(standing);
        }
        let is_undated = standing.kind.is_recurrence() && !is_told;
        if interest.is_known && (is_undated || signals.is_empty()) {
            let latest = self.sample(id, Wanted::Latest, interest, &mut history).await?;
            history.onsets.extend(latest);
        }
        let to_event = |signal| GraphEvent::Issue(Issue { signal, ..issue.clone() });
        history.events.extend(signals.into_iter().map(to_event));
        Ok(history)
    }

    /// The names to filter by. `None` if there is nothing to filter out.
    pub async fn watched_environments(
        &self,
        is_watched: &(dyn Fn(&Environment) -> bool + Sync),
    ) -> Result<Option<Vec<String>>> {
        let all = self.environments().await?.into_iter();
        let (watched, others): (_, Vec<_>) =
            all.partition(|name| is_watched(&crate::environment(name)));
        Ok((!others.is_empty()).then_some(watched))
    }

    /// Adds the wanted event to `history`, and the like of it from a watched environment if it is
    /// from another. Returns the time of the one that is watched.
    async fn sample(
        &self,
        id: &str,
        wanted: Wanted<'_>,
        interest: &Interest<'_>,
        history: &mut History,
    ) -> Result<Option<Time>> {
        let is_unwatched = |event: &mut Occurrence| {
            event.environment.as_ref().is_some_and(|it| !(interest.is_watched)(it))
        };
        let mut found = self.find(id, wanted, &[]).await?;
        history.lacks_event = found.is_none();
        if let Some(elsewhere) = found.take_if(is_unwatched) {
            history.events.push(GraphEvent::Occurrence(elsewhere));
            let watched = self.watched_environments(interest.is_watched).await?;
            if let Some(watched) = watched.filter(|names| !names.is_empty()) {
                found = self.find(id, wanted, &watched).await?;
            }
        }
        let at = found.as_ref().map(|event| event.at);
        history.events.extend(found.map(GraphEvent::Occurrence));
        Ok(at)
    }

    async fn find(
        &self,
        id: &str,
        wanted: Wanted<'_>,
        environments: &[String],
    ) -> Result<Option<Occurrence>> {
        let event = async |which: &str| self.event(id, which, environments).await.if_found();
        let (change, after, was_quiet) = match wanted {
            Wanted::Oldest => return event("oldest").await,
            Wanted::Latest => return event("latest").await,
            Wanted::Behind { change, after, was_quiet } => (change, after, was_quiet),
        };
        if let Some(named) = change.event_id.as_ref().filter(|_| environments.is_empty())
            && let Some(found) = event(named).await?
            && !(found.is_delayed && found.at < after)
        {
            return Ok(Some(found));
        }
        let at = change.signal.at;
        let before = self.events_in(id, (after.max(at - NEARBY), at), environments).await?;
        let nearest = if was_quiet { before.last() } else { before.first() };
        let nearest = match nearest {
            Some(found) => Some(found.clone()),
            None => self.events_in(id, (at, at + NEARBY), environments).await?.pop(),
        };
        match nearest {
            Some(listed) => event(&listed.id).await,
            None => Ok(None),
        }
    }

    /// The newest hundred. Sentry refuses a period that is empty.
    async fn events_in(
        &self,
        id: &str,
        (start, end): (Time, Time),
        environments: &[String],
    ) -> Result<Vec<Occurrence>> {
        if start >= end {
            return Ok(Vec::new());
        }
        let page = self.events(id, (start, end), environments, None).await.if_found()?;
        Ok(page.map(|page| page.items).unwrap_or_default())
    }
}
