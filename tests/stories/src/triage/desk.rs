//! The rig with Slack, labels and a model that triages.

use std::ops::{Deref, DerefMut};

use serde_json::{Value, json};
use shadow::pipeline::Finished;
use shadow_fake_model::Reply;
use shadow_fake_slack::FakeSlack;

use crate::rig::{CART_PATH, World, rules, verdict, with};
pub use crate::rig::{assert_lacks, assert_says};

pub const REPORTER: &str = "alice";
pub const ANSWER: &str = "An empty cart averages to zero.";
pub const ALL_CLOSURES: &str = "issues: {close: [spam, duplicate, out_of_scope]}";

pub struct Desk {
    world: World,
    pub slack: FakeSlack,
}

impl Deref for Desk {
    type Target = World;

    fn deref(&self) -> &World {
        &self.world
    }
}

impl DerefMut for Desk {
    fn deref_mut(&mut self) -> &mut World {
        &mut self.world
    }
}

impl Desk {
    /// The model answers, and the Critic agrees.
    pub async fn new() -> Self {
        let mut desk = Self { world: World::new().await, slack: FakeSlack::start().await };
        desk.world.environment.set("SLACK_WEBHOOK_URL", desk.slack.url());
        desk.proposes(respond());
        desk
    }

    pub fn proposes(&self, answer: Value) {
        self.proposes_and_rules(answer, verdict("upheld", 9));
    }

    pub fn proposes_and_rules(&self, answer: Value, ruling: Value) {
        self.agents(move |_| Reply::tool("submit_answer", answer.clone()), move |_| rules(ruling.clone()));
    }

    pub async fn event(&self, number: u64, action: &str) -> Finished {
        self.deliver(self.repo.issue_event(number, action)).await.expect("the event starts an execution")
    }

    /// An outsider opens an issue, and Shadow triages it.
    pub async fn files(&self, title: &str, body: &str) -> u64 {
        let number = self.repo.open_issue(REPORTER, title, body);
        self.event(number, "opened").await;
        number
    }

    pub async fn asks(&self) -> u64 {
        self.files("What is the average of an empty cart?", "I could not find it in the manual.").await
    }

    pub async fn reopens(&self, number: u64) {
        self.repo.reopen(number);
        self.event(number, "reopened").await;
    }

    pub fn last_said(&self, number: u64) -> String {
        self.said(number).pop().expect("Shadow has commented")
    }

    /// The first message of the latest Investigator.
    pub fn opening(&self) -> String {
        self.asked("submit_answer").pop().expect("an Investigator ran").opening
    }

    #[track_caller]
    pub fn assert_answered(&self, number: u64) {
        assert_says(&self.last_said(number), ANSWER);
        assert!(self.repo.issue(number).open && !self.repo.labels(number).contains(&"needs-human".into()));
    }

    /// Open and labelled, with one comment and one line in Slack that give `code` as the reason.
    #[track_caller]
    pub fn assert_escalated(&self, number: u64, code: &str) {
        assert_says(&self.last_said(number), &format!("**A maintainer needs to look** (`{code}`)"));
        assert!(self.repo.issue(number).open && self.repo.labels(number).contains(&"needs-human".into()));
        let mut told = self.slack.messages();
        told.retain(|line| line.ends_with(&format!("/{number}>")));
        assert!(matches!(&told[..], [line] if line.contains(code)), "{told:#?}");
        assert_eq!(self.said(number).iter().filter(|body| body.contains("needs to look")).count(), 1);
    }

    /// Whether any stored record or blob holds `text`.
    pub fn stores(&self, text: &str) -> bool {
        self.memory.records().values().any(|record| record.body.contains(text))
            || self.memory.blobs().values().any(|blob| String::from_utf8_lossy(blob).contains(text))
    }
}

pub fn cites(path: &str, line: u32, quote: &str) -> Value {
    json!({"evidence": [{"path": path, "line": line, "quote": quote}]})
}

pub fn action(action: &str) -> Value {
    json!({"action": action, "text": "", "evidence": []})
}

pub fn respond() -> Value {
    with(json!({"action": "respond", "text": ANSWER}), cites(CART_PATH, 6, "if not items:"))
}

pub fn close(closure: &str) -> Value {
    with(action("close"), json!({"closure": closure, "text": "That is the ground."}))
}

pub fn duplicate_of(original: u64) -> Value {
    with(close("duplicate"), json!({"duplicate_of": original}))
}
