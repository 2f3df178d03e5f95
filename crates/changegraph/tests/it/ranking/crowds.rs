//! Far more happens than a ranking reads, or than the workers can rank at once.

use serde_json::json;

use crate::harness::{CART, CRASHING_LINE, Crash, HOUR, Story, event, eventually, time};

fn one_culprit() -> Story {
    let mut story = Story::new();
    story.edit(CART, CRASHING_LINE).squash(1, HOUR);
    story.deploy(10);
    story
}

#[test]
fn what_came_after_the_failure_does_not_crowd_out_its_cause() {
    let mut story = one_culprit();
    story.has_mirror = false;
    let later = format!(
        "generate_series(1, 5100) n, LATERAL (SELECT '{}'::timestamptz + n * interval '1 s') it (later)",
        time(-HOUR)
    );
    let crowd = format!(
        "INSERT INTO pushes (tenant_id, repo_id, at, branch, after, to_default_branch, commits)
        SELECT tenant_id, repo_id, later, 'topic', lpad(n::text, 40, 'a'), false, '{{}}' FROM repositories, {later};
        INSERT INTO deployments (tenant_id, project, deployment, id, environment, state, created_at)
        SELECT tenant_id, 'prj_web', n, gen_random_uuid(), 'production', 'succeeded', later FROM tenants, {later};
        INSERT INTO activations (tenant_id, id, project, environment, deployment, kind, at)
        SELECT tenant_id, gen_random_uuid(), 'prj_web', 'production', n, 'promotion', later FROM tenants, {later}"
    );

    let [quiet, crowded] = story.tell_alone(|tenant| {
        let rank = |issue: u64| {
            tenant.deliver([&Crash { issue, ..story.crash() }.delivery()]);
            tenant.package_of(&issue.to_string())
        };
        let quiet = rank(1);
        tenant.install.sql(&crowd).unwrap();
        [quiet, rank(2)]
    });

    assert_eq!(crowded.ranked(), [1]);
    assert_eq!(crowded.candidate(1)["score"], quiet.candidate(1)["score"]);
}

#[test]
fn the_flags_nearest_the_onset_are_read_and_the_rest_are_said_to_be_missing() {
    let mut story = Story::by_events(&[CART]);
    let flag = json!({ "service": "web", "environment": "production", "id": "cart", "kind": "flag", "title": "New cart" });
    story.deliveries.push(event("change.recorded", 3, &flag));
    let crowd = "INSERT INTO other_changes (tenant_id, id, project, external_id, environment, kind, title, at)
        SELECT tenant_id, gen_random_uuid(), project, n, environment, kind, 'Other', at + n * interval '1 s' + sign(n) * interval '6 h'
        FROM other_changes, generate_series(-600, 600) n WHERE n <> 0";
    story.tell_alone(|tenant| {
        tenant.install.sql(crowd).unwrap();
        let data =
            json!({ "id": "1", "service": "web", "environment": "production", "title": "Errors" });
        tenant.deliver([&event("incident.opened", 0, &data)]);
        let package = tenant.package();
        assert_eq!(package["suspect"]["title"], "New cart");
        package.assert_says("UNKNOWN", "web had too many changes to read");
    });
}

#[test]
fn a_new_incident_is_ranked_ahead_of_those_that_a_deploy_made_due() {
    let mut story = one_culprit();
    let crash = |issue| Crash { issue, ..story.crash() }.delivery();
    let (known, new) = ([1, 2, 3].map(crash), crash(4));
    story.deliveries.extend(known);

    story.tell_alone(|tenant| {
        let sql = |text: &str| tenant.install.sql(text).unwrap();
        let await_rankings = |count: usize| {
            let due = "SELECT kind FROM jobs WHERE kind = 'rank_incident' AND run_at < now()";
            eventually("the rankings are due", || (sql(due).len() == count).then_some(()));
        };
        // These take up the tenant's slots.
        sql("INSERT INTO jobs (tenant_id, kind, subject, lease, leased_until)
            SELECT tenant_id, 'rank_incident', gen_random_uuid(), gen_random_uuid(), 'infinity'
            FROM tenants, generate_series(1, 3)");
        let mut later = Story::new();
        later.deliveries.clear();
        later.change_variable(-5);

        tenant.post(&later.deliveries[0]);
        await_rankings(3);
        tenant.post(&new);
        await_rankings(4);

        let next = "SELECT external_id FROM lease_job_from('work', '1 min', 4) JOIN incidents ON id = subject";
        assert_eq!(sql(next), ["4"]);
    });
}

#[test]
fn each_outage_gets_its_first_answer_before_any_gets_a_second() {
    let mut story = Story::storm(5);
    let alert =
        json!({ "id": "API", "service": "api", "environment": "production", "title": "Slow" });
    story.deliveries.push(event("incident.opened", 0, &alert));
    let incidents = story.deliveries.split_off(story.deliveries.len() - 7);

    story.tell_alone(|tenant| {
        let sql = |text: &str| tenant.install.sql(text).unwrap();
        // These take up the tenant's slots.
        sql("INSERT INTO jobs (tenant_id, kind, subject, lease, leased_until)
            SELECT tenant_id, 'rank_incident', gen_random_uuid(), gen_random_uuid(), 'infinity'
            FROM tenants, generate_series(1, 3)");
        incidents.iter().for_each(|delivery| drop(tenant.post(delivery)));
        let due = "SELECT kind FROM jobs WHERE kind = 'rank_incident' AND run_at < now()";
        eventually("the rankings are due", || (sql(due).len() == incidents.len()).then_some(()));

        let next = "SELECT external_id FROM lease_job_from('work', '1 min', 10) JOIN incidents ON id = subject";
        // The first alert of `web` came before anything better was known.
        let first = [(); 3].map(|()| sql(next).remove(0));
        assert!(first[0] == "CRASH" && first[1..].contains(&"API".to_owned()), "{first:?}");
    });
}
