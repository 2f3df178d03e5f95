//! Which service an incident is about, and which changes are that service's.

use serde_json::json;

use crate::harness::{CART, CRASHING_LINE, Crash, DAY, HOUR, Story, frame};

const WEB: &str = "--name web --root apps/web --sentry-project 10 --vercel-project prj_web";
const ADMIN: &str = "--name admin --root apps/admin --sentry-project 20 --vercel-project prj_admin";

fn monorepo() -> (Story, Crash) {
    let mut story = Story::undeployed(&[
        "apps/web/src/cart.js",
        "apps/admin/src/cart.js",
        "packages/money/index.js",
    ]);
    story.deploy(20 * DAY);
    story.edit("apps/web/src/cart.js", CRASHING_LINE + 10).squash(1, 5 * HOUR);
    story.edit("apps/admin/src/cart.js", CRASHING_LINE).squash(2, 4 * HOUR);
    story.edit("packages/money/index.js", 5).squash(3, 3 * HOUR);
    story.write("pnpm-lock.yaml", "lockfileVersion: '9.0'\n").squash(4, 2 * HOUR);
    story.deploy(10);
    let crash = Crash {
        release: Some(story.head()),
        frames: vec![frame("./src/cart.js", CRASHING_LINE)],
        ..Crash::default()
    };
    (story, crash)
}

#[test]
fn r9_the_service_decides_between_files_with_one_relative_path() {
    let (mut story, crash) = monorepo();
    for (services, has_mirror) in
        [(vec![WEB, ADMIN], true), (vec![WEB], true), (vec![WEB, ADMIN], false)]
    {
        (story.services, story.has_mirror) = (services, has_mirror);

        let package = story.rank(crash.clone());

        assert_eq!((package.ranked(), package.why_not(2)), (vec![1, 4, 3], "other_service"));
        assert_eq!(
            [1, 3, 4].map(|number| package.candidate(number)["components"]["service"].clone()),
            [15.0, 12.0, 12.0]
        );
    }
}

#[test]
fn r9_with_no_root_the_frame_is_ambiguous() {
    let (story, crash) = monorepo();

    let package = story.rank(crash);

    package.assert_says(
        "UNKNOWN",
        "is ambiguous: it could be apps/admin/src/cart.js and apps/web/src/cart.js",
    );
    assert_eq!((package.penalties(1), package.penalties(2)), (vec![], vec![]));
    assert_eq!(package["verdict"], "plausible");
}

#[test]
fn r22_services_that_ship_from_one_commit_each_have_their_own_range() {
    let mut story = Story::undeployed(&["packages/money/index.js"]);
    story.services = vec![WEB, ADMIN];
    let deploy = |story: &mut Story, project, ago| {
        story.project = project;
        story.deploy(ago);
    };
    deploy(&mut story, "prj_web", 20 * DAY);
    deploy(&mut story, "prj_admin", 20 * DAY);
    story.edit("packages/money/index.js", 5).squash(1, 11 * DAY);
    deploy(&mut story, "prj_web", 10 * DAY);
    story.edit("packages/money/index.js", 100).squash(2, HOUR);
    deploy(&mut story, "prj_web", 10);
    deploy(&mut story, "prj_admin", 10);
    let crash = Crash {
        release: Some(story.head()),
        frames: vec![frame("packages/money/index.js", 5)],
        ..Crash::default()
    };

    let [web, admin] = story.rank_each([crash.clone(), Crash { project: 20, ..crash }]);

    assert_eq!((&web["incident"]["service"], web.ranked()), (&"web".into(), vec![2]));
    assert_eq!((&admin["incident"]["service"], admin.ranked()), (&"admin".into(), vec![1, 2]));
}

#[test]
fn with_no_mapping_the_service_is_inferred_from_the_release() {
    let mut story = Story::new();
    story.services.clear();
    story.project = "prj_admin";
    story.deploy(5 * DAY);
    story.project = "prj_web";
    story.edit(CART, CRASHING_LINE).squash(1, HOUR);
    story.deploy(10);

    let [inferred, unmatched] =
        story.rank_each([story.crash(), Crash { release: None, ..story.crash() }]);

    assert_eq!((&inferred["incident"]["service"], inferred.ranked()), (&"web".into(), vec![1]));
    inferred.assert_says("CORRELATION", "The service is taken to be web");
    assert_eq!(
        (&unmatched["incident"]["service"], &unmatched["verdict"]),
        (&json!(null), &"insufficient_data".into())
    );
}

#[test]
fn a_repository_is_followed_through_a_rename() {
    let mut story = Story::new();
    story.edit("src/search.js", 5).squash(1, 3 * HOUR);
    story.repo_name = "acme/store";
    story.github(
        "repository",
        2 * HOUR,
        json!({ "action": "renamed", "changes": { "repository": { "name": { "from": "shop" } } } }),
    );
    story.edit(CART, CRASHING_LINE).squash(2, HOUR);
    story.deploy(10);

    let package = story.rank(story.crash());

    assert_eq!((package.ranked(), &package["verdict"]), (vec![2, 1], &"likely".into()));
    assert_eq!(package.candidate(1)["repo"], "acme/store");
}
