use anyhow::Result;
use clap::{Args, Command, CommandFactory};
use clap_complete::Shell;
use serde_json::json;

use crate::Cli;
use crate::output::Output;

#[derive(Args)]
pub(crate) struct Completions {
    /// The shell that will load the script
    shell: Shell,
}

impl Completions {
    pub(super) fn run(self, out: Output) -> Result<()> {
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut visible_commands(), "changegraph", &mut script);
        let script = String::from_utf8(script)?;
        out.show(json!({ "script": script }), script.trim_end())
    }
}

/// The generators would offer hidden subcommands too.
fn visible_commands() -> Command {
    let all = Cli::command();
    Command::new("changegraph")
        .version(env!("CARGO_PKG_VERSION"))
        .args(all.get_arguments())
        .subcommands(all.get_subcommands().filter(|command| !command.is_hide_set()))
}
