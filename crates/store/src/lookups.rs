//! What the mirrors make of deploys that name no repository, or no whole SHA.

use changegraph_domain::{CommitSha, MirrorId, RepoId, Time};
use sqlx::query;

use crate::rows::column;
use crate::{Result, Tx};

/// How many of a project's newest deploys decide which mirror is its repository.
pub(crate) const DECIDING_DEPLOYS: i64 = 20;
const MOST_UNRESOLVED: i64 = 1000;

/// A deploy of which a mirror could tell more.
#[derive(Debug)]
pub struct SoughtDeploy {
    pub project: String,
    pub deployment: String,
    /// A SHA, whole or short, or a tag.
    pub revision: String,
    /// Its whole SHA is not known.
    pub is_unresolved: bool,
    /// It is among the newest of a project that names no repository.
    pub decides_repo: bool,
    pub is_newest: bool,
    /// The mirrors that have answered, and those of them that have it.
    pub asked: Vec<MirrorId>,
    pub holders: Vec<MirrorId>,
}

/// The repository in which a project's revisions are read.
pub struct RevisionSource<'a> {
    pub project: String,
    pub repo: Option<&'a RepoId>,
    pub mirror: Option<MirrorId>,
}

impl Tx {
    pub async fn sought_deploys(&mut self) -> Result<Vec<SoughtDeploy>> {
        let query = query!(
            r#"SELECT project AS "project!", deployment AS "deployment!", coalesce(revision, sha) AS "revision!",
                sha IS NULL AS "is_unresolved!", decides_repo AS "decides_repo!",
                created_at = (SELECT max(created_at) FROM deployments WHERE project = d.project) AS "is_newest!",
                ARRAY(SELECT mirror_id FROM deploy_lookups WHERE project = d.project AND deployment = d.deployment) AS "asked!",
                ARRAY(
                    SELECT mirror_id FROM deploy_lookups
                    WHERE project = d.project AND deployment = d.deployment AND sha IS NOT NULL
                ) AS "holders!"
            FROM (
                SELECT project, deployment, revision, sha, created_at, bool_or(decides_repo) AS decides_repo FROM (
                    SELECT newest.*, true AS decides_repo FROM projects p, LATERAL (
                        -- `BETWEEN` keeps this to the index by project, as in `projects`.
                        SELECT * FROM deployments WHERE project BETWEEN p.project AND p.project
                        ORDER BY project DESC, created_at DESC, id DESC LIMIT $1
                    ) newest WHERE p.repo_name IS NULL
                    UNION ALL (
                        SELECT *, false FROM deployments
                        WHERE revision IS NOT NULL AND sha IS NULL ORDER BY created_at DESC LIMIT $2
                    )
                ) sought WHERE coalesce(revision, sha) IS NOT NULL GROUP BY 1, 2, 3, 4, 5
            ) d"#,
            DECIDING_DEPLOYS,
            MOST_UNRESOLVED,
        );
        let deploys = query.fetch_all(self.sql()).await?.into_iter().map(|row| SoughtDeploy {
            project: row.project,
            deployment: row.deployment,
            revision: row.revision,
            is_unresolved: row.is_unresolved,
            decides_repo: row.decides_repo,
            is_newest: row.is_newest,
            asked: row.asked.into_iter().map(Into::into).collect(),
            holders: row.holders.into_iter().map(Into::into).collect(),
        });
        Ok(deploys.collect())
    }

    /// A commit that was found stays, since a tag may be moved for the next deploy.
    pub async fn save_lookups(
        &mut self,
        mirror: MirrorId,
        answers: &[(SoughtDeploy, Option<CommitSha>)],
    ) -> Result<()> {
        let query = query!(
            "INSERT INTO deploy_lookups AS l (mirror_id, project, deployment, sha)
            SELECT id, answer.* FROM mirrors, unnest($2::text[], $3::text[], $4::text[]) answer WHERE id = $1
            ON CONFLICT (tenant_id, project, deployment, mirror_id) DO UPDATE SET sha = excluded.sha WHERE l.sha IS NULL",
            mirror.uuid(),
            column(answers, |(deploy, _)| deploy.project.as_str()) as _,
            column(answers, |(deploy, _)| deploy.deployment.as_str()) as _,
            column(answers, |(_, sha)| sha.as_ref().map(CommitSha::as_str)) as _,
        );
        query.execute(self.sql()).await?;
        Ok(())
    }

    /// Gives each deploy with a revision its SHA: that of the tag as it was pushed before the deploy,
    /// else the mirror's, else that of the one pushed commit which begins so. Those that have one
    /// keep it, unless this is done `afresh`. Returns the project and the time of each that changed.
    pub async fn resolve_revisions(
        &mut self,
        sources: &[RevisionSource<'_>],
        afresh: bool,
    ) -> Result<Vec<(String, Time)>> {
        let query = query!(
            r#"WITH found AS MATERIALIZED (
                SELECT d.project, deployment, coalesce(
                    (
                        SELECT sha FROM tags WHERE name = revision COLLATE "default" AND repo_id = repo AND at <= created_at
                        ORDER BY at DESC LIMIT 1
                    ),
                    (SELECT sha FROM deploy_lookups WHERE (project, deployment, mirror_id) = (d.project, d.deployment, mirror)),
                    (
                        SELECT min(c.sha) FROM sha_ranges(ARRAY[revision]) JOIN commits c ON c.sha BETWEEN lowest AND highest
                        WHERE repo_id = repo AND length(revision) >= 7 HAVING count(*) = 1
                    )
                ) AS sha
                FROM unnest($1::text[], $2::text[], $3::uuid[]) source (project, repo, mirror)
                JOIN deployments d ON d.project = source.project WHERE revision IS NOT NULL AND (sha IS NULL OR $4)
            )
            UPDATE deployments d SET sha = found.sha FROM found
            WHERE (d.project, d.deployment) = (found.project, found.deployment) AND d.sha IS DISTINCT FROM found.sha
            RETURNING d.project, created_at"#,
            column(sources, |it| it.project.as_str()) as _,
            column(sources, |it| it.repo.map(RepoId::as_str)) as _,
            column(sources, |it| it.mirror.map(MirrorId::uuid)) as _,
            afresh,
        );
        Ok(query
            .fetch_all(self.sql())
            .await?
            .into_iter()
            .map(|row| (row.project, row.created_at))
            .collect())
    }
}
