//! A snapshot from a repository alone, with `good..bad` as one deploy.

use changegraph_domain::episode::OnsetKind;
use changegraph_domain::event::ActivationKind;
use changegraph_domain::snapshot::{
    Activation, Aftermath, Deploys, FORMAT, FailureSource, Incident, Service, ServiceBasis,
    Snapshot,
};
use changegraph_domain::{CommitSha, Failure, RepoName, Time};
use changegraph_git::{Repository, Result};
use changegraph_symbols::Engine;
use changegraph_timeline::Baseline;
use chrono::TimeDelta;

use crate::{Delivered, Request, from_mirror};

/// A failure that `bad` has and `good` has not.
pub struct Regression {
    pub repo: RepoName,
    /// The failing code's folder, in a monorepo.
    pub root: Option<String>,
    pub good: CommitSha,
    pub bad: CommitSha,
    pub failure: Failure,
}

/// It reads nothing later than `bad`, and not the clock.
pub fn from_checkout(
    (git, engine): (&Repository, &Engine),
    regression: Regression,
) -> Result<Snapshot> {
    let Regression { repo, root, good, bad, failure } = regression;
    let onset = git.commit(&bad)?.committed_at;
    let activations =
        vec![given("good", good, onset - TimeDelta::minutes(1)), given("bad", bad, onset)];
    let deploys = Deploys { given: true, activations, ..Deploys::default() };
    let name = repo.short_name().to_owned();
    let service = Service { name, basis: ServiceBasis::Mapping, root, other_roots: Vec::new() };
    let incident = Incident {
        title: Some(failure.title())
            .filter(|it| !it.is_empty())
            .or(failure.route.clone())
            .unwrap_or_default(),
        external_id: None,
        url: None,
        project: None,
        environment: None,
        onset,
        onset_kind: OnsetKind::FirstSeen,
        observed_at: onset,
        earlier_episodes: Vec::new(),
        failure,
        failure_source: FailureSource::Occurrence,
    };
    let request = Request {
        repo: &repo,
        incident: &incident,
        service: Some(&service),
        deploys: &deploys,
        keys: &[],
        baseline: &Baseline::find(&incident, None, &deploys),
        delivered: &Delivered::default(),
    };
    let code = Some(from_mirror(&request, (git, engine), None)?.code);
    Ok(Snapshot {
        format: FORMAT,
        incident,
        service: Some(service),
        release: None,
        deploys,
        code,
        other_changes: Vec::new(),
        cut_short: Default::default(),
        sources: Vec::new(),
        earlier_causes: Vec::new(),
        called: Vec::new(),
        config: Vec::new(),
        failing_too: Vec::new(),
        nearby_deploys: Vec::new(),
        aftermath: Aftermath::default(),
    })
}

fn given(name: &str, sha: CommitSha, at: Time) -> Activation {
    let kind = ActivationKind::Promotion;
    Activation { deployment: name.to_owned(), sha: Some(sha), url: None, kind, built_at: at, at }
}
