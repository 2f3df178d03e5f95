//! The repository is only read, and nothing that it configures is run.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use changegraph_detect::{History, Scope};

use crate::repo::{Repo, TAX, changes, compare, files_in, git};

/// A script that leaves a file called `ran` beside the repository.
fn tripwire(repo: &Repo, path: &str) -> String {
    let marker = repo.scratch.path().join("ran");
    repo.write(path, format!("#!/bin/sh\ntouch '{}'\n", marker.display()));
    fs::set_permissions(repo.path.join(path), fs::Permissions::from_mode(0o755)).unwrap();
    repo.path.join(path).to_str().unwrap().to_owned()
}

#[test]
fn nothing_is_run_and_nothing_is_written() {
    let repo = Repo::shop();
    repo.write("crlf.js", "a();\n");
    repo.write("same.py", "x = 1\n");
    repo.commit();
    let script = tripwire(&repo, ".git/hooks/post-index-change");
    repo.write(
        ".git/info/attributes",
        "*.ts filter=a=b diff=d\n*.py filter=long\n*.js filter=a=b text",
    );
    let keys = [
        "filter.a=b.clean",
        "filter.long.process",
        "core.fsmonitor",
        "diff.d.textconv",
        "diff.external",
    ];
    keys.iter().for_each(|key| repo.git(&["config", key, &script]));
    repo.git(&["config", "filter.long.required", "true"]);
    // With the size unchanged, git has to read a file to know whether it changed.
    repo.write("src/tax.ts", TAX.replace("0.2", "0.3"));
    repo.write("same.py", "x = 1\n");
    repo.write("crlf.js", "a();\r\n");

    let state = || {
        let files = files_in(repo.scratch.path()).into_iter();
        files
            .map(|file| {
                (fs::read(&file).unwrap(), file.metadata().unwrap().modified().unwrap(), file)
            })
            .collect::<Vec<_>>()
    };
    let before = state();
    for scope in [Scope::Unstaged, Scope::All, compare("main")] {
        assert_eq!(changes(&repo.report(scope)), ["Modified src/tax.ts tax"]);
    }
    assert_eq!(repo.report(Scope::Staged).summary.changed_files, 0);
    assert!(!repo.scratch.path().join("ran").exists());
    assert!(state() == before, "a file was written");
}

#[test]
fn a_partial_clone_fetches_nothing_and_says_what_it_lacks() {
    let repo = Repo::shop();
    repo.edit_tax();
    repo.commit();
    repo.git(&["config", "uploadpack.allowFilter", "true"]);
    let url = format!("file://{}", repo.path.display());
    git(repo.scratch.path(), &["clone", "--bare", "--filter=blob:none", &url, "partial.git"]);
    let partial = repo.scratch.path().join("partial.git");
    git(&partial, &["config", "remote.origin.uploadpack", &tripwire(&repo, "../upload")]);

    let report =
        History::open(&partial, None).unwrap().compare_commits(Some("main~"), "main").unwrap();
    assert!(report.unanalyzed_files[0].reason.starts_with("could not be read"));
    assert!(report.summary.lower_bound);
    assert!(!repo.scratch.path().join("ran").exists());
}
