//! What a fetch of a mirror sets going: the rankings that lacked what it brought, and the preparing
//! of its deploys.

use changegraph_domain::{MirrorId, TenantId};
use changegraph_enrich::ReleaseReadings;
use changegraph_store::Job;
use chrono::TimeDelta;

use crate::App;
use crate::inputs::Input;
use crate::telemetry::spawn_blocking;

/// A release that is still unknown after so many later incidents is no longer looked for.
const RECENT_INCIDENTS: i64 = 2000;

impl App {
    pub(super) async fn follow_fetch(&self, tenant: TenantId, id: MirrorId) -> anyhow::Result<()> {
        let mut tx = self.store.begin(tenant).await?;
        let unknown =
            tx.releases_reading(Input::UnknownRelease(id).hash(), RECENT_INCIDENTS).await?;
        let causes = tx.awaited_commits().await?;
        drop(tx);
        self.accept_mirrored_causes(tenant, &causes).await?;

        let mut jobs = vec![Job::PrepareDeploys(id)];
        if !unknown.is_empty() {
            let readings = Vec::from_iter(unknown.iter().map(|(_, it)| ReleaseReadings::of(it)));
            let mirror = self.mirror(tenant, id);
            let look_up = move || mirror.read(|git| ReleaseReadings::find_each_in(&readings, git));
            let found = unknown.iter().zip(spawn_blocking(look_up).await??);
            let found = found.filter(|(_, matches)| !matches.is_empty());
            jobs.extend(found.map(|(&(incident, _), _)| Job::RankIncident(incident)));
        }
        let mut tx = self.store.begin(tenant).await?;
        tx.enqueue(jobs, TimeDelta::zero()).await?;
        Ok(tx.commit().await?)
    }
}
