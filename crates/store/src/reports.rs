//! Which outages a destination should hear of, and what it has been told of them.

use std::collections::BTreeMap;

use changegraph_domain::episode::IncidentStatus;
use changegraph_domain::snapshot::FailureSource;
use changegraph_domain::{DestinationId, IncidentId, Time};
use chrono::TimeDelta;
use serde::{Deserialize, Serialize};
use sqlx::types::Json;
use sqlx::{query, query_scalar};
use uuid::Uuid;

use crate::error::parse;
use crate::rows::column;
use crate::{AnalysisDigest, Result, Stance, Suspect, Tx};

/// What a destination has been told of an incident's outage. It is stored: add a field only with a default.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Report {
    pub suspect: Option<Suspect>,
    /// What `message` led its readers to believe.
    #[serde(default)]
    pub told: Stance,
    /// The outage's ID in its first message.
    pub thread: Uuid,
    /// The last message.
    pub message: Uuid,
    /// How many came before it.
    pub corrections: u32,
    /// It has been told that the outage is over.
    pub is_closed: bool,
    /// How often it was told so, and the failure then came back.
    #[serde(default)]
    pub reopenings: u32,
}

/// An outage that a destination should hear of, or that it has been told of.
#[derive(Debug)]
pub struct Notifiable {
    pub id: IncidentId,
    pub members: Vec<IncidentId>,
    pub services: Vec<String>,
    pub status: IncidentStatus,
    pub ended_at: Option<Time>,
    pub has_flapped: bool,
    /// The last of its incidents that ended after a change was undone, unless one has gone on since.
    pub remedied: Option<IncidentId>,
    /// All that is still open are an error tracker's issues, which stay so until a person closes them.
    pub has_only_issues_left: bool,
    /// It is worth a first message.
    pub is_new: bool,
    /// The incident whose answer is the outage's. The next four fields are about it.
    pub lead: IncidentId,
    pub analysis: i64,
    pub digest: AnalysisDigest,
    pub failure_source: FailureSource,
    /// How long ago we first heard of it.
    pub known_for: TimeDelta,
    /// How long the outage has had its present suspect and stance.
    pub steady_for: TimeDelta,
    /// How long ago one of its incidents was last ranked anew.
    pub quiet_for: TimeDelta,
    /// A new ranking or grouping is under way.
    pub is_outdated: bool,
}

/// How long after its onset an outage is worth a first message, and a correction.
#[derive(Debug, Clone, Copy)]
pub struct MaxAge {
    pub first: TimeDelta,
    pub correction: TimeDelta,
}

impl Tx {
    /// The destinations that are not stopped.
    pub async fn listeners(&mut self) -> Result<Vec<DestinationId>> {
        let query = query_scalar!("SELECT id FROM destinations WHERE NOT stopped ORDER BY id");
        Ok(query.fetch_all(self.sql()).await?.into_iter().map(Into::into).collect())
    }

    /// Oldest first.
    pub async fn notifiable_outages(
        &mut self,
        destination: DestinationId,
        max_age: MaxAge,
    ) -> Result<Vec<Notifiable>> {
        let query = query!(
            r#"SELECT o.id, o.services, o.status, o.ended_at, has_flapped, lead, a.id AS analysis, i.recorded_at,
                remedied, has_only_issues_left AS "has_only_issues_left!",
                members AS "members!", is_new AS "is_new!", last_ranked AS "last_ranked!", clock_timestamp() AS "now!",
                a.digest AS "digest: Json<AnalysisDigest>",
                facts -> 'failure_source' AS "failure_source!: Json<FailureSource>",
                (
                    SELECT min(created_at) FROM analyses WHERE incident_id = i.id AND id > ALL (
                        SELECT id FROM analyses
                        WHERE incident_id = i.id AND (digest -> 'suspect', digest -> 'stance')
                            IS DISTINCT FROM (a.digest -> 'suspect', a.digest -> 'stance')
                    )
                ) AS steady_since,
                EXISTS (
                    SELECT FROM jobs WHERE kind = 'rank_incident' AND subject = ANY(members) AND failures = 0
                    UNION ALL SELECT FROM stale_outages
                ) AS "is_outdated!"
            FROM destinations d, outages o JOIN incidents i ON i.id = lead
            JOIN analyses a ON (a.incident_id, a.id) = (i.id, o.analysis_id), LATERAL (
                SELECT array_agg(own.id) AS members,
                    max(ranked.created_at) AS last_ranked,
                    CASE WHEN bool_or(own.status = 'open' AND ranked.digest #>> '{finding,weight}' = 'cleared') IS NOT TRUE THEN (
                        array_agg(own.id ORDER BY own.ended_at DESC) FILTER (WHERE ranked.digest #> '{stance,was_remedied}' = 'true')
                    )[1] END AS remedied,
                    bool_and(own.status <> 'open' OR (
                        own.facts ->> 'failure_source' <> 'alert' AND own.facts ->> 'project' NOT LIKE 'service:%'
                    ) IS TRUE) AS has_only_issues_left,
                    bool_or(EXISTS (SELECT FROM reports WHERE (destination_id, incident_id) = (d.id, own.id))) AS is_told,
                    bool_or(
                        status = 'open' AND NOT backfilled AND own.onset > now() - $2::interval
                        AND recorded_at >= listening_since AND (d.services = '{}' OR service = ANY(d.services))
                    ) IS TRUE AND NOT bool_or(EXISTS (SELECT FROM causes WHERE incident_id = own.id)) AS is_new
                FROM outage_members m JOIN incidents own ON own.id = m.incident_id
                LEFT JOIN analyses ranked ON (ranked.incident_id, ranked.id) = (own.id, own.analysis_id) WHERE outage_id = o.id
            ) summary
            WHERE d.id = $1 AND NOT stopped AND o.onset > now() - $3::interval AND (is_told OR is_new)
            ORDER BY o.onset, o.id"#,
            destination.uuid(),
            max_age.first as _,
            max_age.correction as _,
        );
        (query.fetch_all(self.sql()).await?.into_iter())
            .map(|row| {
                Ok(Notifiable {
                    id: row.id.into(),
                    members: row.members.into_iter().map(Into::into).collect(),
                    services: row.services,
                    status: parse(&row.status)?,
                    ended_at: row.ended_at,
                    has_flapped: row.has_flapped,
                    remedied: row.remedied.map(Into::into),
                    has_only_issues_left: row.has_only_issues_left,
                    is_new: row.is_new,
                    lead: row.lead.into(),
                    analysis: row.analysis,
                    digest: row.digest.0,
                    failure_source: row.failure_source.0,
                    known_for: row.now - row.recorded_at,
                    steady_for: row.now - row.steady_since.unwrap_or(row.recorded_at),
                    quiet_for: row.now - row.last_ranked,
                    is_outdated: row.is_outdated,
                })
            })
            .collect()
    }

    pub async fn reports(
        &mut self,
        destination: DestinationId,
    ) -> Result<BTreeMap<IncidentId, Report>> {
        let query = query!(
            r#"SELECT incident_id, report AS "report: Json<Report>" FROM reports WHERE destination_id = $1"#,
            destination.uuid()
        );
        let rows = query.fetch_all(self.sql()).await?.into_iter();
        Ok(rows.map(|row| (row.incident_id.into(), row.report.0)).collect())
    }

    pub async fn save_report(
        &mut self,
        destination: DestinationId,
        incidents: &[IncidentId],
        report: &Report,
    ) -> Result<()> {
        let query = query!(
            "INSERT INTO reports AS r (destination_id, incident_id, report) SELECT $1, id, $3 FROM incidents WHERE id = ANY($2)
            ON CONFLICT (tenant_id, destination_id, incident_id) DO UPDATE SET report = $3, updated_at = now() WHERE r.report <> $3",
            destination.uuid(),
            &column(incidents, |id| id.uuid()),
            Json(report) as _,
        );
        query.execute(self.sql()).await?;
        Ok(())
    }
}
