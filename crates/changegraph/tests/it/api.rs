//! Paging, filters, problems and the OpenAPI document.

use reqwest::Method;
use serde_json::{Value, json};

use crate::harness::{
    CART, CRASHING_LINE, Crash, DAY, HOUR, Story, Tenant, get, issue, request, time,
};

const LISTS: [&str; 8] = [
    "annotations",
    "outages",
    "incidents",
    "changes",
    "deploys",
    "releases",
    "services",
    "timeline",
];

/// Two services, with several rows of each kind that share a time.
fn two_services() -> Story {
    let mut story = Story::undeployed(&[CART, "admin/users.js"]);
    story.services = vec![
        "--name web --root src --sentry-project 10 --vercel-project prj_web",
        "--name admin --root admin --sentry-project 20 --vercel-project prj_admin",
    ];
    story.deploy(20 * DAY);
    story.edit(CART, CRASHING_LINE).squash(1, 2 * HOUR);
    story.edit(CART, 5).squash(2, 2 * HOUR);
    story.edit("admin/users.js", 5).squash(3, HOUR);
    story.deploy(10);
    story.project = "prj_admin";
    story.deploy(10);
    let crashes = [(1, 10), (2, 10), (3, 20)]
        .map(|(issue, project)| Crash { issue, project, ..story.crash() }.delivery());
    story.deliveries.extend(crashes);
    story.deliveries.push(issue("resolved", 0, 0));
    story
}

fn one_by_one(tenant: &Tenant<'_>, list: &str) -> Vec<Value> {
    let (mut items, mut cursor) = (Vec::new(), Some(String::new()));
    while let Some(at) = cursor {
        let page = tenant.get(&format!("{list}?limit=1&cursor={at}")).json();
        assert_eq!(page["items"].as_array().unwrap().len(), 1, "{list}");
        items.push(page["items"][0].clone());
        cursor = page.get("next_cursor").unwrap().as_str().map(str::to_owned);
    }
    items
}

#[test]
fn pages_add_up_to_the_whole_list_newest_first() {
    let mut story = two_services();
    story.deliveries.push(Crash { issue: 4, ago: 3 * DAY, ..Crash::default() }.delivery());
    story.tell(|tenant| {
        for list in LISTS {
            assert!(tenant.list(list).len() > 1, "{list}");
            assert_eq!(one_by_one(tenant, list), tenant.list(list), "{list}");
        }
        let times: Vec<_> = tenant.list("timeline").iter().map(|it| it["at"].to_string()).collect();
        assert!(times.is_sorted_by(|a, b| a >= b), "{times:?}");
    });
}

#[test]
fn lists_are_filtered_by_service_time_status_and_verdict() {
    two_services().tell(|tenant| {
        assert_eq!(tenant.column("changes?service=admin", "number"), json!([3, null]));
        assert_eq!(tenant.column("deploys?service=web", "external_id"), json!(["dpl_2", "dpl_1"]));
        assert_eq!(tenant.column("deploys?service=web", "live"), json!([true, false]));
        assert_eq!(tenant.column("incidents?service=admin", "external_id"), json!(["3"]));
        assert_eq!(tenant.column("outages?service=admin", "services"), json!([["admin", "web"]]));
        assert_eq!(tenant.column("releases?service=admin", "service"), json!(["admin"]));
        assert_eq!(
            tenant.column("timeline?service=admin", "kind"),
            json!(["incident", "deploy", "pull_request", "commit"])
        );
        for list in LISTS {
            assert_eq!(tenant.list(&format!("{list}?service=nothing")).len(), 0, "{list}");
        }

        let (from, to) = (time(HOUR).to_rfc3339(), time(HOUR).timestamp_millis());
        assert_eq!(tenant.column(&format!("changes?from={from}&to={to}"), "number"), json!([3]));
        assert_eq!(tenant.list(&format!("incidents?to={to}")).len(), 0);
        assert_eq!(
            tenant.column("incidents?status=resolved&verdict=likely", "external_id"),
            json!(["1"])
        );
        assert_eq!(tenant.list("incidents?verdict=no_change_explains").len(), 0);
    });
}

#[test]
fn errors_are_problem_details_that_name_the_cause() {
    Story::new().tell(|tenant| {
        for query in [
            "limit=0",
            "limit=ten",
            "cursor=x",
            "from=yesterday",
            "to=2026-13-01T00:00:00Z",
            "service=%00",
            "status=odd",
        ] {
            let answer = tenant.get(&format!("incidents?{query}"));
            assert_eq!(answer.problem(), (400, "bad_request".into()), "{query}");
            assert!(answer.text.contains(query.split('=').next().unwrap()), "{}", answer.text);
        }
        for path in [
            "nothing",
            "incidents/42",
            "outages/42",
            &format!("incidents/{}/evidence", uuid::Uuid::new_v4()),
        ] {
            assert_eq!(tenant.get(path).problem(), (404, "not_found".into()), "{path}");
        }
        let authorization = [("authorization", format!("Bearer {}", tenant.token))];
        for method in [Method::POST, Method::PUT, Method::PATCH, Method::DELETE] {
            let answer =
                request(method, &format!("{}/api/v1/incidents", tenant.url), &authorization, b"{}");
            assert_eq!(answer.problem(), (405, "method_not_allowed".into()));
        }
    });
}

#[test]
fn the_openapi_document_is_pinned_and_its_page_loads_only_from_this_server() {
    Story::new().tell(|tenant| {
        let document = get(&format!("{}/openapi.json", tenant.url), None).json();
        let text = format!("{document:#}");
        for reference in text.split("\"$ref\": \"#").skip(1) {
            let pointer = reference.split('"').next().unwrap();
            assert!(document.pointer(pointer).is_some(), "{pointer} is not defined");
        }
        insta::assert_snapshot!("openapi", text);

        let page = get(&format!("{}/docs/", tenant.url), None);
        assert!(
            page.headers["content-security-policy"]
                .to_str()
                .unwrap()
                .starts_with("default-src 'self';")
        );
        let links: Vec<_> =
            ["src=\"", "href=\""].iter().flat_map(|it| page.text.split(it).skip(1)).collect();
        assert!(links.len() >= 3, "{}", page.text);
        for link in links.iter().map(|rest| rest.split('"').next().unwrap()) {
            assert!(!link.contains("//"), "{link}");
            assert_eq!(get(&format!("{}/docs/{link}", tenant.url), None).status, 200, "{link}");
        }
        assert!(
            get(&format!("{}/docs/swagger-initializer.js", tenant.url), None)
                .text
                .contains("\"validatorUrl\": \"none\"")
        );
    });
}

mod with_programs {
    use std::process::Command;

    use changegraph_sources::github::GITHUB;

    use super::two_services;
    use crate::harness::stderr;

    #[test]
    #[ignore = "needs schemathesis"]
    fn schemathesis_finds_no_answer_at_odds_with_the_openapi_document() {
        two_services().tell_alone(|tenant| {
            let id = |list| tenant.list(list)[0]["id"].as_str().unwrap().to_owned();
            let output = Command::new("schemathesis")
                .args([
                    "--config-file",
                    concat!(env!("CARGO_MANIFEST_DIR"), "/tests/schemathesis.toml"),
                ])
                .args(["run", &format!("{}/openapi.json", tenant.url)])
                .envs([("INCIDENT", id("incidents")), ("CHANGE", id("changes"))])
                .envs([("TOKEN", &*tenant.token), ("CONNECTION", tenant.connection(GITHUB))])
                .env("NO_PROXY", "127.0.0.1")
                .current_dir(tenant.install.path(""))
                .output()
                .expect("schemathesis is on the PATH");
            let report = String::from_utf8_lossy(&output.stdout);
            assert!(output.status.success(), "{report}{}", stderr(&output));
        });
    }
}
