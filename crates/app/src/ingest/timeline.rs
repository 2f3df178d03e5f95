//! Has the timeline decide again what new facts bear on, and stores its result.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use changegraph_domain::event::{GraphEvent, PullRequest, Push};
use changegraph_domain::{CommitSha, DeployWitness, Environment, RepoId, Time};
use changegraph_store::{Deployed, Job, Store, Tx};
use changegraph_timeline::LONGEST_CANARY;
use changegraph_timeline::changes::{number_in_title, of_merge, of_push};
use changegraph_timeline::log::{DUPLICATE_WINDOW, Declared, Entry, decide};
use chrono::TimeDelta;

use crate::{Catalog, Repo, Result, Service};

const COMMITS_AT_ONCE: usize = 2000;

/// What the stored timeline does not reflect yet.
#[derive(Default)]
pub(crate) struct Outdated {
    /// For each project, from when on.
    projects: BTreeMap<String, Time>,
    commits: BTreeMap<RepoId, Vec<CommitSha>>,
}

#[derive(PartialEq)]
pub(crate) struct LogEntry {
    pub(crate) log: String,
    pub(crate) environment: Environment,
    pub(crate) entry: Entry,
}

impl Outdated {
    pub(crate) fn add_deploys(&mut self, project: &str, since: Time) {
        let earliest = self.projects.entry(project.to_owned()).or_insert(since);
        *earliest = since.min(*earliest);
    }

    pub(crate) fn add_commits_of(&mut self, event: &GraphEvent) {
        let (repo, shas) = match event {
            GraphEvent::Push(push) => {
                (&push.repo, Vec::from_iter(push.commits.iter().map(|it| &it.sha)))
            }
            GraphEvent::Commit(told) => (&told.repo, vec![&told.commit.sha]),
            GraphEvent::PullRequest(told) if let Some((sha, _)) = told.merge() => {
                (&told.repo, vec![sha])
            }
            _ => return,
        };
        self.commits.entry(repo.clone()).or_default().extend(shas.into_iter().cloned());
    }

    pub(crate) fn deploys_since(&self) -> Option<Time> {
        self.projects.values().copied().min()
    }

    /// The whole log is decided again of each service that was not the same `before`, if that is known.
    /// Returns the entries that came, went or changed.
    pub(crate) async fn refresh(
        &self,
        tx: &mut Tx,
        catalog: &Catalog,
        before: Option<&Catalog>,
    ) -> Result<Vec<LogEntry>> {
        let is_remapped = before != Some(catalog);
        if is_remapped {
            adopt_mirrors_changes(tx, catalog, before).await?;
            reassign_changes(tx, catalog, before).await?;
        }
        for (repo, shas) in &self.commits {
            decide_changes(tx, catalog, repo, shas).await?;
        }
        if is_remapped {
            tx.keep_changes_of(&Vec::from_iter(catalog.repos().iter().filter_map(Repo::listed_id)))
                .await?;
            let names = catalog.services().iter().flat_map(|it| catalog.logs(it).into_keys());
            tx.keep_logs_of(&Vec::from_iter(names)).await?;
        }
        let (mut to_survey, mut differences) = (BTreeSet::new(), Vec::new());
        for service in catalog.services() {
            let changed =
                service.deploy_projects().into_iter().filter_map(|it| self.projects.get(&it));
            let since = match changed.min() {
                _ if before.is_none_or(|before| !before.services().contains(service)) => {
                    Time::UNIX_EPOCH
                }
                Some(&since) => earliest_affected(tx, service, since).await?,
                None => continue,
            };
            if decide_log(tx, service, since, &mut differences).await? {
                to_survey.extend(catalog.logs(service).into_values().flatten());
            }
        }
        if !to_survey.is_empty() {
            tx.enqueue(to_survey.into_iter().map(Job::FetchMirror), TimeDelta::zero()).await?;
        }
        Ok(differences)
    }
}

/// Decides the timelines that a migration has marked as stale.
pub(crate) async fn refresh_stale(store: &Store) -> Result<()> {
    // This is the last part of a migration, and takes as long as the tenant is large.
    let store = store.without_timeout();
    for tenant in store.tenants_with_stale_timelines().await? {
        let mut tx = store.begin(tenant).await?;
        // Another process may be at it, or may have finished.
        if !tx.try_lock_graph().await? {
            continue;
        }
        let Some(commits) = tx.take_stale_timeline().await? else { continue };
        let catalog = Catalog::load(&mut tx).await?;
        let outdated = Outdated { commits: commits.into_iter().collect(), ..Outdated::default() };
        outdated.refresh(&mut tx, &catalog, None).await?;
        tx.commit().await?;
    }
    Ok(())
}

/// A new report can tell how a rollout ended. Where several sources report, it can make an earlier
/// one a duplicate, or no longer one.
async fn earliest_affected(tx: &mut Tx, service: &Service, since: Time) -> Result<Time> {
    let (projects, since) = (service.deploy_projects(), since.max(Time::UNIX_EPOCH));
    let since = tx
        .first_rollout(&projects, since - LONGEST_CANARY)
        .await?
        .map_or(since, |it| it.min(since));
    let sources = tx.count_reporting(&projects, since - DUPLICATE_WINDOW * 2).await?;
    Ok(if sources > 1 { since - DUPLICATE_WINDOW } else { since })
}

/// Returns whether anything went live. Deploys of its configuration have logs of their own.
async fn decide_log(
    tx: &mut Tx,
    service: &Service,
    since: Time,
    differences: &mut Vec<LogEntry>,
) -> Result<bool> {
    let config = Vec::from_iter(service.foreign_config().map(|it| it.repo.clone()));
    let mut logs = BTreeMap::from([(
        service.name.clone(),
        vec![(service.witnesses(), Deployed::AllBut(&config))],
    )]);
    for repo in &config {
        logs.insert(service.config_log(repo), vec![(service.witnesses(), Deployed::Only(repo))]);
    }
    for (project, path) in service.configuring_manifests() {
        let cluster = vec![(project.to_owned(), DeployWitness::Pipeline)];
        logs.entry(service.config_log(&path.repo))
            .or_default()
            .push((cluster, Deployed::AllBut(&[])));
    }

    let (ancestry, mut has_reports) = (tx.backward_steps().await?, false);
    let declared = match service.manifests.is_empty() {
        true => Declared::new(),
        false => tx.declared_activations(&service.deploy_projects()).await?,
    };
    for (name, sources) in logs {
        let placed = |environment, entry| LogEntry { log: name.clone(), environment, entry };
        let cleared = tx.clear_log(&name, since).await?.into_iter();
        let mut old = HashMap::<_, _>::from_iter(cleared.map(|(at, it)| (it.id, placed(at, it))));
        let mut all = BTreeMap::<_, Vec<_>>::new();
        for (witnesses, of) in sources {
            for (environment, reports) in tx.deploy_reports(&witnesses, of, since).await? {
                all.entry(environment).or_default().extend(reports);
            }
        }
        for (environment, reports) in all {
            let mut log = decide(reports, &ancestry, &declared);
            log.retain(|entry| entry.activation.at >= since);
            tx.append_log(&name, &environment, &log).await?;
            has_reports = true;
            for new in log.into_iter().map(|entry| placed(environment.clone(), entry)) {
                let old = old.remove(&new.entry.id);
                if old.as_ref() != Some(&new) {
                    differences.extend(old.into_iter().chain([new]));
                }
            }
        }
        differences.extend(old.into_values());
    }
    Ok(has_reports)
}

/// What was listed from a mirror stays once a forge names the repository.
async fn adopt_mirrors_changes(
    tx: &mut Tx,
    catalog: &Catalog,
    before: Option<&Catalog>,
) -> Result<()> {
    let is_new = |repo: &&Repo| before.is_none_or(|before| !before.repos().contains(repo));
    for repo in catalog.repos().iter().filter(is_new) {
        if let (Some(old), Some(new)) = (repo.id_by_mirror(), &repo.id) {
            let moved = tx.move_changes(&old, new).await?;
            // The forge may have reported some of them already.
            decide_changes(tx, catalog, new, &moved).await?;
        }
    }
    Ok(())
}

/// Only the services that are not as they were `before` are given their changes again.
async fn reassign_changes(tx: &mut Tx, catalog: &Catalog, before: Option<&Catalog>) -> Result<()> {
    let (mut unchanged, mut repos) = (Vec::new(), Vec::new());
    for service in catalog.services() {
        let own = catalog.listed_repos(service);
        if before
            .is_some_and(|it| it.services().contains(service) && it.listed_repos(service) == own)
        {
            unchanged.push(service.name.clone());
        } else {
            repos.extend(own);
        }
    }
    Ok(tx.reassign_changes(&repos, catalog, &unchanged).await?)
}

async fn decide_changes(
    tx: &mut Tx,
    catalog: &Catalog,
    repo: &RepoId,
    touched: &[CommitSha],
) -> Result<()> {
    for (index, chunk) in touched.chunks(COMMITS_AT_ONCE).enumerate() {
        // An upgrade fills the tables in one transaction, on plans that were made for empty ones.
        if index > 0 {
            tx.analyze_grown_tables().await?;
        }
        decide_chunk(tx, catalog, repo, chunk).await?;
    }
    Ok(())
}

/// Each push is grouped by itself, so the result does not depend on which came together.
async fn decide_chunk(
    tx: &mut Tx,
    catalog: &Catalog,
    repo: &RepoId,
    touched: &[CommitSha],
) -> Result<()> {
    let pushes = tx.landing_pushes(repo, touched).await?;
    let pushed = pushes.iter().flat_map(|push| &push.commits).map(|commit| &commit.sha);
    let pushed = BTreeSet::from_iter(pushed);
    let mut shas = Vec::from_iter(pushed.union(&touched.iter().collect()).map(|&sha| sha.clone()));
    // A cherry-pick repeats the title of a pull request that landed elsewhere.
    let named = |push: &Push| {
        Vec::from_iter(push.commits.iter().filter_map(|it| number_in_title(&it.title)))
    };
    let merges = tx.merges_as(repo, &shas, &Vec::from_iter(pushes.iter().flat_map(named))).await?;
    let (mut by_sha, mut by_number) = (HashMap::<_, Vec<&PullRequest>>::new(), HashMap::new());
    for (pull_request, _) in &merges {
        by_sha.entry(pull_request.merge().map(|(sha, _)| sha)).or_default().push(pull_request);
        by_number.insert(pull_request.number, pull_request);
    }

    let mut changes = Vec::new();
    for push in &pushes {
        let own = push.commits.iter().filter_map(|commit| by_sha.get(&Some(&commit.sha))).flatten();
        let own = own.chain(named(push).into_iter().filter_map(|number| by_number.get(&number)));
        changes.extend(of_push(push.clone(), own.map(|&merged| merged.clone()).collect()));
    }
    let grouped: BTreeSet<_> =
        changes.iter().filter(|it| it.is_reported).filter_map(|it| it.number).collect();
    let others = merges.iter().filter(|(merged, _)| !grouped.contains(&merged.number));
    let others = others.filter_map(|(merged, files)| of_merge(merged, files.clone()));
    changes.extend(others.filter(|change| shas.binary_search(&change.sha).is_ok()));
    // A change from the mirror stays until the forge says how its commit landed.
    shas.retain(|sha| pushed.contains(sha) || by_sha.contains_key(&Some(sha)));
    Ok(tx.replace_changes(repo, &shas, &changes, catalog).await?)
}
