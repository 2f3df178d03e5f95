//! What a sender is told, and what becomes of a delivery.

use changegraph_fixtures::Delivery;
use changegraph_sources::github::GITHUB;
use nix::sys::signal::Signal;
use reqwest::Method;
use serde_json::json;

use crate::harness::{
    CART, Crash, HOUR, Install, SECRET, Session, Story, Tenant, delivery, eventually, get, issue,
    request, vercel,
};

fn one_of_each() -> [Delivery; 3] {
    [
        delivery(GITHUB, "ping", &json!({})),
        issue("created", 0, 0),
        vercel("domain.created", 0, &json!({})),
    ]
}

#[test]
fn a_wrong_or_missing_signature_is_refused_and_stores_nothing() {
    let install = Install::new();
    let server = install.serve();
    let tenant = Tenant::add(&install, &server, "acme");

    for delivery in one_of_each() {
        let url = tenant.webhook_url(delivery.provider);
        let for_another_body = changegraph_sources::sign(
            delivery.provider,
            &SECRET.into(),
            &delivery.event,
            "1",
            b"{ }",
        );
        for answer in [
            tenant.post_signed(&delivery, "another secret"),
            request(Method::POST, &url, &[], &delivery.body),
            request(Method::POST, &url, &for_another_body, &delivery.body),
        ] {
            assert_eq!(answer.problem(), (401, "bad_signature".into()));
        }
    }
    assert_eq!(install.sql("SELECT count(*)::text FROM deliveries").unwrap(), ["0"]);
}

#[test]
fn a_delivery_is_claimed_once_and_only_sentrys_claim_expires() {
    let install = Install::new();
    let server = install.serve();
    let tenant = Tenant::add(&install, &server, "acme");
    let deliveries = one_of_each();
    let post_all = || deliveries.each_ref().map(|delivery| tenant.post(delivery).status);

    assert_eq!(post_all(), [202, 202, 202]);
    assert_eq!(post_all(), [200, 200, 200]);
    install
        .sql("UPDATE deliveries SET claim_expires_at = claim_expires_at - interval '61 minutes'")
        .unwrap();
    assert_eq!(post_all(), [200, 202, 200]);

    let status = tenant.settle();
    assert_eq!((&status["deliveries"], &status["dead_letters"]), (&4.into(), &0.into()));
    assert!(
        status["connections"]
            .as_array()
            .unwrap()
            .iter()
            .all(|it| it["last_delivery_at"].is_string())
    );
}

#[test]
fn deliveries_that_share_a_commit_are_each_claimed_once_and_for_their_own_tenant() {
    let install = Install::new();
    let server = install.serve();
    let tenants = ["acme", "other"].map(|slug| Tenant::add(&install, &server, slug));
    let crashes =
        Vec::from_iter((1..=4).map(|issue| Crash { issue, ..Crash::default() }.delivery()));
    // Four copies of each, and the other tenant gets only the first two.
    let sent = [(0, &crashes[..]), (1, &crashes[..2])].into_iter().cycle().take(8);
    let sent = Vec::from_iter(sent.flat_map(|(to, own)| own.iter().map(move |it| (to, it))));
    // The first commits wait here, so that the rest gather behind them.
    let mut holder = Session::open(&install.superuser_url()).unwrap();
    holder.sql("BEGIN; LOCK changegraph.deliveries IN SHARE MODE").unwrap();

    let statuses: Vec<_> = std::thread::scope(|scope| {
        let tenants = &tenants;
        let posts = sent.iter().map(|&(to, it)| {
            let post = move || Some(tenants[to].post(it).status).filter(|&status| status != 503);
            scope.spawn(move || eventually("it is answered", post))
        });
        let posts = Vec::from_iter(posts);
        let waiting = "SELECT pid::text FROM pg_locks WHERE NOT granted AND relation = 'changegraph.deliveries'::regclass";
        eventually("a commit waits", || holder.sql(waiting).unwrap().pop());
        drop(holder);
        posts.into_iter().map(|it| it.join().unwrap()).collect()
    });

    let count = |status| statuses.iter().filter(|&&it| it == status).count();
    assert_eq!((count(202), count(200)), (6, 18));
    for (tenant, own) in tenants.iter().zip([4, 2]) {
        assert_eq!(tenant.settle()["deliveries"], own);
        assert_eq!(tenant.list("incidents").len(), own);
    }
}

#[test]
fn an_old_body_is_erased_and_its_claim_is_kept() {
    let install = Install::new();
    let server = install.serve();
    let tenant = Tenant::add(&install, &server, "acme");
    let [ping, ..] = one_of_each();
    tenant.deliver([&ping]);
    install.sql("UPDATE deliveries SET received_at = now() - interval '8 days'").unwrap();

    let _another_worker = install.serve();

    eventually("the body is gone", || {
        install.sql("SELECT claim FROM deliveries WHERE body IS NULL").unwrap().pop()
    });
    assert_eq!(tenant.post(&ping).status, 200);
}

#[test]
fn a_body_that_cannot_be_applied_is_a_dead_letter_that_blocks_nothing_and_can_be_retried() {
    let install = Install::new();
    let server = install.serve();
    let tenant = Tenant::add(&install, &server, "acme");
    let mut story = Story::undeployed(&[CART]);
    story.edit(CART, 5).squash(1, HOUR);
    let not_json = Delivery { body: b"{\"ref\":".to_vec(), ..delivery(GITHUB, "push", &json!({})) };
    // Stands for a fault that a later release mends.
    install.sql("ALTER TABLE pull_requests ADD CONSTRAINT fault CHECK (number <> 1)").unwrap();

    for delivery in
        [&not_json].into_iter().chain(&story.deliveries).chain([&issue("created", 0, 0)])
    {
        assert_eq!(tenant.post(delivery).status, 202);
    }

    assert_eq!(tenant.settle()["dead_letters"], 2);
    assert_eq!(tenant.list("incidents").len(), 1);
    let letters = tenant.list("dead-letters");
    assert_eq!(tenant.run(&["dead-letter", "list"])["items"], json!(letters));
    assert!(letters[0]["error"].as_str().unwrap().contains("\"fault\""), "{letters:?}");
    assert_eq!(letters[1]["event"], "push");

    install.sql("ALTER TABLE pull_requests DROP CONSTRAINT fault").unwrap();
    assert_eq!(tenant.run(&["dead-letter", "retry", "--all"])["retried"], 2);
    assert_eq!(tenant.settle()["dead_letters"], 1);
    assert_eq!(tenant.list("changes")[0]["number"], 1);
    tenant.run(&["dead-letter", "remove", &letters[1]["id"].to_string()]);
    assert_eq!((&tenant.settle()["dead_letters"], tenant.post(&not_json).status), (&0.into(), 200));
}

#[test]
fn awkward_text_is_stored_as_text() {
    Story::new().tell(|tenant| {
        let message = "nul \0, emoji 🎉, '); DROP TABLE incidents; --".to_owned();
        tenant.deliver([&Crash { message, ..Crash::default() }.delivery()]);
        assert_eq!(
            tenant.list("incidents")[0]["title"],
            "TypeError: nul \u{FFFD}, emoji 🎉, '); DROP TABLE incidents; --"
        );
    });
}

#[test]
fn with_the_database_down_nothing_is_acknowledged_and_afterwards_all_goes_on() {
    let install = Install::new();
    let server = install.serve();
    let tenant = Tenant::add(&install, &server, "acme");
    let (created, database) = (issue("created", 0, 0), install.database_name());
    tenant.settle();

    install.cluster_sql(&format!("ALTER DATABASE {database} ALLOW_CONNECTIONS false"));
    install.cluster_sql(&format!("SELECT pg_terminate_backend(pid, 60000)::text FROM pg_stat_activity WHERE datname = '{database}'"));
    for answer in
        [tenant.post(&created), tenant.get("status"), get(&format!("{}/readyz", server.url), None)]
    {
        assert_eq!(answer.problem(), (503, "unavailable".into()));
    }
    assert_eq!(get(&format!("{}/healthz", server.url), None).status, 200);

    install.cluster_sql(&format!("ALTER DATABASE {database} ALLOW_CONNECTIONS true"));
    assert_eq!(tenant.post(&created).status, 202);
    tenant.settle();
    assert_eq!(tenant.package()["verdict"], "insufficient_data");
}

#[test]
fn what_a_killed_web_process_acknowledged_is_applied_by_a_worker() {
    let install = Install::new();
    let web = install.start(install.command(&["serve", "--role", "web"]));
    let mut tenant = Tenant::add(&install, &web, "acme");
    assert_eq!(tenant.post(&issue("created", 0, 0)).status, 202);
    assert_eq!(tenant.get("status").json()["pending"], 1);
    web.stop(Signal::SIGKILL);

    let worker = install.start(install.command(&["serve", "--role", "worker"]));
    let web = install.start(install.command(&["serve", "--role", "web"]));

    tenant.url.clone_from(&web.url);
    tenant.settle();
    assert_eq!(tenant.column("incidents", "verdict"), json!(["insufficient_data"]));
    assert_eq!(get(&format!("{}/api/v1/status", worker.url), Some(&tenant.token)).status, 404);
}
