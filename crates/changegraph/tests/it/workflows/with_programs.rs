//! `@mastra/client-js` as our peer, from `peers/`.

use serde_json::{Value, json};

use super::Desk;
use crate::harness::{Tenant, peer, stderr};

fn drive(tenant: &Tenant<'_>, incident: &str) -> Value {
    let output =
        peer("mastra-client").args([&tenant.url, &tenant.token, incident]).output().unwrap();
    assert!(output.status.success(), "{}", stderr(&output));
    serde_json::from_slice(&output.stdout).unwrap()
}

#[test]
#[ignore = "needs Node, and peers/ built"]
fn mastras_client_runs_both_workflows_and_reads_a_failure() {
    let desk = Desk::new();
    let server = desk.serve(&[]);
    let (tenant, incident) = desk.tenant(&server, "acme");

    let seen = drive(&tenant, &incident);

    assert_eq!(seen["workflows"], json!(["explain_incident", "investigate_incident"]));
    assert_eq!(seen["steps"][3]["step"]["id"], "validate");
    assert_eq!(seen["schemas"]["inputSchema"]["required"], json!(["incident_id"]));
    assert!(seen["schemas"]["outputSchema"]["properties"]["sections"].is_object());
    assert!(!seen["schemas"].to_string().contains("$ref"), "{}", seen["schemas"]);
    assert_eq!(seen["explained"]["result"]["dropped"][0]["name"], "#77");
    assert_eq!(seen["repeated"], seen["explained"]);
    assert_eq!(seen["investigated"]["result"]["sections"][1]["claims"][0]["check"], "Revert #1.");
    assert_eq!(seen["runs"]["total"], 1);
    assert_eq!(seen["runs"]["runs"][0]["runId"], "from-mastra");
    assert_eq!(seen["cancelled"]["status"], 501);
    assert_eq!(desk.questions(), 2);

    let unconfigured = desk.install.serve();
    let (tenant, incident) = desk.tenant(&unconfigured, "other");
    let seen = drive(&tenant, &incident);
    for run in ["explained", "investigated"] {
        assert_eq!(
            [&seen[run]["status"], &seen[run]["error"]["code"]],
            ["failed", "not_configured"]
        );
    }
}
