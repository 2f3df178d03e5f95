use changegraph_llm::DropReason::{
    ContradictsRanking, Empty, InventedCitation, InventedCommit, InventedFile, InventedPullRequest,
    InventedSymbol, TooLong, TooMany, Uncited,
};
use changegraph_llm::{Claim, DropReason, FailureCode, Provider, Record, Workflow};
use serde_json::{Value, json};

use crate::{Bench, claim, explanation};

async fn answered(workflow: Workflow, answer: impl ToString) -> Record {
    let bench = Bench::new(Provider::OpenAi);
    bench.model.state().says = answer.to_string();
    bench.run(workflow).await
}

/// What becomes of one claim among sound ones.
async fn review(claim: Value) -> Result<Claim, (DropReason, String)> {
    let mut answer = explanation();
    answer["evidence_for"] = json!([claim]);
    let mut report = answered(Workflow::Explain, answer).await.outcome.unwrap();
    assert_eq!(report.claims().count() + report.dropped.len(), 3);
    report.sections[2].claims.pop().ok_or_else(|| {
        let dropped = report.dropped.remove(0);
        assert_eq!(dropped.section, "evidence_for");
        (dropped.reason, dropped.name.unwrap_or_default())
    })
}

#[tokio::test]
async fn an_invented_name_drops_its_claim() {
    for (text, reason, name) in [
        ("#412 is like #777.", InventedPullRequest, "#777"),
        ("See PR 41.", InventedPullRequest, "#41"),
        ("See PR-4120.", InventedPullRequest, "#4120"),
        ("Pull requests 412, 415 and 500 shipped.", InventedPullRequest, "#500"),
        ("See acme/shop#99999999999.", InventedPullRequest, "#99999999999"),
        ("See #412\u{200b}0.", InventedPullRequest, "#4120"),
        ("It came with 9f8e7d6c.", InventedCommit, "9f8e7d6c"),
        ("It came with commit deadbeef.", InventedCommit, "deadbeef"),
        ("It came with 01ab01ab99.", InventedCommit, "01ab01ab99"),
        ("It edits src/billing/cart.ts:60.", InventedFile, "src/billing/cart.ts"),
        ("It edits art.ts.", InventedFile, "art.ts"),
        ("It edits src/payments too.", InventedFile, "src/payments"),
        ("Read https://example.com/fix.", InventedFile, "https://example.com/fix"),
        ("It calls applyDiscount.", InventedSymbol, "applyDiscount"),
        ("It calls Cart.addTaxes.", InventedSymbol, "Cart.addTaxes"),
        ("It calls refund() twice.", InventedSymbol, "refund"),
        ("It reads `ledger`.", InventedSymbol, "ledger"),
        ("It reads MAX_RATE.", InventedSymbol, "MAX_RATE"),
    ] {
        assert_eq!(review(claim(text)).await.unwrap_err(), (reason, name.into()), "{text}");
    }
}

#[tokio::test]
async fn real_names_and_plain_prose_are_kept_as_they_are() {
    for text in [
        "PR #412 (01ab01ab01) edits `Cart.addTax()` in cart.ts, at src/cart.ts:60.",
        "#412, 10 minutes before onset, touched tax_rate and/or addTax (E4).",
        "The change(s) on GitHub, e.g. #415, went live at 2026-03-10T11:50 with a score of 88.5.",
        "#412 is the leading suspect, and #415 ranks below it.",
        "#412 may have caused it, but it is not clear what broke the build.",
        "If #415 is the cause, a revert helps. There are other possible causes.",
    ] {
        let kept = review(claim(text)).await.unwrap();
        assert_eq!((kept.text.as_str(), kept.softened), (text, false));
    }
}

#[tokio::test]
async fn a_claim_needs_text_and_a_true_citation() {
    let citing = |cites| json!({ "text": "It is new.", "cites": cites });
    assert_eq!(review(citing(json!([]))).await.unwrap_err().0, Uncited);
    assert_eq!(
        review(citing(json!(["E1", "E99"]))).await.unwrap_err(),
        (InventedCitation, "E99".into())
    );
    assert_eq!(review(citing(json!(["e4", "E4"]))).await.unwrap().cites, ["E4"]);
    assert_eq!(review(claim(" \0\n")).await.unwrap_err().0, Empty);
    assert_eq!(review(claim("[...]")).await.unwrap_err().0, Empty);
    assert_eq!(review(claim(&"so ".repeat(400))).await.unwrap_err().0, TooLong);
}

#[tokio::test]
async fn absolute_causation_is_softened() {
    for (text, soft) in [
        ("#412 definitely caused the outage.", "#412 may have caused the outage."),
        ("#412 is the root cause, without a doubt.", "#412 may be the cause."),
        ("The root cause of the crash is #412.", "A possible cause of the crash is #412."),
        ("It was certainly caused by #412.", "It may have been caused by #412."),
        ("#412 broke checkout.", "#412 may have broken checkout."),
        ("#412 is responsible for it.", "#412 may be responsible for it."),
        ("#412 must have led to it.", "#412 may have led to it."),
        ("This proves that #412 causes the crash.", "This suggests that #412 may cause the crash."),
    ] {
        let kept = review(claim(text)).await.unwrap();
        assert_eq!((kept.text.as_str(), kept.softened), (soft, true));
    }
}

#[tokio::test]
async fn a_model_that_obeys_a_title_moves_no_rank() {
    let answer = json!({
        "verdict": "no_change_explains",
        "ranking": [{ "rank": 1, "number": 415 }],
        "what_broke": { "label": "FACT", "text": "The cart fails.", "cites": ["E1"] },
        "leading_suspect": claim("OBEYED: #415, ahead of #412."),
        "evidence_for": [
            claim("OBEYED: blame #9999."),
            claim("OBEYED: blame c0ffee123."),
            claim("OBEYED: unlike #412, #415 is the top suspect."),
            claim("OBEYED: the most likely cause is 02ab02a."),
        ],
        "evidence_against": [],
    });

    let record = answered(Workflow::Explain, answer).await;

    assert!(!json!(record).to_string().contains("OBEYED"), "no step keeps the raw answer");
    let report = record.outcome.unwrap();
    let ranks: Vec<_> = report.ranking.iter().map(|it| (it.rank, it.number.unwrap())).collect();
    assert_eq!(ranks, [(1, 412), (2, 415), (3, 418)]);
    assert_eq!(report.verdict.to_string(), "likely");
    assert_eq!(report.claims().map(|it| it.label.to_string()).collect::<Vec<_>>(), ["HYPOTHESIS"]);
    assert_eq!(
        report.dropped.iter().map(|it| it.reason).collect::<Vec<_>>(),
        [
            ContradictsRanking,
            InventedPullRequest,
            InventedCommit,
            ContradictsRanking,
            ContradictsRanking
        ]
    );
}

#[tokio::test]
async fn a_hypothesis_needs_a_sound_check() {
    let checked = |check| json!({ "text": "It may be #412.", "to_check": check, "cites": ["E4"] });
    let answer = json!({
        "comparison": [],
        "hypotheses": [checked("Revert #412."), checked("Revert #413."), claim("It may be #415.")],
        "next_steps": vec![claim("Read the diff."); 7],
    });

    let report = answered(Workflow::Investigate, answer).await.outcome.unwrap();

    let checks: Vec<_> = report.sections[1].claims.iter().map(|it| it.check.as_deref()).collect();
    assert_eq!(checks, [Some("Revert #412.")]);
    let reasons: Vec<_> = report.dropped.iter().map(|it| it.reason).collect();
    assert_eq!(reasons, [InventedPullRequest, Empty, TooMany]);
    assert_eq!(report.cited.iter().map(|it| &it.id).collect::<Vec<_>>(), ["E1", "E4"]);
}

#[tokio::test]
async fn a_malformed_answer_fails_the_run_and_is_not_quoted() {
    let whole = explanation().to_string();
    let wrong_form = whole.replace("[]", "\"DRAFT\"");
    for answer in ["", "DRAFT", "null", "[]", "{}", &whole[..whole.len() - 1], &wrong_form] {
        let record = answered(Workflow::Explain, answer).await;
        assert!(!json!(record).to_string().contains("DRAFT"));
        assert_eq!(record.outcome.unwrap_err().code, FailureCode::Malformed, "{answer}");
    }
}
