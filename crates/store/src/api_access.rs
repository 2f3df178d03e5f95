//! A connection's API credentials, and how its vendor has been answering.

use changegraph_domain::{ConnectionId, Environment, Provider, Time};
use chrono::TimeDelta;
use sqlx::{query, query_as, query_scalar};

use crate::error::parse;
use crate::{Result, Tx};

#[derive(Clone)]
pub struct ApiAccess {
    pub connection: ConnectionId,
    pub provider: Provider,
    pub watched_environments: Vec<Environment>,
    pub sealed_credentials: Vec<u8>,
    pub import_from: Time,
    pub refusal: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct SyncProgress {
    pub connection: ConnectionId,
    pub import_from: Time,
    pub imported_steps: i64,
    pub import_steps_left: i64,
    /// Of any purpose.
    pub steps_left: i64,
    /// When the next of them may run. `None` if there is none, or all are out of attempts.
    pub next_step_at: Option<Time>,
    /// That of a step whose last try failed.
    pub error: Option<String>,
    pub reconciled_at: Time,
    /// `None` once that has passed.
    pub rate_limited_until: Option<Time>,
    pub refusal: Option<String>,
}

impl Tx {
    /// Forgets all work and any refusal. The import reaches back by `history`, or to the last
    /// reconciliation if that is longer ago.
    pub async fn set_api_access(
        &mut self,
        connection: ConnectionId,
        sealed_credentials: &[u8],
        history: TimeDelta,
    ) -> Result<()> {
        let query = query!(
            "WITH steps AS (DELETE FROM sync_steps WHERE connection_id = $1),
                memory AS (DELETE FROM sync_memory WHERE connection_id = $1)
            INSERT INTO api_access AS a (connection_id, sealed_credentials, import_from)
            VALUES ($1, $2, now() - $3::interval)
            ON CONFLICT (tenant_id, connection_id) DO UPDATE
            SET sealed_credentials = $2, import_from = least(excluded.import_from, a.reconciled_at),
                imported_steps = 0, rate_limited_until = NULL, refusal = NULL",
            connection.uuid(),
            sealed_credentials,
            history as _,
        );
        query.execute(self.sql()).await?;
        Ok(())
    }

    pub async fn remove_api_access(&mut self, connection: ConnectionId) -> Result<()> {
        let query = query!("DELETE FROM api_access WHERE connection_id = $1", connection.uuid());
        query.execute(self.sql()).await?;
        Ok(())
    }

    pub async fn api_access(&mut self, connection: ConnectionId) -> Result<Option<ApiAccess>> {
        Ok(self.api_accesses().await?.into_iter().find(|it| it.connection == connection))
    }

    pub async fn api_accesses(&mut self) -> Result<Vec<ApiAccess>> {
        let query = query!(
            "SELECT id, provider, watched_environments, sealed_credentials, import_from, refusal
            FROM api_access JOIN connections ON id = connection_id ORDER BY created_at"
        );
        (query.fetch_all(self.sql()).await?.into_iter())
            .map(|row| {
                Ok(ApiAccess {
                    connection: row.id.into(),
                    provider: parse(&row.provider)?,
                    watched_environments: Vec::from_iter(
                        row.watched_environments.into_iter().map(Into::into),
                    ),
                    sealed_credentials: row.sealed_credentials,
                    import_from: row.import_from,
                    refusal: row.refusal,
                })
            })
            .collect()
    }

    pub async fn record_refusal(&mut self, connection: ConnectionId, reason: &str) -> Result<()> {
        let query = query!(
            "UPDATE api_access SET refusal = $2 WHERE connection_id = $1",
            connection.uuid(),
            reason
        );
        query.execute(self.sql()).await?;
        Ok(())
    }

    pub async fn record_rate_limit(&mut self, connection: ConnectionId, until: Time) -> Result<()> {
        let query = query!(
            "UPDATE api_access SET rate_limited_until = $2 WHERE connection_id = $1",
            connection.uuid(),
            until
        );
        query.execute(self.sql()).await?;
        Ok(())
    }

    /// Begins a round if the last began `interval` ago and has no step due. Returns when that was.
    pub async fn begin_reconciliation(
        &mut self,
        connection: ConnectionId,
        interval: TimeDelta,
    ) -> Result<Option<Time>> {
        let query = query_scalar!(
            "UPDATE api_access a SET reconciled_at = now() FROM api_access last
            WHERE a.connection_id = $1 AND last.connection_id = $1
                AND a.reconciled_at <= now() - $2::interval AND NOT EXISTS (
                    SELECT FROM sync_steps
                    WHERE connection_id = $1 AND purpose = 'reconcile' AND run_at <= now()
                )
            RETURNING last.reconciled_at",
            connection.uuid(),
            interval as _,
        );
        Ok(query.fetch_optional(self.sql()).await?)
    }

    /// How long until there is a step to run or a round to begin. `None` if there will be neither.
    pub async fn time_to_next_sync(
        &mut self,
        connection: ConnectionId,
        interval: TimeDelta,
    ) -> Result<Option<TimeDelta>> {
        let query = query!(
            r#"SELECT now() AS "now!", greatest(now(), rate_limited_until, least(
                reconciled_at + $2::interval,
                (SELECT min(run_at) FROM sync_steps WHERE connection_id = $1)
            )) AS "next!"
            FROM api_access WHERE connection_id = $1 AND refusal IS NULL"#,
            connection.uuid(),
            interval as _,
        );
        Ok(query.fetch_optional(self.sql()).await?.map(|row| row.next - row.now))
    }

    pub async fn sync_progress(&mut self) -> Result<Vec<SyncProgress>> {
        let query = query_as!(
            SyncProgress,
            r#"SELECT a.connection_id AS connection, import_from, imported_steps, reconciled_at, refusal,
                CASE WHEN rate_limited_until > now() THEN rate_limited_until END AS rate_limited_until,
                count(s.id) FILTER (WHERE purpose = 'import') AS "import_steps_left!",
                count(s.id) AS "steps_left!", min(run_at) AS next_step_at, min(error) AS error
            FROM api_access a LEFT JOIN sync_steps s USING (tenant_id, connection_id)
            GROUP BY a.tenant_id, a.connection_id"#
        );
        Ok(query.fetch_all(self.sql()).await?)
    }
}
