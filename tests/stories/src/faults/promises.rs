//! What must hold, whatever went wrong.

use std::sync::Arc;

use shadow_domain::{backlog::Backlog, budget::Ledger, store::Store};
use shadow_fake_github::BOT;

use super::{scenarios::Scenario, storm::Storm};
use crate::rig::FakeClock;

const PROMISE_TO_RETRY: &str = "tried again automatically";
const ADMISSIONS: [&str; 4] = ["not a clean review", "needs to look", "The run failed", "the review failed"];

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fate {
    Done,
    /// In the backlog, or among the deliveries that upkeep asks for again.
    Pending,
    VisiblyFailed,
}

pub struct Item<'a> {
    pub storm: &'a Storm,
    pub scenario: Scenario,
    pub number: u64,
}

fn ensure(holds: bool, otherwise: &str) -> Result<(), String> {
    if holds { Ok(()) } else { Err(otherwise.into()) }
}

impl Item<'_> {
    /// Or the first promise that is broken.
    pub async fn fate(&self) -> Result<Fate, String> {
        self.nothing_is_posted_twice()?;
        self.no_failure_looks_clean()?;
        self.the_ledger_covers_the_bill().await?;
        let (storm, words) = (self.storm, self.words().join("\n"));
        if !storm.undelivered.lock().unwrap().is_empty() || self.is_in_backlog().await {
            return Ok(Fate::Pending);
        }
        ensure(!words.contains(PROMISE_TO_RETRY), "a retry is promised, and none will come")?;
        ensure(storm.repo.all_check_runs().iter().all(|check| check.conclusion.is_some()), "a check is left open")?;
        if self.scenario.is_done(storm, self.number).await {
            return Ok(Fate::Done);
        }
        let check = self.latest_check().map(|check| check.title).unwrap_or_default();
        let admitted = ADMISSIONS.iter().any(|admission| words.contains(admission) || check.contains(admission));
        ensure(admitted, "the work is lost silently").map(|()| Fate::VisiblyFailed)
    }

    /// Shadow's comments, inline comments and reviews.
    pub fn words(&self) -> Vec<String> {
        let (repo, number) = (&self.storm.repo, self.number);
        let lines = repo.review_comments(number).into_iter().filter(|line| line.author == BOT).map(|line| line.body);
        let reviews = repo.reviews(number).into_iter().filter(|review| review.author == BOT).map(|review| review.body);
        self.storm.said(number).into_iter().chain(lines).chain(reviews.filter(|body| !body.is_empty())).collect()
    }

    async fn is_in_backlog(&self) -> bool {
        let later = Arc::new(FakeClock::default());
        later.skip(365 * 86_400);
        !Backlog::due(&Store { clock: later, ..self.storm.store.clone() }).await.unwrap().is_empty()
    }

    fn latest_check(&self) -> Option<shadow_fake_github::CheckRun> {
        let head = self.scenario.is_pull().then(|| self.storm.repo.head(self.number))?;
        self.storm.repo.all_check_runs().into_iter().rfind(|check| check.head == head)
    }

    fn nothing_is_posted_twice(&self) -> Result<(), String> {
        let words = self.words();
        // Reviews share one marker, and name their commit on the next line.
        let name = |body: &String| body.lines().take(1 + usize::from(body.contains(":review -->"))).collect::<String>();
        let inline = self.storm.repo.review_comments(self.number).into_iter().filter(|line| line.in_reply_to.is_none());
        let mut posted: Vec<String> =
            words.iter().map(name).chain(inline.map(|line| line.path)).chain(self.storm.slack.messages()).collect();
        posted.sort();
        ensure(posted.windows(2).all(|pair| pair[0] != pair[1]), "something is posted twice")?;
        ensure(words.join("\n").matches("@author").count() <= 1, "the author is mentioned twice")
    }

    /// Every pull request here has a bug that blocks, until it is dismissed.
    fn no_failure_looks_clean(&self) -> Result<(), String> {
        let clean = self.words().join("\n").contains(":clean -->")
            || self.latest_check().is_some_and(|check| check.conclusion.as_deref() == Some("neutral"));
        let dismissed = self.scenario == Scenario::Dismissal && self.words().join("\n").contains("ismissed");
        ensure(!clean || dismissed, "a failure is shown as clean")
    }

    async fn the_ledger_covers_the_bill(&self) -> Result<(), String> {
        let store = &self.storm.store;
        let mut months: Vec<String> = self.storm.memory.records().keys().cloned().collect();
        months.retain(|key| key.starts_with("budget#month#"));
        let mut counted = 0.0;
        for month in months {
            counted += store.read::<Ledger>(&month).await.unwrap().0.used_usd();
        }
        ensure(counted + 1e-6 >= self.storm.billed_usd(), "the ledger counts less than was billed")
    }
}
