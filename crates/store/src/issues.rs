//! What monitors said of issues. The `save_`s commute, as in `code`.

use changegraph_domain::episode::sampling_points;
use changegraph_domain::event::{Issue, IssueKey, Occurrence, Resolution, Signal, SignalKind};
use changegraph_domain::{ConnectionId, Time};
use sqlx::types::Json;
use sqlx::{query, query_scalar};
use uuid::Uuid;

use crate::error::parse;
use crate::{Result, Tx};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct IssueId(pub(crate) Uuid);

/// All that bears on an issue's episodes.
pub struct IssueHistory {
    /// `None` when only occurrences have arrived.
    pub latest: Option<Issue>,
    pub first_seen: Option<Time>,
    pub signals: Vec<Signal>,
    /// A sample of those in watched environments, oldest first.
    pub occurrences: Vec<Occurrence>,
    /// When it first occurred in an environment that is not watched.
    pub first_unwatched: Option<Time>,
}

impl Tx {
    pub async fn save_issue(&mut self, connection: ConnectionId, issue: &Issue) -> Result<IssueId> {
        let id = self.issue_id(connection, &issue.key);
        let query = query!(
            r#"WITH signal AS (
                INSERT INTO issue_signals (issue, at, kind, first_seen) VALUES ($1, $2, $3, $4) ON CONFLICT DO NOTHING
            )
            INSERT INTO issues AS i (issue, news_at, news) VALUES ($1, $2, $5)
            ON CONFLICT (tenant_id, issue) DO UPDATE SET news_at = $2, news = $5
            WHERE ($2, excluded.news::text COLLATE "C") > (i.news_at, i.news::text)"#,
            id.0,
            issue.signal.at,
            issue.signal.kind.as_ref(),
            issue.first_seen,
            Json(issue) as _,
        );
        query.execute(self.sql()).await?;
        Ok(id)
    }

    pub async fn save_resolution(
        &mut self,
        connection: ConnectionId,
        resolution: &Resolution,
    ) -> Result<IssueId> {
        let id = self.issue_id(connection, &resolution.issue);
        let query = query!(
            "INSERT INTO issue_signals (issue, at, kind, first_seen) VALUES ($1, $2, $3, $2) ON CONFLICT DO NOTHING",
            id.0,
            resolution.at,
            SignalKind::Resolved.as_ref(),
        );
        query.execute(self.sql()).await?;
        Ok(id)
    }

    pub async fn save_occurrence(
        &mut self,
        connection: ConnectionId,
        occurrence: &Occurrence,
        watched: bool,
    ) -> Result<IssueId> {
        let id = self.issue_id(connection, &occurrence.issue);
        let query = query!(
            r#"INSERT INTO occurrences AS o (issue, external_id, at, watched, occurrence) VALUES ($1, $2, $3, $4, $5)
            ON CONFLICT (tenant_id, issue, external_id) DO UPDATE SET at = $3, watched = $4, occurrence = $5
            WHERE ($3, excluded.occurrence::text COLLATE "C") < (o.at, o.occurrence::text)"#,
            id.0,
            occurrence.id,
            occurrence.at,
            watched,
            Json(occurrence) as _,
        );
        query.execute(self.sql()).await?;
        Ok(id)
    }

    pub async fn issue_history(&mut self, IssueId(id): IssueId) -> Result<IssueHistory> {
        let query = query!("SELECT at, kind, first_seen FROM issue_signals WHERE issue = $1", id);
        let rows = query.fetch_all(self.sql()).await?;
        let signals = rows.iter().map(|row| Ok(Signal { at: row.at, kind: parse(&row.kind)? }));
        let signals: Vec<_> = signals.collect::<Result<_>>()?;

        let query = query_scalar!(
            r#"SELECT DISTINCT ON (at, external_id) occurrence AS "occurrence!: Json<Occurrence>"
            FROM unnest($2::timestamptz[] || '-infinity'::timestamptz) point, LATERAL (
                SELECT * FROM occurrences WHERE issue = $1 AND watched AND at >= point
                ORDER BY at, external_id LIMIT 1
            ) first ORDER BY at, external_id"#,
            id,
            &sampling_points(&signals),
        );
        let occurrences = query.fetch_all(self.sql()).await?;

        let query = query!(
            r#"SELECT (SELECT news FROM issues WHERE issue = $1) AS "latest: Json<Issue>",
                (SELECT min(at) FROM occurrences WHERE issue = $1 AND NOT watched) AS first_unwatched"#,
            id
        );
        let summary = query.fetch_one(self.sql()).await?;
        Ok(IssueHistory {
            latest: summary.latest.map(|it| it.0),
            first_seen: rows.iter().map(|row| row.first_seen).min(),
            signals,
            occurrences: occurrences.into_iter().map(|it| it.0).collect(),
            first_unwatched: summary.first_unwatched,
        })
    }

    pub(crate) fn issue_id(&self, connection: ConnectionId, key: &IssueKey) -> IssueId {
        IssueId(self.id(&["issue", &connection.to_string(), key.kind.as_ref(), &key.id]))
    }
}
