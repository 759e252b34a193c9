//! Spending caps that hold.

use futures::future::join_all;
use serde_json::json;
use shadow_domain::{
    budget::Ledger,
    metrics::Metric,
    pause::{Pause, Paused},
    report::Outcome,
    stages::{ActInput, PreflightInput},
};
use shadow_fake_model::{Reply, Tokens};
use shadow_fake_slack::FakeSlack;

use super::*;

impl World {
    async fn ledger(&self) -> Ledger {
        self.store.read(&Ledger::key(self.store.clock.now())).await.unwrap().0
    }

    /// Reviews pull requests one after another until a cap stops one, and returns how many were reviewed.
    async fn reviews_until_capped(&self, author: impl Fn(usize) -> String) -> usize {
        for done in 0..20 {
            let number = self.pull_by(&author(done), &format!("topic-{}", self.model.calls() + self.github.writes()));
            self.pull_event(number, "opened").await;
            if !self.is_reviewed(number) {
                assert_says(&self.summary(number), "spending cap");
                return done;
            }
        }
        panic!("no cap was reached");
    }
}

#[tokio::test]
async fn a_run_settles_once_at_what_it_cost() {
    let world = World::new().await;
    let number = world.buggy_pull();
    world.pays();

    let (name, input) = world.receive(&world.repo.pull_event(number, "opened")).await.unwrap();
    world.execute(&name, &input).await.unwrap();
    world.execute(&name, &input).await.unwrap();
    world.ends().act.run(ActInput::Abandon { execution: name, request: input, error: "ABORTED".into() }).await.unwrap();

    let ledger = world.ledger().await;
    assert!((ledger.settled_usd() - REVIEW_USD).abs() < 1e-5, "{ledger:?}");
    assert_eq!(ledger.used_usd(), ledger.settled_usd());
}

#[tokio::test]
async fn an_unsettled_reservation_counts_as_spent() {
    let mut world = World::new().await;
    world.environment.set("SHADOW_CAP_PER_MONTH", "0.25");
    let request = json!({"repo": REPO, "number": world.buggy_pull()});
    world.ends().preflight.run(PreflightInput { execution: "lost".into(), request, round: 0 }).await.unwrap();

    let soon = world.pull_by(MAINTAINER, "soon");
    world.pull_event(soon, "opened").await;
    assert_says(&world.summary(soon), "other runs hold what is left");

    world.clock.skip(6 * 3600);
    world.rerun(soon).await;
    // Unless those hours crossed into a new month.
    assert!(
        world.model.calls() == 0
            || Ledger::key(world.store.clock.now()) != Ledger::key(world.store.clock.now() - 6 * 3600)
    );
}

#[tokio::test]
async fn runs_at_once_never_spend_past_the_cap_and_the_rest_are_told_once() {
    let mut world = World::new().await;
    world.environment.set("SHADOW_CAP_PER_DAY", &(4.0 * REVIEW_USD).to_string());
    world.pays();
    let numbers: Vec<u64> = (0..8).map(|index| world.pull_by(MAINTAINER, &format!("topic-{index}"))).collect();

    join_all(numbers.iter().map(|number| world.pull_event(*number, "opened"))).await;
    for number in &numbers {
        world.rerun(*number).await;
    }

    assert!(world.billed_usd() <= 4.0 * REVIEW_USD, "{}", world.billed_usd());
    let (reviewed, stopped): (Vec<u64>, Vec<u64>) = numbers.iter().partition(|number| world.is_reviewed(**number));
    assert!(reviewed.len() >= 3, "{reviewed:?}");
    for number in stopped {
        assert_says(&world.summary(number), "spending cap");
        assert_eq!(world.said(number).len(), 1);
    }
}

#[tokio::test]
async fn a_run_stops_at_its_own_cap_with_something_left_for_the_critic() {
    let world = World::new().await;
    world.configure("caps: {per_run: 0.4}");
    let number = world.buggy_pull();
    let tokens = Tokens { output: 2_000, ..Tokens::default() };
    world.agents(move |_| Reply::tool("list_files", json!({})).usage(tokens), |_| unreachable!());

    let finished = world.pull_event(number, "opened").await;

    assert_eq!(finished.plan.report.status, Outcome::Failed);
    assert_says(&world.summary(number), "the spending cap for one run was reached");
    assert!((0.2..=0.3).contains(&world.billed_usd()), "{}", world.billed_usd());
    let room: Vec<u64> = world
        .model
        .requests()
        .iter()
        .map(|asked| asked.body["inferenceConfig"]["maxTokens"].as_u64().unwrap())
        .collect();
    assert!(
        room.is_sorted_by(|earlier, later| earlier > later),
        "each reply may be only as long as the money lasts: {room:?}"
    );
}

#[tokio::test]
async fn a_repository_can_lower_a_cap_and_only_the_operator_can_raise_it() {
    let mut world = World::new().await;
    world.configure("caps: {per_run: 1, per_day: 50}");
    let number = world.buggy_pull();

    let dossier = world.rerun(number).await.dossier;
    assert_eq!((dossier.settings.caps.per_run, dossier.settings.caps.per_day), (1.0, 15.0));
    assert_says(&dossier.notices.join("\n"), "`caps.per_day` cannot be above the operator's cap");

    world
        .environment
        .set("SHADOW_REPOSITORIES", "{acme/*: {SHADOW_CAP_PER_DAY: 20}, Acme/Widgets: {SHADOW_CAP_PER_DAY: 30}}");
    assert_eq!(world.rerun(number).await.dossier.settings.caps.per_day, 30.0);

    world.environment.set("SHADOW_REPOSITORIES", "{acme/widgets: {SHADOW_CAP_PER_MONTH: 900}}");
    let error = world.run(json!({"repo": REPO, "number": number})).await.err().unwrap();
    assert_says(&error.message, "cannot set SHADOW_CAP_PER_MONTH");
}

#[tokio::test]
async fn one_outsider_gets_a_fifth_and_all_outsiders_four_fifths() {
    let mut world = World::new().await;
    world.environment.set("SHADOW_CAP_PER_MONTH", "1.3");
    world.pays();

    assert_eq!(world.reviews_until_capped(|_| "eager".into()).await, 2);
    assert_eq!(world.reviews_until_capped(|index| format!("visitor-{index}")).await, 7);
    assert_eq!(world.reviews_until_capped(|_| MAINTAINER.into()).await, 2);
}

#[tokio::test]
async fn outsiders_issues_get_three_tenths() {
    let mut world = World::new().await;
    world.environment.set("SHADOW_CAP_PER_DAY", "1");
    let answer = json!({"action": "escalate", "text": "", "evidence": []});
    world.model.script(move |_| {
        Reply::tool("submit_answer", answer.clone()).usage(Tokens { output: 9_000, ..Tokens::default() })
    });

    let mut last = 0;
    for index in 0..5 {
        last = world.repo.open_issue(&format!("visitor-{index}"), "It is slow", "Why?");
        world.deliver(world.repo.issue_event(last, "opened")).await;
    }

    assert_eq!(world.model.calls(), 3);
    assert_says(&world.said(last)[0], "a daily spending cap was reached");
}

#[tokio::test]
async fn the_operator_hears_once_at_eighty_percent() {
    let (mut world, slack) = (World::new().await, FakeSlack::start().await);
    world.environment.set("SLACK_WEBHOOK_URL", slack.url());
    world.environment.set("SHADOW_CAP_PER_MONTH", "1.22");
    world.pays();

    assert_eq!(world.reviews_until_capped(|_| MAINTAINER.into()).await, 10);

    let warnings: Vec<String> = slack.messages().into_iter().filter(|line| line.contains("has spent")).collect();
    assert_eq!(warnings, ["Shadow has spent $0.99 of this month's cap of $1.22."]);
    assert!(world.metrics.total(Metric::MonthSpendPercent) > 80.0);
}

#[tokio::test]
async fn a_pause_stops_everything_but_the_check_until_it_is_lifted() {
    let world = World::new().await;
    let number = world.buggy_pull();
    Pause::set(&world.store, Paused::ByOperator).await.unwrap();

    world.pull_event(number, "opened").await;
    world.says(MAINTAINER, number, "/shadow help").await;
    assert_eq!((world.model.calls(), world.said(number).len()), (0, 0));
    assert_eq!(world.repo.check_runs("topic")[0].title, "Not reviewed: the operator has paused Shadow");

    Pause::lift(&world.store).await.unwrap();
    world.rerun(number).await;
    assert!(world.is_reviewed(number));
}

#[tokio::test]
async fn a_call_waits_for_money_that_a_slow_call_holds_as_long_as_its_stage_may_run() {
    let mut world = World::new().await;
    world.environment.set("BOT_PIPELINE_WALL_CLOCK_S", "5000");
    world.configure("caps: {per_run: 0.25}");
    let number = world.buggy_pull();
    let claims = [cart_bug(), claim(CART_PATH, 6, "if not items:", "Emptiness goes unnoticed")];
    // A thousand seconds on the story's clock, during which the first Critic holds nearly all of the run's money.
    world.agents(move |_| findings(&claims), |_| rules(verdict("upheld", 9)).after(std::time::Duration::from_secs(2)));

    let report = world.rerun(number).await.plan.report;

    assert_eq!((report.status, report.findings.len()), (Outcome::Complete, 2));
    assert!(world.clock.slept.lock().unwrap().len() > 1, "the second Critic had to wait");
}
