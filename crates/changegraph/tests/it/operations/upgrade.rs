//! A release starts on the schema of another.

use std::fs::{self, File};

use super::count;
use crate::harness::{Install, Server, Session, eventually, get};

#[test]
fn a_migration_gives_way_to_a_long_reader_and_then_goes_through() {
    let (install, all) = (Install::with_released_schema(), sqlx::migrate!("../../migrations"));
    let released = count(&install, "_sqlx_migrations");
    let mut backup = Session::open(&install.superuser_url()).unwrap();
    backup.sql("BEGIN; LOCK changegraph.deliveries IN ACCESS SHARE MODE").unwrap();

    let (mut command, log) = (install.command(&["tenant", "add", "acme"]), install.path("log"));
    command.stdout(File::create(install.path("out")).unwrap()).stderr(File::create(&log).unwrap());
    let mut upgrade = Server::unheard(command);
    eventually("it gives way", || fs::read_to_string(&log).unwrap().find("waits for a table"));
    assert_eq!(count(&install, "deliveries"), 0);
    assert_eq!(count(&install, "_sqlx_migrations"), released);

    drop(backup);
    assert!(upgrade.exit_status().success());
    assert_eq!(count(&install, "_sqlx_migrations"), all.iter().len());
}

#[test]
fn a_stale_timeline_is_decided_however_long_that_takes() {
    let install = Install::new();
    install.json(&["tenant", "add", "acme"]);
    install.sql("INSERT INTO stale_timelines SELECT tenant_id FROM tenants").unwrap();
    let mut obstacle = Session::open(&install.superuser_url()).unwrap();
    obstacle.sql("BEGIN; LOCK changegraph.changes").unwrap();

    let mut serve = install.command(&["serve"]);
    serve.env("CHANGEGRAPH_DATABASE_TIMEOUT_SECONDS", "1");
    std::thread::scope(|scope| {
        scope.spawn(|| install.start(serve));
        let overdue = "SELECT pid::text FROM pg_stat_activity WHERE datname = current_database()
            AND wait_event_type = 'Lock' AND query_start < now() - interval '1.2 s'";
        eventually("a statement outlasts the timeout", || install.sql(overdue).unwrap().pop());
        drop(obstacle);
    });
    assert_eq!(count(&install, "stale_timelines"), 0);
}

#[test]
fn a_newer_schema_is_refused_and_left_as_it_is() {
    let install = Install::new();
    let running = install.serve();
    let migrate =
        "INSERT INTO _sqlx_migrations (version, description, success, checksum, execution_time)
        VALUES (9999, 'from a newer release', true, '', 0)";
    install.sql(migrate).unwrap();

    for command in [&["serve", "--listen", "127.0.0.1:0"][..], &["tenant", "add", "acme"]] {
        let refusal = install.failure(command);
        assert!(refusal.contains("schema of a newer release (migration 9999)"), "{refusal}");
    }
    let doctor = install.run(&["doctor"], b"");
    assert_eq!(doctor.status.code(), Some(1));
    assert!(String::from_utf8(doctor.stdout).unwrap().contains("newer release"));
    assert_eq!(get(&format!("{}/readyz", running.url), None).status, 503);
    assert_eq!(count(&install, "tenants"), 0);
}
