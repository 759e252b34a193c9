//! The real clock.

use std::time::Duration;

use async_trait::async_trait;

use crate::store::Clock;

pub const DAY_SECONDS: i64 = 86_400;

pub struct SystemClock;

#[async_trait]
impl Clock for SystemClock {
    fn now(&self) -> i64 {
        jiff::Timestamp::now().as_second()
    }

    async fn sleep(&self, duration: Duration) {
        tokio::time::sleep(duration).await;
    }
}

/// The UTC day of a time, as `2027-01-02`.
pub fn day(seconds: i64) -> String {
    jiff::Timestamp::from_second(seconds).unwrap_or_default().strftime("%F").to_string()
}

/// The next UTC midnight.
pub fn next_day(seconds: i64) -> i64 {
    (seconds.div_euclid(DAY_SECONDS) + 1) * DAY_SECONDS
}

/// The start of the next UTC month.
pub fn next_month(seconds: i64) -> i64 {
    let mut midnights = std::iter::successors(Some(next_day(seconds)), |midnight| Some(midnight + DAY_SECONDS));
    midnights.find(|midnight| day(*midnight).ends_with("-01")).unwrap_or(seconds)
}
