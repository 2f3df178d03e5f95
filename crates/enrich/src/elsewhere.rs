//! The changes of a called service, or of a folder of configuration. Neither is on the failure's stack.

use std::collections::BTreeSet;

use changegraph_domain::snapshot::{
    Activation, CalledService, CodeChange, Incident, SettingChange,
};
use changegraph_domain::{CommitSha, RepoName, Symptom, Time};
use changegraph_git::{Repository, Result};
use changegraph_timeline::changes::{Delivered, History};

use crate::HORIZON;
use crate::changes::{Chronicle, outline, with_facts};
use crate::facts::{ChangeFacts, CommitFacts, Contents, Tip};
use crate::mends::mark_mends;
use crate::mirror::{default_branch_at, floor_below};
use crate::owners::Owners;
use crate::signals::{self, Settings, Signal, names_in};
use crate::symptom::Terms;

const MAX_COMMITS: usize = 2000;
/// The keys under which manifests name the release that they run.
const IMAGE_KEYS: [&str; 7] =
    ["image", "tag", "newtag", "imagetag", "image_tag", "digest", "appversion"];

/// Changes that were read up to a limit.
pub struct Capped<T> {
    pub changes: Vec<T>,
    /// The limit was reached, so older ones may be missing.
    pub is_cut: bool,
}

impl<T> Default for Capped<T> {
    fn default() -> Self {
        Self { changes: Vec::new(), is_cut: false }
    }
}

pub struct Elsewhere<'a> {
    pub incident: &'a Incident,
    /// `None` when it is the failing service's own repository.
    pub repo: Option<&'a RepoName>,
    pub folder: Option<&'a str>,
    /// Whether a file of the repository is one of those meant.
    pub has_file: &'a dyn Fn(&str) -> bool,
    /// Oldest first.
    pub deploys: &'a [&'a Activation],
    pub delivered: &'a Delivered,
    /// What went live earlier is of no interest.
    pub since: Time,
}

impl Elsewhere<'_> {
    /// What a service's deploys brought, up to the one at index `live` and after it. `None` if git
    /// lacks that one, or the one that they are counted from.
    pub fn of_service(
        &self,
        name: &str,
        live: usize,
        git: &Repository,
    ) -> Result<Option<Capped<CodeChange>>> {
        let base = self.deploys[..=live].iter().rposition(|it| it.at < self.since).unwrap_or(0);
        let (Some(floor), Some(tip)) = (&self.deploys[base].sha, &self.deploys[live].sha) else {
            return Ok(None);
        };
        // Nothing shows what the first deploy of all brought.
        if (base == live && self.deploys[live].at >= self.since) || !git.has_all([floor, tip]) {
            return Ok(None);
        }
        let examine = |changes: &mut Vec<(CodeChange, ChangeFacts<'_>)>,
                       contents: &mut Contents| {
            let new =
                Vec::from_iter(changes.iter().map(|(change, _)| change).filter(|it| it.in_tip));
            let terms = Terms::new(self.incident.symptom().texts(), name);
            for mut signal in signals::of_called(self.incident, (terms, self.folder), git, &new)? {
                for (change, facts) in changes.iter_mut().filter(|(change, _)| change.in_tip) {
                    signal.examine(facts, change, contents)?;
                }
            }
            Ok(())
        };
        self.read(git, (Some(floor), tip, None), examine).map(Some)
    }

    /// A change that only names one of the configured service's `releases` is that deploy, and is
    /// left out.
    pub fn of_config(
        &self,
        releases: &[&Activation],
        git: &Repository,
    ) -> Result<Capped<CodeChange>> {
        let onset = self.incident.onset;
        let live = self.deploys.iter().rfind(|it| it.at <= onset).and_then(|it| it.sha.as_ref());
        let Some(tip) =
            git.present(live)?.pop_first().or(default_branch_at(onset, self.delivered, git)?)
        else {
            return Ok(Capped::default());
        };
        let base =
            self.deploys.iter().rfind(|it| it.at < self.since).and_then(|it| it.sha.as_ref());
        let anchor = git.present(base)?.pop_first().unwrap_or_else(|| tip.clone());
        let floor = floor_below(&anchor, self.since, self.delivered, git)?;
        let head = default_branch_at(onset + HORIZON, self.delivered, git)?;

        let mut settings = Settings::of_folder(self.incident, self.folder);
        let examine = |changes: &mut Vec<(CodeChange, ChangeFacts<'_>)>,
                       contents: &mut Contents| {
            for (change, facts) in changes.iter_mut() {
                facts.net.retain(|file| (self.has_file)(file.path));
                settings.examine(facts, change, contents)?;
                change.clues.settings.retain(|setting| !names_release(setting, releases));
            }
            changes.retain(|(change, _)| !change.clues.settings.is_empty());
            Ok(())
        };
        self.read(git, (floor.as_ref(), &tip, head), examine)
    }

    /// The changes above `floor` that `tip`, `head` or a deploy has.
    fn read(
        &self,
        git: &Repository,
        (floor, tip, head): (Option<&CommitSha>, &CommitSha, Option<CommitSha>),
        examine: impl FnOnce(&mut Vec<(CodeChange, ChangeFacts<'_>)>, &mut Contents) -> Result<()>,
    ) -> Result<Capped<CodeChange>> {
        let mut tips = git.present(self.deploys.iter().filter_map(|it| it.sha.as_ref()))?;
        tips.extend(head.into_iter().chain([tip.clone()]));
        let history = History::new(git.commits(&tips, floor, MAX_COMMITS)?);
        if history.commits.is_empty() {
            return Ok(Capped::default());
        }
        let contents = &mut Contents::new(git, &Tip::read(Some(tip), git)?.tree);
        let commit_facts = CommitFacts::read(&history.commits, contents)?;
        let chronicle =
            Chronicle { deploys: self.deploys, delivered: self.delivered, since: self.since };
        let (outlines, none) = (outline(chronicle, &history, Some(tip)), &BTreeSet::new());
        let mut changes = with_facts(outlines, (&history, &commit_facts), none, none);
        changes.retain(|(_, facts)| facts.net.iter().any(|file| (self.has_file)(file.path)));
        examine(&mut changes, contents)?;
        mark_mends(&mut changes, |_| true, self.folder, contents)?;

        let owners = Owners::read(contents)?;
        let finish = |(change, _): (CodeChange, _)| CodeChange {
            owners: owners.of(&change),
            repo: self.repo.cloned(),
            ..change
        };
        let is_cut = history.commits.len() == MAX_COMMITS;
        Ok(Capped { changes: changes.into_iter().map(finish).collect(), is_cut })
    }
}

/// Drops the removed fields that neither the symptom nor the failing lines name.
pub fn keep_telling_fields(
    called: &mut [CalledService],
    symptom: Symptom<'_>,
    crash_names: &BTreeSet<String>,
) {
    let named = names_in(symptom);
    for change in called.iter_mut().flat_map(|service| service.changes.iter_mut().flatten()) {
        change
            .clues
            .removed_fields
            .retain(|it| named.contains(&it.word) || crash_names.contains(&it.word));
    }
}

fn names_release(setting: &SettingChange, releases: &[&Activation]) -> bool {
    let Some(value) = &setting.after else { return false };
    let tag = changegraph_domain::image_tag(value).unwrap_or(value);
    let is_it = |release: &&Activation| {
        release.deployment.ends_with(&format!("-{tag}"))
            || release.sha.as_ref().is_some_and(|sha| tag.contains(sha.short()))
    };
    IMAGE_KEYS.contains(&&*setting.name().to_lowercase()) && releases.iter().any(is_it)
}
