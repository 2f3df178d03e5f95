//! Installations: their tenants, their deliveries and their mirrors.

use std::process::Command;

use changegraph_sources::events::EVENTS;
use changegraph_sources::github::GITHUB;
use changegraph_stand_ins::github::{Delivery as Logged, Installation, Repository};
use changegraph_stand_ins::{Answer, Bystander, Fault, StandIn};
use serde_json::{Value, json};

use super::post;
use crate::harness::{
    APP_SECRET, CART, CRASHING_LINE, Forge, HOUR, Install, SECRET, Server, Story, Tenant, delivery,
    eventually,
};

const ACME: i64 = 5;
const GLOBEX: i64 = 6;

/// The App is installed on `acme`, with acme/shop, and on `globex`. Neither is bound yet.
struct World<'a> {
    forge: &'a StandIn<Forge>,
    server: &'a Server,
    story: Story,
    acme: Tenant<'a>,
    webhook: String,
}

fn in_a_world(then: impl FnOnce(World<'_>)) {
    let (install, forge) = (Install::new(), StandIn::<Forge>::start());
    let mut story = Story::by_events(&[CART]);
    let sha = story.edit(CART, CRASHING_LINE).squash(1, HOUR);
    story.go_live("web", &sha, 10);
    story.open_incident("INC-1", "web", 0);
    let mut state = forge.state();
    state.checkout = story.url().replace("file://", "");
    state.api.page_size = 1;
    state.api.repositories = vec![Repository::new(7, "acme/shop"), Repository::new(8, "acme/docs")];
    state.api.app.installations =
        vec![Installation::new(ACME, "acme", &[7]), Installation::new(GLOBEX, "globex", &[])];
    drop(state);
    let server = install.serve();
    let mut acme = Tenant::add(&install, &server, "acme");
    acme.connect(EVENTS, &[]);
    acme.deliver(story.deliveries.iter().filter(|it| it.provider == EVENTS));
    story.deliveries.retain(|it| it.provider == GITHUB);
    let webhook = format!("{}{}", server.url, Forge::register(&forge, &install));
    then(World { forge: &forge, server: &server, story, acme, webhook });
}

impl World<'_> {
    fn bind(&self) -> String {
        let connection = self.acme.run(&["github-app", "bind", "ACME"])["connection"].take();
        self.wait_for_mirrors(&["acme/shop"]);
        connection.as_str().unwrap().to_owned()
    }

    fn tell(&self, event: &str, action: &str) {
        let repository =
            json!({ "id": 7, "full_name": "acme/shop", "created_at": "2020-01-01T00:00:00Z" });
        let webhook =
            delivery(GITHUB, event, &json!({ "action": action, "repository": repository }));
        assert_eq!(post(&self.webhook, APP_SECRET, ACME, &webhook), 202);
    }

    #[track_caller]
    fn wait_for_mirrors(&self, names: &[&str]) {
        eventually("the mirrors are those of the installation", || {
            self.acme.settle();
            let listed = self.acme.run(&["repo", "list"]);
            listed["items"].as_array().unwrap().iter().map(|it| &it["name"]).eq(names).then_some(())
        });
        self.acme.settle();
    }

    /// What `doctor` says has failed.
    fn failures(&self) -> String {
        let output = self.acme.install.run(&["doctor", "--json"], b"");
        let mut findings =
            serde_json::from_slice::<Value>(&output.stdout).unwrap()["findings"].take();
        findings.as_array_mut().unwrap().retain(|it| it["status"] == "failed");
        findings.to_string()
    }
}

#[test]
fn binding_mirrors_the_repositories_and_recovers_what_came_before() {
    in_a_world(|world| {
        for early in &world.story.deliveries {
            world.forge.state().api.app.deliveries.push(Logged {
                guid: early.id.clone(),
                event: early.event.clone(),
                at: chrono::Utc::now(),
                installation: Some(ACME),
                payload: serde_json::from_slice(&early.body).unwrap(),
            });
        }
        assert_eq!(world.acme.list("changes").len(), 0);

        world.bind();

        eventually("the pull request is ranked", || {
            (world.acme.package().ranked() == [1]).then_some(())
        });
        assert_eq!(
            (&world.acme.package()["verdict"], &*world.failures()),
            (&"likely".into(), "[]")
        );
        let sent =
            world.forge.requests(".git/")[0].header("authorization").unwrap().replace("Basic ", "");
        let mut secrets: Vec<_> = world.forge.state().api.app.tokens.keys().cloned().collect();
        secrets.push(sent);
        for secret in secrets {
            let mut grep = Command::new("grep");
            let found =
                grep.args(["-rlF", "--", &secret]).arg(world.acme.install.path("data")).output();
            assert_eq!(found.unwrap().status.code(), Some(1), "a file has the token");
            assert!(!world.server.log().contains(&secret));
        }
    });
}

#[test]
fn deliveries_wait_for_their_own_installation_to_be_bound_within_a_limit() {
    in_a_world(|world| {
        let (install, early) = (world.acme.install, &world.story.deliveries);
        let send =
            |installation, delivery| post(&world.webhook, APP_SECRET, installation, delivery);
        for delivery in early {
            assert_eq!([send(ACME, delivery), send(ACME, delivery)], [202, 200]);
        }
        let fill = format!(
            "INSERT INTO held_deliveries (app, installation, claim, event, body)
            SELECT id, {GLOBEX}, n::text, 'ping', '{{}}' FROM github_apps, generate_series(1, 999) n"
        );
        install.sql(&fill).unwrap();
        assert_eq!([send(GLOBEX, &early[0]), send(GLOBEX, &early[1])], [202, 503]);
        assert_eq!(world.acme.list("changes").len(), 0);

        world.bind();

        assert_eq!(world.acme.package().ranked(), [1]);
        assert_eq!(send(ACME, &early[0]), 200);
        let held =
            || install.sql("SELECT DISTINCT installation::text FROM held_deliveries").unwrap();
        assert_eq!(held(), [GLOBEX.to_string()]);
        install.sql("UPDATE held_deliveries SET received_at = now() - interval '8 days'").unwrap();
        let _restarted = install.serve();
        eventually("they expire", || held().is_empty().then_some(()));
    });
}

#[test]
fn an_installation_has_one_tenant_and_selects_it_only_on_the_apps_path() {
    in_a_world(|world| {
        let (acme, install) = (&world.acme, world.acme.install);
        let globex = Tenant::add(install, world.server, "globex");
        let connection = world.bind();
        globex.run(&["github-app", "bind", &GLOBEX.to_string()]);
        let bind = |which| install.failure(&["github-app", "bind", which, "--tenant", "globex"]);
        assert!(bind("acme").contains("belongs to another tenant"));
        assert!(bind("99").contains("there is no installation"));
        assert!(install.failure(&["github-app", "remove"]).contains("still bound"));

        let [first, .., merged] = &world.story.deliveries[..] else { panic!() };
        assert_eq!([ACME, ACME].map(|id| post(&world.webhook, APP_SECRET, id, merged)), [202, 200]);
        assert_eq!(post(&globex.webhook_url(GITHUB), SECRET, ACME, first), 202);
        assert_eq!(
            post(&format!("{}/webhooks/{connection}", acme.url), APP_SECRET, ACME, first),
            401
        );
        let kinds =
            [acme, &globex].map(|tenant| (tenant.settle(), tenant.column("changes", "kind")).1);
        assert_eq!(kinds, [json!(["pull_request"]), json!(["commit"])]);

        acme.run(&["connection", "remove", &connection]);
        world.wait_for_mirrors(&[]);
        globex.run(&["github-app", "bind", "acme"]);
    });
}

#[test]
fn mirrors_follow_repositories_that_are_added_renamed_transferred_and_removed() {
    in_a_world(|world| {
        world.bind();
        let copies = || {
            let tenant = std::fs::read_dir(world.acme.install.path("data/mirrors")).unwrap().next();
            std::fs::read_dir(tenant.unwrap().unwrap().path())
                .unwrap()
                .map(|it| it.unwrap().path())
                .collect::<Vec<_>>()
        };
        let [shop] = &copies()[..] else { panic!("acme/shop alone is cloned") };
        let remove = ["repo", "remove", "--tenant", "acme", "--name", "acme/shop"];
        assert!(world.acme.install.failure(&remove).contains("comes with the GitHub App"));

        world.forge.state().api.app.installations[0].repositories.push(8);
        world.tell("installation_repositories", "added");
        world.wait_for_mirrors(&["acme/docs", "acme/shop"]);

        for (action, name) in [("renamed", "acme/store"), ("transferred", "initech/store")] {
            world.forge.state().api.repositories[0].name = name.to_owned();
            world.tell("repository", action);
            world.wait_for_mirrors(&["acme/docs", name]);
            assert_eq!((world.failures(), copies()), ("[]".to_owned(), vec![shop.clone()]));
        }

        // No webhook tells of this one.
        world.forge.state().api.app.installations[0].repositories.remove(0);
        world.acme.run(&["connection", "sync"]);
        world.wait_for_mirrors(&["acme/docs"]);
        assert!(!shop.exists());
    });
}

#[test]
fn a_suspended_installation_rests_until_it_is_unsuspended_and_a_deleted_one_loses_its_mirrors() {
    in_a_world(|world| {
        world.bind();
        let is_refused = || world.acme.settle().to_string().contains("suspended");

        world.forge.state().api.app.installations[0].is_suspended = true;
        world.tell("installation", "suspend");
        eventually("the status shows it", || is_refused().then_some(()));
        assert!(world.failures().contains("github-app bind 5"));

        world.forge.state().api.app.installations[0].is_suspended = false;
        world.tell("installation", "unsuspend");
        eventually("it works again", || (!is_refused()).then_some(()));
        assert_eq!(world.failures(), "[]");

        world.forge.state().api.app.installations.remove(0);
        world.tell("installation", "deleted");
        world.wait_for_mirrors(&[]);
        assert!(world.failures().contains("no longer installed"));
    });
}

#[test]
fn git_does_not_take_the_token_where_a_redirect_points() {
    in_a_world(|world| {
        let elsewhere = StandIn::<Bystander>::start();
        let target = format!("{}/acme/shop.git/info/refs?service=git-upload-pack", elsewhere.url());
        world.forge.interfere(".git/", usize::MAX, Fault::Answer(Answer::redirect(&target)));

        world.bind();

        assert!(world.failures().contains("acme/shop cannot be fetched"));
        assert_eq!(elsewhere.requests("").len(), 0);
    });
}
