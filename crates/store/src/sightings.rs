//! Where and until when failures were seen.

use std::collections::BTreeMap;

use changegraph_domain::snapshot::FailureSource;
use changegraph_domain::{Environment, IncidentId, Time};
use changegraph_timeline::{FLAP_GAP, WINDING_DOWN};
use chrono::TimeDelta;
use sqlx::types::Json;
use sqlx::{query, query_as};
use uuid::Uuid;

use crate::rows::column;
use crate::{IssueId, Result, Tx};

/// Of the releases that one incident has named.
const MOST_RELEASES: i64 = 10;

/// What an incident says of where it is.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Whereabouts {
    pub incident: IncidentId,
    pub onset: Time,
    pub project: Option<String>,
    pub environment: Option<Environment>,
    pub labels: BTreeMap<String, String>,
}

#[derive(Debug, Default)]
pub struct Sightings {
    /// By an occurrence, or by the next firing of the same alert.
    pub last_seen: Option<Time>,
    pub releases: Vec<String>,
}

struct Row {
    id: Uuid,
    onset: Time,
    project: Option<String>,
    environment: Option<String>,
    labels: Option<Json<BTreeMap<String, String>>>,
}

impl From<Row> for Whereabouts {
    fn from(Row { id, onset, project, environment, labels }: Row) -> Self {
        let (environment, labels) = (environment.map(Into::into), labels.unwrap_or_default().0);
        Self { incident: id.into(), onset, project, environment, labels }
    }
}

impl Tx {
    pub async fn whereabouts_of(&mut self, issues: &[IssueId]) -> Result<Vec<Whereabouts>> {
        let query = query_as!(
            Row,
            r#"SELECT id, onset, project, environment, labels AS "labels: _"
            FROM incidents WHERE issue = ANY($1)"#,
            &column(issues, |issue| issue.0),
        );
        Ok(query.fetch_all(self.sql()).await?.into_iter().map(Into::into).collect())
    }

    /// Of the incidents that began within `span` of one of `times`, oldest first.
    pub async fn whereabouts_near(
        &mut self,
        times: &[Time],
        span: TimeDelta,
    ) -> Result<Vec<Whereabouts>> {
        let query = query_as!(
            Row,
            r#"SELECT id, onset, project, environment, labels AS "labels: _"
            FROM incidents WHERE id = ANY(ARRAY(
                SELECT near.id FROM unnest($1::timestamptz[]) at, LATERAL (
                    SELECT id FROM incidents WHERE onset BETWEEN at - $2::interval AND at + $2
                ) near
            )) ORDER BY onset"#,
            times,
            span as _,
        );
        Ok(query.fetch_all(self.sql()).await?.into_iter().map(Into::into).collect())
    }

    /// As [`Self::whereabouts_near`], with only the first of those that say the same, in no order.
    pub async fn first_whereabouts_near(
        &mut self,
        time: Time,
        span: TimeDelta,
    ) -> Result<Vec<Whereabouts>> {
        let query = query_as!(
            Row,
            r#"SELECT DISTINCT ON (project, environment, labels) id, onset, project, environment, labels AS "labels: _"
            FROM incidents WHERE onset BETWEEN $1 AND $2 ORDER BY project, environment, labels, onset"#,
            time - span,
            time + span,
        );
        Ok(query.fetch_all(self.sql()).await?.into_iter().map(Into::into).collect())
    }

    /// The stack of each of these incidents: where it came from, and whether it has a frame.
    pub async fn stacks_of(
        &mut self,
        incidents: &[IncidentId],
    ) -> Result<BTreeMap<IncidentId, (FailureSource, bool)>> {
        let query = query!(
            r#"SELECT id, facts -> 'failure_source' AS "source!: Json<FailureSource>",
                facts @? '$.failure.exceptions[*].frames[0]' AS "has_frames!"
            FROM incidents WHERE id = ANY($1)"#,
            &column(incidents, |it| it.uuid()),
        );
        let rows = query.fetch_all(self.sql()).await?.into_iter();
        Ok(rows.map(|row| (row.id.into(), (row.source.0, row.has_frames))).collect())
    }

    pub async fn sightings(&mut self, incident: IncidentId) -> Result<Sightings> {
        let query = query_as!(
            Sightings,
            "SELECT last_seen, seen_in AS releases FROM incidents WHERE id = $1",
            incident.uuid()
        );
        Ok(query.fetch_optional(self.sql()).await?.unwrap_or_default())
    }

    /// Brings the sightings of these issues' incidents up to date, and of the firings just before
    /// them. Those up to `horizon` after onset count.
    ///
    /// Returns the incidents that may now rank otherwise: they name another release, or have
    /// outlasted another deploy or change. So a flood of events asks for no ranking.
    pub async fn update_sightings(
        &mut self,
        issues: &[IssueId],
        horizon: TimeDelta,
    ) -> Result<Vec<IncidentId>> {
        // The recursion steps from one release to the next in the index, so it reads no flood and
        // gives them in order. It ends at the limit.
        let query = query!(
            r#"WITH touched AS (
                SELECT id, fingerprint, symptom, onset FROM incidents WHERE issue = ANY($1)
            ), due AS MATERIALIZED (
                SELECT id, issue, fingerprint, symptom, onset, last_seen, seen_in,
                    least(onset + $2, ended_at + $3) AS until
                FROM incidents WHERE id = ANY(ARRAY(
                    SELECT id FROM touched UNION SELECT earlier.id FROM touched t, LATERAL (
                        SELECT id FROM incidents WHERE (fingerprint = t.fingerprint OR symptom = t.symptom)
                            AND onset BETWEEN t.onset - $2::interval AND t.onset AND coalesce(t.onset - ended_at <= $3, true)
                    ) earlier
                ))
            ), fresh AS MATERIALIZED (
                SELECT id, onset, last_seen AS was_last_seen, seen_in AS was_seen_in, greatest(
                    (
                        SELECT at FROM occurrences
                        WHERE issue = d.issue AND watched AND at BETWEEN d.onset AND until AND source ^@ 'prompt '
                        ORDER BY at DESC LIMIT 1
                    ),
                    (SELECT max(onset) FROM incidents WHERE fingerprint = d.fingerprint AND onset BETWEEN d.onset AND until),
                    (SELECT max(onset) FROM incidents WHERE symptom = d.symptom AND onset BETWEEN d.onset AND until)
                ) AS last_seen, ARRAY(
                    WITH RECURSIVE sources (name) AS (
                        SELECT 'prompt ' COLLATE "C"
                        UNION ALL
                        SELECT (SELECT min(source) FROM occurrences WHERE issue = d.issue AND watched AND source > name)
                        FROM sources WHERE name IS NOT NULL
                    )
                    SELECT substr(name, length('prompt ') + 1) FROM sources WHERE name <> 'prompt ' AND (
                        SELECT max(at) FROM occurrences WHERE (issue, source) = (d.issue, name) AND watched AND at <= until
                    ) >= d.onset LIMIT $5
                ) AS seen_in FROM due d
            )
            UPDATE incidents i SET last_seen = f.last_seen, seen_in = f.seen_in FROM fresh f, LATERAL (
                SELECT greatest(f.onset, least(coalesce(was_last_seen, f.onset), coalesce(f.last_seen, f.onset)) - $4::interval) AS since,
                    greatest(was_last_seen, f.last_seen) - $4::interval AS until
            ) crossed
            WHERE i.id = f.id AND (was_last_seen, was_seen_in) IS DISTINCT FROM (f.last_seen, f.seen_in COLLATE "default")
            RETURNING i.id, was_seen_in <> f.seen_in COLLATE "default" OR EXISTS (
                SELECT FROM deploy_log WHERE kind IN ('build', 'promotion', 'rollback') AND at BETWEEN since AND until
                UNION ALL
                SELECT FROM changes WHERE kind IN ('pull_request', 'commit', 'change') AND at BETWEEN since AND until
            ) AS "is_outdated!""#,
            &column(issues, |issue| issue.0),
            horizon as _,
            FLAP_GAP as _,
            WINDING_DOWN as _,
            MOST_RELEASES,
        );
        let rows = query.fetch_all(self.sql()).await?.into_iter();
        Ok(rows.filter(|row| row.is_outdated).map(|row| row.id.into()).collect())
    }
}
