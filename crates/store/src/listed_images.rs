//! The moments at which a cluster listed several images of one service, and which was meant.

use changegraph_domain::{CommitSha, Environment, Time};
use changegraph_timeline::log::Declared;
use sqlx::{query, query_scalar};
use uuid::Uuid;

use crate::error::{parse, parse_optional};
use crate::{Result, Tx};

/// One step of a rollout, for which it is not known which of several images was meant.
pub struct ListedImages {
    pub environment: Environment,
    pub at: Time,
    /// The manifests' revision.
    pub applied: CommitSha,
    pub previous: Option<CommitSha>,
    /// Each image's tag, with its activation.
    pub tags: Vec<(String, Uuid)>,
}

impl Tx {
    /// The last `limit` among the entries that the `manifests` project has in a log.
    pub async fn listed_images(
        &mut self,
        log: &str,
        (manifests, application): (&str, &str),
        limit: i64,
    ) -> Result<Vec<ListedImages>> {
        let query = query!(
            r#"SELECT l.environment, l.at, l.sha AS "sha!", tags AS "tags!", ids AS "ids!", (
                SELECT sha FROM deploy_log
                WHERE (service, environment, project) = ($1, l.environment, $2) AND at < l.at AND sha <> l.sha
                ORDER BY at DESC, position DESC LIMIT 1
            ) AS previous
            FROM deploy_log l JOIN activations a USING (tenant_id, id), LATERAL (
                SELECT array_agg(release) AS tags, array_agg(image.id) AS ids
                FROM activations image JOIN deployments USING (tenant_id, project, deployment)
                WHERE (project, image.environment, kind, at) = ($3, a.environment, a.kind, a.at) AND release IS NOT NULL
                HAVING count(*) > 1 AND NOT bool_or(is_declared)
            ) listed
            WHERE (service, l.project) = ($1, $2) AND standing <> 'duplicate'
            ORDER BY l.at DESC LIMIT $4"#,
            log,
            manifests,
            application,
            limit,
        );
        (query.fetch_all(self.sql()).await?.into_iter())
            .map(|row| {
                Ok(ListedImages {
                    environment: row.environment.into(),
                    at: row.at,
                    applied: parse(&row.sha)?,
                    previous: parse_optional(row.previous)?,
                    tags: row.tags.into_iter().zip(row.ids).collect(),
                })
            })
            .collect()
    }

    pub async fn mark_declared(&mut self, activations: &[Uuid]) -> Result<()> {
        query!("UPDATE activations SET is_declared = true WHERE id = ANY($1)", activations)
            .execute(self.sql())
            .await?;
        Ok(())
    }

    pub async fn declared_activations(&mut self, projects: &[String]) -> Result<Declared> {
        let query = query_scalar!(
            "SELECT id FROM activations WHERE project = ANY($1) AND is_declared",
            projects
        );
        Ok(query.fetch_all(self.sql()).await?.into_iter().collect())
    }
}
