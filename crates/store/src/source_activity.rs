//! When each source last told of a change.

use changegraph_domain::{Provider, Time};
use sqlx::query;

use crate::error::parse;
use crate::{Result, Tx};

impl Tx {
    /// The time of each provider's last push, merge, deploy or other change, up to `until`.
    pub async fn last_activity(&mut self, until: Time) -> Result<Vec<(Provider, Time)>> {
        let query = query!(
            r#"SELECT provider AS "provider!", max(at) AS "at!" FROM (
                SELECT provider, (
                    SELECT max(at) FROM pushes WHERE repo_id = r.repo_id COLLATE "default" AND at <= $1
                ) AS at FROM repositories r
                UNION ALL
                SELECT provider, (
                    SELECT merged_at FROM pull_requests WHERE merged_at <= $1 AND repo_id IN (
                        SELECT repo_id COLLATE "default" FROM repositories WHERE provider = forge.provider
                    ) ORDER BY merged_at DESC LIMIT 1
                ) FROM (SELECT DISTINCT provider FROM repositories) forge
                UNION ALL
                SELECT provider, greatest(
                    (SELECT max(created_at) FROM deployments WHERE project = p.project AND created_at <= $1),
                    (SELECT max(at) FROM activations WHERE project = p.project AND at <= $1),
                    (SELECT max(at) FROM other_changes WHERE project = p.project AND at <= $1)
                ) FROM projects p
            ) activity WHERE at IS NOT NULL AND provider IS NOT NULL GROUP BY provider ORDER BY provider"#,
            until,
        );
        let rows = query.fetch_all(self.sql()).await?;
        rows.into_iter().map(|row| Ok((parse(&row.provider)?, row.at))).collect()
    }
}
