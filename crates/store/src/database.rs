//! Connecting, and transactions.

use std::num::NonZeroU32;
use std::time::Duration;

use changegraph_domain::{TenantId, stable_uuid};
use sqlx::postgres::{PgConnectOptions, PgPoolOptions};
use sqlx::{ConnectOptions, Connection, PgPool};
use uuid::Uuid;

use crate::Result;
use crate::schema::{Setup, set_up};
use crate::watched_connection::Transaction;

/// With Postgres down, a webhook is refused after this long.
const ACQUIRE_TIMEOUT: Duration = Duration::from_secs(2);
/// How long past a statement's timeout we wait for Postgres to say so.
const ANSWER_GRACE: Duration = Duration::from_secs(1);
/// A connection is pinged as it is handed back, so one that is taken again at once is not.
const TRUSTED_FOR: Duration = Duration::from_millis(5);
const CLOSE_PATIENCE: Duration = Duration::from_secs(2);
const ANALYZE_GROWN_TABLES: &str = "SELECT analyze_grown_tables()";

#[derive(Debug, Clone, Copy)]
pub struct PoolLimits {
    pub connections: NonZeroU32,
    /// For each statement, and for a pause within a transaction.
    pub timeout: Option<Duration>,
}

#[derive(Clone)]
pub struct Store {
    pool: PgPool,
    timeout: Option<Duration>,
}

/// One tenant's transaction. Dropping it rolls it back.
pub struct Tx {
    inner: Transaction,
    tenant: TenantId,
}

pub(crate) fn parse_url(url: &str) -> Result<PgConnectOptions> {
    let options = url.parse::<PgConnectOptions>()?.application_name("changegraph");
    // PgBouncer refuses that setting, and no float is read as text.
    Ok(options.disable_statement_logging().extra_float_digits(None))
}

impl Store {
    /// Connects, and sees that the schema is up to date. Any number of processes may do so at once.
    pub async fn open(url: &str, limits: PoolLimits, setup: Setup) -> Result<Self> {
        let options = parse_url(url)?;
        set_up(&options, setup).await?;
        let pool = PgPoolOptions::new()
            .max_connections(limits.connections.get())
            .acquire_timeout(ACQUIRE_TIMEOUT)
            .test_before_acquire(false)
            .before_acquire(|connection, state| {
                let is_fresh = state.idle_for < TRUSTED_FOR;
                Box::pin(async move { Ok(is_fresh || connection.ping().await.is_ok()) })
            });
        Ok(Self { pool: pool.connect_lazy_with(options), timeout: limits.timeout })
    }

    /// The same pool, with no limit on a statement or on a pause within a transaction.
    pub fn without_timeout(&self) -> Self {
        Self { pool: self.pool.clone(), timeout: None }
    }

    pub async fn close(&self) {
        let _ = tokio::time::timeout(CLOSE_PATIENCE, self.pool.close()).await;
    }

    /// Analyzes the tables that have doubled since the last time, which also drops their cached plans.
    pub async fn analyze_grown_tables(&self) -> Result<()> {
        let mut tx = self.begin_lookup().await?;
        sqlx::raw_sql(ANALYZE_GROWN_TABLES).execute(&mut tx).await?;
        Ok(tx.commit().await?)
    }

    pub(crate) fn connect_options(&self) -> PgConnectOptions {
        PgConnectOptions::clone(&self.pool.connect_options())
    }

    pub async fn begin(&self, tenant: TenantId) -> Result<Tx> {
        Ok(Tx { inner: self.begin_as(&tenant.to_string()).await?, tenant })
    }

    /// A transaction that sees no tenant's rows, for the functions that find a tenant.
    pub(crate) async fn begin_lookup(&self) -> Result<Transaction> {
        self.begin_as("").await
    }

    /// Everything is `LOCAL`, so a pooled connection carries nothing over to the next tenant.
    async fn begin_as(&self, tenant: &str) -> Result<Transaction> {
        // No query runs long enough to be worth compiling.
        let mut begin = format!(
            "BEGIN; SET LOCAL ROLE changegraph_app; SET LOCAL search_path = changegraph; \
             SET LOCAL jit = off; SET LOCAL changegraph.tenant = '{tenant}'"
        );
        if let Some(millis) = self.timeout.map(|timeout| timeout.as_millis()) {
            // The second frees the locks of a process that froze, or that the network cut off.
            begin += &format!(
                "; SET LOCAL statement_timeout = {millis}; \
                 SET LOCAL idle_in_transaction_session_timeout = {millis}"
            );
        }
        let patience = self.timeout.map_or(Duration::MAX, |timeout| timeout + ANSWER_GRACE);
        Ok(Transaction::begin(&self.pool, begin, patience).await?)
    }
}

impl Tx {
    pub async fn commit(self) -> Result<()> {
        Ok(self.inner.commit().await?)
    }

    /// Makes this the tenant's only writer of the graph until it ends.
    pub async fn lock_graph(&mut self) -> Result<()> {
        let key = self.lock_key();
        sqlx::query("SELECT pg_advisory_xact_lock($1)").bind(key).execute(self.sql()).await?;
        Ok(())
    }

    /// As [`Self::lock_graph`], but returns false in place of waiting.
    pub async fn try_lock_graph(&mut self) -> Result<bool> {
        let query = sqlx::query_scalar!(
            r#"SELECT pg_try_advisory_xact_lock($1) AS "locked!""#,
            self.lock_key()
        );
        Ok(query.fetch_one(self.sql()).await?)
    }

    /// As [`Store::analyze_grown_tables`], which cannot see the rows that this transaction has added.
    pub async fn analyze_grown_tables(&mut self) -> Result<()> {
        sqlx::raw_sql(ANALYZE_GROWN_TABLES).execute(self.sql()).await?;
        Ok(())
    }

    /// Marks the point that [`Self::end_step`] can return to.
    pub async fn begin_step(&mut self) -> Result<()> {
        sqlx::raw_sql("SAVEPOINT step").execute(self.sql()).await?;
        Ok(())
    }

    pub async fn end_step(&mut self, keep: bool) -> Result<()> {
        let sql = if keep { "RELEASE step" } else { "ROLLBACK TO step; RELEASE step" };
        sqlx::raw_sql(sql).execute(self.sql()).await?;
        Ok(())
    }

    /// Hands a commit that several tenants share to the next of them. A lock that one is kept
    /// waiting for, as while it is being removed, then fails the commit in place of delaying it.
    pub(crate) async fn switch_tenant(&mut self, tenant: TenantId) -> Result<()> {
        let set = "SELECT set_config('changegraph.tenant', $1, true), set_config('lock_timeout', '100ms', true)";
        sqlx::query(set).bind(tenant.to_string()).execute(self.sql()).await?;
        self.tenant = tenant;
        Ok(())
    }

    pub(crate) fn sql(&mut self) -> &mut Transaction {
        &mut self.inner
    }

    /// The ID of the row with this natural key.
    pub(crate) fn id(&self, key: &[&str]) -> Uuid {
        stable_uuid(self.tenant, key)
    }

    pub fn tenant(&self) -> TenantId {
        self.tenant
    }

    fn lock_key(&self) -> i64 {
        self.tenant.uuid().as_u64_pair().0.cast_signed()
    }
}
