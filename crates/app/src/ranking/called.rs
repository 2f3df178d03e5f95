//! The services that the failing one calls or may call, and those that failed with it.

use std::collections::BTreeSet;

use changegraph_domain::event::ActivationKind;
use changegraph_domain::paths::{Reach, reach};
use changegraph_domain::snapshot::{
    CallBasis, CalledService, Incident, OtherFailure, ServiceBasis,
};
use changegraph_domain::{Time, path_inside, snapshot};
use changegraph_enrich::{Capped, Elsewhere, HORIZON};
use changegraph_git::Repository;
use changegraph_store::Tx;
use changegraph_timeline::changes::Delivered;
use changegraph_timeline::{CLOCK_SKEW, FAILING_TOGETHER, LONGEST_WINDOW, Layout, TIMING_TELLS};

use super::deploys::Scene;
use super::records::delivered_around;
use crate::{Catalog, Result, Service};

const MOST_OTHER_CHANGES: i64 = 100;
/// Of each basis, since each costs a reading of its repository.
const MOST_UNDECLARED: usize = 3;

pub(super) struct Called {
    /// Without its changes.
    pub(super) described: CalledService,
    pub(super) service: Service,
    folders: snapshot::Service,
    is_in_same_repo: bool,
    pub(super) delivered: Delivered,
    /// It has more changes with no commit than were read.
    pub(super) is_cut: bool,
}

/// The first onset of each other service that began to fail at about the same time, oldest first.
pub(super) async fn first_failures(
    tx: &mut Tx,
    catalog: &Catalog,
    own: &str,
    scene: Scene<'_>,
) -> Result<Vec<(Time, String)>> {
    let near = tx.first_whereabouts_near(scene.incident.onset, FAILING_TOGETHER).await?;
    let here = near
        .iter()
        .filter(|it| it.environment.as_ref().is_none_or(|it| it.overlaps(scene.environment)));
    let mut failures =
        Vec::from_iter(here.filter_map(|it| Some((it.onset, catalog.service_at(it)?))));
    // An exporter's name, on an alert that names no workload, is no service.
    failures.retain(|(_, name)| name != own && catalog.service(name).is_some());
    failures.sort();
    let mut seen = BTreeSet::new();
    failures.retain(|(_, name)| seen.insert(name.clone()));
    Ok(failures)
}

/// `since` is when the caller's last known good went live.
pub(super) async fn read(
    tx: &mut Tx,
    catalog: &Catalog,
    caller: &Service,
    failures: &[(Time, String)],
    (scene, since): (Scene<'_>, Time),
) -> Result<Vec<Called>> {
    let declared = catalog.called_by(caller).into_iter().map(|it| (it, CallBasis::Declared));
    // A caller's changes do not break what it calls.
    let may_be_called = |it: &&Service| !it.is_unnamed && !catalog.reaches(&it.name, &caller.name);
    let named = (catalog.services().iter().filter(may_be_called))
        .filter(|it| it.names().any(|name| scene.incident.symptom().names_service(name)))
        .map(|it| (it.clone(), CallBasis::Named));
    let first = (failures.iter().filter(|(onset, _)| *onset < scene.incident.onset))
        .filter_map(|(_, name)| catalog.service(name).filter(may_be_called))
        .map(|it| (it.clone(), CallBasis::FailedFirst));

    let mut called = Vec::<Called>::new();
    for (service, basis) in
        declared.chain(named.take(MOST_UNDECLARED)).chain(first.take(MOST_UNDECLARED))
    {
        if called.iter().all(|it| it.service.name != service.name) {
            called.push(Called::read(tx, catalog, (caller, service, basis), (scene, since)).await?);
        }
    }
    Ok(called)
}

/// Says of each failure whether a call could have carried it from one service to the other.
pub(super) fn relate(
    failures: Vec<(Time, String)>,
    own: &str,
    called: &[Called],
    (catalog, onset): (&Catalog, Time),
) -> Vec<OtherFailure> {
    let has_just_changed = |it: &CalledService| {
        let times = it
            .deploys
            .iter()
            .map(|it| it.activation.at)
            .chain(it.other_changes.iter().map(|it| it.at));
        times.filter(|&at| at <= onset).max().is_some_and(|last| onset - last <= TIMING_TELLS)
    };
    let known =
        || called.iter().map(|it| &it.described).filter(|it| it.basis != CallBasis::FailedFirst);
    let is_related = |other: &str| {
        catalog.reaches(own, other)
            || catalog.reaches(other, own)
            || known().any(|it| {
                it.name == other || (has_just_changed(it) && catalog.reaches(other, &it.name))
            })
    };
    let describe = |(onset, service): (Time, String)| OtherFailure {
        is_related: is_related(&service),
        service,
        onset,
    };
    failures.into_iter().map(describe).collect()
}

impl Called {
    async fn read(
        tx: &mut Tx,
        catalog: &Catalog,
        (caller, service, basis): (&Service, Service, CallBasis),
        (scene, since): (Scene<'_>, Time),
    ) -> Result<Self> {
        let onset = scene.incident.onset;
        // Nothing tells a later one from a fix, so only a report within the clocks' error counts.
        let mut deploys = scene.served(tx, &service.name).await?;
        let is_live = |it: &snapshot::Activation| {
            it.at <= onset || (it.at <= onset + CLOCK_SKEW && it.kind != ActivationKind::Rollback)
        };
        let later = deploys.split_off(deploys.iter().take_while(|it| is_live(it)).count());
        // The last one before the window stays, for the next to be compared with.
        deploys.drain(..deploys.iter().rposition(|it| it.at < onset - LONGEST_WINDOW).unwrap_or(0));
        let period = (onset - LONGEST_WINDOW, onset + HORIZON);
        let projects = catalog.changed_projects(&service);
        let Capped { changes: other_changes, is_cut } =
            scene.other_changes(tx, &projects, period, MOST_OTHER_CHANGES).await?;

        // With no word of its folder, it is the one of its name beside the caller's.
        let beside = (caller.root.as_deref().filter(|_| service.root_is_unknown))
            .map(|folder| Layout::beside(folder, &service.name));
        let is_in_same_repo = service.repo.is_none() || service.repo == caller.repo;
        let described = CalledService {
            name: service.name.clone(),
            basis,
            root: service.root.clone().or(beside).filter(|_| is_in_same_repo),
            deploys: deploys.into_iter().map(Into::into).collect(),
            other_changes,
            later,
            changes: None,
        };
        let service = Service { repo: service.repo.or(caller.repo.clone()), ..service };
        let is_recent = described.deploys.last().is_some_and(|it| it.activation.at >= since);
        let repo = service.repo_id().filter(|_| is_recent);
        let delivered = delivered_around(tx, repo, (since, onset)).await?;
        let folders = catalog.describe(&service, ServiceBasis::Name);
        Ok(Self { described, service, folders, is_in_same_repo, delivered, is_cut })
    }

    /// Whether it has deployed since then, so that its repository has something to tell.
    pub(super) fn has_deployed(&self, since: Time) -> bool {
        self.described.deploys.last().is_some_and(|it| it.activation.at >= since)
    }

    pub(super) fn changes(
        &self,
        incident: &Incident,
        since: Time,
        git: &Repository,
    ) -> changegraph_git::Result<Option<Capped<snapshot::CodeChange>>> {
        let has_file = |path: &str| match &self.described.root {
            // In the caller's repository, what is shared is the caller's too.
            Some(root) => path_inside(&path.to_lowercase(), &root.to_lowercase()).is_some(),
            None => {
                reach(path, Some(&self.folders)) != Reach::OtherService
                    && self.service.is_touched_by(Some(&[path.to_owned()]))
            }
        };
        let elsewhere = Elsewhere {
            incident,
            repo: self
                .service
                .repo
                .as_ref()
                .map(|repo| &repo.name)
                .filter(|_| !self.is_in_same_repo),
            folder: self.service.root.as_deref(),
            has_file: &has_file,
            deploys: &Vec::from_iter(self.described.all_deploys()),
            delivered: &self.delivered,
            since,
        };
        elsewhere.of_service(&self.service.name, self.described.deploys.len() - 1, git)
    }
}
