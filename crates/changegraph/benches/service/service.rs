//! The Postgres, the server and the tenants that are measured.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use changegraph_domain::Provider;
use changegraph_fixtures::Delivery;
use changegraph_private_postgres::{Cluster, Settings};
use changegraph_sources::github::GITHUB;
use changegraph_sources::sentry::SENTRY;
use changegraph_sources::vercel::VERCEL;
use serde_json::Value;
use sqlx::{AssertSqlSafe, Connection, PgConnection};
use tokio::time::sleep;
use uuid::Uuid;

use crate::http::{Client, Request};

const BINARY: &str = env!("CARGO_BIN_EXE_changegraph");
pub(crate) const SECRET: &str = "the-benchmarks-secret";
const PATIENCE: Duration = Duration::from_secs(1200);

/// A private Postgres, as `serve` would start it: fsync is on.
pub(crate) struct Postgres {
    cluster: Cluster,
    pub(crate) dir: PathBuf,
}

/// A data folder and a database, on which commands run.
pub(crate) struct Install {
    data_dir: PathBuf,
    pub(crate) database_url: String,
}

/// One `serve` process, on a database of its own.
pub(crate) struct Server {
    child: Child,
    pub(crate) install: Install,
    address: String,
}

#[derive(Clone)]
pub(crate) struct Tenant {
    pub(crate) address: String,
    slug: String,
    token: String,
    webhook_paths: BTreeMap<Provider, String>,
}

impl Postgres {
    pub(crate) fn start(dir: &Path) -> Result<Self> {
        let cluster = Cluster::start(&Settings {
            data_dir: dir.to_owned(),
            bin_dir: std::env::var_os("CHANGEGRAPH_POSTGRES_BIN").map(Into::into),
            download_dir: Path::new(env!("CARGO_TARGET_TMPDIR")).join("cache"),
            watcher: vec![BINARY.into(), "watch-postgres".into()],
        })?;
        Ok(Self { cluster, dir: dir.to_owned() })
    }

    /// Returns the URL of an empty database. It ends with a checkpoint, so that no run pays for the last.
    pub(crate) async fn database(&self, name: &str) -> Result<String> {
        let url = self.cluster.url();
        execute(&url, &format!("DROP DATABASE IF EXISTS {name}")).await?;
        execute(&url, &format!("CREATE DATABASE {name}")).await?;
        execute(&url, "CHECKPOINT").await?;
        Ok(format!("{url}&dbname={name}"))
    }

    pub(crate) async fn install(&self, name: &str) -> Result<Install> {
        let database_url = self.database(name).await?;
        let data_dir = self.dir.join(format!("{name}-{}", Uuid::new_v4().simple()));
        Ok(Install { data_dir, database_url })
    }

    pub(crate) async fn serve(&self, name: &str) -> Result<Server> {
        let install = self.install(name).await?;
        let log = File::create(install.data_dir.with_extension("log"))?;
        let child = install.command("serve --listen 127.0.0.1:0").stderr(log).spawn()?;
        let mut server = Server { child, install, address: String::new() };
        let mut line = String::new();
        BufReader::new(server.child.stdout.take().context("no output")?).read_line(&mut line)?;
        let announcement = serde_json::from_str(&line).context("the server did not start")?;
        server.address = text(&announcement, "url")?.replace("http://", "");
        Ok(server)
    }
}

impl Server {
    /// With a token, and connections to GitHub, Sentry and Vercel.
    pub(crate) fn add_tenant(&self, slug: &str) -> Result<Tenant> {
        self.install.run(&format!("tenant add {slug}"), &[])?;
        let token = text(&self.install.run(&format!("token add --tenant {slug}"), &[])?, "token")?;
        let mut webhook_paths = BTreeMap::new();
        for provider in [GITHUB, SENTRY, VERCEL] {
            let add = format!("connection add --tenant {slug} --secret-stdin --provider");
            let added = self.install.run(&add, &[provider.as_ref()])?;
            webhook_paths.insert(provider, text(&added, "webhook_path")?);
        }
        Ok(Tenant { address: self.address.clone(), slug: slug.to_owned(), token, webhook_paths })
    }

    pub(crate) fn add_service(&self, tenant: &Tenant, repo_url: &str) -> Result<()> {
        let slug = &tenant.slug;
        self.install
            .run(&format!("repo add --tenant {slug} --name acme/shop --url"), &[repo_url])?;
        let service = "--name web --repo acme/shop --sentry-project 10 --vercel-project prj_web";
        self.install.run(&format!("service add --tenant {slug} {service}"), &[]).map(drop)
    }

    /// The most that it has had resident.
    pub(crate) fn peak_megabytes(&self) -> Result<f64> {
        let status = fs::read_to_string(format!("/proc/{}/status", self.child.id()))?;
        let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.strip_suffix("kB"));
        Ok(peak.context("no VmHWM")?.trim().parse::<f64>()? * 1024.0 / 1e6)
    }
}

impl Install {
    /// Its input is [`SECRET`].
    pub(crate) fn run(&self, words: &str, more: &[&str]) -> Result<Value> {
        let mut command = self.command(words);
        let mut child = command.args(more).stdin(Stdio::piped()).spawn()?;
        // Most commands do not read it.
        let _ = child.stdin.take().context("no input")?.write_all(SECRET.as_bytes());
        let output = child.wait_with_output()?;
        ensure!(
            output.status.success(),
            "`changegraph {words}` failed: {}",
            String::from_utf8_lossy(&output.stdout)
        );
        Ok(serde_json::from_slice(&output.stdout)?)
    }

    fn command(&self, words: &str) -> Command {
        let mut command = Command::new(BINARY);
        command.arg("--json").args(words.split(' ')).stdout(Stdio::piped());
        command.env("CHANGEGRAPH_DATA_DIR", &self.data_dir).env("DATABASE_URL", &self.database_url);
        command
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

impl Tenant {
    pub(crate) fn signed(&self, Delivery { provider, event, id, body }: &Delivery) -> Request {
        let headers = changegraph_sources::sign(*provider, &SECRET.into(), event, id, body);
        Request::new("POST", &self.webhook_paths[provider], &headers, body)
    }

    pub(crate) fn connection(&self, provider: Provider) -> &str {
        self.webhook_paths[&provider].trim_start_matches("/webhooks/")
    }

    /// `route` is below `/api/v1/`.
    pub(crate) fn reading(&self, route: &str) -> Request {
        self.request("GET", &format!("/api/v1/{route}"), b"")
    }

    /// With its token, and the headers that MCP requires.
    pub(crate) fn request(&self, method: &str, path: &str, body: &[u8]) -> Request {
        let headers = [
            ("authorization", format!("Bearer {}", self.token)),
            ("accept", "application/json, text/event-stream".to_owned()),
            ("content-type", "application/json".to_owned()),
        ];
        Request::new(method, path, &headers, body)
    }

    pub(crate) async fn get(&self, route: &str) -> Result<Value> {
        let mut client = Client::connect(&self.address).await?;
        Ok(serde_json::from_slice(&client.send(&self.reading(route), "200").await?)?)
    }

    /// Reads a route again after each `pause`, until `find` finds something in it.
    pub(crate) async fn wait_for<T>(
        &self,
        route: &str,
        pause: Duration,
        find: impl Fn(Value) -> Option<T>,
    ) -> Result<T> {
        let began = Instant::now();
        loop {
            if let Some(found) = find(self.get(route).await?) {
                return Ok(found);
            }
            ensure!(began.elapsed() < PATIENCE, "gave up waiting on /api/v1/{route}");
            sleep(pause).await;
        }
    }

    /// Waits until all is applied and ranked, and returns how many deliveries there have been.
    pub(crate) async fn settle(&self) -> Result<u64> {
        let is_settled = |status: Value| (status["pending"] == 0).then_some(status);
        let status = self.wait_for("status", Duration::from_millis(100), is_settled).await?;
        ensure!(status["dead_letters"] == 0, "{}", self.get("dead-letters?limit=1").await?);
        status["deliveries"].as_u64().context("the status has no count")
    }
}

pub(crate) async fn execute(url: &str, statements: &str) -> Result<()> {
    let mut connection = PgConnection::connect(url).await?;
    sqlx::raw_sql(AssertSqlSafe(statements)).execute(&mut connection).await?;
    Ok(connection.close().await?)
}

pub(crate) fn text(object: &Value, key: &str) -> Result<String> {
    Ok(object[key].as_str().with_context(|| format!("no {key} in {object}"))?.to_owned())
}
