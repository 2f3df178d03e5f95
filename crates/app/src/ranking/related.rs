//! What other services and other repositories add to a ranking.

use std::collections::{BTreeSet, HashMap};

use changegraph_domain::snapshot::{
    Activation, CalledService, ConfigFolder, Incident, OtherFailure,
};
use changegraph_domain::{MirrorId, Time};
use changegraph_enrich::Capped;
use changegraph_git::{Error, Mirror, Repository};
use changegraph_store::Tx;

use super::called::{self, Called};
use super::config::{self, Config};
use super::deploys::Scene;
use crate::repos::fetches::{Reason, Wanted};
use crate::{Catalog, Repo, Result, Service};

#[derive(Default)]
pub(super) struct Related {
    called: Vec<Called>,
    config: Vec<Config>,
    pub(super) failing_too: Vec<OtherFailure>,
    /// What went live before this is cleared by the failing service's last known good.
    since: Time,
    /// The failing service's own.
    releases: Vec<Activation>,
}

/// Their changes, from their mirrors.
#[derive(Default, Clone)]
pub(super) struct RelatedChanges {
    pub(super) called: Vec<CalledService>,
    pub(super) config: Vec<ConfigFolder>,
    /// The services and repositories that have more changes than were read.
    pub(super) cut_short: BTreeSet<String>,
    /// Why a mirror is out of date, or could not be read.
    pub(super) fault: Option<String>,
}

/// Each mirror, with why it could not be fetched.
pub(super) type Mirrors = HashMap<MirrorId, (Mirror, Option<String>)>;

impl Related {
    pub(super) async fn read(
        tx: &mut Tx,
        catalog: &Catalog,
        service: &Service,
        (scene, since): (Scene<'_>, Time),
        releases: Vec<Activation>,
    ) -> Result<Self> {
        let failures = called::first_failures(tx, catalog, &service.name, scene).await?;
        let called = called::read(tx, catalog, service, &failures, (scene, since)).await?;
        Ok(Self {
            failing_too: called::relate(
                failures,
                &service.name,
                &called,
                (catalog, scene.incident.onset),
            ),
            config: config::read(tx, catalog, service, (scene, since)).await?,
            called,
            since,
            releases,
        })
    }

    pub(super) fn has_service(&self, name: &str) -> bool {
        self.called.iter().any(|it| it.service.name == name)
    }

    pub(super) fn called(&self) -> &[Called] {
        &self.called
    }

    pub(super) fn config(&self) -> &[Config] {
        &self.config
    }

    /// What is needed of each mirror.
    pub(super) fn wanted(&self) -> Vec<(&changegraph_store::Mirror, Wanted)> {
        let deployed = |deploy: &Activation| Some((deploy.sha.clone()?, Reason::Deployed));
        let called = self.called.iter().filter(|it| it.has_deployed(self.since)).filter_map(|it| {
            let commits = it.described.all_deploys().filter_map(deployed).collect();
            Some((it.service.repo.as_ref()?.mirror.as_ref()?, Wanted { commits, refs: false }))
        });
        let config = self.config.iter().filter_map(|it| {
            let pushed =
                it.delivered.heads_since(self.since).map(|sha| (sha.clone(), Reason::Pushed));
            let commits = it.described.deploys.iter().filter_map(deployed).chain(pushed).collect();
            // With no forge to tell of a push, only a fetch shows what has landed.
            let repo = it.repo.as_ref()?;
            Some((repo.mirror.as_ref()?, Wanted { commits, refs: repo.id.is_none() }))
        });
        called.chain(config).collect()
    }

    /// This blocks.
    pub(super) fn changes(
        &self,
        incident: &Incident,
        mirrors: &Mirrors,
    ) -> changegraph_git::Result<RelatedChanges> {
        let mut found = RelatedChanges::default();
        for called in &self.called {
            let (mut described, mut is_cut) = (called.described.clone(), called.is_cut);
            if called.has_deployed(self.since) {
                let (changes, fault) = read(called.service.repo.as_ref(), mirrors, |git| {
                    called.changes(incident, self.since, git)
                })?;
                let read = changes.flatten();
                is_cut |= read.as_ref().is_some_and(|it| it.is_cut);
                (described.changes, found.fault) =
                    (read.map(|it| it.changes), found.fault.or(fault));
            } else if !described.deploys.is_empty() {
                described.changes = Some(Vec::new());
            }
            found.cut_short.extend(is_cut.then(|| described.name.clone()));
            found.called.push(described);
        }
        let releases = &Vec::from_iter(&self.releases);
        for config in &self.config {
            let (changes, fault) = read(config.repo.as_ref(), mirrors, |git| {
                config.changes((incident, releases), self.since, git)
            })?;
            found.fault = found.fault.or(fault.clone());
            let no_mirror =
                || "it has no git mirror. Add one with `changegraph repo add`".to_owned();
            let fault = fault.or_else(|| changes.is_none().then(no_mirror));
            let Capped { changes, is_cut } = changes.unwrap_or_default();
            found.cut_short.extend(is_cut.then(|| config.described.repo.to_string()));
            found.config.push(ConfigFolder { changes, fault, ..config.described.clone() });
        }
        Ok(found)
    }
}

/// What a repository's mirror gives, if it has one, and what went wrong with that.
fn read<T>(
    repo: Option<&Repo>,
    mirrors: &Mirrors,
    question: impl Fn(&Repository) -> changegraph_git::Result<T>,
) -> changegraph_git::Result<(Option<T>, Option<String>)> {
    let Some((mirror, fault)) = repo.and_then(|repo| mirrors.get(&repo.mirror.as_ref()?.id)) else {
        return Ok((None, None));
    };
    match mirror.read(question) {
        Ok(answer) => Ok((Some(answer), fault.clone())),
        // The job is run again, and clones the mirror first.
        Err(Error::NoCopy) if fault.is_none() => Err(Error::NoCopy),
        Err(error) => Ok((None, fault.clone().or(Some(error.to_string())))),
    }
}
