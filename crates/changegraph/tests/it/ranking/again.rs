//! Which deliveries have an incident ranked again, and what that stores.

use changegraph_fixtures::Delivery;
use serde_json::json;

use crate::harness::{
    CART, CRASHING_LINE, Crash, DAY, HOUR, Story, Tenant, confirmed, event, flag, get, time,
};

/// `web` calls `tax`, and fails after a deploy of #1. `blog` has nothing to do with either.
fn incident() -> Story {
    let mut story = Story::new();
    story.services = vec![
        "--name web --sentry-project 10 --vercel-project prj_web --calls tax",
        "--name tax --root tax",
        "--name blog --root blog",
    ];
    let first = story.head();
    ["tax", "blog"].into_iter().for_each(|service| story.go_live(service, &first, DAY));
    story.edit(CART, CRASHING_LINE).squash(1, HOUR);
    story.deploy(10);
    story.deliveries.push(story.crash().delivery());
    story
}

fn rankings(tenant: &Tenant<'_>) -> u32 {
    let metrics = get(&format!("{}/metrics", tenant.url), None).text;
    let runs = metrics.lines().filter(|line| line.starts_with("changegraph_job_runs_total"));
    let runs = runs.filter(|line| line.contains("rank_incident"));
    runs.map(|line| line.rsplit(' ').next().unwrap().parse::<u32>().unwrap()).sum()
}

/// What `tell` adds to the story.
fn later(story: &mut Story, tell: impl FnOnce(&mut Story)) -> Vec<Delivery> {
    let known = story.deliveries.len();
    tell(story);
    story.deliveries.split_off(known)
}

fn push_to_branch(story: &mut Story, sha: &str, ago: i64) {
    let commit = json!({ "id": sha, "timestamp": time(ago), "message": "Try something" });
    story.github(
        "push",
        ago,
        json!({ "ref": "refs/heads/topic", "after": sha, "commits": [commit] }),
    );
}

#[test]
fn only_a_delivery_that_can_change_an_incident_ranks_it_again() {
    let mut story = incident();
    story.git(&["switch", "-c", "topic"]);
    let topic = story.edit("src/footer.js", 5).commit("Try something", -5);
    story.git(&["switch", "main"]);
    let first = story.git(&["rev-parse", "main~1"]);
    let in_staging = |sha: &str, ago| {
        event(
            "deploy.live",
            ago,
            &json!({ "service": "web", "environment": "staging", "sha": sha }),
        )
    };
    story.deliveries.push(in_staging(&story.head(), 2 * HOUR));
    let cases = [
        ("a push to a branch", false, later(&mut story, |it| push_to_branch(it, &topic, -5))),
        ("a staging deploy", false, vec![in_staging(&topic, -5)]),
        ("a rollback in staging", false, vec![in_staging(&first, -6)]),
        ("another service's deploy", false, later(&mut story, |it| it.go_live("blog", &topic, -7))),
        ("another service's flag", false, vec![flag("blog", "banner", -8)]),
        ("a called service's deploy", true, later(&mut story, |it| it.go_live("tax", &topic, -9))),
        ("its own flag", true, vec![flag("web", "banner", -10)]),
        ("a merge", true, later(&mut story, |it| drop(it.edit(CART, 5).squash(2, -11)))),
        ("its own deploy", true, later(&mut story, |it| drop(it.deploy(-15)))),
        ("a deploy just before it", true, later(&mut story, |it| it.go_live("blog", &topic, 3))),
    ];

    story.tell_alone(|tenant| {
        let package = || tenant.get(&tenant.newest("evidence")).text;
        for (name, can_change_it, deliveries) in &cases {
            let (ranked, before) = (rankings(tenant), package());
            tenant.deliver(deliveries);
            assert_eq!(rankings(tenant) > ranked, *can_change_it, "{name}");
            // A push from before the incident ranks it again in any case.
            tenant
                .deliver(&[Delivery { id: name.replace(' ', "-"), ..story.deliveries[0].clone() }]);
            assert_eq!(package() != before, *can_change_it, "{name}");
        }
    });
}

#[test]
fn a_fetch_for_another_service_brings_a_missing_tag_or_cause() {
    let mut story = incident();
    story.deliveries.pop();
    story.deliveries.push(Crash { release: Some("2.0.0".to_owned()), ..story.crash() }.delivery());
    let (tenant, failing) = (story.told_to(Tenant::new()), story.head());
    let snapshot = || tenant.get(&tenant.newest("snapshot")).json();
    assert_eq!(snapshot()["release"]["matches"], json!([]));

    story.git(&["tag", "v2.0.0"]);
    tenant.deliver(&later(&mut story, |it| it.go_live("blog", &failing, -5)));
    assert_eq!(snapshot()["release"]["matches"][0]["sha"], failing);

    // Nothing is fetched for a ranking whose release is known, so this commit stays out of sight.
    tenant.deliver([&Crash { issue: 2, ago: -1, ..story.crash() }.delivery()]);
    let cause = story.edit("src/footer.js", 5).commit("Unseen", -6);
    tenant.deliver([&confirmed("2", -7, json!({ "sha": &cause[..12] }))]);
    assert_ne!(tenant.package_of("2")["suspect"]["sha"], cause);
    tenant.deliver(&later(&mut story, |it| it.go_live("blog", &cause, -8)));
    assert_eq!(tenant.package_of("2")["suspect"]["sha"], cause);
}

#[test]
fn a_late_push_to_a_branch_counts_once_that_branch_is_deployed() {
    for has_mirror in [true, false] {
        let mut story = incident();
        story.has_mirror = has_mirror;
        story.git(&["switch", "-c", "topic"]);
        let hotfix = story.edit(CART, CRASHING_LINE).commit("Try something", -2);
        story.deploy(-20);
        push_to_branch(&mut story, &hotfix, -9);
        let snapshot = |tenant: &Tenant<'_>| tenant.get(&tenant.newest("snapshot")).text;

        let together = story.tell(snapshot);
        let push = story.deliveries.pop();
        story.tell(|tenant| {
            assert_ne!(snapshot(tenant), together);
            tenant.deliver(&push);
            assert_eq!(snapshot(tenant), together);
        });
    }
}

#[test]
fn a_release_is_found_by_a_tag_that_is_reported_late() {
    let mut story = incident();
    story.has_mirror = false;
    story.deliveries.pop();
    story.deliveries.push(Crash { release: Some("2.0.0".to_owned()), ..story.crash() }.delivery());
    let tag = json!({ "ref": "refs/tags/v2.0.0", "after": story.head() });
    let tagged = later(&mut story, |it| it.github("push", -5, tag));

    story.tell(|tenant| {
        let matches =
            || tenant.get(&tenant.newest("snapshot")).json()["release"]["matches"].clone();
        assert_eq!(matches(), json!([]));
        tenant.deliver(&tagged);
        assert_eq!(matches()[0]["sha"], story.head());
    });
}

#[test]
fn rankings_on_one_commit_share_their_text_and_each_comes_back_whole() {
    let mut story = Story::new();
    for number in 1..=20 {
        story.edit(CART, number * 5).squash(number as u64, HOUR - number as i64);
    }
    story.deploy(10);
    story.tell_alone(|tenant| {
        for issue in 1..=2 {
            tenant.deliver([&Crash { issue, ..story.crash() }.delivery()]);
        }
        let sql = |text: &str| tenant.install.sql(text).unwrap();
        assert_eq!(sql("SELECT count(*)::text FROM analysis_bases"), ["1"]);
        let stored = sql("SELECT max(length(delta))::text FROM analyses");
        let [snapshot, package] =
            ["snapshot", "evidence"].map(|it| tenant.get(&tenant.newest(it)).text);
        assert!(
            stored[0].parse::<usize>().unwrap() < (snapshot.len() + package.len()) / 20,
            "{stored:?}"
        );
        let replayed = tenant.install.run(&["--json", "replay", "-"], snapshot.as_bytes());
        assert_eq!(String::from_utf8(replayed.stdout).unwrap(), package);
    });
}
