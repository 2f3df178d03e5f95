//! The repositories and projects that deliveries have named.

use changegraph_domain::event::{Project, RepoRef, Repository};
use changegraph_domain::{MirrorId, Provider, RepoId, RepoName, Time};
use sqlx::query;

use crate::error::{parse, parse_optional};
use crate::lookups::DECIDING_DEPLOYS;
use crate::{Result, Tx};

/// One name that a repository has or had.
#[derive(Debug, Clone)]
pub struct RepoNameRecord {
    pub id: RepoId,
    pub name: RepoName,
    pub provider: Option<Provider>,
    pub first_seen: Time,
    pub last_seen: Time,
    /// A rename gave it up, and it has not been seen since.
    pub given_up: bool,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct KnownProject {
    pub provider: Provider,
    pub id: String,
    pub name: Option<String>,
    pub repo: Option<RepoRef>,
    /// As in [`Project::root`].
    pub root: Option<String>,
    /// For one that names no repository, the one that holds the last known commit that it deployed.
    pub holder: Option<RepoId>,
    /// For such a one, the mirrors that hold its newest deploy that any holds, and the most of those
    /// before. There are none if they disagree about a tag, or if `holder` knows of a later deploy.
    pub mirrors: Vec<MirrorId>,
}

impl Tx {
    pub async fn save_repository(
        &mut self,
        provider: Provider,
        repository: &Repository,
    ) -> Result<()> {
        let former = repository.former_name.as_ref().filter(|&former| *former != repository.name);
        for (name, given_up) in
            former.map(|it| (it, true)).into_iter().chain([(&repository.name, false)])
        {
            let query = query!(
                "INSERT INTO repositories AS r (repo_id, name, first_seen, last_seen, given_up_at, provider)
                VALUES ($1, $2, $3, $3, $4, $5)
                ON CONFLICT (tenant_id, repo_id, name) DO UPDATE
                SET first_seen = least(r.first_seen, $3), last_seen = greatest(r.last_seen, $3),
                    given_up_at = greatest(r.given_up_at, $4)",
                repository.id.as_str(),
                name.as_str(),
                repository.at,
                given_up.then_some(repository.at),
provider.as_ref(),
            );
            query.execute(self.sql()).await?;
        }
        Ok(())
    }

    /// Its name, its repository and its folder are each the latest that any delivery gave.
    pub async fn save_project(&mut self, provider: Provider, project: &Project) -> Result<()> {
        let Project { id, name, repo, root, at } = project;
        let query = query!(
            "INSERT INTO projects AS p (provider, project, name, name_at)
            VALUES ($1, $2, $3, CASE WHEN $3::text IS NULL THEN '-infinity' ELSE $4::timestamptz END)
            ON CONFLICT (tenant_id, provider, project) DO UPDATE SET name = excluded.name, name_at = excluded.name_at
            WHERE (excluded.name_at, excluded.name) > (p.name_at, p.name)",
            provider.as_ref(),
            id,
            name.as_deref(),
            at,
        );
        query.execute(self.sql()).await?;
        if let Some(repo) = repo {
            let query = query!(
                "UPDATE projects SET repo_name = $3, repo_id = $4, repo_at = $5
                WHERE provider = $1 AND project = $2
                    AND ($5, $3, coalesce($4, '')) > (repo_at, repo_name, coalesce(repo_id, ''))",
                provider.as_ref(),
                id,
                repo.name.as_str(),
                repo.id.as_ref().map(RepoId::as_str),
                at,
            );
            query.execute(self.sql()).await?;
        }
        if let Some(root) = root {
            let query = query!(
                "UPDATE projects SET root = $3, root_at = $4
                WHERE provider = $1 AND project = $2 AND ($4, $3) > (root_at, root)",
                provider.as_ref(),
                id,
                root,
                at,
            );
            query.execute(self.sql()).await?;
        }
        Ok(())
    }

    pub async fn repository_names(&mut self) -> Result<Vec<RepoNameRecord>> {
        let query = query!(
            r#"SELECT repo_id, name, provider, first_seen, last_seen, coalesce(given_up_at >= last_seen, false) AS "given_up!"
            FROM repositories ORDER BY repo_id, name"#
        );
        (query.fetch_all(self.sql()).await?.into_iter())
            .map(|row| {
                Ok(RepoNameRecord {
                    id: row.repo_id.into(),
                    name: parse(&row.name)?,
                    provider: parse_optional(row.provider)?,
                    first_seen: row.first_seen,
                    last_seen: row.last_seen,
                    given_up: row.given_up,
                })
            })
            .collect()
    }

    pub async fn projects(&mut self) -> Result<Vec<KnownProject>> {
        let query = query!(
            "SELECT provider, project, name, p.repo_name, repo_id, root,
                (SELECT min(repo_id) FROM commits WHERE sha = pushed.sha HAVING count(*) = 1) AS holder,
                (
                    SELECT array_agg(mirror_id ORDER BY mirror_id) FROM (
                        SELECT mirror_id, array_agg(l.sha ORDER BY d.deployment) AS shas FROM (
                            SELECT deployment, created_at FROM deployments
                            -- With `=`, a project that has no deploys would be sought among all, by their time.
                            WHERE p.repo_name IS NULL AND project BETWEEN p.project AND p.project
                            ORDER BY project DESC, created_at DESC, id DESC LIMIT $1
                        ) d, LATERAL (
                            -- The offset keeps this a lookup for each deploy, and not a join over all of them.
                            SELECT * FROM deploy_lookups WHERE project = p.project AND deployment = d.deployment OFFSET 0
                        ) l
                        WHERE l.sha IS NOT NULL GROUP BY mirror_id
                        HAVING max(d.created_at) >= coalesce(pushed.created_at, '-infinity')
                        ORDER BY max(d.created_at) DESC, count(*) DESC FETCH FIRST ROW WITH TIES
                    ) best HAVING count(DISTINCT shas) = 1
                ) AS mirrors
            FROM projects p LEFT JOIN LATERAL (
                SELECT sha, created_at FROM deployments d
                WHERE p.repo_name IS NULL AND d.project BETWEEN p.project AND p.project
                    AND revision IS NULL AND EXISTS (SELECT FROM commits WHERE sha = d.sha)
                ORDER BY d.project DESC, created_at DESC, id DESC LIMIT 1
            ) pushed ON true ORDER BY project, provider",
            DECIDING_DEPLOYS,
        );
        (query.fetch_all(self.sql()).await?.into_iter())
            .map(|row| {
                Ok(KnownProject {
                    provider: parse(&row.provider)?,
                    id: row.project,
                    name: row.name,
                    repo: parse_optional(row.repo_name)?
                        .map(|name| RepoRef { name, id: row.repo_id.map(Into::into) }),
                    root: row.root,
                    holder: row.holder.map(Into::into),
                    mirrors: row.mirrors.into_iter().flatten().map(Into::into).collect(),
                })
            })
            .collect()
    }
}
