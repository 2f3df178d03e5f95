//! Times the operator's commands, beside a running server.

use std::time::{Duration, Instant};

use anyhow::Result;

use crate::service::{Postgres, Server, Tenant, text};

/// How many times as long a command may take on ten times the history.
const SAME_JOB: f64 = 2.0;
const TENFOLD_JOB: f64 = 12.0;

pub(crate) struct Timed {
    pub(crate) name: &'static str,
    pub(crate) allowed_growth: f64,
    pub(crate) time: Duration,
}

/// The last of them removes the tenant, which must be `acme`.
pub(crate) async fn time_all(
    postgres: &Postgres,
    server: &Server,
    tenant: &Tenant,
) -> Result<Vec<Timed>> {
    let incident = text(&tenant.get("incidents").await?["items"][0], "id")?;
    let backup = postgres.dir.join("backup.gz").display().to_string();
    let (restored, own) = (postgres.install("restored").await?, &server.install);
    let acme = ["--tenant", "acme"];
    let of_incident = ["--tenant", "acme", "--incident", &incident];
    let commands: [(_, _, &[&str], _); 15] = [
        (own, "tenant list", &[], SAME_JOB),
        (own, "token add", &acme, SAME_JOB),
        (own, "connection list", &acme, SAME_JOB),
        (own, "repo list", &acme, SAME_JOB),
        (own, "service list", &acme, SAME_JOB),
        (own, "dead-letter list", &acme, SAME_JOB),
        (own, "notify list", &acme, SAME_JOB),
        (own, "cause add --none", &of_incident, SAME_JOB),
        (own, "cause list", &acme, SAME_JOB),
        (own, "doctor", &[], SAME_JOB),
        (own, "backup", &[&backup], TENFOLD_JOB),
        (&restored, "restore", &[&backup], TENFOLD_JOB),
        (own, "service add --name all --repo acme/shop", &acme, TENFOLD_JOB),
        (own, "service remove --name all", &acme, TENFOLD_JOB),
        (own, "tenant remove acme", &[], TENFOLD_JOB),
    ];
    let mut timed = Vec::new();
    for (install, name, more, allowed_growth) in commands {
        let began = Instant::now();
        install.run(name, more)?;
        timed.push(Timed { name, allowed_growth, time: began.elapsed() });
    }
    Ok(timed)
}
