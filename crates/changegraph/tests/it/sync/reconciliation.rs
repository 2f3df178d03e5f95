use changegraph_domain::Provider;
use serde_json::json;

use super::{api_status, ranks, recent_story};
use crate::harness::{Install, Tenant, Vendors, eventually, issue, lately};

#[test]
fn with_a_third_of_the_deliveries_dropped_the_ranks_end_the_same() {
    let mut story = recent_story();
    story.deliveries.push(issue("resolved", lately(0), lately(0)));
    story.tell(|complete| {
        let server = complete.install.serve();
        for third in 0..3 {
            let tenant = Tenant::add(complete.install, &server, &format!("third-{third}"));
            story.set_up(&tenant);
            let vendors = Vendors::knowing(&[]);
            vendors.connect_all(&tenant);
            tenant.settle();

            let arrived =
                story.deliveries.iter().enumerate().filter(|(index, _)| index % 3 != third);
            tenant.deliver(arrived.map(|(_, delivery)| delivery));
            assert_ne!(ranks(&tenant), ranks(complete), "nothing was lost, which proves nothing");
            vendors.learn(&story.deliveries);
            vendors.log(&tenant, &story.deliveries);
            tenant.run(&["connection", "sync"]);
            tenant.settle();

            assert_eq!(ranks(&tenant), ranks(complete), "third {third}");
            for delivery in story.deliveries.iter().filter(|it| it.provider == Provider::GitHub) {
                assert_eq!(tenant.post(delivery).status, 200, "its GUID is claimed");
            }
        }
    });
}

#[test]
fn rounds_come_by_themselves_and_one_that_finds_nothing_new_does_nothing() {
    let story = recent_story();
    let install = Install::new();
    let mut serve = install.command(&["serve"]);
    serve.env("CHANGEGRAPH_RECONCILE_SECONDS", "1");
    let server = install.start(serve);
    let tenant = Tenant::add(&install, &server, "acme");
    story.set_up(&tenant);
    let vendors = Vendors::knowing(&[]);
    vendors.connect_all(&tenant);
    tenant.settle();
    let await_rounds = || {
        for provider in [Provider::GitHub, Provider::Sentry, Provider::Vercel].repeat(2) {
            let last = || api_status(&tenant, provider)["reconciled_at"].clone();
            let before = last();
            eventually("another round begins", || (last() != before).then_some(()));
        }
    };

    vendors.learn(&story.deliveries);
    await_rounds();
    tenant.settle();
    assert_eq!(tenant.column("incidents", "suspect_number"), json!([2]));

    install
        .sql(
            "CREATE TABLE public.asked (kind text);
            CREATE FUNCTION public.note() RETURNS trigger LANGUAGE plpgsql SECURITY DEFINER
            AS 'BEGIN INSERT INTO public.asked VALUES (NEW.kind); RETURN NEW; END';
            CREATE TRIGGER note BEFORE INSERT ON jobs FOR EACH ROW EXECUTE FUNCTION public.note()",
        )
        .unwrap();
    await_rounds();
    assert_eq!(install.sql("SELECT DISTINCT kind FROM public.asked").unwrap(), ["sync_connection"]);
    assert_eq!(tenant.get("status").json()["pending"], 0);
}
