//! The cache saves time, and never changes the answer.

use std::path::Path;
use std::{fs, thread};

use changegraph_detect::{Options, Report, Scope, detect_changes};

use crate::repo::{Repo, files_in};

fn edited_shop() -> (Repo, Report) {
    let repo = Repo::shop();
    repo.edit_tax();
    let report = repo.report(Scope::Unstaged);
    assert_eq!(report.summary.affected_count, 1);
    (repo, report)
}

fn cached(repo: &Repo, cache: &Path) -> Report {
    detect_changes(&Options::new(&repo.path).cache_dir(cache)).unwrap()
}

#[test]
fn a_warm_cache_needs_no_blob() {
    let (repo, expected) = edited_shop();
    let cache = repo.scratch.path().join("cache");
    assert_eq!(cached(&repo, &cache), expected);
    files_in(&repo.path.join(".git/objects"))
        .iter()
        .for_each(|object| fs::remove_file(object).unwrap());
    assert_eq!(cached(&repo, &cache), expected);
}

#[test]
fn damage_anywhere_in_the_cache_changes_nothing() {
    let (repo, expected) = edited_shop();
    let cache = repo.scratch.path().join("cache");
    cached(&repo, &cache);
    let [pack] = &files_in(&cache)[..] else { panic!("one run writes one pack") };
    let whole = fs::read(pack).unwrap();
    for position in (0..whole.len()).rev().step_by(whole.len() / 24) {
        let mut flipped = whole.clone();
        flipped[position] ^= 0x55;
        for damaged in [&flipped[..], &whole[..position]] {
            files_in(&cache).iter().for_each(|file| fs::remove_file(file).unwrap());
            fs::write(pack, damaged).unwrap();
            assert_eq!(cached(&repo, &cache), expected, "at byte {position}");
        }
    }
}

#[test]
fn a_cache_that_cannot_be_written_changes_nothing() {
    let (repo, expected) = edited_shop();
    // Permissions would not stop root.
    repo.write("../file", "not a folder");
    assert_eq!(cached(&repo, &repo.scratch.path().join("file/cache")), expected);
}

#[test]
fn concurrent_runs_can_share_a_cache() {
    let (repo, expected) = edited_shop();
    let cache = repo.scratch.path().join("cache");
    thread::scope(|scope| {
        for _ in 0..6 {
            scope.spawn(|| assert_eq!(cached(&repo, &cache), expected));
        }
    });
}
