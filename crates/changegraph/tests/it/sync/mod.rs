//! Reading the vendors' APIs, which stand-ins on loopback play.

mod faults;
mod import;
mod lookups;
mod reconciliation;

use changegraph_domain::Provider;
use serde_json::{Value, json};

use crate::harness::{CART, CRASHING_LINE, Crash, DAY, HOUR, Story, Tenant, issue, lately};

/// The last known good went live 40 days ago. Of the pull requests since, #2 broke the cart, and
/// #4 was only staged.
fn recent_story() -> Story {
    let mut story = Story::undeployed(&[CART, "src/search.js", "src/footer.js"]);
    story.services.clear();
    let good = story.deploy(lately(40 * DAY));
    story.edit("src/search.js", 5).squash(1, lately(9 * HOUR));
    let undone = story.deploy(lately(8 * HOUR));
    story.roll_back(&undone, &good, lately(7 * HOUR));
    story.edit(CART, CRASHING_LINE).squash(2, lately(5 * HOUR));
    story.edit("src/footer.js", 5).commit("Push straight to main", lately(4 * HOUR));
    story.push(lately(4 * HOUR));
    story.edit(CART, 5).squash(3, lately(3 * HOUR));
    story.git(&["tag", "v2"]);
    story.github("push", lately(HOUR), json!({ "ref": "refs/tags/v2", "after": story.head() }));
    let release =
        json!({ "id": 1, "tag_name": "v2", "published_at": crate::harness::time(lately(HOUR)) });
    story.github("release", lately(HOUR), json!({ "action": "published", "release": release }));
    story.deploy(lately(30));
    let crash = Crash { ago: lately(0), release: Some("v2".to_owned()), ..story.crash() };
    let staged = story.edit("src/search.js", 9).squash(4, lately(20));
    story.build(&staged, Some("production"), &["created", "succeeded"], lately(10));
    story.deliveries.extend([crash.delivery(), issue("created", lately(0), lately(0))]);
    story
}

/// What must not depend on whether a webhook or an API told it.
fn ranks(tenant: &Tenant<'_>) -> Value {
    let package = tenant.package();
    let column = |key, fields: &[&str]| -> Vec<Vec<Value>> {
        let row = |item: &Value| fields.iter().map(|field| item[field].clone()).collect();
        package.items(key).iter().map(row).collect()
    };
    json!({
        "onsets": tenant.column("incidents", "onset"),
        "statuses": tenant.column("incidents", "status"),
        "verdict": package["verdict"],
        "failing": package["failing"]["sha"],
        "good": package["last_known_good"]["sha"],
        "candidates": column("candidates", &["number", "sha", "score"]),
        "others": column("why_not_others", &["number", "reason"]),
        "changes": tenant.column("changes", "title"),
        "timeline": tenant.column("timeline", "kind"),
    })
}

/// How reading one vendor's API is going, by `/api/v1/status`.
fn api_status(tenant: &Tenant<'_>, provider: Provider) -> Value {
    let status = tenant.get("status").json();
    let mut connections = status["connections"].as_array().unwrap().iter();
    connections.find(|it| it["id"] == tenant.connection(provider)).unwrap()["api"].clone()
}
