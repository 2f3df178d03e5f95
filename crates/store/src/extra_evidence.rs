//! What other MCP servers said of incidents, and which incidents they are still to be asked about.

use changegraph_domain::{IncidentId, Time};
use chrono::TimeDelta;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use sqlx::types::Json;
use sqlx::{query, query_scalar};

use crate::{Result, Tx};

/// One call and how it ended. It is stored: add a field only with a default.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct ExtraEvidence {
    pub server: String,
    pub tool: String,
    pub arguments: Map<String, Value>,
    pub asked_at: Time,
    pub outcome: CallOutcome,
    /// The answer, or why there is none.
    pub text: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum CallOutcome {
    Answered,
    /// It may work later.
    Failed,
    NotCalled,
}

/// The turn to ask about one incident.
#[derive(Debug)]
pub struct Inquiry {
    pub incident: IncidentId,
    pub analysis: i64,
    pub failures: u32,
}

impl Tx {
    /// Takes, for `lease`, the newest open incident whose ranking is `recent` and still to be asked about.
    pub async fn next_inquiry(
        &mut self,
        recent: TimeDelta,
        lease: TimeDelta,
    ) -> Result<Option<Inquiry>> {
        let query = query!(
            "INSERT INTO extra_evidence AS e (incident_id, analysis_id, retry_at)
            SELECT i.id, i.analysis_id, now() + $2 FROM incidents i
            JOIN analyses a ON (a.incident_id, a.id) = (i.id, i.analysis_id)
            LEFT JOIN extra_evidence asked ON asked.incident_id = i.id
            WHERE i.status = 'open' AND NOT i.backfilled AND a.created_at + $1 > now()
                AND (asked.analysis_id IS DISTINCT FROM i.analysis_id OR asked.retry_at <= now())
            ORDER BY i.onset DESC LIMIT 1
            ON CONFLICT (tenant_id, incident_id) DO UPDATE
            SET analysis_id = excluded.analysis_id, retry_at = excluded.retry_at
            WHERE e.analysis_id <> excluded.analysis_id OR e.retry_at <= now()
            RETURNING incident_id, analysis_id, failures",
            recent as _,
            lease as _,
        );
        Ok(query.fetch_optional(self.sql()).await?.map(|row| Inquiry {
            incident: row.incident_id.into(),
            analysis: row.analysis_id,
            failures: row.failures.unsigned_abs(),
        }))
    }

    /// Does nothing if a later ranking has been taken up meanwhile.
    pub async fn close_inquiry(
        &mut self,
        inquiry: &Inquiry,
        items: &[ExtraEvidence],
        retry_in: Option<TimeDelta>,
    ) -> Result<()> {
        let query = query!(
            "UPDATE extra_evidence
            SET items = $3, retry_at = now() + $4, failures = CASE WHEN $5 THEN failures + 1 ELSE 0 END
            WHERE incident_id = $1 AND analysis_id = $2",
            inquiry.incident.uuid(),
            inquiry.analysis,
            Json(items) as _,
            retry_in as _,
            retry_in.is_some(),
        );
        query.execute(self.sql()).await?;
        Ok(())
    }

    pub async fn extra_evidence(&mut self, incident: IncidentId) -> Result<Vec<ExtraEvidence>> {
        let query = query_scalar!(
            r#"SELECT items AS "items: Json<Vec<ExtraEvidence>>" FROM extra_evidence WHERE incident_id = $1"#,
            incident.uuid(),
        );
        Ok(query.fetch_optional(self.sql()).await?.map(|items| items.0).unwrap_or_default())
    }
}
