use std::collections::BTreeMap;
use std::fs;
use std::io::Read;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::Output;
use std::sync::atomic::{AtomicBool, Ordering};

use changegraph_fixtures::Delivery;
use changegraph_sources::github::GITHUB;
use serde_json::json;

use super::{count, text};
use crate::harness::{Crash, Install, SECRET, Tenant, delivery, eventually, issue, stderr};
use crate::tenants::fill;

/// A bound on the load, should the backup hang.
const MOST_DELIVERIES: u64 = 20_000;

/// Every row and sequence as the superuser sees them, and what guards them.
pub(super) fn everything(install: &Install) -> BTreeMap<String, Vec<String>> {
    let tables = "SELECT tablename::text FROM pg_tables WHERE schemaname = 'changegraph'";
    let tables = install.sql(tables).unwrap().into_iter().filter(|it| it != "_sqlx_migrations");
    let catalog = [
        "(SELECT sequencename, last_value FROM pg_sequences)",
        "(SELECT relname, relrowsecurity, relforcerowsecurity, relacl, relowner FROM pg_class
            WHERE relnamespace = 'changegraph'::regnamespace)",
        "(SELECT conname, pg_get_constraintdef(oid) FROM pg_constraint
            WHERE connamespace = 'changegraph'::regnamespace)",
        "(SELECT tgname, tgenabled FROM pg_trigger WHERE NOT tgisinternal)",
    ];
    let rows = |from: String| {
        let sql = format!("SELECT to_jsonb(it)::text FROM {from} it ORDER BY 1");
        (from, install.sql(&sql).unwrap())
    };
    tables.chain(catalog.map(str::to_owned)).map(rows).collect()
}

fn unzipped(file: &Path) -> String {
    let mut text = String::new();
    flate2::read::GzDecoder::new(fs::File::open(file).unwrap()).read_to_string(&mut text).unwrap();
    text
}

#[track_caller]
fn assert_refused(output: &Output, cause: &str) {
    assert!(
        output.status.code() == Some(2) && stderr(output).contains(cause),
        "{cause}: {output:?}"
    );
}

#[test]
fn every_row_and_every_safeguard_comes_back_with_no_superuser_on_either_side() {
    let (old, new) = (Install::empty(), Install::empty());
    let server = old.serve();
    let mut tenants = ["acme", "other"].map(|slug| Tenant::add(&old, &server, slug));
    fill(&tenants[0]);
    let message = "a tab\t, a line\n\\.\n, a \\N and 🎉".to_owned();
    tenants[1].deliver([&Crash { message, ..Crash::default() }.delivery()]);
    drop(server);
    let user = old.database_name();
    old.cluster_sql(&format!(
        "CREATE ROLE {user} LOGIN NOINHERIT; GRANT changegraph_owner, changegraph_app TO {user};
        GRANT CREATE ON DATABASE {} TO {user}; ALTER ROLE {user} SET DateStyle = 'SQL, DMY'",
        new.database_name()
    ));
    let file = old.path("backup");

    for (install, verb) in [(&old, "backup"), (&new, "restore")] {
        let mut command = install.command(&[verb, text(&file)]);
        let url = format!("{}&user={user}", install.database_url());
        let output = command.env("DATABASE_URL", url).output().unwrap();
        assert!(output.status.success(), "{output:?}");
    }

    old.sql("UPDATE deliveries SET body = NULL WHERE state = 'applied'").unwrap();
    let (before, after) = (everything(&old), everything(&new));
    before.iter().for_each(|(name, rows)| assert_eq!(&after[name], rows, "{name}"));
    let server = new.serve();
    tenants[1].url.clone_from(&server.url);
    tenants[1].deliver([&Crash { issue: 2, ..Crash::default() }.delivery()]);
    assert_eq!(tenants[1].list("incidents").len(), 2);
    // A restore makes the foreign keys in another order, and so changes that of a cascade.
    new.json(&["tenant", "remove", "other"]);
    assert_eq!(new.sql("SELECT slug FROM tenants").unwrap(), ["acme"]);
    new.sql(&format!("DROP OWNED BY {user}; DROP ROLE {user}")).unwrap();
}

#[test]
fn only_the_bodies_that_are_still_needed_are_backed_up() {
    let (old, new) = (Install::empty(), Install::empty());
    let server = old.serve();
    let mut tenant = Tenant::add(&old, &server, "acme");
    let applied = Crash::default().delivery();
    let dead = delivery(GITHUB, "push", &json!({ "why": "malformed" }));
    let pending = Crash { issue: 2, ..Crash::default() }.delivery();
    assert_eq!([&applied, &dead].map(|it| tenant.post(it).status), [202, 202]);
    tenant.settle();
    let web = old.start(old.command(&["serve", "--role", "web"]));
    drop(server);
    tenant.url.clone_from(&web.url);
    assert_eq!(tenant.post(&pending).status, 202);
    let file = old.path("backup");

    old.json(&["backup", text(&file)]);
    new.json(&["restore", text(&file)]);

    let is_in_backup = |it: &Delivery| unzipped(&file).contains(&hex::encode(&it.body));
    assert_eq!([&applied, &dead, &pending].map(is_in_backup), [false, true, true]);
    let server = new.serve();
    tenant.url.clone_from(&server.url);
    assert_eq!([&applied, &dead, &pending].map(|it| tenant.post(it).status), [200; 3]);
    assert_eq!(tenant.settle()["dead_letters"], 1);
    assert_eq!(tenant.list("incidents").len(), 2);
}

#[test]
fn a_running_private_installation_moves_to_a_new_data_folder_with_its_key() {
    let (old, new) = (Install::with_private_postgres(), Install::with_private_postgres());
    let server = old.serve();
    let mut tenant = Tenant::add(&old, &server, "acme");
    let (claimed, busy) =
        (delivery(GITHUB, "ping", &json!({})), Tenant::add(&old, &server, "busy"));
    tenant.deliver([&claimed, &Crash::default().delivery()]);
    let package = tenant.get(&tenant.newest("evidence")).text;
    let (file, is_done) = (old.path("backup"), AtomicBool::new(false));

    let acknowledged = std::thread::scope(|scope| {
        scope.spawn(|| {
            for issue in (0..MOST_DELIVERIES).take_while(|_| !is_done.load(Ordering::SeqCst)) {
                assert_eq!(busy.post(&Crash { issue, ..Crash::default() }.delivery()).status, 202);
            }
        });
        let so_far = || busy.get("status").json()["deliveries"].as_u64().filter(|&it| it >= 5);
        let acknowledged = eventually("the load has begun", so_far);
        let report = old.json(&["backup", text(&file)]);
        is_done.store(true, Ordering::SeqCst);
        assert_eq!((&report["tenants"], &report["has_key"]), (&json!(2), &json!(true)));
        acknowledged
    });
    drop(server);
    new.json(&["restore", text(&file)]);

    for private in [&file, &new.path("data/key")] {
        assert_eq!(fs::metadata(private).unwrap().permissions().mode() & 0o777, 0o600);
    }
    assert!(!unzipped(&file).contains(SECRET) && !unzipped(&file).contains(&tenant.token));
    let (server, mut busy) = (new.serve(), busy);
    [&mut tenant, &mut busy].into_iter().for_each(|it| it.url.clone_from(&server.url));
    assert_eq!(tenant.get(&tenant.newest("evidence")).text, package);
    assert_eq!([&claimed, &issue("resolved", 0, 0)].map(|it| tenant.post(it).status), [200, 202]);
    // Each delivery opens one incident, so a backup of more than one moment would not add up.
    let deliveries = busy.settle()["deliveries"].as_u64().unwrap();
    let (mut incidents, mut cursor) = (0, json!(""));
    while let Some(at) = cursor.as_str() {
        let mut page = busy.get(&format!("incidents?cursor={at}")).json();
        incidents += page["items"].as_array().unwrap().len() as u64;
        cursor = page["next_cursor"].take();
    }
    assert!(deliveries >= acknowledged && incidents == deliveries, "{incidents} of {deliveries}");
}

#[test]
fn a_file_that_cannot_be_restored_is_named_so_and_leaves_nothing_behind() {
    let (old, new) = (Install::empty(), Install::empty());
    old.json(&["tenant", "add", "acme"]);
    old.json(&["token", "add", "--tenant", "acme"]);
    let whole = old.run(&["backup", "-"], b"").stdout;
    let file = old.path("backup");
    fs::write(&file, &whole).unwrap();
    let plain = unzipped(&file);
    let edited = |old: &str, new: &str| plain.replacen(old, new, 1).into_bytes();
    let tenant_row = plain.lines().find(|line| line.contains("\tacme\t")).unwrap();
    let mut wrong_checksum = whole.clone();
    wrong_checksum[whole.len() - 6] ^= 1;

    for (bytes, cause) in [
        (Vec::new(), "not a backup"),
        (b"-- PostgreSQL database dump\n".to_vec(), "not a backup"),
        (whole[..5].to_vec(), "cut short or damaged"),
        (whole[..whole.len() - 100].to_vec(), "cut short or damaged"),
        (wrong_checksum, "cut short or damaged"),
        (edited("\"end\"\n", ""), "cut short or damaged"),
        (edited("\"name\":\"tokens\"", "\"name\":\"pg_authid\""), "fits no migration"),
        (edited(&format!("{tenant_row}\n"), ""), "violates foreign key"),
        (edited("format 1", "format 2"), "newer ChangeGraph"),
        (edited("\"migrations\":{", "\"migrations\":{\"9999\":\"00\","), "newer ChangeGraph"),
        (edited("\"1\":\"", "\"1\":\"00"), "its migration 1 is not"),
    ] {
        assert_refused(&new.run(&["restore", "-"], &bytes), cause);
        assert_eq!(count(&new, "pg_namespace WHERE nspname = 'changegraph'"), 0, "{cause}");
        assert!(!new.path("data/key").exists(), "{cause}");
    }

    assert!(new.run(&["restore", "-"], plain.as_bytes()).status.success());
    assert_eq!(new.json(&["tenant", "list"]), old.json(&["tenant", "list"]));
}

#[test]
fn no_data_no_key_and_no_other_file_is_overwritten() {
    let (old, new) = (Install::empty(), Install::empty());
    let (file, old_key, new_key) = (old.path("backup"), old.path("data/key"), new.path("data/key"));
    let restore = || new.command(&["restore", text(&file)]);
    assert_refused(&old.run(&["backup", text(&file)], b""), "holds no installation");
    assert!(!file.exists() && !old_key.exists());
    old.json(&["tenant", "add", "acme"]);
    assert_refused(&old.run(&["backup", text(&old_key)], b""), "is no backup");
    old.json(&["backup", text(&file)]);
    old.json(&["backup", text(&file), "--without-key"]);
    assert!(!unzipped(&file).contains(fs::read_to_string(&old_key).unwrap().trim()));
    assert_refused(&old.run(&["restore", text(&file)], b""), "already has tenants");

    let server = new.serve();
    assert_refused(&restore().output().unwrap(), "Stop it first");
    drop(server);
    let own_key = fs::read(&new_key).unwrap();
    assert_refused(&restore().output().unwrap(), "is not the backup's");
    assert_eq!(fs::read(&new_key).unwrap(), own_key);
    assert_eq!(new.json(&["tenant", "list"])["items"], json!([]));

    fs::remove_file(&new_key).unwrap();
    assert_refused(&restore().output().unwrap(), "was made without its key");
    let wrong = restore().env("CHANGEGRAPH_KEY", "0".repeat(64)).output().unwrap();
    assert_refused(&wrong, "is not the backup's");
    assert!(restore().env("CHANGEGRAPH_KEY_FILE", &old_key).status().unwrap().success());
    assert_eq!((count(&new, "tenants"), new_key.exists()), (1, false));
}
