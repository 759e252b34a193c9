//! The one summary, and who is mentioned.

use shadow_domain::short_sha;
use shadow_fake_model::Reply;

use super::*;

const NOTIFY: &str = "bot:\n  notify_users: [oncall]\n";

fn severe(finding: Value) -> Value {
    with(finding, json!({"severity": "high"}))
}

/// How often `login` is mentioned in all that Shadow has posted.
fn mentions(life: &Life, login: &str) -> usize {
    let reviews = life.repo.reviews(life.number).into_iter().map(|review| review.body);
    let bodies = reviews.chain(life.inline().into_iter().map(|comment| comment.body)).chain(life.said());
    bodies.map(|body| body.matches(&format!("@{login}")).count()).sum()
}

#[tokio::test]
async fn one_summary_is_edited_in_place_and_tells_the_whole_state() {
    let life = Life::reviewed("").await;
    let first = life.repo.comments_by(life.number, BOT)[0].id;
    life.finds([claim("missing.py", 1, "nothing", "About no file")]);

    life.repo.write("topic", [("Cargo.lock", "version = 4\n")]);
    let head = life.push("shop/tax.py", "RATE = 20\n").await;

    let [summary] = &life.repo.comments_by(life.number, BOT)[..] else { panic!("{:#?}", life.said()) };
    assert_eq!((summary.id, summary.edits), (first, 1));
    for part in [
        "### Shadow: 1 open finding",
        "Changes how carts are averaged.",
        "| open | medium | The average divides by one too few |",
        &format!("Reviewed 2 of 3 changed files at {}", short_sha(&head)),
        "`Cargo.lock`: lock file",
        "1 candidate dropped",
    ] {
        assert_says(&summary.body, part);
    }
}

#[tokio::test]
async fn the_account_grows_with_the_change() {
    let life = Life::reviewed("").await;
    life.agents(
        |_| Reply::tool("submit_findings", json!({"findings": [], "summary": "Adds a tax rate."})),
        |_| rules(verdict("upheld", 9)),
    );

    life.push("shop/tax.py", "RATE = 20\n").await;

    assert_says(&life.summary(), "Changes how carts are averaged. Adds a tax rate.");
    assert_eq!(life.asked("submit_summary").len(), 0);
}

#[tokio::test]
async fn an_account_that_grows_too_long_is_worded_anew() {
    let life = Life::reviewed("").await;
    for region in ["north", "south"] {
        let rates: Vec<_> = (0..30).map(|town| format!("{region}_{town} at {town}%")).collect();
        let summary = format!("Adds the rates of {}.", rates.join(", "));
        life.agents(
            move |_| Reply::tool("submit_findings", json!({"findings": [], "summary": summary})),
            |_| rules(verdict("upheld", 9)),
        );
        life.push(&format!("shop/{region}.py"), "RATE = 20\n").await;
    }

    let [worded] = &life.asked("submit_summary")[..] else { panic!("one call words it") };
    for part in ["Changes how carts are averaged.", "north_29", "south_29"] {
        assert_says(&worded.opening, part);
    }
    assert_says(&life.summary(), "Reworks the shop.");
}

#[tokio::test]
async fn a_deleted_summary_comes_back_with_its_history() {
    let life = Life::reviewed("").await;
    life.repo.delete_comment(life.repo.comments_by(life.number, BOT)[0].id);

    life.fix().await;

    assert_says(&life.summary(), "| fixed in ");
}

#[tokio::test]
async fn severe_findings_mention_the_author_and_notify_users_once() {
    let life = Life::new(NOTIFY).await;
    life.finds([severe(cart_bug())]);
    life.event("opened").await;

    life.finds([severe(claim("shop/tax.py", 1, "RATE = 20", "The rate is a percentage"))]);
    life.push("shop/tax.py", "RATE = 20\n").await;

    assert_eq!((life.inline().len(), mentions(&life, AUTHOR), mentions(&life, "oncall")), (2, 1, 1));
}

#[tokio::test]
async fn a_medium_finding_mentions_nobody() {
    let life = Life::reviewed(NOTIFY).await;

    assert_eq!((mentions(&life, AUTHOR), mentions(&life, "oncall")), (0, 0));
}

#[tokio::test]
async fn a_failed_run_mentions_only_notify_users() {
    let life = Life::new(NOTIFY).await;
    life.agents(|_| Reply::refusal(), |_| Reply::refusal());

    life.event("opened").await;

    assert_eq!((mentions(&life, AUTHOR), mentions(&life, "oncall")), (0, 1));
}

#[tokio::test]
async fn with_summary_only_the_summary_holds_the_finding_and_the_mention() {
    let life = Life::new("review:\n  summary_only: true\n").await;
    life.finds([severe(cart_bug())]);

    life.event("opened").await;

    assert_eq!((life.inline().len(), life.repo.reviews(life.number).len(), mentions(&life, AUTHOR)), (0, 0, 1));
    assert_says(&life.summary(), "Refutation Trail");
}

#[tokio::test]
async fn quiet_when_clean_says_nothing_until_there_is_a_finding_and_then_keeps_the_summary_true() {
    let life = Life::new("review:\n  quiet_when_clean: true\n").await;
    life.finds([]);
    life.event("opened").await;
    assert_eq!((life.said().len(), life.check().title.as_str()), (0, "no findings"));

    life.finds([cart_bug()]);
    life.push(CART_PATH, &format!("{BUGGY_CART}# Averages.\n")).await;
    assert_says(&life.summary(), "1 open finding");

    life.fix().await;
    assert_says(&life.summary(), "no open findings");
}

#[tokio::test]
async fn quiet_when_clean_hides_no_failure_and_answers_a_command() {
    let quiet = "review:\n  quiet_when_clean: true\n";
    let failing = Life::new(quiet).await;
    failing.agents(|_| Reply::refusal(), |_| Reply::refusal());
    failing.event("opened").await;
    assert_says(&failing.summary(), "the review failed");

    let asked = Life::new(quiet).await;
    asked.finds([]);
    asked.command("review").await;
    assert_says(&asked.summary(), "no findings");
}
