//! Empties the inbox a batch per tenant, so that one's flood or trouble does not hold up the rest.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use changegraph_domain::TenantId;
use tokio::sync::Semaphore;
use tokio::task::JoinSet;
use tokio::time::{Instant, sleep, timeout};

use crate::App;
use crate::ingest::attempts::Progress;
use crate::workers::supervise::catch_panic;
use crate::workers::{PAUSE_AFTER_ERROR, POLL, failpoint, pause_after};

/// Each holds a connection and a batch of bodies.
const BATCHES_AT_ONCE: usize = 4;
/// Every webhook wakes the loop, which looks at the inbox no more often than this.
const SHORTEST_POLL: Duration = Duration::from_millis(10);
/// While webhooks queue for their commit, a tenant's batches are this far apart. A sender will not
/// wait, and the inbox will.
const PAUSE_IN_A_FLOOD: Duration = Duration::from_millis(500);

/// A turn is one batch and the pause after it. A tenant has one turn at a time.
struct Turns {
    slots: Arc<Semaphore>,
    running: JoinSet<TenantId>,
    began: HashMap<TenantId, Instant>,
}

impl App {
    pub(crate) async fn drain_inbox(&self) {
        let mut turns = Turns::new();
        loop {
            self.vitals.beat_as_of("inbox", turns.unfinished_since());
            failpoint::reach("inbox", &[]);
            match self.store.tenants_with_deliveries().await {
                Ok(tenants) => {
                    for tenant in tenants {
                        turns.begin(tenant, self.clone().take_turn(tenant)).await;
                        self.vitals.beat_as_of("inbox", turns.unfinished_since());
                    }
                }
                Err(error) => pause_after("deliveries could not be read", error.into()).await,
            }
            let next_webhook = async {
                sleep(SHORTEST_POLL).await;
                timeout(POLL, self.inbox_filled.notified()).await
            };
            tokio::select! {
                Some(Ok(tenant)) = turns.running.join_next() => {
                    turns.began.remove(&tenant);
                }
                _ = next_webhook => {}
            }
        }
    }

    /// Returns the pause before the tenant's next turn.
    async fn take_turn(self, tenant: TenantId) -> Duration {
        let outcome = catch_panic(self.apply_next(tenant)).await.map_err(anyhow::Error::msg);
        self.jobs_added.notify_one();
        let progress = outcome.and_then(|applied| Ok(applied?)).inspect_err(|error| {
            tracing::error!(%tenant, "deliveries could not be applied: {error:#}");
        });
        pause(progress.ok(), self.reception.claims.is_crowded())
    }
}

/// `progress` is `None` after a failure.
fn pause(progress: Option<Progress>, is_flood: bool) -> Duration {
    match progress {
        None => PAUSE_AFTER_ERROR,
        Some(Progress::None) => POLL,
        Some(Progress::Batch) if is_flood => PAUSE_IN_A_FLOOD,
        Some(Progress::Batch | Progress::OneDelivery) => Duration::ZERO,
    }
}

impl Turns {
    fn new() -> Self {
        let slots = Arc::new(Semaphore::new(BATCHES_AT_ONCE));
        Self { slots, running: JoinSet::new(), began: HashMap::new() }
    }

    /// Waits for a slot, unless the tenant's last turn goes on. `batch` returns the pause.
    async fn begin(
        &mut self,
        tenant: TenantId,
        batch: impl Future<Output = Duration> + Send + 'static,
    ) {
        if self.began.contains_key(&tenant) {
            return;
        }
        let slot = Arc::clone(&self.slots).acquire_owned().await;
        self.began.insert(tenant, Instant::now());
        self.running.spawn(async move {
            let pause = batch.await;
            drop(slot);
            sleep(pause).await;
            tenant
        });
    }

    /// A turn that never ends is a stall, although the others go on.
    fn unfinished_since(&mut self) -> Instant {
        while let Some(Ok(tenant)) = self.running.try_join_next() {
            self.began.remove(&tenant);
        }
        self.began.values().copied().min().unwrap_or_else(Instant::now)
    }
}

#[cfg(test)]
mod tests {
    use std::future::pending;

    use uuid::Uuid;

    use super::*;

    #[tokio::test]
    async fn a_tenant_sits_out_while_its_turn_lasts_and_the_others_go_on() {
        let [stuck, served] = [(); 2].map(|()| TenantId::from(Uuid::new_v4()));
        let mut turns = Turns::new();
        turns.begin(stuck, pending()).await;
        let after_the_first = Instant::now();
        turns.begin(stuck, async { Duration::ZERO }).await;
        turns.begin(served, async { Duration::ZERO }).await;

        assert_eq!(turns.running.join_next().await.unwrap().unwrap(), served);
        assert_eq!(turns.running.len(), 1);
        assert!(turns.unfinished_since() <= after_the_first);
    }

    #[test]
    fn a_tenant_pauses_after_a_failure_and_in_a_flood() {
        assert_eq!(pause(None, false), PAUSE_AFTER_ERROR);
        assert_eq!(pause(Some(Progress::Batch), true), PAUSE_IN_A_FLOOD);
        assert_eq!(pause(Some(Progress::Batch), false), Duration::ZERO);
    }
}
