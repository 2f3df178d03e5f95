//! Failures, deploys and flags that name their environment in different ways.

use serde_json::json;

use super::{alert, answer, assert_doctor_says, group, of_web, opened, repository, tell};
use crate::harness::DAY;

#[test]
fn what_is_not_production_is_ignored_and_counted_once() {
    let (mut story, _) = repository();
    for name in ["dev-portal-prod", "stg", "pre-prod", "stg"] {
        story.deliveries.push(opened(name, json!({ "environment": name })));
    }
    story.deliveries.push(group(&[alert("a", &json!({ "env": "stg" }), 0, None)]));

    tell(&story, |tenant| {
        assert_eq!(tenant.column("incidents", "external_id"), json!(["dev-portal-prod"]));
        assert_doctor_says(tenant, "2 in stg, 1 in pre-prod");
    });
}

#[test]
fn a_failure_finds_the_deploys_and_flags_of_the_environment_that_it_means() {
    let (mut story, commits) = repository();
    story.services = vec!["--name web --calls api"];
    let deploy = |environment: &str, commit: usize, ago| {
        of_web("deploy.live", ago, &json!({ "environment": environment, "sha": commits[commit] }))
    };
    let flag = json!({ "service": "api", "environment": "us-prod", "id": "f", "kind": "flag", "title": "Cache on" });
    story.deliveries.extend([
        deploy("production-us", 0, 20 * DAY),
        deploy("production-us", 1, 10),
        of_web("change.recorded", 5, &flag),
        group(&[alert("none", &json!({ "service": "web" }), -1, None)]),
    ]);
    for name in ["production", "prod-us", "production-eu"] {
        story.deliveries.push(opened(name, json!({ "environment": name })));
    }

    tell(&story, |tenant| {
        let has_flag = |id| {
            tenant.package_of(id).items("candidates").iter().any(|it| it["title"] == "Cache on")
        };
        for id in ["production", "prod-us"] {
            assert_eq!((answer(tenant, id), has_flag(id)), (json!(commits), true), "{id}");
        }
        assert_eq!(tenant.package()["last_known_good"]["sha"], commits[0]);
        assert!(answer(tenant, "production-eu")[0].is_null() && !has_flag("production-eu"));

        // A region that is behind is no rollback.
        tenant.deliver([&deploy("production-eu", 0, 5)]);
        assert_eq!(answer(tenant, "production"), json!(commits));
        tenant.package_of("production").assert_says("UNKNOWN", "deploys to production-us stand in");

        tenant.deliver([&deploy("production-web", 0, 4)]);
        assert_eq!(tenant.package_of("production")["failing"]["sha"], commits[0]);

        tenant.deliver([&deploy("production", 0, DAY)]);
        assert_eq!(tenant.package_of("production")["failing"]["sha"], commits[0]);
    });
}
