//! Turns the planned pull requests into real git repositories.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::process::{Command, Stdio};

use tempfile::TempDir;

use super::data::{Company, FirstTree, Merge, Minute, config_folder, fill};
use super::plan::{Dice, Plan, PullRequest};
use crate::harness::{DAY, stderr, time};

pub(super) struct Repos {
    by_name: BTreeMap<String, Repo>,
    /// `OWNER/NAME#NUMBER` of each written pull request, by its title.
    written: BTreeMap<String, String>,
}

pub(super) struct Repo {
    dir: TempDir,
    /// As of the last commit.
    files: BTreeMap<String, String>,
    last_number: u64,
    /// The input of `git fast-import`.
    stream: String,
    /// Of each commit, oldest first.
    times: Vec<Minute>,
    shas: Vec<String>,
}

impl Repos {
    pub(super) fn build(company: &Company, plan: &Plan<'_>) -> Self {
        let by_name = company.repos.iter().map(|tree| (tree.name.clone(), Repo::new(tree)));
        let mut repos = Self { by_name: by_name.collect(), written: BTreeMap::new() };
        let mut routine = Routine { company, dice: Dice(61), counts: BTreeMap::new() };
        for (at, pull_request) in &plan.pull_requests {
            let (service, config) = match pull_request {
                PullRequest::Written(merge) | PullRequest::Revert(merge) => {
                    (&merge.service, merge.config)
                }
                PullRequest::Routine { service, config } => (service, *config),
            };
            let name = if config { &company.config_repo } else { &company.services[service].repo };
            let repo = repos.by_name.get_mut(name).unwrap();
            match pull_request {
                PullRequest::Written(merge) => {
                    repo.squash(*at, &merge.title, "", &merge.edits);
                    let reference = format!("{name}#{}", repo.last_number);
                    repos.written.insert(merge.title.clone(), reference);
                }
                PullRequest::Revert(merge) => {
                    let mut edits = merge.edits.clone();
                    edits.iter_mut().for_each(|edit| edit.swap(1, 2));
                    // GitHub's Revert button words it so.
                    let body = format!("\nReverts {}\n", repos.written[&merge.title]);
                    repo.squash(*at, &format!("Revert \"{}\"", merge.title), &body, &edits);
                }
                PullRequest::Routine { .. } => {
                    let (title, edit) = routine.next_edit(name, repo, service, config);
                    repo.squash(*at, &title, "", &[edit]);
                }
            }
        }
        repos.by_name.values_mut().for_each(Repo::import);
        repos
    }

    pub(super) fn get(&self, name: &str) -> &Repo {
        &self.by_name[name]
    }

    pub(super) fn pull_request(&self, merge: &Merge) -> &str {
        &self.written[&merge.title]
    }
}

impl Repo {
    fn new(tree: &FirstTree) -> Self {
        let mut repo = Self {
            dir: tempfile::tempdir().unwrap(),
            files: BTreeMap::new(),
            last_number: tree.last_number,
            stream: String::new(),
            times: Vec::new(),
            shas: Vec::new(),
        };
        let edits =
            tree.files.iter().map(|(path, text)| [path.clone(), String::new(), text.clone()]);
        repo.commit(Minute(-10 * DAY), "Start\n", &edits.collect::<Vec<_>>());
        repo
    }

    fn squash(&mut self, at: Minute, title: &str, body: &str, edits: &[[String; 3]]) {
        self.last_number += 1;
        self.commit(at, &format!("{title} (#{})\n{body}", self.last_number), edits);
    }

    fn commit(&mut self, at: Minute, message: &str, edits: &[[String; 3]]) {
        let data = |text: &str| format!("data {}\n{text}\n", text.len());
        let seconds = time(at.ago()).timestamp();
        self.stream += "commit refs/heads/main\n";
        self.stream += &format!("committer team <team@example.com> {seconds} +0000\n");
        self.stream += &data(message);
        for [path, old, new] in edits {
            let text = self.files.entry(path.clone()).or_default();
            if old.is_empty() {
                text.push_str(new);
            } else {
                assert_eq!(text.matches(old.as_str()).count(), 1, "{message}: {old} in {path}");
                *text = text.replace(old.as_str(), new);
            }
            self.stream += &format!("M 100644 inline {path}\n{}", data(text));
        }
        self.times.push(at);
    }

    fn import(&mut self) {
        let stream = self.dir.path().join("stream");
        self.git(&["init", "--bare", "--initial-branch=main"], Stdio::null());
        fs::write(&stream, &self.stream).unwrap();
        self.git(&["fast-import", "--quiet"], File::open(&stream).unwrap().into());
        let shas = self.git(&["rev-list", "--reverse", "main"], Stdio::null());
        self.shas = shas.lines().map(str::to_owned).collect();
    }

    fn git(&self, args: &[&str], stdin: Stdio) -> String {
        let mut git = Command::new("git");
        git.env_clear()
            .envs(std::env::var_os("PATH").map(|path| ("PATH", path)))
            .env("GIT_CONFIG_NOSYSTEM", "1");
        let output = git.current_dir(self.dir.path()).args(args).stdin(stdin).output().unwrap();
        assert!(output.status.success(), "git {args:?}: {}", stderr(&output));
        String::from_utf8(output.stdout).unwrap()
    }

    pub(super) fn url(&self) -> String {
        format!("file://{}", self.dir.path().display())
    }

    pub(super) fn head(&self, at: Minute) -> &str {
        &self.shas[self.times.partition_point(|&landed| landed <= at) - 1]
    }

    /// The number of the one line that has `marker`, in the file that `frame` names.
    pub(super) fn line_number(&self, sha: &str, frame: &str, marker: &str) -> usize {
        let path = self.files.keys().find(|path| frame.contains(path.as_str())).unwrap();
        let text = self.git(&["show", &format!("{sha}:{path}")], Stdio::null());
        assert_eq!(text.matches(marker).count(), 1, "{marker} in {path}");
        text.lines().position(|line| line.contains(marker)).unwrap() + 1
    }
}

/// Writes innocent pull requests from the templates.
struct Routine<'a> {
    company: &'a Company,
    dice: Dice,
    /// Of each service's pull requests so far.
    counts: BTreeMap<String, usize>,
}

impl Routine<'_> {
    /// A title, and the one edit.
    fn next_edit(
        &mut self,
        repo_name: &str,
        repo: &Repo,
        name: &str,
        config: bool,
    ) -> (String, [String; 3]) {
        let company = self.company;
        let service = &company.services[name];
        let (templates, folder) = if config {
            (&company.config_templates, Some(config_folder(name)))
        } else {
            (&company.code_templates, service.root.clone())
        };
        let folder = folder.map(|folder| folder + "/").unwrap_or_default();
        let templates: Vec<_> = (templates.iter())
            .filter(|template| {
                template.services.is_empty() || template.services.iter().any(|user| user == name)
            })
            .collect();
        let template = *self.dice.pick(&templates);
        let tree = company.repos.iter().find(|tree| tree.name == repo_name).unwrap();
        let function = template.file.is_none().then(|| *self.dice.pick(&functions(tree, &folder)));

        // The two lists' lengths have no common factor, so a pair of words is slow to come again.
        let count = self.counts.entry(name.to_owned()).or_default();
        *count += 1;
        let count = *count;
        let topic = &service.topics[count % service.topics.len()];
        let field = &company.fields[count % company.fields.len()];
        let words = |text: &str| {
            fill(text, |key| match key {
                "service" => name.to_owned(),
                "serial" => format!("{:04}", count + 1),
                "function" => function_name(function.unwrap().1).to_owned(),
                "topic" => topic.clone(),
                "field" => field.clone(),
                "Topic" => capitalized(topic),
                "Field" => capitalized(field),
                "TOPIC" => topic.to_uppercase(),
                "FIELD" => field.to_uppercase(),
                _ => panic!("no such placeholder: {key}"),
            })
        };

        let (path, anchor) = match function {
            Some((path, signature)) => (path.to_owned(), Some(signature)),
            None => {
                let file = words(template.file.as_ref().unwrap());
                (format!("{folder}{file}"), template.after.as_deref())
            }
        };
        let (old, new) = if let Some(prefix) = &template.raise {
            let (_, rest) = repo.files[&path].split_once(prefix.as_str()).unwrap();
            let digits: String = rest.chars().take_while(char::is_ascii_digit).collect();
            let raised = digits.parse::<u64>().unwrap() + 1;
            (format!("{prefix}{digits}"), format!("{prefix}{raised}"))
        } else if let Some(anchor) = anchor {
            let line = repo.files[&path].lines().find(|line| line.contains(anchor)).unwrap();
            (format!("{line}\n"), format!("{line}\n{}", words(&template.text)))
        } else {
            (String::new(), words(&template.text))
        };
        (words(&template.title), [path, old, new])
    }
}

/// The path and the first line of each function below `folder`.
fn functions<'a>(tree: &'a FirstTree, folder: &str) -> Vec<(&'a str, &'a str)> {
    let openings = ["export function ", "export async function ", "def ", "func "];
    // These Go files do not import what the templates use.
    let is_plumbing = |path: &str| path.starts_with("cmd/") || path.ends_with("respond.go");
    (tree.files.iter())
        .filter(|(path, _)| path.starts_with(folder) && !is_plumbing(path))
        .flat_map(|(path, text)| text.lines().map(move |line| (path.as_str(), line)))
        .filter(|(_, line)| openings.iter().any(|opening| line.starts_with(*opening)))
        .collect()
}

fn function_name(signature: &str) -> &str {
    signature.split('(').next().unwrap().rsplit(' ').next().unwrap()
}

fn capitalized(word: &str) -> String {
    format!("{}{}", word[..1].to_uppercase(), &word[1..])
}
