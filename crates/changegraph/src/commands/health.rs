//! The health check of the image, which has no `curl`.

use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use clap::Args;
use reqwest::{Client, StatusCode, redirect};
use serde_json::{Value, json};

use super::serve::DEFAULT_ADDRESS;
use crate::output::{Output, plain};

const TIMEOUT: Duration = Duration::from_secs(5);

#[derive(Args)]
pub(crate) struct Health {
    /// Where the server listens, as HOST:PORT
    #[arg(value_name = "ADDR", default_value = DEFAULT_ADDRESS, value_parser = host_and_port)]
    address: String,
}

impl Health {
    pub(super) fn run(self, out: Output) -> Result<ExitCode> {
        let client = Client::builder().no_proxy().tls_certs_only([]);
        let client = client.timeout(TIMEOUT).redirect(redirect::Policy::none()).build()?;
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        match runtime.block_on(ask(&client, &self.address)) {
            Ok(()) => out.show(json!({ "ready": true }), "Ready.").map(|()| ExitCode::SUCCESS),
            Err(error) => {
                let reason = plain(&crate::causes(&error));
                let text = format!("Not ready: {reason}");
                out.show(json!({ "ready": false, "reason": reason }), &text)?;
                Ok(ExitCode::FAILURE)
            }
        }
    }
}

async fn ask(client: &Client, address: &str) -> Result<()> {
    let response = client.get(format!("http://{address}/readyz")).send().await?;
    let status = response.status();
    if status != StatusCode::OK {
        let problem: Value = response.json().await.unwrap_or_default();
        let detail = problem["detail"].as_str().map(|it| format!(": {it}")).unwrap_or_default();
        bail!("it answered {status}{detail}");
    }
    Ok(())
}

fn host_and_port(text: &str) -> Result<String> {
    const EXPECTED: &str = "expected HOST:PORT, as for `serve --listen`";
    let (host, port) = text.rsplit_once(':').context(EXPECTED)?;
    ensure!(
        !host.is_empty() && !host.contains(['/', '@']) && port.parse::<u16>().is_ok(),
        EXPECTED
    );
    Ok(text.to_owned())
}
