//! Ranks one incident, in a straight line: read, timeline, git facts, snapshot, score, store.

mod aftermath;
mod called;
mod config;
mod deploys;
mod digest;
mod earlier;
mod folders;
mod inputs;
mod outages;
mod records;
mod related;
mod release;
mod snapshot;
mod sources;

use std::sync::Arc;

use anyhow::{Context as _, bail, ensure};
use changegraph_domain::snapshot::{CodeSource, Snapshot};
use changegraph_domain::{CommitSha, IncidentId};
use changegraph_evidence::package::Package;
use changegraph_evidence::{SealedSnapshot, assess};
use changegraph_store::{AnalysisDigest, Documents, Job, Lease, Mirror};
use chrono::TimeDelta;
use digest::digest;
use futures_util::future::join_all;
use records::Records;
use related::Mirrors;
use snapshot::{Draft, Needs};
use tokio_util::sync::CancellationToken;

use crate::App;
use crate::inputs::Inputs;
use crate::repos::fetches::Wanted;
use crate::telemetry::spawn_blocking;
use crate::workers::jobs::Slot;

/// How the error begins of a ranking that is retried only because a commit may still turn up.
pub(crate) const LACKS_COMMIT: &str = "the git host lacks commit";
/// Grouping reads every recent incident, so in a storm it waits this long for each ranking that is
/// due, up to so many. The last ranking makes it due at once.
const GROUPING_DELAY: TimeDelta = TimeDelta::milliseconds(20);
const MOST_AWAITED: i64 = 100;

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
        let tenant = lease.tenant;
        let read =
            Records::read(&mut self.store.begin(tenant).await?, id, self.soak_minutes).await?;
        let Some(records) = read.map(Arc::new) else { return Ok(()) };
        let added = records.repo.as_ref().and_then(|repo| repo.mirror.as_ref());
        let mirror = added.map(|added| added.id);

        let needs = Needs::of(&records);
        let wanted = added
            .map(|added| (added, needs.wanted.clone()))
            .into_iter()
            .chain(records.related.wanted());
        let mirrors = self.fetch_all((lease, &mut slot), wanted.collect(), stop).await?;
        let (read, reports) = (Arc::clone(&records), Arc::clone(&self.reports));
        let (mut analysis, lacking, unreported, related_fault) = spawn_blocking(move || {
            let related = read.related.changes(&read.failure.incident, &mirrors)?;
            let Draft { snapshot, lacking, unreported } =
                match mirror.and_then(|id| mirrors.get_key_value(&id)) {
                    Some((&id, (mirror, fetch_error))) => {
                        let engine = reports.engine(id, mirror);
                        needs.read((&read, &related), (mirror, &engine), fetch_error.clone())?
                    }
                    None => Draft::without_mirror((&read, &related), None)?,
                };
            anyhow::Ok((Analysis::of(snapshot, &read)?, lacking, unreported, related.fault))
        })
        .await??;
        let source = analysis.sealed.snapshot().code.as_ref().map(|code| code.source.clone());

        let mut draft = None;
        if let Some(mirror) = mirror.filter(|_| !unreported.is_empty()) {
            // Change reports move no rank, so a new verdict and other incidents go ahead of them.
            if records.current.as_ref().is_none_or(|current| !analysis.concludes_as(current)) {
                draft = self.save(lease, id, &analysis, None, stop).await?;
            }
            let snapshot = analysis.sealed.into_snapshot();
            let completed = self.add_impacts((tenant, mirror), snapshot, unreported, stop);
            let snapshot = self.wait_without_slot(lease, &mut slot, completed).await??;
            let read = Arc::clone(&records);
            analysis = spawn_blocking(move || Analysis::of(snapshot, &read)).await??;
        }
        self.save(lease, id, &analysis, draft, stop).await?;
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

    /// Returns the number of the analysis, if it is new. It completes `draft`.
    async fn save(
        &self,
        lease: &Lease,
        id: IncidentId,
        Analysis { sealed, package, digest, inputs }: &Analysis,
        draft: Option<i64>,
        stop: &CancellationToken,
    ) -> anyhow::Result<Option<i64>> {
        // What was cut short is not the best that the inputs allow.
        ensure!(!stop.is_cancelled(), "the ranking was stopped");
        let tenant = lease.tenant;
        let mut tx = self.store.begin(tenant).await?;
        let service = package.incident.service.as_deref();
        let tip = sealed.snapshot().code.as_ref().and_then(|code| code.tip.as_ref());
        let base = tip.map_or("", CommitSha::as_str);
        let documents = Documents { base, snapshot: sealed.json(), package: &package.to_json() };
        let saved = tx.save_analysis(id, service, digest, documents).await?;
        tx.set_inputs(id, &inputs.hashes()).await?;
        if let Some(draft) = draft {
            tx.mark_draft(id, draft).await?;
        }
        // A worker that was frozen or cut off must not write over its successor's newer ranking.
        ensure!(tx.holds(lease).await?, "another worker took the job over");
        if saved.is_some() {
            let delay = GROUPING_DELAY * tx.count_due_rankings(MOST_AWAITED).await?;
            tx.enqueue([Job::GroupOutages(tenant)], delay).await?;
        }
        tx.commit().await?;
        tracing::debug!(%tenant, incident = %id, verdict = %package.verdict, "ranked");
        Ok(saved)
    }
}

struct Analysis {
    sealed: SealedSnapshot,
    package: Package,
    digest: AnalysisDigest,
    inputs: Inputs,
}

impl Analysis {
    fn of(snapshot: Snapshot, records: &Records) -> anyhow::Result<Self> {
        let inputs = inputs::of(records, &snapshot);
        let sealed = SealedSnapshot::new(snapshot)?;
        let (package, finding) = assess(&sealed, &changegraph_sources::WORDING);
        Ok(Self { digest: digest(&package, sealed.snapshot(), finding), package, sealed, inputs })
    }

    fn concludes_as(&self, other: &AnalysisDigest) -> bool {
        let own = &self.digest;
        (own.verdict, &own.summary, &own.suspect) == (other.verdict, &other.summary, &other.suspect)
    }
}
