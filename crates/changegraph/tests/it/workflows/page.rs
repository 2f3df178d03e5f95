//! The incident page's section.

use changegraph_stand_ins::Fault;

use super::Desk;
use crate::harness::{Tenant, eventually, get};

fn page(tenant: &Tenant<'_>, incident: &str) -> String {
    let answer = get(&format!("{}/incidents/{incident}", tenant.url), Some(&tenant.token));
    assert_eq!(answer.status, 200, "{}", answer.text);
    answer.text
}

/// Presses a workflow's button on a page of that site, and returns the status.
fn press(tenant: &Tenant<'_>, incident: &str, workflow: &str, site: &str) -> u16 {
    let token = format!("Bearer {}", tenant.token);
    let headers = [("authorization", token.as_str()), ("sec-fetch-site", site)];
    tenant.post_form(&format!("/incidents/{incident}/workflows/{workflow}"), &headers, "").status
}

#[test]
fn the_page_runs_a_workflow_and_shows_its_claims_as_hypotheses() {
    let desk = Desk::new();
    let server = desk.serve(&[]);
    let (tenant, incident) = desk.tenant(&server, "acme");
    let other = Tenant::add(&desk.install, &server, "other");
    let showing = |text: &str| {
        eventually(text, || Some(page(&tenant, &incident)).filter(|html| html.contains(text)))
    };
    assert!(page(&tenant, &incident).contains("/workflows/explain_incident"));
    assert_eq!(press(&tenant, &incident, "explain_incident", "cross-site"), 403);
    assert_eq!(press(&other, &incident, "explain_incident", "same-origin"), 404);
    assert_eq!(desk.questions(), 0);

    desk.model.interfere("", 1, Fault::Stall);
    for _ in 0..2 {
        assert_eq!(press(&tenant, &incident, "explain_incident", "same-origin"), 303);
    }
    showing("The model is writing");
    eventually("the model is asked", || (desk.questions() > 0).then_some(()));
    desk.model.behave();
    let html = showing("HYPOTHESIS</span> <p>#1 may have caused it.");
    assert!(html.contains("&#60;b&#62;often") && !html.contains("So did"), "{html}");
    assert_eq!(desk.questions(), 1);

    desk.model.state().ending = Some("content_filter");
    press(&tenant, &incident, "investigate_incident", "same-origin");
    showing("refused to answer");

    tenant.run(&["repo", "remove", "--name", "acme/shop"]);
    tenant.settle();
    assert!(
        !page(&tenant, &incident).contains("#1 may have caused it."),
        "it is of an old ranking"
    );
}

#[test]
fn with_no_provider_the_page_has_the_ranking_and_a_note() {
    let desk = Desk::new();
    let server = desk.install.serve();
    let (tenant, incident) = desk.tenant(&server, "acme");

    let html = page(&tenant, &incident);

    assert!(html.contains("Change 1") && html.contains("CHANGEGRAPH_LLM_PROVIDER"), "{html}");
    assert!(!html.contains("/workflows/"));
}
