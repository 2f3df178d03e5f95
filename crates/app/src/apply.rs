//! Applies events to the graph, and asks for the rankings that this puts out of date.

use std::collections::BTreeMap;
use std::panic::catch_unwind;

use changegraph_domain::event::GraphEvent;
use changegraph_domain::{ConnectionId, Environment, Provider, TenantId};
use changegraph_scrub::{Scrubbed, scrub};
use changegraph_store::{
    ECHO_WINDOW, Error as StoreError, IncidentCause, Job, PendingDelivery, Tx, Via,
};
use chrono::TimeDelta;

use crate::rank::HORIZON;
use crate::save::{Touched, save_all};
use crate::supervise::panic_message;
use crate::sync::{self, Step};
use crate::{App, Catalog, Result, causes, failpoint, github_app, incidents, mentions, telemetry};

pub(crate) const BATCH_DELIVERIES: i64 = 200;
pub(crate) const BATCH_BYTES: i64 = 8 << 20;
/// Vendors send several webhooks for one event. This lets them share a ranking.
pub(crate) const RANK_DELAY: TimeDelta = TimeDelta::milliseconds(100);

/// While more deliveries wait, a ranking would soon be out of date. One that is not an incident's
/// first is put off until the inbox is empty, or for this long.
const BACKLOG_DELAY: TimeDelta = TimeDelta::seconds(10);

/// The error is the fault of what was applied.
type Outcome = std::result::Result<(), String>;
/// The outer error is the database's.
type Applied = Result<Outcome>;
type Told<'a> = (Sender<'a>, &'a Scrubbed<Vec<GraphEvent>>);

struct Read {
    delivery: PendingDelivery,
    events: std::result::Result<Scrubbed<Vec<GraphEvent>>, String>,
}

/// Where events come from.
pub(crate) struct Sender<'a> {
    pub(crate) connection: ConnectionId,
    pub(crate) provider: Provider,
    pub(crate) watched_environments: &'a [Environment],
    pub(crate) via: Via,
}

/// The events of one transaction, which has the graph's lock.
pub(crate) struct Batch {
    catalog: Catalog,
    causes: Vec<IncidentCause>,
    touched: Touched,
    /// Each connection that has API credentials, and what its deliveries left to look up.
    lookups: BTreeMap<ConnectionId, Vec<Step>>,
}

impl App {
    /// Applies one batch of a tenant's inbox. False if it was empty, or another worker has it.
    pub(crate) async fn apply_batch(&self, tenant: TenantId, limit: i64) -> Result<bool> {
        let mut tx = self.store.begin(tenant).await?;
        if !tx.try_lock_graph().await? {
            return Ok(false);
        }
        let deliveries = tx.pending_deliveries(limit, BATCH_BYTES).await?;
        if deliveries.is_empty() {
            return Ok(false);
        }
        let deliveries = read_all(deliveries).await;
        let mut batch = Batch::begin(&mut tx).await?;
        let (outcomes, mut applied) = (batch.deliver(&mut tx, &deliveries).await?, Vec::new());
        for (id, outcome) in deliveries.iter().map(|it| it.delivery.id).zip(outcomes) {
            match outcome {
                Ok(()) => applied.push(id),
                Err(cause) => {
                    let cause = scrub(&cause);
                    tracing::warn!(%tenant, delivery = id, %cause, "a delivery became a dead letter");
                    tx.mark_dead(id, &cause).await?;
                }
            }
        }
        tx.mark_applied(&applied).await?;
        if tx.has_pending_deliveries().await? {
            batch.finish(&mut tx, RANK_DELAY, BACKLOG_DELAY).await?;
        } else {
            batch.finish(&mut tx, RANK_DELAY, RANK_DELAY).await?;
            tx.hasten_rankings(BACKLOG_DELAY, RANK_DELAY).await?;
        }
        tx.commit().await?;
        telemetry::deliveries_processed(applied.len(), deliveries.len() - applied.len());
        Ok(true)
    }
}

impl Batch {
    pub(crate) async fn begin(tx: &mut Tx) -> Result<Self> {
        let lookups =
            tx.api_accesses().await?.iter().map(|it| (it.connection, Vec::new())).collect();
        let (catalog, causes) = (Catalog::load(tx).await?, tx.causes().await?);
        Ok(Self { catalog, causes, touched: Touched::default(), lookups })
    }

    /// Saves all of the events, or none.
    pub(crate) async fn apply(&mut self, tx: &mut Tx, told: &[Told<'_>]) -> Applied {
        let events = || told.iter().flat_map(|(sender, it)| it.iter().map(move |it| (sender, it)));
        let needless = mentions::needless(events().map(|(sender, it)| (sender.provider, it)));
        let needed: Vec<_> = events()
            .zip(needless)
            .filter_map(|(it, is_needless)| (!is_needless).then_some(it))
            .collect();
        if needed.is_empty() {
            return Ok(Ok(()));
        }
        tx.begin_step().await?;
        let saved = save_all(tx, &needed, &mut self.touched).await;
        if let Err(error @ StoreError::Unavailable(_)) = saved {
            return Err(error.into());
        }
        tx.end_step(saved.is_ok()).await?;
        Ok(saved.map_err(|error| error.to_string()))
    }

    /// Derives the incidents afresh, and asks for the rankings and the lookups.
    pub(crate) async fn finish(
        self,
        tx: &mut Tx,
        first_after: TimeDelta,
        again_after: TimeDelta,
    ) -> Result<()> {
        let mut with_news = Vec::new();
        for (issue, connection) in self.touched.issues {
            let episodes = incidents::derive(tx.issue_history(issue).await?);
            with_news.extend(tx.set_incidents(issue, &episodes).await?);
            if self.lookups.contains_key(&connection) {
                tx.mark_backfilled(connection, issue).await?;
            }
        }
        let mut outdated = with_news.clone();
        // Resolved incidents too: their ranks must not depend on what arrived before the resolution.
        if Catalog::load(tx).await? != self.catalog {
            outdated.extend(tx.incidents_since(None).await?);
            sync::import_new_repositories(tx).await?;
        } else if let Some(since) = self.touched.since {
            outdated.extend(tx.incidents_since(Some(since - ECHO_WINDOW - HORIZON)).await?);
        }
        if !outdated.is_empty() {
            tx.enqueue(outdated.into_iter().map(Job::RankIncident), again_after).await?;
        }
        if !with_news.is_empty() {
            tx.put_first(&with_news, first_after).await?;
        }
        causes::rank_later_incidents(tx, &self.causes).await?;
        for (connection, steps) in self.lookups.iter().filter(|(_, steps)| !steps.is_empty()) {
            sync::look_up(tx, *connection, steps).await?;
        }
        Ok(())
    }

    /// The outcome of each. They are saved as one, unless one of them is at fault.
    async fn deliver(&mut self, tx: &mut Tx, deliveries: &[Read]) -> Result<Vec<Outcome>> {
        for Read { delivery, events } in deliveries {
            failpoint::reach("apply", &delivery.body);
            github_app::notice(tx, delivery).await?;
            if let (Some(lookups), Ok(events)) =
                (self.lookups.get_mut(&delivery.connection), events)
            {
                lookups.extend(Step::after_delivery(delivery.provider, events));
            }
        }
        let readable: Vec<_> = deliveries.iter().filter_map(|it| it.told().ok()).collect();
        let are_saved = self.apply(tx, &readable).await?.is_ok();
        let mut outcomes = Vec::new();
        for delivery in deliveries {
            outcomes.push(match delivery.told() {
                Ok(_) if are_saved => Ok(()),
                Ok(told) => self.apply(tx, &[told]).await?,
                Err(cause) => Err(cause.clone()),
            });
        }
        Ok(outcomes)
    }
}

impl Read {
    fn told(&self) -> std::result::Result<Told<'_>, &String> {
        let PendingDelivery { connection, provider, ref watched_environments, .. } = self.delivery;
        Ok((
            Sender { connection, provider, watched_environments, via: Via::Delivery },
            self.events.as_ref()?,
        ))
    }
}

/// On a thread of its own, a huge body stalls no request.
async fn read_all(deliveries: Vec<PendingDelivery>) -> Vec<Read> {
    let read_one = |delivery: PendingDelivery| {
        let PendingDelivery { provider, event, origin, body, .. } = &delivery;
        let events = catch_unwind(|| read(*provider, event, origin.as_deref(), body))
            .map_err(|panic| format!("reading it panicked: {}", panic_message(&*panic)))
            .and_then(|events| events.map_err(|error| format!("{error:#}")));
        Read { delivery, events }
    };
    // Only a runtime that is shutting down can fail this, and then they simply stay in the inbox.
    telemetry::spawn_blocking(move || deliveries.into_iter().map(read_one).collect())
        .await
        .unwrap_or_default()
}

/// All that is done with a body's own bytes.
pub(crate) fn read(
    provider: Provider,
    event: &str,
    origin: Option<&str>,
    body: &[u8],
) -> anyhow::Result<Scrubbed<Vec<GraphEvent>>> {
    failpoint::reach("read", body);
    Ok(Scrubbed::new(changegraph_adapters::normalize(provider, event, origin, body)?)?)
}
