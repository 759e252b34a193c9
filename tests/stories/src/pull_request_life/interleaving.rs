//! Pushes, force-pushes, redeliveries, re-runs, overlapping executions and failures, in seeded random orders.
//!
//! `SHADOW_TEST_CASES` tries more of them.

use std::{
    collections::BTreeSet,
    sync::{
        Arc,
        atomic::{AtomicBool, AtomicUsize, Ordering},
    },
};

use proptest::{
    collection::vec,
    prelude::*,
    sample::Index,
    test_runner::{Config, RngSeed},
};
use regex::Regex;
use shadow_domain::report::Outcome;
use shadow_fake_github::Fault;
use shadow_fake_model::Reply;

use super::*;

/// Each file has its own defect, in words that no other shares.
const DEFECTS: [&str; 3] = ["Prices overflow", "Stock goes negative", "Labels lose their accents"];
/// How often each request may fail. Past four, the execution fails; a check's requests are spared that.
const WRITES: [(&str, &str, usize); 5] = [
    ("POST", "/reviews", 5),
    ("POST", "/comments", 5),
    ("PATCH", "/comments", 5),
    ("POST", "/check-runs", 2),
    ("PATCH", "/check-runs", 2),
];

#[derive(Debug, Clone)]
enum Event {
    Push { file: usize, broken: bool, shift: usize },
    Amend,
    Rebase,
    ForcePushBack(Index),
    Redeliver(Index),
    ConsoleRerun(Index),
    RerunButton,
    Command { full: bool },
    Start(Index),
    Finish(Index),
    FinishAllAtOnce,
    Abort(Index),
    GitHubFails { write: usize, times: usize, after_write: bool },
    ModelFailsOnce,
}

fn event() -> impl Strategy<Value = Event> {
    let index = any::<Index>;
    prop_oneof![
        5 => (0..DEFECTS.len(), prop::bool::weighted(0.7), 0..3usize).prop_map(|(file, broken, shift)| Event::Push { file, broken, shift }),
        1 => Just(Event::Amend),
        1 => Just(Event::Rebase),
        2 => index().prop_map(Event::ForcePushBack),
        1 => index().prop_map(Event::Redeliver),
        2 => index().prop_map(Event::ConsoleRerun),
        1 => Just(Event::RerunButton),
        1 => any::<bool>().prop_map(|full| Event::Command { full }),
        5 => index().prop_map(Event::Start),
        4 => index().prop_map(Event::Finish),
        2 => Just(Event::FinishAllAtOnce),
        1 => index().prop_map(Event::Abort),
        2 => (0..WRITES.len(), 1..6usize, any::<bool>()).prop_map(|(write, times, after_write)| Event::GitHubFails { write, times, after_write }),
        1 => Just(Event::ModelFailsOnce),
    ]
}

fn path(file: usize) -> String {
    format!("shop/part{file}.py")
}

fn source(file: usize, broken: bool, shift: usize) -> String {
    let call = if broken { "broken" } else { "sound" };
    format!("{}def part(value):\n    return value.{call}_{file}()\n", "import math\n".repeat(shift))
}

/// Finds the broken lines that it is shown, in new words each time, and upholds a claim while its line stands.
fn script(world: &World, fails: Arc<AtomicBool>) {
    let added = Regex::new(r"(?m)^\+\s*(\d+)\|\s*(return value\.broken_(\d)\(\))").unwrap();
    let (stands, wordings) = (added.clone(), AtomicUsize::new(0));
    let investigator = move |asked: &Asked| {
        if fails.swap(false, Ordering::Relaxed) {
            return Reply::http_error(403);
        }
        let claims = added.captures_iter(&asked.opening).map(|row| {
            let file: usize = row[3].parse().unwrap();
            let title = format!("{} v{}", DEFECTS[file], wordings.fetch_add(1, Ordering::Relaxed));
            claim(&path(file), row[1].parse().unwrap(), &row[2], &title)
        });
        findings(&claims.collect::<Vec<_>>())
    };
    let critic =
        move |asked: &Asked| rules(verdict(if stands.is_match(&asked.opening) { "upheld" } else { "overturned" }, 9));
    world.agents(investigator, critic);
}

struct Simulation {
    life: Life,
    heads: Vec<String>,
    deliveries: Vec<Delivery>,
    inputs: Vec<Value>,
    /// The names and inputs of the executions that have not ended.
    running: Vec<(String, Value)>,
    model_fails: Arc<AtomicBool>,
    /// Whether an execution or a model call has failed for good.
    spoiled: bool,
}

impl Simulation {
    async fn new() -> Self {
        let world = World::new().await;
        world.configure("bot:\n  max_runs_per_hour: 0\nreview:\n  settle_seconds: 1\n");
        let head = world.repo.write("topic", [(path(0), source(0, true, 0))]);
        let model_fails = Arc::new(AtomicBool::new(false));
        script(&world, model_fails.clone());
        let life = Life { number: world.repo.open_pull("topic"), world };
        let opened = life.repo.pull_event(life.number, "opened");
        let mut simulation = Self {
            life,
            heads: vec![head],
            deliveries: vec![],
            inputs: vec![],
            running: vec![],
            model_fails,
            spoiled: false,
        };
        simulation.receive(opened).await;
        simulation
    }

    async fn receive(&mut self, delivery: Delivery) {
        if let Some((name, input)) = self.life.receive(&delivery).await {
            self.inputs.push(input.clone());
            self.running.push((name, input));
        }
        self.deliveries.push(delivery);
    }

    async fn pushed(&mut self, head: String) {
        self.heads.push(head);
        self.receive(self.life.repo.pull_event(self.life.number, "synchronize")).await;
    }

    async fn finish(&mut self, executions: Vec<(String, Value)>) {
        let ends =
            futures::future::join_all(executions.iter().map(|(name, input)| self.life.execute(name, input))).await;
        self.spoiled |= ends.iter().any(Result::is_err);
    }

    async fn happen(&mut self, step: usize, event: Event) {
        let (repo, number) = (self.life.repo.clone(), self.life.number);
        match event {
            Event::Push { file, broken, shift } => {
                let files = [(path(file), source(file, broken, shift)), ("STEP".into(), format!("{step}\n"))];
                self.pushed(repo.write("topic", files)).await
            }
            Event::Amend => self.pushed(repo.amend("topic")).await,
            Event::Rebase => {
                repo.write("main", [("UPSTREAM", format!("{step}\n"))]);
                self.pushed(repo.rebase("topic", "main")).await
            }
            Event::ForcePushBack(index) => self.pushed(repo.set_branch("topic", index.get(&self.heads).as_str())).await,
            Event::Redeliver(index) => self.receive(index.get(&self.deliveries).clone()).await,
            Event::ConsoleRerun(index) => {
                self.running.push((format!("console-{step}"), index.get(&self.inputs).clone()))
            }
            Event::RerunButton => {
                if let Some(check) = repo.all_check_runs().pop() {
                    self.receive(repo.rerun_event(check.id)).await
                }
            }
            Event::Command { full } => {
                let comment =
                    repo.comment(number, MAINTAINER, if full { "/shadow full review" } else { "/shadow review" });
                self.receive(repo.comment_event(comment)).await
            }
            Event::Start(_) | Event::Finish(_) | Event::Abort(_) if self.running.is_empty() => {}
            Event::Start(index) => {
                let (name, input) = index.get(&self.running).clone();
                // A step that fails here is tried again when the execution goes on.
                let _ = self.life.start_as(name, input).await;
            }
            Event::Finish(index) => {
                let execution = self.running.remove(index.index(self.running.len()));
                self.finish(vec![execution]).await
            }
            Event::FinishAllAtOnce => {
                let executions = std::mem::take(&mut self.running);
                self.finish(executions).await
            }
            Event::Abort(index) => {
                let (name, input) = self.running.remove(index.index(self.running.len()));
                self.life.github.heal();
                self.life.abort(&name, &input).await.unwrap();
                self.spoiled = true;
            }
            Event::GitHubFails { write, times, after_write } => {
                let (method, route, most) = WRITES[write];
                let fault = Fault::status(502).on(method, route).times(times.min(most));
                self.life.github.heal();
                self.life.github.fail(if after_write { fault.after_write() } else { fault });
            }
            Event::ModelFailsOnce => {
                self.model_fails.store(true, Ordering::Relaxed);
                self.spoiled = true;
            }
        }
    }

    fn assert_nothing_was_posted_twice(&self) {
        let life = &self.life;
        let markers = life.said().into_iter().map(|body| body.lines().next().unwrap().to_string());
        let mut posted: Vec<String> = markers.chain(life.inline().into_iter().map(|comment| comment.path)).collect();
        posted.sort();
        assert!(posted.windows(2).all(|pair| pair[0] != pair[1]), "{posted:#?}");
        assert!(life.repo.reviews(life.number).len() <= life.inline().len());
    }

    async fn head_is_reviewed(&self) -> bool {
        let state = self.life.state().await;
        state.trouble.is_none()
            && state.review.is_some_and(|review| review.head == self.life.head() && review.outcome == Outcome::Complete)
    }
}

async fn simulate(events: Vec<Event>) {
    let mut simulation = Simulation::new().await;
    for (step, event) in events.into_iter().chain([Event::FinishAllAtOnce]).enumerate() {
        simulation.happen(step, event).await;
        simulation.assert_nothing_was_posted_twice();
    }
    simulation.life.assert_checks_concluded();

    if !simulation.head_is_reviewed().await {
        assert!(simulation.spoiled, "nothing failed, and the head is not reviewed");
        assert_says(&simulation.life.check().title, "the review ");
        simulation.life.github.heal();
        simulation.model_fails.store(false, Ordering::Relaxed);
        simulation.life.deliver(simulation.life.repo.rerun_event(simulation.life.check().id)).await;
        assert!(simulation.head_is_reviewed().await, "Re-run did not mend the failure");
        simulation.assert_nothing_was_posted_twice();
    }
    let life = &simulation.life;
    let files = life.repo.git(&["ls-tree", "-r", "--name-only", "topic"]);
    let is_broken = |path: &&str| life.repo.git(&["show", &format!("topic:{path}")]).contains("broken");
    let broken: BTreeSet<&str> = files.lines().filter(is_broken).collect();
    let state = life.state().await;
    assert_eq!(state.open().map(|tracked| tracked.finding.path.as_str()).collect::<BTreeSet<_>>(), broken);
    assert_eq!(life.check().annotations.len(), broken.len(), "{:#?}", life.check());
    assert_eq!(life.summary().matches("| open |").count(), broken.len(), "{}", life.summary());
    life.assert_checks_concluded();
}

proptest! {
    #![proptest_config(Config {
        cases: std::env::var("SHADOW_TEST_CASES").map_or(12, |cases| cases.parse().unwrap()),
        rng_seed: RngSeed::Fixed(4),
        max_shrink_iters: 60,
        failure_persistence: None,
        ..Config::default()
    })]

    #[test]
    fn nothing_is_posted_twice_every_check_ends_and_the_newest_head_is_reviewed(events in vec(event(), 0..24)) {
        tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap().block_on(simulate(events));
    }
}
