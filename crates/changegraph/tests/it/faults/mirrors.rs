//! A mirror is damaged, grows too large, or is removed while it is being fetched.

use std::collections::BTreeSet;
use std::fs::{self, File, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use nix::sys::signal::Signal::SIGTERM;
use serde_json::{Value, json};

use super::run::Run;
use super::script::{SCRIPT, filler, git};
use crate::harness::{
    CART, CRASHING_LINE, HOUR, Install, Server, Story, Tenant, eventually, stderr,
};

type Damage = fn(&Path);

/// Each is given the mirror's `repo.git`.
const DAMAGES: [(&str, Damage); 9] = [
    ("blobs are missing", |repo| {
        let blob =
            String::from_utf8(git(repo, &["rev-parse", "main:src/footer.js"]).stdout).unwrap();
        let tax = String::from_utf8(git(repo, &["rev-parse", "main~2:src/tax.js"]).stdout).unwrap();
        for (folder, file) in [blob.trim(), tax.trim()].map(|it| it.split_at(2)) {
            fs::remove_file(repo.join("objects").join(folder).join(file)).unwrap();
        }
    }),
    ("a commit is missing", |repo| {
        let commit = String::from_utf8(git(repo, &["rev-parse", "main~1"]).stdout).unwrap();
        let (folder, file) = commit.trim().split_at(2);
        fs::remove_file(repo.join("objects").join(folder).join(file)).unwrap();
    }),
    ("the pack is truncated", |repo| {
        assert!(git(repo, &["repack", "-a", "-d", "-q"]).status.success());
        for pack in files_in(&repo.join("objects/pack")) {
            let bytes = fs::read(&pack).unwrap();
            if pack.extension().unwrap() == "pack" {
                replace(&pack, &bytes[..bytes.len() / 2]);
            }
        }
    }),
    ("HEAD is garbage", |repo| replace(&repo.join("HEAD"), b"garbage")),
    ("the config is garbage", |repo| replace(&repo.join("config"), b"[garbage")),
    ("the refs are garbage", |repo| replace(&repo.join("packed-refs"), b"garbage")),
    ("every file is garbage", |repo| {
        files_in(repo.parent().unwrap()).iter().for_each(|file| replace(file, b"garbage"));
    }),
    ("a branch is behind, and locked", |repo| {
        assert!(git(repo, &["update-ref", "refs/heads/main", "main~1"]).status.success());
        for lock in ["refs/heads/main.lock", "packed-refs.lock", "config.lock"] {
            File::create(repo.join(lock)).unwrap();
        }
    }),
    ("the folder of all mirrors is gone", |repo| {
        fs::remove_dir_all(repo.ancestors().nth(3).unwrap()).unwrap();
    }),
];

fn files_in(folder: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
    paths.flat_map(|path| if path.is_dir() { files_in(&path) } else { vec![path] }).collect()
}

/// Git's objects are read-only.
fn replace(file: &Path, bytes: &[u8]) {
    fs::remove_file(file).unwrap();
    fs::write(file, bytes).unwrap();
}

pub(super) fn the_mirror(install: &Install) -> PathBuf {
    let only = |folder: PathBuf| fs::read_dir(folder).unwrap().next().unwrap().unwrap().path();
    only(only(install.path("data/mirrors")))
}

#[test]
fn a_mirror_is_deleted_again_and_again() {
    let install = Install::new();
    let server = install.serve();
    let mut run = Run::new(&install, &server);

    run.under_load(&[(); 4], |()| {
        let mirrors = install.path("data/mirrors");
        eventually("a mirror has been deleted", || fs::remove_dir_all(&mirrors).ok());
        run.insist(&SCRIPT.repeated_push());
    });

    // A fetch that loses its mirror twice in a row fails, and waits for its retry.
    eventually("no job is pending or failing", || {
        let status = run.tenant.get("status").json();
        (status["pending"] == 0 && status["failing_jobs"] == json!([])).then_some(())
    });
    run.assert_as_quiet();
}

fn rank_in_new_process(install: &Install, run: &mut Run<'_>) -> Server {
    let server = install.serve();
    run.aim_at(&[&server]);
    run.insist(&SCRIPT.repeated_push());
    run.assert_as_quiet();
    server
}

#[test]
fn a_damaged_mirror_mends_itself() {
    let install = Install::new();
    let mut server = install.serve();
    let mut run = Run::new(&install, &server);
    run.under_load_once(|| {});
    run.assert_as_quiet();
    let mirror = the_mirror(&install);
    let (repo, settled) = (mirror.join("repo.git"), run.sql("SELECT max(id)::text FROM analyses"));

    for (name, damage) in DAMAGES {
        println!("{name}");
        run.send_around(&[(); 8].map(|()| filler()), || {
            damage(&repo);
            run.insist(&SCRIPT.repeated_push());
        });
        run.assert_as_quiet();
        let fsck = || git(&repo, &["--git-dir=.", "fsck"]);
        // An object is not missed while all that follows from it is in the cache.
        if !fsck().status.success() {
            server.stop(SIGTERM);
            server = rank_in_new_process(&install, &mut run);
        }
        assert!(fsck().status.success(), "{}", stderr(&fsck()));
    }

    // A new process remembers no report. The first fills the disk's cache of parses again, and the
    // second finds it damaged.
    for is_damaged in [false, true] {
        server.stop(SIGTERM);
        if is_damaged {
            let parses = files_in(&mirror.join("cache"));
            assert_ne!(parses.len(), 0);
            parses.iter().for_each(|file| replace(file, b"garbage"));
        }
        server = rank_in_new_process(&install, &mut run);
    }

    let since = format!(
        "SELECT format('incidents/%s/evidence?analysis=%s', incident_id, id) FROM analyses
        WHERE id > {} OR id IN (SELECT analysis_id FROM incidents)",
        settled[0]
    );
    let scores = BTreeSet::from_iter(run.sql(&since).iter().map(|path| {
        let candidates = run.tenant.get(path).json()["candidates"].take();
        Vec::from_iter(candidates.as_array().unwrap().iter().map(|it| it["score"].to_string()))
    }));
    assert_eq!(scores.len(), SCRIPT.packages.len(), "a ranking on the way was wrong");
}

#[test]
fn a_mirror_past_its_limit_is_given_up_until_the_limit_is_raised() {
    let mut story = Story::new();
    let noise: String = (0..70_000).map(|_| uuid::Uuid::new_v4().simple().to_string()).collect();
    story.write("noise.txt", &noise).edit(CART, CRASHING_LINE).squash(1, HOUR);
    story.deploy(10);
    story.deliveries.push(story.crash().delivery());
    let install = Install::new();
    let mut serve = install.command(&["serve"]);
    serve.env("CHANGEGRAPH_MAX_MIRROR_MIB", "1");
    let server = install.start(serve);
    let mut tenant = Tenant::add(&install, &server, "acme");

    story.set_up(&tenant);
    tenant.deliver(&story.deliveries);

    let reason = "larger than the 1 MiB that CHANGEGRAPH_MAX_MIRROR_MIB allows";
    assert_eq!(tenant.package().ranked(), [1]);
    tenant.package().assert_says("UNKNOWN", reason);
    assert!(!the_mirror(&install).join("repo.git").exists());
    let doctor = install.run(&["doctor", "--json"], b"");
    let findings = serde_json::from_slice::<Value>(&doctor.stdout).unwrap().to_string();
    assert!(
        findings.contains(&format!("acme/shop cannot be mirrored: it is {reason}")),
        "{findings}"
    );

    server.stop(SIGTERM);
    let server = install.serve();
    tenant.url.clone_from(&server.url);
    eventually("it is ranked on lines", || (tenant.package()["verdict"] == "likely").then_some(()));
}

/// Has each fetch from a local repository make the file `fetching`, and then wait while it is there.
fn with_stalling_fetches(install: &Install) -> Command {
    let [hook, config, flag] = ["hook", "gitconfig", "fetching"].map(|name| install.path(name));
    let script = format!(
        "#!/bin/sh\n: >{flag:?}\nwhile [ -e {flag:?} ]; do sleep 0.05; done\nexec \"$@\"\n"
    );
    fs::write(&hook, script).unwrap();
    fs::set_permissions(&hook, Permissions::from_mode(0o700)).unwrap();
    fs::write(&config, format!("[uploadpack]\npackObjectsHook = {hook:?}\n")).unwrap();
    let mut serve = install.command(&["serve"]);
    serve.env("GIT_CONFIG_GLOBAL", config);
    serve
}

#[test]
fn a_fetch_does_not_bring_back_a_removed_mirror() {
    let install = Install::new();
    let server = install.start(with_stalling_fetches(&install));
    let (tenant, flag) = (Tenant::add(&install, &server, "acme"), install.path("fetching"));
    let story = Story::new();
    story.set_up(&tenant);
    eventually("the fetch has begun", || flag.exists().then_some(()));

    // Another machine's command leaves this one's folder to the fetch.
    let mut remove =
        install.command(&["repo", "remove", "--tenant", "acme", "--name", "acme/shop"]);
    remove.env("CHANGEGRAPH_KEY_FILE", install.path("data/key"));
    assert!(
        remove
            .env("CHANGEGRAPH_DATA_DIR", install.path("other"))
            .output()
            .unwrap()
            .status
            .success()
    );
    fs::remove_file(&flag).unwrap();
    tenant.settle();
    assert_eq!(fs::read_dir(install.path("data/mirrors")).unwrap().count(), 0);

    // This one's own command ends the fetch, which would otherwise wait for ever.
    tenant.run(&["repo", "add", "--name", "acme/shop", "--url", &story.url()]);
    eventually("the fetch has begun", || flag.exists().then_some(()));
    tenant.run(&["repo", "remove", "--name", "acme/shop"]);
    tenant.settle();
    fs::remove_file(&flag).unwrap();
    assert_eq!(fs::read_dir(install.path("data/mirrors")).unwrap().count(), 0);
}
