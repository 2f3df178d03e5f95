//! Deployments, activations, and changes with no commit. The `save_`s commute, as in `code`.

use std::collections::BTreeMap;

use changegraph_domain::{CommitSha, Environment, Time, event, project, snapshot};
use sqlx::{query, query_scalar};

use crate::error::parse;
use crate::rows::{column, waves};
use crate::{Result, Tx};

/// How well the time of an activation is known. The numbers are stored.
#[derive(Debug, Clone, Copy)]
pub enum Vagueness {
    Exact = 0,
    Imported = 1,
    MayBeLater = 2,
}

#[derive(Debug, Clone)]
pub struct DeployedCommit {
    pub project: String,
    pub deployment: String,
    pub sha: CommitSha,
    pub release: Option<String>,
    pub created_at: Time,
}

impl Tx {
    /// Returns when the oldest was first heard of.
    pub async fn save_deployments(&mut self, all: &[&event::Deployment]) -> Result<Option<Time>> {
        let mut created = Vec::new();
        for wave in waves(all, |it| (&it.project, &it.id)) {
            let query = query_scalar!(
                "INSERT INTO deployments AS d (project, deployment, id, environment, sha, branch, url, state, created_at, release, revision, repo_name)
                SELECT * FROM unnest($1::text[], $2::text[], $3::uuid[], $4::text[], $5::text[], $6::text[], $7::text[],
                    $8::text[]::deployment_state[], $9::timestamptz[], $10::text[], $11::text[], $12::text[])
                ON CONFLICT (tenant_id, deployment, project) DO UPDATE
                SET environment = greatest(d.environment, excluded.environment), sha = greatest(d.sha, excluded.sha),
                    branch = greatest(d.branch, excluded.branch), url = greatest(d.url, excluded.url),
                    release = greatest(d.release, excluded.release), state = greatest(d.state, excluded.state),
                    repo_name = greatest(d.repo_name, excluded.repo_name), created_at = least(d.created_at, excluded.created_at),
                    -- A report with the whole SHA leaves nothing to resolve.
                    revision = CASE WHEN d.revision IS NOT NULL AND excluded.revision IS NOT NULL
                        THEN greatest(d.revision, excluded.revision) END
                RETURNING created_at",
                column(&wave, |it| it.project.as_str()) as _,
                column(&wave, |it| it.id.as_str()) as _,
                &column(&wave, |it| self.id(&["deployment", &it.project, &it.id])),
                column(&wave, |it| it.environment.as_ref().map(Environment::as_str)) as _,
                column(&wave, |it| it.sha.as_ref().map(CommitSha::as_str)) as _,
                column(&wave, |it| it.branch.as_deref()) as _,
                column(&wave, |it| it.url.as_deref()) as _,
                column(&wave, |it| -> &str { it.state.as_ref() }) as _,
                &column(&wave, |it| it.at),
                column(&wave, |it| it.release.as_deref()) as _,
                column(&wave, |it| it.revision.as_deref()) as _,
                column(&wave, |it| it.repo.as_ref().map(|repo| repo.as_str().to_lowercase())) as _,
            );
            created.extend(query.fetch_all(self.sql()).await?);
        }
        Ok(created.into_iter().min())
    }

    /// Returns the earliest time at which what went live now looks different.
    pub async fn save_activations(
        &mut self,
        all: &[(&event::Activation, Vagueness)],
    ) -> Result<Option<Time>> {
        let Some(earliest) = all.iter().map(|(it, _)| it.at).min() else { return Ok(None) };
        let rows = column(all, |&(it, vagueness)| {
            let event::Activation { deployment, project, environment, kind, at } = it;
            let (environment, at) = (environment.as_str(), at.to_rfc3339());
            let key = ["activation", project, deployment, environment, kind.as_ref(), &at];
            (self.id(&key), it, vagueness as i16)
        });
        for wave in waves(rows, |(id, ..)| *id) {
            let query = query!(
                "INSERT INTO activations AS a (id, project, environment, deployment, kind, at, vagueness)
                SELECT * FROM unnest($1::uuid[], $2::text[], $3::text[], $4::text[], $5::text[], $6::timestamptz[], $7::smallint[])
                ON CONFLICT (tenant_id, id) DO UPDATE SET vagueness = excluded.vagueness WHERE excluded.vagueness < a.vagueness",
                &column(&wave, |(id, ..)| *id),
                column(&wave, |(_, it, _)| it.project.as_str()) as _,
                column(&wave, |(_, it, _)| it.environment.as_str()) as _,
                column(&wave, |(_, it, _)| it.deployment.as_str()) as _,
                column(&wave, |(_, it, _)| -> &str { it.kind.as_ref() }) as _,
                &column(&wave, |(_, it, _)| it.at),
                &column(&wave, |(.., vagueness)| *vagueness),
            );
            query.execute(self.sql()).await?;
        }
        let deployments = column(all, |(it, _)| it.deployment.as_str());
        let dropped = self.drop_vaguer_activations(&deployments).await?;
        Ok(Some(dropped.map_or(earliest, |it| it.min(earliest))))
    }

    pub async fn save_other_change(&mut self, change: &event::OtherChange) -> Result<()> {
        let (environment, at) =
            (change.environment.as_ref().map(Environment::as_str), change.at.to_rfc3339());
        let mut key = vec!["other_change", &change.project, &change.id];
        // A sender may use a flag's name as the ID. Turning it off must not erase its turning on.
        if project::service_name(&change.project).or(project::flag_key(&change.project)).is_some() {
            key.extend([environment.unwrap_or_default(), &at]);
        }
        let query = query!(
            r#"WITH saved AS (
                INSERT INTO other_changes AS c (id, project, external_id, environment, kind, title, at)
                VALUES ($1, $2, $3, $4, $5, $6, $7)
                ON CONFLICT (tenant_id, id) DO UPDATE SET environment = $4, kind = $5, title = $6, at = $7
                WHERE ($7, excluded::text COLLATE "C") > (c.at, c::text) RETURNING *
            )
            INSERT INTO changes (id, kind, at, title, project) SELECT id, 'change', at, title, project FROM saved
            ON CONFLICT (tenant_id, id) DO UPDATE SET title = $6, at = $7"#,
            self.id(&key),
            change.project,
            change.id,
            environment,
            change.kind.as_ref(),
            change.title,
            change.at,
        );
        query.execute(self.sql()).await?;
        Ok(())
    }

    /// The key of each flag that has changed, and when it first did.
    pub async fn changed_flags(&mut self) -> Result<BTreeMap<String, Time>> {
        let query = query!(
            r#"SELECT external_id, min(at) AS "at!" FROM other_changes
            WHERE project >= $1 AND project < $1 || chr(1114111) GROUP BY external_id"#,
            project::of_flag(""),
        );
        Ok(query
            .fetch_all(self.sql())
            .await?
            .into_iter()
            .map(|it| (it.external_id, it.at))
            .collect())
    }

    /// The changes between two times, oldest first: the `limit` nearest on each side of the onset.
    pub async fn other_changes(
        &mut self,
        projects: &[String],
        environments: &[Environment],
        (from, to): (Time, Time),
        (onset, limit): (Time, i64),
    ) -> Result<Vec<snapshot::OtherChange>> {
        let query = query!(
            "SELECT external_id, kind, title, at FROM (
                SELECT *, row_number() OVER (
                    PARTITION BY at > $6 ORDER BY greatest(at - $6, $6 - at), external_id, title, kind
                ) AS nearness
                FROM other_changes
                WHERE project = ANY($1) AND (environment IS NULL OR environment = ANY($2)) AND at BETWEEN $3 AND $4
            ) near WHERE nearness <= $5 ORDER BY at DESC, external_id DESC, title, kind",
            projects,
            column(environments, Environment::as_str) as _,
            from,
            to,
            limit,
            onset,
        );
        (query.fetch_all(self.sql()).await?.into_iter().rev())
            .map(|row| {
                Ok(snapshot::OtherChange {
                    id: row.external_id,
                    kind: parse(&row.kind)?,
                    title: row.title,
                    at: row.at,
                })
            })
            .collect()
    }

    /// In any project, up to `time`: the deployments with this ID or release, or whose SHA starts
    /// with one of `prefixes`.
    pub async fn find_deployments(
        &mut self,
        id: &str,
        prefixes: &[String],
        time: Time,
    ) -> Result<Vec<DeployedCommit>> {
        let query = query!(
            r#"SELECT project AS "project!", deployment AS "deployment!", sha AS "sha!", release,
                created_at AS "created_at!" FROM (
                SELECT * FROM deployments WHERE deployment = $1 OR release = $1
                UNION
                SELECT d.* FROM sha_ranges($2) JOIN deployments d ON sha BETWEEN lowest AND highest
            ) found WHERE sha IS NOT NULL AND created_at <= $3 ORDER BY project, deployment"#,
            id,
            prefixes,
            time,
        );
        (query.fetch_all(self.sql()).await?.into_iter())
            .map(|row| {
                Ok(DeployedCommit {
                    project: row.project,
                    deployment: row.deployment,
                    sha: parse(&row.sha)?,
                    release: row.release,
                    created_at: row.created_at,
                })
            })
            .collect()
    }
}
