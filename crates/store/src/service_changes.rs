//! Which services each change of a repository concerns. The catalog decides that.

use changegraph_domain::{RepoId, Time};
use sqlx::{query, query_as};
use uuid::Uuid;

use crate::rows::column;
use crate::{Result, ServiceLookup, Tx};

const CHANGES_AT_ONCE: i64 = 2000;

pub(crate) struct Unassigned {
    pub(crate) id: Uuid,
    pub(crate) kind: String,
    pub(crate) at: Time,
    pub(crate) repo_id: String,
    pub(crate) files: Option<Vec<String>>,
}

impl Tx {
    /// Assigns changes afresh to all but the `unchanged` services. The others have theirs from `repos`.
    pub async fn reassign_changes(
        &mut self,
        repos: &[RepoId],
        services: &impl ServiceLookup,
        unchanged: &[String],
    ) -> Result<()> {
        let query = query!("DELETE FROM service_changes WHERE service <> ALL($1)", unchanged);
        query.execute(self.sql()).await?;
        let mut after = Uuid::nil();
        loop {
            let query = query_as!(
                Unassigned,
                r#"SELECT id, kind, at, repo_id AS "repo_id!", files FROM changes
                WHERE id > $1 AND repo_id = ANY($2) ORDER BY id LIMIT $3"#,
                after,
                column(repos, RepoId::as_str) as _,
                CHANGES_AT_ONCE,
            );
            let changes = query.fetch_all(self.sql()).await?;
            let Some(last) = changes.last() else { return Ok(()) };
            after = last.id;
            self.assign_changes(&changes, services, unchanged).await?;
        }
    }

    /// Lists each under its services, apart from those that are `skipped`.
    pub(crate) async fn assign_changes(
        &mut self,
        changes: &[Unassigned],
        services: &impl ServiceLookup,
        skipped: &[String],
    ) -> Result<()> {
        let rows = changes.iter().flat_map(|change| {
            let own = services.belonging(None, Some(&change.repo_id), change.files.as_deref());
            let names = own.services.into_iter().filter(|name| !skipped.contains(name));
            names.map(move |name| (name, change))
        });
        let rows = Vec::from_iter(rows);
        let query = query!(
            "INSERT INTO service_changes (service, change_id, kind, at)
            SELECT * FROM unnest($1::text[], $2::uuid[], $3::text[], $4::timestamptz[]) ON CONFLICT DO NOTHING",
            column(&rows, |(service, _)| service.as_str()) as _,
            &column(&rows, |(_, change)| change.id),
            column(&rows, |(_, change)| change.kind.as_str()) as _,
            &column(&rows, |(_, change)| change.at),
        );
        query.execute(self.sql()).await?;
        Ok(())
    }
}
