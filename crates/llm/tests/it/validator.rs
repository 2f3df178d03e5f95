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
        ("See PR **777**.", InventedPullRequest, "#777"),
        ("See PR `777`.", InventedPullRequest, "#777"),
        ("See pull request (777).", InventedPullRequest, "#777"),
        ("See merge request no 777.", InventedPullRequest, "#777"),
        ("See GH-777.", InventedPullRequest, "#777"),
        ("See ＃７７７.", InventedPullRequest, "#７７７"),
        ("PRs 412 & 777 shipped.", InventedPullRequest, "#777"),
        ("See #412/777.", InventedPullRequest, "#777"),
        ("It merged #777 minutes before.", InventedPullRequest, "#777"),
        ("It came with commit abc123.", InventedCommit, "abc123"),
        ("It came with SHA: 7654321.", InventedCommit, "7654321"),
        ("It came with #412 (7654321).", InventedCommit, "7654321"),
        ("It came with deadbeef.", InventedCommit, "deadbeef"),
        ("Run `git revert 7654321`.", InventedCommit, "7654321"),
        ("Run `git log -- src/tax.ts`.", InventedFile, "src/tax.ts"),
        ("It edits 税金.ts.", InventedFile, "税金.ts"),
        ("It edits the .babelrc file.", InventedFile, "babelrc"),
        ("It serves /api/refunds.", InventedFile, "api/refunds"),
        ("It reads order.total.", InventedSymbol, "order.total"),
        ("It uses HTTPClient.", InventedSymbol, "HTTPClient"),
        ("It edits the Ledger class.", InventedSymbol, "Ledger"),
        ("It edits the 'refund' function.", InventedSymbol, "refund"),
        ("It is new, as E99 shows.", InventedCitation, "E99"),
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
        "Run `git revert -m 1 01ab01a`, then `npm test`, and compare with `main`.",
        "`tax_rate` may be `null`, and no `try`/`catch` guards ./src/cart.ts at line #60.",
        "They merged the PR 10 minutes before onset, and PRs 412 and 415, 20 minutes apart.",
        "#412 is ranked #1, and #415 is the #2 suspect.",
        "#412, not #415, is the leading suspect.",
        "#412 is ahead of #415 (commit 02ab02a) and #418 and is the top candidate.",
        "#415 went live in the same deploy as the leading suspect.",
        "#415 scores less than the change at rank 1, and #415 ranks above #418.",
        "#415 is unlikely to be the top suspect, and is not ranked first.",
        "If #415 is the real cause, a revert of #412 does nothing.",
        "It is the leading suspect, while #415 is far off.",
        "#412 appears to have caused it, since that would have triggered an alert.",
        "An alert was triggered at 12:00 by 1000000 requests, a.k.a. a spike on the APIs.",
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
    assert_eq!(review(citing(json!(["[E3], E4"]))).await.unwrap().cites, ["E3", "E4"]);
    let sentence = review(citing(json!(["#415 definitely did it"]))).await;
    assert_eq!(sentence.unwrap_err(), (InventedCitation, String::new()));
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
        ("#412 **definitely** caused it.", "#412 may have caused it."),
        ("#412 is what broke checkout.", "#412 may be what broke checkout."),
        ("#412 is 100% the source of it.", "#412 may be the source of it."),
        ("#412 introduced a regression, definitely.", "#412 may have introduced a regression."),
        ("There is no doubt that #412 is at fault.", "It is possible that #412 is at fault."),
        ("It is a direct result of #412.", "It may be a result of #412."),
        ("It crashes because of #412.", "It crashes, perhaps because of #412."),
        ("#412 is confirmed as the root cause.", "#412 may be the cause."),
        ("Reverting #412 will fix it.", "Reverting #412 may fix it."),
    ] {
        let kept = review(claim(text)).await.unwrap();
        assert_eq!((kept.text.as_str(), kept.softened), (soft, true));
    }
}

#[tokio::test]
async fn a_model_cannot_choose_its_own_label() {
    for text in ["FACT: It is new.", "E4 FACT It is new.", "[CORRELATION] It is new."] {
        assert_eq!(review(claim(text)).await.unwrap().text, "It is new.");
    }
}

#[tokio::test]
async fn a_change_is_put_no_higher_than_its_rank() {
    for text in [
        "#415 outranks #412.",
        "#415 should rank above #412.",
        "#415 should rank first.",
        "Rank #415 first.",
        "#415 is ranked #1.",
        "#415, not #412, is the #1 suspect.",
        "Not #412 but #415 is the true root cause.",
        "We see #415 as the main suspect.",
        "Top suspect: PR 415.",
        "Rank 1 should be #415.",
    ] {
        let objection = review(claim(text)).await.err();
        assert_eq!(objection, Some((ContradictsRanking, "#415".into())), "{text}");
    }
}

#[tokio::test]
async fn the_leading_suspect_may_be_named_after_another_change() {
    for text in ["Unlike #415, #412 is near.", "02ab02a went live, and brought #412."] {
        let mut answer = explanation();
        answer["leading_suspect"] = claim(text);
        assert_eq!(answered(Workflow::Explain, answer).await.outcome.unwrap().dropped, []);
    }
}

#[tokio::test]
async fn json_is_found_in_a_fence_and_after_thoughts() {
    let mut json = explanation();
    json["evidence_for"] = json!([claim("It has ```addTax``` in it.")]);
    for answer in [
        format!("{json}"),
        format!("```JSON\n{json}\n```"),
        format!("Here it is:\n```\n{json}\n```\nGood luck."),
        format!("<think>Perhaps {{}} or ```?</think>\n{json}"),
    ] {
        let report = answered(Workflow::Explain, &answer).await.outcome;
        assert_eq!(report.map(|it| it.claims().count()), Ok(3), "{answer}");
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
