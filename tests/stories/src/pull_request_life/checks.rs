//! The check run: always concluded, neutral unless the repository asked for blocking.

use shadow_domain::short_sha;
use shadow_fake_github::Fault;
use shadow_fake_model::Reply;

use super::*;

#[tokio::test]
async fn the_check_is_in_progress_before_any_model_call_and_ends_neutral_with_annotations() {
    let life = Life::new("").await;

    let started = life.start(life.repo.pull_event(life.number, "opened")).await;
    assert_eq!((life.check().status.as_str(), life.model.calls()), ("in_progress", 0));
    life.finish(&started).await;

    let [check] = &life.repo.all_check_runs()[..] else { panic!("expected one check") };
    assert_eq!((check.name.as_str(), check.conclusion.as_deref()), ("Shadow", Some("neutral")));
    let [note] = &check.annotations[..] else { panic!("expected one annotation") };
    assert_eq!((note.path.as_str(), note.start_line, note.level.as_str()), (CART_PATH, 8, "warning"));
}

#[tokio::test]
async fn an_aborted_execution_concludes_its_check_and_blocks_only_where_asked() {
    for (settings, conclusion) in [("", "neutral"), (BLOCKING, "failure")] {
        let life = Life::new(settings).await;
        let started = life.start(life.repo.pull_event(life.number, "opened")).await;

        life.abort(&started.name, &started.input).await.unwrap();
        life.abort(&started.name, &started.input).await.unwrap();

        assert_eq!((life.repo.all_check_runs().len(), life.conclusion().as_str()), (1, conclusion));
        assert_says(&life.summary(), "was aborted");
    }
}

#[tokio::test]
async fn an_execution_aborted_while_pushes_settle_leaves_a_concluded_check() {
    let life = Life::new("").await;
    let (name, input) = life.receive(&life.repo.pull_event(life.number, "synchronize")).await.unwrap();

    life.abort(&name, &input).await.unwrap();

    assert_eq!((life.conclusion().as_str(), life.check().title.as_str()), ("neutral", "the review failed"));
}

#[tokio::test]
async fn aborting_the_execution_of_an_older_head_spoils_no_review() {
    let life = Life::new(BLOCKING).await;
    let (name, input) = life.receive(&life.repo.pull_event(life.number, "opened")).await.unwrap();
    life.fix().await;
    let before = (life.posted(), life.check());

    life.abort(&name, &input).await.unwrap();

    assert_eq!((life.posted(), life.check()), before);
}

#[tokio::test]
async fn the_check_is_concluded_even_where_github_refuses_comments() {
    let life = Life::new("").await;
    life.github.fail(Fault::status(403).on("POST", "/comments").message("The issue is locked").always());
    let (name, input) = life.receive(&life.repo.pull_event(life.number, "opened")).await.unwrap();

    assert!(life.execute(&name, &input).await.is_err());

    assert_eq!((life.conclusion().as_str(), life.check().title.as_str()), ("neutral", "the review failed"));
}

#[tokio::test]
async fn a_merge_queue_gets_its_check_at_once() {
    let life = Life::reviewed(BLOCKING).await;
    let (before, queued) = ((life.model.calls(), life.posted()), life.repo.merge_group_event(life.number));
    let head = queued.payload()["merge_group"]["head_sha"].as_str().unwrap().to_string();

    life.deliver(queued).await;

    let [check] = &life.repo.check_runs(&head)[..] else { panic!("expected one check") };
    assert_eq!((check.name.as_str(), check.conclusion.as_deref()), ("Shadow", Some("neutral")));
    assert_eq!((life.model.calls(), life.posted()), before);
}

#[tokio::test]
async fn an_aborted_merge_queue_run_still_concludes_the_check() {
    let life = Life::new(BLOCKING).await;
    let (name, input) = life.receive(&life.repo.merge_group_event(life.number)).await.unwrap();

    life.abort(&name, &input).await.unwrap();

    assert_eq!(life.repo.all_check_runs()[0].conclusion.as_deref(), Some("neutral"));
}

#[tokio::test]
async fn the_check_fails_at_the_blocking_severity_and_passes_after_the_fix() {
    assert_eq!(Life::reviewed("review:\n  block_on: high\n").await.conclusion(), "neutral");

    let life = Life::reviewed(BLOCKING).await;
    assert_eq!(life.conclusion(), "failure");
    life.repo.amend("topic");
    life.event("synchronize").await;
    assert_eq!(life.conclusion(), "failure");
    life.fix().await;
    assert_eq!(life.conclusion(), "neutral");
}

#[tokio::test]
async fn a_failed_review_blocks_only_where_asked_and_re_run_mends_it() {
    for (settings, conclusion) in [("", "neutral"), (BLOCKING, "failure")] {
        let life = Life::new(settings).await;
        life.agents(|_| Reply::refusal(), |_| Reply::refusal());
        life.event("opened").await;
        assert_eq!((life.conclusion().as_str(), life.check().title.as_str()), (conclusion, "the review failed"));

        life.finds([]);
        life.deliver(life.repo.rerun_event(life.check().id)).await;

        assert_eq!((life.conclusion().as_str(), life.check().title.as_str()), ("neutral", "no findings"));
        assert_lacks(&life.summary(), "failed");
    }
}

#[tokio::test]
async fn re_run_all_checks_concludes_a_new_check_and_repeats_nothing() {
    let life = Life::reviewed("").await;
    let (before, first) = ((life.model.calls(), life.posted()), life.check().id);

    life.deliver(life.repo.rerun_all_event(first)).await.expect("the button starts an execution");

    assert_eq!((life.model.calls(), life.posted()), before);
    assert_ne!(life.check().id, first);
    assert_eq!((life.conclusion().as_str(), life.check().title.as_str()), ("neutral", "1 open finding"));
}

#[tokio::test]
async fn re_run_works_on_a_fork_and_repeats_nothing() {
    let world = World::new().await;
    world.repo.write("topic", [(CART_PATH, BUGGY_CART)]);
    world.finds([cart_bug()]);
    let life = Life { number: world.repo.pull("topic").fork("outsider").open(), world };
    life.event("opened").await;
    let (before, first) = ((life.model.calls(), life.posted()), life.check().id);

    life.deliver(life.repo.rerun_event(first)).await.expect("the button starts an execution");

    assert_eq!((life.model.calls(), life.posted()), before);
    assert_ne!(life.check().id, first);
    assert_eq!(life.check().title, "1 open finding");
}

#[tokio::test]
async fn a_dismissal_recomputes_the_check() {
    let life = Life::reviewed(BLOCKING).await;

    life.reply(MAINTAINER, "/shadow dismiss carts always hold two items").await;

    assert_eq!((life.conclusion().as_str(), life.check().annotations.len()), ("neutral", 0));
}

#[tokio::test]
async fn an_open_finding_blocks_a_head_that_is_skipped() {
    let life = Life::reviewed("review:\n  block_on: medium\n  once: true\n").await;
    let reviewed = life.head();

    life.push("shop/tax.py", "RATE = 20\n").await;
    assert_eq!(life.conclusion(), "failure");
    assert_says(&life.check().summary, "The average divides by one too few");

    life.reply(MAINTAINER, "/shadow dismiss intended").await;
    assert_eq!(life.conclusion(), "neutral");
    assert_says(&life.check().title, &format!("Not reviewed since {}", short_sha(&reviewed)));
}

#[tokio::test]
async fn a_plain_token_sets_a_commit_status() {
    for (settings, last) in [("", "success"), (BLOCKING, "failure")] {
        let life = Life::new(settings).await;
        life.secrets.set("github", &life.github.token_secret_json());

        life.event("opened").await;

        let statuses = life.repo.statuses(&life.head());
        let states: Vec<_> = statuses.iter().map(|status| (status.context.as_str(), status.state.as_str())).collect();
        assert_eq!(states, [("Shadow", "pending"), ("Shadow", last)]);
        assert_eq!(life.repo.all_check_runs(), []);
    }
}

#[tokio::test]
async fn without_the_permission_for_checks_the_review_still_posts() {
    let life = Life::new("").await;
    life.github.revoke("checks");

    life.event("opened").await;

    assert_eq!((life.inline().len(), life.said().len(), life.repo.all_check_runs().len()), (1, 1, 0));
}
