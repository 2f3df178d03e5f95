//! What is stored of a run, and who may see it.

use std::thread;

use changegraph_stand_ins::Fault;
use nix::sys::signal::Signal;
use reqwest::Method;

use super::{Desk, explain, post, read};
use crate::harness::{Crash, Tenant, eventually, get, request};

#[test]
fn a_run_id_asks_the_model_once_however_often_and_wherever_it_is_started() {
    let desk = Desk::new();
    let (server, replica) = (desk.serve(&[]), desk.serve(&[]));
    let (mut tenant, incident) = desk.tenant(&server, "acme");
    let id = format!("%00%2F%E2%82%AC{}", "x".repeat(4000));
    desk.model.interfere("", 1, Fault::Stall);
    post(&tenant, &format!("explain_incident/create-run?runId={id}"), "").json();
    assert_eq!(read(&tenant, &format!("explain_incident/runs/{id}")).json()["status"], "pending");
    post(&tenant, &format!("explain_incident/start?runId={id}"), &incident).json();
    eventually("the model is asked", || (desk.questions() == 1).then_some(()));

    tenant.url.clone_from(&replica.url);
    let runs = thread::scope(|scope| {
        let waiting = [(); 3].map(|()| scope.spawn(|| explain(&tenant, &id, &incident)));
        assert_eq!(read(&tenant, "explain_incident/runs?status=running").json()["total"], 1);
        desk.model.behave();
        waiting.map(|it| it.join().unwrap())
    });

    assert_eq!(runs[0]["status"], "success");
    assert!(runs[0]["runId"].as_str().unwrap().starts_with("\0/€x"));
    assert!(runs.iter().all(|run| *run == runs[0]));
    assert_eq!(desk.questions(), 1);
}

#[test]
fn a_result_is_kept_by_input_and_model_and_each_tenant_has_a_cap() {
    let desk = Desk::new();
    let cap = ("CHANGEGRAPH_LLM_RUNS_PER_DAY", "2");
    let (server, newer) = (desk.serve(&[cap]), desk.serve(&[cap, ("CHANGEGRAPH_LLM_MODEL", "b")]));
    let (mut tenant, incident) = desk.tenant(&server, "acme");
    let (other, others_incident) = desk.tenant(&server, "other");
    let reused = |tenant: &Tenant<'_>, run, incident: &str| {
        explain(tenant, run, incident)["result"]["reused"].as_bool().unwrap()
    };

    assert!(!reused(&tenant, "first", &incident));
    assert!(reused(&tenant, "again", &incident));
    tenant.url.clone_from(&newer.url);
    assert!(!reused(&tenant, "newer-model", &incident));
    assert_eq!(desk.questions(), 2);

    let investigate = || post(&tenant, "investigate_incident/start-async", &incident).json();
    assert_eq!(investigate()["error"]["code"], "cap_reached");
    assert!(reused(&tenant, "free", &incident));
    assert!(!reused(&other, "first", &others_incident));
    desk.install.sql("UPDATE workflow_runs SET asked_at = asked_at - interval '1 day'").unwrap();
    assert_eq!(investigate()["status"], "success");

    tenant.run(&["repo", "remove", "--name", "acme/shop"]);
    tenant.settle();
    assert!(!reused(&tenant, "ranked-anew", &incident));
}

#[test]
fn a_run_whose_process_was_killed_ends_as_interrupted() {
    let desk = Desk::new();
    let server = desk.serve(&[]);
    let (mut tenant, incident) = desk.tenant(&server, "acme");
    desk.model.interfere("", 1, Fault::Stall);
    post(&tenant, "explain_incident/create-run?runId=r", "").json();
    post(&tenant, "explain_incident/start?runId=r", &incident).json();
    let updated = || read(&tenant, "explain_incident/runs/r").json()["updatedAt"].take();
    let started = updated();
    eventually("the run shows that it is alive", || (updated() != started).then_some(()));

    server.stop(Signal::SIGKILL);
    desk.install.sql("UPDATE workflow_runs SET updated_at = now() - interval '1 minute'").unwrap();
    let server = desk.serve(&[]);
    tenant.url.clone_from(&server.url);

    assert_eq!(explain(&tenant, "r", &incident)["error"]["code"], "interrupted");
    assert_eq!(explain(&tenant, "new", &incident)["status"], "success");
}

#[test]
fn bad_requests_and_other_tenants_get_problems_and_start_nothing() {
    let desk = Desk::new();
    let server = desk.serve(&[]);
    let (tenant, incident) = desk.tenant(&server, "acme");
    let other = Tenant::add(&desk.install, &server, "other");
    explain(&tenant, "r", &incident);
    let url = format!("{}/api/workflows", server.url);
    let start = format!("{url}/explain_incident/start-async");
    let sent = |kind: &str, body: &str| {
        let token = ("authorization", format!("Bearer {}", tenant.token));
        request(Method::POST, &start, &[token, ("content-type", kind.into())], body.as_bytes())
    };

    for (answer, status) in [
        (get(&url, None), 401),
        (get(&format!("{url}/explain_incident/runs/r"), None), 401),
        (request(Method::POST, &start, &[], b"{}"), 401),
        (sent("application/json", "{"), 400),
        (sent("application/json", r#"{"inputData": {}}"#), 400),
        (sent("text/plain", &format!(r#"{{"inputData": {{"incident_id": "{incident}"}}}}"#)), 400),
        (post(&tenant, "guess/start-async", &incident), 404),
        (post(&tenant, "explain_incident/start-async", "nonsense"), 404),
        (post(&tenant, "explain_incident/start?runId=unknown", &incident), 404),
        (post(&tenant, "explain_incident/stream?runId=r", &incident), 501),
        (post(&other, "explain_incident/start-async?runId=r", &incident), 404),
        (read(&other, "explain_incident/runs/r"), 404),
    ] {
        assert_eq!(answer.problem().0, status, "{}", answer.text);
    }
    assert_eq!(read(&other, "explain_incident/runs").json()["total"], 0);
    assert_eq!(read(&tenant, "explain_incident/runs").json()["total"], 1);

    tenant.deliver([&Crash { issue: 2, ..Default::default() }.delivery()]);
    let mut ids = tenant.list("incidents").into_iter().map(|mut it| it["id"].take());
    let second = ids.find(|id| *id != incident).unwrap();
    let taken = post(&tenant, "explain_incident/start-async?runId=r", second.as_str().unwrap());
    assert_eq!((taken.problem().0, desk.questions()), (400, 1));
}
