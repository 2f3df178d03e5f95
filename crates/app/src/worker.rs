//! The background loops. Any number of processes may run them against one database.

use std::time::{Duration, Instant};

use changegraph_domain::TenantId;
use changegraph_scrub::scrub;
use changegraph_store::{Job, Lane, Lease};
use changegraph_vendors::http::with_jitter;
use chrono::TimeDelta;
use tokio::task::JoinSet;
use tokio::time::sleep;
use tokio_util::sync::CancellationToken;
use tracing::Instrument;

use crate::{App, Result, telemetry};

/// How often idle loops look for work that another process left.
const POLL: Duration = Duration::from_millis(100);
const PAUSE_AFTER_ERROR: Duration = Duration::from_secs(1);

const RUNNING_JOBS: usize = 6;
/// One tenant's slow fetches must leave room for the others.
const RUNNING_JOBS_PER_TENANT: i32 = 3;
/// These only wait on the network, so there can be many.
const RUNNING_SYNCS: usize = 64;
const RUNNING_SYNCS_PER_TENANT: i32 = 3;
const RUNNING_NOTIFIERS: usize = 64;
const RUNNING_NOTIFIERS_PER_TENANT: i32 = 8;
const LEASE: TimeDelta = TimeDelta::seconds(15);
const RENEW_EVERY: Duration = Duration::from_secs(4);
/// The wait after each failure in a row. After the last, the job rests until it is asked for again.
const RETRY_SECONDS: [i64; 8] = [2, 10, 30, 120, 600, 1800, 3600, 14_400];

impl App {
    /// Applies deliveries and runs jobs until `stop` is cancelled, then hands back what is unfinished.
    pub async fn work(&self, stop: CancellationToken) {
        let inbox = stop.run_until_cancelled(self.drain_inbox());
        let expiry = stop.run_until_cancelled(self.enforce_retention());
        let extra = stop.run_until_cancelled(self.gather_extra_evidence());
        let jobs = self.run_jobs(Lane::Work, (RUNNING_JOBS, RUNNING_JOBS_PER_TENANT), &stop);
        let syncs = self.run_jobs(Lane::Sync, (RUNNING_SYNCS, RUNNING_SYNCS_PER_TENANT), &stop);
        let notifiers =
            self.run_jobs(Lane::Notify, (RUNNING_NOTIFIERS, RUNNING_NOTIFIERS_PER_TENANT), &stop);
        tokio::join!(inbox, expiry, extra, jobs, syncs, notifiers);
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
            self.clone().run_leased(lease, stop.child_token()).await;
        }
        Ok(())
    }

    async fn drain_inbox(&self) {
        loop {
            self.vitals.beat("inbox");
            match self.apply_a_batch_per_tenant().await {
                Ok(true) => {}
                Ok(false) => drop(tokio::time::timeout(POLL, self.inbox_filled.notified()).await),
                Err(error) => pause_after("deliveries could not be read", error).await,
            }
        }
    }

    /// Taking turns keeps one tenant's flood, or its trouble, from holding up the rest.
    async fn apply_a_batch_per_tenant(&self) -> Result<bool> {
        let (mut progressed, mut failure) = (false, None);
        for tenant in self.store.tenants_with_deliveries().await? {
            self.vitals.beat("inbox");
            match self.apply_batch(tenant).await {
                Ok(applied) => progressed |= applied,
                Err(error) => failure = Some(error),
            }
        }
        failure.filter(|_| !progressed).map_or(Ok(progressed), Err)
    }

    async fn run_jobs(
        &self,
        lane: Lane,
        (slots, per_tenant): (usize, i32),
        stop: &CancellationToken,
    ) {
        let mut running = JoinSet::new();
        while !stop.is_cancelled() {
            self.vitals.beat(lane.name());
            if running.len() < slots {
                match self.store.lease_job(lane, LEASE, per_tenant).await {
                    Ok(Some(lease)) => {
                        running.spawn(self.clone().run_leased(lease, stop.child_token()));
                        continue;
                    }
                    Ok(None) => {}
                    Err(error) => pause_after("jobs could not be read", error.into()).await,
                }
            }
            tokio::select! {
                Some(_) = running.join_next() => {}
                () = sleep(POLL) => {}
            }
        }
        running.join_all().await;
    }

    // At this level the span is there whenever anything is logged.
    #[tracing::instrument(name = "job", level = "error", skip_all,
        fields(tenant = %lease.tenant, job = %lease.job.kind(), subject = %lease.job.subject()))]
    async fn run_leased(self, lease: Lease, stop: CancellationToken) {
        let started = Instant::now();
        // A task of its own turns a panic into a failure like any other.
        let mut job = tokio::spawn(self.clone().run(lease, stop.clone()).in_current_span());
        let outcome = loop {
            tokio::select! {
                joined = &mut job => break joined.map_err(anyhow::Error::from).flatten(),
                () = sleep(RENEW_EVERY) => if let Ok(false) = self.renew(&lease).await {
                    stop.cancel();
                },
            }
        };
        telemetry::job_ran(lease.job, outcome.is_ok(), started.elapsed());
        // If this fails too, the lease runs out and the job is run again.
        if let Err(error) = self.settle(&lease, outcome, &stop).await {
            pause_after("a job's outcome could not be recorded", error).await;
        }
    }

    async fn run(self, lease: Lease, stop: CancellationToken) -> anyhow::Result<()> {
        anyhow::ensure!(lease.failures as usize <= RETRY_SECONDS.len(), "its worker kept stopping");
        match lease.job {
            Job::RankIncident(id) => self.rank(lease.tenant, id, &stop).await,
            Job::FetchMirror(id) => self.fetch_mirror(lease.tenant, id, &stop).await,
            Job::SyncConnection(id) => self.sync(lease.tenant, id, &stop).await,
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
        outcome: anyhow::Result<()>,
        stop: &CancellationToken,
    ) -> Result<()> {
        let mut tx = self.store.begin(lease.tenant).await?;
        match outcome {
            Ok(()) => tx.finish(lease).await?,
            Err(_) if stop.is_cancelled() => tx.release(lease).await?,
            Err(error) => {
                let error = scrub(&format!("{error:#}")).into_owned();
                tracing::warn!(%error, "a job failed");
                tx.fail(lease, &error, retry_after(lease.failures)).await?;
            }
        }
        Ok(tx.commit().await?)
    }
}

/// The wait after a failure that follows `failures` others. `None` when that was the last attempt.
pub(crate) fn retry_after(failures: u32) -> Option<TimeDelta> {
    RETRY_SECONDS.get(failures as usize).copied().map(TimeDelta::seconds)
}

/// In whole milliseconds: Postgres refuses an interval with nanoseconds.
pub(crate) fn jittered(wait: TimeDelta) -> TimeDelta {
    TimeDelta::milliseconds(with_jitter(wait.to_std().unwrap_or_default()).as_millis() as i64)
}

async fn pause_after(what: &str, error: crate::Error) {
    tracing::error!("{what}: {:#}", anyhow::Error::from(error));
    sleep(PAUSE_AFTER_ERROR).await;
}
