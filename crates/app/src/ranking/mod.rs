//! Ranks one incident, in a straight line: read, timeline, git facts, snapshot, score, store.

mod aftermath;
mod called;
mod config;
mod deploys;
mod digest;
mod earlier;
mod folders;
mod outages;
mod records;
mod related;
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
use changegraph_evidence::{SealedSnapshot, assess};
use changegraph_store::{AnalysisDigest, Job, Lease, Mirror};
use chrono::TimeDelta;
use digest::digest;
use futures_util::future::join_all;
use records::Records;
use related::Mirrors;
use snapshot::Needs;
use tokio::time::{Instant, timeout_at};
use tokio_util::sync::CancellationToken;

use crate::App;
use crate::repos::fetches::Wanted;
use crate::telemetry::spawn_blocking;
use crate::workers::jobs::Slot;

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

        let needs = Needs::of(&records);
        let wanted = added
            .map(|added| (added, needs.wanted.clone()))
            .into_iter()
            .chain(records.related.wanted());
        let mirrors = self.fetch_all((lease, &mut slot), wanted.collect(), stop).await?;
        let read = Arc::clone(&records);
        let (mut analysis, lacking, related_fault, mirror) = spawn_blocking(move || {
            let related = read.related.changes(&read.failure.incident, &mirrors)?;
            let (snapshot, lacking) = match mirror.as_ref().and_then(|(id, _)| mirrors.get(id)) {
                Some((mirror, fetch_error)) => {
                    needs.read((&read, &related), mirror, fetch_error.clone())?
                }
                None => (snapshot::build((&read, &related), None, None)?, None),
            };
            anyhow::Ok((Analysis::of(snapshot)?, lacking, related.fault, mirror))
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
            (_, None) if let Some(error) = related_fault => {
                bail!("ranked without a current mirror: {error}")
            }
            (_, None) => Ok(()),
        }
    }

    /// Fetches, all at once, the mirrors that lack what is wanted of them.
    async fn fetch_all(
        &self,
        (lease, slot): (&Lease, &mut Slot),
        wanted: Vec<(&Mirror, Wanted)>,
        stop: &CancellationToken,
    ) -> anyhow::Result<Mirrors> {
        let (mut mirrors, mut fetches) = (Mirrors::new(), Vec::new());
        for (added, wanted) in wanted {
            let id = added.id;
            mirrors.insert(id, (self.mirror(lease.tenant, id), None));
            let fetch = self.fetch_if_needed(lease.tenant, added, wanted).await?;
            fetches.extend(fetch.map(|fetch| async move { (id, fetch.await) }));
        }
        if !fetches.is_empty() {
            let waited =
                stop.run_until_cancelled(self.wait_without_slot(lease, slot, join_all(fetches)));
            for (id, error) in waited.await.context("the ranking was stopped")?? {
                mirrors.entry(id).and_modify(|(_, known)| *known = known.take().or(error));
            }
        }
        Ok(mirrors)
    }

    async fn save(
        &self,
        lease: &Lease,
        id: IncidentId,
        Analysis { sealed, package, digest }: &Analysis,
        stop: &CancellationToken,
    ) -> anyhow::Result<()> {
        // What was cut short is not the best that the inputs allow.
        ensure!(!stop.is_cancelled(), "the ranking was stopped");
        let tenant = lease.tenant;
        let mut tx = self.store.begin(tenant).await?;
        let service = package.incident.service.as_deref();
        tx.save_analysis(id, service, digest, (sealed.json(), &package.to_json())).await?;
        // A worker that was frozen or cut off must not write over its successor's newer ranking.
        ensure!(tx.holds(lease).await?, "another worker took the job over");
        tx.enqueue([Job::GroupOutages(tenant)], TimeDelta::zero()).await?;
        tx.commit().await?;
        tracing::debug!(%tenant, incident = %id, verdict = %package.verdict, "ranked");
        Ok(())
    }
}

struct Analysis {
    sealed: SealedSnapshot,
    package: Package,
    digest: AnalysisDigest,
}

impl Analysis {
    fn of(snapshot: Snapshot) -> anyhow::Result<Self> {
        let sealed = SealedSnapshot::new(snapshot)?;
        let (package, finding) = assess(&sealed, &changegraph_sources::WORDING);
        Ok(Self { digest: digest(&package, sealed.snapshot(), finding), package, sealed })
    }

    fn concludes_as(&self, other: &AnalysisDigest) -> bool {
        let own = &self.digest;
        (own.verdict, &own.summary, &own.suspect) == (other.verdict, &other.summary, &other.suspect)
    }
}
