//! Deployments, activations, and changes with no commit. The `save_`s commute, as in `code`.

use changegraph_domain::{CommitSha, Environment, Time, event, snapshot};
use sqlx::{query, query_scalar};

use crate::error::{parse, parse_optional};
use crate::{Result, Tx};

#[derive(Debug, Clone)]
pub struct LoggedActivation {
    pub activation: snapshot::Activation,
    /// False for a build that succeeded and may only have been staged.
    pub served: bool,
}

#[derive(Debug, Clone)]
pub struct DeployedCommit {
    pub project: String,
    pub deployment: String,
    pub sha: CommitSha,
}

impl Tx {
    /// Returns when the deployment was first heard of.
    pub async fn save_deployment(&mut self, deployment: &event::Deployment) -> Result<Time> {
        let query = query_scalar!(
            "INSERT INTO deployments AS d (project, deployment, id, environment, sha, branch, url, state, created_at)
            VALUES ($1, $2, $3, $4, $5, $6, $7, $8::text::deployment_state, $9)
            ON CONFLICT (tenant_id, deployment, project) DO UPDATE
            SET environment = greatest(d.environment, $4), sha = greatest(d.sha, $5),
                branch = greatest(d.branch, $6), url = greatest(d.url, $7),
                state = greatest(d.state, excluded.state), created_at = least(d.created_at, $9)
            RETURNING created_at",
            deployment.project,
            deployment.id,
            self.id(&["deployment", &deployment.project, &deployment.id]),
            deployment.environment.as_ref().map(Environment::as_str),
            deployment.sha.as_ref().map(CommitSha::as_str),
            deployment.branch,
            deployment.url,
            deployment.state.as_ref(),
            deployment.at,
        );
        Ok(query.fetch_one(self.sql()).await?)
    }

    pub async fn save_activation(&mut self, activation: &event::Activation) -> Result<()> {
        let event::Activation { deployment, project, environment, kind, at } = activation;
        let key = [
            "activation",
            project,
            deployment,
            environment.as_str(),
            kind.as_ref(),
            &at.to_rfc3339(),
        ];
        let query = query!(
            "INSERT INTO activations (id, project, environment, deployment, kind, at)
            VALUES ($1, $2, $3, $4, $5, $6) ON CONFLICT DO NOTHING",
            self.id(&key),
            project,
            environment.as_str(),
            deployment,
            kind.as_ref(),
            at,
        );
        query.execute(self.sql()).await?;
        Ok(())
    }

    pub async fn save_other_change(&mut self, change: &event::OtherChange) -> Result<()> {
        let query = query!(
            r#"INSERT INTO other_changes AS c (id, project, external_id, environment, kind, title, at)
            VALUES ($1, $2, $3, $4, $5, $6, $7)
            ON CONFLICT (tenant_id, id) DO UPDATE SET environment = $4, kind = $5, title = $6, at = $7
            WHERE ($7, excluded::text COLLATE "C") > (c.at, c::text)"#,
            self.id(&["other_change", &change.project, &change.id]),
            change.project,
            change.id,
            change.environment.as_ref().map(Environment::as_str),
            change.kind.as_ref(),
            change.title,
            change.at,
        );
        query.execute(self.sql()).await?;
        Ok(())
    }

    /// The last `limit` activations up to `time`, oldest first.
    pub async fn activations(
        &mut self,
        project: &str,
        environment: &Environment,
        time: Time,
        limit: i64,
    ) -> Result<Vec<LoggedActivation>> {
        let query = query!(
            r#"SELECT deployment AS "deployment!", sha, url, kind AS "kind!", built_at AS "built_at!",
                at AS "at!", served AS "served!"
            FROM activation_log WHERE project = $1 AND environment = $2 AND at <= $3
            ORDER BY at DESC, kind DESC, built_at DESC, deployment DESC LIMIT $4"#,
            project,
            environment.as_str(),
            time,
            limit,
        );
        (query.fetch_all(self.sql()).await?.into_iter().rev())
            .map(|row| {
                let activation = snapshot::Activation {
                    deployment: row.deployment,
                    sha: parse_optional(row.sha)?,
                    url: row.url,
                    kind: parse(&row.kind)?,
                    built_at: row.built_at,
                    at: row.at,
                };
                Ok(LoggedActivation { activation, served: row.served })
            })
            .collect()
    }

    /// The last `limit` changes between two times, oldest first.
    pub async fn other_changes(
        &mut self,
        project: &str,
        environment: &Environment,
        (from, to): (Time, Time),
        limit: i64,
    ) -> Result<Vec<snapshot::OtherChange>> {
        let query = query!(
            "SELECT external_id, kind, title, at FROM other_changes
            WHERE project = $1 AND coalesce(environment = $2, true) AND at BETWEEN $3 AND $4
            ORDER BY at DESC, external_id DESC LIMIT $5",
            project,
            environment.as_str(),
            from,
            to,
            limit,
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

    /// In any project, up to `time`: the deployments with this ID, or whose SHA starts with one of
    /// `prefixes`.
    pub async fn find_deployments(
        &mut self,
        id: &str,
        prefixes: &[String],
        time: Time,
    ) -> Result<Vec<DeployedCommit>> {
        let query = query!(
            r#"SELECT project AS "project!", deployment AS "deployment!", sha AS "sha!" FROM (
                SELECT * FROM deployments WHERE deployment = $1
                UNION
                SELECT d.* FROM unnest($2::text[]) prefix JOIN deployments d ON sha BETWEEN prefix AND prefix || 'g'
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
                })
            })
            .collect()
    }
}
