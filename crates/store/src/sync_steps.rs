//! What is still to be read from a connection's API. A step is JSON whose meaning is the caller's.

use changegraph_domain::ConnectionId;
use chrono::TimeDelta;
use serde::Serialize;
use serde_json::Value;
use sqlx::{query, query_scalar};
use uuid::Uuid;

use crate::error::parse;
use crate::{Error, Result, Tx};

/// The most urgent first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::EnumString, strum::AsRefStr)]
#[strum(serialize_all = "snake_case")]
pub enum Purpose {
    /// A delivery left something out.
    Lookup,
    Reconcile,
    Import,
}

#[derive(Debug)]
pub struct DueStep {
    pub step: Value,
    pub purpose: Purpose,
    /// How many tries in a row have failed.
    pub failures: u32,
    connection: Uuid,
    id: Uuid,
    requests: i64,
}

impl Tx {
    /// A step that is there already is run once, or once more if it is running now.
    pub async fn add_steps(
        &mut self,
        connection: ConnectionId,
        purpose: Purpose,
        steps: &[impl Serialize],
        delay: TimeDelta,
    ) -> Result<()> {
        let (ids, steps): (Vec<_>, Vec<_>) = self.digests(steps)?.into_iter().unzip();
        let query = query!(
            "INSERT INTO sync_steps AS s (connection_id, purpose, run_at, id, step)
            SELECT $1, $2::text::sync_purpose, now() + $3, id, step
            FROM unnest($4::uuid[], $5::jsonb[]) WITH ORDINALITY asked (id, step, place)
            GROUP BY id, step ORDER BY min(place)
            ON CONFLICT (tenant_id, connection_id, id) DO UPDATE
            SET requests = s.requests + 1, failures = 0, run_at = least(s.run_at, excluded.run_at),
                purpose = CASE excluded.purpose WHEN 'lookup' THEN excluded.purpose ELSE s.purpose END",
            connection.uuid(),
            purpose.as_ref(),
            delay as _,
            &ids,
            &steps,
        );
        query.execute(self.sql()).await?;
        Ok(())
    }

    /// `None` too while the vendor refuses or limits us.
    pub async fn next_step(&mut self, connection: ConnectionId) -> Result<Option<DueStep>> {
        let query = query!(
            r#"SELECT id, step, purpose::text AS "purpose!", failures, requests
            FROM sync_steps s JOIN api_access USING (tenant_id, connection_id)
            WHERE connection_id = $1 AND run_at <= now()
                AND refusal IS NULL AND coalesce(rate_limited_until <= now(), true)
            ORDER BY s.purpose, position LIMIT 1"#,
            connection.uuid()
        );
        let Some(row) = query.fetch_optional(self.sql()).await? else { return Ok(None) };
        Ok(Some(DueStep {
            step: row.step,
            purpose: parse(&row.purpose)?,
            failures: row.failures.unsigned_abs(),
            connection: connection.uuid(),
            id: row.id,
            requests: row.requests,
        }))
    }

    /// Ends a step, unless it was asked for again while it ran.
    pub async fn finish_step(&mut self, step: &DueStep) -> Result<()> {
        let query = query!(
            "WITH done AS (
                DELETE FROM sync_steps WHERE connection_id = $1 AND id = $2 AND requests = $3 RETURNING purpose
            )
            UPDATE api_access SET imported_steps = imported_steps + 1
            FROM done WHERE connection_id = $1 AND purpose = 'import'",
            step.connection,
            step.id,
            step.requests,
        );
        query.execute(self.sql()).await?;
        Ok(())
    }

    /// With no `retry_in` the step rests until it is asked for again.
    pub async fn fail_step(
        &mut self,
        step: &DueStep,
        error: &str,
        retry_in: Option<TimeDelta>,
    ) -> Result<()> {
        let query = query!(
            "UPDATE sync_steps SET failures = failures + 1, error = $4, run_at = now() + $5
            WHERE connection_id = $1 AND id = $2 AND requests = $3",
            step.connection,
            step.id,
            step.requests,
            error,
            retry_in as _,
        );
        query.execute(self.sql()).await?;
        Ok(())
    }

    /// Makes every step that has failed due at once.
    pub async fn retry_steps(&mut self, connection: ConnectionId) -> Result<()> {
        let query = query!(
            "UPDATE sync_steps SET failures = 0, run_at = now() WHERE connection_id = $1 AND failures > 0",
            connection.uuid()
        );
        query.execute(self.sql()).await?;
        Ok(())
    }

    /// Those of `items` that this connection has not met before. From now on it has.
    pub async fn only_new<T: Serialize>(
        &mut self,
        connection: ConnectionId,
        items: Vec<T>,
    ) -> Result<Vec<T>> {
        let digests: Vec<_> = self.digests(&items)?.into_iter().map(|(id, _)| id).collect();
        let query = query_scalar!(
            "WITH seen AS (
                INSERT INTO sync_memory AS m (connection_id, digest)
                SELECT DISTINCT $1::uuid, unnest($2::uuid[])
                ON CONFLICT (tenant_id, connection_id, digest) DO UPDATE SET seen_at = now()
                WHERE m.seen_at < now() - interval '1 day'
            )
            SELECT digest FROM sync_memory WHERE connection_id = $1 AND digest = ANY($2)",
            connection.uuid(),
            &digests,
        );
        let known = query.fetch_all(self.sql()).await?;
        let new = items.into_iter().zip(digests).filter(|(_, digest)| !known.contains(digest));
        Ok(new.map(|(item, _)| item).collect())
    }

    fn digests(&self, items: &[impl Serialize]) -> Result<Vec<(Uuid, Value)>> {
        let digest = |item| {
            let json = serde_json::to_value(item).map_err(|it| Error::Refused(it.to_string()))?;
            Ok((self.id(&["sync", &json.to_string()]), json))
        };
        items.iter().map(digest).collect()
    }
}
