//! From end to end with the real Gitea, on loopback: its own webhooks, its API and its git.

use std::fs::{self, File};
use std::os::unix::fs::{MetadataExt, chown};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use changegraph_sources::events::EVENTS;
use changegraph_sources::gitea::GITEA;
use chrono::{TimeDelta, Utc};
use reqwest::Method;
use serde_json::{Value, json};
use tempfile::TempDir;

use super::{Api, free_port};
use crate::harness::{Install, SECRET, Server, Tenant, delivery, eventually, get, stderr};

const NOBODY: u32 = 65534;
const REPO: &str = "repos/acme/shop";
/// Each pull request is merged in its own way, and breaks the file of that name. The last has more
/// commits than a push lists.
const MERGES: [(&str, usize); 3] = [("merge", 2), ("squash", 2), ("rebase", 7)];

struct Gitea {
    _process: Server,
    dir: TempDir,
    url: String,
    api: Api,
}

/// Gitea does not run as root.
fn command(dir: &Path, args: &str) -> Command {
    let mut command = Command::new("gitea");
    command
        .arg("--work-path")
        .arg(dir)
        .arg("--config")
        .arg(dir.join("app.ini"))
        .args(args.split(' '));
    command.current_dir(dir).env("HOME", dir);
    if dir.metadata().unwrap().uid() == NOBODY {
        command.uid(NOBODY).gid(NOBODY).env("USER", "nobody");
    }
    command
}

/// The last word that it prints.
fn run(dir: &Path, args: &str) -> String {
    let output = command(dir, args).output().unwrap();
    let text = String::from_utf8_lossy(&output.stdout);
    assert!(output.status.success(), "{args}: {text}{}", stderr(&output));
    text.split_whitespace().last().unwrap_or_default().to_owned()
}

fn new_token(dir: &Path, scope: &str) -> String {
    run(dir, &format!("admin user generate-access-token -u acme -t {scope} --scopes {scope} --raw"))
}

impl Gitea {
    fn start() -> Self {
        let dir = tempfile::tempdir().unwrap();
        let port = free_port();
        let url = format!("http://127.0.0.1:{port}");
        let settings = format!(
            "[server]\nHTTP_ADDR = 127.0.0.1\nHTTP_PORT = {port}\nROOT_URL = {url}\nDISABLE_SSH = true\n\
             OFFLINE_MODE = true\n[database]\nDB_TYPE = sqlite3\n[security]\nINSTALL_LOCK = true\n\
             [webhook]\nALLOWED_HOST_LIST = loopback\n[api]\nMAX_RESPONSE_ITEMS = 2\n\
             [cron.update_checker]\nENABLED = false\n"
        );
        fs::write(dir.path().join("app.ini"), settings).unwrap();
        if dir.path().metadata().unwrap().uid() == 0 {
            for path in [dir.path(), &dir.path().join("app.ini")] {
                chown(path, Some(NOBODY), Some(NOBODY)).unwrap();
            }
        }
        run(dir.path(), "migrate");
        let user = "--username acme --email acme@example.com --random-password --must-change-password=false";
        run(dir.path(), &format!("admin user create {user}"));
        let token = new_token(dir.path(), "all");
        let mut web = command(dir.path(), "web");
        web.stdout(File::create(dir.path().join("log")).unwrap());
        let _process = Server::unheard(web);
        let api = Api::once_it_answers(format!("{url}/api/v1"), format!("Bearer {token}"));
        Self { _process, dir, url, api }
    }

    /// Commits a file, and returns the commit.
    fn write(&self, branch: &str, path: &str, text: &str) -> Value {
        let url = format!("{REPO}/contents/{path}");
        let old = self.api.ask(Method::GET, &format!("{url}?ref={branch}"), &Value::Null);
        let mut body = json!({ "branch": branch, "content": STANDARD.encode(text), "message": format!("Write {path}") });
        let method = if old.status == 200 { Method::PUT } else { Method::POST };
        if old.status == 200 {
            body["sha"] = old.json()["sha"].take();
        }
        self.api.call(method, &url, &body)["commit"]["sha"].take()
    }

    fn merge(&self, how: &str, commits: usize) {
        self.api.call(
            Method::POST,
            &format!("{REPO}/branches"),
            &json!({ "new_branch_name": how }),
        );
        self.write(how, &format!("src/{how}.js"), &code("cart.items.length"));
        for index in 1..commits {
            self.write(how, &format!("notes/{how}-{index}.md"), "A note.");
        }
        let pull = json!({ "title": format!("Count by {how}"), "head": how, "base": "main" });
        let number = self.api.call(Method::POST, &format!("{REPO}/pulls"), &pull)["number"].take();
        // It refuses until it has checked for conflicts.
        let merge = || {
            self.api.ask(
                Method::POST,
                &format!("{REPO}/pulls/{number}/merge"),
                &json!({ "Do": how }),
            )
        };
        eventually("it is merged", || (merge().status == 200).then_some(()));
    }
}

fn code(expression: &str) -> String {
    format!("function total(cart) {{\n  return {expression};\n}}\n")
}

#[test]
#[ignore = "needs gitea"]
fn a_failure_is_traced_to_its_pull_request_however_that_was_merged() {
    let (gitea, install) = (Gitea::start(), Install::new());
    let server = install.serve();
    let [live, imported] = ["live", "imported"].map(|slug| {
        let mut tenant = Tenant::add(&install, &server, slug);
        tenant.connect(GITEA, &[]);
        tenant.connect(EVENTS, &[]);
        tenant
    });
    let reader = new_token(gitea.dir.path(), "read:repository");
    live.set_api(GITEA, (&gitea.url, &reader), &[]);
    let repo =
        json!({ "name": "shop", "private": true, "auto_init": true, "default_branch": "main" });
    gitea.api.call(Method::POST, "user/repos", &repo);
    let config =
        json!({ "url": live.webhook_url(GITEA), "content_type": "json", "secret": SECRET });
    let events = ["push", "pull_request", "release", "create", "repository"];
    let hook = json!({ "type": "gitea", "active": true, "events": events, "config": config });
    gitea.api.call(Method::POST, &format!("{REPO}/hooks"), &hook);

    for (how, _) in MERGES {
        gitea.write("main", &format!("src/{how}.js"), &code("0"));
    }
    let good = gitea.write("main", ".gitea/CODEOWNERS", "src/.*\\\\.js @acme\n");
    for (how, commits) in MERGES {
        gitea.merge(how, commits);
    }
    gitea.api.call(
        Method::POST,
        &format!("{REPO}/releases"),
        &json!({ "tag_name": "v2", "target_commitish": "main" }),
    );
    eventually("the release is told of", || live.list("releases").pop());

    let event = |name: &str, minutes, mut data: Value| {
        (data["service"], data["environment"]) = ("shop".into(), "production".into());
        let at = Utc::now() + TimeDelta::minutes(minutes);
        delivery(EVENTS, name, &json!({ "type": name, "timestamp": at, "data": data }))
    };
    let mut told = vec![
        event("deploy.live", -600, json!({ "sha": good, "repo": "acme/shop" })),
        event("deploy.live", 1, json!({ "tag": "v2", "repo": "acme/shop" })),
    ];
    told.extend(MERGES.map(|(how, _)| {
        let trace =
            format!("TypeError: cart.items is undefined\n    at total (/app/src/{how}.js:2:21)");
        event("incident.opened", 3, json!({ "id": how, "title": how, "trace": trace }))
    }));
    live.deliver(&told);
    // Gitea queues pushes, so it may tell of a rebase's commits after the merge and the release.
    eventually("the last merge has all its commits", || {
        live.settle();
        let numbers = live.package_of("rebase").ranked();
        (numbers.contains(&3) && !numbers.contains(&0)).then_some(())
    });
    imported.set_api(GITEA, (&gitea.url, &reader), &[]);
    imported.deliver(&told);
    let mut links = Vec::new();
    for tenant in [&live, &imported] {
        let listed = || tenant.column("changes", "number").as_array().unwrap().clone();
        eventually("every merge is told of", || listed().contains(&json!(3)).then_some(()));
        assert_eq!(tenant.settle()["failing_jobs"], json!([]));
        for (number, (how, _)) in (1..).zip(MERGES) {
            let package = tenant.package_of(how);
            assert_eq!(
                (&package["verdict"], package.ranked()[0]),
                (&json!("likely"), number),
                "{how}"
            );
            assert!(!package.ranked().contains(&0), "a commit was left out of its pull request");
            assert_eq!(package["suspect"]["owners"], json!(["@acme"]));
            links.push((package["suspect"]["url"].as_str().unwrap().to_owned(), how));
        }
        let titles = tenant.column("changes", "title").to_string();
        assert!(!titles.contains("notes/"), "{titles}");
        assert_eq!(tenant.run(&["doctor"])["healthy"], true);
    }

    assert_eq!(get(&links[0].0, None).status, 404, "the repository was private all along");
    gitea.api.call(Method::PATCH, REPO, &json!({ "private": false }));
    for (link, how) in links {
        assert!(
            link.starts_with(&gitea.url)
                && get(&link, None).text.contains(&format!("Count by {how}")),
            "{link}"
        );
    }
}
