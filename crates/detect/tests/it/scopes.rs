use std::fs;

use changegraph_detect::{History, Options, RiskLevel, Scope, detect_changes};

use crate::repo::{Repo, TAX, changes, compare, git};

const TAX_MODIFIED: [&str; 1] = ["Modified src/tax.ts tax"];

#[test]
fn a_clean_checkout_has_no_risk_in_any_scope() {
    let repo = Repo::shop();
    repo.write("src/tax.ts", TAX);
    for scope in [Scope::Unstaged, Scope::Staged, Scope::All, compare("main")] {
        let summary = repo.report(scope).summary;
        assert_eq!((summary.changed_files, summary.risk_level), (0, RiskLevel::None));
    }
}

#[test]
fn s7_an_untracked_file_is_added_unless_ignored() {
    let repo = Repo::shop();
    repo.write(".git/info/exclude", "build/");
    repo.write("build/out.ts", "export function built() {}");
    repo.write("src/new/gift.ts", "export function gift() {}");
    for scope in [Scope::Unstaged, Scope::All, compare("main")] {
        assert_eq!(changes(&repo.report(scope)), ["Added src/new/gift.ts gift"]);
    }
    assert_eq!(repo.report(Scope::Staged).summary.changed_files, 0);
}

#[test]
fn s8_staged_reads_only_the_index() {
    let repo = Repo::shop();
    repo.edit_tax();
    repo.git(&["add", "."]);
    repo.write("src/tax.ts", TAX.replace("0.2", "0.3").replace("return 1", "return 2"));
    assert_eq!(changes(&repo.report(Scope::Staged)), TAX_MODIFIED);
    assert_eq!(changes(&repo.report(Scope::Unstaged)), ["Modified src/tax.ts fee"]);
    assert_eq!(repo.report(Scope::All).summary.modified_count, 2);
}

#[test]
fn an_edit_that_is_staged_and_then_undone_is_no_change_from_head() {
    let repo = Repo::shop();
    repo.edit_tax();
    repo.git(&["add", "."]);
    repo.write("src/tax.ts", TAX);
    assert_eq!(repo.report(Scope::All).summary.changed_files, 0);
}

#[test]
fn s9_compare_starts_from_the_merge_base() {
    let repo = Repo::shop();
    repo.git(&["branch", "feature"]);
    repo.write("src/later.ts", "export function later() {}");
    repo.commit();
    repo.git(&["switch", "feature"]);
    repo.edit_tax();
    repo.commit();
    assert_eq!(changes(&repo.report(compare("main"))), TAX_MODIFIED);
}

#[test]
fn s3_a_file_deleted_from_disk_breaks_its_callers() {
    let repo = Repo::shop();
    fs::remove_file(repo.path.join("src/tax.ts")).unwrap();
    let report = repo.report(Scope::Unstaged);
    assert_eq!(changes(&report), ["Deleted src/tax.ts tax", "Deleted src/tax.ts fee"]);
    assert_eq!(report.summary.risk_level, RiskLevel::High);
}

#[test]
fn a_hook_reads_its_own_temporary_index_and_no_other() {
    let (repo, other) = (Repo::shop(), Repo::shop());
    repo.edit_tax();
    repo.git(&["add", "."]);
    let temporary = repo.path.join(".git/next-index");
    fs::copy(repo.path.join(".git/index"), &temporary).unwrap();
    repo.git(&["reset"]);
    let staged = |repo: &Repo| Options::new(&repo.path).scope(Scope::Staged).index_file(&temporary);
    assert_eq!(changes(&detect_changes(&staged(&repo)).unwrap()), TAX_MODIFIED);
    assert_eq!(detect_changes(&staged(&other)).unwrap().summary.changed_files, 0);
}

#[test]
fn commits_of_a_bare_repository_are_compared() {
    let repo = Repo::shop();
    repo.edit_tax();
    repo.commit();
    git(repo.scratch.path(), &["clone", "--bare", "repo", "mirror.git"]);
    let mirror = repo.scratch.path().join("mirror.git");

    let history = History::open(&mirror, None).unwrap();
    let report = history.compare_commits(Some("main~"), "main").unwrap();
    assert_eq!(changes(&report), TAX_MODIFIED);
    assert_eq!(report.affected_processes[0].name, "total");
    assert_eq!(history.compare_commits(None, "main~").unwrap().summary.added_count, 3);
    assert_eq!(detect_changes(&Options::new(mirror).scope(compare("main~"))).unwrap(), report);
}
