//! Postgres goes away, and comes back.

use std::fs;
use std::path::Path;

use nix::sys::signal::Signal::{self, SIGINT, SIGKILL, SIGQUIT};
use nix::sys::signal::kill;
use nix::unistd::Pid;

use super::run::Run;
use crate::harness::{Install, eventually};

/// SIGINT is a fast shutdown. After SIGQUIT, an immediate one, the next start is a crash recovery.
pub(super) fn stop_postgres(folder: &Path, signal: Signal) {
    let pid_file = fs::read_to_string(folder.join("postgres/data/postmaster.pid")).unwrap();
    let postmaster = Pid::from_raw(pid_file.lines().next().unwrap().parse().unwrap());
    kill(postmaster, signal).unwrap();
    eventually("Postgres has stopped", || kill(postmaster, None).err());
}

#[test]
fn another_postgres_is_restarted() {
    let folder = tempfile::tempdir().unwrap();
    let install = Install::in_cluster(folder.path());
    let server = install.serve();
    let mut run = Run::new(&install, &server);

    run.under_load(&[SIGINT, SIGQUIT], |&signal| {
        let _stalled = if signal == SIGINT { run.stall_a_batch() } else { run.stall_a_ranking() };
        stop_postgres(folder.path(), signal);
        assert_eq!(run.probe(), Some(503));
        Install::join_cluster(folder.path());
    });

    run.assert_as_quiet();
}

#[test]
fn the_private_postgres_comes_back_by_itself_and_after_its_server_is_killed() {
    let install = Install::with_private_postgres();
    let mut server = install.serve();
    let mut run = Run::new(&install, &server);

    run.under_load(&[Some(SIGINT), Some(SIGQUIT), Some(SIGKILL), None], |&signal| match signal {
        Some(signal) => stop_postgres(&install.path("data"), signal),
        None => {
            server.signal(SIGKILL);
            run.aim_at(&[]);
            server = install.serve();
            run.expire_leases();
            run.aim_at(&[&server]);
        }
    });

    run.assert_as_quiet();
}
