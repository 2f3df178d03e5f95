//! Webhook secrets that were replaced, and are still accepted.

use changegraph_domain::{ConnectionId, Time};
use chrono::TimeDelta;
use sqlx::{query, query_scalar};

use crate::{Result, Tx};

impl Tx {
    /// Has the connection's present secret accepted for `overlap` more, whatever replaces it.
    pub async fn retire_secret(&mut self, id: ConnectionId, overlap: TimeDelta) -> Result<()> {
        let query = query!(
            "INSERT INTO retired_secrets (connection_id, sealed_secret, expires_at)
            SELECT id, sealed_secret, now() + $2 FROM connections
            WHERE id = $1 AND sealed_secret IS NOT NULL FOR NO KEY UPDATE",
            id.uuid(),
            overlap as _,
        );
        query.execute(self.sql()).await?;
        Ok(())
    }

    /// Has no earlier secret accepted for longer than `overlap`, and returns when the last one ends.
    pub async fn limit_overlap(
        &mut self,
        id: ConnectionId,
        overlap: TimeDelta,
    ) -> Result<Option<Time>> {
        let query = query_scalar!(
            "UPDATE retired_secrets SET expires_at = least(expires_at, now() + $2)
            WHERE connection_id = $1 RETURNING CASE WHEN expires_at > now() THEN expires_at END",
            id.uuid(),
            overlap as _,
        );
        let ends = query.fetch_all(self.sql()).await?;
        query!("DELETE FROM retired_secrets WHERE expires_at <= now()").execute(self.sql()).await?;
        Ok(ends.into_iter().flatten().max())
    }
}
