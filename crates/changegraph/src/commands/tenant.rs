use anyhow::Result;
use changegraph_app::App;
use changegraph_domain::Actor;
use clap::Subcommand;

use crate::output::Output;
use crate::progress;

#[derive(Subcommand)]
pub(crate) enum Command {
    /// Add a tenant, whose data no other tenant can see
    Add { slug: String },
    /// List the tenants
    List,
    /// Delete a tenant and all of its data
    Remove { slug: String },
}

impl Command {
    pub(super) async fn run(self, app: &App, out: Output) -> Result<()> {
        match self {
            Self::Add { slug } => {
                out.show(app.add_tenant(&slug).await?, &format!("Added tenant {slug}."))
            }
            Self::List => out.list(&app.tenants().await?, ["slug", "id"], |it| {
                [it.slug.clone(), it.id.to_string()]
            }),
            Self::Remove { slug } => {
                let actor = Actor::operator(app.tenant(&slug).await?);
                progress::during("Removing its data", app.remove_tenant(actor)).await?;
                out.removed("tenant", slug)
            }
        }
    }
}
