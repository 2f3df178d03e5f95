//! The changes of a service that the failing one is declared to call.

use serde_json::json;

use crate::harness::{DAY, HOUR, Story, event, flag};

const API_FILE: &str = "apps/api/src/prices.js";
const CALLS_API: &str = "--name web --root apps/web --calls api";

fn monorepo() -> Story {
    let mut story =
        Story::by_events(&["apps/web/src/cart.js", API_FILE, "apps/admin/src/users.js"]);
    story.services = vec![CALLS_API];
    story
}

#[test]
fn a_called_services_code_goes_live_with_its_own_deploys() {
    let mut story = monorepo();
    story.go_live("api", &story.head(), 20 * DAY);
    story.edit("apps/admin/src/users.js", 5).squash(1, 4 * HOUR);
    let shipped = story.edit(API_FILE, 5).squash(2, 3 * HOUR);
    let withdrawn = story.edit(API_FILE, 6).squash(3, 2 * HOUR);
    story.edit(API_FILE, 7).squash(4, HOUR);
    story.go_live("api", &withdrawn, 20);
    story.go_live("api", &shipped, 10);
    story.deliveries.extend([
        flag("api", "cache", 5),
        flag("api", "too-late", -5),
        flag("admin", "theme", 5),
    ]);
    let data =
        json!({ "id": 1, "service": "web", "environment": "production", "title": "Many 503s" });
    story.deliveries.push(event("incident.opened", 0, &data));

    let package = story.tell(|tenant| tenant.package());

    let candidates = package.items("candidates");
    assert_eq!((package.ranked(), &package["verdict"]), (vec![0, 2, 0, 0], &"plausible".into()));
    assert_eq!(candidates[0]["change_id"], "cache");
    assert!(candidates[2]["title"].as_str().unwrap().starts_with("Deploy of api, "));
    assert!(
        candidates
            .iter()
            .all(|it| it["components"]["service"] == 8.0 && it["penalties"] == json!([]))
    );
    assert_eq!([3, 4].map(|number| package.why_not(number)), ["other_service"; 2]);
    package.assert_says(
        "CORRELATION",
        "It touched apps/api, the folder of api, which web is declared to call",
    );
    package.assert_says("FACT", "It went live in api with");

    story.services = vec!["--name web --root apps/web"];
    assert_eq!(story.tell(|tenant| tenant.package())["verdict"], "no_change_explains");
}

#[test]
fn with_no_deploys_of_its_own_it_ships_with_the_caller_and_ranks_below_a_change_on_the_stack() {
    let mut story = monorepo();
    story.services.push("--name api --root apps/api");
    story.edit("apps/web/src/cart.js", 5).squash(1, 3 * HOUR);
    story.edit(API_FILE, 5).squash(2, 2 * HOUR);
    story.edit("apps/admin/src/users.js", 5).squash(3, HOUR);
    story.go_live("web", &story.head(), 10);
    story.open_incident("INC-1", "web", 0);

    story.tell(|tenant| {
        let package = tenant.package();
        assert_eq!((package.ranked(), package.why_not(3)), (vec![1, 2], "other_service"));
        assert_eq!(tenant.column("services", "calls"), json!([[], ["api"]]));
    });
}
