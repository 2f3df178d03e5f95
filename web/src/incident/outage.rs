//! The outage that an incident is a part of.

use std::collections::BTreeSet;

use changegraph_app::{App, Incident, IncidentFilter, Listing, Outage};
use changegraph_domain::{Actor, IncidentId};

use crate::outages;
use crate::refusal::Answer;

/// The oldest are read, so that a storm does not slow every poll.
const INCIDENTS_READ: usize = 60;
const INCIDENTS_SHOWN: usize = 6;

#[derive(Debug)]
pub(super) struct Group {
    pub(super) outage: Outage,
    /// Oldest first, with the lead and the page's own incident always among them.
    pub(super) shown: Vec<Incident>,
}

impl Group {
    /// `None` for an incident that is an outage by itself.
    pub(super) async fn load(app: &App, actor: Actor, id: IncidentId) -> Answer<Option<Self>> {
        let outage = outages::of_incident(app, actor, id).await?;
        let Some(outage) = outage.filter(|it| it.incident_count > 1) else { return Ok(None) };
        let always = [outage.lead_incident_id, id];
        let ids =
            Vec::from_iter(outage.incident_ids.iter().take(INCIDENTS_READ).chain(&always).copied());
        let listing = Listing { limit: ids.len(), ..Listing::default() };
        let filter = IncidentFilter { among: Some(ids), ..IncidentFilter::default() };
        let mut shown = app.incidents(actor, &listing, filter).await?.items;

        // The firings of one alert must not crowd out the other alerts.
        let mut seen = BTreeSet::new();
        shown.sort_by_key(|it| (!always.contains(&it.id), it.position()));
        let (mut shown, repeats): (Vec<_>, Vec<_>) = shown.into_iter().partition(|it| {
            seen.insert((it.title.clone(), it.service.clone())) || always.contains(&it.id)
        });
        shown.extend(repeats);
        shown.truncate(INCIDENTS_SHOWN);
        shown.sort_by_key(Incident::position);
        Ok(Some(Self { outage, shown }))
    }

    /// The incident whose answer is the outage's, if that is not `own` and has been ranked.
    pub(super) fn lead_of(&self, own: IncidentId) -> Option<IncidentId> {
        let lead = self.outage.lead_incident_id;
        (lead != own && self.outage.verdict.is_some()).then_some(lead)
    }
}
