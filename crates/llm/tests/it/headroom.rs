use changegraph_evidence::Digest;
use changegraph_llm::Provider;
use changegraph_stand_ins::models::{Headroom, error};
use changegraph_stand_ins::{Answer, Fault, StandIn};
use serde_json::json;

use crate::{Bench, package};

fn with_headroom() -> (Bench, StandIn<Headroom>, String) {
    let (mut bench, headroom) = (Bench::new(Provider::OpenAi), StandIn::<Headroom>::start());
    bench.settings.headroom_url = Some(headroom.url().parse().unwrap());
    (bench, headroom, Digest::pack(&package(3), 3000).text())
}

#[tokio::test]
async fn the_model_gets_the_shorter_digest_and_is_held_to_the_plain_one() {
    let (bench, headroom, plain) = with_headroom();
    headroom.state().compress = |text| text.replace("TypeError", "");

    let record = bench.explain().await;

    assert_eq!(bench.asked()["messages"][1]["content"], plain.replace("TypeError", ""));
    assert_eq!(record.steps["compress"]["output"]["compressed"], true);
    assert_eq!(record.outcome.unwrap().dropped, []);
    assert_eq!(headroom.requests("")[0].header("authorization"), None);
}

#[tokio::test]
async fn the_plain_digest_is_used_whatever_goes_wrong() {
    let (bench, headroom, plain) = with_headroom();
    headroom.state().compress = |text| text.lines().filter(|it| !it.contains("#418")).collect();
    let skipped = json!({ "messages": [{ "content": "" }], "compression_skipped": true });

    for (fault, cause) in [
        (Some(Fault::Answer(error(503, "compression_error", "no"))), "HTTP 503"),
        (Some(Fault::Answer(Answer::json(200, &skipped))), "did not shorten"),
        (Some(Fault::Answer(Answer::empty(200))), "holds no digest"),
        (None, "dropped a candidate"),
        (Some(Fault::Stall), "did not answer in time"),
    ] {
        fault.into_iter().for_each(|fault| headroom.interfere("", 1, fault));
        let record = bench.explain().await;
        let fallback = record.steps["compress"]["output"]["fallback"].to_string();
        assert!(fallback.contains(cause) && record.outcome.is_ok(), "{fallback}");
        assert_eq!(bench.asked()["messages"][1]["content"], plain);
    }
}
