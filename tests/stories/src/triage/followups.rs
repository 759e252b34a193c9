//! Comments on an issue that Shadow answered.

use shadow_fake_github::BOT;

use super::desk::*;
use crate::rig::{MAINTAINER, verdict};

async fn answered() -> (Desk, u64) {
    let desk = Desk::new().await;
    let number = desk.asks().await;
    (desk, number)
}

#[tokio::test]
async fn follow_ups_are_answered_up_to_the_cap_and_then_escalate_once() {
    let (desk, number) = answered().await;
    let first = desk.says(REPORTER, number, "And for one item?").await;
    assert_says(&desk.opening(), "your own earlier comment");
    assert_says(&desk.opening(), "And for one item?");
    desk.deliver(desk.repo.comment_event(first)).await;
    desk.says("bob", number, "And for two?").await;
    desk.assert_answered(number);
    assert_eq!((desk.said(number).len(), desk.model.calls()), (3, 6));

    desk.says(REPORTER, number, "And for three?").await;
    desk.says(REPORTER, number, "And for four?").await;
    desk.assert_escalated(number, "too_many_replies");
    assert_eq!((desk.said(number).len(), desk.model.calls()), (4, 6));
}

#[tokio::test]
async fn follow_ups_at_once_do_not_pass_the_cap() {
    let (desk, number) = answered().await;
    desk.configure("bot: {max_replies: 1}");
    tokio::join!(desk.says(REPORTER, number, "For one?"), desk.says("bob", number, "For two?"));
    desk.assert_escalated(number, "too_many_replies");
    assert_eq!(desk.said(number).len(), 3);
}

#[tokio::test]
async fn a_thank_you_gets_nothing_even_at_the_cap() {
    let (desk, number) = answered().await;
    desk.configure("bot: {max_replies: 0}");
    desk.says(REPORTER, number, "Thanks, that works! 🎉").await;
    assert_eq!(desk.model.calls(), 2);
    desk.proposes(action("silent"));
    desk.says(REPORTER, number, "Merci, that solved my problem.").await;
    assert_eq!((desk.said(number).len(), desk.slack.attempts()), (1, 0));

    desk.proposes(respond());
    desk.says(REPORTER, number, "Now tell me about one item.").await;
    desk.assert_escalated(number, "too_many_replies");
}

#[tokio::test]
async fn push_back_escalates_and_so_does_a_reply_that_the_critic_overturns() {
    for (proposal, comment) in [(action("escalate"), "No, that did not work."), (respond(), "And for one item?")] {
        let (desk, number) = answered().await;
        desk.proposes_and_rules(proposal, verdict("overturned", 9));
        desk.says(REPORTER, number, comment).await;
        desk.says(REPORTER, number, "Well?").await;
        desk.assert_escalated(number, "undecided");
        assert_eq!(desk.said(number).len(), 2);
    }
}

#[tokio::test]
async fn shadow_stops_when_told_to_or_when_a_maintainer_has_joined() {
    let reasons = [
        (REPORTER, "Please stop replying, bot.", 0),
        (REPORTER, "I would rather not hear from a machine again.", 1),
        (MAINTAINER, "I will take it from here.", 0),
        (MAINTAINER, "Thanks!", 0),
    ];
    for (author, comment, calls) in reasons {
        let (desk, number) = answered().await;
        desk.proposes(action("stop"));
        desk.says(author, number, comment).await;
        desk.proposes(respond());
        desk.says(REPORTER, number, "And for one item?").await;
        desk.repo.close(number);
        desk.reopens(number).await;
        assert_eq!(
            (desk.said(number).len(), desk.model.calls(), desk.slack.attempts()),
            (1, 2 + calls, 0),
            "{comment}"
        );
    }
}

#[tokio::test]
async fn bots_and_shadow_itself_get_no_answer() {
    let (desk, number) = answered().await;
    desk.says("stale[bot]", number, "Is this still relevant?").await;
    desk.says(BOT, number, "Anything else?").await;
    assert_eq!(desk.model.calls(), 2);
}

#[tokio::test]
async fn with_a_personal_token_shadow_does_not_take_its_own_comment_for_a_persons() {
    let desk = Desk::new().await;
    desk.secrets.set("github", &desk.github.token_secret_json());
    let number = desk.asks().await;
    desk.deliver(desk.repo.comment_event(desk.repo.comments(number)[0].id)).await;
    assert_eq!((desk.repo.comments(number).len(), desk.model.calls()), (1, 2));
    desk.says(REPORTER, number, "And for one item?").await;
    assert_eq!(desk.repo.comments(number).len(), 3);
}

#[tokio::test]
async fn comments_on_a_closed_issue_or_one_that_shadow_never_answered_get_nothing() {
    let (desk, number) = answered().await;
    desk.repo.close(number);
    let unseen = desk.repo.open_issue(REPORTER, "An old one", "");
    for number in [number, unseen] {
        desk.says(REPORTER, number, "Any news?").await;
    }
    assert_eq!((desk.model.calls(), desk.github.writes()), (2, 1));
}

#[tokio::test]
async fn in_a_thread_of_500_comments_the_last_is_answered_and_an_early_maintainer_is_seen() {
    for (first, replies) in [("bob", 2), (MAINTAINER, 1)] {
        let (desk, number) = answered().await;
        desk.repo.comment(number, first, "Looking.");
        for index in 0..500 {
            desk.repo.comment(number, &format!("user{}", index % 20), &format!("Me too, number {index}."));
        }
        desk.says(REPORTER, number, "And for one item?").await;
        assert_eq!(desk.said(number).len(), replies);
        assert_lacks(&desk.opening(), "number 400.");
    }
}

#[tokio::test]
async fn past_the_hourly_limit_a_follow_up_escalates_without_a_model() {
    let (desk, number) = answered().await;
    desk.configure("bot: {max_runs_per_hour: 1}");
    desk.says(REPORTER, number, "And for one item?").await;
    desk.assert_escalated(number, "rate_limited");
    assert_lacks(&desk.last_said(number), "/shadow review");
    assert_eq!(desk.model.calls(), 2);
}
