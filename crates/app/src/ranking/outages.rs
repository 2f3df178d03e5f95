//! Has the timeline group the incidents that have changed, and stores the outages.

use std::collections::BTreeSet;

use changegraph_domain::episode::IncidentStatus;
use changegraph_domain::outage::{Finding, Weight};
use changegraph_domain::{TenantId, Verdict};
use changegraph_store::{AnalysisDigest, Outage, Ungrouped};
use changegraph_timeline::outages::{self, LONGEST_TIE, Member, group};

use crate::{App, Result, notify};

impl App {
    pub(crate) async fn group_outages(&self, tenant: TenantId) -> Result<()> {
        let mut tx = self.store.begin(tenant).await?;
        let incidents = tx.take_stale_outages(LONGEST_TIE).await?;
        let groups = group(&Vec::from_iter(incidents.iter().map(member)));
        if !groups.is_empty() {
            let onsets =
                groups.iter().flat_map(|it| &it.members).map(|&index| incidents[index].onset);
            let outages = Vec::from_iter(groups.iter().map(|it| outage(it, &incidents)));
            tx.add_outages(&outages, &Vec::from_iter(onsets)).await?;
            notify::ask(&mut tx).await?;
        }
        Ok(tx.commit().await?)
    }
}

fn member(incident: &Ungrouped) -> Member {
    Member {
        onset: incident.onset,
        ended_at: incident.ended_at,
        service: incident.service.clone(),
        environment: incident.environment.clone(),
        identities: incident.identities.clone(),
        finding: incident.analysis.as_ref().map(|(_, digest)| finding(digest)).unwrap_or_default(),
    }
}

/// A ranking that release 0.1.0 stored has only its verdict and its suspect to go by.
fn finding(digest: &AnalysisDigest) -> Finding {
    digest.finding.clone().unwrap_or_else(|| {
        let suspect = digest.initial().suspect.and_then(|it| it.sha).map(|sha| sha.to_string());
        let is_likely = digest.verdict == Verdict::Likely;
        let weight = if is_likely { Weight::Likely } else { Weight::Tie };
        let fits = suspect.clone().filter(|_| is_likely).map(|it| [it].into());
        Finding { weight, initial_weight: weight, suspect, fits, ..Finding::default() }
    })
}

fn outage(group: &outages::Outage, incidents: &[Ungrouped]) -> Outage {
    let members = Vec::from_iter(group.members.iter().map(|&index| &incidents[index]));
    let has = |status| members.iter().any(|it| it.status == status);
    let status = [IncidentStatus::Open, IncidentStatus::Resolved, IncidentStatus::Ignored]
        .into_iter()
        .find(|&status| has(status))
        .unwrap_or(IncidentStatus::Superseded);
    Outage {
        id: members[0].id,
        onset: members[0].onset,
        ended_at: members
            .iter()
            .filter_map(|it| it.ended_at)
            .max()
            .filter(|_| status != IncidentStatus::Open),
        status,
        services: Vec::from_iter(BTreeSet::from_iter(
            members.iter().filter_map(|it| it.service.clone()),
        )),
        members: members.iter().map(|it| it.id).collect(),
        lead: incidents[group.lead].id,
        initial_lead: incidents[group.initial_lead].id,
        analysis: incidents[group.lead].analysis.as_ref().map(|(id, _)| *id),
        has_flapped: group.has_flapped,
    }
}
