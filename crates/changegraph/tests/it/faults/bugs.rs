//! A delivery, a job or a loop trips a bug.

use std::fs;
use std::os::unix::process::ExitStatusExt;
use std::process::Command;

use super::run::Run;
use super::script::{SCRIPT, filler};
use crate::harness::{Install, eventually};

fn with_failpoints(install: &Install, args: &[&str]) -> Command {
    let mut command = install.command(args);
    // A core dump would land in the working directory.
    command.env("CHANGEGRAPH_FAILPOINTS", install.path("")).current_dir(install.path(""));
    command
}

#[test]
fn a_delivery_that_panics_is_a_dead_letter_until_the_bug_is_mended() {
    let install = Install::new();
    let server = install.start(with_failpoints(&install, &["serve"]));
    let mut run = Run::new(&install, &server);
    let poison = [("read", filler()), ("apply", filler())];

    run.under_load(&poison, |(site, delivery)| {
        fs::write(install.path(site), format!("panic {}", delivery.id)).unwrap();
        run.insist(delivery);
    });

    run.assert_as_quiet_but_for(&[&poison[0].1, &poison[1].1]);
    let errors = run.tenant.column("dead-letters", "error").to_string();
    for (site, _) in poison {
        assert!(errors.contains(&format!("failpoint {site}")), "{errors}");
        fs::remove_file(install.path(site)).unwrap();
    }
    run.tenant.run(&["dead-letter", "retry", "--all"]);
    run.assert_as_quiet();
}

#[test]
fn a_delivery_that_keeps_ending_the_process_is_the_only_dead_letter() {
    let install = Install::new();
    let web = install.start(install.command(&["serve", "--role", "web"]));
    let start_worker = || install.start(with_failpoints(&install, &["serve", "--role", "worker"]));
    let (mut worker, poison) = (start_worker(), filler());
    let mut run = Run::new(&install, &web);
    fs::write(install.path("read"), format!("overflow {}", poison.id)).unwrap();

    run.under_load_once(|| {
        run.insist(&poison);
        assert!(worker.exit_status().signal().is_some());
        // After its batch, it ends three workers that try it alone.
        for _ in 0..3 {
            assert!(start_worker().exit_status().signal().is_some());
        }
        run.expire_leases();
        worker = start_worker();
    });

    run.assert_as_quiet_but_for(&[&poison]);
    let error = run.tenant.column("dead-letters", "error").to_string();
    assert!(error.contains("reading it ended the process"), "{error}");
}

#[test]
fn a_loop_or_a_job_that_panics_is_run_again() {
    let install = Install::new();
    let server = install.start(with_failpoints(&install, &["serve"]));
    let mut run = Run::new(&install, &server);
    let faults = [
        ("inbox", "the inbox loop panicked"),
        ("job", "a job failed"),
        ("jobs", "the jobs loop panicked"),
    ];

    run.under_load(&faults, |(site, complaint)| {
        fs::write(install.path(site), "panic").unwrap();
        run.insist(&SCRIPT.repeated_push());
        eventually("the panic is logged", || server.log().find(complaint));
        fs::remove_file(install.path(site)).unwrap();
    });

    run.expire_leases();
    run.insist(&SCRIPT.repeated_push());
    run.assert_as_quiet();
}
