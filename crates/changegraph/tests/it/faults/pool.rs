//! The connections to Postgres are cut, fall silent, or are shared by all tenants.

use std::io::Write;
use std::net::TcpStream;
use std::thread;

use serde_json::json;

use super::proxy::Proxy;
use super::run::Run;
use crate::harness::{Crash, Install, Tenant, eventually};

const SERVICE: &str =
    "pg_stat_activity WHERE datname = current_database() AND application_name = 'changegraph'";

#[test]
fn every_connection_is_ended() {
    let install = Install::new();
    let server = install.serve();
    let mut run = Run::new(&install, &server);

    run.under_load(&[Run::stall_a_batch, Run::stall_a_ranking], |stall| {
        let _stalled = stall(&run);
        assert_ne!(
            run.sql(&format!("SELECT pg_terminate_backend(pid)::text FROM {SERVICE}")).len(),
            0
        );
    });
    // With no later delivery to ask for it again, this ranking must not count as failed.
    run.tenant.settle();
    run.sql("UPDATE incidents SET analysis_id = NULL");
    let stalled = run.stall_a_ranking();
    run.sql(&format!("SELECT pg_terminate_backend(pid)::text FROM {SERVICE}"));
    drop(stalled);

    run.assert_as_quiet();
}

#[test]
fn every_connection_is_cut_and_then_falls_silent() {
    let install = Install::new();
    let proxy = Proxy::before(&install);
    let mut serve = install.command(&["serve"]);
    serve.env("DATABASE_URL", &proxy.database_url).env("CHANGEGRAPH_DATABASE_CONNECTIONS", "4");
    serve.env("CHANGEGRAPH_DATABASE_TIMEOUT_SECONDS", "2");
    let server = install.start(serve);
    let mut run = Run::new(&install, &server);

    // Postgres never learns that the stalled batch's client is gone, and it has the tenant's lock.
    run.under_load(&[Proxy::cut, Proxy::silence], |fault| {
        let _stalled = run.stall_a_batch();
        fault(&proxy);
    });

    run.assert_as_quiet();
}

#[test]
fn tenants_that_share_one_connection_stay_apart() {
    let install = Install::new();
    let mut serve = install.command(&["serve"]);
    serve.env("CHANGEGRAPH_DATABASE_CONNECTIONS", "1");
    serve.env("CHANGEGRAPH_DATABASE_TIMEOUT_SECONDS", "2");
    let server = install.start(serve);
    let mut run = Run::new(&install, &server);
    let other = Tenant::add(&install, &server, "other");
    let crash = Crash { issue: 9, ..Crash::default() }.delivery();
    other.deliver([&crash]);
    let list = |tenant: &Tenant<'_>, list| {
        let answered = || Some(tenant.get(list)).filter(|answer| answer.status != 503);
        eventually("the list is served", answered).json()["items"].take()
    };
    let incidents = list(&other, "incidents");
    assert_eq!(incidents[0]["external_id"], "9");
    let assert_apart = || {
        assert_eq!(list(&other, "incidents"), incidents);
        assert_eq!((list(&other, "changes"), list(&other, "deploys")), (json!([]), json!([])));
        assert!(!list(&run.tenant, "incidents").as_array().unwrap().contains(&incidents[0]));
    };
    let cancel = format!("SELECT pg_cancel_backend(pid)::text FROM {SERVICE}");
    let read = |url: &str| {
        let mut client = TcpStream::connect(url.trim_start_matches("http://")).unwrap();
        let token = &run.tenant.token;
        write!(
            client,
            "GET /api/v1/incidents HTTP/1.1\r\nhost: a\r\nauthorization: Bearer {token}\r\n\r\n"
        )
        .unwrap();
        client
    };

    run.under_load_once(|| (0..5).for_each(|_| assert_apart()));
    run.tenant.settle();
    assert_eq!(run.sql(&format!("SELECT pid::text FROM {SERVICE}")).len(), 1);

    // A statement fails.
    thread::scope(|scope| {
        let mut asked = None;
        let ask = || asked = Some(scope.spawn(|| run.tenant.get("incidents").status));
        let _stalled = run.stall("incidents", ask);
        run.sql(&cancel);
        assert_eq!(asked.unwrap().join().unwrap(), 503);
    });
    assert_apart();
    // The client hangs up in the middle of one.
    let mut client = None;
    let stalled = run.stall("incidents", || client = Some(read(&server.url)));
    drop((client, stalled));
    assert_apart();
    // One times out.
    let mut stalled = run.session();
    stalled.sql("BEGIN; LOCK incidents").unwrap();
    assert_eq!(run.tenant.get("incidents").status, 503);
    drop(stalled);
    assert_apart();

    run.assert_as_quiet();
    assert_eq!(other.settle()["deliveries"], 1);
}

#[test]
fn a_batch_that_is_stuck_holds_up_no_other_tenant() {
    let install = Install::new();
    let mut serve = install.command(&["serve"]);
    serve.env("CHANGEGRAPH_DATABASE_TIMEOUT_SECONDS", "3600");
    let server = install.start(serve);
    let mut run = Run::new(&install, &server);
    let other = Tenant::add(&install, &server, "other");

    run.under_load_once(|| {
        let _stalled = run.stall_a_batch();
        other.deliver([&Crash { issue: 9, ..Crash::default() }.delivery()]);
        assert_eq!(other.column("incidents", "verdict"), json!(["insufficient_data"]));
        assert_ne!(run.tenant.get("status").json()["pending"], 0);
    });

    run.assert_as_quiet();
}
