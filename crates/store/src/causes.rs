//! The causes that engineers confirmed.

use changegraph_domain::event::Confirmation;
use changegraph_domain::{Cause, CommitSha, ConnectionId, IncidentId, RepoId, ShaPrefix, Time};
use sqlx::query;
use sqlx::types::Json;

use crate::error::parse;
use crate::{AnalysisDigest, Result, Tx};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ConfirmedCause {
    pub cause: Cause,
    pub at: Time,
}

#[derive(Debug)]
pub struct IncidentCause {
    pub incident: IncidentId,
    pub title: String,
    pub onset: Time,
    pub confirmed: ConfirmedCause,
    /// `None` until the incident has been ranked.
    pub analysis: Option<AnalysisDigest>,
}

impl Tx {
    pub async fn save_confirmation(
        &mut self,
        connection: ConnectionId,
        Confirmation { issue, cause, at }: &Confirmation,
    ) -> Result<()> {
        let own = self.issue_id(connection, issue).0;
        let query = query!(
            "INSERT INTO confirmations (id, issue, incident, external_id, cause, at)
            VALUES ($1, $2, $3, $4, $5, $6) ON CONFLICT DO NOTHING",
            self.id(&["confirmation", &own.to_string(), &cause.to_string(), &at.to_rfc3339()]),
            own,
            issue.id.parse().ok().map(IncidentId::uuid),
            issue.id,
            Json(cause) as _,
            at,
        );
        query.execute(self.sql()).await?;
        Ok(())
    }

    /// Replaces whatever was said of the incident before.
    pub async fn set_cause(&mut self, incident: IncidentId, cause: &Cause) -> Result<()> {
        self.remove_cause(incident).await?;
        let query = query!(
            "INSERT INTO confirmations (id, incident, cause, at) VALUES (gen_random_uuid(), $1, $2, now())",
            incident.uuid(),
            Json(cause) as _,
        );
        query.execute(self.sql()).await?;
        Ok(())
    }

    pub async fn remove_cause(&mut self, incident: IncidentId) -> Result<bool> {
        let query = query!(
            "DELETE FROM confirmations WHERE id IN (SELECT id FROM placed_confirmations WHERE incident_id = $1)",
            incident.uuid()
        );
        Ok(query.execute(self.sql()).await?.rows_affected() > 0)
    }

    /// Those of these commits that had landed by `time`, each with the files that its push listed.
    pub async fn landed_commits(
        &mut self,
        repo: &RepoId,
        shas: &[&ShaPrefix],
        time: Time,
    ) -> Result<Vec<(CommitSha, Vec<String>)>> {
        let prefixes: Vec<_> = shas.iter().map(|sha| sha.as_str()).collect();
        let query = query!(
            r#"SELECT sha, files AS "files!" FROM sha_ranges($2)
            JOIN commits ON sha BETWEEN lowest AND highest
            WHERE repo_id = $1 AND landed_at <= $3 AND files IS NOT NULL ORDER BY sha"#,
            repo.as_str(),
            &prefixes as _,
            time,
        );
        let rows = query.fetch_all(self.sql()).await?.into_iter();
        rows.map(|row| Ok((parse(&row.sha)?, row.files))).collect()
    }

    /// Newest onset first.
    pub async fn causes(&mut self) -> Result<Vec<IncidentCause>> {
        let query = query!(
            r#"SELECT i.id, facts ->> 'title' AS "title!", onset, cause AS "cause!: Json<Cause>", c.at AS "at!",
                digest AS "digest?: Json<AnalysisDigest>"
            FROM causes c JOIN incidents i ON i.id = c.incident_id
            LEFT JOIN analyses a ON (a.incident_id, a.id) = (i.id, i.analysis_id)
            ORDER BY onset DESC, i.id DESC"#
        );
        let rows = query.fetch_all(self.sql()).await?.into_iter();
        Ok(rows
            .map(|row| IncidentCause {
                incident: row.id.into(),
                title: row.title,
                onset: row.onset,
                confirmed: ConfirmedCause { cause: row.cause.0, at: row.at },
                analysis: row.digest.map(|digest| digest.0),
            })
            .collect())
    }
}
