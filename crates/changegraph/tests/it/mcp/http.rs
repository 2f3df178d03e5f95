use std::collections::BTreeSet;

use changegraph_sources::events::EVENTS;
use reqwest::Method;
use serde_json::{Value, json};

use super::{INCIDENT_TOOLS, assert_refused, newest, story, tool_names};
use crate::harness::{
    CART, CRASHING_LINE, HOUR, Install, Story, Tenant, event, get, issue, outcome, post_mcp,
    request, rpc,
};

const BUDGET_BYTES: usize = 32_000;

#[test]
fn the_tools_answer_in_both_eras_with_no_session() {
    story().tell(|tenant| {
        let listed = tenant.post_mcp(&[], &rpc("tools/list", &json!({})));
        assert_eq!(listed.headers["content-type"], "application/json");
        assert!(!listed.headers.contains_key("mcp-session-id"));
        assert_eq!(tool_names(&listed.json()["result"]), INCIDENT_TOOLS);

        let page =
            tenant.call("list_incidents", &json!({ "service": "web", "cursor": "" })).unwrap();
        assert_eq!(page["incidents"][0]["first_suspect"]["number"], 1);
        let resolved = tenant.call("list_incidents", &json!({ "status": "resolved" })).unwrap();
        assert_eq!(resolved, json!({ "incidents": [], "next_cursor": null }));
        let incident = tenant.call("get_incident", &newest(tenant)).unwrap();
        assert_eq!(incident["summary"], tenant.list("incidents")[0]["summary"]);

        let package = tenant.get(&tenant.newest("evidence")).json();
        assert_eq!(tenant.call("get_evidence_package", &newest(tenant)).unwrap(), package);
        let headers = [
            ("mcp-protocol-version", "2026-07-28"),
            ("mcp-method", "tools/call"),
            ("mcp-name", "get_evidence_package"),
        ];
        let meta = json!({
            "io.modelcontextprotocol/protocolVersion": "2026-07-28",
            "io.modelcontextprotocol/clientCapabilities": {},
        });
        let call =
            json!({ "name": "get_evidence_package", "arguments": newest(tenant), "_meta": meta });
        let headers = headers.map(|(name, value)| (name, value.to_owned()));
        let modern = tenant.post_mcp(&headers, &rpc("tools/call", &call)).json();
        assert_eq!(modern["result"]["resultType"], "complete");
        assert_eq!(outcome(&modern["result"]).unwrap(), package);
    });
}

#[test]
fn an_agent_is_steered_to_outages_and_gets_one_answer_from_any_of_their_incidents() {
    Story::storm(3).tell(|tenant| {
        let client = json!({ "name": "test", "version": "1" });
        let opening =
            json!({ "protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": client });
        let greeting = tenant.post_mcp(&[], &rpc("initialize", &opening)).json();
        assert!(
            greeting["result"]["instructions"]
                .as_str()
                .unwrap()
                .contains("Start with list_outages")
        );

        let page = tenant.call("list_outages", &json!({ "status": "open" })).unwrap();
        let [listed] = &page["outages"].as_array().unwrap()[..] else { panic!("{page}") };
        assert_eq!(
            (&listed["incident_count"], &listed["suspect"]["number"]),
            (&json!(4), &json!(1))
        );
        assert_eq!(listed["lead_incident_id"], tenant.id_of("CRASH"));

        let outage =
            tenant.call("get_outage", &json!({ "outage_id": tenant.id_of("A2") })).unwrap();
        assert_eq!((&outage["id"], &outage["suspect"]), (&listed["id"], &listed["suspect"]));
        assert_eq!(outage["rollback"], tenant.package_of("CRASH")["rollback"]);
        assert_eq!(outage["incidents"].as_array().unwrap().len(), 4);
        assert!(!outage["incidents"].to_string().contains("Toggle banner"));
        let alert =
            tenant.call("get_incident", &json!({ "incident_id": tenant.id_of("A2") })).unwrap();
        assert_eq!(alert["outage_id"], outage["id"]);
    });
}

#[test]
fn it_needs_a_token_which_sees_one_tenant() {
    let install = Install::new();
    let server = install.serve();
    let [acme, other] = ["acme", "other"].map(|slug| Tenant::add(&install, &server, slug));
    acme.deliver([&issue("created", 0, 0)]);
    let list = rpc("tools/list", &json!({}));

    for headers in [vec![], vec![("authorization", "Bearer cg_unknown".to_owned())]] {
        let answer = post_mcp(&server.url, &headers, &list.to_string());
        assert_eq!(answer.problem(), (401, "unauthorized".into()));
    }
    assert_eq!(other.call("list_incidents", &json!({})).unwrap()["incidents"], json!([]));
    assert_eq!(other.call("list_outages", &json!({})).unwrap()["outages"], json!([]));
    let outage = json!({ "outage_id": newest(&acme)["incident_id"] });
    assert!(acme.call("get_outage", &outage).is_ok());
    assert_refused(other.call("get_outage", &outage), "there is no outage");
    for tool in ["get_incident", "get_evidence_package"] {
        assert!(acme.call(tool, &newest(&acme)).is_ok());
        assert_refused(other.call(tool, &newest(&acme)), "there is no incident");
    }

    let status = |name, value: &str| acme.post_mcp(&[(name, value.to_owned())], &list).status;
    assert_eq!(status("origin", "https://elsewhere.example"), 403);
    assert_eq!(status("origin", "http://localhost:6274"), 200);
    assert_eq!(status("host", "changegraph.example"), 200);

    let as_curl = [
        ("authorization", format!("Bearer {}", acme.token)),
        ("content-type", "application/json".to_owned()),
    ];
    let url = format!("{}/mcp", server.url);
    let answer = request(Method::POST, &url, &as_curl, list.to_string().as_bytes());
    assert!(answer.json()["result"]["tools"].is_array());
}

#[test]
fn bad_input_is_named() {
    story().tell(|tenant| {
        for (tool, arguments, phrase) in [
            ("get_outage", json!({ "outage_id": "7" }), "`outage_id` must be"),
            ("list_outages", json!({ "cursor": "x" }), "`next_cursor`"),
            ("get_incident", json!({}), "missing field `incident_id`"),
            ("get_incident", json!({ "incident_id": 7 }), "incident_id: invalid type"),
            ("get_incident", json!({ "incident_id": "7'; --" }), "an `id` from list_incidents"),
            ("list_incidents", json!({ "limit": 0 }), "limit"),
            ("list_incidents", json!({ "status": "broken" }), "expected one of `open`"),
            ("list_incidents", json!({ "from": "yesterday" }), "from: "),
            ("list_incidents", json!({ "cursor": "x" }), "`next_cursor`"),
            ("list_incidents", json!({ "service": "a\0b" }), "`service`"),
            ("list_incidents", json!({ "tenant": "other" }), "unknown field `tenant`"),
        ] {
            assert_refused(tenant.call(tool, &arguments), phrase);
        }
        for stdio_only in ["why", "detect_changes"] {
            let answer = tenant.post_mcp(&[], &rpc("tools/call", &json!({ "name": stdio_only })));
            assert_eq!(answer.json()["error"]["code"], -32602);
        }
        assert!((400..500).contains(&tenant.post_mcp(&[], &json!("no request")).status));
        assert_eq!(get(&format!("{}/mcp", tenant.url), Some(&tenant.token)).status, 405);
    });
}

#[test]
fn a_large_package_keeps_its_keys_and_its_best_candidates_and_says_what_it_lacks() {
    let mut story = Story::new();
    for number in 1..=40 {
        let title = format!("Change {number}{}", ", and more".repeat(20));
        let line = CRASHING_LINE - 20 + number as usize;
        story.edit(CART, line).squash_titled(number, &title, 2 * HOUR - number as i64);
    }
    story.deploy(10);
    story.deliveries.extend([issue("created", 0, 0), story.crash().delivery()]);
    story.tell(|tenant| {
        let whole = tenant.get(&tenant.newest("evidence")).json();
        let mut arguments = newest(tenant);
        let answer = tenant.call("get_evidence_package", &arguments).unwrap();

        assert!(answer.to_string().len() <= BUDGET_BYTES);
        assert!(whole.as_object().unwrap().keys().all(|key| answer.get(key).is_some()));
        let count = |package: &Value, key: &str| package[key].as_array().unwrap().len();
        let omitted = &answer["cut"]["omitted_items"];
        for key in ["candidates", "why_not_others"] {
            assert_eq!(omitted[key], count(&whole, key) - count(&answer, key), "{key}");
        }
        assert_eq!(answer["why_not_omitted"], omitted["why_not_others"]);
        assert_eq!(answer["candidates"][0], whole["candidates"][0]);
        assert!(count(&answer, "candidates") >= 10);

        arguments["from_rank"] = 25.into();
        let last = tenant.call("get_evidence_package", &arguments).unwrap();
        assert_eq!(last["candidates"], json!([whole["candidates"][24]]));
        arguments["from_rank"] = 26.into();
        assert_refused(tenant.call("get_evidence_package", &arguments), "last of 25 candidates");
    });
}

#[test]
fn a_page_that_is_too_large_ends_early_and_the_next_skips_nothing() {
    let mut tenant = Tenant::new();
    tenant.connect(EVENTS, &[]);
    let opened = |n: i64| {
        let (id, title) = (format!("{n}{}", "-".repeat(400)), "It fails. ".repeat(150));
        let data =
            json!({ "id": id, "service": "web", "environment": "production", "title": title });
        event("incident.opened", n / 2, &data)
    };
    tenant.deliver(&(0..45).map(opened).collect::<Vec<_>>());

    let first = tenant.call("list_incidents", &json!({ "limit": 5000 })).unwrap();
    let cursor = first["next_cursor"].as_str().unwrap();
    let second =
        tenant.call("list_incidents", &json!({ "limit": 5000, "cursor": cursor })).unwrap();

    assert!(first.to_string().len() <= BUDGET_BYTES);
    assert!(second["next_cursor"].is_null());
    let listed = [&first, &second].into_iter().flat_map(|it| it["incidents"].as_array().unwrap());
    let ids: Vec<_> = listed.map(|incident| incident["id"].as_str()).collect();
    assert_eq!((ids.len(), BTreeSet::from_iter(&ids).len()), (45, 45));
}
