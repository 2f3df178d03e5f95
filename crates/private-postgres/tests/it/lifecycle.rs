//! Starting, sharing, stopping and crashing.

use std::path::Path;
use std::{fs, thread};

use nix::sys::signal::{Signal, kill, killpg};
use nix::unistd::Pid;

use crate::harness::{DataDir, Holder, Outcome, eventually};

const KEEP_A_ROW: &str = "CREATE TABLE kept AS SELECT 'é' AS letter";
const READ_THE_ROW: &str = "SELECT letter FROM kept";

pub(crate) fn keeps_data_between_runs_and_leaves_nothing_running() -> Outcome {
    let dir = DataDir::new()?;
    let cluster = dir.start()?;
    let show = |setting| dir.query(&cluster.url(), &format!("SHOW {setting}"));
    assert_eq!(show("fsync")?, "on");
    assert_eq!(show("listen_addresses")?, "");
    assert_eq!(show("server_encoding")?, "UTF8");
    assert!(show("max_connections")?.parse::<u32>()? >= 200);
    let socket_folder = show("unix_socket_directories")?;
    dir.query(&cluster.url(), KEEP_A_ROW)?;
    let processes = dir.processes()?;

    drop(cluster);

    assert!(processes.are_gone());
    assert!(!Path::new(&socket_folder).exists());
    assert!(!dir.cluster_file("postmaster.pid").exists(), "the shutdown was not clean");
    assert_eq!(dir.query(&dir.start()?.url(), READ_THE_ROW)?, "é");
    Ok(())
}

pub(crate) fn concurrent_starters_share_one_server() -> Outcome {
    let dir = DataDir::new()?;
    let mut clusters = in_parallel(|| dir.start())?;
    let processes = dir.processes()?;

    while let Some(cluster) = clusters.pop() {
        assert_eq!(dir.query(&cluster.url(), "SELECT 1")?, "1");
        assert_eq!(dir.processes()?, processes);
    }
    assert!(processes.are_gone());
    Ok(())
}

pub(crate) fn holders_may_come_and_go_at_any_moment() -> Outcome {
    let dir = DataDir::new()?;
    dir.query(&dir.start()?.url(), "CREATE TABLE visits ()")?;
    let visit = |url: &str| dir.query(url, "INSERT INTO visits DEFAULT VALUES");

    let visitors = in_parallel(|| {
        // This one leaves without waiting, so the next start may meet a shutdown in progress.
        let holder = Holder::of(&dir)?;
        visit(&holder.url)?;
        holder.process.wait_with_output()?;
        visit(&dir.start()?.url())
    })?;

    let visits = dir.query(&dir.start()?.url(), "SELECT count(*) FROM visits")?;
    assert_eq!(visits.parse::<usize>()?, visitors.len() * 2);
    Ok(())
}

pub(crate) fn stops_after_its_last_holder_is_killed() -> Outcome {
    let dir = DataDir::new()?;
    let mut holder = Holder::of(&dir)?;
    let processes = dir.processes()?;

    holder.process.kill()?;
    holder.process.wait()?;

    eventually("Postgres and the watcher are gone", || processes.are_gone())?;
    assert!(!dir.cluster_file("postmaster.pid").exists(), "the shutdown was not clean");
    Ok(())
}

pub(crate) fn outlives_the_process_group_and_pipes_of_its_starter() -> Outcome {
    let dir = DataDir::new()?;
    let starter = Holder::of(&dir)?;
    let cluster = dir.start()?;
    let processes = dir.processes()?;

    killpg(Pid::from_raw(starter.process.id().cast_signed()), Signal::SIGKILL)?;
    // Returns only once nothing has the starter's stdout or stderr open.
    starter.process.wait_with_output()?;

    assert_eq!(dir.query(&cluster.url(), "SELECT 1")?, "1");
    assert_eq!(dir.processes()?, processes);
    drop(cluster);
    assert!(processes.are_gone());
    Ok(())
}

pub(crate) fn restarts_a_killed_server() -> Outcome {
    let dir = DataDir::new()?;
    let first = dir.start()?;
    dir.query(&first.url(), KEEP_A_ROW)?;

    kill(dir.processes()?.postmaster, Signal::SIGKILL)?;
    let second = dir.start()?;

    assert_eq!(second.url(), first.url());
    assert_eq!(dir.query(&first.url(), READ_THE_ROW)?, "é");
    let processes = dir.processes()?;
    drop((first, second));
    assert!(processes.are_gone());
    Ok(())
}

pub(crate) fn ignores_a_stale_pid_file_that_names_a_live_process() -> Outcome {
    let (dir, bystander) = (DataDir::new()?, DataDir::new()?);
    let running = bystander.start()?;
    dir.query(&dir.start()?.url(), KEEP_A_ROW)?;

    fs::copy(bystander.cluster_file("postmaster.pid"), dir.cluster_file("postmaster.pid"))?;

    assert_eq!(dir.query(&dir.start()?.url(), READ_THE_ROW)?, "é");
    assert_eq!(bystander.query(&running.url(), "SELECT 1")?, "1");
    Ok(())
}

#[cfg(target_os = "linux")]
pub(crate) fn stops_when_the_watcher_is_killed() -> Outcome {
    let dir = DataDir::new()?;
    let first = dir.start()?;
    dir.query(&first.url(), KEEP_A_ROW)?;
    let processes = dir.processes()?;

    kill(processes.watcher, Signal::SIGKILL)?;

    eventually("Postgres is gone", || processes.are_gone())?;
    let _second = dir.start()?;
    assert_eq!(dir.query(&first.url(), READ_THE_ROW)?, "é");
    Ok(())
}

fn in_parallel<T: Send>(task: impl Fn() -> Outcome<T> + Sync) -> Outcome<Vec<T>> {
    thread::scope(|scope| {
        let threads: Vec<_> = (0..5).map(|_| scope.spawn(&task)).collect();
        threads.into_iter().map(|thread| thread.join().map_err(|_| "a task panicked")?).collect()
    })
}
