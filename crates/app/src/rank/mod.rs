//! Ranks one incident: reads the graph, consults git, scores, and stores the result.

mod assemble;
mod inputs;

use anyhow::bail;
use changegraph_domain::snapshot::CodeSource;
use changegraph_domain::{IncidentId, TenantId, Verdict};
use changegraph_evidence::package::Package;
use changegraph_evidence::{SealedSnapshot, analyze};
use changegraph_store::{AnalysisDigest, Suspect};
use chrono::TimeDelta;
use inputs::Inputs;
use tokio_util::sync::CancellationToken;

use crate::App;

/// How long after onset a change is still explained, as a hotfix is. Nothing later is an input.
pub(crate) const HORIZON: TimeDelta = TimeDelta::hours(24);

impl App {
    /// A mirror that cannot be fetched is an error, so that the job is retried, but only after the
    /// best ranking possible without it has been stored.
    pub(crate) async fn rank(
        &self,
        tenant: TenantId,
        id: IncidentId,
        stop: &CancellationToken,
    ) -> anyhow::Result<()> {
        let Some(inputs) =
            Inputs::load(&mut self.store.begin(tenant).await?, id, self.soak_minutes).await?
        else {
            return Ok(());
        };
        let added = inputs.repo.as_ref().and_then(|repo| repo.mirror.as_ref());
        let remote = added.map(|added| self.remote(tenant, added, stop)).transpose()?;
        let (sealed, package) = tokio::task::spawn_blocking(move || {
            let sealed = SealedSnapshot::new(assemble::snapshot(&inputs, remote.as_ref()))?;
            let package = analyze(&sealed);
            anyhow::Ok((sealed, package))
        })
        .await??;
        if stop.is_cancelled() {
            bail!("the ranking was stopped");
        }

        let mut tx = self.store.begin(tenant).await?;
        let service = package.incident.service.as_deref();
        tx.save_analysis(id, service, &digest(&package), (sealed.json(), &package.to_json()))
            .await?;
        tx.commit().await?;
        tracing::debug!(%tenant, incident = %id, verdict = %package.verdict, "ranked");

        match sealed.snapshot().code.as_ref().map(|code| &code.source) {
            Some(
                CodeSource::Mirror { fetch_error: Some(error) }
                | CodeSource::Payloads { mirror_error: Some(error) },
            ) => {
                bail!("ranked without a current mirror: {error}")
            }
            _ => Ok(()),
        }
    }
}

fn digest(package: &Package) -> AnalysisDigest {
    let latent = package.latent_suspects.first().map(|latent| &latent.change);
    let suspect = match package.verdict {
        Verdict::Likely | Verdict::Plausible => {
            latent.or(package.candidates.first().map(|first| &first.change))
        }
        Verdict::NoChangeExplains | Verdict::InsufficientData => None,
    };
    AnalysisDigest {
        input_hash: package.input_hash.clone(),
        verdict: package.verdict,
        summary: package.summary.text.clone(),
        suspect: suspect.map(|it| Suspect {
            title: it.title.clone(),
            number: it.number,
            sha: it.sha.clone(),
        }),
    }
}
