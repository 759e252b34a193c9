//! A pull request after its first push: memory, conversation and checks.

mod branches;
mod checks;
mod choosing;
mod commands;
mod interleaving;
mod learning;
mod memory;
mod races;
mod replies;
mod summary;
mod without_a_stack;

use std::ops::{Deref, DerefMut};

use serde_json::{Value, json};
use shadow::pipeline::Finished;
use shadow_domain::{
    stages::{ActInput, DossierRef, PreflightInput},
    state::RepoMemory,
};
use shadow_fake_github::{BOT, CheckRun, Delivery, ReviewComment};
use shadow_fake_model::Asked;

use crate::rig::*;

const AUTHOR: &str = "author";
const BUGGY_LINE: &str = "return total(items) / (len(items) - 1)";
const BLOCKING: &str = "review:\n  block_on: medium\n";

/// One pull request from the branch `topic`.
struct Life {
    world: World,
    number: u64,
}

/// An execution that has opened its check, and waits for the story to let it go on.
struct Started {
    name: String,
    input: Value,
    dossier: DossierRef,
}

impl Deref for Life {
    type Target = World;

    fn deref(&self) -> &World {
        &self.world
    }
}

impl DerefMut for Life {
    fn deref_mut(&mut self) -> &mut World {
        &mut self.world
    }
}

impl Life {
    /// The buggy pull request, of which Shadow has not heard yet.
    async fn new(settings: &str) -> Self {
        let world = World::new().await;
        if !settings.is_empty() {
            world.configure(settings);
        }
        Self { number: world.buggy_pull(), world }
    }

    /// The buggy pull request after its first review.
    async fn reviewed(settings: &str) -> Self {
        let life = Self::new(settings).await;
        life.event("opened").await;
        assert_eq!(life.state().await.open().count(), 1);
        life
    }

    async fn event(&self, action: &str) -> Finished {
        self.pull_event(self.number, action).await
    }

    /// Commits a file, and sends the webhook. Returns the new head.
    async fn push(&self, path: &str, text: &str) -> String {
        let head = self.repo.write("topic", [(path, text)]);
        self.event("synchronize").await;
        head
    }

    /// Pushes a fix that the model agrees with.
    async fn fix(&self) -> String {
        self.overturns();
        self.push(CART_PATH, &BUGGY_CART.replace("(len(items) - 1)", "float(len(items))")).await
    }

    fn overturns(&self) {
        self.agents(|_| findings(&[]), |_| rules(verdict("overturned", 9)));
    }

    async fn command(&self, words: &str) -> u64 {
        self.says(MAINTAINER, self.number, &format!("/shadow {words}")).await
    }

    /// In the first finding's thread.
    async fn reply(&self, author: &str, text: &str) -> u64 {
        let id = self.repo.reply(self.thread(), author, text);
        self.deliver(self.repo.comment_event(id)).await;
        id
    }

    async fn start(&self, delivery: Delivery) -> Started {
        let (name, input) = self.receive(&delivery).await.expect("the event starts an execution");
        self.start_as(name, input).await.expect("the execution starts")
    }

    async fn start_as(&self, name: String, input: Value) -> shadow_domain::Result<Started> {
        let (ends, mut round) = (self.ends(), 0);
        loop {
            let prepared =
                ends.preflight.run(PreflightInput { execution: name.clone(), request: input.clone(), round }).await?;
            if prepared.wait_seconds == 0 {
                ends.act.run(ActInput::Begin { dossier: prepared.dossier.clone() }).await?;
                return Ok(Started { name, input, dossier: prepared.dossier });
            }
            round += 1;
        }
    }

    /// Each stage that has run finds its own artifact, so the execution goes on where it stood.
    async fn finish(&self, started: &Started) -> Finished {
        self.execute(&started.name, &started.input).await.expect("the execution succeeds")
    }

    /// As EventBridge tells of it.
    async fn abort(&self, name: &str, input: &Value) -> shadow_domain::Result<()> {
        let request = json!(input.to_string());
        self.ends()
            .act
            .run(ActInput::Abandon { execution: name.into(), request, error: "ABORTED".into() })
            .await
            .map(drop)
    }

    fn head(&self) -> String {
        self.repo.head(self.number)
    }

    /// Shadow's inline comments, without its replies.
    fn inline(&self) -> Vec<ReviewComment> {
        let mut comments = self.repo.review_comments(self.number);
        comments.retain(|comment| comment.author == BOT && comment.in_reply_to.is_none());
        comments
    }

    fn thread(&self) -> u64 {
        self.inline()[0].id
    }

    /// Shadow's replies in the first finding's thread.
    fn answers(&self) -> Vec<String> {
        self.repo
            .replies(self.thread())
            .into_iter()
            .filter(|reply| reply.author == BOT)
            .map(|reply| reply.body)
            .collect()
    }

    fn said(&self) -> Vec<String> {
        self.world.said(self.number)
    }

    fn last_said(&self) -> String {
        self.said().pop().expect("a comment")
    }

    fn summary(&self) -> String {
        self.world.summary(self.number)
    }

    /// Everything that people see in the conversation.
    fn posted(&self) -> impl PartialEq + std::fmt::Debug + use<> {
        (self.repo.comments(self.number), self.repo.reviews(self.number), self.repo.review_comments(self.number))
    }

    /// The check that GitHub shows for the head.
    fn check(&self) -> CheckRun {
        self.repo.check_runs(&self.head()).pop().expect("a check on the head")
    }

    fn conclusion(&self) -> String {
        self.check().conclusion.expect("a concluded check")
    }

    #[track_caller]
    fn assert_checks_concluded(&self) {
        let open: Vec<_> = self.repo.all_check_runs().into_iter().filter(|run| run.conclusion.is_none()).collect();
        assert_eq!(open, []);
    }

    async fn state(&self) -> shadow_domain::state::ItemState {
        self.world.state(self.number).await
    }

    async fn learned(&self) -> RepoMemory {
        self.store.read(&RepoMemory::key(&REPO.parse().unwrap())).await.unwrap().0
    }

    async fn finding_id(&self) -> String {
        self.state().await.findings[0].id.clone()
    }

    fn last_hunt(&self) -> Asked {
        self.asked("submit_findings").pop().expect("a hunt")
    }

    fn last_critic(&self) -> Asked {
        self.asked("submit_verdict").pop().expect("a Critic")
    }
}
