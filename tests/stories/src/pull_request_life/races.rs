//! The pull request moves while Shadow works.

use std::time::Duration;

use shadow_domain::stages::InvestigatorInput;

use super::*;

impl Life {
    fn pushed(&self, path: &str, text: &str) -> Delivery {
        self.repo.write("topic", [(path, text)]);
        self.repo.pull_event(self.number, "synchronize")
    }

    async fn opening(&self) -> Started {
        self.start(self.repo.pull_event(self.number, "opened")).await
    }

    #[track_caller]
    fn assert_reviewed_once_at_the_head(&self) {
        let commits: Vec<String> = self.repo.reviews(self.number).into_iter().map(|review| review.commit).collect();
        assert_eq!((commits, self.check().title.as_str()), (vec![self.head()], "1 open finding"));
        assert_says(&self.summary(), &format!("at {}", &self.head()[..7]));
        self.assert_checks_concluded();
    }
}

#[tokio::test]
async fn quick_pushes_are_reviewed_once_after_they_settle() {
    let life = Life::new("").await;
    let mut waiting = Vec::new();
    for rate in 1..=3 {
        let (execution, request) =
            life.receive(&life.pushed("shop/tax.py", &format!("RATE = {rate}\n"))).await.unwrap();
        let input = PreflightInput { execution, request, round: 0 };
        assert_eq!(life.ends().preflight.run(input.clone()).await.unwrap().wait_seconds, 30);
        waiting.push(input);
    }

    for input in waiting {
        life.execute(&input.execution, &input.request).await.unwrap();
    }

    assert_eq!(life.asked("submit_findings").len(), 1);
    assert!(life.clock.slept.lock().unwrap().contains(&Duration::from_secs(30)));
    life.assert_reviewed_once_at_the_head();
}

#[tokio::test]
async fn events_out_of_order_leave_the_newest_head_reviewed() {
    let life = Life::new("").await;
    let opened = life.repo.pull_event(life.number, "opened");
    let [older, newer] = ["RATE = 1\n", "RATE = 2\n"].map(|text| life.pushed("shop/tax.py", text));

    for delivery in [older, newer, opened] {
        life.deliver(delivery).await;
    }

    assert_eq!(life.asked("submit_findings").len(), 1);
    life.assert_reviewed_once_at_the_head();
}

#[tokio::test]
async fn a_run_on_a_stale_head_stops_before_it_spends_more() {
    let life = Life::new("").await;
    let stale = life.opening().await;
    let hunt = InvestigatorInput { dossier: stale.dossier.clone(), shard: 0 };
    shadow_investigator::run(&life.pipeline().workbench, hunt, None).await.unwrap();
    let newer = life.start(life.pushed("shop/tax.py", "RATE = 20\n")).await;

    life.finish(&stale).await;
    assert_eq!((life.model.calls(), life.said().len(), life.inline().len()), (1, 0, 0), "no Critic ran");

    life.finish(&newer).await;
    life.assert_reviewed_once_at_the_head();
}

#[tokio::test]
async fn a_command_follows_a_head_that_moves() {
    let life = Life::new("review:\n  only:\n    labels: [risky]\n").await;
    let asked = life.start(life.repo.comment_event(life.repo.comment(life.number, MAINTAINER, "/shadow review"))).await;

    life.push("shop/tax.py", "RATE = 20\n").await;
    life.finish(&asked).await;

    life.assert_reviewed_once_at_the_head();
}

#[tokio::test]
async fn update_branch_during_a_run_is_reviewed_and_after_it_is_free() {
    let life = Life::new("").await;
    let update = async |path: &str| {
        life.repo.write("main", [(path, "UPSTREAM = 1\n")]);
        life.repo.update_branch("topic", "main");
        life.start(life.repo.pull_event(life.number, "synchronize")).await
    };
    let first = life.opening().await;

    let second = update("one.py").await;
    life.finish(&first).await;
    life.finish(&second).await;
    life.assert_reviewed_once_at_the_head();

    let before = (life.model.calls(), life.posted());
    life.finish(&update("two.py").await).await;
    assert_eq!((life.model.calls(), life.posted()), before);
    assert_eq!(life.check().title, "1 open finding");
}

#[tokio::test]
async fn a_merge_during_the_run_stops_it_and_concludes_the_check() {
    let life = Life::new("").await;
    let started = life.opening().await;

    life.repo.merge(life.number);
    life.event("closed").await;
    life.finish(&started).await;

    assert_eq!((life.model.calls(), life.said().len(), life.inline().len()), (0, 0, 0));
    assert_eq!(life.check().title, "Not reviewed: the pull request was closed");
}

#[tokio::test]
async fn a_head_whose_review_was_broken_off_does_not_pass_a_blocking_check() {
    let life = Life::new(BLOCKING).await;
    let (started, unreviewed) = (life.opening().await, life.head());
    life.repo.write("topic", [("shop/tax.py", "RATE = 20\n")]);
    life.finish(&started).await;

    life.repo.set_branch("topic", &unreviewed);

    assert_eq!(life.conclusion(), "failure");
}

#[tokio::test]
async fn a_run_that_was_stopped_for_a_head_that_came_back_starts_again() {
    let life = Life::new("").await;
    let (started, head) = (life.opening().await, life.head());
    life.start(life.pushed("shop/tax.py", "RATE = 20\n")).await;
    life.repo.set_branch("topic", &head);

    life.finish(&started).await;

    assert_eq!((life.inline().len(), life.check().title.as_str()), (1, "1 open finding"));
}

#[tokio::test]
async fn two_executions_of_one_command_conclude_both_checks() {
    let life = Life::new("").await;
    let first = life.start(life.repo.comment_event(life.repo.comment(life.number, MAINTAINER, "/shadow review"))).await;
    let twin = life.start_as("console".into(), first.input.clone()).await.unwrap();

    life.finish(&first).await;
    life.finish(&twin).await;

    life.assert_reviewed_once_at_the_head();
}

#[tokio::test]
async fn the_execution_that_ends_last_decides_what_github_shows() {
    let life = Life::new(BLOCKING).await;
    life.finds([]);
    let slow = life.opening().await;
    let twin = life.start_as("console".into(), slow.input.clone()).await.unwrap();
    life.abort(&twin.name, &twin.input).await.unwrap();

    life.finish(&slow).await;

    assert_eq!((life.conclusion().as_str(), life.check().title.as_str()), ("neutral", "no findings"));
}

#[tokio::test]
async fn a_finding_that_lands_after_the_next_run_has_read_the_memory_is_still_checked() {
    let life = Life::new("").await;
    let buggy = life.head();
    let fixing = life.start(life.pushed(CART_PATH, &BUGGY_CART.replace("(len(items) - 1)", "float(len(items))"))).await;
    let fix = life.head();
    life.repo.set_branch("topic", &buggy);
    life.event("synchronize").await;
    life.repo.set_branch("topic", &fix);
    life.start(life.repo.pull_event(life.number, "synchronize")).await;
    life.overturns();

    life.finish(&fixing).await;

    assert_says(&life.summary(), &format!("fixed in {}", &fix[..7]));
}
