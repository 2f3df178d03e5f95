//! The demo, on the private Postgres, with no configuration.

use nix::sys::signal::Signal;
use serde_json::{Value, json};

use crate::harness::{Install, Package, Server, Tenant, eventually, get, issue};

fn check_fixtures(demo: &Server) {
    let fixtures = changegraph_fixtures::all().unwrap();
    let outages = get(&format!("{}/api/v1/outages", demo.url), None).json()["items"].take();
    let column =
        |key| Value::from_iter(outages.as_array().unwrap().iter().map(|it| it[key].clone()));
    assert_eq!(column("incident_count"), json!([1, 1, 1, 1, 1, 4]));
    assert_eq!(outages[0]["service"], fixtures[0].service);

    let url = format!("{}/api/v1/outages/{}", demo.url, outages[5]["id"].as_str().unwrap());
    let of_config = get(&url, None).json();
    let recovery = &of_config["recovery"];
    assert_eq!((&of_config["status"], &recovery["after"]), (&json!("resolved"), &json!("revert")));
    for cause in [&of_config["initial_suspect"], &recovery["proposed_cause"]] {
        assert_eq!((&cause["repo"], &cause["number"]), (&json!("acme/infra"), &json!(212)));
    }

    for (fixture, printed) in
        fixtures.iter().zip(demo.announcement["incidents"].as_array().unwrap())
    {
        let (name, expected) = (&fixture.name, &fixture.expected);
        let url =
            format!("{}/api/v1/incidents/{}/evidence", demo.url, printed["id"].as_str().unwrap());
        let package = Package::new(get(&url, None).json());
        assert_eq!(
            (&package["verdict"], &printed["verdict"]),
            (&json!(expected.verdict), &json!(expected.verdict)),
            "{name}"
        );
        match expected.first_suspect {
            Some(number) => {
                assert_eq!(package.ranked()[0], u64::from(number), "{name}");
                assert!(
                    printed["first_suspect"].as_str().unwrap().contains(&format!("#{number} ")),
                    "{name}"
                );
            }
            None => assert!(printed["first_suspect"].is_null(), "{name}"),
        }
        assert!(
            expected.window_hours.is_none_or(|hours| package["window"]["hours"] == hours),
            "{name}"
        );
        for aside in &expected.set_aside {
            assert_eq!(package.why_not(aside.number.into()), aside.reason, "{name}");
        }
    }
}

#[test]
fn it_ranks_the_fixtures_twice_spares_other_tenants_and_leaves_nothing_running() {
    let install = Install::with_private_postgres();
    let pid_file = install.path("data/postgres/data/postmaster.pid");

    let demo = install.start(install.command(&["demo"]));
    check_fixtures(&demo);
    let mut tenant = Tenant::add(&install, &demo, "demo");
    tenant.deliver([&issue("created", 0, 0)]);
    assert!(pid_file.exists());
    assert!(demo.stop(Signal::SIGINT).success());
    assert!(!pid_file.exists(), "Postgres still runs");

    let demo = install.start(install.command(&["demo"]));
    check_fixtures(&demo);
    tenant.url.clone_from(&demo.url);
    assert_eq!(tenant.list("incidents").len(), 1);
    demo.stop(Signal::SIGKILL);
    eventually("Postgres has stopped", || (!pid_file.exists()).then_some(()));

    let server = install.serve();
    assert_eq!(
        get(&format!("{}/api/v1/incidents", server.url), None).status,
        401,
        "only the demo is open"
    );
}
