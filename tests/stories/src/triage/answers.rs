//! Who is triaged, and what is answered, labelled or handed over.

use serde_json::json;
use shadow_fake_github::{BOT, Fault};
use shadow_fake_model::Reply;

use super::desk::*;
use crate::rig::{CART_PATH, MAINTAINER, verdict, with};

#[tokio::test]
async fn a_question_is_answered_with_a_permanent_link_after_the_critic_has_tried_it() {
    let desk = Desk::new().await;
    desk.proposes(with(respond(), cites(CART_PATH, 4, "if not items:")));
    let number = desk.asks().await;

    desk.assert_answered(number);
    assert_says(&desk.last_said(number), &format!("/blob/{}/shop/cart.py#L6)", desk.repo.sha("main")));
    assert_says(&desk.last_said(number), "does not speak for the maintainers");
    let critic = desk.asked("submit_verdict").remove(0).opening;
    for part in [ANSWER, "average of an empty cart", "if not items:", "promises nothing"] {
        assert_says(&critic, part);
    }
    assert_eq!((desk.model.calls(), desk.slack.attempts()), (2, 0));
}

#[tokio::test]
async fn an_issue_is_triaged_once_however_often_its_event_runs() {
    let desk = Desk::new().await;
    let number = desk.repo.open_issue(REPORTER, "Empty carts?", "");
    desk.github.fail(Fault::status(502).on("POST", "/comments").after_write());
    tokio::join!(desk.event(number, "opened"), desk.event(number, "opened"));
    let calls = desk.model.calls();
    desk.event(number, "opened").await;
    desk.rerun(number).await;

    assert_eq!((desk.said(number).len(), desk.model.calls()), (1, calls));
}

#[tokio::test]
async fn maintainers_and_bots_issues_are_left_alone() {
    let desk = Desk::new().await;
    for author in [MAINTAINER, "renovate[bot]", BOT] {
        let number = desk.repo.open_issue(author, "Plan the release", "");
        desk.deliver(desk.repo.issue_event(number, "opened")).await;
    }
    assert_eq!((desk.github.writes(), desk.model.calls()), (0, 0));
}

#[tokio::test]
async fn an_answer_with_a_false_citation_or_none_costs_no_critic_and_is_not_posted() {
    let desk = Desk::new().await;
    let true_and_false = json!({"evidence": [
        {"path": CART_PATH, "line": 6, "quote": "if not items:"}, {"path": CART_PATH, "line": 7, "quote": "return None"},
    ]});
    for evidence in [true_and_false, cites("shop/gone.py", 6, "if not items:"), json!({"evidence": []})] {
        desk.proposes(with(respond(), evidence));
        let number = desk.asks().await;
        desk.assert_escalated(number, "undecided");
        assert_lacks(&desk.last_said(number), ANSWER);
    }
    assert!(desk.asked("submit_verdict").is_empty());
}

#[tokio::test]
async fn nothing_of_an_answer_that_the_critic_doubts_is_posted() {
    let desk = Desk::new().await;
    for ruling in [verdict("overturned", 9), verdict("upheld", 7)] {
        desk.proposes_and_rules(respond(), ruling);
        let number = desk.asks().await;
        desk.assert_escalated(number, "undecided");
        assert_lacks(&desk.last_said(number), ANSWER);
        assert_lacks(&desk.last_said(number), CART_PATH);
    }
}

#[tokio::test]
async fn a_failure_of_either_agent_or_of_a_stage_escalates() {
    let desk = Desk::new().await;
    desk.agents(|_| Reply::refusal(), |_| unreachable!());
    desk.assert_escalated(desk.asks().await, "failed");
    desk.agents(|_| Reply::tool("submit_answer", respond()), |_| Reply::http_error(403));
    desk.assert_escalated(desk.asks().await, "failed");

    let number = desk.repo.open_issue(REPORTER, "Empty carts?", "");
    desk.github.fail(Fault::status(422).on("GET", "/labels").always());
    let (name, input) = desk.receive(&desk.repo.issue_event(number, "opened")).await.unwrap();
    assert!(desk.execute(&name, &input).await.is_err());
    desk.assert_escalated(number, "failed");
}

#[tokio::test]
async fn a_bug_is_handed_over_with_a_head_start_and_shadow_stays_quiet_until_a_maintainer_acts() {
    let desk = Desk::new().await;
    let earlier = desk.repo.open_issue("bob", "The average is rounded", "");
    let head_start = json!({"text": "An unchecked guess.", "related": [earlier, 999], "missing": ["the version"]});
    desk.proposes(with(with(action("escalate"), cites(CART_PATH, 8, "return total(items) / len(items)")), head_start));
    let number = desk.files("The average is wrong", "It is off.").await;

    desk.assert_escalated(number, "undecided");
    assert_eq!(desk.repo.defined_labels(), ["needs-human"]);
    let comment = desk.last_said(number);
    for part in ["Likely places", "shop/cart.py#L8", "Possibly related: #1\n", "- the version"] {
        assert_says(&comment, part);
    }
    assert_lacks(&comment, "guess");

    desk.proposes(respond());
    desk.says(REPORTER, number, "It is version 2. Any news?").await;
    desk.repo.close(number);
    desk.reopens(number).await;
    assert_eq!((desk.said(number).len(), desk.model.calls(), desk.slack.attempts()), (1, 1, 1));

    desk.says(MAINTAINER, number, "/shadow resume").await;
    desk.says(REPORTER, number, "And for an empty cart?").await;
    assert_says(&desk.last_said(number), ANSWER);
}

#[tokio::test]
async fn only_labels_that_the_repository_has_and_allows_are_applied() {
    let desk = Desk::new().await;
    for label in ["Question", "wontfix", "area/cart", "needs-human"] {
        desk.repo.define_label(label, "");
    }
    desk.proposes(with(respond(), json!({"labels": ["question", "bug", "wontfix", "area/cart", "needs-human"]})));
    assert_eq!(desk.repo.labels(desk.asks().await), ["Question"]);
    desk.configure("issues: {labels: ['area/*', 'needs-*']}");
    assert_eq!(desk.repo.labels(desk.asks().await), ["area/cart"]);
    assert_eq!(desk.repo.defined_labels().len(), 4);
}

#[tokio::test]
async fn an_escalation_can_be_by_a_label_of_the_repositorys_choice_alone() {
    let desk = Desk::new().await;
    desk.configure("bot: {escalate_label: triage, escalate_silently: true}");
    desk.proposes(action("escalate"));
    let number = desk.asks().await;
    assert_eq!(desk.repo.labels(number), ["triage"]);
    assert_eq!((desk.said(number).len(), desk.slack.messages().len()), (0, 1));
}

#[tokio::test]
async fn an_issue_that_is_closed_during_the_run_gets_nothing() {
    let desk = Desk::new().await;
    let repo = desk.repo.clone();
    desk.github.before("GET", "/labels", move || repo.close(1));
    desk.asks().await;
    assert_eq!(desk.github.writes(), 0);
}

#[tokio::test]
async fn each_surface_can_be_switched_off_alone() {
    let mut desk = Desk::new().await;
    desk.configure("review: {enabled: false}\nissues: {followups: false}");
    desk.environment.set("BOT_AGENT_PIPELINE", "off");
    let answered = desk.asks().await;
    desk.says(REPORTER, answered, "And for one item?").await;
    desk.assert_answered(answered);
    assert_eq!(desk.said(answered).len(), 1);

    desk.configure("issues: {enabled: false}");
    desk.environment.set("BOT_AGENT_PIPELINE", "on");
    assert!(desk.said(desk.asks().await).is_empty());
    desk.says(REPORTER, answered, "And for two?").await;
    assert_eq!(desk.said(answered).len(), 2);
    let pull = desk.buggy_pull();
    desk.pull_event(pull, "opened").await;
    assert_eq!(desk.repo.review_comments(pull).len(), 1);
}

#[tokio::test]
async fn a_dry_run_tells_nobody() {
    let mut desk = Desk::new().await;
    desk.environment.set("DRY_RUN", "on");
    desk.proposes(action("escalate"));
    let number = desk.asks().await;
    assert_eq!((desk.model.calls(), desk.github.writes(), desk.slack.attempts()), (1, 0, 0));
    assert_eq!(desk.state(number).await.triage, None);
}
