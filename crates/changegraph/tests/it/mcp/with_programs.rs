//! The official TypeScript SDKs as our peers, from `peers/`.

use std::io::{BufRead, BufReader};
use std::process::{Child, Stdio};

use serde_json::{Value, json};

use super::{INCIDENT_TOOLS, assert_refused, newest, story, tool_names};
use crate::harness::{peer, stderr};

const LOGS_TOKEN: &str = "plain words";

#[test]
#[ignore = "needs Node, and peers/ built"]
fn both_official_clients_read_the_evidence_on_both_transports() {
    let story = story();
    story.tell_alone(|tenant| {
        let package = tenant.get(&tenant.newest("evidence")).json();
        let stdio = tenant.install.command(&["mcp"]);
        let over_http = [format!("{}/mcp", tenant.url)];
        let over_stdio = [stdio.get_program().to_str().unwrap().to_owned(), "mcp".to_owned()];
        let repo = story.url().replace("file://", "");
        let calls = [
            json!({ "name": "list_incidents", "arguments": { "limit": 1 } }),
            json!({ "name": "get_incident", "arguments": newest(tenant) }),
            json!({ "name": "get_evidence_package", "arguments": newest(tenant) }),
            json!({ "name": "get_incident", "arguments": { "incident_id": "none" } }),
            json!({ "name": "detect_changes", "arguments": { "repo": repo, "base_ref": "HEAD~" } }),
            json!({ "name": "why", "arguments": { "repo": repo, "good": "HEAD~", "trace": "Error: no" } }),
        ];

        for kind in ["sdk", "legacy", "modern"] {
            for (target, calls) in [(&over_http[..], &calls[..4]), (&over_stdio[..], &calls[..])] {
                let mut node = peer("mcp-client");
                for (name, value) in stdio.get_envs() {
                    node.env(name, value.unwrap_or_default());
                }
                node.env("CHANGEGRAPH_MCP_TOKEN", &tenant.token);
                let output = node.args([kind, &json!(calls).to_string()]).args(target).output().unwrap();
                assert!(output.status.success(), "{kind} {target:?}: {}", stderr(&output));

                let seen: Value = serde_json::from_slice(&output.stdout).unwrap();
                let answer = |index: usize| -> Result<Value, String> {
let text = seen["answers"][index]["text"].as_str().unwrap();
match seen["answers"][index]["isError"] == true { true => Err(text.to_owned()), false => Ok(serde_json::from_str(text).unwrap()) }
};
                assert_eq!(tool_names(&seen)[..INCIDENT_TOOLS.len()], INCIDENT_TOOLS);
                assert_eq!(answer(0).unwrap()["incidents"][0]["id"], newest(tenant)["incident_id"]);
                assert_eq!(answer(1).unwrap()["first_suspect"]["number"], 1);
                assert_eq!(answer(2).unwrap(), package);
                assert_refused(answer(3), "`incident_id`");
                if target == over_stdio {
                    assert_eq!(answer(4).unwrap()["summary"]["changed_files"], 1);
                    assert_eq!(answer(5).unwrap()["candidates"][0]["sha"], story.head());
                }
            }
        }
    });
}

#[test]
#[ignore = "needs Node, and peers/ built"]
fn our_client_reads_official_servers_of_both_eras_on_stdio() {
    for era in ["legacy", "modern"] {
        let node = peer("mcp-server");
        let script = node.get_args().next().unwrap().to_str().unwrap();
        let command = json!(["node", script, era, "stdio"]);
        let variables = check_client(&format!("command = {command}\nenv = ['LOGS_TOKEN']"));
        assert!(
            variables.contains("LOGS_TOKEN") && !variables.contains("DATABASE_URL"),
            "{variables}"
        );
    }
}

#[test]
#[ignore = "needs Node, and peers/ built"]
fn our_client_reads_official_servers_of_both_eras_on_http() {
    for era in ["legacy", "modern"] {
        let mut node = peer("mcp-server");
        node.args([era, "http"]).env("LOGS_TOKEN", LOGS_TOKEN).stdout(Stdio::piped());
        let mut server = Running(node.spawn().unwrap());
        let line = BufReader::new(server.0.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        let url = &serde_json::from_str::<Value>(&line).unwrap()["url"];
        check_client(&format!("url = {url}\ntoken_env = 'LOGS_TOKEN'"));
    }
}

/// Returns the names of the variables that the server sees.
fn check_client(address: &str) -> String {
    story().tell_alone(|tenant| {
        let mut serve = tenant.install.serve_with_registry(&format!(
            "[servers.logs]\n{address}\ntenants = ['acme']\ntimeout_seconds = 120
            tools = [
                {{ name = 'search', arguments = {{ service = '${{service}}' }} }},
                {{ name = 'variables' }}, {{ name = 'tail' }}, {{ name = 'dump' }},
                {{ name = 'purge' }}, {{ name = 'absent' }},
            ]"
        ));
        serve.env("LOGS_TOKEN", LOGS_TOKEN);
        let _server = tenant.install.start(serve);

        let items = tenant.extra_evidence();
        let field =
            |key: &str| items.iter().map(|it| it[key].as_str().unwrap()).collect::<Vec<_>>();
        let [search, variables, tail, dump, purge, absent] = field("text")[..] else {
            panic!("{items:?}")
        };
        assert_eq!(search, "web: login failed, password=[redacted:assignment], as [token]");
        assert!(tail.starts_with("a line of the log\n") && tail.chars().count() <= 2000, "{tail}");
        assert!(dump.starts_with("The call failed: ") && dump.contains("1048576"), "{dump}");
        assert_eq!(purge, "It was not called: the server says that this tool writes");
        assert_eq!(absent, "It was not called: the server offers no such tool");
        assert_eq!(field("label"), ["FACT", "FACT", "FACT", "UNKNOWN", "UNKNOWN", "UNKNOWN"]);
        variables.to_owned()
    })
}

struct Running(Child);

impl Drop for Running {
    fn drop(&mut self) {
        _ = self.0.kill();
        _ = self.0.wait();
    }
}
