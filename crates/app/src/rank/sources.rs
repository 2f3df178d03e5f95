//! Finds the sources whose records may be incomplete.

use changegraph_domain::Time;
use changegraph_domain::snapshot::Source;
use changegraph_store::Tx;
use chrono::TimeDelta;

use crate::Result;

const LONG_SILENCE: TimeDelta = TimeDelta::hours(48);

/// Silence is measured in the payloads' own times and up to onset, so it is the same whenever the
/// deliveries arrived and whenever the incident is ranked.
pub(super) async fn doubtful(tx: &mut Tx, onset: Time) -> Result<Vec<Source>> {
    let silent =
        tx.last_news(onset).await?.into_iter().filter(|&(_, at)| onset - at >= LONG_SILENCE);
    Ok(silent
        .map(|(provider, at)| Source { provider, silent_since: Some(at), fault: None })
        .collect())
}
