//! S13: unusual paths and repositories.

use std::fs;
use std::os::unix::fs::symlink;

use changegraph_detect::{Options, Scope, detect_changes};

use crate::repo::{Repo, TAX, changes, git, unanalyzed};

#[test]
fn s13_paths_with_spaces_cjk_and_control_characters() {
    let repo = Repo::empty(&[]);
    repo.write("税 金/計\t算.ts", "export function 税() { return 1; }");
    repo.write("my app.ts", "import { 税 } from './税 金/計\t算';\nexport const run = () => 税();");
    repo.commit();
    repo.write("税 金/計\t算.ts", "export function 税() { return 2; }");
    let report = repo.report(Scope::Unstaged);
    assert_eq!(changes(&report), ["Modified 税 金/計\t算.ts 税"]);
    assert_eq!(report.affected_processes[0].file_path, "my app.ts");
}

#[test]
fn s13_a_subfolder_of_a_linked_worktree() {
    let repo = Repo::shop();
    repo.git(&["worktree", "add", "../linked"]);
    let folder = repo.scratch.path().join("linked/src");
    fs::write(folder.join("tax.ts"), TAX.replace("0.2", "0.3")).unwrap();
    let report = detect_changes(&Options::new(folder).scope(Scope::All)).unwrap();
    assert_eq!(changes(&report), ["Modified src/tax.ts tax"]);
    assert_eq!(repo.report(Scope::All).summary.changed_files, 0);
}

#[test]
fn s13_no_commit_yet() {
    let repo = Repo::empty(&[]);
    repo.write("a.py", "def a(): pass");
    repo.git(&["add", "."]);
    repo.write("b.py", "def b(): pass");
    assert_eq!(changes(&repo.report(Scope::Staged)), ["Added a.py a"]);
    assert_eq!(changes(&repo.report(Scope::Unstaged)), ["Added b.py b"]);
    assert_eq!(changes(&repo.report(Scope::All)), ["Added a.py a", "Added b.py b"]);
}

#[test]
fn s13_a_submodule_is_listed_when_its_commit_changes() {
    let (repo, library) = (Repo::shop(), Repo::shop());
    repo.git(&["submodule", "add", library.path.to_str().unwrap(), "lib"]);
    repo.commit();
    assert_eq!(repo.report(Scope::All).summary.changed_files, 0);
    git(&repo.path.join("lib"), &["commit", "--allow-empty", "-m", "Move on"]);
    repo.edit_tax();
    let report = repo.report(Scope::All);
    assert_eq!(changes(&report), ["Modified src/tax.ts tax"]);
    assert_eq!(unanalyzed(&report), ["lib: submodule"]);
}

#[test]
fn s13_a_symlink_is_never_followed() {
    let repo = Repo::shop();
    repo.write("../outside/tax.ts", "export function secret() {}");
    symlink("../outside/tax.ts", repo.path.join("link.ts")).unwrap();
    fs::remove_dir_all(repo.path.join("src")).unwrap();
    symlink("../outside", repo.path.join("src")).unwrap();
    let report = repo.report(Scope::Unstaged);
    assert_eq!((report.summary.added_count, report.summary.deleted_count), (0, 3));
    assert_eq!(unanalyzed(&report), ["link.ts: symbolic link", "src: symbolic link"]);
}

#[test]
fn line_endings_that_git_converts_are_no_change() {
    let repo = Repo::shop();
    repo.git(&["config", "core.autocrlf", "false"]);
    repo.write("src/tax.ts", TAX.replace('\n', "\r\n"));
    let summary = repo.report(Scope::Unstaged).summary;
    assert_eq!((summary.changed_files, summary.changed_count), (1, 0));
    repo.git(&["config", "core.autocrlf", "true"]);
    assert_eq!(repo.report(Scope::Unstaged).summary.changed_files, 0);
}

#[test]
fn a_sha256_repository() {
    let repo = Repo::empty(&["--object-format=sha256"]).with_shop();
    repo.edit_tax();
    assert_eq!(changes(&repo.report(Scope::All)), ["Modified src/tax.ts tax"]);
}

#[test]
fn files_outside_a_sparse_checkout_are_not_deleted() {
    let repo = Repo::shop();
    repo.write(
        "web/page.ts",
        "import { tax } from '../src/tax';\nexport const page = () => tax(1);",
    );
    repo.commit();
    repo.git(&["sparse-checkout", "set", "src"]);
    repo.edit_tax();
    let summary = repo.report(Scope::All).summary;
    assert_eq!((summary.changed_files, summary.affected_count), (1, 2));
}
