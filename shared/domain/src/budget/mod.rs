//! Spending caps that hold.
//!
//! A run reserves an estimate in the month's [`ledger`], and draws each model call from its own [`purse`], which
//! reserves more before any call that could pass it. Act settles once. Until then the reservation counts as spent.

mod ledger;
mod purse;

use serde::{Deserialize, Serialize};

pub use ledger::Ledger;
pub use purse::{Draw, Purse};

use crate::{
    Result,
    catalog::{Price, Tokens},
    clock,
    dossier::{Dossier, Hunt, Intent, Task},
    store::Store,
};

/// Shares of the daily and the monthly cap, in percent.
const ONE_OUTSIDER: u64 = 20;
const OUTSIDERS_TALK: u64 = 30;
const ALL_OUTSIDERS: u64 = 80;

/// Millionths of a US dollar.
type Micros = u64;

fn micros(usd: f64) -> Micros {
    (usd * 1e6).ceil() as Micros
}

fn dollars(micros: Micros) -> f64 {
    micros as f64 / 1e6
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Cap {
    Run,
    /// Runs in progress hold what is left, and may not use it all.
    Reserved,
    Day,
    Month,
}

/// One total that a run counts towards.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
struct Account {
    name: String,
    limit: Micros,
    cap: Cap,
}

/// Reserves an estimate for the dossier's tasks, and gives it its purse. `outsider` is who started the run, unless a
/// maintainer did. Returns the cap that stands in the way, if one does.
pub async fn reserve(store: &Store, dossier: &mut Dossier, round: u32, outsider: Option<&str>) -> Result<Option<Cap>> {
    let limit = micros(dossier.settings.caps.per_run);
    let wanted = micros(dossier.tasks.iter().map(|task| estimate(dossier, task)).sum()).min(limit);
    if !dossier.needs_model() {
        return Ok(None);
    }
    if limit == 0 {
        return Ok(Some(Cap::Run));
    }
    let (key, now) = (Purse::key(&dossier.run.execution, round), store.clock.now());
    let (ledger, accounts) = (Ledger::key(now), accounts(dossier, now, outsider));
    let admit = |ledger: &mut Ledger| ledger.admit(&key, &accounts, wanted, now);
    match store.update(&ledger, Some(Ledger::RETENTION), admit).await? {
        Err(cap) => Ok(Some(cap)),
        Ok(granted) => {
            // An earlier attempt may have written it, and then that one stands.
            store.write(&key, 0, &Purse::new(ledger, limit, granted), Some(Ledger::RETENTION)).await?;
            dossier.purse = Some(key);
            Ok(None)
        }
    }
}

/// Closes a purse, and turns its reservation into what it really spent. Doing so again changes nothing.
/// Returns the month's settled total, in dollars.
pub async fn settle(store: &Store, key: &str) -> Result<Option<f64>> {
    let Some((ledger, spent)) = store.update(key, Some(Ledger::RETENTION), Purse::close).await? else {
        return Ok(None);
    };
    let settle = |ledger: &mut Ledger| {
        ledger.settle(key, spent);
        Some(ledger.settled_usd())
    };
    store.update(&ledger, Some(Ledger::RETENTION), settle).await
}

fn accounts(dossier: &Dossier, now: i64, outsider: Option<&str>) -> Vec<Account> {
    let periods = [
        (format!("{} {}", clock::day(now), dossier.run.repo.key()), dossier.settings.caps.per_day, Cap::Day),
        (ledger::MONTH.into(), dossier.settings.operator.cap_per_month, Cap::Month),
    ];
    let mut shares = vec![(String::new(), 100)];
    if let Some(login) = outsider {
        shares.extend([(" outsiders".into(), ALL_OUTSIDERS), (format!(" @{}", login.to_lowercase()), ONE_OUTSIDER)]);
        shares.extend((!matches!(dossier.intent, Intent::Review(_))).then(|| (" talk".into(), OUTSIDERS_TALK)));
    }
    let of_period = |(period, usd, cap): (String, f64, Cap)| {
        shares.iter().map(move |(who, percent)| Account {
            name: format!("{period}{who}"),
            limit: micros(usd) / 100 * percent,
            cap,
        })
    };
    periods.into_iter().flat_map(of_period).collect()
}

/// What a task usually costs, in dollars. It is no limit.
fn estimate(dossier: &Dossier, task: &Task) -> f64 {
    let models = &dossier.settings.models;
    let agent = |model: &str, rows: usize, output: u64| {
        Price::on_bedrock(model).cost_usd(Tokens { cache_write: 7_000 + 25 * rows as u64, output, ..Tokens::default() })
    };
    let critic = agent(&models.critic, 0, 2_000);
    match task {
        Task::Checks => 0.0,
        Task::Hunt(Hunt { pieces, model, .. }) => {
            agent(model, pieces.iter().flat_map(|piece| &piece.rows).map(ExactSizeIterator::len).sum(), 4_000) + critic
        }
        Task::Recheck(findings) => critic * findings.len() as f64,
        Task::Dispute { .. } => critic,
        Task::Answer(_) => 2.0 * agent(&models.issue, 0, 4_000),
    }
}
