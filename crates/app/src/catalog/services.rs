//! The operator's services, completed and joined by those that deploys and repositories imply.

use changegraph_domain::RepoName;
use changegraph_store::{KnownProject, ServiceMapping};

use super::{Repo, Service, repos};

pub(super) fn resolve(
    mappings: Vec<ServiceMapping>,
    projects: &[KnownProject],
    repos: &[Repo],
) -> Vec<Service> {
    let mut services: Vec<_> = mappings.into_iter().map(|it| mapped(it, projects, repos)).collect();

    let is_free = |project: &&KnownProject| {
        services.iter().all(|it| it.vercel_project.as_ref() != Some(&project.id))
    };
    let free: Vec<_> =
        projects.iter().filter(is_free).map(|project| deployed(project, repos)).collect();
    let adopters: Vec<_> = free.iter().map(|project| adopter(project, &free, &services)).collect();
    for (project, adopter) in free.into_iter().zip(adopters) {
        match adopter.map(|index| &mut services[index].vercel_project) {
            Some(slot @ None) => *slot = project.vercel_project,
            _ => {
                let id = project.vercel_project.clone().unwrap_or_default();
                add(&mut services, project, id);
            }
        }
    }

    for repo in repos {
        if services.iter().all(|service| service.repo.as_ref() != Some(repo)) {
            add(
                &mut services,
                inferred(repo.name.short_name(), Some(repo.clone())),
                repo.name.to_string(),
            );
        }
    }
    services.sort_by(|a, b| a.name.cmp(&b.name));
    services
}

fn mapped(mapping: ServiceMapping, projects: &[KnownProject], repos: &[Repo]) -> Service {
    let ServiceMapping { name, repo, root, sentry_project, vercel_project } = mapping;
    // People know a project's name sooner than its ID.
    let id_of = |given: String| {
        let named = projects.iter().find(|project| project.name.as_ref() == Some(&given));
        named.map_or(given, |project| project.id.clone())
    };
    let repo = Some(named_repo(repos, &repo));
    Service {
        name,
        mapped: true,
        repo,
        root,
        sentry_project,
        vercel_project: vercel_project.map(id_of),
    }
}

fn deployed(project: &KnownProject, repos: &[Repo]) -> Service {
    let name = project.name.as_ref().unwrap_or(&project.id);
    let repo = match (&project.repo, repos) {
        (Some(wanted), _) => {
            let by_id = repos.iter().find(|repo| repo.id.is_some() && repo.id == wanted.id);
            Some(by_id.cloned().unwrap_or_else(|| named_repo(repos, &wanted.name)))
        }
        // Deploys from Vercel's CLI may name a commit and no repository.
        (None, [only]) => Some(only.clone()),
        (None, _) => repos.iter().find(|repo| repo.name.short_name() == name).cloned(),
    };
    Service { vercel_project: Some(project.id.clone()), ..inferred(name, repo) }
}

/// The mapped service that names no project and can only mean this one.
fn adopter(project: &Service, free: &[Service], services: &[Service]) -> Option<usize> {
    let waiting =
        || services.iter().enumerate().filter(|(_, service)| service.vercel_project.is_none());
    let in_same_repo = |other: &Service| other.repo == project.repo;
    let by_name = waiting().find(|(_, service)| service.name == project.name);
    let is_only_pair = waiting().filter(|(_, it)| in_same_repo(it)).count() == 1
        && free.iter().filter(|it| in_same_repo(it)).count() == 1;
    by_name
        .or_else(|| waiting().find(|(_, it)| is_only_pair && in_same_repo(it)))
        .map(|(index, _)| index)
}

fn named_repo(repos: &[Repo], name: &RepoName) -> Repo {
    repos::by_name(repos, name).cloned().unwrap_or_else(|| repos::only_named(name.clone()))
}

fn inferred(name: &str, repo: Option<Repo>) -> Service {
    Service {
        name: name.to_owned(),
        mapped: false,
        repo,
        root: None,
        sentry_project: None,
        vercel_project: None,
    }
}

fn add(services: &mut Vec<Service>, mut service: Service, name_if_taken: String) {
    if services.iter().any(|other| other.name == service.name) {
        service.name = name_if_taken;
    }
    services.push(service);
}
