//! GitLab, by its webhooks and by a stand-in for its API, with real git behind its token.

use changegraph_fixtures::Delivery;
use changegraph_sources::events::EVENTS;
use changegraph_sources::gitlab::GITLAB;
use changegraph_stand_ins::gitlab::{GitLab, Project};
use changegraph_stand_ins::{Answer, Request, StandIn, TOKEN, Vendor};
use serde_json::{Value, json};

use crate::harness::{
    CART, CRASHING_LINE, DAY, HOUR, Install, Story, Tenant, delivery, git_password, lately,
    serve_git, time,
};

const PATH: &str = "acme/shop/web";
const SEARCH: &str = "src/search.js";

#[derive(Default)]
struct Host {
    api: GitLab,
    checkout: String,
}

impl Vendor for Host {
    fn answer(&mut self, request: &Request) -> Answer {
        match request.path.strip_prefix(&format!("/{PATH}.git/")) {
            None => self.api.answer(request),
            Some(path) if git_password(request) == self.api.token => {
                serve_git(&self.checkout, request, path)
            }
            Some(_) => Answer::empty(401).with("www-authenticate", "Basic realm=\"GitLab\""),
        }
    }
}

/// What happened in a project, as its webhooks and its API tell it.
struct History {
    story: Story,
    project: Project,
    webhooks: Vec<Delivery>,
}

impl History {
    /// !1 is merged with a commit, !2 is fast-forwarded, and !3 is squashed by a server that does not
    /// say so. The first of !2's commits breaks the cart.
    fn new() -> Self {
        let mut story = Story::undeployed(&[CART, SEARCH]);
        story
            .write(".gitlab/CODEOWNERS", "[Cart] @acme/shop/cart\nsrc/cart.js\n")
            .commit("Own", lately(9 * DAY));
        let project = Project { id: 7, path: PATH.to_owned(), ..Project::default() };
        let mut history = Self { story, project, webhooks: Vec::new() };
        history.project.environments.push(json!({ "name": "eu", "tier": "production" }));
        history.push(9 * DAY);
        history.deploy(8 * DAY);

        let story = &mut history.story;
        story.git(&["switch", "--create", "search"]);
        let head = story.edit(SEARCH, 5).commit("Try", lately(6 * HOUR));
        story.git(&["switch", "main"]);
        let message =
            format!("Merge branch 'search' into 'main'\n\nChange 1\n\nSee merge request {PATH}!1");
        story.git_at(lately(5 * HOUR), &["merge", "--no-ff", "--message", &message, "search"]);
        history.merge(1, (&head, Some("merge_commit_sha")), 5 * HOUR);

        history.story.edit(CART, CRASHING_LINE).commit("Round the total", lately(9 * HOUR));
        let head = history.story.edit(SEARCH, 9).commit("Tidy", lately(4 * HOUR));
        history.merge(2, (&head, None), 3 * HOUR);

        history.story.edit(SEARCH, 20).commit("Change 3", lately(2 * HOUR));
        history.merge(3, (&"c".repeat(40), Some("squash_commit_sha")), 2 * HOUR);
        let release = json!({ "tag_name": "v2", "created_at": time(lately(HOUR)), "commit": { "id": history.story.head() } });
        history.project.releases.push(release);
        history.deploy(10);
        history.story.deliveries.clear();
        history.story.open_incident("INC-1", "web", lately(0));
        history
    }

    fn send(&mut self, kind: &str, mut body: Value) {
        (body["object_kind"], body["project"]) = (kind.into(), self.project.json());
        body["project"]["last_activity_at"].take();
        self.webhooks.push(delivery(GITLAB, "", &body));
    }

    fn push(&mut self, ago: i64) {
        let before = self
            .project
            .commits
            .last()
            .map(|(commit, _)| commit["id"].as_str().unwrap().to_owned());
        let range = before.as_ref().map_or("HEAD".to_owned(), |before| format!("{before}..HEAD"));
        let mut commits = Vec::new();
        for sha in self.story.git(&["rev-list", "--reverse", "--topo-order", &range]).lines() {
            let show = |format: &str| self.story.git(&["show", "--no-patch", format, sha]);
            let (message, at) = (show("--format=%B"), show("--format=%cI"));
            let files =
                self.story.git(&["show", "--format=", "--name-only", "--first-parent", sha]);
            let files = Vec::from_iter(files.lines().map(str::to_owned));
            commits
                .push(json!({ "id": sha, "message": message, "timestamp": at, "modified": files }));
            self.project
                .commits
                .push((json!({ "id": sha, "message": message, "committed_date": at }), files));
        }
        let after = self.story.head();
        let pushed = json!({ "ref": "main", "ref_type": "branch", "commit_from": before, "commit_to": after });
        self.project.events.push(json!({ "created_at": time(lately(ago)), "push_data": pushed }));
        self.send("push", json!({ "ref": "refs/heads/main", "before": before, "after": after, "commits": commits }));
    }

    /// `head` is that of its branch. `field` has the commit that landed, if that is another.
    fn merge(&mut self, iid: u32, (head, field): (&str, Option<&str>), ago: i64) {
        self.push(ago);
        let url = format!("https://gitlab.example.com/{PATH}/-/merge_requests/{iid}");
        let mut listed = json!({
            "iid": iid, "title": format!("Change {iid}"), "state": "merged", "target_branch": "main",
            "sha": head, "web_url": url, "updated_at": time(lately(ago)),
        });
        if let Some(field) = field {
            listed[field] = self.story.head().into();
        }
        let told = json!({
            "iid": iid, "title": listed["title"], "state": "merged", "action": "merge", "url": url,
            "target_branch": "main", "last_commit": { "id": head }, "merge_commit_sha": listed["merge_commit_sha"],
            "updated_at": time(lately(ago)).format("%F %T UTC").to_string(),
        });
        self.project.merge_requests.push(listed);
        self.send("merge_request", json!({ "object_attributes": told }));
    }

    fn deploy(&mut self, ago: i64) {
        let (sha, at) = (self.story.head(), time(lately(ago)));
        self.project.deployments.push(
            json!({ "id": ago, "sha": sha, "environment": { "name": "eu" }, "updated_at": at }),
        );
        self.send("deployment", json!({
            "status": "success", "deployment_id": ago, "environment": "eu", "environment_tier": "production",
            "status_changed_at": at.format("%F %T +0000").to_string(),
            "commit_url": format!("https://gitlab.example.com/{PATH}/-/commit/{sha}"),
        }));
    }

    fn host(&self) -> StandIn<Host> {
        let host = StandIn::<Host>::start();
        let api =
            GitLab { projects: vec![self.project.clone()], page_size: 2, ..GitLab::default() };
        *host.state() = Host { api, checkout: self.story.url().replace("file://", "") };
        host
    }

    fn connect<'a>(&self, mut tenant: Tenant<'a>) -> Tenant<'a> {
        tenant.connect(GITLAB, &[]);
        tenant.connect(EVENTS, &[]);
        tenant.deliver(&self.story.deliveries);
        tenant
    }
}

#[track_caller]
fn assert_names_the_merge_request(tenant: &Tenant<'_>) {
    assert_eq!(tenant.settle()["failing_jobs"], json!([]));
    let package = tenant.package();
    let suspect = &package["suspect"];
    assert_eq!(
        (&suspect["number"], &suspect["repo"]),
        (&json!(2), &json!(PATH)),
        "{:#}",
        package["candidates"]
    );
    assert!(suspect["url"].as_str().unwrap().ends_with("/-/merge_requests/2"));
    let summary = package["summary"]["text"].as_str().unwrap();
    assert!(summary.contains("!2") && !summary.contains("#2"), "{summary}");
}

#[track_caller]
fn assert_knows_everything(tenant: &Tenant<'_>) {
    assert_names_the_merge_request(tenant);
    let package = tenant.package();
    assert_eq!(
        (&package["verdict"], &package["suspect"]["owners"]),
        (&json!("likely"), &json!(["@acme/shop/cart"]))
    );
    assert_eq!(tenant.column("changes", "number").as_array().unwrap()[..3], [3, 2, 1]);
    assert!(tenant.column("changes", "title").as_array().unwrap().contains(&json!("Own")));
    assert_eq!(tenant.column("deploys", "environment"), json!(["production-eu", "production-eu"]));
    assert!(tenant.column("releases", "version").as_array().unwrap().contains(&json!("v2")));
}

#[test]
fn webhooks_alone_name_the_merge_request_in_a_nested_group() {
    let history = History::new();
    let tenant = history.connect(Tenant::new());
    tenant.deliver(history.webhooks.iter().rev());
    assert_names_the_merge_request(&tenant);
    let incident = format!("/incidents/{}", tenant.list("incidents")[0]["id"].as_str().unwrap());
    for path in ["/", "/timeline", &incident] {
        let page = tenant.page(path);
        assert!(page.contains("!2") && !page.contains(">#2"), "{path}: {page}");
    }
}

#[test]
fn a_token_imports_a_group_and_mirrors_its_private_repositories() {
    let history = History::new();
    let (host, install) = (history.host(), Install::new());
    let server = install.serve();
    let tenant = history.connect(Tenant::add(&install, &server, "acme"));
    tenant.set_api(GITLAB, (host.url(), TOKEN), &["--group", "acme"]);
    assert_knows_everything(&tenant);
    assert!(!tenant.run(&["repo", "list"]).to_string().contains(TOKEN));

    tenant.deliver(&history.webhooks);
    assert_knows_everything(&tenant);

    assert_eq!(tenant.run(&["doctor"])["healthy"], true);
    host.state().api.token = Some("another".to_owned());
    let report = String::from_utf8(install.run(&["doctor"], b"").stdout).unwrap();
    assert!(report.contains("revoked") && report.contains("cannot be fetched"), "{report}");
}

#[test]
fn reconciliation_recovers_what_was_never_delivered() {
    let history = History::new();
    let (host, install) = (history.host(), Install::new());
    let server = install.serve();
    let tenant = history.connect(Tenant::add(&install, &server, "acme"));
    let (events, commits) = (history.project.events[..1].to_vec(), history.project.commits.clone());
    host.state().api.projects =
        vec![Project { id: 7, path: PATH.to_owned(), events, commits, ..Project::default() }];
    tenant.set_api(GITLAB, (host.url(), TOKEN), &[]);
    tenant.deliver(&history.webhooks[..2]);
    assert_eq!(tenant.list("deploys").len(), 1);

    host.state().api.projects = vec![history.project.clone()];
    tenant.run(&["connection", "sync"]);
    assert_knows_everything(&tenant);
}
