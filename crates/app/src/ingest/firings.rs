//! Lets an alert's resolution end the firing that was open, whichever start time each of them gave.

use std::collections::BTreeMap;

use changegraph_domain::Time;
use changegraph_domain::episode::IncidentStatus;
use changegraph_domain::event::{Signal, SignalKind};
use changegraph_store::{IncidentFacts, IssueHistory, IssueId, StoredFiring, Tx};

use crate::Result;
use crate::ingest::incidents;
use crate::ingest::save::Touched;

/// What an alert's other firings say of one.
#[derive(Clone, Copy)]
pub(crate) enum Correction {
    EndedAt(Time),
    NoIncident,
}

/// The corrections for the alerts that were touched. Each firing whose incident they change is touched too.
pub(crate) async fn correct(
    tx: &mut Tx,
    touched: &mut Touched,
) -> Result<BTreeMap<IssueId, Correction>> {
    let mut corrections = BTreeMap::new();
    for (connection, fingerprint) in &touched.alerts {
        let stored = tx.firings(*connection, fingerprint).await?;
        let all: Vec<_> = stored.iter().map(|it| it.firing).collect();
        for StoredFiring { issue, firing, status } in stored {
            let (correction, due) = match firing.end_among(&all) {
                _ if firing.only_ends_another(&all) => (Some(Correction::NoIncident), None),
                Some(end) => (Some(Correction::EndedAt(end)), Some(IncidentStatus::Resolved)),
                None => (None, Some(IncidentStatus::Open)),
            };
            corrections.extend(correction.map(|it| (issue, it)));
            if status != due {
                touched.issues.insert(issue, *connection);
            }
        }
    }
    Ok(corrections)
}

pub(crate) fn derive(
    mut history: IssueHistory,
    correction: Option<Correction>,
) -> Vec<IncidentFacts> {
    match correction {
        Some(Correction::NoIncident) => return Vec::new(),
        Some(Correction::EndedAt(at)) => {
            history.signals.push(Signal { at, kind: SignalKind::Resolved })
        }
        None => {}
    }
    incidents::derive(history)
}
