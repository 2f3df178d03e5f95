//! An agent's side of MCP, and the operator's side of the MCP client.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Child, ChildStdout, Command, Stdio};

use reqwest::Method;
use serde_json::{Value, json};

use super::client::Answer;
use super::{Install, Tenant, eventually, request};

/// `changegraph mcp`, once it has been initialized.
pub(crate) struct Agent {
    child: Child,
    stdout: BufReader<ChildStdout>,
}

impl Agent {
    pub(crate) fn start(command: &mut Command) -> Self {
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let mut agent = Self { stdout: BufReader::new(child.stdout.take().unwrap()), child };
        let client = json!({ "name": "test", "version": "1" });
        let opening =
            json!({ "protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": client });
        assert_eq!(
            agent.ask("initialize", &opening)["result"]["serverInfo"]["name"],
            "changegraph"
        );
        agent.send(&json!({ "jsonrpc": "2.0", "method": "notifications/initialized" }));
        agent
    }

    fn send(&mut self, message: &Value) {
        writeln!(self.child.stdin.as_mut().unwrap(), "{message}").unwrap();
    }

    /// The next line on stdout must be the response.
    pub(crate) fn ask(&mut self, method: &str, params: &Value) -> Value {
        self.send(&rpc(method, params));
        let mut line = String::new();
        self.stdout.read_line(&mut line).unwrap();
        serde_json::from_str(&line).unwrap_or_else(|_| panic!("{line:?} is not protocol"))
    }

    pub(crate) fn call(&mut self, tool: &str, arguments: &Value) -> Result<Value, String> {
        outcome(&self.ask("tools/call", &json!({ "name": tool, "arguments": arguments }))["result"])
    }

    /// Closes stdin, upon which it must exit with nothing more to say.
    pub(crate) fn leave(mut self) {
        assert!(self.child.wait().unwrap().success());
        assert_eq!(std::io::read_to_string(self.stdout).unwrap(), "");
    }
}

pub(crate) fn rpc(method: &str, params: &Value) -> Value {
    json!({ "jsonrpc": "2.0", "id": 1, "method": method, "params": params })
}

/// A tool's structured answer, which its text must equal, or its complaint.
#[track_caller]
pub(crate) fn outcome(result: &Value) -> Result<Value, String> {
    let text = result["content"][0]["text"].as_str().unwrap_or_else(|| panic!("{result}"));
    if result["isError"] == true {
        return Err(text.to_owned());
    }
    assert_eq!(serde_json::from_str::<Value>(text).unwrap(), result["structuredContent"]);
    Ok(result["structuredContent"].clone())
}

pub(crate) fn post_mcp(url: &str, headers: &[(&str, String)], body: &str) -> Answer {
    let usual = [
        ("accept", "application/json, text/event-stream".to_owned()),
        ("content-type", "application/json".to_owned()),
    ];
    request(Method::POST, &format!("{url}/mcp"), &[&usual, headers].concat(), body.as_bytes())
}

/// Node, on a program from `peers/`.
pub(crate) fn peer(name: &str) -> Command {
    let peers = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../peers");
    let script = peers.join(format!("dist/{name}.js"));
    assert!(script.exists(), "run `npm ci && npm run build` in peers/");
    let mut node = Command::new("node");
    node.arg(script);
    node
}

impl Install {
    /// `serve`, with the MCP client on.
    pub(crate) fn serve_with_registry(&self, registry: &str) -> Command {
        let file = self.path(&format!("{}.toml", uuid::Uuid::new_v4()));
        fs::write(&file, registry).unwrap();
        let mut command = self.command(&["serve"]);
        command.env("FEATURE_MCP_CLIENT", "true").env("CHANGEGRAPH_MCP_REGISTRY", file);
        command
    }
}

impl Tenant<'_> {
    pub(crate) fn post_mcp(&self, headers: &[(&str, String)], body: &Value) -> Answer {
        let token = [("authorization", format!("Bearer {}", self.token))];
        post_mcp(&self.url, &[&token, headers].concat(), &body.to_string())
    }

    #[track_caller]
    pub(crate) fn call(&self, tool: &str, arguments: &Value) -> Result<Value, String> {
        let call = rpc("tools/call", &json!({ "name": tool, "arguments": arguments }));
        outcome(&self.post_mcp(&[], &call).json()["result"])
    }

    /// The newest incident's, once there is some.
    pub(crate) fn extra_evidence(&self) -> Vec<Value> {
        eventually("there is extra evidence", || {
            Some(self.list(&self.newest("extra-evidence"))).filter(|items| !items.is_empty())
        })
    }

    /// Runs the MCP client for a while, with this ChangeGraph as the server that it reads.
    pub(crate) fn gather_extra_evidence(&self) -> Vec<Value> {
        let Self { url, slug, .. } = self;
        let mut command = self.install.serve_with_registry(&format!(
            r#"[servers.itself]
            url = "{url}/mcp"
            token_env = "OWN_TOKEN"
            tenants = ["{slug}"]
            tools = [{{ name = "list_incidents", arguments = {{ service = "${{service}}" }} }}]"#
        ));
        command.env("OWN_TOKEN", &self.token);
        let _server = self.install.start(command);
        self.extra_evidence()
    }
}
