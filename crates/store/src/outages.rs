//! Outages, as the timeline grouped them.

use changegraph_domain::episode::IncidentStatus;
use changegraph_domain::{Environment, IncidentId, Time};
use chrono::TimeDelta;
use sqlx::types::Json;
use sqlx::{query, query_scalar};

use crate::error::parse;
use crate::rows::column;
use crate::{AnalysisDigest, IncidentFilter, Result, Selection, Tx};

#[derive(Debug)]
pub struct Outage {
    /// That of its first incident.
    pub id: IncidentId,
    pub onset: Time,
    /// `None` while one of its incidents is open.
    pub ended_at: Option<Time>,
    pub status: IncidentStatus,
    pub services: Vec<String>,
    /// Oldest first.
    pub members: Vec<IncidentId>,
    /// The incident with the best evidence, now and before the outcome was known.
    pub lead: IncidentId,
    pub initial_lead: IncidentId,
    /// The lead's ranking that the grouping saw.
    pub analysis: Option<i64>,
    pub has_flapped: bool,
}

/// What the grouping needs of an incident.
pub struct Ungrouped {
    pub id: IncidentId,
    pub onset: Time,
    pub ended_at: Option<Time>,
    pub status: IncidentStatus,
    pub service: Option<String>,
    pub environment: Option<Environment>,
    /// Its issue, and the keys by which its recurrences are known.
    pub identities: Vec<String>,
    pub analysis: Option<(i64, AnalysisDigest)>,
}

impl Tx {
    pub async fn mark_outages_stale(&mut self, onset: Time) -> Result<()> {
        query!("INSERT INTO stale_outages (onset) VALUES ($1)", onset).execute(self.sql()).await?;
        Ok(())
    }

    /// Deletes the outages that were active within `reach` of the earliest stale one, or since.
    /// Returns their incidents and any newer ones, in an order that holds no ID of ours.
    pub async fn take_stale_outages(&mut self, reach: TimeDelta) -> Result<Vec<Ungrouped>> {
        let query = query_scalar!(
            "WITH taken AS (DELETE FROM stale_outages RETURNING onset) SELECT min(onset) - $1::interval FROM taken",
            reach as _
        );
        let Some(since) = query.fetch_one(self.sql()).await? else { return Ok(Vec::new()) };
        let query = query!(
            r#"WITH gone AS (
                DELETE FROM outages WHERE id = ANY(ARRAY(
                    SELECT outage_id FROM outage_members WHERE onset >= $1
                    -- An incident's onset may have moved since the marks were taken.
                    UNION SELECT outage_id FROM outage_members
                    WHERE incident_id = ANY(ARRAY(SELECT id FROM incidents WHERE onset >= $1))
                ))
                RETURNING id
            )
            SELECT i.id, onset, ended_at, status, service, analysis_id, environment,
                array_remove(ARRAY[issue::text, fingerprint, symptom], NULL) AS "identities!",
                digest AS "digest?: Json<AnalysisDigest>"
            FROM incidents i LEFT JOIN analyses a ON (a.incident_id, a.id) = (i.id, i.analysis_id)
            WHERE i.id = ANY(ARRAY(
                SELECT id FROM incidents WHERE onset >= $1
                UNION SELECT incident_id FROM outage_members WHERE outage_id = ANY(ARRAY(TABLE gone))
            ))
            ORDER BY onset, external_id, facts ->> 'title' COLLATE "C", i.id"#,
            since,
        );
        (query.fetch_all(self.sql()).await?.into_iter())
            .map(|row| {
                Ok(Ungrouped {
                    id: row.id.into(),
                    onset: row.onset,
                    ended_at: row.ended_at,
                    status: parse(&row.status)?,
                    service: row.service,
                    environment: row.environment.map(Into::into),
                    identities: row.identities,
                    analysis: row.analysis_id.zip(row.digest.map(|digest| digest.0)),
                })
            })
            .collect()
    }

    /// `onsets` has that of each member of each outage, in their order.
    pub async fn add_outages(&mut self, outages: &[Outage], onsets: &[Time]) -> Result<()> {
        let members = Vec::from_iter(
            outages.iter().flat_map(|it| it.members.iter().map(|&member| (it.id, member))),
        );
        let query = query!(
            "WITH added AS (
                INSERT INTO outages (id, onset, ended_at, status, services, lead, initial_lead, has_flapped, analysis_id, verdict)
                SELECT id, onset, ended_at, status, ARRAY(SELECT jsonb_array_elements_text(services)), lead, initial_lead,
                    has_flapped, analysis_id, (SELECT verdict FROM incidents WHERE id = lead)
                FROM unnest($1::uuid[], $2::timestamptz[], $3::timestamptz[], $4::text[], $5::jsonb[], $6::uuid[], $7::uuid[], $8::bool[], $12::bigint[])
                    outage (id, onset, ended_at, status, services, lead, initial_lead, has_flapped, analysis_id)
            )
            INSERT INTO outage_members (outage_id, incident_id, onset)
            SELECT * FROM unnest($9::uuid[], $10::uuid[], $11::timestamptz[])",
            &column(outages, |it| it.id.uuid()),
            &column(outages, |it| it.onset),
            column(outages, |it| it.ended_at) as _,
            column(outages, |it| -> &str { it.status.as_ref() }) as _,
            column(outages, |it| Json(&it.services)) as _,
            &column(outages, |it| it.lead.uuid()),
            &column(outages, |it| it.initial_lead.uuid()),
            &column(outages, |it| it.has_flapped),
            &column(&members, |(outage, _)| outage.uuid()),
            &column(&members, |(_, incident)| incident.uuid()),
            onsets,
            column(outages, |it| it.analysis) as _,
        );
        query.execute(self.sql()).await?;
        Ok(())
    }

    /// Newest first. The filter's `id` and `search` may be those of any of an outage's incidents.
    pub async fn outages(
        &mut self,
        selection: &Selection,
        filter: &IncidentFilter,
    ) -> Result<Vec<Outage>> {
        let (lowest, highest) = match filter.id {
            None => (uuid::Uuid::nil(), uuid::Uuid::max()),
            Some(id) => {
                let query = query_scalar!(
                    "SELECT outage_id FROM outage_members WHERE incident_id = $1",
                    id.uuid()
                );
                let Some(outage) = query.fetch_optional(self.sql()).await? else {
                    return Ok(Vec::new());
                };
                (outage, outage)
            }
        };
        let before = selection.before();
        let query = query!(
            r#"SELECT id, onset, ended_at, status, services, lead, initial_lead, analysis_id, has_flapped, ARRAY(
                SELECT incident_id FROM outage_members WHERE outage_id = o.id ORDER BY onset, incident_id <> o.id, incident_id
            ) AS "members!"
            FROM outages o WHERE onset >= $1 AND (onset, id) < ($2, $3) AND id BETWEEN $4 AND $5
                AND ($6::text IS NULL OR $6 = ANY(services))
                -- No index serves the array, so this spares the outages since the service last failed.
                AND ($6::text IS NULL OR onset <= (SELECT max(onset) FROM incidents WHERE service = $6))
                AND ($7::text IS NULL OR status = $7)
                AND ($8::text IS NULL OR verdict = $8)
                AND ($9::text[] = '{}' OR EXISTS (
                    SELECT FROM outage_members m JOIN incidents i ON i.id = m.incident_id
                    LEFT JOIN analyses a ON (a.incident_id, a.id) = (i.id, i.analysis_id)
                    WHERE outage_id = o.id AND incident_answers(i, digest, $9, $11, $12, $13, $14)
                ))
            ORDER BY onset DESC, id DESC LIMIT $10"#,
            selection.from(),
            before.at,
            before.id,
            lowest,
            highest,
            selection.scope.as_ref().map(|scope| &scope.service),
            filter.status.as_ref().map(AsRef::as_ref) as Option<&str>,
            filter.verdict.as_ref().map(AsRef::as_ref) as Option<&str>,
            &filter.search.patterns,
            selection.limit,
            &filter.search.shas,
            filter.search.variants,
            filter.search.letters,
            filter.search.repo_path,
        );
        (query.fetch_all(self.sql()).await?.into_iter())
            .map(|row| {
                Ok(Outage {
                    id: row.id.into(),
                    onset: row.onset,
                    ended_at: row.ended_at,
                    status: parse(&row.status)?,
                    services: row.services,
                    members: row.members.into_iter().map(Into::into).collect(),
                    lead: row.lead.into(),
                    initial_lead: row.initial_lead.into(),
                    analysis: row.analysis_id,
                    has_flapped: row.has_flapped,
                })
            })
            .collect()
    }
}
