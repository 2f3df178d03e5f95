//! Commands leave alone what they were not asked to change.

use std::fs;

use serde_json::{Value, json};

use super::{count, text};
use crate::harness::{Agent, Crash, Install, Tenant};

const OUR_SCHEMA: &str = "pg_namespace WHERE nspname = 'changegraph'";

/// The exit status of `doctor`, and its finding on the database.
fn examine(install: &Install) -> (Option<i32>, String) {
    let output = install.run(&["doctor", "--json"], b"");
    let report: Value = serde_json::from_slice(&output.stdout).unwrap();
    let mut findings = report["findings"].as_array().unwrap().iter();
    (output.status.code(), findings.find(|it| it["check"] == "database").unwrap().to_string())
}

fn ask_over_mcp(install: &Install) -> String {
    let mut command = install.command(&["mcp"]);
    let mut agent = Agent::start(command.env("CHANGEGRAPH_MCP_TOKEN", "cg_any"));
    agent.call("list_incidents", &json!({})).unwrap_err()
}

#[test]
fn doctor_backup_and_mcp_begin_no_installation() {
    let (private, other) = (Install::with_private_postgres(), Install::empty());
    for install in [&private, &other] {
        let (status, finding) = examine(install);
        assert!(status == Some(0) && finding.contains("no installation yet"), "{finding}");
        for answer in [
            install.failure(&["doctor", "--tenant", "acme"]),
            install.failure(&["backup", text(&install.path("backup"))]),
            ask_over_mcp(install),
        ] {
            assert!(answer.contains("holds no installation"), "{answer}");
        }
        assert!(!install.path("data").exists());
    }
    assert_eq!(count(&other, OUR_SCHEMA), 0);
}

#[test]
fn doctor_and_mcp_leave_an_earlier_schema_and_say_what_to_run() {
    let install = Install::with_released_schema();
    let released = count(&install, "_sqlx_migrations");

    let (status, finding) = examine(&install);

    assert_eq!(status, Some(1));
    for answer in [finding, ask_over_mcp(&install)] {
        assert!(answer.contains("earlier release") && answer.contains("changegraph serve"));
    }
    assert_eq!(
        (count(&install, "_sqlx_migrations"), count(&install, "installation")),
        (released, 0)
    );
    assert!(!install.path("data").exists());
}

#[test]
fn doctor_changes_no_row_and_no_file() {
    let install = Install::empty();
    let server = install.serve();
    let tenant = Tenant::add(&install, &server, "acme");
    crate::tenants::fill(&tenant);
    tenant.deliver([&Crash::default().delivery()]);
    drop(server);
    fs::remove_dir_all(install.path("data/mirrors")).unwrap();
    let files = || fs::read_dir(install.path("data")).unwrap().count();
    let before = (super::backup::everything(&install), files());

    let (_, finding) = examine(&install);

    assert!(finding.contains("matches the key"), "{finding}");
    assert_eq!((super::backup::everything(&install), files()), before);
}

#[test]
fn another_applications_database_is_written_to_only_on_purpose() {
    let install = Install::empty();
    install.sql("CREATE SCHEMA shop; CREATE TABLE shop.orders (id int)").unwrap();

    assert!(install.failure(&["tenant", "list"]).contains("another application's tables"));
    let demo = install.start(install.command(&["demo"]));
    assert_eq!(demo.announcement["incidents"].as_array().unwrap().len(), 6);
    assert!(demo.log().contains("uses the private Postgres"));
    assert_eq!(count(&install, OUR_SCHEMA), 0);
    drop(demo);

    install.json(&["tenant", "add", "acme"]);
    let _demo = install.start(install.command(&["demo"]));
    assert_eq!(install.json(&["tenant", "list"])["items"].as_array().unwrap().len(), 1);
}

#[test]
fn the_demo_uses_a_database_that_is_empty_or_ours() {
    let install = Install::empty();
    install.sql("CREATE EXTENSION pg_stat_statements SCHEMA public").unwrap();
    for _ in 0..2 {
        let _demo = install.start(install.command(&["demo"]));
        assert_eq!(count(&install, "tenants"), 1);
        assert!(!install.path("data/postgres").exists());
    }
}
