//! Brings the schema up to date, while other processes may be using it.

use std::time::Duration;

use sqlx::migrate::MigrateError;
use sqlx::postgres::PgConnectOptions;
use sqlx::{ConnectOptions, Connection, PgConnection};

use crate::error::sqlstate;
use crate::{Error, Result};

const INSUFFICIENT_PRIVILEGE: &str = "42501";
const LOCK_NOT_AVAILABLE: &str = "55P03";
const DEADLOCK: &str = "40P01";
const BETWEEN_ATTEMPTS: Duration = Duration::from_secs(2);

/// Webhooks queue up behind a migration that waits for a table, as during a backup. So it gives
/// way, and tries again.
pub(crate) async fn migrate(options: &PgConnectOptions) -> Result<()> {
    loop {
        match attempt(options).await {
            Err(Error::Migration(MigrateError::ExecuteMigration(cause, version)))
                if matches!(sqlstate(&cause).as_deref(), Some(LOCK_NOT_AVAILABLE | DEADLOCK)) =>
            {
                tracing::warn!("migration {version} waits for a table that is in use");
                tokio::time::sleep(BETWEEN_ATTEMPTS).await;
            }
            done => return done,
        }
    }
}

async fn attempt(options: &PgConnectOptions) -> Result<()> {
    let mut connection = options.connect().await?;
    // In one transaction, the lock and the role stay with us behind a pooler such as PgBouncer.
    let mut tx = connection.begin().await?;
    sqlx::raw_sql("SELECT pg_advisory_xact_lock(hashtext('changegraph migrations'))")
        .execute(&mut *tx)
        .await?;
    bootstrap(&mut tx, options).await?;
    sqlx::raw_sql("SET LOCAL lock_timeout = '500ms'").execute(&mut *tx).await?;
    // A release must start on the schema of a later one, while replicas are being upgraded.
    let mut migrator = sqlx::migrate!("../../migrations");
    migrator.set_ignore_missing(true).set_locking(false).run_direct(None, &mut *tx, false).await?;
    sqlx::raw_sql("RESET ROLE; RESET search_path").execute(&mut *tx).await?;
    tx.commit().await?;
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
