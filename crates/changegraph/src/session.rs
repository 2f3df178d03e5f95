//! Gives a command its database, starting the private Postgres if no other is configured.

use std::time::Duration;

use anyhow::{Context, Result};
use changegraph_app::{App, Error, Settings, Setup, StoreError, has_foreign_tables};
use changegraph_private_postgres::Cluster;
use secrecy::{ExposeSecret, SecretString};
use tokio::runtime::Runtime;

use crate::config::Config;
use crate::progress;

/// The hidden subcommand under which this program supervises the private Postgres.
pub(crate) const WATCHER: &str = "watch-postgres";
const CHECK_THE_URL: &str = "check DATABASE_URL, or unset it to use the private Postgres";
/// Enough for a fetch to end its git. What still computes after that has been handed back.
const THREAD_PATIENCE: Duration = Duration::from_secs(1);

/// The private Postgres stops when this is dropped, unless another process uses it.
pub(crate) struct Database {
    pub(crate) url: SecretString,
    cluster: Option<Cluster>,
}

impl Database {
    /// It migrates nothing and makes no key. With [`Setup::Never`], it makes no folder or cluster.
    pub(crate) fn find(config: &Config, setup: Setup) -> Result<Self> {
        Self::at(config.database_url()?, config, setup)
    }

    /// With no `url`, the private Postgres.
    fn at(url: Option<SecretString>, config: &Config, setup: Setup) -> Result<Self> {
        let data_dir =
            if setup == Setup::Never { config.data_dir_path() } else { config.data_dir() }?;
        if let Some(url) = url {
            return Ok(Self { url, cluster: None });
        }
        if setup == Setup::Never && !Cluster::exists(&data_dir)? {
            return Err(Error::from(StoreError::NotInstalled).into());
        }
        let settings = changegraph_private_postgres::Settings {
            bin_dir: config.postgres_bin_dir(),
            download_dir: config.cache_dir().unwrap_or_else(|| data_dir.join("cache")),
            data_dir,
            watcher: vec![std::env::current_exe()?.into(), WATCHER.into()],
        };
        let cluster = Cluster::start(&settings).context("could not start the private Postgres")?;
        let cluster = cluster.kept_running(settings);
        Ok(Self { url: cluster.url().into(), cluster: Some(cluster) })
    }

    /// The private Postgres if `DATABASE_URL` is another application's.
    pub(crate) fn for_demo(config: &Config) -> Result<Self> {
        let is_foreign = |url: &SecretString| {
            Runtime::new()?.block_on(has_foreign_tables(url.expose_secret())).context(CHECK_THE_URL)
        };
        let url = match config.database_url() {
            Ok(None) => None,
            Ok(Some(url)) if !is_foreign(&url)? => Some(url),
            // It has such tables, or is no Postgres at all.
            _ => {
                eprintln!(
                    "DATABASE_URL names another application's database, which is left as it is. \
                     The demo uses the private Postgres."
                );
                None
            }
        };
        Self::at(url, config, Setup::Anywhere)
    }

    pub(crate) async fn open(&self, settings: Settings) -> Result<App> {
        let opening = App::open(&self.url, settings);
        match progress::during("Bringing the database up to date", opening).await {
            Err(error) if error.is_unavailable() && self.cluster.is_none() => {
                Err(error).context(CHECK_THE_URL)
            }
            opened => Ok(opened?),
        }
    }

    pub(crate) fn run(
        self,
        settings: Settings,
        command: impl AsyncFnOnce(&App) -> Result<()>,
    ) -> Result<()> {
        let runtime = Runtime::new()?;
        let result = runtime.block_on(async {
            let app = self.open(settings).await?;
            let result = command(&app).await;
            app.close().await;
            result
        });
        runtime.shutdown_timeout(THREAD_PATIENCE);
        result
    }
}

pub(crate) fn with_app(
    config: &Config,
    command: impl AsyncFnOnce(&App) -> Result<()>,
) -> Result<()> {
    with_setup(config, Setup::UnlessForeign, command)
}

pub(crate) fn with_setup(
    config: &Config,
    setup: Setup,
    command: impl AsyncFnOnce(&App) -> Result<()>,
) -> Result<()> {
    // A bad setting is reported before Postgres is started.
    let settings = config.settings(setup)?;
    Database::find(config, setup)?.run(settings, command)
}
