//! Derives the incidents of the issues that a batch touched, and finds what that puts out of date.

use changegraph_domain::{IncidentId, Time};
use changegraph_enrich::HORIZON;
use changegraph_store::{Job, Tx, Whereabouts};
use changegraph_timeline::FAILING_TOGETHER;
use chrono::TimeDelta;

use super::firings;
use super::save::Touched;
use crate::{Catalog, Result};

#[derive(Default)]
pub(crate) struct Derived {
    /// The incidents that are new, or whose own facts changed.
    pub(crate) updated: Vec<IncidentId>,
    /// Those, and the incidents of the same failures whose ranking may differ too.
    pub(crate) outdated: Vec<IncidentId>,
    /// Where an incident now is and was not, or was and is not.
    pub(crate) moves: Vec<Whereabouts>,
    earliest_changed: Option<Time>,
}

pub(crate) async fn derive(tx: &mut Tx, touched: &mut Touched) -> Result<Derived> {
    let corrections = firings::correct(tx, touched).await?;
    let issues = Vec::from_iter(touched.issues.keys().copied());
    if issues.is_empty() {
        return Ok(Derived::default());
    }
    let (before, mut updated) = (tx.whereabouts_of(&issues).await?, Vec::new());
    for &issue in &issues {
        let episodes =
            firings::derive(tx.issue_history(issue).await?, corrections.get(&issue).copied());
        updated.extend(tx.set_incidents(issue, &episodes).await?);
    }
    let after = tx.whereabouts_of(&issues).await?;
    let (gone, new) = (
        before.iter().filter(|it| !after.contains(it)),
        after.iter().filter(|it| !before.contains(it)),
    );
    let moves = Vec::from_iter(gone.chain(new).cloned());
    let changed = after.iter().filter(|it| updated.contains(&it.incident)).chain(&moves);
    let earliest_changed = changed.map(|it| it.onset).min();

    let mut outdated = updated.clone();
    outdated.extend(tx.later_recurrences(&issues).await?);
    outdated.extend(tx.update_sightings(&issues, HORIZON).await?);
    Ok(Derived { updated, outdated, moves, earliest_changed })
}

impl Derived {
    /// The other services' incidents that began together with one that came, moved or went.
    pub(crate) async fn neighbours(
        &self,
        tx: &mut Tx,
        catalog: &Catalog,
    ) -> Result<Vec<IncidentId>> {
        if self.moves.is_empty() {
            return Ok(Vec::new());
        }
        let onsets = Vec::from_iter(self.moves.iter().map(|it| it.onset));
        let moves = Vec::from_iter(
            self.moves.iter().filter_map(|it| Some((it.onset, catalog.service_at(it)?))),
        );
        let is_neighbour = |near: &Whereabouts| {
            let own = catalog.service_at(near);
            moves.iter().any(|(onset, service)| {
                (near.onset - *onset).abs() <= FAILING_TOGETHER && own.as_ref() != Some(service)
            })
        };
        let near = tx.whereabouts_near(&onsets, FAILING_TOGETHER).await?.into_iter();
        Ok(near.filter(is_neighbour).map(|it| it.incident).collect())
    }

    /// A new incident is in an outage before it is ranked, and one that is gone leaves its own.
    pub(crate) async fn regroup(&self, tx: &mut Tx) -> Result<()> {
        let Some(onset) = self.earliest_changed else { return Ok(()) };
        tx.mark_outages_stale(onset).await?;
        Ok(tx.enqueue([Job::GroupOutages(tx.tenant())], TimeDelta::zero()).await?)
    }
}
