//! Sends prepared requests with wrk, so that the figures do not rest on a client of our own.

use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use serde::Deserialize;

use crate::http::{CLIENTS, Request};

/// The requests that are under way when the last is sent are not counted.
#[derive(Deserialize)]
pub(crate) struct Report {
    pub(crate) answered: f64,
    failed: u64,
    pub(crate) seconds: f64,
    /// In milliseconds.
    pub(crate) p99: f64,
}

/// Sends each once, from [`CLIENTS`] connections. Its files go in `dir`.
pub(crate) fn send(
    address: &str,
    requests: impl Iterator<Item = Request>,
    dir: &Path,
) -> Result<Report> {
    let (script, list) = (dir.join("wrk.lua"), dir.join("requests"));
    fs::write(&script, include_str!("wrk.lua"))?;
    let mut file = BufWriter::new(File::create(&list)?);
    for Request(bytes) in requests {
        writeln!(file, "{}", bytes.len())?;
        file.write_all(&bytes)?;
    }
    // Or writing it back would compete with the commits that are measured.
    file.into_inner()?.sync_all()?;

    let output = Command::new("wrk")
        .args(["--threads=1", &format!("--connections={CLIENTS}"), "--duration=1m", "--script"])
        .args([script.as_os_str(), format!("http://{address}").as_ref(), "--".as_ref()])
        .arg(&list)
        .output()
        .context("could not run wrk. It must be on PATH")?;
    ensure!(output.status.success(), "wrk: {}", String::from_utf8_lossy(&output.stderr));
    let printed = String::from_utf8(output.stdout)?;
    let report: Report = serde_json::from_str(printed.lines().last().unwrap_or_default())?;
    ensure!(report.failed == 0, "{printed}");
    Ok(report)
}
