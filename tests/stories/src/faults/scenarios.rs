//! What people do, what the model says to it, and how to tell that Shadow has done its part.

use serde_json::json;
use shadow_domain::{report::Outcome, state::FindingStatus};
use shadow_fake_model::{Asked, Reply, Tokens};

use super::storm::Storm;
use crate::rig::*;

const TAX_PATH: &str = "shop/tax.py";
const TAX_LINE: &str = "return amount * 20";
const ANSWER: &str = "An empty cart averages to zero.";
/// One model for all, so that the bill is easy to add up.
const SETTINGS: &str =
    "review: {block_on: high}\nissues: {close: [spam]}\nmodels: {reporter: us.anthropic.claude-opus-5-5}\n";

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Scenario {
    Review,
    /// Faults strike the first review too, and the push comes before upkeep does.
    SecondPush,
    Dismissal,
    Dispute,
    Answer,
    Escalation,
    Closure,
    QuestionOnIssue,
}

impl Scenario {
    pub const ALL: [Self; 8] = [
        Self::Review,
        Self::SecondPush,
        Self::Dismissal,
        Self::Dispute,
        Self::Answer,
        Self::Escalation,
        Self::Closure,
        Self::QuestionOnIssue,
    ];

    pub fn is_pull(self) -> bool {
        matches!(self, Self::Review | Self::SecondPush | Self::Dismissal | Self::Dispute)
    }

    /// Returns the item's number.
    pub async fn play(self, storm: &Storm) -> u64 {
        let (repo, chaos) = (&storm.repo, storm.chaos.clone());
        storm.configure(SETTINGS);
        storm.model.script(move |asked| {
            let (agent, reply) = self.reply(asked);
            chaos.at_model(agent, reply.usage(Tokens { cache_write: 2_000, output: 2_000, ..Tokens::default() }))
        });
        let number = if self.is_pull() {
            repo.write("topic", [(CART_PATH, BUGGY_CART)]);
            repo.pull("topic").author("author").body("Uses the sample mean.").open()
        } else {
            repo.open_issue("visitor", "What is the average of an empty cart?", "The manual does not say.")
        };
        let opened =
            || if self.is_pull() { repo.pull_event(number, "opened") } else { repo.issue_event(number, "opened") };
        storm.chaos.weather().armed = self == Self::SecondPush;
        if matches!(self, Self::SecondPush | Self::Dismissal | Self::Dispute) {
            storm.send(opened()).await;
        }
        let reply = |author, text| repo.comment_event(repo.reply(repo.review_comments(number)[0].id, author, text));
        let delivery = match self {
            Self::SecondPush => {
                repo.write("topic", [(TAX_PATH, format!("def tax(amount):\n    {TAX_LINE}\n"))]);
                repo.pull_event(number, "synchronize")
            }
            Self::Dismissal => reply(MAINTAINER, "/shadow dismiss we want the sample mean"),
            Self::Dispute => reply("author", "There are always two items."),
            Self::QuestionOnIssue => {
                repo.comment_event(repo.comment(number, MAINTAINER, "/shadow what does an empty cart give?"))
            }
            _ => opened(),
        };
        storm.chaos.weather().armed = true;
        storm.send(delivery).await;
        number
    }

    fn reply(self, asked: &Asked) -> (&'static str, Reply) {
        let evidence = json!([{"path": CART_PATH, "line": 6, "quote": "if not items:"}]);
        let answer = match self {
            Self::Escalation => json!({"action": "escalate", "text": "", "evidence": []}),
            Self::Closure => json!({"action": "close", "closure": "spam", "text": "An advert.", "evidence": []}),
            _ => json!({"action": "respond", "text": ANSWER, "evidence": evidence}),
        };
        if asked.offers("submit_verdict") {
            ("critic", rules(verdict("upheld", 9)))
        } else if asked.offers("submit_answer") {
            ("investigator", Reply::tool("submit_answer", answer))
        } else if asked.offers("submit_summary") {
            ("reporter", Reply::tool("submit_summary", json!({"summary": "Reworks the shop."})))
        } else {
            let bugs = [cart_bug(), claim(TAX_PATH, 2, TAX_LINE, "Tax is charged twenty times over")];
            let shown =
                bugs.into_iter().filter(|bug| asked.opening.contains(bug["evidence"][0]["quote"].as_str().unwrap()));
            ("investigator", findings(&shown.map(|bug| with(bug, json!({"severity": "high"}))).collect::<Vec<_>>()))
        }
    }

    /// Going by what people see on GitHub.
    pub async fn is_done(self, storm: &Storm, number: u64) -> bool {
        let (repo, said, state) = (&storm.repo, storm.said(number).join("\n"), storm.state(number).await);
        let lines = repo.review_comments(number);
        let replied = lines.iter().any(|line| line.body.starts_with("<!-- shadow:reply:"));
        let reviewed = |bugs: usize| {
            let review = state.review.as_ref();
            review.is_some_and(|review| review.head == repo.head(number) && review.outcome == Outcome::Complete)
                && (lines.len(), said.matches("| open |").count()) == (bugs, bugs)
        };
        match self {
            Self::Review => reviewed(1),
            Self::SecondPush => reviewed(2),
            Self::Dismissal => {
                replied
                    && said.contains("dismissed by")
                    && matches!(state.findings[0].status, FindingStatus::Dismissed { .. })
            }
            Self::Dispute => replied,
            Self::Answer | Self::QuestionOnIssue => said.contains(ANSWER),
            Self::Escalation => said.contains("(`undecided`)") && repo.labels(number).contains(&"needs-human".into()),
            Self::Closure => !repo.issue(number).open && said.contains(":closure -->"),
        }
    }
}
