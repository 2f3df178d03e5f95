use reqwest::Method;
use serde_json::{Value, json};

use crate::harness::{Answer, Install, Server, Tenant, issue, request, rpc, stderr};

fn id_of(answer: &Answer) -> &str {
    answer.headers["x-request-id"].to_str().unwrap()
}

fn serve_with_json_logs(install: &Install) -> Server {
    let mut command = install.command(&["serve"]);
    command.env("CHANGEGRAPH_LOG_FORMAT", "json").env_remove("RUST_LOG");
    install.start(command)
}

/// Every line must be JSON. One that is still being written is left out.
fn lines_with(server: &Server, field: &str, value: &str) -> Vec<Value> {
    let log = server.log();
    let lines = log.split_inclusive('\n').filter(|line| line.ends_with('\n'));
    let lines = lines.map(|line| serde_json::from_str::<Value>(line).unwrap());
    lines.filter(|line| line[field] == value).collect()
}

#[test]
fn a_sane_request_id_is_kept_and_any_other_is_replaced() {
    let install = Install::new();
    let server = install.serve();
    let ask = |id: &str| {
        request(
            Method::GET,
            &format!("{}/nowhere", server.url),
            &[("x-request-id", id.into())],
            b"",
        )
    };

    assert_eq!(id_of(&ask("proxy-7:a")), "proxy-7:a");
    let mut made = std::collections::HashSet::new();
    for odd in ["", "two words", "\"quoted\"", "<b>", &"x".repeat(129)] {
        let answer = ask(odd);
        assert!(made.insert(id_of(&answer).parse::<uuid::Uuid>().unwrap()), "{odd}");
        assert_eq!(
            serde_json::from_str::<Value>(&answer.text).unwrap()["request_id"],
            id_of(&answer)
        );
    }
}

#[test]
fn the_cause_of_a_failure_is_logged_under_the_id_that_the_client_gets() {
    let install = Install::new();
    let server = serve_with_json_logs(&install);
    let tenant = Tenant::add(&install, &server, "acme");
    install.sql("REVOKE SELECT ON incidents FROM changegraph_app").unwrap();
    let call = rpc("tools/call", &json!({ "name": "list_incidents", "arguments": {} })).to_string();
    let headers = [
        ("authorization", format!("Bearer {}", tenant.token)),
        ("content-type", "application/json".into()),
        ("accept", "application/json, text/event-stream".into()),
    ];

    for (method, path, body) in [
        (Method::GET, "/api/v1/incidents", ""),
        (Method::GET, "/", ""),
        (Method::POST, "/mcp", &call),
    ] {
        let answer = request(method, &format!("{}{path}", server.url), &headers, body.as_bytes());

        let id = id_of(&answer);
        assert!(answer.text.contains(id) && !answer.text.contains("denied"), "{}", answer.text);
        let [cause, access] = &lines_with(&server, "request_id", id)[..] else { panic!("{path}") };
        assert!(cause["message"].as_str().unwrap().contains("permission denied"), "{cause}");
        assert_eq!((&access["path"], &access["status"]), (&json!(path), &json!(answer.status)));
    }
}

#[test]
fn a_stored_webhook_costs_no_line_and_a_job_s_lines_name_it() {
    let install = Install::new();
    let server = serve_with_json_logs(&install);
    let tenant = Tenant::add(&install, &server, "acme");
    let created = issue("created", 0, 0);

    let (stored, refused) = (tenant.post(&created), tenant.post_signed(&created, "another secret"));
    tenant.run(&["repo", "add", "--name", "acme/gone", "--url", "file:///nonexistent/gone.git"]);
    tenant.settle();

    assert_eq!(lines_with(&server, "request_id", id_of(&stored)), [Value::Null; 0]);
    assert_eq!(lines_with(&server, "request_id", id_of(&refused))[0]["status"], 401);
    let failure = &lines_with(&server, "job", "fetch_mirror")[0];
    let mirror = install.sql("SELECT json_build_array(tenant_id, id)::text FROM mirrors").unwrap();
    let mirror: Value = serde_json::from_str(&mirror[0]).unwrap();
    assert_eq!(json!([failure["tenant"], failure["subject"]]), mirror);
}

#[test]
fn an_unknown_format_is_refused() {
    let install = Install::with_private_postgres();
    let output = install.command(&["serve"]).env("CHANGEGRAPH_LOG_FORMAT", "xml").output().unwrap();
    assert_eq!(output.status.code(), Some(2));
    assert!(stderr(&output).contains("CHANGEGRAPH_LOG_FORMAT must be"), "{output:?}");
}
