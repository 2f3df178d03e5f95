//! A real git repository with a long history, and the deliveries that tell of it.

use std::fs;
use std::io::{BufWriter, Write};
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use changegraph_domain::Time;
use changegraph_fixtures::Delivery;
use chrono::{SubsecRound, TimeDelta, Utc};

use crate::payloads;

const FILES: usize = 500;
const FUNCTIONS_PER_FILE: usize = 10;
const LINES_PER_FUNCTION: usize = 6;
const COMMITS_PER_PULL_REQUEST: usize = 5;
const COMMITS_PER_DEPLOY: usize = 10;
const TIME_TO_DEPLOY: TimeDelta = TimeDelta::seconds(2);

/// One function of one file.
#[derive(Clone, Copy)]
pub(crate) struct Place {
    file: usize,
    function: usize,
}

#[derive(Clone)]
pub(crate) struct Commit {
    pub(crate) sha: String,
    pub(crate) at: Time,
    pub(crate) edited: Place,
}

pub(crate) struct Repository {
    pub(crate) url: String,
    /// Oldest first. The last is an hour old.
    commits: Arc<[Commit]>,
}

impl Place {
    /// Goes through all functions before it repeats one.
    pub(crate) fn of_commit(number: usize) -> Self {
        let index = number * 1237 % (FILES * FUNCTIONS_PER_FILE);
        Self { file: index % FILES, function: index / FILES }
    }

    pub(crate) fn path(self) -> String {
        format!("src/area{}/part{}.js", self.file % 20, self.file)
    }

    pub(crate) fn function(self) -> String {
        format!("price{}x{}", self.file, self.function)
    }

    /// The line that commits edit.
    pub(crate) fn line(self) -> usize {
        self.function * LINES_PER_FUNCTION + 4
    }
}

impl Commit {
    /// One in ten is a fix, which the historical score looks up.
    pub(crate) fn title(&self) -> String {
        let verb = if self.edited.file.is_multiple_of(10) { "Fix" } else { "Adjust" };
        format!("{verb} the rate in part {}", self.edited.file)
    }
}

impl Repository {
    /// Each commit edits one line.
    pub(crate) fn create(dir: &Path, count: usize, seconds_apart: i64) -> Result<Self> {
        let dir = dir.join(format!("{count}.git"));
        let _ = fs::remove_dir_all(&dir);
        fs::create_dir_all(&dir)?;
        let end = Utc::now().trunc_subsecs(0) - TimeDelta::hours(1);
        let commit = |number| Commit {
            sha: String::new(),
            at: end - TimeDelta::seconds((count - number - 1) as i64 * seconds_apart),
            edited: Place::of_commit(number),
        };
        let mut commits: Vec<_> = (0..count).map(commit).collect();

        git(&dir, "init --quiet --bare --initial-branch=main", |_| Ok(()))?;
        git(&dir, "fast-import --quiet", |stream| write_history(stream, &commits))?;
        // A forge would serve a repository that is packed well.
        git(&dir, "repack -a -d -f --quiet", |_| Ok(()))?;
        let shas = git(&dir, "rev-list --reverse main", |_| Ok(()))?;
        commits.iter_mut().zip(shas.lines()).for_each(|(commit, sha)| commit.sha = sha.to_owned());
        Ok(Self { url: format!("file://{}", dir.display()), commits: commits.into() })
    }

    /// Every push, merge and deploy, oldest first.
    pub(crate) fn deliveries(&self) -> impl Iterator<Item = Delivery> + Send + 'static {
        let commits = Arc::clone(&self.commits);
        (1..=commits.len() / COMMITS_PER_PULL_REQUEST).flat_map(move |number| {
            let (before, own) = commits[..number * COMMITS_PER_PULL_REQUEST]
                .split_at((number - 1) * COMMITS_PER_PULL_REQUEST);
            let before = before.last().map_or("0".repeat(40), |commit| commit.sha.clone());
            let mut deliveries = vec![payloads::push(&before, own), payloads::merge(number, own)];
            if (number * COMMITS_PER_PULL_REQUEST).is_multiple_of(COMMITS_PER_DEPLOY) {
                let Commit { sha, at, .. } = &own[own.len() - 1];
                let stages = ["succeeded", "promoted"];
                deliveries.extend(stages.map(|it| payloads::deploy(it, sha, *at + TIME_TO_DEPLOY)));
            }
            deliveries
        })
    }

    /// The last commit of the deploy that was this many deploys ago.
    pub(crate) fn deployed(&self, deploys_ago: usize) -> &Commit {
        &self.commits[(self.deploys() - deploys_ago) * COMMITS_PER_DEPLOY - 1]
    }

    pub(crate) fn deploys(&self) -> usize {
        self.commits.len() / COMMITS_PER_DEPLOY
    }

    pub(crate) fn middle(&self) -> &Commit {
        &self.commits[self.commits.len() / 2]
    }
}

fn write_history(stream: &mut dyn Write, commits: &[Commit]) -> Result<()> {
    let mut rates = vec![[0; FUNCTIONS_PER_FILE]; FILES];
    for (number, commit @ Commit { at, edited, .. }) in commits.iter().enumerate() {
        rates[edited.file][edited.function] = number;
        let (title, at) = (commit.title(), at.timestamp());
        writeln!(stream, "commit refs/heads/main\ncommitter team <team@example.com> {at} +0000")?;
        writeln!(stream, "data {}\n{title}", title.len())?;
        for file in if number == 0 { 0..FILES } else { edited.file..edited.file + 1 } {
            let (path, source) = (Place { file, function: 0 }.path(), source(file, &rates[file]));
            writeln!(stream, "M 644 inline {path}\ndata {}\n{source}", source.len())?;
        }
    }
    Ok(())
}

/// Each file's functions call one in its parent, so that the files form a binary tree.
fn source(file: usize, rates: &[usize]) -> String {
    let parent = Place { file: file / 2, function: 0 };
    let mut source =
        format!("import {{ {} }} from '../../{}';\n", parent.function(), parent.path());
    for (function, rate) in rates.iter().enumerate() {
        source += &format!(
            "\nexport function {}(cart) {{\n  const rate = cart.rates[{rate}].value;\n  \
             const base = {}(cart);\n  return base * rate;\n}}\n",
            Place { file, function }.function(),
            parent.function(),
        );
    }
    source
}

fn git(dir: &Path, words: &str, feed: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<String> {
    let mut git = Command::new("git");
    git.current_dir(dir).args(words.split(' ')).stdin(Stdio::piped()).stdout(Stdio::piped());
    let mut child = git.spawn()?;
    feed(&mut BufWriter::new(child.stdin.take().context("no input")?))?;
    let output = child.wait_with_output()?;
    ensure!(output.status.success(), "`git {words}` failed");
    Ok(String::from_utf8(output.stdout)?)
}
