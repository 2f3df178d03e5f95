//! Reads the deploys, and the changes with no commit, of the environment that a failure means.

use changegraph_domain::snapshot::{Activation, Incident, NearbyDeploy, OtherChange};
use changegraph_domain::{CommitSha, Environment, Time};
use changegraph_enrich::Capped;
use changegraph_enrich::HORIZON;
use changegraph_store::Tx;
use changegraph_timeline::{DeployHistory, TIMING_TELLS, likeliest_first};

use crate::Result;

const MOST_NEARBY: usize = 10;
/// Before and after onset.
const MOST_RELATED: i64 = 40;

/// Where and when something failed.
#[derive(Clone, Copy)]
pub(super) struct Scene<'a> {
    /// For a canary, the one that it is a part of.
    pub(super) environment: &'a Environment,
    /// The labels that may say more exactly where.
    pub(super) places: &'a [Environment],
    pub(super) incident: &'a Incident,
}

impl Scene<'_> {
    /// So many of a service's deploys before and after `time`. `is_release` says whether the failure
    /// names a commit as its release.
    pub(super) async fn history(
        self,
        tx: &mut Tx,
        service: &str,
        (time, counts): (Time, (i64, i64)),
        is_release: impl Fn(&CommitSha) -> bool,
    ) -> Result<DeployHistory> {
        let deployed = tx.deployed_environments(service, time).await?;
        let (canaries, whole): (Vec<_>, Vec<_>) =
            deployed.iter().partition(|it| it.beside_canary().is_some());
        let meant = self.environment;
        let mut fitting = meant.closest(whole);
        let mut canaries =
            Vec::from_iter(canaries.into_iter().filter(|it| it.overlaps(meant)).cloned());
        if fitting.is_empty() {
            fitting = std::mem::take(&mut canaries);
        }
        // Of several regions, a label may name one. A forge's `production-web` names a service.
        let own = Environment::new(service);
        if let Some(named) = self
            .places
            .iter()
            .chain([&own])
            .map(|it| it.closest(&fitting))
            .find(|it| !it.is_empty())
        {
            fitting = named;
        }

        let mut logs = Vec::new();
        for environment in fitting {
            let log = tx.deploy_log((service, &environment), time, counts).await?;
            logs.push((environment, log));
        }
        if logs.is_empty() {
            // The first deploy of all may come after the failure.
            logs.push((meant.clone(), tx.deploy_log((service, meant), time, counts).await?));
        }
        let mut history = likeliest_first(logs, time, is_release);
        if history.environments.first() == Some(meant) {
            history.environments.clear();
        }
        for environment in canaries {
            history.canary.extend(tx.deploy_log((service, &environment), time, counts).await?);
        }
        history.canary.sort_by_key(|entry| entry.activation.at);
        for entries in [&mut history.log, &mut history.rollouts, &mut history.canary] {
            entries.retain(|entry| entry.activation.at <= self.incident.onset + HORIZON);
        }
        Ok(history)
    }

    /// What another service, or a repository of configuration, had live around onset, oldest first.
    pub(super) async fn served(self, tx: &mut Tx, log_name: &str) -> Result<Vec<Activation>> {
        let around_onset = (self.incident.onset, (MOST_RELATED, MOST_RELATED));
        let history = self.history(tx, log_name, around_onset, |_| false).await?;
        let (log, _) = history.with_unfinished(self.incident, &[], false);
        Ok(log
            .into_iter()
            .filter(|entry| entry.has_served())
            .map(|entry| entry.activation)
            .collect())
    }

    /// The last `limit` changes with no commit in all of the environments that the failure may mean.
    pub(super) async fn other_changes(
        self,
        tx: &mut Tx,
        projects: &[String],
        period: (Time, Time),
        limit: i64,
    ) -> Result<Capped<OtherChange>> {
        let fitting = self.environment.closest(&tx.changed_environments(projects, period).await?);
        let onset = self.incident.onset;
        let mut changes = tx.other_changes(projects, &fitting, period, (onset, limit)).await?;
        let is_cut = changes.iter().filter(|it| it.at <= onset).count() as i64 == limit;
        // A flag that was switched in every region at once is one change.
        changes.dedup();
        Ok(Capped { changes, is_cut })
    }

    /// The last deploy of each service that had one just before onset, newest first.
    pub(super) async fn nearby(
        self,
        tx: &mut Tx,
        is_ranked: impl Fn(&str) -> bool,
    ) -> Result<Vec<NearbyDeploy>> {
        let recent =
            tx.last_served(self.incident.onset - TIMING_TELLS, self.incident.onset).await?;
        let by_service = recent.chunk_by(|a, b| a.0 == b.0).filter(|own| !is_ranked(&own[0].0));
        let last_of_each = by_service.filter_map(|own| {
            let fitting =
                self.environment.closest(own.iter().map(|(_, environment, _)| environment));
            let own = own.iter().filter(|(_, environment, _)| fitting.contains(environment));
            let (service, _, last) = own.max_by_key(|(.., entry)| entry.activation.at)?;
            Some(NearbyDeploy { service: service.clone(), activation: last.activation.clone() })
        });
        let mut nearby = Vec::from_iter(last_of_each);
        nearby.sort_by_key(|deploy| std::cmp::Reverse(deploy.activation.at));
        nearby.truncate(MOST_NEARBY);
        Ok(nearby)
    }
}
