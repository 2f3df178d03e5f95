//! The outbox of notifications.

use changegraph_domain::DestinationId;
use chrono::TimeDelta;
use sqlx::query;
use uuid::Uuid;

use crate::{Result, Tx};

#[derive(Debug)]
pub struct WaitingMessage {
    pub id: Uuid,
    pub body: String,
    pub failures: u32,
    /// Zero if it may be sent now.
    pub due_in: TimeDelta,
}

impl Tx {
    /// A message that it `corrects`, and that still waits, becomes due.
    pub async fn add_message(
        &mut self,
        destination: DestinationId,
        id: Uuid,
        corrects: Option<Uuid>,
        body: &str,
    ) -> Result<()> {
        let query = query!(
            "WITH hastened AS (UPDATE messages SET run_at = now() WHERE id = $3 AND run_at > now())
            INSERT INTO messages (destination_id, id, corrects, body) VALUES ($1, $2, $3, $4)",
            destination.uuid(),
            id,
            corrects,
            body,
        );
        query.execute(self.sql()).await?;
        Ok(())
    }

    /// The one that is due first. One that keeps failing holds up only its own corrections.
    pub async fn next_message(&mut self, id: DestinationId) -> Result<Option<WaitingMessage>> {
        let query = query!(
            r#"SELECT m.id, body, failures, now() AS "now!", greatest(run_at, rate_limited_until, now()) AS "due!"
            FROM messages m JOIN destinations d ON d.id = destination_id
            WHERE d.id = $1 AND run_at IS NOT NULL
                AND NOT EXISTS (SELECT FROM messages WHERE id = m.corrects AND run_at IS NOT NULL)
            ORDER BY greatest(run_at, rate_limited_until, now()), position LIMIT 1"#,
            id.uuid()
        );
        Ok(query.fetch_optional(self.sql()).await?.map(|row| WaitingMessage {
            id: row.id,
            body: row.body,
            failures: row.failures.unsigned_abs(),
            due_in: row.due - row.now,
        }))
    }

    pub async fn finish_message(&mut self, id: Uuid) -> Result<()> {
        query!("DELETE FROM messages WHERE id = $1", id).execute(self.sql()).await?;
        Ok(())
    }

    /// With no `retry_in` it is given up.
    pub async fn fail_message(&mut self, id: Uuid, retry_in: Option<TimeDelta>) -> Result<()> {
        let query = query!(
            "UPDATE messages SET failures = failures + 1, run_at = now() + $2
            WHERE id = $1 AND run_at IS NOT NULL",
            id,
            retry_in as _,
        );
        query.execute(self.sql()).await?;
        Ok(())
    }
}
