//! Reads from a mirror what the timeline needs and no delivery tells: which deploys went back, what
//! each shipped, where the services' folders are, which code has a flag, which images manifests name,
//! and the commits of a repository that no forge reports on.

use std::collections::{BTreeMap, BTreeSet};

use changegraph_domain::event::GraphEvent;
use changegraph_domain::{CommitSha, MirrorId, Provider, RepoId, TenantId, Time};
use changegraph_enrich::{folders_with_keys, layout_at, listed_changes, shipped_commits};
use changegraph_git::Repository;
use changegraph_store::{Step, Survey, Tx};
use changegraph_timeline::changes::{Delivered, Landed};
use changegraph_timeline::log::{Ancestry, doubtful_steps};

use super::apply::{Batch, RANK_DELAY};
use super::images::{self, Meant, Unread};
use crate::telemetry::spawn_blocking;
use crate::{App, Catalog, Repo, Result};

/// Of each service and environment. Each costs one call of git, once.
const DEPLOYS_COMPARED: i64 = 200;
/// Of the same, how many are searched for flags. The default branch may have lost a key that is live.
const DEPLOYS_SEARCHED: usize = 5;

struct Questions {
    steps: Ancestry,
    /// The steps whose commits have not been listed.
    shipments: Vec<Step>,
    /// The projects that took those steps, each with the time of the oldest deploy that was read.
    projects: Vec<(String, Time)>,
    /// The services whose folder nobody has given.
    unplaced: Vec<String>,
    /// Where to list the mirror's commits, if no forge reports them.
    list_under: Option<RepoId>,
    /// The key of each flag, and when it first changed.
    flags: BTreeMap<String, Time>,
    deployed: BTreeSet<CommitSha>,
    manifests: Vec<Unread>,
    last: Survey,
}

#[derive(Default)]
struct Answers {
    /// Each with whether it is backward.
    steps: Vec<(Step, bool)>,
    shipments: Vec<(Step, Vec<CommitSha>)>,
    changes: Vec<Landed>,
    /// Commits that were listed, and that a force push has taken off the default branch.
    dropped: Vec<CommitSha>,
    rollouts: Vec<(Provider, Vec<GraphEvent>)>,
    meant_images: Vec<Meant>,
    survey: Survey,
}

impl App {
    pub(super) async fn survey(&self, tenant: TenantId, id: MirrorId) -> anyhow::Result<()> {
        let questions = Questions::for_mirror(&mut self.store.begin(tenant).await?, id).await?;
        let mirror = self.mirror(tenant, id);
        let ask =
            move || mirror.read(|git| questions.answer(git)).map(|answers| (questions, answers));
        let (questions, answers) = spawn_blocking(ask).await??;
        if !answers.shipments.is_empty() {
            let mut tx = self.store.begin(tenant).await?;
            for (step, commits) in &answers.shipments {
                tx.save_shipment(step, commits).await?;
            }
            tx.commit().await?;
        }
        if answers.steps.is_empty()
            && answers.rollouts.is_empty()
            && answers.meant_images.is_empty()
            && answers.survey == questions.last
        {
            return Ok(());
        }
        let mut tx = self.begin_remapping(tenant).await?;
        let mut batch = Batch::begin(&mut tx).await?;
        tx.save_steps(&answers.steps).await?;
        tx.save_survey(id, &answers.survey).await?;
        // A forge may have named the repository meanwhile.
        if let Some(repo) =
            questions.list_under.filter(|it| batch.catalog.repo_by_id(it.as_str()).is_some())
        {
            tx.replace_changes(&repo, &answers.dropped, &answers.changes, &batch.catalog).await?;
        }
        if answers.steps.iter().any(|&(_, is_backward)| is_backward) {
            for (project, since) in questions.projects {
                batch.touched.timeline.add_deploys(&project, since);
            }
        }
        for (key, &since) in &questions.flags {
            let [before, now] = [&questions.last, &answers.survey].map(|it| it.flags.get(key));
            if now.is_some_and(|folders| !folders.is_empty()) && now != before {
                batch.touched.add_flag_uses(since);
            }
        }
        tx.mark_declared(&Vec::from_iter(answers.meant_images.iter().map(|it| it.activation)))
            .await?;
        for Meant { project, at, .. } in &answers.meant_images {
            batch.touched.timeline.add_deploys(project, *at);
        }
        for (provider, events) in answers.rollouts {
            batch.apply_found(&mut tx, provider, events).await?;
        }
        batch.finish(&mut tx, RANK_DELAY, RANK_DELAY).await?;
        Ok(tx.commit().await?)
    }
}

impl Questions {
    async fn for_mirror(tx: &mut Tx, mirror: MirrorId) -> Result<Self> {
        let catalog = Catalog::load(tx).await?;
        let (mut steps, mut shipments, mut projects) = (Vec::new(), Vec::new(), Vec::new());
        let mut deployed = BTreeSet::new();
        let logs = catalog.services().iter().flat_map(|service| catalog.logs(service));
        for (name, _) in Vec::from_iter(logs.filter(|&(_, of)| of == Some(mirror))) {
            for environment in tx.deployed_environments(&name, Time::MAX_UTC).await? {
                let place = (name.as_str(), &environment);
                let log = tx.deploy_log(place, Time::MAX_UTC, (DEPLOYS_COMPARED, 0)).await?;
                steps.extend(doubtful_steps(&log));
                projects.extend(log.first().map(|it| (it.project.clone(), it.activation.at)));
                let served = log.iter().filter(|entry| entry.has_served());
                let served = served.map(|entry| entry.activation.sha.clone());
                shipments.extend(
                    served.clone().zip(served.skip(1)).filter_map(|(old, new)| old.zip(new)),
                );
                let newest = log.iter().rev().take(DEPLOYS_SEARCHED);
                deployed.extend(newest.filter_map(|entry| entry.activation.sha.clone()));
            }
        }
        let services = catalog.services().iter().filter(|it| it.mirror_id() == Some(mirror));
        let unplaced =
            services.clone().filter(|it| it.may_have_folder()).map(|it| it.name.clone()).collect();
        let mut unreported = catalog.repos().iter().filter(|repo| repo.id.is_none());
        let repo = unreported.find(|repo| repo.mirror.as_ref().is_some_and(|it| it.id == mirror));
        Ok(Self {
            steps: tx.uncompared(&steps).await?,
            shipments: tx.unlisted_steps(&shipments).await?,
            projects,
            unplaced,
            list_under: repo.and_then(Repo::listed_id),
            flags: if services.count() > 0 { tx.changed_flags().await? } else { BTreeMap::new() },
            deployed,
            manifests: images::unread(tx, &catalog, mirror).await?,
            last: tx.surveys().await?.remove(&mirror).unwrap_or_default(),
        })
    }

    fn answer(&self, git: &Repository) -> changegraph_git::Result<Answers> {
        let asked = self.steps.iter().chain(&self.shipments);
        let present = git.present(asked.flat_map(|(old, new)| [old, new]))?;
        let is_present = |(old, new): &&Step| present.contains(old) && present.contains(new);
        let mut answers = Answers::default();
        for step @ (old, new) in self.steps.iter().filter(is_present) {
            answers.steps.push((step.clone(), git.merge_base(old, new)?.as_ref() == Some(new)));
        }
        for step @ (old, new) in self.shipments.iter().filter(is_present) {
            answers.shipments.push((step.clone(), shipped_commits(git, old, new)?));
        }
        for manifests in &self.manifests {
            answers.rollouts.extend(Some(manifests.rollouts(git)?).filter(|it| !it.1.is_empty()));
            answers.meant_images.extend(manifests.meant(git)?);
        }
        // A key that has left the code stays, for the incidents from when it was there.
        answers.survey.flags.clone_from(&self.last.flags);
        let Some(head) = git.default_branch().cloned() else { return Ok(answers) };
        if !self.flags.is_empty() {
            let commits = git.present(self.deployed.iter().chain([&head]))?;
            let keys = self.flags.keys().cloned().collect();
            for (key, folders) in folders_with_keys(git, &commits, &keys)? {
                answers.survey.flags.entry(key).or_default().extend(folders);
            }
        }
        if !self.unplaced.is_empty() {
            let layout = layout_at(git, &head)?;
            let names = Vec::from_iter(self.unplaced.iter().map(String::as_str));
            let found =
                |name: &String| Some((name.clone(), layout.folder_of(name, &names)?.to_owned()));
            answers.survey.folders = self.unplaced.iter().filter_map(found).collect();
        }
        if self.list_under.is_some() {
            let floor = git.present(&self.last.listed_head)?.pop_first();
            answers.changes = listed_changes(git, (floor.as_ref(), &head), &Delivered::default())?;
            if let Some(floor) = &floor {
                let dropped = listed_changes(git, (Some(&head), floor), &Delivered::default())?;
                answers.dropped = dropped.into_iter().map(|change| change.sha).collect();
            }
            answers.survey.listed_head = Some(head);
        }
        Ok(answers)
    }
}
