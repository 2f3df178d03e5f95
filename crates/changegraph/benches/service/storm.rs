//! Many different errors after one large deploy of a real repository, against `git blame`.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use changegraph_domain::Time;
use changegraph_domain::paths::is_docs_or_tests;
use changegraph_fixtures::Delivery;
use changegraph_symbols::is_source_file;
use chrono::TimeDelta;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use sqlx::{Connection, PgConnection};

use crate::http::{self, Client, Request};
use crate::payloads;
use crate::service::{Postgres, Tenant};
use crate::table::Table;
use crate::table::Target::{AtLeast, AtMost};

const COMMITS: usize = 200;
const ERRORS: usize = 100;
const FRAMES: usize = 10;
const WORDS: [&str; 12] = [
    "cache", "field", "form", "import", "invalid", "lookup", "missing", "module", "query",
    "session", "template", "value",
];

/// The last [`COMMITS`] of a clone, as one deploy.
struct Deploy {
    dir: PathBuf,
    good: String,
    bad: String,
    /// The product's source files, each with its number of lines.
    files: Vec<(String, usize)>,
}

struct Measured {
    preparing: f64,
    ranking: f64,
    megabytes: f64,
    kilobytes: f64,
    needless_rankings: f64,
}

pub(crate) async fn run(postgres: &Postgres, clone: &Path, table: &mut Table) -> Result<()> {
    let deploy = Deploy::of(clone)?;
    let began = Instant::now();
    for (path, line) in (0..ERRORS).flat_map(|error| deploy.frames(error)) {
        let (range, lines) =
            (format!("{}..{}", deploy.good, deploy.bad), format!("-L{line},{line}"));
        deploy.git(&["blame", &lines, &range, "--", path])?;
    }
    let blame = began.elapsed().as_secs_f64();
    let seconds = |time: f64| format!("{time:.1}");

    let storm = measure(postgres, &deploy, ERRORS).await?;
    table.note(&format!("{}: `git blame -L` of 1,000 frames, s", clone.display()), seconds(blame));
    table.note("…its deploy of 200 commits, until nothing is pending, s", seconds(storm.preparing));
    table.note("…then 100 errors with those frames, s", seconds(storm.ranking));
    table.judge("…times the speed of blame", blame / storm.ranking, AtLeast(2.0));
    table.judge("…rankings after a staging deploy", storm.needless_rankings, AtMost(0.0));
    let large = measure(postgres, &deploy, 10 * ERRORS).await?;
    table.judge("…1,000 errors, times as long", large.ranking / storm.ranking, AtMost(10.0));
    let further = (large.kilobytes - storm.kilobytes) / (9 * ERRORS) as f64;
    table.judge("…stored for each further ranking, kB", further, AtMost(15.0));
    table.judge("…the server's peak memory, MB", large.megabytes, AtMost(400.0));
    Ok(())
}

async fn measure(postgres: &Postgres, deploy: &Deploy, errors: usize) -> Result<Measured> {
    let server = postgres.serve("storm").await?;
    let tenant = server.add_tenant("acme")?;
    server.add_service(&tenant, &format!("file://{}", deploy.dir.display()))?;
    let live_at = deploy.live_at(&deploy.bad)?;
    send(&tenant, payloads::go_live(&deploy.good, deploy.live_at(&deploy.good)?)).await?;
    let preparing = send(&tenant, payloads::go_live(&deploy.bad, live_at)).await?;
    let ranking = send(&tenant, (0..errors).map(|error| deploy.error(error, live_at))).await?;

    let mut database = PgConnection::connect(&server.install.database_url).await?;
    let stored = "SELECT (pg_total_relation_size('changegraph.analyses')
        + pg_total_relation_size('changegraph.analysis_bases'))::float8";
    let stored: f64 = sqlx::query_scalar(stored).fetch_one(&mut database).await?;
    let ranked = rankings(&tenant).await?;
    ensure!(ranked >= errors as f64, "only {ranked} of {errors} errors were ranked");
    let staged = deploy.git(&["rev-parse", "HEAD~1"])?;
    send(
        &tenant,
        [payloads::deploy_to("staging", "succeeded", &staged, live_at + TimeDelta::hours(1))],
    )
    .await?;
    Ok(Measured {
        preparing,
        ranking,
        megabytes: server.peak_megabytes()?,
        kilobytes: stored / 1000.0,
        needless_rankings: rankings(&tenant).await? - ranked,
    })
}

/// Returns the seconds until nothing is pending.
async fn send(tenant: &Tenant, deliveries: impl IntoIterator<Item = Delivery>) -> Result<f64> {
    let requests = Vec::from_iter(deliveries.into_iter().map(|it| tenant.signed(&it)));
    let began = Instant::now();
    http::deliver(&tenant.address, requests.into_iter()).await?;
    tenant.settle().await?;
    Ok(began.elapsed().as_secs_f64())
}

async fn rankings(tenant: &Tenant) -> Result<f64> {
    let request = Request::new("GET", "/metrics", &[], b"");
    let metrics = Client::connect(&tenant.address).await?.send(&request, "200").await?;
    let counter = r#"changegraph_job_runs_total{kind="rank_incident",outcome="done"} "#;
    let metrics = String::from_utf8(metrics)?;
    Ok(metrics
        .lines()
        .find_map(|it| it.strip_prefix(counter))
        .context("no such metric")?
        .parse()?)
}

impl Deploy {
    fn of(clone: &Path) -> Result<Self> {
        let (dir, good, bad, files) =
            (clone.canonicalize()?, String::new(), String::new(), Vec::new());
        let mut deploy = Self { dir, good, bad, files };
        deploy.good = deploy.git(&["rev-parse", &format!("HEAD~{COMMITS}")])?;
        deploy.bad = deploy.git(&["rev-parse", "HEAD"])?;
        let counts = deploy.git(&["grep", "--count", "-I", "", "HEAD"])?;
        let files = counts.lines().filter_map(|line| {
            let (path, lines) = line.strip_prefix("HEAD:")?.rsplit_once(':')?;
            Some((path.to_owned(), lines.parse().ok()?))
        });
        deploy.files = files
            .filter(|(path, _)| is_source_file(path) && !is_docs_or_tests(path, None))
            .collect();
        ensure!(!deploy.files.is_empty(), "{} has no source files", clone.display());
        Ok(deploy)
    }

    fn live_at(&self, sha: &str) -> Result<Time> {
        let committed_at: Time = self.git(&["log", "-1", "--format=%cI", sha])?.parse()?;
        Ok(committed_at + TimeDelta::minutes(10))
    }

    fn frames(&self, error: usize) -> impl Iterator<Item = (&str, usize)> {
        (0..FRAMES).map(move |depth| {
            let (path, lines) = &self.files[random(("file", error, depth), self.files.len())];
            (path.as_str(), 1 + random(("line", error, depth), *lines))
        })
    }

    fn error(&self, error: usize, live_at: Time) -> Delivery {
        let frame = |(path, line)| -> Value {
            json!({ "filename": format!("/app/{path}"), "lineno": line, "in_app": true })
        };
        let words = [0, 1, 2].map(|at| WORDS[random(("word", error, at), WORDS.len())]);
        let message = format!("{} failed for {error}", words.join(" "));
        let at = live_at + TimeDelta::minutes(2) + TimeDelta::milliseconds(50 * error as i64);
        payloads::error(
            error + 1,
            &self.bad,
            (&message, self.frames(error).map(frame).collect()),
            at,
        )
    }

    fn git(&self, args: &[&str]) -> Result<String> {
        let output = Command::new("git").current_dir(&self.dir).args(args).output()?;
        ensure!(
            output.status.success(),
            "git {args:?}: {}",
            String::from_utf8_lossy(&output.stderr)
        );
        Ok(String::from_utf8_lossy(&output.stdout).trim_end().to_owned())
    }
}

/// Below `bound`, and the same in every run.
fn random(seed: (&str, usize, usize), bound: usize) -> usize {
    let digest = Sha256::digest(format!("{seed:?}"));
    u32::from_le_bytes([digest[0], digest[1], digest[2], digest[3]]) as usize % bound
}
