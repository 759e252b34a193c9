//! Commands in comments.

use shadow_fake_github::TOKEN_USER;
use shadow_fake_model::Reply;
use shadow_preflight::command::Command;

use super::*;

fn answers_questions(life: &Life) {
    let evidence = json!([{"path": CART_PATH, "line": 6, "quote": "if not items:"}]);
    let answer = json!({"action": "respond", "text": "An empty cart gives 0.", "evidence": evidence});
    life.agents(move |_| Reply::tool("submit_answer", answer.clone()), |_| rules(verdict("upheld", 9)));
}

#[test]
fn a_command_starts_a_line_of_a_plain_paragraph() {
    let review = || Command::Review { full: false };
    for (comment, command) in [
        ("/shadow review", review()),
        ("/Shadow: Review, please!", review()),
        ("Pushed a fix.\r\n/shadow review\r\nThanks", review()),
        ("> /shadow pause\n\n/shadow review", review()),
        ("<blockquote>\n\n/shadow pause\n\n</blockquote>\n\n/shadow review", review()),
        ("```\n/shadow pause\n```\n/shadow review", review()),
        ("/shadow full review", Command::Review { full: true }),
        ("/shadow dismiss `ab12cd34` it is *meant*", Command::Dismiss("`ab12cd34` it is *meant*".into())),
        ("/shadow forget `ab12cd`", Command::Forget("ab12cd".into())),
        ("/shadow", Command::Help),
        ("/shadow reveiw", Command::Help),
        ("/shadow review the locking for me", Command::Question("review the locking for me".into())),
    ] {
        assert_eq!(Command::parse("shadow", comment), Some(command), "{comment:?}");
    }
}

#[test]
fn quotes_and_code_hold_no_command() {
    for comment in [
        "> /shadow review",
        "> Somebody wrote:\n/shadow review",
        "`/shadow review`",
        "Try `this\n/shadow review` later",
        "```\n/shadow review\n```",
        "~~~\n/shadow review",
        "    /shadow review",
        "- /shadow review",
        "<!--\n\n/shadow review\n\n-->",
        "<pre>\n\n/shadow review\n\n</pre>",
        "<blockquote>\n\n/shadow review\n\n</blockquote>",
        "Type <code>\n/shadow review\n</code>",
        "\\/shadow review",
        "You can say /shadow review",
        "/shadowy review",
        "@shadow review",
    ] {
        assert_eq!(Command::parse("shadow", comment), None, "{comment:?}");
    }
}

#[tokio::test]
async fn review_is_acknowledged_and_reviews() {
    let life = Life::new("").await;

    let comment = life.command("review").await;

    let reactions: Vec<_> = life.repo.reactions(comment).into_iter().map(|one| (one.author, one.content)).collect();
    assert_eq!(reactions, [(BOT.into(), "eyes".into())]);
    assert_eq!((life.inline().len(), life.conclusion().as_str()), (1, "neutral"));
}

#[tokio::test]
async fn review_with_nothing_new_says_so_and_full_review_looks_again() {
    let life = Life::reviewed("").await;
    let calls = life.model.calls();

    life.command("review").await;
    assert_eq!(life.model.calls(), calls);
    assert_says(&life.last_said(), "Nothing is new");

    life.command("full review").await;
    assert_eq!((life.asked("submit_findings").len(), life.inline().len()), (2, 1));
    assert_says(&life.last_hunt().opening, BUGGY_LINE);
}

#[tokio::test]
async fn pause_stops_reviews_but_not_commands_until_resume() {
    let life = Life::reviewed("").await;
    life.finds([]);
    let hunts = || life.asked("submit_findings").len();

    life.command("pause").await;
    life.push("a.py", "A = 1\n").await;
    assert_eq!((hunts(), life.check().title.as_str()), (1, "Not reviewed: reviews are paused"));
    assert_says(&life.summary(), "Reviews are paused");

    life.command("review").await;
    life.push("b.py", "B = 1\n").await;
    assert_eq!(hunts(), 2);

    life.command("resume").await;
    life.push("c.py", "C = 1\n").await;
    assert_eq!(hunts(), 3);
    assert_says(&life.last_hunt().opening, "B = 1");
    assert_lacks(&life.summary(), "paused");
}

#[tokio::test]
async fn dismiss_takes_an_id_on_the_main_thread() {
    let life = Life::reviewed("").await;
    let calls = life.model.calls();

    life.command("dismiss it is fine").await;
    assert_says(&life.last_said(), "No open finding was named");

    life.command(&format!("dismiss `{}` carts hold two items", life.finding_id().await)).await;
    assert_says(&life.last_said(), "Dismissed");
    assert_says(&life.summary(), "| dismissed by `maintainer` |");
    assert_eq!((life.learned().await.lessons[0].reason.as_str(), life.model.calls()), ("carts hold two items", calls));
}

#[tokio::test]
async fn anybody_gets_help_and_quoting_it_commands_nothing() {
    let life = Life::new("").await;
    life.says("stranger", life.number, "/shadow help").await;
    let help = life.last_said();
    ["review", "full review", "pause", "resume", "dismiss"]
        .iter()
        .for_each(|word| assert_says(&help, &format!("`/shadow {word}")));
    assert_lacks(&help, "@");

    life.says(MAINTAINER, life.number, &help).await;
    life.says(MAINTAINER, life.number, &format!("> {}", help.replace('\n', "\n> "))).await;
    life.says(MAINTAINER, life.number, "```\n/shadow review\n```").await;

    assert_eq!((life.said().len(), life.model.calls()), (1, 0));
}

#[tokio::test]
async fn a_question_gets_an_answer_that_the_critic_has_checked() {
    let life = Life::new("").await;
    answers_questions(&life);

    life.command("what does an empty cart give?").await;

    assert_says(&life.asked("submit_answer")[0].opening, "what does an empty cart give?");
    assert_says(&life.last_critic().opening, "An empty cart gives 0.");
    assert_says(&life.last_said(), "An empty cart gives 0.");
}

#[tokio::test]
async fn a_question_in_a_thread_is_answered_there() {
    let life = Life::reviewed("").await;
    answers_questions(&life);

    life.reply(MAINTAINER, "/shadow and an empty cart?").await;

    assert_says(&life.asked("submit_answer")[0].opening, "(on shop/cart.py:8)");
    assert_says(&life.answers()[0], "An empty cart gives 0.");
}

#[tokio::test]
async fn an_outsider_can_neither_spend_nor_change_anything() {
    let life = Life::reviewed("").await;
    let (calls, dismiss) = (life.model.calls(), format!("dismiss {} mine", life.finding_id().await));

    for words in ["review", "full review", "pause", "resume", &dismiss, "learned", "forget abc", "why is this so?"] {
        life.says(AUTHOR, life.number, &format!("/shadow {words}")).await;
        assert_says(&life.last_said(), "needs write permission");
    }

    let state = life.state().await;
    assert_eq!((life.model.calls(), state.paused, state.open().count(), life.said().len()), (calls, false, 1, 9));
}

#[tokio::test]
async fn a_command_on_a_closed_pull_request_gets_one_reply() {
    let life = Life::new("").await;
    life.repo.close(life.number);
    let comment = life.repo.comment(life.number, MAINTAINER, "/shadow review");
    let (name, input) = life.receive(&life.repo.comment_event(comment)).await.unwrap();

    life.execute(&name, &input).await.unwrap();
    life.run(input).await.unwrap();

    assert_eq!((life.said().len(), life.model.calls()), (1, 0));
    assert_says(&life.last_said(), "This is closed");
}

#[tokio::test]
async fn the_comment_counts_as_it_read_when_it_was_made() {
    let life = Life::new("").await;
    let comment = life.repo.comment(life.number, MAINTAINER, "/shadow help");
    let delivery = life.repo.comment_event(comment);

    life.repo.edit_comment(comment, "/shadow full review");
    life.deliver(delivery).await;

    assert_says(&life.last_said(), "Start a line with a command");
    assert_eq!(life.model.calls(), 0);
}

#[tokio::test]
async fn the_description_counts_as_it_read_at_the_event() {
    let life = Life::new("").await;
    life.finds([with(cart_bug(), json!({"lens": "correctness"}))]);
    life.repo.edit(life.number, |pull| pull.body = Some("As first written.".into()));
    let delivery = life.repo.pull_event(life.number, "opened");

    life.repo.edit(life.number, |pull| pull.body = Some("Edited later.".into()));
    life.deliver(delivery).await;

    assert_says(&life.last_critic().opening, "As first written.");
    assert_lacks(&life.last_critic().opening, "Edited later.");
}

#[tokio::test]
async fn the_prefix_follows_the_bots_name() {
    let life = Life::new("bot:\n  name: lint\n").await;

    life.command("review").await;
    assert_eq!(life.model.calls(), 0);

    life.says(MAINTAINER, life.number, "/lint review").await;
    assert_eq!((life.inline().len(), life.check().name.as_str()), (1, "Lint"));
}

#[tokio::test]
async fn with_a_personal_token_shadow_hears_its_owner_and_not_itself() {
    let life = Life::new("").await;
    life.secrets.set("github", &life.github.token_secret_json());
    life.repo.grant_write(TOKEN_USER);
    life.says(TOKEN_USER, life.number, "/shadow review").await;
    let root = life.repo.review_comments(life.number)[0].id;
    life.deliver(life.repo.comment_event(life.repo.reply(root, AUTHOR, "That cannot happen."))).await;
    let (own, before) = (life.repo.replies(root)[1].id, (life.model.calls(), life.posted()));

    life.deliver(life.repo.comment_event(own)).await;

    assert_eq!((life.model.calls(), life.posted()), before);
}
