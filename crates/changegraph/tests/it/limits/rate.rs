//! Requests a second.

use reqwest::Method;

use super::{ping, with_server};
use crate::harness::{Answer, eventually, get, request};

const FIVE_A_SECOND: (&str, &str) = ("CHANGEGRAPH_REQUESTS_PER_SECOND", "5");

/// The refusal, and how many requests came before it.
fn exhaust(send: impl Fn() -> Answer) -> (Answer, usize) {
    let mut answers = (0..5000).map(|before| (send(), before));
    answers.find(|(answer, _)| answer.status == 429).unwrap()
}

#[test]
fn a_token_that_is_over_its_rate_is_told_to_wait_and_holds_up_no_other() {
    with_server(&[FIVE_A_SECOND], |server, tenant| {
        let (refusal, served) = exhaust(|| tenant.get("services"));

        assert!(served >= 5, "{served}");
        assert_eq!(refusal.problem(), (429, "rate_limited".into()));
        assert_eq!(refusal.headers["retry-after"], "1");
        let other = tenant.run(&["token", "add"]);
        exhaust(|| tenant.get("services"));
        assert_eq!(
            get(&format!("{}/api/v1/status", server.url), other["token"].as_str()).status,
            200
        );
        eventually("it is served again", || (tenant.get("status").status == 200).then_some(()));
    });
}

#[test]
fn the_rate_holds_for_agents_workflows_and_pages() {
    with_server(&[FIVE_A_SECOND], |server, tenant| {
        let signed_in = tenant.sign_in(&[], "/");
        let cookie = signed_in.headers["set-cookie"].to_str().unwrap().split(';').next().unwrap();
        let bearer = ("authorization", format!("Bearer {}", tenant.token));
        for (method, path, header) in [
            (Method::POST, "/mcp", bearer.clone()),
            (Method::GET, "/api/workflows", bearer),
            (Method::GET, "/sign-in", ("cookie", cookie.to_owned())),
        ] {
            let (url, headers) = (format!("{}{path}", server.url), [header]);
            let (refusal, _) = exhaust(|| request(method.clone(), &url, &headers, b""));
            assert_eq!(refusal.problem(), (429, "rate_limited".into()), "{path}");
        }
    });
}

#[test]
fn neither_webhooks_nor_health_checks_nor_the_failures_of_others_count() {
    with_server(&[FIVE_A_SECOND], |server, tenant| {
        let status = format!("{}/api/v1/status", server.url);
        exhaust(|| get(&status, Some("a wrong token")));
        for _ in 0..30 {
            assert_eq!(get(&status, None).status, 401);
            assert_eq!(tenant.post_form("/sign-in", &[], "token=wrong").status, 401);
            assert_eq!(tenant.post_signed(&ping(2), "another secret").status, 401);
            assert_eq!(tenant.post(&ping(2)).status, 202);
            assert_eq!(get(&format!("{}/healthz", server.url), Some(&tenant.token)).status, 200);
        }
        assert_eq!(tenant.sign_in(&[], "/").status, 303);
        assert_eq!(tenant.get("status").status, 200);
    });
}
