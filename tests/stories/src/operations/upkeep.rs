//! No lost work.

use serde_json::{Value, json};
use shadow_domain::{
    backlog::{Backlog, MAX_ATTEMPTS},
    metrics::Metric,
    pause::{Pause, Paused},
};
use shadow_fake_github::Fault;
use shadow_fake_model::Reply;
use shadow_fake_slack::FakeSlack;
use shadow_upkeep::Done;

use super::*;

const DAY: i64 = 86_400;

impl World {
    async fn with_upkeep() -> Self {
        let mut world = Self::new().await;
        world.environment.set("SHADOW_UPKEEP", "on");
        world
    }

    fn goes_down(&self) {
        self.model.script(|_| Reply::http_error(503).retry_after(0));
    }

    /// Invokes upkeep, and runs what it starts.
    async fn upkeep(&self, input: Value) -> Done {
        let done = self.upkeeper().run(serde_json::from_value(input).unwrap()).await.unwrap();
        for (name, input) in self.executions.take_all() {
            let _ = self.execute(&name, &input).await;
        }
        done
    }

    async fn upkeep_after(&self, seconds: i64) -> usize {
        self.clock.skip(seconds);
        self.upkeep(json!({})).await.started
    }
}

#[tokio::test]
async fn an_outage_alerts_the_operator_once_and_its_runs_are_made_up_at_the_newest_head() {
    let (mut world, slack) = (World::with_upkeep().await, FakeSlack::start().await);
    world.environment.set("SLACK_WEBHOOK_URL", slack.url());
    world.configure("bot: {notify_users: [oncall]}");
    let (first, second) = (world.pull_by("one", "first"), world.pull_by("two", "second"));
    let issue = world.repo.open_issue("three", "It is slow", "Why?");
    world.goes_down();

    world.pull_event(first, "opened").await;
    world.pull_event(second, "opened").await;
    world.deliver(world.repo.issue_event(issue, "opened")).await;

    assert_says(&world.summary(first), "the model was unavailable");
    assert_says(&world.summary(first), "tried again automatically");
    assert!(!world.summary(first).contains("@oncall") && world.said(issue).is_empty());
    assert_eq!((slack.messages().len(), world.metrics.total(Metric::Outages)), (1, 3.0));
    assert_eq!(world.upkeep_after(60).await, 0);

    let head = world.repo.write("second", [("notes.py", "done = True\n")]);
    let answer = json!({"action": "escalate", "text": "", "evidence": []});
    let investigator = move |asked: &shadow_fake_model::Asked| {
        if asked.offers("submit_answer") {
            Reply::tool("submit_answer", answer.clone())
        } else {
            findings(&[cart_bug()])
        }
    };
    world.agents(investigator, |_| rules(verdict("upheld", 9)));
    assert_eq!(world.upkeep_after(1800).await, 3);

    assert!(world.is_reviewed(first) && world.is_reviewed(second));
    assert_eq!(world.state(second).await.review.unwrap().head, head);
    assert_eq!(world.said(issue).len(), 1);
    assert_eq!(world.upkeep_after(DAY).await, 0);
}

#[tokio::test]
async fn a_run_that_github_let_down_is_made_up() {
    let world = World::with_upkeep().await;
    let number = world.buggy_pull();
    let (name, input) = world.receive(&world.repo.pull_event(number, "opened")).await.unwrap();
    world.github.fail(Fault::status(503).always());

    assert!(world.execute(&name, &input).await.is_err());
    world.github.heal();

    assert_eq!(world.upkeep_after(1800).await, 1);
    assert!(world.is_reviewed(number));
}

#[tokio::test]
async fn a_failure_that_is_not_queued_again_is_reported_as_final() {
    let mut world = World::with_upkeep().await;
    world.environment.set("SHADOW_DEFAULTS", "bot: {dry_run: true}");
    world.configure("bot: {dry_run: false, notify_users: [oncall]}");
    let number = world.buggy_pull();
    let (name, input) = world.receive(&world.repo.pull_event(number, "opened")).await.unwrap();
    world.github.fail(Fault::status(503).on("GET", "/compare/").always());

    assert!(world.execute(&name, &input).await.is_err());
    world.github.heal();

    assert_eq!(world.upkeep_after(1800).await, 0);
    assert_lacks(&world.summary(number), "tried again automatically");
    assert_says(&world.summary(number), "@oncall");
}

#[tokio::test]
async fn attempts_are_bounded_and_the_last_calls_for_people() {
    let world = World::with_upkeep().await;
    world.configure("bot: {notify_users: [oncall]}");
    let number = world.buggy_pull();
    world.goes_down();
    world.pull_event(number, "opened").await;

    let mut attempts = 0;
    for _ in 0..MAX_ATTEMPTS + 2 {
        attempts += world.upkeep_after(DAY).await;
    }

    assert_eq!(attempts, MAX_ATTEMPTS as usize);
    assert_says(&world.summary(number), "@oncall");
    assert!(Backlog::due(&world.store).await.unwrap().is_empty());
}

#[tokio::test]
async fn what_a_cap_or_the_hourly_limit_stopped_runs_when_that_lifts_unless_it_was_closed() {
    let mut world = World::with_upkeep().await;
    world.environment.set("SHADOW_CAP_PER_DAY", "0.2");
    world.pays();
    let numbers = ["paid", "capped", "closed"].map(|branch| world.pull_by(MAINTAINER, branch));
    for number in numbers {
        world.pull_event(number, "opened").await;
    }
    world.repo.close(numbers[2]);
    assert_says(&world.summary(numbers[1]), "a daily spending cap was reached");

    assert_eq!(world.upkeep_after(DAY).await, 2);
    assert!(world.is_reviewed(numbers[1]) && !world.is_reviewed(numbers[2]));

    world.environment.set("BOT_MAX_RUNS_PER_HOUR", "1");
    world.says(MAINTAINER, numbers[1], "/shadow review").await;
    assert_says(&world.summary(numbers[1]), "rate_limited");
    assert_eq!(world.upkeep_after(3601).await, 1);
    assert!(world.is_reviewed(numbers[1]));
}

#[tokio::test]
async fn failed_deliveries_are_asked_for_again() {
    let world = World::with_upkeep().await;
    world.github.record_delivery("lost", 503, world.store.clock.now() - 600);

    assert_eq!(world.upkeep(json!({})).await, Done { redelivered: 1, started: 0 });
    assert_eq!(world.github.app().redelivered, ["lost"]);
}

#[tokio::test]
async fn a_spent_budget_pauses_until_next_month_and_a_test_message_does_not() {
    let world = World::with_upkeep().await;
    let number = world.buggy_pull();

    world.upkeep(json!({"Records": [{"Sns": {"Subject": "SNS Topic Verified!"}}]})).await;
    assert_eq!(Pause::current(&world.store).await, Ok(None));

    world.upkeep(serde_json::from_str(include_str!("../../../../events/upkeep-budget.json")).unwrap()).await;
    assert_eq!(Pause::current(&world.store).await, Ok(Some(Paused::ByBudget)));
    world.pull_event(number, "opened").await;
    assert_says(&world.summary(number), "a monthly spending cap was reached");
    assert_eq!(world.model.calls(), 0);

    assert_eq!(world.upkeep_after(32 * DAY).await, 1);
    assert!(world.is_reviewed(number));
}
