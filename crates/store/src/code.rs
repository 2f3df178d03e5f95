//! Pushes, commits, tags, pull requests and releases.
//!
//! Each `save_` commutes with the others of its kind. The payload's own time decides between two
//! versions of a row, and the rows' text settles a tie. `least` and `greatest` skip nulls, so they
//! also fill in what one delivery lacked.

use changegraph_domain::event::{
    Occurrence, PullRequest, PullRequestState, Push, PushedCommit, Release, Tag,
};
use changegraph_domain::{CommitSha, RepoId, Time};
use changegraph_timeline::changes::Delivered;
use serde::Serialize;
use sqlx::types::Json;
use sqlx::{query, query_as};
use uuid::Uuid;

use crate::error::{parse, parse_optional};
use crate::rows::{column, waves};
use crate::{Result, Tx, Via};

/// A commit that a delivery placed in a repository, perhaps under a tag.
#[derive(Debug, Clone)]
pub struct RecordedCommit {
    pub repo: RepoId,
    pub sha: CommitSha,
    pub tag: Option<String>,
}

#[derive(Serialize)]
struct CommitRow<'a> {
    id: Uuid,
    repo_id: &'a RepoId,
    #[serde(flatten)]
    commit: &'a PushedCommit,
    landed_at: Option<Time>,
    landed_with: Option<&'a CommitSha>,
    landed_position: Option<usize>,
}

pub(crate) struct MergeRow {
    pub(crate) number: i64,
    pub(crate) title: String,
    pub(crate) author: Option<String>,
    pub(crate) url: Option<String>,
    pub(crate) base_branch: Option<String>,
    pub(crate) commit_count: Option<i64>,
    pub(crate) updated_at: Time,
    pub(crate) merge_sha: String,
    pub(crate) merged_at: Time,
    pub(crate) files: Option<Vec<String>>,
}

impl MergeRow {
    pub(crate) fn into_merge(self, repo: &RepoId) -> Result<(PullRequest, Option<Vec<String>>)> {
        let pull_request = PullRequest {
            repo: repo.clone(),
            number: self.number as u32,
            title: self.title,
            author: self.author,
            url: self.url,
            state: PullRequestState::Merged { sha: parse(&self.merge_sha)?, at: self.merged_at },
            base_branch: self.base_branch,
            commit_count: self.commit_count.map(|count| count as u32),
            updated_at: self.updated_at,
        };
        Ok((pull_request, self.files))
    }
}

impl Tx {
    /// Of two lists of a push's commits the longer stands, as the other was cut.
    pub async fn save_pushes(&mut self, pushes: &[(&Push, Via)]) -> Result<()> {
        let timed = self.match_pushes(pushes).await?;
        for wave in
            waves(&timed, |(it, at, _)| (it.repo.as_str(), at.timestamp(), &it.branch, &it.after))
        {
            let shas = |push: &Push| column(&push.commits, |it| it.sha.as_str()).join(",");
            let query = query!(
                r#"INSERT INTO pushes AS p (repo_id, at, branch, after, before, to_default_branch, commits, delivered)
                SELECT repo_id, at, branch, after, before, to_default_branch, string_to_array(commits, ','), delivered
                FROM unnest($1::text[], $2::timestamptz[], $3::text[], $4::text[], $5::text[], $6::bool[], $7::text[], $8::bool[])
                    told (repo_id, at, branch, after, before, to_default_branch, commits, delivered)
                ON CONFLICT (tenant_id, repo_id, at, branch, after) DO UPDATE
                SET before = excluded.before, to_default_branch = excluded.to_default_branch,
                    commits = excluded.commits, delivered = excluded.delivered
                WHERE (cardinality(excluded.commits), excluded::text COLLATE "C") > (cardinality(p.commits), p::text)"#,
                column(&wave, |(it, ..)| it.repo.as_str()) as _,
                &column(&wave, |(_, at, _)| *at),
                column(&wave, |(it, ..)| it.branch.as_str()) as _,
                column(&wave, |(it, ..)| it.after.as_str()) as _,
                column(&wave, |(it, ..)| it.before.as_ref().map(CommitSha::as_str)) as _,
                &column(&wave, |(it, ..)| it.to_default_branch),
                &column(&wave, |(it, ..)| shas(it)),
                &column(&wave, |(.., via)| *via == Via::Delivery),
            );
            query.execute(self.sql()).await?;
        }

        let rows = timed.iter().flat_map(|&(push, at, _)| {
            push.commits
                .iter()
                .enumerate()
                .map(move |(position, commit)| (push, at, position, commit))
        });
        let rows = column(&Vec::from_iter(rows), |&(push, at, position, commit)| CommitRow {
            id: self.id(&["commit", push.repo.as_str(), commit.sha.as_str()]),
            repo_id: &push.repo,
            commit,
            landed_at: push.to_default_branch.then_some(at),
            landed_with: push.to_default_branch.then_some(&push.after),
            landed_position: push.to_default_branch.then_some(position),
        });
        for wave in waves(rows, |row| row.id) {
            self.save_pushed_commits(&wave).await?;
        }
        Ok(())
    }

    async fn save_pushed_commits(&mut self, rows: &[CommitRow<'_>]) -> Result<()> {
        let query = query!(
            "INSERT INTO commits AS c
                (repo_id, sha, id, title, author, committed_at, files, landed_at, landed_with, landed_position)
            SELECT repo_id, sha, id, title, author, committed_at, files, landed_at, landed_with, landed_position
            FROM jsonb_populate_recordset(NULL::commits, $1)
            ON CONFLICT (tenant_id, sha, repo_id) DO UPDATE
            SET title = greatest(c.title, excluded.title), author = greatest(c.author, excluded.author),
                committed_at = least(c.committed_at, excluded.committed_at),
                files = greatest(c.files, excluded.files),
                (landed_at, landed_with, landed_position) = (
                    VALUES (c.landed_at, c.landed_with, c.landed_position),
                        (excluded.landed_at, excluded.landed_with, excluded.landed_position)
                    ORDER BY 1, 2, 3 DESC LIMIT 1
                )",
            Json(rows) as _,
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
    pub async fn save_pull_requests(&mut self, pull_requests: &[&PullRequest]) -> Result<()> {
        for wave in waves(pull_requests, |it| (it.repo.as_str(), it.number)) {
            let query = query!(
                r#"INSERT INTO pull_requests AS p (repo_id, number, id, title, author, url, base_branch,
                    commit_count, closed, merge_sha, merged_at, updated_at)
                SELECT * FROM unnest($1::text[], $2::bigint[], $3::uuid[], $4::text[], $5::text[], $6::text[], $7::text[],
                    $8::bigint[], $9::bool[], $10::text[], $11::timestamptz[], $12::timestamptz[])
                ON CONFLICT (tenant_id, repo_id, number) DO UPDATE
                SET title = excluded.title, author = excluded.author, url = excluded.url,
                    base_branch = excluded.base_branch, commit_count = excluded.commit_count, closed = excluded.closed,
                    merge_sha = excluded.merge_sha, merged_at = excluded.merged_at, updated_at = excluded.updated_at
                WHERE (excluded.merge_sha IS NOT NULL, excluded.updated_at, excluded.closed, excluded::text COLLATE "C")
                    > (p.merge_sha IS NOT NULL, p.updated_at, p.closed, p::text)"#,
                column(&wave, |it| it.repo.as_str()) as _,
                &column(&wave, |it| i64::from(it.number)),
                &column(&wave, |it| self.id(&[
                    "pull_request",
                    it.repo.as_str(),
                    &it.number.to_string()
                ])),
                column(&wave, |it| it.title.as_str()) as _,
                column(&wave, |it| it.author.as_deref()) as _,
                column(&wave, |it| it.url.as_deref()) as _,
                column(&wave, |it| it.base_branch.as_deref()) as _,
                column(&wave, |it| it.commit_count.map(i64::from)) as _,
                &column(&wave, |it| it.state != PullRequestState::Open),
                column(&wave, |it| it.merge().map(|(sha, _)| sha.as_str())) as _,
                column(&wave, |it| it.merge().map(|(_, at)| at)) as _,
                &column(&wave, |it| it.updated_at),
            );
            query.execute(self.sql()).await?;
        }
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

    /// Records the releases that failures named, each as of its first.
    pub async fn save_reported_releases(&mut self, failures: &[&Occurrence]) -> Result<()> {
        let mut named: Vec<_> = (failures.iter())
            .filter_map(|it| Some((it.project.as_deref(), it.release.as_deref()?, it.at)))
            .map(|(project, name, at)| {
                (
                    self.id(&["reported_release", project.unwrap_or_default(), name]),
                    at,
                    project,
                    name,
                )
            })
            .collect();
        named.sort_unstable();
        named.dedup_by_key(|(id, ..)| *id);
        if named.is_empty() {
            return Ok(());
        }
        let query = query!(
            "INSERT INTO releases AS r (id, released_at, project, version, deleted, updated_at)
            SELECT *, false, at FROM unnest($1::uuid[], $2::timestamptz[], $3::text[], $4::text[]) named (id, at)
            ON CONFLICT (tenant_id, id) DO UPDATE SET released_at = excluded.released_at, updated_at = excluded.updated_at
            WHERE excluded.released_at < r.released_at",
            &column(&named, |it| it.0),
            &column(&named, |it| it.1),
            column(&named, |it| it.2) as _,
            column(&named, |it| it.3) as _,
        );
        query.execute(self.sql()).await?;
        Ok(())
    }

    /// The times of the pushes that lie so many pushes before `from`, and after `to`.
    pub async fn pushes_beyond(
        &mut self,
        repo: &RepoId,
        (from, to): (Time, Time),
        (before, after): (i64, i64),
    ) -> Result<(Option<Time>, Option<Time>)> {
        let query = query!(
            "SELECT (SELECT at FROM pushes WHERE repo_id = $1 AND at < $2 ORDER BY at DESC OFFSET $4 LIMIT 1) AS before,
                (SELECT at FROM pushes WHERE repo_id = $1 AND at > $3 ORDER BY at OFFSET $5 LIMIT 1) AS after",
            repo.as_str(),
            from,
            to,
            before,
            after,
        );
        let row = query.fetch_one(self.sql()).await?;
        Ok((row.before, row.after))
    }

    /// The newest pushes and merges between two times.
    pub async fn delivered(&mut self, repo: &RepoId, from: Time, to: Time) -> Result<Delivered> {
        self.delivered_with_merges(repo, from, (from, to)).await
    }

    /// The same, with the merges from an earlier time on. They are far quicker to read than pushes.
    pub async fn delivered_with_merges(
        &mut self,
        repo: &RepoId,
        merged_from: Time,
        (from, to): (Time, Time),
    ) -> Result<Delivered> {
        let query = query_as!(
            MergeRow,
            r#"SELECT number, title, author, url, base_branch, commit_count, updated_at,
                merge_sha AS "merge_sha!", merged_at AS "merged_at!", NULL::text[] AS files
            FROM pull_requests WHERE repo_id = $1 AND merged_at BETWEEN $2 AND $3
            ORDER BY merged_at DESC, number DESC LIMIT $4"#,
            repo.as_str(),
            merged_from,
            to,
            i64::from(Delivered::LIMIT),
        );
        let rows = query.fetch_all(self.sql()).await?.into_iter();
        let merges = rows.map(|row| Ok(row.into_merge(repo)?.0)).collect::<Result<_>>()?;
        Ok(Delivered::new(self.pushes(repo, from, to).await?, merges))
    }

    async fn pushes(&mut self, repo: &RepoId, from: Time, to: Time) -> Result<Vec<Push>> {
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
            i64::from(Delivered::LIMIT),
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
