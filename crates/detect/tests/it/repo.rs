//! A scratch repository.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use changegraph_detect::{Options, Report, Scope, detect_changes};
use tempfile::TempDir;

pub(crate) const TAX: &str =
    "export function tax(x) { return x * 0.2; }\nexport function fee() { return 1; }\n";
const ORDER: &str = "import { tax } from './tax';\nexport function total(x) { return tax(x); }\n";

pub(crate) struct Repo {
    /// Holds the repository, and whatever a test puts beside it.
    pub scratch: TempDir,
    pub path: PathBuf,
}

impl Repo {
    pub(crate) fn empty(init_options: &[&str]) -> Self {
        let scratch = tempfile::tempdir().unwrap();
        git(scratch.path(), &[&["init", "-b", "main", "repo"], init_options].concat());
        Self { path: scratch.path().join("repo"), scratch }
    }

    /// One commit, in which `total` calls `tax`.
    pub(crate) fn shop() -> Self {
        Self::empty(&[]).with_shop()
    }

    pub(crate) fn with_shop(self) -> Self {
        self.write("src/tax.ts", TAX);
        self.write("src/order.ts", ORDER);
        self.commit();
        self
    }

    pub(crate) fn write(&self, path: &str, content: impl AsRef<[u8]>) {
        let file = self.path.join(path);
        fs::create_dir_all(file.parent().unwrap()).unwrap();
        fs::write(file, content).unwrap();
    }

    pub(crate) fn edit_tax(&self) {
        self.write("src/tax.ts", TAX.replace("0.2", "0.3"));
    }

    pub(crate) fn git(&self, arguments: &[&str]) {
        git(&self.path, arguments);
    }

    pub(crate) fn commit(&self) {
        self.git(&["add", "-A"]);
        self.git(&["commit", "-m", "Work"]);
    }

    pub(crate) fn report(&self, scope: Scope) -> Report {
        detect_changes(&Options::new(&self.path).scope(scope)).unwrap()
    }
}

pub(crate) fn git(dir: &Path, arguments: &[&str]) {
    let mut git = Command::new("git");
    git.env_clear().env("PATH", std::env::var_os("PATH").unwrap()).env("GIT_CONFIG_NOSYSTEM", "1");
    git.args([
        "-c",
        "user.name=Test",
        "-c",
        "user.email=test@example.com",
        "-c",
        "protocol.file.allow=always",
    ]);
    let output = git
        .args(["-c", "maintenance.auto=false"])
        .current_dir(dir)
        .args(arguments)
        .output()
        .unwrap();
    assert!(
        output.status.success(),
        "git {arguments:?}: {}",
        String::from_utf8_lossy(&output.stderr)
    );
}

pub(crate) fn compare(base_ref: &str) -> Scope {
    Scope::Compare { base_ref: base_ref.into() }
}

/// Each changed symbol as `Modified src/tax.ts tax`.
pub(crate) fn changes(report: &Report) -> Vec<String> {
    let symbols = report.changed_symbols.iter();
    symbols
        .map(|symbol| format!("{:?} {} {}", symbol.change_type, symbol.file_path, symbol.name))
        .collect()
}

pub(crate) fn unanalyzed(report: &Report) -> Vec<String> {
    report
        .unanalyzed_files
        .iter()
        .map(|file| format!("{}: {}", file.file_path, file.reason))
        .collect()
}

/// Every file at any depth in a folder.
pub(crate) fn files_in(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let mut files: Vec<PathBuf> =
        entries.flat_map(|path| if path.is_dir() { files_in(&path) } else { vec![path] }).collect();
    files.sort();
    files
}
