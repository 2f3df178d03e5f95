//! Lists, pages and rankings give one account of what was live.

use changegraph_sources::events::EVENTS;
use serde_json::{Value, json};

use super::graph::changes;
use super::{between, newest, page};
use crate::harness::{CART, CRASHING_LINE, Crash, DAY, HOUR, Story, Tenant, event, time};

/// The page of the deploy that is `nth` in the list.
fn deploy_page(tenant: &Tenant<'_>, nth: usize) -> String {
    page(tenant, &format!("/deploys/{}", tenant.list("deploys")[nth]["id"].as_str().unwrap()))
}

/// `live`, `rollback` and `rolled_back` of each deploy, newest first.
fn marks(tenant: &Tenant<'_>) -> Value {
    let deploys = tenant.list("deploys").into_iter();
    deploys.map(|it| json!([it["live"], it["rollback"], it["rolled_back"]])).collect()
}

#[test]
fn after_a_rollback_the_old_deploy_is_live_and_the_change_is_not() {
    for has_mirror in [true, false] {
        let mut story = Story::new();
        story.has_mirror = has_mirror;
        let kept = story.edit("src/search.js", 5).squash(1, 6 * HOUR);
        let good = story.deploy(5 * HOUR);
        let undone = story.edit(CART, CRASHING_LINE).squash(2, 3 * HOUR);
        let bad = story.deploy(2 * HOUR);
        story.roll_back(&bad, &good, HOUR);
        story
            .deliveries
            .push(Crash { message: "Still broken".to_owned(), ..story.crash_in(&kept) }.delivery());

        story.tell(|tenant| {
            assert_eq!(
                marks(tenant),
                json!([[false, false, true], [true, true, false], [false, false, false]])
            );
            assert_eq!(
                between(&page(tenant, "/deploys"), "<span class=\"badge", "</span>").len(),
                4
            );
            assert!(page(tenant, "/deploys").contains("Rolled back"));
            let live = deploy_page(tenant, 1);
            assert!(!live.contains("Replaced by") && live.contains("Still broken"), "{live}");
            assert!(deploy_page(tenant, 0).contains("Rolled back to"));

            let [kept, undone] =
                [&kept, &undone].map(|sha| page(tenant, &format!("/changes/{sha}")));
            assert!(kept.contains("Live in") && !kept.contains("No longer live"));
            assert!(undone.contains("No longer live") && !undone.contains("Live in"));
        });
    }
}

#[test]
fn a_deploy_from_a_hotfix_branch_shows_what_it_took_out() {
    let mut story = Story::new();
    let base = story.head();
    let landed =
        [1, 2, 3, 4].map(|number| story.edit(CART, 10 * number).squash(number as u64, 5 * HOUR));
    story.deploy(4 * HOUR);
    story.git(&["switch", "--create", "hotfix", &base]);
    story.git_at(HOUR, &["cherry-pick", &landed[3]]);
    story.edit("src/search.js", 5).commit("Fix the search (#5)", HOUR);
    story.deploy(30);
    story.git(&["switch", "main"]);

    story.tell(|tenant| {
        let deploy = page(tenant, &newest(tenant, "deploys"));
        let (shipped, taken_out) = deploy.split_once("What it took out").unwrap();
        assert_eq!((changes(shipped), changes(taken_out)), (vec!["5"], vec!["3", "2", "1"]));
        let is_gone = landed
            .each_ref()
            .map(|sha| page(tenant, &format!("/changes/{sha}")).contains("No longer live"));
        assert_eq!(is_gone, [true, true, true, false]);
    });
}

#[test]
fn lists_and_rankings_find_the_same_folders_in_a_monorepo() {
    let mut story = Story::by_events(&["go.mod", "cmd/web/main.go", "cmd/worker/main.go"]);
    story.go_live("worker", &story.head(), 20 * DAY);
    story.edit("cmd/web/main.go", 5).squash(1, 2 * HOUR);
    story.edit("cmd/worker/main.go", 5).squash(2, HOUR);
    let head = story.write("internal/db.go", "package db\n").squash(3, 30);
    story.go_live("web", &head, 10);
    let page = json!({ "id": "slow", "service": "web", "environment": "production", "title": "Latency is high" });
    story.deliveries.push(event("incident.opened", 0, &page));

    story.tell(|tenant| {
        assert_eq!(tenant.column("changes", "service"), json!([null, "worker", "web", null]));
        assert_eq!(tenant.column("changes?service=web", "number"), json!([3, 1, null]));
        assert_eq!(
            (tenant.package().ranked(), tenant.package().why_not(2)),
            (vec![1, 3], "other_service")
        );
    });
}

#[test]
fn a_services_changes_follow_its_mapping() {
    let mut story = Story::undeployed(&[CART, "admin/users.js", "charts/admin.yaml"]);
    story.edit(CART, 5).squash(1, 3 * HOUR);
    story.edit("admin/users.js", 5).squash(2, 2 * HOUR);
    story.edit("charts/admin.yaml", 5).squash(3, HOUR);

    story.tell(|tenant| {
        let numbers = |service: &str| -> Vec<_> {
            let changes = tenant.list(&format!("changes?service={service}"));
            changes.iter().filter_map(|change| change["number"].as_u64()).collect()
        };
        let add = ["service", "add", "--name", "admin", "--repo", "acme/shop", "--root", "admin"];
        tenant.run(&add);
        assert_eq!(numbers("admin"), [2]);

        tenant.run(&["service", "remove", "--name", "admin"]);
        assert!(numbers("admin").is_empty());

        tenant.run(&[&add[..], &["--config", "acme/shop:charts"]].concat());
        assert_eq!(numbers("admin"), [3, 2]);
        assert_eq!(numbers("web"), [3, 2, 1]);
    });
}

#[test]
fn a_mirror_is_a_source_of_changes_until_a_forge_is() {
    let mut story = Story::by_events(&[CART]);
    let sha = story.edit(CART, CRASHING_LINE).squash_titled(1, "Cap the discount", HOUR);
    story.go_live("web", &sha, 10);
    let (events, from_forge): (Vec<_>, Vec<_>) =
        story.deliveries.drain(..).partition(|it| it.provider == EVENTS);
    story.deliveries = events;

    story.tell(|tenant| {
        assert_eq!(
            tenant.column("timeline?service=web", "kind"),
            json!(["deploy", "pull_request", "deploy"])
        );
        let change = page(tenant, &format!("/changes/{sha}"));
        assert!(
            ["Cap the discount", "<dd>team</dd>", "Live in", "Risk is"]
                .iter()
                .all(|it| change.contains(it)),
            "{change}"
        );

        let later = story.git(&["commit-tree", "-p", "HEAD", "-m", "Undo it", "HEAD~^{tree}"]);
        story.git(&["reset", "--hard", &later]);
        let data = json!({ "service": "web", "environment": "production", "sha": later });
        tenant.deliver([&event("deploy.live", 0, &data)]);
        assert_eq!(tenant.column("changes", "sha"), json!([later, sha]));

        story.git(&["reset", "--hard", &sha]);
        let data = json!({ "service": "web", "environment": "production", "sha": sha });
        tenant.deliver([&event("deploy.live", -5, &data)]);
        assert_eq!(tenant.column("changes", "sha"), json!([sha]));

        tenant.deliver(&from_forge);
        assert_eq!(tenant.column("changes", "title"), json!(["Cap the discount", "Start"]));
    });
}

#[test]
fn changes_from_the_mirror_stay_once_a_forge_names_the_repository() {
    let mut story = Story::by_events(&[CART]);
    let first = story.edit(CART, 5).squash(1, 3 * HOUR);
    story.deliveries.retain(|delivery| delivery.provider == EVENTS);
    let second = story.edit(CART, 6).squash(2, 2 * HOUR);
    // A new branch tells of a commit, but not of how it landed.
    let commit = json!({ "id": first, "timestamp": time(3 * HOUR), "message": "Change 1 (#1)" });
    let branch = json!({ "ref": "refs/heads/topic", "after": first, "commits": [commit] });
    story.github("push", HOUR, branch);
    story.go_live("web", &second, 10);
    let (events, from_forge): (Vec<_>, Vec<_>) =
        story.deliveries.drain(..).partition(|delivery| delivery.provider == EVENTS);
    story.deliveries = events;

    story.tell(|tenant| {
        let titles = || tenant.column("changes?service=web", "title");
        assert_eq!(titles(), json!(["Change 2 (#2)", "Change 1 (#1)"]));
        for delivery in &from_forge {
            tenant.deliver([delivery]);
            assert_eq!(tenant.column("changes", "sha"), json!([second, first]));
        }
        assert_eq!(titles(), json!(["Change 2", "Change 1 (#1)"]));
    });
}

#[test]
fn a_deploy_of_an_ancestor_is_a_rollback_in_the_lists_too() {
    let mut story = Story::by_events(&[CART]);
    let ancestor = story.edit(CART, 5).squash(1, 3 * HOUR);
    let head = story.edit(CART, 6).squash(2, 3 * HOUR);
    story.go_live("web", &head, 2 * HOUR);
    story.go_live("web", &ancestor, HOUR);

    story.tell(|tenant| {
        assert_eq!(tenant.list("timeline")[0]["kind"], "rollback");
        assert_eq!(
            marks(tenant),
            json!([[true, true, false], [false, false, true], [false, false, false]])
        );
    });
}

#[test]
fn the_chart_has_the_deploys_that_came_after_onset() {
    let mut story = super::broken_story();
    let later = story.edit("src/footer.js", 5).squash(3, -20);
    story.deploy(-30);

    story.tell(|tenant| {
        tenant.package().assert_says("FACT", "1 deploy went live after onset");
        assert!(
            page(tenant, &newest(tenant, "incidents"))
                .contains(&format!("Deploy of {}, 30", &later[..7]))
        );
    });
}

#[test]
fn a_return_is_a_rollback_however_many_deploys_lie_between() {
    let mut story = Story::by_events(&[CART]);
    let first = story.head();
    story.has_mirror = false;
    (1..=150).for_each(|number| {
        story.go_live("web", &format!("{number:040}"), (160 - number) * 2 * HOUR)
    });

    story.tell(|tenant| {
        let data = json!({ "service": "web", "environment": "production", "sha": first });
        tenant.deliver([&event("deploy.live", 0, &data)]);
        assert_eq!(tenant.list("timeline")[0]["kind"], "rollback");
    });
}

#[test]
fn a_cherry_pick_is_not_listed_as_its_pull_request_whichever_is_told_first() {
    let mut story = Story::new();
    story.git(&["switch", "--create", "develop"]);
    story.edit(CART, 5).commit("Fix it (#12)", 2 * HOUR);
    story.merged(12, "Fix it", 1, 2 * HOUR);
    let merge = story.deliveries.pop().unwrap();
    story.git(&["switch", "main"]);
    story.git_at(HOUR, &["cherry-pick", "develop"]);
    story.push(HOUR);
    let push = story.deliveries.pop().unwrap();

    for order in [[&merge, &push], [&push, &merge]] {
        story.tell(|tenant| {
            order.into_iter().for_each(|delivery| tenant.deliver([delivery]));
            assert_eq!(tenant.column("changes", "number"), json!([null, 12, null]));
        });
    }
}
