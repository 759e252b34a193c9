//! One month's spending. It is a single record, so that a reservation meets every cap in one atomic step.

use std::{collections::BTreeMap, time::Duration};

use serde::{Deserialize, Serialize};

use super::{Account, Cap, Micros, dollars};
use crate::clock;

pub(super) const MONTH: &str = "month";
/// Longer than an execution can last.
const ABANDONED_AFTER_SECONDS: i64 = 5 * 3600;
/// Keeps the record far below DynamoDB's limit. The smallest totals are the ones forgotten.
const MAX_ACCOUNTS: usize = 3_000;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Ledger {
    settled: BTreeMap<String, Micros>,
    /// By their purses' keys.
    open: BTreeMap<String, Reservation>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
struct Reservation {
    amount: Micros,
    accounts: Vec<Account>,
    since: i64,
}

impl Ledger {
    pub(super) const RETENTION: Duration = Duration::from_secs(400 * 86_400);

    /// Of the month that `now` lies in.
    pub fn key(now: i64) -> String {
        format!("budget#month#{}", &clock::day(now)[..7])
    }

    pub fn settled_usd(&self) -> f64 {
        dollars(self.settled_in(MONTH))
    }

    /// Settled and reserved.
    pub fn used_usd(&self) -> f64 {
        dollars(self.settled_in(MONTH) + self.reserved_in(MONTH))
    }

    /// Reserves `wanted`. The last run before a cap may start on half of it, since the estimate is generous.
    pub(super) fn admit(&mut self, purse: &str, accounts: &[Account], wanted: Micros, now: i64) -> Result<Micros, Cap> {
        self.tidy(now);
        if let Some(known) = self.open.get(purse) {
            return Ok(known.amount);
        }
        let unsettled = |account: &Account| account.limit.saturating_sub(self.settled_in(&account.name));
        let exhausted =
            accounts.iter().filter(|account| unsettled(account) <= wanted / 2).map(|account| account.cap).max();
        if let Some(cap) = exhausted {
            return Err(cap);
        }
        let amount = accounts.iter().map(unsettled).fold(wanted, Micros::min);
        if self.room(accounts) < amount {
            return Err(Cap::Reserved);
        }
        self.open.insert(purse.into(), Reservation { amount, accounts: accounts.into(), since: now });
        Ok(amount)
    }

    /// Raises a reservation as near to `wanted` as the caps allow, and returns it.
    pub(super) fn raise(&mut self, purse: &str, wanted: Micros) -> Micros {
        let room = self.open.get(purse).map_or(0, |reservation| self.room(&reservation.accounts));
        self.open.get_mut(purse).map_or(0, |reservation| {
            reservation.amount = wanted.clamp(reservation.amount, reservation.amount + room);
            reservation.amount
        })
    }

    pub(super) fn settle(&mut self, purse: &str, spent: Micros) {
        for account in self.open.remove(purse).map(|reservation| reservation.accounts).unwrap_or_default() {
            *self.settled.entry(account.name).or_default() += spent;
        }
    }

    fn room(&self, accounts: &[Account]) -> Micros {
        let room = |account: &Account| {
            account.limit.saturating_sub(self.settled_in(&account.name) + self.reserved_in(&account.name))
        };
        accounts.iter().map(room).min().unwrap_or(0)
    }

    fn settled_in(&self, name: &str) -> Micros {
        self.settled.get(name).copied().unwrap_or(0)
    }

    fn reserved_in(&self, name: &str) -> Micros {
        let counts = |reservation: &&Reservation| reservation.accounts.iter().any(|account| account.name == name);
        self.open.values().filter(counts).map(|reservation| reservation.amount).sum()
    }

    fn tidy(&mut self, now: i64) {
        let stale = self.open.iter().filter(|(_, reservation)| now - reservation.since > ABANDONED_AFTER_SECONDS);
        for (purse, amount) in stale.map(|(purse, reservation)| (purse.clone(), reservation.amount)).collect::<Vec<_>>()
        {
            self.settle(&purse, amount);
        }
        // A day's accounts start with its date, which sorts before the month's name.
        let yesterday = clock::day(now - clock::DAY_SECONDS);
        self.settled.retain(|name, _| *name >= yesterday);
        if self.settled.len() > MAX_ACCOUNTS {
            let mut totals: Vec<Micros> = self.settled.values().copied().collect();
            totals.sort_unstable();
            self.settled.retain(|_, total| *total > totals[totals.len() - MAX_ACCOUNTS]);
        }
    }
}
