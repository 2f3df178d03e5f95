//! Disks that are really full: small file systems, mounted where only the test sees them.

use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, thread};

use nix::unistd::{getegid, geteuid};
use serde_json::json;

use crate::faults::mirrors::the_mirror;
use crate::faults::run::Run;
use crate::faults::script::SCRIPT;
use crate::harness::{Install, eventually};

const DISKS: &str = "CHANGEGRAPH_TEST_DISKS";

/// Runs this test again in a mount namespace, where it gets a folder with `postgres` and `mirrors`.
fn on_small_disks(test: fn(&Path)) {
    if let Some(disks) = env::var_os(DISKS) {
        return test(disks.as_ref());
    }
    let mut unshare = Command::new("unshare");
    // Only root may mount, and Postgres will not run as root.
    let as_before = if geteuid().is_root() {
        String::new()
    } else {
        unshare.arg("--map-root-user");
        format!("unshare --map-user={} --map-group={}", geteuid(), getegid())
    };
    let script = format!(
        r#"for disk in "${DISKS}/postgres" "${DISKS}/mirrors"; do
            mkdir "$disk" && mount -t tmpfs -o size=96m tmpfs "$disk" || exit
        done
        exec {as_before} "$@""#
    );
    let disks = tempfile::tempdir().unwrap();
    unshare.args(["--mount", "sh", "-c", &script, "sh"]).arg(env::current_exe().unwrap());
    unshare.args(["--ignored", "--exact", thread::current().name().unwrap()]);
    let output = unshare.env(DISKS, disks.path()).output().unwrap();
    let said = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    assert!(output.status.success() && said.contains(" 1 passed"), "{said}");
}

/// Takes all the free space of a disk, until it is dropped.
struct Ballast(PathBuf);

impl Ballast {
    fn on(disk: &Path) -> Self {
        let ballast = Self(disk.join("ballast"));
        File::create(&ballast.0).unwrap();
        ballast.top_up();
        ballast
    }

    fn top_up(&self) {
        let mut file = File::options().append(true).open(&self.0).unwrap();
        let full = io::copy(&mut io::repeat(0), &mut file).unwrap_err();
        assert_eq!(full.kind(), ErrorKind::StorageFull);
    }
}

impl Drop for Ballast {
    fn drop(&mut self) {
        fs::remove_file(&self.0).unwrap();
    }
}

#[derive(Clone, Copy)]
enum Full {
    Tables,
    Wal,
    ParseCache,
    Mirror,
}

#[test]
#[ignore = "needs unshare, and root or user namespaces"]
fn the_disks_fill_up() {
    on_small_disks(|disks| {
        let install = Install::with_private_postgres();
        fs::create_dir(install.path("data")).unwrap();
        let [postgres, mirrors] = ["postgres", "mirrors"].map(|name| {
            symlink(disks.join(name), install.path("data").join(name)).unwrap();
            disks.join(name)
        });
        let server = install.serve();
        let mut run = Run::new(&install, &server);
        let failing_jobs = || run.tenant.get("status").json()["failing_jobs"].take();

        run.under_load(
            &[Full::Tables, Full::Wal, Full::ParseCache, Full::Mirror],
            |full| match full {
                Full::Tables => {
                    let _ballast = Ballast::on(&postgres);
                    eventually("deliveries are refused", || run.probe().filter(|&it| it == 503));
                }
                // With no room for its next segment of WAL, Postgres crashes and cannot start.
                Full::Wal => {
                    let (mut session, ballast) = (run.session(), Ballast::on(&postgres));
                    eventually("Postgres has stopped", || {
                        ballast.top_up();
                        let _ = session.sql("SELECT pg_switch_wal()::text, txid_current()");
                        server.log().find("the private Postgres has stopped")
                    });
                    assert_eq!(run.probe(), Some(503));
                }
                Full::ParseCache => {
                    run.tenant.settle();
                    let _ = fs::remove_dir_all(the_mirror(&install).join("cache"));
                    let _ballast = Ballast::on(&mirrors);
                    run.insist(&SCRIPT.repeated_push());
                    assert_eq!(run.tenant.settle()["failing_jobs"], json!([]));
                }
                Full::Mirror => {
                    run.tenant.settle();
                    let mirror = the_mirror(&install);
                    fs::remove_dir_all(mirror).unwrap();
                    let ballast = Ballast::on(&mirrors);
                    eventually("the cause is reported", || {
                        ballast.top_up();
                        run.insist(&SCRIPT.repeated_push());
                        run.tenant.settle();
                        failing_jobs().to_string().find("No space left on device")
                    });
                    assert_eq!(run.probe(), Some(202));
                }
            },
        );

        eventually("the rankings have been tried again", || {
            (failing_jobs() == json!([])).then_some(())
        });
        run.assert_as_quiet();
    });
}
