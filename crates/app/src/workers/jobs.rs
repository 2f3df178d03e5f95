//! Leases jobs, runs them, and records how they ended.

use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::anyhow;
use changegraph_domain::TenantId;
use changegraph_scrub::scrub;
use changegraph_store::{Job, Lane, Lease};
use chrono::TimeDelta;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::task::JoinSet;
use tokio::time::sleep;
use tokio_util::sync::CancellationToken;
use tracing::Instrument;

use crate::workers::retry::{backoff, retry_after};
use crate::workers::{PAUSE_AFTER_ERROR, POLL, STOP_PATIENCE, failpoint, overdue, pause_after};
use crate::{App, Result, telemetry};

/// Each kind of job has slots of its own, so a slow vendor, git host or destination delays no
/// ranking. The limit per tenant leaves room for the others.
const LANES: [Lane; 5] = [
    Lane { name: "work", slots: 6, per_tenant: 3 },
    Lane { name: "fetch", slots: 12, per_tenant: 3 },
    Lane { name: "prepare", slots: 1, per_tenant: 1 },
    // These only wait on the network, so there can be many.
    Lane { name: "sync", slots: 64, per_tenant: 3 },
    Lane { name: "notify", slots: 64, per_tenant: 8 },
];
const LEASE: TimeDelta = TimeDelta::seconds(10);
const RENEW_EVERY: Duration = Duration::from_secs(2);
const SETTLE_ATTEMPTS: usize = 4;

/// A job's place among those that this process runs at once in its lane.
pub(crate) struct Slot {
    lane: Arc<Semaphore>,
    permit: Option<OwnedSemaphorePermit>,
}

impl Slot {
    fn take(lane: &Arc<Semaphore>) -> Option<Self> {
        let permit = Arc::clone(lane).try_acquire_owned().ok()?;
        Some(Self { lane: Arc::clone(lane), permit: Some(permit) })
    }
}

impl App {
    /// Lets another job have the slot until `wait` has ended. The job keeps its lease.
    pub(crate) async fn wait_without_slot<T>(
        &self,
        lease: &Lease,
        slot: &mut Slot,
        wait: impl Future<Output = T>,
    ) -> Result<T> {
        let set_waiting = async |is_waiting| {
            let mut tx = self.store.begin(lease.tenant).await?;
            tx.set_waiting(lease, is_waiting).await?;
            tx.commit().await
        };
        set_waiting(true).await?;
        slot.permit = None;
        let outcome = wait.await;
        slot.permit = Arc::clone(&slot.lane).acquire_owned().await.ok();
        set_waiting(false).await?;
        Ok(outcome)
    }

    /// Runs one job here and now, if it is due and no worker has it.
    pub(crate) async fn run_if_free(
        &self,
        tenant: TenantId,
        job: Job,
        stop: &CancellationToken,
    ) -> Result<()> {
        let mut tx = self.store.begin(tenant).await?;
        let lease = tx.lease(job, LEASE).await?;
        tx.commit().await?;
        if let Some(lease) = lease {
            let slot = Slot { lane: Arc::new(Semaphore::new(1)), permit: None };
            self.clone().run_leased(lease, slot, stop.child_token()).await;
        }
        Ok(())
    }

    pub(super) async fn run_jobs(&self, stop: &CancellationToken) {
        let lanes = LANES.map(|lane| (lane, Arc::new(Semaphore::new(lane.slots))));
        let mut running = JoinSet::new();
        while !stop.is_cancelled() {
            self.vitals.beat("jobs");
            failpoint::reach("jobs", &[]);
            let (open, slots): (Vec<_>, Vec<_>) =
                lanes.iter().filter_map(|(lane, slots)| Some((*lane, Slot::take(slots)?))).unzip();
            let before = running.len();
            match self.store.lease_jobs(&open, LEASE).await {
                Ok(leases) => {
                    for (lease, slot) in leases.into_iter().zip(slots) {
                        let Some(lease) = lease else { continue };
                        running.spawn(self.clone().run_leased(lease, slot, stop.child_token()));
                    }
                }
                Err(error) => pause_after("jobs could not be read", error.into()).await,
            }
            if running.len() == before {
                tokio::select! {
                    Some(_) = running.join_next() => {}
                    () = self.jobs_added.notified() => {}
                    () = sleep(POLL) => {}
                }
            }
        }
        while running.join_next().await.is_some() {}
    }

    // At this level the span is there whenever anything is logged.
    #[tracing::instrument(name = "job", level = "error", skip_all,
        fields(tenant = %lease.tenant, job = %lease.job.kind(), subject = %lease.job.subject()))]
    async fn run_leased(self, lease: Lease, slot: Slot, stop: CancellationToken) {
        let started = Instant::now();
        let _ends_its_threads = stop.drop_guard_ref();
        // On a task of its own, a job that computes for long holds up no renewal.
        let mut job = JoinSet::new();
        job.spawn(self.clone().run(lease, slot, stop.clone()).in_current_span());
        let outcome = tokio::select! {
            Some(joined) = job.join_next() => joined.map_err(anyhow::Error::from).flatten(),
            () = self.keep_lease(&lease, &stop) => Err(anyhow!("the job did not stop in time")),
        };
        drop(job);
        telemetry::job_ran(lease.job, outcome.is_ok(), started.elapsed());
        // If every attempt fails, the lease runs out and the job is run again.
        for _ in 0..SETTLE_ATTEMPTS {
            match self.settle(&lease, &outcome, &stop).await {
                Ok(()) => return,
                Err(error) => pause_after("a job's outcome could not be recorded", error).await,
            }
        }
    }

    /// Stops the job if another worker has taken it. Ends once a stopped job is overdue.
    async fn keep_lease(&self, lease: &Lease, stop: &CancellationToken) {
        let renewals = async {
            sleep(RENEW_EVERY).await;
            while !matches!(self.renew(lease).await, Ok(false)) {
                sleep(RENEW_EVERY).await;
            }
            stop.cancel();
        };
        tokio::join!(stop.run_until_cancelled(renewals), overdue(stop, STOP_PATIENCE));
    }

    async fn run(self, lease: Lease, slot: Slot, stop: CancellationToken) -> anyhow::Result<()> {
        // A lease that ran out counts as a failure, so a job cannot end processes for ever.
        anyhow::ensure!(
            backoff(lease.failures.saturating_sub(1)).is_some(),
            "its worker kept stopping"
        );
        failpoint::reach("job", &[]);
        match lease.job {
            Job::RankIncident(id) => self.rank(&lease, slot, id, &stop).await,
            Job::FetchMirror(id) => self.fetch_and_locate(lease.tenant, id, &stop).await,
            Job::PrepareDeploys(id) => self.prepare_deploys(lease.tenant, id, &stop).await,
            Job::SyncConnection(id) => self.sync(lease.tenant, id, &stop).await,
            Job::GroupOutages(tenant) => Ok(self.group_outages(tenant).await?),
            Job::Notify(id) => self.notify(&lease, id, &stop).await,
        }
    }

    async fn renew(&self, lease: &Lease) -> Result<bool> {
        let mut tx = self.store.begin(lease.tenant).await?;
        let is_ours = tx.renew(lease, LEASE).await?;
        tx.commit().await?;
        Ok(is_ours)
    }

    async fn settle(
        &self,
        lease: &Lease,
        outcome: &anyhow::Result<()>,
        stop: &CancellationToken,
    ) -> Result<()> {
        let is_blameless = outcome.as_ref().is_err_and(is_transient);
        if let (Err(error), true) = (outcome, is_blameless) {
            tracing::warn!("a job is run again: {error:#}");
            stop.run_until_cancelled(sleep(PAUSE_AFTER_ERROR)).await;
        }
        let mut tx = self.store.begin(lease.tenant).await?;
        match outcome {
            Ok(()) => tx.finish(lease).await?,
            // It uses up no attempt, and stays pending: its ranks are not current.
            Err(_) if is_blameless || stop.is_cancelled() => tx.release(lease).await?,
            Err(error) => {
                let error = scrub(&format!("{error:#}")).into_owned();
                tracing::warn!(%error, "a job failed");
                tx.fail(lease, &error, retry_after(lease.failures)).await?;
            }
        }
        Ok(tx.commit().await?)
    }
}

/// Whether a job's error came from its surroundings, and says nothing about its next run.
fn is_transient(error: &anyhow::Error) -> bool {
    let store = match error.downcast_ref() {
        Some(crate::Error::Store(error)) => Some(error),
        _ => error.downcast_ref(),
    };
    store.is_some_and(changegraph_store::Error::is_outage)
        || matches!(error.downcast_ref(), Some(changegraph_git::Error::NoCopy))
}
