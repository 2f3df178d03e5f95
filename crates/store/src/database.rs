//! Connecting, migrating, and transactions.

use std::time::Duration;

use changegraph_domain::{TenantId, stable_uuid};
use sqlx::postgres::{PgConnectOptions, PgPoolOptions};
use sqlx::{
    AssertSqlSafe, ConnectOptions, Connection, PgConnection, PgPool, Postgres, Transaction,
};
use uuid::Uuid;

use crate::error::sqlstate;
use crate::{Error, Result};

const MAX_CONNECTIONS: u32 = 20;
/// With Postgres down, a webhook is refused after this long.
const ACQUIRE_TIMEOUT: Duration = Duration::from_secs(2);
const INSUFFICIENT_PRIVILEGE: &str = "42501";

#[derive(Clone)]
pub struct Store {
    pool: PgPool,
}

/// One tenant's transaction. Dropping it rolls it back.
pub struct Tx {
    inner: Transaction<'static, Postgres>,
    tenant: TenantId,
}

impl Store {
    /// Connects, and brings the schema up to date. Any number of processes may do so at once.
    pub async fn open(url: &str) -> Result<Self> {
        let options = url.parse::<PgConnectOptions>()?.application_name("changegraph");
        let options = options.disable_statement_logging();
        migrate(&options).await?;
        let pool =
            PgPoolOptions::new().max_connections(MAX_CONNECTIONS).acquire_timeout(ACQUIRE_TIMEOUT);
        Ok(Self { pool: pool.connect_lazy_with(options) })
    }

    pub async fn close(&self) {
        self.pool.close().await;
    }

    pub(crate) fn connect_options(&self) -> PgConnectOptions {
        PgConnectOptions::clone(&self.pool.connect_options())
    }

    pub async fn begin(&self, tenant: TenantId) -> Result<Tx> {
        Ok(Tx { inner: self.begin_as(&tenant.to_string()).await?, tenant })
    }

    /// A transaction that sees no tenant's rows, for the functions that find a tenant.
    pub(crate) async fn begin_lookup(&self) -> Result<Transaction<'static, Postgres>> {
        self.begin_as("").await
    }

    /// Everything is `LOCAL`, so a pooled connection carries nothing over to the next tenant.
    async fn begin_as(&self, tenant: &str) -> Result<Transaction<'static, Postgres>> {
        let begin = format!(
            "BEGIN; SET LOCAL ROLE changegraph_app; SET LOCAL search_path = changegraph; \
             SET LOCAL changegraph.tenant = '{tenant}'"
        );
        let pool = self.pool.clone();
        // A request can be dropped halfway through this. Its own task always finishes, and then
        // rolls back, so that no connection returns to the pool inside a transaction.
        let begun = tokio::spawn(async move { pool.begin_with(AssertSqlSafe(begin)).await }).await;
        Ok(begun.map_err(|_| sqlx::Error::WorkerCrashed)??)
    }
}

async fn migrate(options: &PgConnectOptions) -> Result<()> {
    let mut connection = options.connect().await?;
    // Held until the connection closes.
    sqlx::raw_sql("SELECT pg_advisory_lock(hashtext('changegraph migrations'))")
        .execute(&mut connection)
        .await?;
    bootstrap(&mut connection, options).await?;
    // A release must start on the schema of a later one, while replicas are being upgraded.
    let mut migrator = sqlx::migrate!("../../migrations");
    migrator.set_ignore_missing(true).run_direct(None, &mut connection, false).await?;
    Ok(connection.close().await?)
}

/// Makes the roles and the schema if they are missing, and leaves the session as the owner.
pub(crate) async fn bootstrap(
    connection: &mut PgConnection,
    options: &PgConnectOptions,
) -> Result<()> {
    match sqlx::raw_sql(include_str!("bootstrap.sql")).execute(connection).await {
        Err(cause) if sqlstate(&cause).as_deref() == Some(INSUFFICIENT_PRIVILEGE) => {
            let user = options.get_username().to_owned();
            let database = options.get_database().unwrap_or(&user).to_owned();
            Err(Error::Privileges { user, database, cause })
        }
        done => Ok(done.map(drop)?),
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

    pub(crate) fn sql(&mut self) -> &mut PgConnection {
        &mut self.inner
    }

    /// The ID of the row with this natural key.
    pub(crate) fn id(&self, key: &[&str]) -> Uuid {
        stable_uuid(self.tenant, key)
    }

    pub(crate) fn tenant(&self) -> TenantId {
        self.tenant
    }

    fn lock_key(&self) -> i64 {
        self.tenant.uuid().as_u64_pair().0.cast_signed()
    }
}
