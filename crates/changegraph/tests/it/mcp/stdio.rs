use serde_json::{Value, json};

use super::{INCIDENT_TOOLS, assert_refused, newest, story, tool_names};
use crate::harness::{Agent, CART, CRASHING_LINE, Install, outcome, post_mcp, rpc};

#[test]
fn the_checkout_tools_answer_as_the_commands_do_and_touch_no_data_folder() {
    let install = Install::with_private_postgres();
    let mut story = story();
    story.write("api.py", "def tax(price): return price\ndef checkout(): return tax(10)\n");
    let dir = story.url().replace("file://", "");
    let mut agent = Agent::start(install.command(&["mcp"]).current_dir(&dir));

    let listed = agent.ask("tools/list", &json!({}));
    assert_eq!(
        tool_names(&listed["result"]),
        [&INCIDENT_TOOLS[..], &["detect_changes", "why"]].concat()
    );
    let report = agent.call("detect_changes", &json!({ "scope": "all" })).unwrap();
    assert_eq!(report["summary"]["added_count"], 2);
    assert_eq!(report, install.json(&["detect-changes", "--scope", "all", "--repo", &dir]));

    let trace = format!("TypeError: no cart\n    at total (/app/{CART}:{CRASHING_LINE}:3)");
    let package = agent.call("why", &json!({ "good": "HEAD~", "trace": trace })).unwrap();
    let printed =
        install.run(&["why", "--json", "--good", "HEAD~", "--repo", &dir], trace.as_bytes());
    assert_eq!(package["candidates"][0]["sha"], story.head());
    assert_eq!(package, serde_json::from_slice::<Value>(&printed.stdout).unwrap());

    let arguments = json!({ "good": "HEAD~", "symptom": "The cart is slow", "route": "GET /cart" });
    let options = ["--symptom", "The cart is slow", "--route", "GET /cart"];
    let printed =
        install.json(&[&["why", "--good", "HEAD~", "--repo", &dir], &options[..]].concat());
    assert_eq!(agent.call("why", &arguments).unwrap(), printed);

    for (tool, arguments, phrase) in [
        ("why", json!({ "good": "nowhere", "trace": trace }), "names no commit"),
        ("why", json!({ "good": "HEAD~", "trace": " " }), "`trace` is empty"),
        (
            "why",
            json!({ "good": "HEAD~", "trace": trace, "repo": "gone" }),
            "not in a git repository",
        ),
        ("detect_changes", json!({ "scope": "compare" }), "needs `base_ref`"),
        ("detect_changes", json!({ "scope": "some" }), "expected one of `unstaged`"),
    ] {
        assert_refused(agent.call(tool, &arguments), phrase);
    }
    agent.leave();
    assert!(!install.path("data").exists());
}

#[test]
fn a_local_data_folder_needs_no_token_and_its_postgres_runs_only_while_needed() {
    let install = Install::with_private_postgres();
    let pid_file = install.path("data/postgres/data/postmaster.pid");
    let count = |agent: &mut Agent| {
        let page = agent.call("list_incidents", &json!({}))?;
        Ok(page["incidents"].as_array().unwrap().len().into())
    };
    let demo = install.start(install.command(&["demo"]));
    let call = rpc("tools/call", &json!({ "name": "list_incidents" }));
    let open = outcome(&post_mcp(&demo.url, &[], &call.to_string()).json()["result"]).unwrap();
    assert_eq!(open["incidents"].as_array().unwrap().len(), 9, "the demo needs no token on HTTP");
    drop(demo);

    let mut agent = Agent::start(&mut install.command(&["mcp"]));
    assert!(!pid_file.exists());
    assert_eq!(count(&mut agent), Ok(9.into()));
    install.json(&["tenant", "add", "acme"]);
    assert_eq!(count(&mut agent), Ok(0.into()));
    install.json(&["tenant", "add", "other"]);
    assert_refused(count(&mut agent), "--tenant");

    let mut chosen = Agent::start(&mut install.command(&["mcp", "--tenant", "_demo"]));
    assert_eq!(count(&mut chosen), Ok(9.into()));
    chosen.leave();
    agent.leave();
    assert!(!pid_file.exists());
}

#[test]
fn another_database_or_a_remote_server_needs_a_token_which_sees_one_tenant() {
    story().tell_alone(|tenant| {
        let install = tenant.install;
        install.json(&["tenant", "add", "other"]);
        let foreign = install.json(&["token", "add", "--tenant", "other"]);
        let (incident, package) = (newest(tenant), tenant.get(&tenant.newest("evidence")).json());
        let laptop = Install::with_private_postgres();

        for (machine, args) in [(install, &["mcp"][..]), (&laptop, &["mcp", "--url", &tenant.url])]
        {
            let ask = |token: &str| {
                let mut agent =
                    Agent::start(machine.command(args).env("CHANGEGRAPH_MCP_TOKEN", token));
                let answer = agent.call("get_evidence_package", &incident);
                agent.leave();
                answer
            };
            assert_eq!(ask(&tenant.token).as_ref(), Ok(&package));
            assert_refused(ask(foreign["token"].as_str().unwrap()), "there is no incident");
            assert_refused(ask("cg_unknown"), "CHANGEGRAPH_MCP_TOKEN");
            assert_refused(ask(""), "CHANGEGRAPH_MCP_TOKEN");
        }
        assert!(!laptop.path("data").exists());

        let mut named = Agent::start(&mut install.command(&["mcp", "--tenant", "acme"]));
        assert_refused(named.call("get_incident", &incident), "needs a token");
        named.leave();

        let mut agent =
            Agent::start(install.command(&["mcp"]).env("CHANGEGRAPH_MCP_TOKEN", &tenant.token));
        assert!(agent.call("get_incident", &incident).is_ok());
        let token = tenant.run(&["token", "list"])["items"][0]["id"].take();
        tenant.run(&["token", "remove", token.as_str().unwrap()]);
        assert_refused(agent.call("get_incident", &incident), "was removed");
        agent.leave();
    });
}
