//! Gives a command its database, starting the private Postgres if no other is configured.

use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result};
use changegraph_app::{App, PoolLimits, Settings};
use changegraph_private_postgres::Cluster;
use secrecy::SecretString;
use tokio::runtime::Handle;
use tokio::sync::Mutex;

use crate::config::Config;

/// The hidden subcommand under which this program supervises the private Postgres.
pub(crate) const WATCHER: &str = "watch-postgres";
/// The hidden subcommand under which it tries out deliveries that may be fatal to read.
pub(crate) const TASTER: &str = "taste-deliveries";
/// Enough for a fetch to end its git. What still computes after that has been handed back.
const THREAD_PATIENCE: Duration = Duration::from_secs(1);

/// A database that is opened by the first call that needs it.
pub(crate) struct OnDemand {
    runtime: Handle,
    opened: Mutex<Option<(App, Option<Cluster>)>>,
}

impl OnDemand {
    pub(crate) fn new(runtime: Handle) -> Self {
        Self { runtime, opened: Mutex::default() }
    }

    /// Blocks. After a failure the next call tries again.
    pub(crate) fn app(&self, config: &Config) -> Result<App> {
        let mut opened = self.opened.blocking_lock();
        if let Some((app, _)) = &*opened {
            return Ok(app.clone());
        }
        let (cluster, settings) = prepare(config)?;
        let app = self.runtime.block_on(open(settings, cluster.as_ref()))?;
        *opened = Some((app.clone(), cluster));
        Ok(app)
    }

    pub(crate) fn close(&self) {
        let opened = self.opened.blocking_lock().take();
        if let Some((app, _cluster)) = opened {
            self.runtime.block_on(app.close());
        }
    }
}

pub(crate) fn with_app(
    config: &Config,
    command: impl AsyncFnOnce(&App) -> Result<()>,
) -> Result<()> {
    run(prepare(config)?, command)
}

/// As [`with_app`], but gives up on a database that hangs, since nobody is there to interrupt it.
pub(crate) fn with_unattended_app(
    config: &Config,
    command: impl AsyncFnOnce(&App) -> Result<()>,
) -> Result<()> {
    let timeout = config.database_timeout()?;
    let (cluster, mut settings) = prepare(config)?;
    settings.pool.timeout = Some(timeout);
    run((cluster, settings), command)
}

/// The cluster is dropped last: if nothing else uses the private Postgres, it has stopped on return.
fn run(
    (cluster, settings): (Option<Cluster>, Settings),
    command: impl AsyncFnOnce(&App) -> Result<()>,
) -> Result<()> {
    let runtime = tokio::runtime::Runtime::new()?;
    let result = runtime.block_on(async {
        let app = open(settings, cluster.as_ref()).await?;
        let result = command(&app).await;
        app.close().await;
        result
    });
    runtime.shutdown_timeout(THREAD_PATIENCE);
    result
}

fn prepare(config: &Config) -> Result<(Option<Cluster>, Settings)> {
    let data_dir = config.data_dir()?;
    let (key, soak_minutes) = (config.key(&data_dir)?, config.soak_minutes()?);
    let reconcile_every = config.reconcile_every()?;
    let retention = config.retention()?;
    let (public_url, notify_delay) = (config.public_url()?, config.notify_delay()?);
    let pool = PoolLimits { connections: config.database_connections()?, timeout: None };
    let max_mirror_mib = config.max_mirror_mib()?;
    let (cluster, database_url) = database(config, &data_dir)?;
    let settings = Settings {
        database_url,
        pool,
        key,
        model: config.model(),
        mirrors_dir: data_dir.join("mirrors"),
        max_mirror_mib,
        soak_minutes,
        reconcile_every,
        public_url,
        notify_delay,
        retention,
        taster: (std::env::current_exe()?, TASTER),
    };
    Ok((cluster, settings))
}

fn database(config: &Config, data_dir: &Path) -> Result<(Option<Cluster>, SecretString)> {
    if let Some(url) = config.database_url()? {
        return Ok((None, url));
    }
    let cluster = start_private_postgres(config, data_dir)?;
    let url = cluster.url().into();
    Ok((Some(cluster), url))
}

/// Gives a command the database's URL, with nothing migrated and no key made.
pub(crate) fn with_database<T>(
    config: &Config,
    command: impl AsyncFnOnce(&SecretString) -> changegraph_app::Result<T>,
) -> Result<T> {
    let (_cluster, url) = database(config, &config.data_dir()?)?;
    Ok(tokio::runtime::Runtime::new()?.block_on(command(&url))?)
}

async fn open(settings: Settings, cluster: Option<&Cluster>) -> Result<App> {
    match App::open(settings).await {
        Err(error) if error.is_unavailable() && cluster.is_none() => {
            Err(error).context("check DATABASE_URL, or unset it to use the private Postgres")
        }
        opened => Ok(opened?),
    }
}

fn start_private_postgres(config: &Config, data_dir: &Path) -> Result<Cluster> {
    let settings = changegraph_private_postgres::Settings {
        data_dir: data_dir.to_owned(),
        bin_dir: config.postgres_bin_dir(),
        download_dir: config.cache_dir().unwrap_or_else(|| data_dir.join("cache")),
        watcher: vec![std::env::current_exe()?.into(), WATCHER.into()],
    };
    let cluster = Cluster::start(&settings).context("could not start the private Postgres")?;
    Ok(cluster.kept_running(settings))
}
