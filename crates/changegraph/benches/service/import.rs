//! How long an import from the vendors' APIs takes, as their history grows. Stand-ins play them.

use std::time::Instant;

use anyhow::{Result, ensure};
use changegraph_domain::Time;
use changegraph_sources::github::GITHUB;
use changegraph_sources::sentry::SENTRY;
use changegraph_sources::vercel::VERCEL;
use changegraph_stand_ins::{StandIn, github, sentry, vercel};
use chrono::{SubsecRound, TimeDelta, Utc};
use serde_json::Value;

use crate::payloads::{self, made_up_sha};
use crate::repository::{Commit, Place};
use crate::service::{Postgres, SECRET};
use crate::table::Table;
use crate::table::Target::AtMost;

const USUAL_PULL_REQUESTS: usize = 200;
const PULL_REQUESTS_PER_ISSUE: usize = 10;
const HISTORY: TimeDelta = TimeDelta::days(10);

pub(crate) async fn run(postgres: &Postgres, table: &mut Table) -> Result<()> {
    let usual = seconds_to_import(postgres, USUAL_PULL_REQUESTS).await?;
    let tenfold = seconds_to_import(postgres, USUAL_PULL_REQUESTS * 10).await?;
    table.note(&format!("Importing {USUAL_PULL_REQUESTS} pull requests, s"), format!("{usual:.1}"));
    table.judge("…and ten times as many takes this multiple", tenfold / usual, AtMost(12.0));
    Ok(())
}

/// Each pull request has one commit and one deploy. The time ends when all incidents are ranked.
async fn seconds_to_import(postgres: &Postgres, pull_requests: usize) -> Result<f64> {
    let start = Utc::now().trunc_subsecs(0) - HISTORY;
    let commit = |number: usize| Commit {
        sha: made_up_sha(&number.to_string()),
        at: start + HISTORY / (pull_requests as i32 + 1) * number as i32,
        edited: Place::of_commit(number),
    };
    let commits = Vec::from_iter((0..=pull_requests).map(commit));
    let onsets = commits.iter().step_by(PULL_REQUESTS_PER_ISSUE).map(|commit| commit.at);
    let (forge, platform, monitor) = (forge(&commits)?, platform(&commits), monitor(onsets));

    let server = postgres.serve("import").await?;
    let tenant = server.add_tenant("acme")?;
    let began = Instant::now();
    for (provider, url, account) in [
        (VERCEL, platform.url(), &["--team", vercel::TEAM][..]),
        (SENTRY, monitor.url(), &["--organization", sentry::ORGANIZATION]),
        (GITHUB, forge.url(), &[]),
    ] {
        let more = [&[tenant.connection(provider), "--api-url", url], account].concat();
        server.install.run("connection set-api --tenant acme --api-token-stdin", &more)?;
    }
    tenant.settle().await?;
    let took = began.elapsed().as_secs_f64();
    let changes = tenant.get("changes?limit=10000").await?["items"].as_array().map(Vec::len);
    ensure!(changes >= Some(pull_requests), "{changes:?} changes were imported");
    Ok(took)
}

fn forge(commits: &[Commit]) -> Result<StandIn<github::GitHub>> {
    let mut repo = github::Repository::new(7, "acme/shop");
    repo.commits.extend(commits.iter().map(|commit| github::Commit {
        sha: commit.sha.clone(),
        message: commit.title(),
        at: commit.at,
        files: vec![commit.edited.path()],
    }));
    for (number, pair) in (1..).zip(commits.windows(2)) {
        repo.activity.push((pair[0].sha.clone(), pair[1].sha.clone(), pair[1].at));
        let merge: Value = serde_json::from_slice(&payloads::merge(number, &pair[1..]).body)?;
        repo.pull_requests.push(merge["pull_request"].clone());
    }
    let forge = StandIn::<github::GitHub>::start();
    forge.state().token = Some(SECRET.to_owned());
    forge.state().repositories.push(repo);
    Ok(forge)
}

fn platform(commits: &[Commit]) -> StandIn<vercel::Vercel> {
    let project = vercel::Project {
        id: "prj_web".to_owned(),
        name: "web".to_owned(),
        repo: Some(("acme/shop".to_owned(), 7)),
        ..vercel::Project::default()
    };
    let deployments = commits.iter().map(|commit| vercel::Deployment {
        id: format!("dpl_{}", commit.sha),
        project: project.id.clone(),
        sha: Some(commit.sha.clone()),
        is_preview: false,
        created: commit.at,
        ready: Some(commit.at),
        promoted: Some(commit.at),
    });
    let platform = StandIn::<vercel::Vercel>::start();
    platform.state().token = Some(SECRET.to_owned());
    platform.state().deployments.extend(deployments);
    platform.state().projects.push(project);
    platform
}

fn monitor(onsets: impl Iterator<Item = Time>) -> StandIn<sentry::Sentry> {
    let issues = (1..).zip(onsets).map(|(id, at)| sentry::Issue {
        id,
        project: 10,
        title: format!("Export {id} timed out"),
        events: vec![sentry::Event { id: format!("{id:032x}"), at, ..sentry::Event::default() }],
        ..sentry::Issue::default()
    });
    let monitor = StandIn::<sentry::Sentry>::start();
    monitor.state().token = Some(SECRET.to_owned());
    monitor.state().projects.push((10, "web".to_owned()));
    monitor.state().issues.extend(issues);
    monitor
}
