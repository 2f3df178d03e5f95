//! Puts a snapshot together from the graph and, where it can, from git. All of this blocks.

use changegraph_domain::CommitSha;
use changegraph_domain::snapshot::{Code, FORMAT, ReleaseMatch, Snapshot};
use changegraph_enrich::{Request, considered_since, from_mirror, from_payloads};
use changegraph_git::{Error as GitError, Repository};
use changegraph_scorer::Baseline;

use super::inputs::Inputs;
use crate::mirrors::Remote;

pub(super) fn snapshot(inputs: &mut Inputs, remote: Option<&Remote>) -> Snapshot {
    let mirror_error = match remote.map(|remote| with_mirror(inputs, remote)) {
        Some(Ok(snapshot)) => return snapshot,
        Some(Err(error)) => Some(error.to_string()),
        None => None,
    };
    let Ok(snapshot) = build(inputs, Vec::new(), |request| {
        Ok::<_, std::convert::Infallible>(from_payloads(request, mirror_error))
    });
    // Only git can fail.
    Snapshot {
        earlier_causes: inputs.earlier.bearing_on(&snapshot, None).unwrap_or_default(),
        ..snapshot
    }
}

fn with_mirror(inputs: &mut Inputs, remote: &Remote) -> Result<Snapshot, GitError> {
    let needs = Needs::of(inputs);
    let mut read = |git: &Repository, fetch_error| {
        inputs.learn_from(git)?;
        let snapshot = build(inputs, inputs.readings.find_in(git)?, |request| {
            from_mirror(request, git, fetch_error)
        })?;
        Ok(Snapshot {
            earlier_causes: inputs.earlier.bearing_on(&snapshot, Some(git))?,
            ..snapshot
        })
    };
    let (git, fetch_error) = match remote.mirror.repository() {
        Some(git) if needs.are_met_by(&git) => (git, None),
        _ => match remote.fetch(&needs.essential) {
            Ok(git) => (git, None),
            Err(error) => match remote.mirror.repository() {
                // Without the failing commit, a stale mirror knows less than the webhooks do.
                Some(git) if needs.failing.is_some() && git.has_all(&needs.failing) => {
                    (git, Some(error.to_string()))
                }
                _ => return Err(error),
            },
        },
    };
    read(&git, fetch_error).or_else(|error: GitError| {
        tracing::warn!(%error, "a mirror could not be read, and is checked for damage");
        read(&remote.mend(&needs.essential)?, None)
    })
}

fn build<E>(
    inputs: &Inputs,
    release_in_mirror: Vec<ReleaseMatch>,
    code: impl FnOnce(&Request<'_>) -> Result<Code, E>,
) -> Result<Snapshot, E> {
    let release = inputs.release(release_in_mirror);
    let deploys = inputs.deploys(release.as_ref());
    let Inputs { incident, service, delivered, .. } = inputs;
    let baseline = &Baseline::find(incident, release.as_ref(), &deploys);
    let request = (inputs.repo.as_ref()).map(|repo| Request {
        repo: &repo.name,
        incident,
        service: service.as_ref(),
        deploys: &deploys,
        baseline,
        delivered,
    });
    Ok(Snapshot {
        format: FORMAT,
        code: request.as_ref().map(code).transpose()?,
        incident: incident.clone(),
        service: service.clone(),
        release,
        deploys,
        other_changes: inputs.other_changes.clone(),
        sources: inputs.sources.clone(),
        earlier_causes: Vec::new(),
        called: inputs.called.clone(),
    })
}

/// What a mirror must hold for a fetch to be needless.
struct Needs {
    failing: Option<CommitSha>,
    /// Worth asking for by SHA if no branch has them.
    essential: Vec<CommitSha>,
    others: Vec<CommitSha>,
    /// A tag or the default branch decides the failing commit, and may have moved.
    reads_refs: bool,
}

impl Needs {
    fn of(inputs: &Inputs) -> Self {
        let release = inputs.release(Vec::new());
        let deploys = inputs.deploys(release.as_ref());
        let baseline = Baseline::find(&inputs.incident, release.as_ref(), &deploys);
        let named: Option<CommitSha> =
            inputs.readings.sha.as_ref().and_then(|sha| sha.parse().ok());
        let good = baseline.good.and_then(|good| good.activation.sha.clone());
        let deployed = deploys.activations.iter().filter_map(|activation| activation.sha.as_ref());
        let called = inputs.called.iter().filter(|it| it.root.is_some()).flat_map(|it| &it.deploys);
        let deployed = deployed.chain(called.filter_map(|it| it.activation.sha.as_ref()));
        let landed =
            inputs.delivered.heads_since(considered_since(inputs.incident.onset, &deploys));
        let failing = baseline.failing.sha.cloned();
        Self {
            reads_refs: failing.is_none() || (release.is_some() && named.is_none()),
            essential: [failing.clone(), named, good].into_iter().flatten().collect(),
            others: deployed.chain(landed).cloned().collect(),
            failing,
        }
    }

    fn are_met_by(&self, git: &Repository) -> bool {
        !self.reads_refs && git.has_all(self.essential.iter().chain(&self.others))
    }
}
