//! Work that an outage, a rate limit or a cap has stopped. Act writes it down, and upkeep runs it again.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::{ErrorKind, Request, Result, budget::Cap, clock, store::Store};

const KEY: &str = "act#backlog";
/// Runs after the first.
pub const MAX_ATTEMPTS: u32 = 5;
/// Fits a DynamoDB item.
const MAX_ENTRIES: usize = 700;
const QUARTER_HOUR: i64 = 900;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Obstacle {
    /// The model, GitHub or AWS was down or throttling.
    Outage,
    RateLimit,
    Cap(Cap),
}

impl Obstacle {
    /// Going by the name of the error that ended a task.
    pub fn behind(error: &str) -> Option<Self> {
        let passing = [ErrorKind::Transient.name(), ErrorKind::Busy.name()].contains(&error);
        // `Lambda.Unknown` is a crash or a time-out, which would happen again.
        (passing || (error.starts_with("Lambda.") && error != "Lambda.Unknown")).then_some(Self::Outage)
    }

    /// Whether `request` gets another attempt. Running again would only dodge the cap for one run.
    pub fn allows_retry(self, request: &Request) -> bool {
        self != Self::Cap(Cap::Run) && request.attempt < MAX_ATTEMPTS && !request.dry_run
    }

    fn lifts_at(self, attempt: u32, now: i64) -> i64 {
        match self {
            Self::Outage | Self::Cap(Cap::Run | Cap::Reserved) => now + (QUARTER_HOUR << attempt) / 2,
            Self::RateLimit => now + 3600,
            Self::Cap(Cap::Day) => clock::next_day(now),
            Self::Cap(Cap::Month) => clock::next_month(now),
        }
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Backlog(BTreeMap<String, Entry>);

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Entry {
    /// The next attempt's input.
    pub request: Request,
    pub not_before: i64,
}

impl Backlog {
    pub async fn due(store: &Store) -> Result<Vec<Entry>> {
        let (Self(entries), _) = store.read(KEY).await?;
        let mut due: Vec<Entry> = entries.into_values().filter(|entry| entry.not_before <= store.clock.now()).collect();
        due.sort_by_key(|entry| entry.not_before);
        Ok(due)
    }

    /// Notes how a run ended: with an `obstacle` it is put off, and otherwise it is struck off.
    pub async fn note(store: &Store, request: &Request, obstacle: Option<Obstacle>) -> Result<()> {
        let now = store.clock.now();
        let next = obstacle
            .filter(|obstacle| obstacle.allows_retry(request))
            .map(|obstacle| Entry { request: request.again(), not_before: obstacle.lifts_at(request.attempt, now) });
        if next.is_none() && request.attempt == 0 {
            return Ok(());
        }
        // Each comment wants its own answer, while one review at the newest head does for every push.
        let key = format!("{}#{}#{}", request.repo.key(), request.item().key(), request.trigger.comment().unwrap_or(0));
        let change = |Self(entries): &mut Self| match &next {
            Some(next) if entries.len() < MAX_ENTRIES || entries.contains_key(&key) => {
                drop(entries.insert(key.clone(), next.clone()))
            }
            Some(_) => {}
            None => entries.retain(|_, entry| entry.request != *request),
        };
        store.update(KEY, None, change).await
    }
}
