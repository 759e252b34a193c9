//! Each execution opens at most one check on a head, and always concludes it.

use shadow_domain::{
    Result,
    github::{Check, OwnCheck},
};

use crate::post::{Poster, optional};

impl Poster<'_> {
    pub async fn open_check(&self) -> Result<()> {
        let check = self.voice.check_in_progress();
        match self.checks(&check).await? {
            Some(checks) if self.open_one(&checks).is_none() => self.write_check(None, &check).await,
            _ => Ok(()),
        }
    }

    pub async fn conclude_check(&self, check: &Check, replace: bool) -> Result<()> {
        let Some(checks) = self.checks(check).await? else { return Ok(()) };
        // A review in progress has the last word: it will be planned again on the newer state.
        let stands = |latest: &OwnCheck| {
            !replace
                || latest.conclusion.is_none()
                || (latest.conclusion, &latest.title) == (check.conclusion, &check.title)
        };
        let own = self.open_one(&checks);
        if own.is_some() {
            self.write_check(own, check).await?;
        }
        // GitHub shows the newest check of a name, which may be that of an execution that started later and ended first.
        match checks.first() {
            Some(latest) if Some(latest.id) == own || stands(latest) => Ok(()),
            _ => self.write_check(None, check).await,
        }
    }

    /// Concludes this execution's check, if it opened one, when its review will not be posted.
    pub async fn give_up_check(&self, why: &str) -> Result<()> {
        self.conclude_open_check(&self.voice.check_given_up(why)).await
    }

    pub async fn conclude_open_check(&self, check: &Check) -> Result<()> {
        match self.checks(check).await?.and_then(|checks| self.open_one(&checks)) {
            Some(own) => self.write_check(Some(own), check).await,
            None => Ok(()),
        }
    }

    /// `None` without the permission: the review posts all the same.
    async fn checks(&self, check: &Check) -> Result<Option<Vec<OwnCheck>>> {
        optional(self.github.own_checks(&check.head, &check.name).await)
    }

    fn open_one(&self, checks: &[OwnCheck]) -> Option<u64> {
        checks.iter().find(|check| check.execution == self.label() && check.conclusion.is_none()).map(|check| check.id)
    }

    async fn write_check(&self, existing: Option<u64>, check: &Check) -> Result<()> {
        optional(self.github.write_check(existing, &self.label(), check).await).map(drop)
    }

    /// The "Re-run" button's event brings this back, and names no pull request itself when that is a fork's.
    fn label(&self) -> String {
        let item = self.run.item.number().map_or("-".into(), |number| number.to_string());
        format!("shadow:{item}:{}", self.run.execution)
    }
}
