//! Pushes, commits, tags, pull requests and releases.
//!
//! Each `save_` commutes with the others of its kind. The payload's own time decides between two
//! versions of a row, and the rows' text settles a tie. `least` and `greatest` skip nulls, so they
//! also fill in what one delivery lacked.

use changegraph_domain::event::{PullRequest, PullRequestState, Push, PushedCommit, Release, Tag};
use changegraph_domain::{CommitSha, RepoId, Time};
use serde_json::json;
use sqlx::query;
use sqlx::types::Json;

use crate::error::{parse, parse_optional};
use crate::{Result, Tx, Via};

/// A commit that a delivery placed in a repository, perhaps under a tag.
#[derive(Debug, Clone)]
pub struct RecordedCommit {
    pub repo: RepoId,
    pub sha: CommitSha,
    pub tag: Option<String>,
}

impl Tx {
    /// Of two lists of its commits the longer stands, as the other was cut.
    pub async fn save_push(&mut self, push: &Push, via: Via) -> Result<()> {
        let (at, via) = self.match_push(push, via).await?;
        let repo = push.repo.as_str();
        let shas: Vec<_> = push.commits.iter().map(|commit| commit.sha.to_string()).collect();
        let query = query!(
            r#"INSERT INTO pushes AS p (repo_id, at, branch, after, before, to_default_branch, commits, delivered)
            VALUES ($1, $2, $3, $4, $5, $6, $7, $8)
            ON CONFLICT (tenant_id, repo_id, at, branch, after) DO UPDATE
            SET before = $5, to_default_branch = $6, commits = $7, delivered = $8
            WHERE (cardinality(excluded.commits), excluded::text COLLATE "C") > (cardinality(p.commits), p::text)"#,
            repo,
            at,
            push.branch,
            push.after.as_str(),
            push.before.as_ref().map(CommitSha::as_str),
            push.to_default_branch,
            &shas,
            via == Via::Delivery,
        );
        query.execute(self.sql()).await?;

        let commits: Vec<_> = (push.commits.iter().enumerate())
            .map(|(position, PushedCommit { sha, title, author, committed_at, files })| {
                json!({
                    "id": self.id(&["commit", repo, sha.as_str()]),
                    "sha": sha,
                    "title": title,
                    "author": author,
                    "committed_at": committed_at,
                    "files": files,
                    "landed_at": push.to_default_branch.then_some(at),
                    "landed_with": push.to_default_branch.then_some(&push.after),
                    "landed_position": push.to_default_branch.then_some(position),
                })
            })
            .collect();
        let query = query!(
            "INSERT INTO commits AS c
                (repo_id, sha, id, title, author, committed_at, files, landed_at, landed_with, landed_position)
            SELECT DISTINCT ON (sha)
                $1, sha, id, title, author, committed_at, files, landed_at, landed_with, landed_position
            FROM jsonb_populate_recordset(NULL::commits, $2) ORDER BY sha, landed_position
            ON CONFLICT (tenant_id, sha, repo_id) DO UPDATE
            SET title = greatest(c.title, excluded.title), author = greatest(c.author, excluded.author),
                committed_at = least(c.committed_at, excluded.committed_at),
                files = greatest(c.files, excluded.files),
                (landed_at, landed_with, landed_position) = (
                    VALUES (c.landed_at, c.landed_with, c.landed_position),
                        (excluded.landed_at, excluded.landed_with, excluded.landed_position)
                    ORDER BY 1, 2, 3 DESC LIMIT 1
                )",
            repo,
            Json(commits) as _,
        );
        query.execute(self.sql()).await?;
        Ok(())
    }

    pub async fn save_tag(&mut self, tag: &Tag) -> Result<()> {
        let query = query!(
            "INSERT INTO tags (name, repo_id, at, sha) VALUES ($1, $2, $3, $4)
            ON CONFLICT (tenant_id, name, repo_id, at) DO UPDATE SET sha = greatest(tags.sha, excluded.sha)",
            tag.name,
            tag.repo.as_str(),
            tag.at,
            tag.sha.as_ref().map(CommitSha::as_str),
        );
        query.execute(self.sql()).await?;
        Ok(())
    }

    /// A merge is final, whatever the times say.
    pub async fn save_pull_request(&mut self, pull_request: &PullRequest) -> Result<()> {
        let PullRequest { repo, number, state, .. } = pull_request;
        let (merge_sha, merged_at) = match state {
            PullRequestState::Merged { sha, at } => (Some(sha.as_str()), Some(*at)),
            PullRequestState::Open | PullRequestState::Closed => (None, None),
        };
        let query = query!(
            r#"INSERT INTO pull_requests AS p (repo_id, number, id, title, author, url, base_branch,
                commit_count, closed, merge_sha, merged_at, updated_at)
            VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12)
            ON CONFLICT (tenant_id, repo_id, number) DO UPDATE
            SET title = $4, author = $5, url = $6, base_branch = $7, commit_count = $8, closed = $9,
                merge_sha = $10, merged_at = $11, updated_at = $12
            WHERE ($10 IS NOT NULL, $12, $9, excluded::text COLLATE "C")
                > (p.merge_sha IS NOT NULL, p.updated_at, p.closed, p::text)"#,
            repo.as_str(),
            i64::from(*number),
            self.id(&["pull_request", repo.as_str(), &number.to_string()]),
            pull_request.title,
            pull_request.author,
            pull_request.url,
            pull_request.base_branch,
            pull_request.commit_count.map(i64::from),
            *state != PullRequestState::Open,
            merge_sha,
            merged_at,
            pull_request.updated_at,
        );
        query.execute(self.sql()).await?;
        Ok(())
    }

    /// A deletion is final, whatever the times say.
    pub async fn save_release(&mut self, release: &Release) -> Result<()> {
        let query = query!(
            r#"INSERT INTO releases AS r (id, repo_id, version, title, url, released_at, deleted, updated_at)
            VALUES ($1, $2, $3, $4, $5, $6, $7, $8)
            ON CONFLICT (tenant_id, id) DO UPDATE
            SET version = $3, title = $4, url = $5, released_at = $6, deleted = $7, updated_at = $8
            WHERE ($7, $8, $6 IS NOT NULL, excluded::text COLLATE "C")
                > (r.deleted, r.updated_at, r.released_at IS NOT NULL, r::text)"#,
            self.id(&["release", release.repo.as_str(), &release.external_id]),
            release.repo.as_str(),
            release.tag,
            release.name,
            release.url,
            release.published_at,
            release.deleted,
            release.at,
        );
        query.execute(self.sql()).await?;
        Ok(())
    }

    /// Records a release that a failure named, as of its first failure.
    pub async fn save_reported_release(
        &mut self,
        project: Option<&str>,
        name: &str,
        at: Time,
    ) -> Result<()> {
        let query = query!(
            "INSERT INTO releases AS r (id, project, version, released_at, deleted, updated_at)
            VALUES ($1, $2, $3, $4, false, $4)
            ON CONFLICT (tenant_id, id) DO UPDATE SET released_at = $4, updated_at = $4 WHERE $4 < r.released_at",
            self.id(&["reported_release", project.unwrap_or_default(), name]),
            project,
            name,
            at,
        );
        query.execute(self.sql()).await?;
        Ok(())
    }

    /// The times of the pushes that lie `count` pushes before `from`, and as many after `to`.
    pub async fn pushes_beyond(
        &mut self,
        repo: &RepoId,
        (from, to): (Time, Time),
        count: i64,
    ) -> Result<(Option<Time>, Option<Time>)> {
        let query = query!(
            "SELECT (SELECT at FROM pushes WHERE repo_id = $1 AND at < $2 ORDER BY at DESC OFFSET $4 LIMIT 1) AS before,
                (SELECT at FROM pushes WHERE repo_id = $1 AND at > $3 ORDER BY at OFFSET $4 LIMIT 1) AS after",
            repo.as_str(),
            from,
            to,
            count,
        );
        let row = query.fetch_one(self.sql()).await?;
        Ok((row.before, row.after))
    }

    /// The newest `limit` pushes between two times.
    pub async fn pushes(
        &mut self,
        repo: &RepoId,
        from: Time,
        to: Time,
        limit: i64,
    ) -> Result<Vec<Push>> {
        let query = query!(
            r#"SELECT at, branch, after, before, to_default_branch, (
                SELECT coalesce(json_agg(c ORDER BY position), '[]')
                FROM unnest(p.commits) WITH ORDINALITY pushed (sha, position),
                    LATERAL (
                        SELECT sha, title, author, committed_at, files FROM commits
                        WHERE sha = pushed.sha AND repo_id = p.repo_id
                    ) c
            ) AS "commits!: Json<Vec<PushedCommit>>"
            FROM pushes p WHERE repo_id = $1 AND at BETWEEN $2 AND $3
            ORDER BY at DESC, branch DESC, after DESC LIMIT $4"#,
            repo.as_str(),
            from,
            to,
            limit,
        );
        (query.fetch_all(self.sql()).await?.into_iter())
            .map(|row| {
                Ok(Push {
                    repo: repo.clone(),
                    branch: row.branch,
                    to_default_branch: row.to_default_branch,
                    before: parse_optional(row.before)?,
                    after: parse(&row.after)?,
                    at: row.at,
                    commits: row.commits.0,
                })
            })
            .collect()
    }

    /// The newest `limit` pull requests that were merged between two times.
    pub async fn merged_pull_requests(
        &mut self,
        repo: &RepoId,
        from: Time,
        to: Time,
        limit: i64,
    ) -> Result<Vec<PullRequest>> {
        let query = query!(
            r#"SELECT number, title, author, url, base_branch, commit_count, updated_at,
                merge_sha AS "merge_sha!", merged_at AS "merged_at!"
            FROM pull_requests WHERE repo_id = $1 AND merged_at BETWEEN $2 AND $3
            ORDER BY merged_at DESC, number DESC LIMIT $4"#,
            repo.as_str(),
            from,
            to,
            limit,
        );
        (query.fetch_all(self.sql()).await?.into_iter())
            .map(|row| {
                Ok(PullRequest {
                    repo: repo.clone(),
                    number: row.number as u32,
                    title: row.title,
                    author: row.author,
                    url: row.url,
                    state: PullRequestState::Merged {
                        sha: parse(&row.merge_sha)?,
                        at: row.merged_at,
                    },
                    base_branch: row.base_branch,
                    commit_count: row.commit_count.map(|count| count as u32),
                    updated_at: row.updated_at,
                })
            })
            .collect()
    }

    /// In any repository: the commits whose SHA starts with `prefix`, and what each of `tags`
    /// named as of `time`.
    pub async fn find_commits(
        &mut self,
        prefix: Option<&str>,
        tags: &[String],
        time: Time,
    ) -> Result<Vec<RecordedCommit>> {
        let query = query!(
            r#"SELECT repo_id AS "repo!", sha AS "sha!", tag FROM (
                SELECT repo_id, sha, NULL AS tag FROM commits WHERE sha BETWEEN $1 AND $1 || 'g'
                UNION
                SELECT repo_id, merge_sha, NULL FROM pull_requests WHERE merge_sha BETWEEN $1 AND $1 || 'g'
                UNION
                (SELECT DISTINCT ON (name, repo_id) repo_id, sha, name FROM tags
                WHERE name = ANY($2) AND at <= $3 ORDER BY name, repo_id, at DESC)
            ) found WHERE sha IS NOT NULL ORDER BY array_position($2, tag), repo_id, sha"#,
            prefix,
            tags,
            time,
        );
        (query.fetch_all(self.sql()).await?.into_iter())
            .map(|row| {
                Ok(RecordedCommit { repo: row.repo.into(), sha: parse(&row.sha)?, tag: row.tag })
            })
            .collect()
    }
}
