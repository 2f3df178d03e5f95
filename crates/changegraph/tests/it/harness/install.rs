//! One installation of ChangeGraph: a data folder, a database, and the processes that use them.

use std::fs::{self, File};
use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Output, Stdio};

use changegraph_private_postgres::{Cluster, Settings};
use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use serde_json::Value;
use sqlx::{AssertSqlSafe, Connection, PgConnection, Row};
use tempfile::TempDir;

use super::{block_on, eventually};

const BINARY: &str = env!("CARGO_BIN_EXE_changegraph");
const SCRATCH: &str = env!("CARGO_TARGET_TMPDIR");

pub(crate) struct Install {
    dir: TempDir,
    /// `None` when the binary runs its own private Postgres.
    database: Option<Database>,
}

/// A database of its own in the cluster that all tests share. The last test to end stops it.
struct Database {
    cluster: Cluster,
    name: String,
}

/// A connection to Postgres, which can keep a transaction and its locks open.
pub(crate) struct Session(Option<PgConnection>);

pub(crate) struct Server {
    child: Child,
    log: PathBuf,
    pub(crate) url: String,
    /// What it printed once it was ready.
    pub(crate) announcement: Value,
}

impl Install {
    pub(crate) fn new() -> Self {
        Self::in_cluster(&Path::new(SCRATCH).join("cluster"))
    }

    /// With a new database in the cluster that has, or gets, this folder.
    pub(crate) fn in_cluster(folder: &Path) -> Self {
        let cluster = Self::join_cluster(folder);
        let name = format!("test_{}", uuid::Uuid::new_v4().simple());
        sql(&cluster.url(), &format!("CREATE DATABASE {name}")).unwrap();
        Self { database: Some(Database { cluster, name }), ..Self::with_private_postgres() }
    }

    /// Starts the cluster if it is not running.
    pub(crate) fn join_cluster(folder: &Path) -> Cluster {
        let settings = Settings {
            data_dir: folder.to_owned(),
            bin_dir: std::env::var_os("CHANGEGRAPH_POSTGRES_BIN").map(Into::into),
            download_dir: Path::new(SCRATCH).join("cache"),
            watcher: vec![BINARY.into(), "watch-postgres".into()],
        };
        Cluster::start(&settings).unwrap()
    }

    pub(crate) fn with_private_postgres() -> Self {
        Self { dir: tempfile::tempdir().unwrap(), database: None }
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.dir.path().join(name)
    }

    pub(crate) fn database_name(&self) -> &str {
        &self.database.as_ref().unwrap().name
    }

    pub(crate) fn database_url(&self) -> String {
        format!("{}&dbname={}", self.database.as_ref().unwrap().cluster.url(), self.database_name())
    }

    /// The superuser's. A private Postgres answers to it only while a command is running.
    pub(crate) fn superuser_url(&self) -> String {
        match self.database {
            Some(_) => self.database_url(),
            None => Self::join_cluster(&self.path("data")).url(),
        }
    }

    /// Runs statements as the superuser, and returns the first column of their rows, which is text.
    pub(crate) fn sql(&self, statements: &str) -> Result<Vec<String>, sqlx::Error> {
        sql(&self.database_url(), &format!("SET search_path = changegraph; {statements}"))
    }

    /// As [`Self::sql`], from outside the installation's database.
    pub(crate) fn cluster_sql(&self, statement: &str) {
        sql(&self.database.as_ref().unwrap().cluster.url(), statement).unwrap();
    }

    pub(crate) fn command(&self, args: &[&str]) -> Command {
        let mut command = Command::new(BINARY);
        for name in [
            "DATABASE_URL",
            "CHANGEGRAPH_DATABASE_CONNECTIONS",
            "CHANGEGRAPH_DATABASE_TIMEOUT_SECONDS",
            "CHANGEGRAPH_MAX_MIRROR_MIB",
            "CHANGEGRAPH_KEY",
            "CHANGEGRAPH_KEY_FILE",
            "CHANGEGRAPH_LLM_PROVIDER",
            "CHANGEGRAPH_HEADROOM_URL",
            "CHANGEGRAPH_MCP_REGISTRY",
            "CHANGEGRAPH_MCP_TOKEN",
            "FEATURE_MCP_CLIENT",
            "CHANGEGRAPH_SOAK_MINUTES",
            "CHANGEGRAPH_RECONCILE_SECONDS",
            "CHANGEGRAPH_PUBLIC_URL",
            "CHANGEGRAPH_LOG_FORMAT",
            "CHANGEGRAPH_DRAIN_SECONDS",
            "CHANGEGRAPH_KEEP_BODIES_DAYS",
            "CHANGEGRAPH_KEEP_ANALYSES_DAYS",
        ] {
            command.env_remove(name);
        }
        command.args(args).env("CHANGEGRAPH_DATA_DIR", self.path("data"));
        command.env("CHANGEGRAPH_NOTIFY_DELAY_SECONDS", "0");
        command
            .env("CHANGEGRAPH_CACHE_DIR", Path::new(SCRATCH).join("cache"))
            .env("RUST_LOG", "warn,changegraph=trace");
        command.envs(self.database.as_ref().map(|_| ("DATABASE_URL", self.database_url())));
        command
    }

    pub(crate) fn run(&self, args: &[&str], stdin: &[u8]) -> Output {
        let mut command = self.command(args);
        let mut child = command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        // A command that fails early does not read its input.
        let _ = child.stdin.take().unwrap().write_all(stdin);
        child.wait_with_output().unwrap()
    }

    /// Runs a command that must succeed, with `--json`.
    #[track_caller]
    pub(crate) fn json(&self, args: &[&str]) -> Value {
        let output =
            self.run(&[args, &["--json"]].concat(), format!("{}\n", super::SECRET).as_bytes());
        assert!(output.status.success(), "{args:?}: {}", stderr(&output));
        serde_json::from_slice(&output.stdout).unwrap()
    }

    /// Runs a command that must exit with 2, and returns its message.
    #[track_caller]
    pub(crate) fn failure(&self, args: &[&str]) -> String {
        let output = self.run(args, b"");
        assert_eq!((output.status.code(), &output.stdout[..]), (Some(2), &b""[..]), "{args:?}");
        stderr(&output)
    }

    pub(crate) fn serve(&self) -> Server {
        self.start(self.command(&["serve"]))
    }

    /// Starts a command that listens, on a free port, and waits until it says that it is ready.
    pub(crate) fn start(&self, mut command: Command) -> Server {
        let log = self.path(&format!("{}.log", uuid::Uuid::new_v4()));
        command
            .args(["--json", "--listen", "127.0.0.1:0"])
            .stdout(Stdio::piped())
            .stderr(File::create(&log).unwrap());
        let child = command.spawn().unwrap();
        let mut server = Server { child, log, url: String::new(), announcement: Value::Null };
        let mut line = String::new();
        BufReader::new(server.child.stdout.take().unwrap()).read_line(&mut line).unwrap();
        server.announcement =
            serde_json::from_str(&line).unwrap_or_else(|_| panic!("no start: {}", server.log()));
        server.url = server.announcement["url"].as_str().unwrap().to_owned();
        server
    }
}

impl Server {
    /// Starts a command whose output goes where the caller has sent it.
    pub(crate) fn unheard(mut command: Command) -> Self {
        let child = command.spawn().unwrap();
        Self { child, log: PathBuf::new(), url: String::new(), announcement: Value::Null }
    }

    pub(crate) fn log(&self) -> String {
        fs::read_to_string(&self.log).unwrap_or_default()
    }

    pub(crate) fn pid(&self) -> u32 {
        self.child.id()
    }

    pub(crate) fn signal(&self, signal: Signal) {
        kill(Pid::from_raw(self.child.id().cast_signed()), signal).unwrap();
    }

    #[track_caller]
    pub(crate) fn exit_status(&mut self) -> ExitStatus {
        eventually("the server has ended", || self.child.try_wait().unwrap())
    }

    pub(crate) fn stop(mut self, signal: Signal) -> ExitStatus {
        self.signal(signal);
        self.child.wait().unwrap()
    }
}

impl Session {
    pub(crate) fn open(url: &str) -> Result<Self, sqlx::Error> {
        block_on(PgConnection::connect(url)).map(|connection| Self(Some(connection)))
    }

    /// Returns the first column of the statements' rows, which is text.
    pub(crate) fn sql(&mut self, statements: &str) -> Result<Vec<String>, sqlx::Error> {
        let query = sqlx::raw_sql(AssertSqlSafe(statements));
        block_on(query.fetch_all(self.0.as_mut().unwrap()))?
            .iter()
            .map(|it| it.try_get(0))
            .collect()
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        let _ = self.0.take().map(|connection| block_on(connection.close()));
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("The server's log:\n{}", self.log());
        }
        if let Ok(None) = self.child.try_wait() {
            let _ = kill(Pid::from_raw(self.child.id().cast_signed()), Signal::SIGTERM);
            let _ = self.child.wait();
        }
    }
}

impl Drop for Database {
    fn drop(&mut self) {
        let _ = sql(&self.cluster.url(), &format!("DROP DATABASE {} WITH (FORCE)", self.name));
    }
}

pub(crate) fn stderr(output: &Output) -> String {
    String::from_utf8_lossy(&output.stderr).into_owned()
}

fn sql(url: &str, statements: &str) -> Result<Vec<String>, sqlx::Error> {
    Session::open(url)?.sql(statements)
}
