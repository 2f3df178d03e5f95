//! The folders that configure the failing service, and are not deployed with its code.

use changegraph_domain::paths::{is_among, is_configuration, is_named_after};
use changegraph_domain::snapshot::{Activation, CodeChange, ConfigFolder, Incident};
use changegraph_domain::{ConfigPath, Environment, Time};
use changegraph_enrich::{Capped, Elsewhere, bases_of, has_files_named};
use changegraph_git::Repository;
use changegraph_store::Tx;
use changegraph_timeline::changes::Delivered;

use super::deploys::Scene;
use super::records::delivered_around;
use crate::{Catalog, Repo, Result, Service};

pub(super) struct Config {
    /// Without its changes.
    pub(super) described: ConfigFolder,
    pub(super) repo: Option<Repo>,
    pub(super) delivered: Delivered,
    /// The deploy logs that may tell when it is applied.
    pub(super) logs: Vec<String>,
    path: ConfigPath,
    environment: Environment,
    /// Other services' folders inside this one.
    nested: Vec<ConfigPath>,
    /// Set if nobody has said which of the repository's files are this service's.
    unplaced_service: Option<String>,
    is_beside_code: bool,
}

pub(super) async fn read(
    tx: &mut Tx,
    catalog: &Catalog,
    service: &Service,
    (scene, since): (Scene<'_>, Time),
) -> Result<Vec<Config>> {
    let mut folders = Vec::new();
    for path in service.config_in(scene.environment) {
        let repo = catalog.repo(&path.repo).cloned();
        // Its deploys are reported for the service itself, or else for whatever deploys that repository.
        let mut logs = vec![service.config_log(&path.repo)];
        let mut deploys = scene.served(tx, &logs[0]).await?;
        let is_beside_code = service.repo.as_ref().is_some_and(|own| own.has_name(&path.repo));
        if deploys.is_empty() && !is_beside_code {
            let covers = |it: &&Service| {
                it.repo.as_ref().is_some_and(|repo| repo.has_name(&path.repo))
                    && it.root.as_ref().zip(path.folder.as_ref()).is_none_or(|(root, folder)| {
                        path.holds(root) || folder.starts_with(&format!("{root}/"))
                    })
            };
            for deployer in catalog.services().iter().filter(covers) {
                deploys.extend(scene.served(tx, &deployer.name).await?);
                logs.push(deployer.name.clone());
            }
            deploys.sort_by_key(|deploy| deploy.at);
        }
        deploys.retain(|deploy| deploy.sha.is_some());
        deploys.drain(..deploys.iter().rposition(|it| it.at < since).unwrap_or(0));

        let is_nested = |it: &&ConfigPath| {
            it.repo.is(&path.repo)
                && !service.config.contains(it)
                && it.folder.as_ref().is_some_and(|it| path.holds(it))
        };
        let id = repo.as_ref().and_then(|repo| repo.id.as_ref());
        folders.push(Config {
            described: ConfigFolder {
                repo: repo.as_ref().map_or(&path.repo, |repo| &repo.name).clone(),
                folder: path.folder.clone(),
                deploys,
                changes: Vec::new(),
                fault: None,
            },
            delivered: delivered_around(tx, id, (since, scene.incident.onset)).await?,
            nested: catalog
                .services()
                .iter()
                .flat_map(|it| &it.config)
                .filter(is_nested)
                .cloned()
                .collect(),
            unplaced_service: (path.folder.is_none() && !service.config.contains(path))
                .then(|| service.name.clone()),
            is_beside_code,
            path: path.clone(),
            environment: scene.environment.clone(),
            logs,
            repo,
        });
    }
    Ok(folders)
}

impl Config {
    /// `releases` are the configured service's.
    pub(super) fn changes(
        &self,
        (incident, releases): (&Incident, &[&Activation]),
        since: Time,
        git: &Repository,
    ) -> changegraph_git::Result<Capped<CodeChange>> {
        let named = match self.unplaced_service.as_ref().zip(git.default_branch()) {
            Some((service, head)) if has_files_named(git, head, service)? => Some(service),
            _ => None,
        };
        let bases = match self.path.folder.as_ref().zip(git.default_branch()) {
            Some((folder, head)) => bases_of(git, head, folder, &self.environment)?,
            None => Vec::new(),
        };
        let has_file = |path: &str| {
            (self.path.holds(path) || is_among(path, &bases))
                && !self.nested.iter().any(|it| it.holds(path))
                && named.is_none_or(|service| is_named_after(path, service))
                && (!self.is_beside_code || is_configuration(path))
        };
        let elsewhere = Elsewhere {
            incident,
            repo: (!self.is_beside_code).then_some(&self.described.repo),
            folder: self.path.folder.as_deref(),
            has_file: &has_file,
            deploys: &Vec::from_iter(&self.described.deploys),
            delivered: &self.delivered,
            since,
        };
        elsewhere.of_config(releases, git)
    }
}
