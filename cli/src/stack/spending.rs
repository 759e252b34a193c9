//! Where the month's spending is heading.

use shadow_domain::clock;

/// The month's total if `used` goes on at its pace. That pace is taken over at least a day, so that the month's
/// first review does not foretell a fortune.
pub fn forecast(used: f64, now: i64) -> f64 {
    let day_of_month: i64 = clock::day(now)[8..].parse().unwrap_or(1);
    let start = clock::next_day(now) - day_of_month * clock::DAY_SECONDS;
    used * (clock::next_month(now) - start) as f64 / (now - start).max(clock::DAY_SECONDS) as f64
}
