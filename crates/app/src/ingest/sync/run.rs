//! The job that takes a connection's steps.

use anyhow::Context as _;
use changegraph_domain::{ConnectionId, TenantId};
use changegraph_outbound::Error as VendorError;
use changegraph_scrub::{Scrubbed, scrub};
use changegraph_sources::Envelope;
use changegraph_sources::api::{Client, Context, Findings, Recovered, Step, Unfinished};
use changegraph_store::{ApiAccess, DueStep, Job, NewDelivery, Purpose, Tx, Via};
use chrono::{TimeDelta, Utc};
use serde::Deserialize;
use tokio_util::sync::CancellationToken;

use super::first_steps;
use crate::ingest::apply::{Batch, RANK_DELAY, Sender};
use crate::ingest::incidents::counted_period;
use crate::ingest::remapping::rank_all_again;
use crate::workers::retry::{jittered, retry_after};
use crate::{App, Result};

/// After this many steps the job goes to the back of the queue.
const STEPS_PER_TURN: usize = 50;
/// How often a step is tried again for something that was not there yet.
const EARLY_RETRIES: u32 = 4;
/// A permission is not granted within seconds, so this many of the first retries are left out.
const FORBIDDEN_RETRIES_SKIPPED: u32 = 4;
/// Each step of an import puts most rankings out of date, so they wait for its end, or this long.
const IMPORT_RANK_DELAY: TimeDelta = TimeDelta::minutes(10);
/// Somebody may be looking at an incident of the last day, so those wait only this long.
const RECENT_RANK_DELAY: TimeDelta = TimeDelta::seconds(30);
/// The least pause after a rate limit, whose end our clock may place in the past.
const SHORTEST_PAUSE: TimeDelta = TimeDelta::seconds(2);

impl App {
    /// Takes one turn, and asks for the next. It never waits for a vendor's limit to end.
    pub(crate) async fn sync(
        &self,
        tenant: TenantId,
        id: ConnectionId,
        stop: &CancellationToken,
    ) -> anyhow::Result<()> {
        let mut tx = self.begin_remapping(tenant).await?;
        let Some(access) = tx.api_access(id).await? else { return Ok(()) };
        reconcile_if_due(&mut tx, &access, self.reconcile_every).await?;
        tx.commit().await?;

        let client = self.api_client(tenant, &access).await?;
        let runner = Runner { app: self, tenant, access: &access };
        let mut was_importing = false;
        for _ in 0..STEPS_PER_TURN {
            let Some(due) = runner.read().await?.next_step(id).await? else { break };
            was_importing |= due.purpose == Purpose::Import;
            let outcome = stop.run_until_cancelled(runner.take(&*client, &due)).await;
            if !runner.settle(&due, outcome.context("the sync was stopped")?).await? {
                break;
            }
        }

        // Under the lock, so that no step is added between finding the time and setting it.
        let mut tx = self.begin_remapping(tenant).await?;
        if was_importing && !is_importing(&mut tx).await? {
            tx.hasten_rankings(IMPORT_RANK_DELAY, TimeDelta::zero()).await?;
        }
        if let Some(delay) = tx.time_to_next_sync(id, self.reconcile_every).await? {
            tx.enqueue([Job::SyncConnection(id)], delay).await?;
        }
        Ok(tx.commit().await?)
    }
}

/// Whether any of the tenant's connections has a step of an import that it could take now.
async fn is_importing(tx: &mut Tx) -> Result<bool> {
    for ApiAccess { connection, .. } in tx.api_accesses().await? {
        if tx.next_step(connection).await?.is_some_and(|it| it.purpose == Purpose::Import) {
            return Ok(true);
        }
    }
    Ok(false)
}

pub(crate) async fn reconcile_if_due(
    tx: &mut Tx,
    access: &ApiAccess,
    interval: TimeDelta,
) -> Result<()> {
    if access.refusal.is_none()
        && let Some(last) = tx.begin_reconciliation(access.connection, interval).await?
    {
        let steps = first_steps(access.provider, Some(last));
        tx.add_steps(access.connection, Purpose::Reconcile, &steps, TimeDelta::zero()).await?;
    }
    Ok(())
}

/// Takes the steps of one connection, with the credentials that it had when the turn began.
pub(super) struct Runner<'a> {
    app: &'a App,
    tenant: TenantId,
    pub(super) access: &'a ApiAccess,
}

impl Runner<'_> {
    pub(super) async fn read(&self) -> Result<Tx> {
        Ok(self.app.store.begin(self.tenant).await?)
    }

    async fn take(&self, client: &dyn Client, due: &DueStep) -> anyhow::Result<Findings> {
        let context = Context {
            graph: self,
            connection: self.access.connection,
            import_from: self.access.import_from,
            watched_environments: &self.access.watched_environments,
            counted_period,
        };
        client.take(Step::deserialize(&due.step)?, &context).await
    }

    /// Records how a step ended, in one transaction with what it found. False if the credentials
    /// have changed since the turn began, which makes all that it learns void.
    async fn settle(
        &self,
        due: &DueStep,
        outcome: anyhow::Result<Findings>,
    ) -> anyhow::Result<bool> {
        let id = self.access.connection;
        let mut tx = self.app.begin_remapping(self.tenant).await?;
        let current = tx.api_access(id).await?;
        if current.is_none_or(|it| it.sealed_credentials != self.access.sealed_credentials) {
            return Ok(false);
        }
        match outcome.map_err(anyhow::Error::downcast) {
            Ok(findings) => self.keep(&mut tx, due, findings).await?,
            // It was deleted, or it is not ours to see.
            Err(Ok(VendorError::NotFound)) => tx.finish_step(due).await?,
            Err(Ok(VendorError::RateLimited { until })) => {
                let spread = jittered(SHORTEST_PAUSE * 2);
                tx.record_rate_limit(id, until.max(Utc::now()) + spread).await?;
            }
            Err(Ok(error)) if error.is_refusal() => {
                tracing::warn!(tenant = %self.tenant, connection = %id, %error, "an API refuses us");
                tx.record_refusal(id, &error.to_string()).await?;
                rank_all_again(&mut tx).await?;
            }
            Err(Ok(error)) => self.fail(&mut tx, due, &error.to_string(), 0).await?,
            Err(Err(ours)) => return Err(ours),
        }
        tx.commit().await?;
        Ok(true)
    }

    async fn keep(&self, tx: &mut Tx, due: &DueStep, findings: Findings) -> anyhow::Result<()> {
        let (id, now) = (self.access.connection, TimeDelta::zero());
        let Findings {
            events,
            recovered,
            mirrored,
            also_mirrored,
            mut steps,
            steps_once,
            imports,
            unfinished,
        } = findings;
        if let Some(mirrored) = mirrored {
            self.app.set_mirrors(tx, self.tenant, self.access, (mirrored, true)).await?;
        } else if !also_mirrored.is_empty() {
            self.app.set_mirrors(tx, self.tenant, self.access, (also_mirrored, false)).await?;
        }
        if !events.is_empty() {
            let mut batch = Batch::begin(tx).await?;
            let sender = Sender {
                connection: id,
                provider: self.access.provider,
                watched_environments: &self.access.watched_environments,
                via: Via::Api,
            };
            // Events that cannot be stored must not be remembered as if they had been.
            tx.begin_step().await?;
            let events = Scrubbed::new(tx.only_new(id, events).await?);
            let applied = match events {
                Ok(events) => batch.apply(tx, &[(sender, &events)]).await?,
                Err(error) => Err(error.to_string()),
            };
            tx.end_step(applied.is_ok()).await?;
            if let Err(cause) = applied {
                return Ok(self.fail(tx, due, &cause, 0).await?);
            }
            let delay = if due.purpose == Purpose::Import { IMPORT_RANK_DELAY } else { RANK_DELAY };
            batch.finish(tx, delay, delay).await?;
            if due.purpose == Purpose::Import {
                let recent = tx.incidents_since(Some(Utc::now() - TimeDelta::days(1))).await?;
                tx.enqueue(recent.into_iter().map(Job::RankIncident), RECENT_RANK_DELAY).await?;
            }
        }
        if let Some(Recovered { envelope, body }) = recovered {
            let Envelope { claim, claim_lifetime, event, origin } = envelope;
            let event = scrub(&event).into_owned();
            tx.claim(&NewDelivery { connection: id, claim, claim_lifetime, event, origin, body })
                .await?;
        }

        steps.extend(tx.only_new(id, steps_once).await?);
        tx.add_steps(id, due.purpose, &steps, now).await?;
        let imports = tx.only_new(id, imports).await?;
        tx.add_steps(id, Purpose::Import, &imports, now).await?;
        let may_wait = due.purpose != Purpose::Import && due.failures < EARLY_RETRIES;
        match unfinished {
            Some(Unfinished::Early(why)) if may_wait => self.fail(tx, due, why, 0).await?,
            Some(Unfinished::Forbidden(why)) => {
                self.fail(tx, due, &why, FORBIDDEN_RETRIES_SKIPPED).await?
            }
            _ => tx.finish_step(due).await?,
        }
        Ok(())
    }

    /// Has the step tried again, leaving out the next `skipped` retries.
    async fn fail(&self, tx: &mut Tx, due: &DueStep, error: &str, skipped: u32) -> Result<()> {
        let (connection, error) = (self.access.connection, scrub(error));
        tracing::warn!(tenant = %self.tenant, %connection, %error, "an API could not be read");
        Ok(tx.fail_step(due, &error, retry_after(due.failures + skipped)).await?)
    }
}
