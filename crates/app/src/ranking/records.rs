//! All that the graph holds for one ranking, read in one transaction.

use changegraph_domain::snapshot::{self, Deploys, Release, ReleaseMatch};
use changegraph_domain::{CommitSha, Environment, IncidentId, RepoId, Time};
use changegraph_enrich::{Capped, HORIZON, ReleaseReadings};
use changegraph_store::{AnalysisDigest, IncidentFacts, Tx};
use changegraph_timeline::changes::Delivered;
use changegraph_timeline::{
    Baseline, CLOCK_SKEW, DeployHistory, LONGEST_WINDOW, around, considered_since,
};
use chrono::TimeDelta;

use super::aftermath::Outcome;
use super::deploys::Scene;
use super::earlier::Earlier;
use super::folders::FolderSearch;
use super::inputs::add_service;
use super::related::Related;
use super::{release, sources};
use crate::inputs::Inputs;
use crate::{Catalog, Repo, Result, Service};

/// Before and after the failure was observed.
const MOST_DEPLOYS: (i64, i64) = (1000, 200);
/// On each side of the onset.
const MOST_OTHER_CHANGES: i64 = 500;
/// How long a change may have waited between landing and shipping, and still get its pull request.
const LONGEST_WAIT: TimeDelta = TimeDelta::days(90);
/// What is read on either side of the period that decides the ranks. In a busy repository, all of
/// it would cost most of the time, and what came after the failure would crowd out what came before.
const OUTLYING_PUSHES: (i64, i64) = (100, 500);
/// Merges are read from as far back as so many pushes, for those that waited on another branch.
const PUSHES_OF_MERGES: (i64, i64) = (500, 0);

pub(super) struct Records {
    pub(super) failure: Failure,
    pub(super) service: Option<snapshot::Service>,
    pub(super) folder_search: FolderSearch,
    pub(super) repo: Option<Repo>,
    pub(super) delivered: Delivered,
    pub(super) other_changes: Capped<snapshot::OtherChange>,
    pub(super) sources: Vec<snapshot::Source>,
    pub(super) earlier: Earlier,
    pub(super) related: Related,
    pub(super) nearby: Vec<snapshot::NearbyDeploy>,
    pub(super) outcome: Outcome,
    /// Of the ranking that is being served.
    pub(super) current: Option<AnalysisDigest>,
    /// For a canary, the one that it is a part of.
    pub(super) environment: Environment,
    /// What was read of the service and its releases.
    pub(super) inputs: Inputs,
}

/// An incident, and all that it takes to place it among its service's deploys.
pub(super) struct Failure {
    pub(super) incident: snapshot::Incident,
    pub(super) readings: ReleaseReadings,
    /// With the matches that the graph has.
    release: Option<Release>,
    history: DeployHistory,
    /// When the commit of [`Self::rollout`] was pushed.
    rollout_landed_at: Option<Time>,
    soak_minutes: u32,
}

/// What a mirror adds to the graph's word on which commits are meant.
#[derive(Default)]
pub(super) struct InMirror {
    pub(super) release: Vec<ReleaseMatch>,
    pub(super) rollout_committed_at: Option<Time>,
}

pub(super) struct Timeline {
    pub(super) release: Option<Release>,
    pub(super) deploys: Deploys,
}

impl Records {
    /// `None` if the incident is gone.
    pub(super) async fn read(
        tx: &mut Tx,
        id: IncidentId,
        soak_minutes: u32,
    ) -> Result<Option<Self>> {
        let Some(found) = tx.incident(id).await? else { return Ok(None) };
        let IncidentFacts { mut incident, mut release, status, ended_at } = found.facts;
        incident.earlier_episodes.extend(tx.earlier_recurrences(id).await?);
        incident.earlier_episodes.sort_by_key(|episode| (episode.from, episode.to));
        let environment = incident.environment.clone().unwrap_or_else(Environment::production);
        let environment = environment.beside_canary().unwrap_or(environment);
        let (onset, until) = (incident.onset, incident.onset + HORIZON);
        let places = Vec::from_iter(incident.symptom().environment_names().map(Environment::new));
        let scene = Scene { environment: &environment, places: &places, incident: &incident };

        let (catalog, mut inputs) = (Catalog::load(tx).await?, Inputs::default());
        let (project, labels) = (incident.project.as_deref(), &incident.failure.labels);
        if release.is_none() {
            release = release::in_labels(tx, &catalog, &incident, &mut inputs).await?;
        }
        let readings = release.as_deref().map(ReleaseReadings::of).unwrap_or_default();
        let sightings =
            release::sightings(tx, release.as_deref(), &readings, until, &mut inputs).await?;
        let (service, described) = catalog.attribute(project, labels, &sightings).unzip();
        let (service, observed_at) = (service.as_ref(), incident.observed_at);
        let repo_id = service.and_then(Service::repo_id);
        let release = release.map(|name| {
            let matches =
                service.map(|it| release::matches(&name, &readings, &sightings, it, observed_at));
            Release { matches: matches.unwrap_or_default(), name }
        });
        let folder_search = service.map(|service| {
            FolderSearch::of(service, &catalog, incident.project.as_deref(), &readings)
        });

        let seen = observed_at.max(onset) + CLOCK_SKEW;
        let logged_as = service.map_or("", |service| catalog.log_name(service));
        let is_release =
            |sha: &_| release.iter().flat_map(|it| &it.matches).any(|it| it.sha == *sha);
        let history = scene.history(tx, logged_as, (seen, MOST_DEPLOYS), is_release).await?;
        let soak_minutes = service.and_then(|it| it.soak_minutes).unwrap_or(soak_minutes);
        let mut failure = Failure {
            incident: incident.clone(),
            readings,
            release,
            history,
            rollout_landed_at: None,
            soak_minutes,
        };
        failure.rollout_landed_at = landed_at(tx, repo_id, failure.rollout()).await?;

        // The graph's own word on the deploys bounds what else is read.
        let timeline = failure.timeline(InMirror::default());
        let deploys = &timeline.deploys;
        let since = considered_since(onset, deploys);
        let mut delivered = Delivered::default();
        if let Some(repo) = repo_id {
            // All that landed after the oldest deploy's commit may be new in a later one.
            let oldest = deploys.activations.first().and_then(|deploy| deploy.sha.as_ref());
            let base = landed_at(tx, repo_id, oldest).await?.map_or(since, |at| at.min(since));
            let (before, after) = tx.pushes_beyond(repo, (base, seen), OUTLYING_PUSHES).await?;
            let (merged, _) = tx.pushes_beyond(repo, (base, seen), PUSHES_OF_MERGES).await?;
            let [from, merged] =
                [before, merged].map(|at| at.unwrap_or(Time::MIN_UTC).max(since - LONGEST_WAIT));
            let period = (from, after.unwrap_or(until).min(until));
            delivered = tx.delivered_with_merges(repo, merged, period).await?;
        }
        let (mut other_changes, mut related) = (Capped::default(), Related::default());
        if let Some(service) = service {
            add_service(&mut inputs, service, logged_as, &environment);
            let projects = catalog.changed_projects(service);
            other_changes =
                scene.other_changes(tx, &projects, (since, until), MOST_OTHER_CHANGES).await?;
            let good_since =
                timeline.baseline(&failure.incident).good.map(|good| good.activation.at);
            let since = good_since.into_iter().fold(onset - LONGEST_WINDOW, Time::max);
            let releases = failure.history.all().map(|entry| entry.activation.clone()).collect();
            related = Related::read(tx, &catalog, service, (scene, since), releases).await?;
        }
        let is_ranked = |name: &str| {
            name == logged_as || related.has_service(name) || catalog.service(name).is_none()
        };
        let (incident, place) = ((id, &failure.incident), (&catalog, service));
        let outcome = Outcome::load(tx, incident, (status, ended_at), place, &mut inputs).await?;
        Ok(Some(Self {
            nearby: scene.nearby(tx, is_ranked).await?,
            sources: sources::doubtful(tx, onset).await?,
            earlier: Earlier::load(tx, repo_id, onset).await?,
            outcome,
            repo: service.and_then(|service| service.repo.clone()),
            service: described,
            folder_search: folder_search.unwrap_or_default(),
            current: found.analysis,
            failure,
            delivered,
            other_changes,
            related,
            inputs,
            environment,
        }))
    }
}

impl Failure {
    /// The commit of a deploy that may still have been rolling out at onset.
    pub(super) fn rollout(&self) -> Option<&CommitSha> {
        self.history.doubtful_commit(self.incident.onset)
    }

    pub(super) fn timeline(&self, in_mirror: InMirror) -> Timeline {
        let Self { incident, readings, history, .. } = self;
        let has_deploys = history.log.iter().any(|entry| entry.activation.at <= incident.onset);
        let release = (self.release.clone()).map(|release| {
            release::with_matches(release, in_mirror.release, readings, has_deploys)
        });
        let landed_at = self.rollout_landed_at.or(in_mirror.rollout_committed_at);
        let deploys = around(incident, release.as_ref(), history, landed_at, self.soak_minutes);
        Timeline { release, deploys }
    }
}

impl Timeline {
    pub(super) fn baseline(&self, incident: &snapshot::Incident) -> Baseline<'_> {
        Baseline::find(incident, self.release.as_ref(), &self.deploys)
    }
}

/// What a forge told of another repository's changes, from well before `since` to the horizon.
pub(super) async fn delivered_around(
    tx: &mut Tx,
    repo: Option<&RepoId>,
    (since, onset): (Time, Time),
) -> Result<Delivered> {
    let Some(repo) = repo else { return Ok(Delivered::default()) };
    Ok(tx.delivered(repo, since - LONGEST_WINDOW, onset + HORIZON).await?)
}

async fn landed_at(
    tx: &mut Tx,
    repo: Option<&RepoId>,
    sha: Option<&CommitSha>,
) -> Result<Option<Time>> {
    let Some((repo, sha)) = repo.zip(sha) else { return Ok(None) };
    Ok(tx.landings(repo, std::slice::from_ref(sha)).await?.get(sha).map(|landing| landing.at))
}
