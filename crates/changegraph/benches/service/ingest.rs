//! How fast deliveries are acknowledged and applied, beside pgbench on the same Postgres.

use std::fs;
use std::process::Command;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use changegraph_domain::Time;
use changegraph_fixtures::Delivery;
use chrono::{TimeDelta, Utc};

use crate::http::CLIENTS;
use crate::payloads::{self, made_up_sha, padded};
use crate::repository::{Commit, Place};
use crate::service::{Postgres, execute};
use crate::table::Table;
use crate::table::Target::{AtLeast, AtMost};
use crate::wrk;

const ROUNDS: usize = 3;
const ISSUES: usize = 10;

struct Floor {
    table: &'static str,
    insert: &'static str,
}

/// An inbox with a claim to each row, as Postgres stores it by default.
const PLAIN: Floor = Floor {
    table: "CREATE TABLE inbox (id bigserial PRIMARY KEY, claim text UNIQUE, body bytea)",
    insert: "INSERT INTO inbox (claim, body) VALUES (gen_random_uuid(), BODY);",
};
/// The least that stores the body: no claim, and the faster compression, which we use too.
const TUNED: Floor = Floor {
    table: "CREATE TABLE inbox (id bigserial PRIMARY KEY, body bytea);
        DO $$ BEGIN ALTER TABLE inbox ALTER body SET COMPRESSION lz4;
        EXCEPTION WHEN feature_not_supported THEN END $$",
    insert: "INSERT INTO inbox (body) VALUES (BODY);",
};

/// pgbench's runs, and then one of ours.
struct Round {
    floor: f64,
    tuned_floor: f64,
    acknowledged: f64,
    p99: f64,
    applied: f64,
    megabytes: f64,
}

pub(crate) async fn run(postgres: &Postgres, count: usize, table: &mut Table) -> Result<()> {
    let mut rounds = Vec::new();
    for _ in 0..ROUNDS {
        rounds.push(round(postgres, count).await?);
    }
    let sorted = |figure: fn(&Round) -> f64| {
        let mut figures: Vec<_> = rounds.iter().map(figure).collect();
        figures.sort_by(f64::total_cmp);
        figures
    };
    let median = |figure| sorted(figure)[ROUNDS / 2];
    let worst = |figure| sorted(figure)[ROUNDS - 1];
    table.note("The floor: pgbench's rows per second", median(|it| it.floor).round());
    table.note("Deliveries acknowledged per second", median(|it| it.acknowledged).round());
    table.judge(
        "…as a multiple of the floor",
        median(|it| it.acknowledged / it.floor),
        AtLeast(1.0),
    );
    let tuned = median(|it| it.acknowledged / it.tuned_floor);
    table.note("…as a multiple of pgbench on a tuned table", format!("{tuned:.2}"));
    table.judge("…99th percentile, ms", worst(|it| it.p99), AtMost(50.0));
    table.judge("Deliveries applied per second", median(|it| it.applied), AtLeast(1000.0));
    table.judge("The server's peak memory, MB", worst(|it| it.megabytes), AtMost(150.0));
    Ok(())
}

async fn round(postgres: &Postgres, count: usize) -> Result<Round> {
    let start = Utc::now() - TimeDelta::seconds(count as i64);
    let body = mixed(0, start).body;
    let tuned_floor = floor(postgres, &TUNED, &body, count).await?;
    let floor = floor(postgres, &PLAIN, &body, count).await?;

    let server = postgres.serve("ingest").await?;
    let tenant = server.add_tenant("acme")?;
    let requests = (0..count).map(|number| tenant.signed(&mixed(number, start)));
    let wrk::Report { answered, seconds, p99, .. } =
        wrk::send(&tenant.address, requests, &postgres.dir)?;
    let sent = Instant::now();
    ensure!(tenant.settle().await? == count as u64, "not every delivery was claimed once");
    let applied = count as f64 / (seconds + sent.elapsed().as_secs_f64());
    let (acknowledged, megabytes) = (answered / seconds, server.peak_megabytes()?);
    Ok(Round { floor, tuned_floor, acknowledged, p99, applied, megabytes })
}

/// In turn: a push of three commits, its merge, its deploy, and an error of one of a few issues.
fn mixed(number: usize, start: Time) -> Delivery {
    let (cycle, at) = (number / 4, start + TimeDelta::seconds(number as i64));
    let sha = |commit: usize| made_up_sha(&commit.to_string());
    let commit = |index| Commit { sha: sha(index), at, edited: Place::of_commit(index) };
    let commits @ [.., head] = &[1, 2, 3].map(|offset| commit(cycle * 3 + offset));
    padded(match number % 4 {
        0 => payloads::push(&sha(cycle * 3), commits),
        1 => payloads::merge(cycle + 1, commits),
        2 => payloads::deploy("promoted", &head.sha, at),
        _ => payloads::crash(cycle % ISSUES, &head.sha, head.edited, at),
    })
}

/// pgbench's rows per second. The body is a constant of a prepared statement, so pgbench is spared even sending it.
async fn floor(postgres: &Postgres, floor: &Floor, body: &[u8], count: usize) -> Result<f64> {
    let url = postgres.database("floor").await?;
    execute(&url, floor.table).await?;
    let script = postgres.dir.join("floor.sql");
    fs::write(&script, floor.insert.replace("BODY", &format!("'\\x{}'", hex::encode(body))))?;

    let output = Command::new("pgbench")
        .args(["--no-vacuum", "--protocol=prepared", "--jobs=2"])
        .args([format!("--client={CLIENTS}"), format!("--transactions={}", count / CLIENTS)])
        .arg("--file")
        .args([script.as_os_str(), url.as_ref()])
        .output()
        .context("could not run pgbench. It comes with Postgres, and must be on PATH")?;
    ensure!(output.status.success(), "pgbench: {}", String::from_utf8_lossy(&output.stderr));
    let report = String::from_utf8(output.stdout)?;
    let rate = report.lines().find_map(|line| line.strip_prefix("tps = ")?.split(' ').next());
    Ok(rate.context("pgbench gave no rate")?.parse()?)
}
