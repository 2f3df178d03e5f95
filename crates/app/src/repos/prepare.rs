//! Does a deploy's share of the work when it goes live, so that an incident adds only its symptom's.

use std::time::{Duration, Instant};

use changegraph_domain::{MirrorId, TenantId, Time};
use changegraph_enrich::{Delivered, Deploy};
use changegraph_git::Error as GitError;
use changegraph_store::Tx;
use changegraph_timeline::LONGEST_WINDOW;
use tokio_util::sync::CancellationToken;

use super::impact::report;
use crate::telemetry::spawn_blocking;
use crate::{App, Catalog, Result};

/// How far back the deploy before the live one is looked for.
const RECENT_ENTRIES: i64 = 20;
/// Of one mirror. The others were prepared when they were the newest.
const MOST_DEPLOYS: usize = 4;
/// What is not done by then is left to the rankings that need it.
const LONGEST_PREPARATION: Duration = Duration::from_secs(30);

impl App {
    /// It only fills caches, so what it cannot read is left for a ranking to report.
    pub(crate) async fn prepare_deploys(
        &self,
        tenant: TenantId,
        id: MirrorId,
        stop: &CancellationToken,
    ) -> anyhow::Result<()> {
        let deploys = live_deploys(&mut self.store.begin(tenant).await?, id).await?;
        let (mirror, reports, stop) = (self.mirror(tenant, id), self.reports.clone(), stop.clone());
        let deadline = Instant::now() + LONGEST_PREPARATION;
        let goes_on = move || !stop.is_cancelled() && Instant::now() < deadline;
        let prepare = move || {
            mirror.read(|git| {
                for (deploy, delivered) in deploys.iter().take_while(|_| goes_on()) {
                    if git.has_all([&deploy.sha, &deploy.previous]) {
                        let (spans, engine) = (
                            deploy.prepare(git, delivered, &goes_on)?,
                            reports.engine(id, &mirror),
                        );
                        for span in spans.iter().take_while(|_| goes_on()) {
                            _ = report(span, git, &engine);
                        }
                    }
                }
                Ok::<_, GitError>(())
            })
        };
        if let Err(error) = spawn_blocking(prepare).await? {
            tracing::debug!(%error, "a deploy was not prepared");
        }
        Ok(())
    }
}

/// What each service of the mirror has live in production, the newest first.
async fn live_deploys(tx: &mut Tx, mirror: MirrorId) -> Result<Vec<(Deploy, Delivered)>> {
    let (catalog, mut deploys) = (Catalog::load(tx).await?, Vec::new());
    for service in catalog.services().iter().filter(|it| it.mirror_id() == Some(mirror)) {
        let environments = tx.deployed_environments(&service.name, Time::MAX_UTC).await?;
        for environment in environments.iter().filter(|it| !it.is_known_non_production()) {
            let place = (service.name.as_str(), environment);
            let log = tx.deploy_log(place, Time::MAX_UTC, (RECENT_ENTRIES, 0)).await?;
            let mut served = (log.into_iter().rev().filter(|entry| entry.has_served()))
                .filter_map(|entry| Some((entry.activation.sha?, entry.activation.at)));
            let Some((sha, at)) = served.next() else { continue };
            let previous = served.find(|(earlier, _)| *earlier != sha);
            let deploy = previous.map(|(previous, _)| Deploy { sha, at, previous });
            deploys.extend(deploy.map(|deploy| (deploy, service.repo_id())));
        }
    }
    deploys.sort_by_key(|(deploy, _)| std::cmp::Reverse(deploy.at));
    deploys.truncate(MOST_DEPLOYS);

    let mut with_landings = Vec::new();
    for (deploy, repo) in deploys {
        let delivered = match repo {
            Some(repo) => tx.delivered(repo, deploy.at - LONGEST_WINDOW, deploy.at).await?,
            None => Delivered::default(),
        };
        with_landings.push((deploy, delivered));
    }
    Ok(with_landings)
}
