//! Finds the commits that a failure's release may mean.

use std::collections::BTreeSet;

use changegraph_domain::snapshot::{Incident, Release, ReleaseMatch, ReleaseVia};
use changegraph_domain::{CommitSha, Time};
use changegraph_enrich::{HORIZON, ReleaseReadings};
use changegraph_store::Tx;

use crate::catalog::ReleaseSightings;
use crate::inputs::{Input, Inputs};
use crate::{Catalog, Result, Service};

/// The release with the mirror's matches too, the most trustworthy first.
pub(super) fn with_matches(
    mut release: Release,
    in_mirror: Vec<ReleaseMatch>,
    readings: &ReleaseReadings,
    has_deploys: bool,
) -> Release {
    release.matches.extend(in_mirror);
    // A SHA that nothing knows is doubtful, but better than nothing.
    if release.matches.is_empty() && !has_deploys {
        let sha = readings.sha.as_ref().and_then(|sha| sha.parse().ok());
        release.matches.extend(sha.map(|sha| ReleaseMatch { sha, via: ReleaseVia::Sha }));
    }
    release
        .matches
        .sort_by_key(|found| !matches!(found.via, ReleaseVia::Sha | ReleaseVia::ShortSha));
    let mut seen = BTreeSet::new();
    release.matches.retain(|found| seen.insert(found.sha.clone()));
    release
}

pub(super) async fn sightings(
    tx: &mut Tx,
    release: Option<&str>,
    readings: &ReleaseReadings,
    until: Time,
    inputs: &mut Inputs,
) -> Result<ReleaseSightings> {
    let Some(release) = release else { return Ok(ReleaseSightings::default()) };
    let commits = tx.find_commits(readings.sha.as_deref(), &readings.tags, until).await?;
    let prefixes: Vec<_> =
        commits.iter().map(|commit| commit.sha.to_string()).chain(readings.sha.clone()).collect();
    inputs.add_release(release, readings);
    inputs.add_all(prefixes.iter().map(|sha| Input::Sha(sha)));
    let deployments = tx.find_deployments(release, &prefixes, until).await?;
    Ok(ReleaseSightings { package: readings.package.clone(), commits, deployments })
}

/// The sightings that concern one service.
pub(super) fn matches(
    name: &str,
    readings: &ReleaseReadings,
    sightings: &ReleaseSightings,
    service: &Service,
    observed_at: Time,
) -> Vec<ReleaseMatch> {
    let commits = || sightings.commits.iter().filter(|it| Some(&it.repo) == service.repo_id());
    let projects = service.projects();
    let deployments = || sightings.deployments.iter().filter(|it| projects.contains(&it.project));

    let shas = commits().map(|it| &it.sha).chain(deployments().map(|it| &it.sha));
    let prefixed: BTreeSet<_> = shas
        .filter(|sha| readings.sha.as_ref().is_some_and(|prefix| sha.as_str().starts_with(prefix)))
        .collect();
    let by_sha = prefixed.into_iter().map(|sha| (sha, readings.sha_via()));
    let by_tag = commits().find_map(|it| Some((&it.sha, ReleaseVia::Tag(it.tag.clone()?))));
    // A release's name may be used again. It means what it meant when the failure happened.
    let by_id = deployments()
        .filter(|it| it.deployment == name || it.release.as_deref() == Some(name))
        .min_by_key(|it| (it.created_at > observed_at, (it.created_at - observed_at).abs()))
        .map(|it| (&it.sha, ReleaseVia::Deployment(it.deployment.clone())));
    by_sha
        .chain(by_tag)
        .chain(by_id)
        .map(|(sha, via)| ReleaseMatch { sha: sha.clone(), via })
        .collect()
}

/// Those of `names` that mean a commit which the service has deployed, each with that commit.
pub(super) async fn deployed(
    tx: &mut Tx,
    names: &[String],
    service: &Service,
    incident: &Incident,
    inputs: &mut Inputs,
) -> Result<Vec<(String, CommitSha)>> {
    let (projects, mut found) = (service.projects(), Vec::new());
    for name in names {
        let readings = ReleaseReadings::of(name);
        let seen = sightings(tx, Some(name), &readings, incident.onset + HORIZON, inputs).await?;
        let is_deployed = |sha: &CommitSha| {
            seen.deployments.iter().any(|it| it.sha == *sha && projects.contains(&it.project))
        };
        let mut shas = matches(name, &readings, &seen, service, incident.observed_at)
            .into_iter()
            .map(|it| it.sha);
        found.extend(shas.find(is_deployed).map(|sha| (name.clone(), sha)));
    }
    Ok(found)
}

/// A label such as `version` may mean anything, so it counts only if it names a deployed release.
pub(super) async fn in_labels(
    tx: &mut Tx,
    catalog: &Catalog,
    incident: &Incident,
    inputs: &mut Inputs,
) -> Result<Option<String>> {
    let (project, labels) = (incident.project.as_deref(), &incident.failure.labels);
    let Some((service, _)) = catalog.attribute(project, labels, &ReleaseSightings::default())
    else {
        return Ok(None);
    };
    let names = Vec::from_iter(incident.symptom().release_names().map(str::to_owned));
    Ok(deployed(tx, &names, &service, incident, inputs)
        .await?
        .into_iter()
        .next()
        .map(|(name, _)| name))
}
