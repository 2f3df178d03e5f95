use changegraph_sources::github::GITHUB;
use reqwest::Method;
use serde_json::json;

use crate::harness::{Install, Server, Tenant, delivery, eventually, get, issue, request};

const RULES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../deploy/prometheus/alerts.yml");

struct Scrape(String);

impl Scrape {
    fn of(server: &Server) -> Self {
        let answer = get(&format!("{}/metrics", server.url), None);
        assert_eq!(answer.status, 200);
        Self(answer.text)
    }

    /// On a loaded machine the database may miss a scrape.
    fn with_gauges(server: &Server) -> Self {
        let has_gauges = |it: &Self| it.sum("changegraph_database_up") == Some(1.0);
        eventually("the gauges are read", || Some(Self::of(server)).filter(has_gauges))
    }

    /// Of the series that match a name and any `label=value`s after it. `None` if none does.
    fn sum(&self, selector: &str) -> Option<f64> {
        let mut words = selector.split(' ');
        let name = words.next().unwrap();
        let labels: Vec<_> = words.map(|it| format!("{}\"", it.replace('=', "=\""))).collect();
        let series = self.0.lines().filter(|line| {
            line.split(['{', ' ']).next() == Some(name) && labels.iter().all(|it| line.contains(it))
        });
        series.map(|line| line.rsplit(' ').next().unwrap().parse().unwrap()).reduce(|a, b| a + b)
    }

    #[track_caller]
    fn assert_has(&self, expected: &[(&str, u32)]) {
        for &(selector, value) in expected {
            assert_eq!(self.sum(selector), Some(value.into()), "{selector} in {}", self.0);
        }
    }
}

/// Posts one that is applied, its duplicate, one that cannot be read, and a forgery.
fn post_one_of_each(tenant: &Tenant<'_>) {
    let created = issue("created", 0, 0);
    let unreadable = delivery(GITHUB, "push", &json!({}));
    assert_eq!([&created, &created, &unreadable].map(|it| tenant.post(it).status), [202, 200, 202]);
    assert_eq!(tenant.post_signed(&created, "another secret").status, 401);
}

#[test]
fn they_follow_deliveries_from_the_request_to_the_ranking() {
    let install = Install::new();
    let web = install.start(install.command(&["serve", "--role", "web"]));
    let tenant = Tenant::add(&install, &web, "acme");
    post_one_of_each(&tenant);
    install.sql("UPDATE deliveries SET received_at = now() - interval '1 hour'").unwrap();

    let waiting = Scrape::with_gauges(&web);
    waiting.assert_has(&[
        ("changegraph_webhooks_total outcome=stored", 2),
        ("changegraph_webhooks_total outcome=duplicate", 1),
        ("changegraph_webhooks_total outcome=bad_signature", 1),
        ("changegraph_http_requests_total route=/webhooks/{connection} method=POST status=202", 2),
        ("changegraph_http_request_duration_seconds_count route=/webhooks/{connection}", 4),
        ("changegraph_inbox_depth", 2),
    ]);
    assert!(waiting.sum("changegraph_inbox_lag_seconds") >= Some(3600.0));
    assert!(waiting.sum("process_resident_memory_bytes") > Some(1e6));

    let worker = install.start(install.command(&["serve", "--role", "worker"]));
    tenant.settle();
    tenant.run(&["repo", "add", "--name", "acme/gone", "--url", "file:///nonexistent/gone.git"]);
    tenant.settle();
    install.sql("UPDATE jobs SET run_at = NULL, lease = NULL, leased_until = NULL").unwrap();

    let done = Scrape::with_gauges(&worker);
    done.assert_has(&[
        ("changegraph_deliveries_processed_total outcome=applied", 1),
        ("changegraph_deliveries_processed_total outcome=dead_letter", 1),
        ("changegraph_inbox_depth", 0),
        ("changegraph_inbox_lag_seconds", 0),
        ("changegraph_dead_letters", 1),
        ("changegraph_jobs kind=fetch_mirror state=given_up", 1),
    ]);
    for selector in [
        "changegraph_job_runs_total kind=rank_incident outcome=done",
        "changegraph_job_runs_total kind=fetch_mirror outcome=failed",
        "changegraph_job_duration_seconds_sum kind=rank_incident",
    ] {
        assert!(done.sum(selector) > Some(0.0), "{selector} in {}", done.0);
    }
}

#[test]
fn they_name_nothing_private_and_yet_doctor_finds_the_silent_source() {
    let install = Install::new();
    let server = install.serve();
    let tenant = Tenant::add(&install, &server, "acme");
    post_one_of_each(&tenant);
    tenant.settle();
    request(
        Method::from_bytes(b"INVENTED").unwrap(),
        &format!("{}/invented", server.url),
        &[],
        b"",
    );
    tenant.get("incidents/invented?service=invented");
    let age = "UPDATE deliveries SET received_at = now() - interval '4 days' WHERE event = 'push'";
    install.sql(age).unwrap();

    let scrape = Scrape::with_gauges(&server);

    let ids = "SELECT id::text FROM connections UNION SELECT tenant_id::text FROM tenants";
    for private in install.sql(ids).unwrap().iter().map(|id| &id[..8]).chain(["acme", "invented"]) {
        assert!(!scrape.0.to_lowercase().contains(private), "{private} in {}", scrape.0);
    }
    let silence = "changegraph_source_silence_seconds";
    assert!(scrape.sum(&format!("{silence} provider=github")) >= Some(4.0 * 86_400.0));
    assert!(scrape.sum(&format!("{silence} provider=sentry")).unwrap() < 86_400.0);
    let series = scrape.0.lines().find(|it| it.starts_with(silence) && it.contains("github"));
    let source = series.unwrap().split("source=\"").nth(1).unwrap().split('"').next().unwrap();
    let doctor = String::from_utf8(install.run(&["doctor"], b"").stdout).unwrap();
    let finding = doctor.lines().find(|line| line.contains(source)).unwrap();
    assert!(finding.contains("acme") && finding.contains(tenant.connection(GITHUB)));

    tenant.run(&["connection", "remove", tenant.connection(GITHUB)]);
    assert!(!Scrape::with_gauges(&server).0.contains(source));
}

#[test]
fn every_metric_that_the_rules_or_the_docs_name_is_served_from_the_start() {
    let install = Install::new();
    let server = install.serve();
    Tenant::add(&install, &server, "acme");
    Scrape::of(&server);
    let scrape = Scrape::with_gauges(&server);

    let docs = include_str!("../../../../../docs/operations.md");
    let table = docs.lines().filter(|line| line.starts_with("| `changegraph_")).collect();
    for text in [std::fs::read_to_string(RULES).unwrap(), table] {
        let words = text.split(|c: char| !c.is_ascii_lowercase() && c != '_');
        let names: Vec<_> = words.filter(|it| it.starts_with("changegraph_")).collect();
        assert!(names.len() >= 6, "{names:?}");
        for name in names {
            let value = scrape.sum(name).or(scrape.sum(&format!("{name}_count")));
            assert!(value.is_some(), "{name} in {}", scrape.0);
        }
    }
}

#[test]
fn with_the_database_down_they_are_served_without_its_gauges() {
    let install = Install::new();
    let server = install.serve();
    let tenant = Tenant::add(&install, &server, "acme");
    Scrape::with_gauges(&server);

    super::change_database(&install, "ALLOW_CONNECTIONS false");
    assert_eq!(tenant.post(&issue("created", 0, 0)).status, 503);

    let scrape = Scrape::of(&server);
    scrape.assert_has(&[
        ("changegraph_database_up", 0),
        ("changegraph_webhooks_total outcome=unavailable", 1),
    ]);
    assert_eq!(scrape.sum("changegraph_inbox_depth"), None);
}

mod with_programs {
    use std::fs::{self, File};
    use std::process::Command;

    use super::*;

    #[track_caller]
    fn assert_passes(promtool: &mut Command) {
        let output = promtool.output().expect("promtool is in Debian's package `prometheus`");
        assert!(output.status.success(), "{output:?}");
    }

    #[test]
    #[ignore = "needs promtool"]
    fn promtool_passes_the_metrics() {
        let install = Install::new();
        let server = install.serve();
        let tenant = Tenant::add(&install, &server, "acme");
        post_one_of_each(&tenant);
        tenant.settle();
        let file = install.path("metrics");
        fs::write(&file, Scrape::with_gauges(&server).0).unwrap();

        let scrape = File::open(file).unwrap();
        assert_passes(Command::new("promtool").args(["check", "metrics"]).stdin(scrape));
    }

    #[test]
    #[ignore = "needs promtool"]
    fn promtool_passes_the_rules_and_their_tests() {
        assert_passes(Command::new("promtool").args(["check", "rules", RULES]));
        let tests = RULES.replace("alerts.yml", "alerts.test.yml");
        assert_passes(Command::new("promtool").args(["test", "rules", &tests]));
    }
}
