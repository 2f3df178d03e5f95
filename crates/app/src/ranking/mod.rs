//! Ranks one incident, in a straight line: read, timeline, git facts, snapshot, score, store.

mod aftermath;
mod called;
mod deploys;
mod digest;
mod earlier;
mod folders;
mod records;
mod release;
mod snapshot;
mod sources;

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context as _, bail, ensure};
use changegraph_domain::IncidentId;
use changegraph_domain::snapshot::{CodeSource, Snapshot};
use changegraph_evidence::package::Package;
use changegraph_evidence::{SealedSnapshot, analyze};
use changegraph_store::{AnalysisDigest, Lease};
use digest::digest;
use records::Records;
use snapshot::Needs;
use tokio::time::{Instant, timeout_at};
use tokio_util::sync::CancellationToken;

use crate::telemetry::spawn_blocking;
use crate::workers::jobs::Slot;
use crate::{App, notify};

/// How the error begins of a ranking that is retried only because a commit may still turn up.
pub(crate) const LACKS_COMMIT: &str = "the git host lacks commit";
/// Symbols and flows move no rank. If they are not ready this long after a ranking began, a new
/// verdict goes out ahead of them.
const WAIT_FOR_IMPACTS: Duration = Duration::from_millis(500);

impl App {
    /// A mirror that cannot be fetched, or lacks a commit that the ranking rests on, is an error, so
    /// that the job is retried. The best ranking possible without it is stored first.
    pub(crate) async fn rank(
        &self,
        lease: &Lease,
        mut slot: Slot,
        id: IncidentId,
        stop: &CancellationToken,
    ) -> anyhow::Result<()> {
        let (tenant, deadline) = (lease.tenant, Instant::now() + WAIT_FOR_IMPACTS);
        let read =
            Records::read(&mut self.store.begin(tenant).await?, id, self.soak_minutes).await?;
        let Some(records) = read.map(Arc::new) else { return Ok(()) };
        let added = records.repo.as_ref().and_then(|repo| repo.mirror.as_ref());
        let mirror = added.map(|added| (added.id, self.mirror(tenant, added.id)));

        let (needs, mut fetch_error) = (Needs::of(&records), None);
        if let Some(added) = added
            && let Some(fetch) = self.fetch_if_needed(tenant, added, needs.wanted.clone()).await?
        {
            let waited = stop.run_until_cancelled(self.wait_without_slot(lease, &mut slot, fetch));
            fetch_error = waited.await.context("the ranking was stopped")??;
        }
        let read = Arc::clone(&records);
        let (mut analysis, lacking, mirror) = spawn_blocking(move || {
            let (snapshot, lacking) = match &mirror {
                Some((_, mirror)) => needs.read(&read, mirror, fetch_error)?,
                None => (snapshot::build(&read, None, None)?, None),
            };
            anyhow::Ok((Analysis::of(snapshot)?, lacking, mirror))
        })
        .await??;
        let source = analysis.sealed.snapshot().code.as_ref().map(|code| code.source.clone());

        if let (Some((mirror_id, mirror)), Some(CodeSource::Mirror { .. })) = (mirror, &source) {
            let (reports, read, stopped) =
                (Arc::clone(&self.reports), Arc::clone(&records), stop.clone());
            let mut snapshot = analysis.sealed.snapshot().clone();
            let listed: HashSet<_> =
                analysis.package.candidates.iter().filter_map(|it| it.change.sha.clone()).collect();
            let is_new_verdict =
                records.current.as_ref().is_none_or(|current| !analysis.concludes_as(current));
            let mut explained = spawn_blocking(move || {
                let changes = snapshot.code.iter_mut().flat_map(|code| &mut code.changes);
                let changes = changes.filter(|change| listed.contains(&change.sha));
                reports.add_impacts((mirror_id, &mirror), &read.delivered, changes, &stopped)?;
                Analysis::of(snapshot)
            });
            analysis = match timeout_at(deadline, &mut explained).await {
                Ok(in_time) => in_time,
                Err(_) if is_new_verdict => {
                    self.save(lease, id, &analysis, stop).await?;
                    explained.await
                }
                Err(_) => explained.await,
            }??;
        }
        self.save(lease, id, &analysis, stop).await?;
        self.accept_mirrored_causes(tenant, &records.outcome.awaited_commits()).await?;

        match (source, lacking) {
            (
                Some(
                    CodeSource::Mirror { fetch_error: Some(error) }
                    | CodeSource::Payloads { mirror_error: Some(error) },
                ),
                _,
            ) => {
                bail!("ranked without a current mirror: {error}")
            }
            (_, Some(sha)) => bail!("{LACKS_COMMIT} {sha}, so the incident was ranked without it"),
            (_, None) => Ok(()),
        }
    }

    async fn save(
        &self,
        lease: &Lease,
        id: IncidentId,
        Analysis { sealed, package }: &Analysis,
        stop: &CancellationToken,
    ) -> anyhow::Result<()> {
        // What was cut short is not the best that the inputs allow.
        ensure!(!stop.is_cancelled(), "the ranking was stopped");
        let tenant = lease.tenant;
        let mut tx = self.store.begin(tenant).await?;
        let service = package.incident.service.as_deref();
        tx.save_analysis(
            id,
            service,
            &digest(package, sealed.snapshot()),
            (sealed.json(), &package.to_json()),
        )
        .await?;
        // A worker that was frozen or cut off must not write over its successor's newer ranking.
        ensure!(tx.holds(lease).await?, "another worker took the job over");
        notify::ask(&mut tx, id).await?;
        tx.commit().await?;
        tracing::debug!(%tenant, incident = %id, verdict = %package.verdict, "ranked");
        Ok(())
    }
}

struct Analysis {
    sealed: SealedSnapshot,
    package: Package,
}

impl Analysis {
    fn of(snapshot: Snapshot) -> anyhow::Result<Self> {
        let sealed = SealedSnapshot::new(snapshot)?;
        Ok(Self { package: analyze(&sealed, &changegraph_sources::WORDING), sealed })
    }

    fn concludes_as(&self, other: &AnalysisDigest) -> bool {
        let own = digest(&self.package, self.sealed.snapshot());
        (own.verdict, &own.summary, &own.suspect) == (other.verdict, &other.summary, &other.suspect)
    }
}
