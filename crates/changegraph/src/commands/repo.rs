use std::path::Path;

use anyhow::Result;
use changegraph_app::App;
use changegraph_domain::RepoName;
use clap::Subcommand;
use serde_json::json;

use super::TenantArg;
use crate::output::Output;
use crate::progress::{self, REMAPPING};

#[derive(Subcommand)]
pub(crate) enum Command {
    /// Mirror a repository, which gives rankings its ancestry and lines
    Add {
        #[command(flatten)]
        tenant: TenantArg,
        /// Its name on GitHub
        #[arg(long, value_name = "OWNER/NAME")]
        name: RepoName,
        /// Any URL that git can fetch. It is stored encrypted
        #[arg(long, value_name = "GIT_URL")]
        url: String,
    },
    /// List the mirrored repositories
    List(TenantArg),
    /// Stop mirroring a repository. What GitHub delivered about it stays
    Remove {
        #[command(flatten)]
        tenant: TenantArg,
        #[arg(long, value_name = "OWNER/NAME")]
        name: RepoName,
    },
}

impl Command {
    pub(super) async fn run(self, app: &App, out: Output) -> Result<()> {
        match self {
            Self::Add { tenant, name, url } => {
                // The server that fetches it has another working directory.
                let local = Path::new(&url)
                    .canonicalize()
                    .ok()
                    .and_then(|path| path.to_str().map(str::to_owned));
                let actor = tenant.actor(app).await?;
                progress::during(
                    REMAPPING,
                    app.add_repo(actor, &name, &local.unwrap_or(url).into()),
                )
                .await?;
                let text = format!(
                    "Added {name}. The server fetches it, and shows a failure in /api/v1/status."
                );
                out.show(json!({ "name": name }), &text)
            }
            Self::List(tenant) => out.list(
                &app.repos(tenant.actor(app).await?).await?,
                ["name", "now named", "url"],
                |it| [it.name.to_string(), it.current_name.to_string(), it.url.clone()],
            ),
            Self::Remove { tenant, name } => {
                let actor = tenant.actor(app).await?;
                progress::during(REMAPPING, app.remove_repo(actor, &name)).await?;
                out.removed("repository", name)
            }
        }
    }
}
