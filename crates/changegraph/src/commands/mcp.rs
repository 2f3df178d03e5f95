//! The MCP server on stdio, and a look at the MCP client's registry.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use changegraph_app::{App, Setup};
use changegraph_detect::detect_changes;
use changegraph_mcp::{DetectChangesArgs, Incidents, Machine, ScopeArg, WhyArgs, serve_stdio};
use changegraph_outbound::http::BaseUrl;
use changegraph_outbound::mcp::{Server, Transport};
use clap::{Args, Subcommand};
use serde_json::{Value, json};
use tokio::runtime::Handle;
use tokio::sync::Mutex;

use super::detect_changes::{ScopeName, options, scope};
use super::why;
use crate::config::{Config, read_mcp_registry};
use crate::output::{Output, table};
use crate::session::Database;

const REMOTE_TIMEOUT: Duration = Duration::from_secs(30);
const NEEDS_TOKEN: &str = "with DATABASE_URL, reading incidents needs a token from \
    `changegraph token add` in CHANGEGRAPH_MCP_TOKEN";

#[derive(Args)]
#[command(args_conflicts_with_subcommands = true)]
pub(crate) struct Mcp {
    /// Read incidents from this ChangeGraph server, with the token in CHANGEGRAPH_MCP_TOKEN
    #[arg(long, value_name = "URL")]
    url: Option<String>,
    /// With no token, the tenant to show from the data folder [default: its only one]
    #[arg(long, value_name = "SLUG", conflicts_with = "url")]
    tenant: Option<String>,
    /// A folder in the repository that detect_changes and why read
    #[arg(long, value_name = "DIR", default_value = ".")]
    repo: PathBuf,
    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(Subcommand)]
enum Command {
    /// Check the MCP client's registry, and list the calls that it allows
    Registry {
        /// The registry [default: CHANGEGRAPH_MCP_REGISTRY]
        file: Option<PathBuf>,
    },
}

struct ThisMachine {
    config: Config,
    repo: PathBuf,
    /// The first tool that needs the database opens it, as it is.
    opened: Mutex<Option<(App, Database)>>,
}

impl Mcp {
    pub(super) fn run(self, config: &Config, out: Output) -> Result<()> {
        if let Some(Command::Registry { file }) = self.command {
            return show_registry(file.or_else(|| config.mcp_registry_file()), out);
        }
        let incidents = self.incidents(config)?;
        let runtime = tokio::runtime::Runtime::new()?;
        let machine = Arc::new(ThisMachine {
            config: config.clone(),
            repo: self.repo,
            opened: Mutex::default(),
        });
        let served = runtime.block_on(serve_stdio(machine.clone(), incidents));
        if let Some((app, _database)) = machine.opened.blocking_lock().take() {
            runtime.block_on(app.close());
        }
        // Nobody is left to read the answer of a tool that still runs.
        runtime.shutdown_background();
        served
    }

    fn incidents(&self, config: &Config) -> Result<Incidents> {
        Ok(match (&self.url, config.mcp_token()?) {
            (Some(url), token) => {
                let url = url.parse::<BaseUrl>().context("--url is not valid")?.ending_in("/mcp");
                let transport = Transport::Http { url, token };
                Incidents::Remote(Server { transport, timeout: REMOTE_TIMEOUT })
            }
            (None, Some(_)) if self.tenant.is_some() => {
                bail!("the token selects the tenant: drop --tenant, or unset CHANGEGRAPH_MCP_TOKEN")
            }
            (None, Some(token)) => Incidents::OfToken(token),
            (None, None) if matches!(config.database_url(), Ok(None)) => {
                Incidents::OfTenant(self.tenant.clone())
            }
            // No reason to stop: in a developer's shell the variable may be their own program's.
            (None, None) => {
                eprintln!("warning: {NEEDS_TOKEN}");
                Incidents::Refused(NEEDS_TOKEN)
            }
        })
    }
}

impl Machine for ThisMachine {
    fn app(&self) -> Result<App> {
        let mut opened = self.opened.blocking_lock();
        if let Some((app, _)) = &*opened {
            return Ok(app.clone());
        }
        let settings = self.config.settings(Setup::Never)?;
        let database = Database::find(&self.config, Setup::Never)?;
        let app = Handle::current().block_on(database.open(settings))?;
        *opened = Some((app.clone(), database));
        Ok(app)
    }

    fn detect_changes(&self, args: DetectChangesArgs) -> Result<Value> {
        let name = args.scope.map(|scope| match scope {
            ScopeArg::Unstaged => ScopeName::Unstaged,
            ScopeArg::Staged => ScopeName::Staged,
            ScopeArg::All => ScopeName::All,
            ScopeArg::Compare => ScopeName::Compare,
        });
        let scope = (scope(name, args.base_ref).ok())
            .context("the compare scope needs `base_ref`, and no other scope takes it")?;
        Ok(json!(detect_changes(&options(&self.config, self.repo(args.repo), scope))?))
    }

    fn why(
        &self,
        WhyArgs { good, bad, trace, symptom, route, root, repo }: WhyArgs,
    ) -> Result<Value> {
        let bad = bad.as_deref().unwrap_or("HEAD");
        let failure = || why::Report { trace, symptom, route }.failure();
        Ok(json!(why::package(
            &self.config,
            &self.repo(repo),
            (&good, bad),
            root.as_deref(),
            failure
        )?))
    }
}

impl ThisMachine {
    fn repo(&self, asked: Option<PathBuf>) -> PathBuf {
        asked.map_or_else(|| self.repo.clone(), |asked| self.repo.join(asked))
    }
}

fn show_registry(file: Option<PathBuf>, out: Output) -> Result<()> {
    let file = file.context("not_configured: name a file, or set CHANGEGRAPH_MCP_REGISTRY")?;
    let registry = read_mcp_registry(&file)?;
    let tools = registry.tools().iter();
    let items: Vec<_> = (tools.clone())
        .map(|it| json!({ "server": it.server_name, "tool": it.name, "tenants": it.tenants, "arguments": it.arguments }))
        .collect();
    let rows = tools.map(|it| {
        let tenants = Vec::from_iter(it.tenants.iter().map(String::as_str)).join(", ");
        [it.server_name.clone(), it.name.clone(), tenants, json!(it.arguments).to_string()]
    });
    out.show(json!({ "items": items }), &table(["server", "tool", "tenants", "arguments"], rows))
}
