//! Applies a tenant's next deliveries, and makes a dead letter of one that trips a bug.
//!
//! An attempt is committed to a batch's last row before the work begins. If the batch fails, hangs or
//! ends the process, that count stays, and the deliveries up to its row are tried one at a time.

use std::time::Duration;

use changegraph_domain::TenantId;
use changegraph_store::{Error as StoreError, PendingDelivery, Tx};
use tokio::sync::Mutex;
use tokio::time::{Instant, sleep};

use crate::ingest::apply::{Batch, RANK_DELAY, apply_batch};
use crate::ingest::dead_letters;
use crate::ingest::parse::{Parsed, parse_all};
use crate::workers::supervise::catch_panic;
use crate::workers::{PAUSE_AFTER_ERROR, pause_after};
use crate::{App, Error, Result};

/// Much of a batch's cost is the same at any size, so a backlog goes faster in large ones.
const BATCH_DELIVERIES: i64 = 1000;
/// While webhooks queue for their commit, a batch leaves them more of the machine.
const BATCH_DELIVERIES_IN_A_FLOOD: i64 = 200;
const BATCH_BYTES: i64 = 8 << 20;
/// The count of a delivery that is to be tried alone, and has not been seen to end a process.
const IN_A_BATCH: i32 = 1;
/// The batch, and then three processes in a row that ended while they parsed this delivery alone.
const MOST_ATTEMPTS: i32 = IN_A_BATCH + 3;
/// How long a delivery is tried again after an error that might pass, such as a timeout.
const RETRY_FOR: Duration = Duration::from_secs(5);

/// Held while a delivery is parsed alone, so that a crash is not counted against another tenant's.
static PARSING_ALONE: Mutex<()> = Mutex::const_new(());

#[derive(Debug, Clone, Copy)]
pub(crate) enum Progress {
    /// Nothing waits, or another worker has the tenant.
    None,
    OneDelivery,
    Batch,
}

impl App {
    pub(crate) async fn apply_next(&self, tenant: TenantId) -> Result<Progress> {
        let mut tx = self.store.begin(tenant).await?;
        if !tx.try_lock_graph().await? {
            return Ok(Progress::None);
        }
        if tx.has_unfinished_attempt(BATCH_DELIVERIES).await? {
            return self.apply_oldest_alone(tx).await;
        }
        let is_flood = self.reception.claims.is_crowded();
        let most = if is_flood { BATCH_DELIVERIES_IN_A_FLOOD } else { BATCH_DELIVERIES };
        let deliveries = tx.pending_deliveries(most, BATCH_BYTES).await?;
        let ids: Vec<_> = deliveries.iter().map(|delivery| delivery.id).collect();
        let Some(&last) = ids.last() else { return Ok(Progress::None) };
        tx.commit_attempts(last, IN_A_BATCH).await?;

        let mut tx = self.begin_remapping(tenant).await?;
        if tx.are_pending(&ids).await? {
            let parsed = parse_all(&mut tx, deliveries).await?;
            apply_without_panic(tx, &parsed).await?;
        }
        Ok(Progress::Batch)
    }

    async fn apply_oldest_alone(&self, mut tx: Tx) -> Result<Progress> {
        let Ok(parsing) = PARSING_ALONE.try_lock() else { return Ok(Progress::None) };
        let Some(delivery) = tx.pending_deliveries(1, BATCH_BYTES).await?.pop() else {
            return Ok(Progress::None);
        };
        let (tenant, id) = (tx.tenant(), delivery.id);
        if delivery.attempts >= MOST_ATTEMPTS {
            return set_aside(tx, id, "reading it ended the process".to_owned()).await;
        }
        let parsed = self.parse_counted(tx, delivery).await;
        // The process lives, so the attempt is taken back. A kill or an outage from here on is
        // not the delivery's doing.
        while let Err(error) = self.take_back_attempt(tenant, id).await {
            pause_after("an attempt could not be taken back", error).await;
        }
        drop(parsing);

        let applied = async { self.apply_with_retries(tenant, id, &parsed?).await };
        let cause = match applied.await {
            Ok(()) => return Ok(Progress::OneDelivery),
            Err(Error::Store(error)) if !error.may_be_due_to_data() => return Err(error.into()),
            Err(error) => format!("{:#}", anyhow::Error::from(error)),
        };
        self.try_empty_batch(tenant).await?;
        set_aside(self.begin_remapping(tenant).await?, id, cause).await
    }

    /// Nothing can catch a stack overflow or a lack of memory, so the attempt is counted first.
    async fn parse_counted(&self, tx: Tx, delivery: PendingDelivery) -> Result<Vec<Parsed>> {
        let tenant = tx.tenant();
        tx.commit_attempts(delivery.id, delivery.attempts.max(IN_A_BATCH) + 1).await?;
        // The lock keeps other workers from counting the same delivery meanwhile.
        parse_all(&mut self.begin_alone(tenant).await?, vec![delivery]).await
    }

    async fn take_back_attempt(&self, tenant: TenantId, id: i64) -> Result<()> {
        Ok(self.store.begin(tenant).await?.commit_attempts(id, IN_A_BATCH).await?)
    }

    async fn apply_with_retries(&self, tenant: TenantId, id: i64, parsed: &[Parsed]) -> Result<()> {
        let mut first_failure = None;
        loop {
            let mut tx = self.begin_alone(tenant).await?;
            if !tx.are_pending(&[id]).await? {
                return Ok(());
            }
            match apply_without_panic(tx, parsed).await {
                Err(Error::Store(error @ StoreError::Unavailable(_)))
                    if error.may_be_due_to_data()
                        && first_failure.get_or_insert_with(Instant::now).elapsed() < RETRY_FOR => {
                }
                ended => return ended,
            }
            sleep(PAUSE_AFTER_ERROR).await;
        }
    }

    /// A delivery that is tried alone is blamed if it times out, and must not be for a lock.
    async fn begin_alone(&self, tenant: TenantId) -> Result<Tx> {
        let mut tx = self.store.begin(tenant).await?;
        tx.limit_lock_waits().await?;
        tx.lock_graph().await?;
        Ok(tx)
    }

    /// Fails if every delivery would, as when the tenant's catalog cannot be read. It keeps nothing.
    async fn try_empty_batch(&self, tenant: TenantId) -> Result<()> {
        let mut tx = self.begin_remapping(tenant).await?;
        Batch::begin(&mut tx).await?.finish(&mut tx, RANK_DELAY, RANK_DELAY).await
    }
}

async fn apply_without_panic(tx: Tx, parsed: &[Parsed]) -> Result<()> {
    let applied = catch_panic(apply_batch(tx, parsed)).await;
    applied.map_err(|message| Error::Invalid(format!("applying it panicked: {message}")))?
}

/// `tx` has the graph's lock. A delivery that another worker has applied meanwhile is left alone.
async fn set_aside(mut tx: Tx, id: i64, cause: String) -> Result<Progress> {
    if tx.are_pending(&[id]).await? {
        dead_letters::add(&mut tx, &[(id, cause)]).await?;
    }
    tx.commit().await?;
    Ok(Progress::OneDelivery)
}
