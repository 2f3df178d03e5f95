//! Shows what the engine makes of real code. It is for those who work on a language.
//!
//! ```text
//! inspect tree FILE             the file's syntax tree
//! inspect links REPO [REV]      every resolved use, as JSON lines
//! inspect report REPO [REV]     the report on one commit, as Markdown
//! inspect history REPO COUNT    a line for each of the last commits
//! ```

use std::error::Error;
use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Child, Command, Stdio};
use std::sync::Mutex;
use std::time::Instant;

use changegraph_symbols::{Engine, File, FileKind, Report, Skip, Tree, syntax_tree};

type Outcome<T> = Result<T, Box<dyn Error>>;

fn main() -> Outcome<()> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let arguments: Vec<&str> = arguments.iter().map(String::as_str).collect();
    let (engine, mut out) = (Engine::in_memory(), std::io::stdout().lock());
    let revision = arguments.get(2).copied().unwrap_or("HEAD");
    match arguments[..] {
        ["tree", path] => write!(out, "{}", syntax_tree(path, std::fs::read(path)?)?)?,
        ["links", repo, ..] => {
            for link in engine.links(&Commit::open(repo, revision)?) {
                writeln!(out, "{}", serde_json::to_string(&link)?)?;
            }
        }
        ["report", repo, ..] => write!(out, "{}", report(&engine, repo, revision)?.to_markdown())?,
        ["history", repo, count] => {
            let log = git(
                repo,
                &["log", "--first-parent", "--min-parents=1", "--format=%h %s", "-n", count],
            )?;
            for (sha, subject) in log.lines().filter_map(|line| line.split_once(' ')) {
                let start = Instant::now();
                let report = report(&engine, repo, sha)?;
                writeln!(
                    out,
                    "{sha} {:5} ms {} {subject:.60}",
                    start.elapsed().as_millis(),
                    counts(&report)
                )?;
            }
        }
        _ => return Err(
            "usage: inspect tree FILE | links REPO [REV] | report REPO [REV] | history REPO COUNT"
                .into(),
        ),
    }
    Ok(())
}

fn report(engine: &Engine, repo: &str, revision: &str) -> Outcome<Report> {
    Ok(engine
        .compare(&Commit::open(repo, &format!("{revision}^"))?, &Commit::open(repo, revision)?))
}

fn counts(
    Report { summary, moved_symbols, broken_references, unanalyzed_files, .. }: &Report,
) -> String {
    format!(
        "{:8} +{} ~{} -{} moved={} flows={} broken={} unanalyzed={}",
        summary.risk_level.as_str(),
        summary.added_count,
        summary.modified_count,
        summary.deleted_count,
        moved_symbols.len(),
        summary.affected_count,
        broken_references.len(),
        unanalyzed_files.len(),
    )
}

fn git(repo: &str, arguments: &[&str]) -> Outcome<String> {
    let output = Command::new("git").args(["-C", repo]).args(arguments).output()?;
    match output.status.success() {
        true => Ok(String::from_utf8_lossy(&output.stdout).into_owned()),
        false => Err(String::from_utf8_lossy(&output.stderr).into()),
    }
}

struct Commit {
    files: Vec<File>,
    reader: Mutex<Child>,
}

impl Commit {
    fn open(repo: &str, revision: &str) -> Outcome<Self> {
        let listing = git(repo, &["ls-tree", "-rz", revision])?;
        let files = listing.split('\0').filter_map(|entry| {
            let (details, path) = entry.split_once('\t')?;
            let content_id = details.strip_prefix("100")?.rsplit(' ').next()?.into();
            Some(File { path: path.into(), content_id, kind: FileKind::Regular })
        });
        let mut reader = Command::new("git");
        reader
            .args(["-C", repo, "cat-file", "--batch"])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped());
        Ok(Self { files: files.collect(), reader: Mutex::new(reader.spawn()?) })
    }

    fn blob(&self, id: &str) -> Option<Vec<u8>> {
        let mut reader = self.reader.lock().ok()?;
        reader.stdin.as_mut()?.write_all(format!("{id}\n").as_bytes()).ok()?;
        let (mut answer, mut header) = (BufReader::new(reader.stdout.as_mut()?), String::new());
        answer.read_line(&mut header).ok()?;
        let mut bytes = vec![0; header.trim_end().rsplit(' ').next()?.parse::<usize>().ok()? + 1];
        answer.read_exact(&mut bytes).ok()?;
        bytes.pop();
        Some(bytes)
    }
}

impl Tree for Commit {
    fn files(&self) -> &[File] {
        &self.files
    }

    fn read(&self, file: &File) -> Result<Vec<u8>, Skip> {
        self.blob(&file.content_id).ok_or_else(|| Skip::Unreadable("no such blob".into()))
    }
}

impl Drop for Commit {
    fn drop(&mut self) {
        if let Ok(reader) = self.reader.get_mut() {
            let _ = reader.wait();
        }
    }
}
