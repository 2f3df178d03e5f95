//! The queue of slow work. A job holds only an ID, and asking for it twice makes it run once.

use changegraph_domain::read_model::FailingJob;
use changegraph_domain::{ConnectionId, DestinationId, IncidentId, MirrorId, TenantId};
use chrono::TimeDelta;
use sqlx::{query, query_as, query_scalar};
use uuid::Uuid;

use crate::rows::column;
use crate::{Error, Result, Store, Tx};

const RANK: &str = "rank_incident";
const FETCH: &str = "fetch_mirror";
const PREPARE: &str = "prepare_deploys";
const SYNC: &str = "sync_connection";
const GROUP: &str = "group_outages";
const NOTIFY: &str = "notify";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Job {
    RankIncident(IncidentId),
    FetchMirror(MirrorId),
    PrepareDeploys(MirrorId),
    SyncConnection(ConnectionId),
    GroupOutages(TenantId),
    Notify(DestinationId),
}

/// Jobs that are leased and counted apart from the rest.
#[derive(Debug, Clone, Copy)]
pub struct Lane {
    /// As the SQL function `job_lane` has it.
    pub name: &'static str,
    /// How many jobs one process runs at once.
    pub slots: usize,
    /// How many jobs of one tenant all processes run at once.
    pub per_tenant: i32,
}

/// How soon an incident is ranked.
pub struct Precedence {
    pub incident: IncidentId,
    /// The lowest goes first. Other jobs have 9.
    pub place: i16,
    /// If it has no ranking yet, its first is due after this at the latest.
    pub first_after: TimeDelta,
}

/// The right to run a job, for as long as it is renewed.
#[derive(Debug, Clone, Copy)]
pub struct Lease {
    pub tenant: TenantId,
    pub job: Job,
    /// How many runs in a row have failed.
    pub failures: u32,
    id: Uuid,
    requests: i64,
}

impl Job {
    pub const KINDS: [&str; 6] = [RANK, FETCH, PREPARE, SYNC, GROUP, NOTIFY];

    pub fn kind(self) -> &'static str {
        self.columns().0
    }

    /// The ID of what it works on.
    pub fn subject(self) -> Uuid {
        self.columns().1
    }

    fn columns(self) -> (&'static str, Uuid) {
        match self {
            Self::RankIncident(id) => (RANK, id.uuid()),
            Self::FetchMirror(id) => (FETCH, id.uuid()),
            Self::PrepareDeploys(id) => (PREPARE, id.uuid()),
            Self::SyncConnection(id) => (SYNC, id.uuid()),
            Self::GroupOutages(id) => (GROUP, id.uuid()),
            Self::Notify(id) => (NOTIFY, id.uuid()),
        }
    }

    fn from_columns(kind: &str, subject: Uuid) -> Result<Self> {
        match kind {
            RANK => Ok(Self::RankIncident(subject.into())),
            FETCH => Ok(Self::FetchMirror(subject.into())),
            PREPARE => Ok(Self::PrepareDeploys(subject.into())),
            SYNC => Ok(Self::SyncConnection(subject.into())),
            GROUP => Ok(Self::GroupOutages(subject.into())),
            NOTIFY => Ok(Self::Notify(subject.into())),
            _ => Err(Error::Unreadable(format!("{kind} is no kind of job"))),
        }
    }
}

impl Store {
    /// For each lane, its next job, if one is due.
    pub async fn lease_jobs(
        &self,
        lanes: &[Lane],
        duration: TimeDelta,
    ) -> Result<Vec<Option<Lease>>> {
        let mut tx = self.begin_lookup().await?;
        let query = query!(
            r#"SELECT place - 1 AS "lane!", tenant_id AS "tenant!", kind AS "kind!", subject AS "subject!",
                failures AS "failures!", lease AS "lease!", requests AS "requests!"
            FROM unnest($1::text[], $2::int[]) WITH ORDINALITY lane (name, per_tenant, place),
                lease_job_from(name, $3, per_tenant)"#,
            column(lanes, |lane| lane.name) as _,
            &column(lanes, |lane| lane.per_tenant),
            duration as _,
        );
        let mut leases = vec![None; lanes.len()];
        for row in query.fetch_all(&mut tx).await? {
            leases[row.lane as usize] = Some(Lease {
                tenant: row.tenant.into(),
                job: Job::from_columns(&row.kind, row.subject)?,
                failures: row.failures.unsigned_abs(),
                id: row.lease,
                requests: row.requests,
            });
        }
        tx.commit().await?;
        Ok(leases)
    }
}

impl Tx {
    /// Asks for jobs to run after `delay`, or again if they are running now.
    ///
    /// Their rows are locked in the order of their keys, so two calls cannot deadlock. A transaction
    /// that locks jobs in more than one statement must hold the graph's lock.
    pub async fn enqueue(
        &mut self,
        jobs: impl IntoIterator<Item = Job>,
        delay: TimeDelta,
    ) -> Result<()> {
        let (kinds, subjects): (Vec<_>, Vec<_>) = jobs.into_iter().map(Job::columns).unzip();
        let query = query!(
            "INSERT INTO jobs (kind, subject, run_at)
            SELECT DISTINCT kind, subject, now() + $3 FROM unnest($1::text[], $2::uuid[]) job (kind, subject)
            ORDER BY kind, subject
            ON CONFLICT (tenant_id, kind, subject) DO UPDATE
            SET requests = jobs.requests + 1, failures = 0, error = NULL,
                run_at = CASE WHEN jobs.lease IS NULL THEN least(jobs.run_at, excluded.run_at) ELSE excluded.run_at END
            -- A job that waits is only locked, so no worker takes it before this commits.
            WHERE jobs.lease IS NOT NULL OR jobs.failures > 0 OR excluded.run_at < jobs.run_at",
            &kinds as _,
            &subjects,
            delay as _,
        );
        query.execute(self.sql()).await?;
        Ok(())
    }

    /// Takes one job, if it is due and no worker has it.
    pub async fn lease(&mut self, job: Job, duration: TimeDelta) -> Result<Option<Lease>> {
        let (kind, subject) = job.columns();
        let query = query!(
            r#"UPDATE jobs SET lease = gen_random_uuid(), leased_until = now() + $3
            WHERE kind = $1 AND subject = $2 AND run_at <= now() AND coalesce(leased_until < now(), true)
            RETURNING lease AS "lease!", failures, requests"#,
            kind,
            subject,
            duration as _,
        );
        Ok(query.fetch_optional(self.sql()).await?.map(|row| Lease {
            tenant: self.tenant(),
            job,
            failures: row.failures.unsigned_abs(),
            id: row.lease,
            requests: row.requests,
        }))
    }

    /// Moves waiting rankings up the queue.
    pub async fn put_first(&mut self, rankings: &[Precedence]) -> Result<()> {
        let query = query!(
            "UPDATE jobs SET precedence = least(precedence, place), run_at = least(run_at, (
                SELECT now() + delay FROM incidents WHERE id = subject AND analysis_id IS NULL
            ))
            FROM unnest($2::uuid[], $3::smallint[], $4::interval[]) moved (incident, place, delay)
            WHERE kind = $1 AND subject = incident",
            RANK,
            &column(rankings, |it| it.incident.uuid()),
            &column(rankings, |it| it.place),
            column(rankings, |it| it.first_after) as _,
        );
        query.execute(self.sql()).await?;
        Ok(())
    }

    /// Up to `most` of those that wait only for a worker.
    pub async fn count_due_rankings(&mut self, most: i64) -> Result<i32> {
        let query = query_scalar!(
            r#"SELECT count(*)::int AS "count!" FROM (
                SELECT FROM jobs WHERE kind = $1 AND lease IS NULL AND run_at <= now() LIMIT $2
            ) due"#,
            RANK,
            most,
        );
        Ok(query.fetch_one(self.sql()).await?)
    }

    /// Makes the rankings that were put off by no more than `put_off` due after `delay`.
    pub async fn hasten_rankings(&mut self, put_off: TimeDelta, delay: TimeDelta) -> Result<()> {
        let query = query!(
            "UPDATE jobs SET run_at = now() + $3
            WHERE kind = $1 AND failures = 0 AND run_at > now() + $3 AND run_at <= clock_timestamp() + $2",
            RANK,
            put_off as _,
            delay as _,
        );
        query.execute(self.sql()).await?;
        Ok(())
    }

    /// Makes the rankings and fetches that have failed due now, those out of attempts too.
    pub async fn retry_jobs_that_need_mirrors(&mut self) -> Result<()> {
        // A row that is locked is being asked for or settled anyway, and waiting for it could deadlock.
        let query = query!(
            "UPDATE jobs SET requests = requests + 1, failures = 1, run_at = now()
            WHERE (kind, subject) IN (
                SELECT kind, subject FROM jobs WHERE kind IN ($1, $2) AND failures > 0 FOR UPDATE SKIP LOCKED
            )",
            RANK,
            FETCH,
        );
        query.execute(self.sql()).await?;
        Ok(())
    }

    /// A job that is waiting does not count among those that its tenant has running.
    pub async fn set_waiting(&mut self, lease: &Lease, is_waiting: bool) -> Result<()> {
        let query = query!("UPDATE jobs SET waiting = $2 WHERE lease = $1", lease.id, is_waiting);
        query.execute(self.sql()).await?;
        Ok(())
    }

    /// Returns false if the lease ran out and another worker took the job.
    pub async fn renew(&mut self, lease: &Lease, duration: TimeDelta) -> Result<bool> {
        let query = query!(
            "UPDATE jobs SET leased_until = now() + $2 WHERE lease = $1",
            lease.id,
            duration as _
        );
        Ok(query.execute(self.sql()).await?.rows_affected() > 0)
    }

    /// Whether no other worker has taken the job. It locks nothing.
    pub async fn holds(&mut self, lease: &Lease) -> Result<bool> {
        let query = query_scalar!(
            r#"SELECT EXISTS (SELECT FROM jobs WHERE lease = $1) AS "held!""#,
            lease.id
        );
        Ok(query.fetch_one(self.sql()).await?)
    }

    /// Has a running job run again after `delay`. A request that came meanwhile keeps its own time.
    pub async fn run_again(&mut self, lease: &Lease, delay: TimeDelta) -> Result<()> {
        let query = query!(
            "UPDATE jobs SET requests = requests + 1, failures = 0, error = NULL, run_at = now() + $3
            WHERE lease = $1 AND requests = $2",
            lease.id,
            lease.requests,
            delay as _,
        );
        query.execute(self.sql()).await?;
        Ok(())
    }

    /// Ends a job, unless it was asked for again while it ran.
    pub async fn finish(&mut self, lease: &Lease) -> Result<()> {
        let query =
            query!("DELETE FROM jobs WHERE lease = $1 AND requests = $2", lease.id, lease.requests);
        query.execute(self.sql()).await?;
        self.release(lease).await
    }

    /// Records a failure. With no `retry_in` the job rests until it is asked for again.
    pub async fn fail(
        &mut self,
        lease: &Lease,
        error: &str,
        retry_in: Option<TimeDelta>,
    ) -> Result<()> {
        let query = query!(
            "UPDATE jobs SET failures = failures + 1, error = $3, run_at = now() + $4 WHERE lease = $1 AND requests = $2",
            lease.id,
            lease.requests,
            error,
            retry_in as _,
        );
        query.execute(self.sql()).await?;
        self.release(lease).await
    }

    /// Hands a job back as it is.
    pub async fn release(&mut self, lease: &Lease) -> Result<()> {
        let query =
            query!("UPDATE jobs SET lease = NULL, leased_until = NULL WHERE lease = $1", lease.id);
        query.execute(self.sql()).await?;
        Ok(())
    }

    pub async fn failing_jobs(&mut self, limit: i64) -> Result<Vec<FailingJob>> {
        let query = query_as!(
            FailingJob,
            r#"SELECT kind, subject, error AS "error!", run_at AS retry_at, coalesce(
                (SELECT repo_name FROM mirrors WHERE id = subject),
                (SELECT facts ->> 'title' FROM incidents WHERE id = subject),
                (SELECT coalesce(name, provider) FROM connections WHERE id = subject),
                (SELECT coalesce(name, kind) FROM destinations WHERE id = subject)
            ) AS subject_name
            FROM jobs WHERE error IS NOT NULL ORDER BY kind, subject LIMIT $1"#,
            limit
        );
        Ok(query.fetch_all(self.sql()).await?)
    }
}
