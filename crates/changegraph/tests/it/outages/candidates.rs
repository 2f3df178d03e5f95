//! Causes that are not in the failing service's last deploy.

use serde_json::json;

use super::team::{SEARCH, Team};
use crate::harness::{CART, DAY, HOUR};

const VALUES: &str = "helm/api/values.yaml";
const OOM: &str = "Container was OOMKilled";

/// `acme/infra` has the same values for `api`, for its staging, and for another service.
fn with_helm_values() -> Team {
    let mut team = Team::new();
    team.services = vec!["--name api --repo acme/shop --config acme/infra:helm/api"];
    let values = "image:\n  tag: v1\nresources:\n  limits:\n    memory: 1Gi\nenv:\n  - name: TAX_API_URL\n    value: http://tax\n  - name: DB_PASSWORD\n    value: hunter2\n";
    for path in [VALUES, "helm/api/values-staging.yaml", "helm/mail/values.yaml"] {
        team.repo("acme/infra").write(path, values);
    }
    team.repo("acme/infra").commit("Add the charts", 25 * DAY);
    team
}

#[test]
fn a_lowered_limit_in_another_repository_is_named_by_the_setting_and_both_values() {
    let mut team = with_helm_values();
    let release = team.ship_innocent(1, 5);
    let infra = team.repo("acme/infra");
    let sha = infra
        .replace(VALUES, "1Gi", "256Mi")
        .replace(VALUES, "hunter2", "swordfish")
        .commit("Save money (#88)", 25);
    infra.replace("helm/mail/values.yaml", "1Gi", "128Mi").commit("Shrink mail (#89)", 20);
    infra
        .replace("helm/api/values-staging.yaml", "1Gi", "128Mi")
        .commit("Shrink staging (#90)", 15);
    infra.replace(VALUES, "v1", &release[..7]).commit("Release api (#91)", 6);
    team.alert("PodRestarts", (0, None), json!({ "service": "api" }), OOM);

    let package = team.answers().of("PodRestarts");

    assert_eq!((package.ranked(), &package["verdict"]), (vec![88, 1], &json!("likely")));
    assert_eq!(package["suspect"]["repo"], "acme/infra");
    package.assert_says("CORRELATION", "changed resources.limits.memory from 1Gi to 256Mi");
    package.assert_says("FACT", "changed env.DB_PASSWORD, which may be a secret");
    package.assert_says("CORRELATION", "No deploy of acme/infra is recorded, so its landing");
    assert_eq!(package["rollback"]["advice"], "would_not_help");
    assert_eq!(package["rollback"]["revert_command"], format!("git revert {sha}"));
    let text = package["candidates"].to_string();
    assert!(!text.contains("hunter2") && !text.contains("swordfish"));
}

#[test]
fn configuration_goes_live_with_its_repositorys_own_deploys() {
    for deployer in ["api", "cluster"] {
        let mut team = with_helm_values();
        let infra = team.repo("acme/infra");
        let first = infra.head();
        let removal = infra
            .replace(VALUES, "  - name: TAX_API_URL\n    value: http://tax\n", "")
            .commit("Tidy up (#88)", 3 * DAY);
        infra.replace(VALUES, "1Gi", "2Gi").commit("More room (#89)", HOUR);
        for (sha, ago) in [(first, 20 * DAY), (removal, 10)] {
            team.send(
                "deploy.live",
                ago,
                json!({ "service": deployer, "repo": "acme/infra", "sha": sha }),
            );
        }
        let release = team.ship_innocent(1, 5);
        team.send("incident.opened", 0, json!({ "id": "INC", "title": "KeyError: 'TAX_API_URL'" }));

        let package = team.answers().of("INC");

        assert_eq!(
            (&package["suspect"]["number"], package.why_not(89)),
            (&json!(88), "not_deployed")
        );
        assert_eq!(package["failing"]["sha"], release);
        package.assert_says("FACT", "removed env.TAX_API_URL, which was http://tax");
        package.assert_says("FACT", "a deploy of acme/infra");
    }
}

#[test]
fn a_migration_that_ran_before_its_deploy_is_the_suspect_and_no_rollback_restores_its_column() {
    for is_announced in [false, true] {
        let mut team = Team::new();
        team.ship_innocent(1, 20);
        team.shop.write("migrations/0007.sql", "ALTER TABLE carts ADD note text;\n").squash(2, 15);
        team.shop
            .write("migrations/0008.sql", "ALTER TABLE users DROP COLUMN nickname;\n")
            .squash(3, 10);
        if is_announced {
            team.send(
                "change.recorded",
                2,
                json!({ "id": "0008", "kind": "migration", "title": "Ran 0008" }),
            );
        }
        let trace =
            format!("error: column \"nickname\" does not exist\n    at total (/app/{CART}:60:3)");
        team.send(
            "incident.opened",
            0,
            json!({ "id": "INC", "title": "Profile fails", "trace": trace }),
        );

        let package = team.answers().of("INC");

        assert_eq!((package.ranked(), package.why_not(2)), (vec![3, 1], "not_deployed"));
        assert_eq!(
            (&package["verdict"], &package["rollback"]["advice"]),
            (&json!("likely"), &json!("would_not_help"))
        );
        assert!(package["rollback"]["revert_command"].is_null());
        package.assert_says("CORRELATION", "Rolling back the code will not restore the column");
    }
}

/// `pricing` has deployed #11, which renames a field, and #12. Returns the release before.
fn rename_in_pricing(team: &mut Team) -> String {
    team.services.push("--name pricing --repo acme/pricing");
    let pricing = team.repo("acme/pricing");
    let quote = "package quote\n\ntype Quote struct {\n\tPrice int `json:\"unit_price\"`\n}\n";
    let before = pricing
        .write("app/quote.go", quote)
        .write("app/log.py", "LEVEL = 1\n")
        .commit("Quote", 25 * DAY);
    pricing.replace("app/quote.go", "unit_price", "price").commit("Shorter names (#11)", HOUR);
    let after = pricing.replace("app/log.py", "1", "2").commit("Log more (#12)", 40);
    for (sha, ago) in [(&before, 20 * DAY), (&after, 12)] {
        team.send("deploy.live", ago, json!({ "service": "pricing", "sha": sha }));
    }
    let line = "const cents = quote.unit_price.amount;";
    team.shop.replace(CART, "step_60();", line).squash(9, 15 * DAY);
    team.ship_innocent(8, 14 * DAY);
    team.ship_innocent(1, 5);
    before
}

#[test]
fn a_called_services_pull_requests_are_ranked_whether_it_is_declared_named_or_failed_first() {
    for (calls, title, fails_first, says) in [
        (
            "--name api --repo acme/shop --calls pricing",
            "Checkout fails",
            false,
            "api is declared to call",
        ),
        ("--name api --repo acme/shop", "Bad answer from pricing", false, "the symptom names"),
        ("--name api --repo acme/shop", "Checkout fails", true, "began to fail first"),
    ] {
        let mut team = Team::new();
        team.services = vec![calls];
        let before = rename_in_pricing(&mut team);
        let trace = format!(
            "TypeError: Cannot read properties of undefined (reading 'amount')\n    at total (/app/{CART}:60:3)"
        );
        team.send("incident.opened", 0, json!({ "id": "INC", "title": title, "trace": trace }));
        if fails_first {
            team.alert("Errors", (3, None), json!({ "service": "pricing" }), "");
        }

        let package = team.answers().of("INC");

        let (suspect, rollback) = (&package["suspect"], &package["rollback"]);
        assert_eq!(
            (&suspect["repo"], &suspect["number"]),
            (&json!("acme/pricing"), &json!(11)),
            "{says}"
        );
        assert_eq!(
            (&rollback["service"], &rollback["target"]["sha"]),
            (&json!("pricing"), &json!(before))
        );
        assert_eq!(
            (&rollback["advice"], &rollback["removes"]["changes"]),
            (&json!("roll_back"), &json!(2))
        );
        package.assert_says("FACT", "It removed or renamed that field in app/quote.go");
        package.assert_says("CORRELATION", says);
    }
}

#[test]
fn a_leak_is_a_candidate_nine_hours_and_six_deploys_later() {
    let mut team = Team::new();
    let before = team.shop.head();
    let leak = "const seen = new Map();\nexport function remember(request) {\n  seen.set(request.id, request);\n}\n";
    let sha = team.shop.write("src/seen.js", leak).squash(7, 10 * HOUR);
    team.shop.go_live("api", &sha, 9 * HOUR);
    for number in 1..=6 {
        team.ship_innocent(number, 9 * HOUR - 88 * number as i64);
    }
    team.alert(
        "MemoryHigh",
        (0, None),
        json!({ "service": "api" }),
        "Memory is at 95% of the limit",
    );

    let package = team.answers().of("MemoryHigh");

    assert_eq!((&package["suspect"]["number"], package.ranked().len()), (&json!(7), 7));
    assert_eq!(
        (&package["last_known_good"]["sha"], &package["rollback"]["target"]["sha"]),
        (&json!(before), &json!(before))
    );
}

#[test]
fn a_service_has_a_soak_of_its_own() {
    let mut team = Team::new();
    team.services = vec!["--name api --repo acme/shop --soak-minutes 240"];
    team.ship_innocent(1, 3 * HOUR);
    team.ship_innocent(2, 10);
    team.alert("Errors", (0, None), json!({ "service": "api" }), "");

    assert_eq!(team.answers().of("Errors").ranked(), [2, 1]);
}

#[test]
fn the_first_label_that_names_a_known_service_or_environment_decides() {
    let mut team = Team::new();
    team.services =
        vec!["--name api --repo acme/shop --alias shop-backend", "--name mail --repo acme/mail"];
    let sha = team.shop.edit(SEARCH, 1).squash(1, HOUR);
    team.send("deploy.live", 10, json!({ "service": "shop-backend", "sha": sha }));
    let exporter = "kube-state-metrics";
    let alerts = [
        ("App", json!({ "app": "api", "namespace": "mail" })),
        ("Job", json!({ "job": "shop/api", "cluster": "prod-eu" })),
        ("Alias", json!({ "service": "shop-backend" })),
        ("Exporter", json!({ "service": exporter, "job": exporter, "deployment": "shop-backend" })),
        ("Namespace", json!({ "container": "istio-proxy", "namespace": "api" })),
    ];
    for (name, labels) in &alerts {
        team.alert(name, (0, None), labels.clone(), "");
    }
    team.alert("Staging", (0, None), json!({ "app": "api", "namespace": "shop-staging" }), "");

    let answers = team.answers();

    for (name, _) in alerts {
        assert_eq!(
            (&answers.of(name)["incident"]["service"], answers.suspect(name)),
            (&json!("api"), json!(1)),
            "{name}"
        );
    }
    assert!(!answers.has("Staging"));
}

#[test]
fn an_outside_cause_has_no_suspect_unless_a_change_bears_on_that_very_thing() {
    let mut team = Team::new();
    team.ship_innocent(1, 10);
    let alerts = [
        ("Tls", "x509: certificate has expired", "Check the certificate's expiry"),
        ("Lookups", "lookup db.internal: no such host", "Check that the name resolves"),
        ("Zone", "Availability zone eu-west-1a is impaired", "Check the provider's status"),
        ("Host", "Node worker-3 is saturated", "Check the node"),
        ("Load", "Traffic is 8 times the usual", "Check where the traffic comes from"),
        (
            "Lag",
            "The consumer retries the same message",
            "Check the record at the head of the queue",
        ),
    ];
    for (name, description, _) in alerts {
        team.alert(name, (0, None), json!({ "service": "api" }), description);
    }
    let answers = team.answers();
    for (name, _, step) in alerts {
        let package = answers.of(name);
        assert_eq!(
            (&package["suspect"], &package["rollback"]["advice"]),
            (&json!(null), &json!("check_first")),
            "{name}"
        );
        assert!(package["next_steps"][0]["text"].as_str().unwrap().starts_with(step), "{name}");
    }

    let sha = team.shop.replace(CART, "step_3();", "agent.caBundle = pinned;").squash(2, 8);
    team.shop.go_live("api", &sha, 5);
    let answers = team.answers();
    assert_eq!([answers.suspect("Tls"), answers.suspect("Lookups")], [json!(2), json!(null)]);
}

#[test]
fn unrelated_services_that_fail_together_point_away_from_their_deploys() {
    let mut team = Team::new();
    team.services.extend(["--name mail --repo acme/mail", "--name search --repo acme/search"]);
    team.ship_innocent(1, 10);
    for (name, service, ago) in [("Api", "api", 2), ("Mail", "mail", 1), ("Search", "search", 0)] {
        team.alert(name, (ago, None), json!({ "service": service }), "Error rate above 5%");
    }

    let answers = team.answers();

    assert_eq!(answers.rows(), json!([[3, null]]));
    assert_eq!(answers.of("Api")["outside_cause"], "shared");
    answers.of("Api").assert_says("HYPOTHESIS", "Check what the failing services share");
}
