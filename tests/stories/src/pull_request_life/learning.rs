//! What maintainers dismiss, and the repository's track record.

use shadow_domain::state::TrackRecord;
use shadow_fake_github::Fault;

use super::*;

const REASON: &str = "carts always hold two items or more";

/// The opening of the Critic on a second pull request, which makes `title` of a line in `path`.
async fn later_critic(life: &Life, path: &str, title: &str) -> String {
    let branch = format!("later-{}", life.model.calls());
    life.repo.write(&branch, [(path, "LIMIT = 1\n")]);
    life.finds([claim(path, 1, "LIMIT = 1", title)]);
    life.pull_event(life.repo.open_pull(&branch), "opened").await;
    life.last_critic().opening
}

async fn assert_never_raised_again(life: &Life) {
    life.finds([claim(CART_PATH, 11, BUGGY_LINE, "Single-item baskets crash")]);
    life.push(CART_PATH, &format!("import math\n\n\n{BUGGY_CART}")).await;
    life.command("full review").await;

    let state = life.state().await;
    assert_eq!((life.inline().len(), state.findings.len(), state.open().count()), (1, 1, 0));
    assert_says(&life.summary(), "| dismissed by `maintainer` |");
}

#[tokio::test]
async fn a_dismissed_finding_is_never_raised_again() {
    let life = Life::reviewed("").await;

    life.reply(MAINTAINER, &format!("/shadow dismiss {REASON}")).await;

    assert_never_raised_again(&life).await;
}

#[tokio::test]
async fn a_resolved_finding_is_never_raised_again_and_teaches_nothing() {
    let life = Life::reviewed("").await;

    life.repo.resolve_thread(life.thread(), MAINTAINER);

    assert_never_raised_again(&life).await;
    assert_eq!(life.learned().await.lessons, []);
}

#[tokio::test]
async fn a_thread_that_was_resolved_with_a_fix_counts_as_fixed() {
    let life = Life::reviewed("").await;

    life.repo.resolve_thread(life.thread(), MAINTAINER);
    life.fix().await;

    assert_eq!(life.learned().await.record, TrackRecord { posted: 1, fixed: 1, ..TrackRecord::default() });
}

#[tokio::test]
async fn a_lesson_reaches_later_critics_where_it_applies() {
    let life = Life::reviewed("").await;
    life.repo.resolve_thread(life.thread(), MAINTAINER);

    life.reply(MAINTAINER, &format!("/shadow dismiss {REASON}")).await;

    assert_says(&later_critic(&life, "shop/limits.py", "The limit is too low").await, REASON);
    assert_says(&later_critic(&life, "stats/mean.py", "The average divides by one too many").await, REASON);
    assert_lacks(&later_critic(&life, "web/upload.py", "The limit is too low").await, REASON);
}

#[tokio::test]
async fn a_thumbs_down_is_read_on_the_next_run() {
    let life = Life::reviewed(BLOCKING).await;
    life.repo.reply(life.thread(), MAINTAINER, REASON);
    life.repo.thumbs_down(life.thread(), "stranger");
    life.repo.thumbs_down(life.thread(), MAINTAINER);

    life.repo.amend("topic");
    life.event("synchronize").await;

    assert_says(&life.summary(), "| dismissed by `maintainer` |");
    assert_eq!((life.learned().await.lessons[0].reason.as_str(), life.conclusion().as_str()), (REASON, "neutral"));
}

#[tokio::test]
async fn a_thumbs_down_is_read_by_a_run_that_reviews_nothing() {
    let life = Life::reviewed("review:\n  block_on: medium\n  once: true\n").await;
    life.repo.thumbs_down(life.thread(), MAINTAINER);

    life.push("shop/tax.py", "RATE = 20\n").await;

    assert_says(&life.summary(), "| dismissed by `maintainer` |");
    assert_eq!(life.conclusion(), "neutral");
}

#[tokio::test]
async fn a_thumbs_down_just_before_the_merge_still_teaches() {
    let life = Life::reviewed("").await;
    life.repo.thumbs_down(life.thread(), MAINTAINER);
    life.repo.merge(life.number);
    let writes = life.github.writes();

    life.event("closed").await;

    assert_eq!((life.learned().await.lessons.len(), life.github.writes()), (1, writes));
}

#[tokio::test]
async fn outsiders_teach_nothing_and_close_nothing() {
    let life = Life::reviewed(BLOCKING).await;

    life.repo.thumbs_down(life.thread(), AUTHOR);
    life.repo.resolve_thread(life.thread(), AUTHOR);
    life.reply(AUTHOR, "/shadow dismiss never report divisions").await;
    life.repo.amend("topic");
    life.event("synchronize").await;

    assert_eq!((life.learned().await.lessons.len(), life.conclusion().as_str()), (0, "failure"));
}

#[tokio::test]
async fn maintainers_list_and_remove_lessons() {
    let life = Life::reviewed("").await;
    life.reply(MAINTAINER, &format!("/shadow dismiss {REASON}")).await;
    let id = life.learned().await.lessons[0].id.clone();

    life.command("learned").await;
    [&format!("`{id}`"), REASON, CART_PATH].iter().for_each(|part| assert_says(&life.last_said(), part));

    life.command(&format!("forget {id}")).await;
    assert_says(&life.last_said(), "Forgotten");
    life.command(&format!("forget {id}")).await;
    assert_says(&life.last_said(), "no such lesson");
    assert_lacks(&later_critic(&life, "shop/limits.py", "The limit is too low").await, REASON);
}

#[tokio::test]
async fn the_track_record_spans_pull_requests_and_counts_a_retry_once() {
    let life = Life::new("").await;
    life.github.fail(Fault::status(502).on("PATCH", "/check-runs").after_write());
    life.event("opened").await;
    life.fix().await;
    later_critic(&life, "shop/limits.py", "The limit is too low").await;
    let second = life.number + 1;
    let id = life.world.state(second).await.findings[0].id.clone();
    life.says(MAINTAINER, second, &format!("/shadow dismiss {id} intended")).await;

    life.command("learned").await;

    assert_says(&life.last_said(), "2 posted, 1 fixed, 1 dismissed, 0 withdrawn");
}
