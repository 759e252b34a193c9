//! Figures with their 95% confidence intervals.

use std::fmt;

use serde::Serialize;

const Z: f64 = 1.96;
const RESAMPLES: usize = 2_000;

#[derive(Debug, Clone, Copy, Serialize)]
pub struct Interval {
    pub value: f64,
    pub low: f64,
    pub high: f64,
}

#[derive(Debug, Clone, Copy, Serialize)]
pub struct Share {
    pub count: usize,
    pub of: usize,
    /// Absent for a share of nothing.
    #[serde(flatten)]
    pub interval: Option<Interval>,
}

impl Share {
    /// With Wilson's score interval, which holds for few trials and near 0 or 1.
    pub fn new(count: usize, of: usize) -> Self {
        let interval = (of > 0).then(|| {
            let (value, n) = (count as f64 / of as f64, of as f64);
            let (centre, scale) = (value + Z * Z / (2.0 * n), 1.0 + Z * Z / n);
            let reach = Z * (value * (1.0 - value) / n + Z * Z / (4.0 * n * n)).sqrt();
            Interval { value, low: ((centre - reach) / scale).max(0.0), high: ((centre + reach) / scale).min(1.0) }
        });
        Self { count, of, interval }
    }
}

impl fmt::Display for Share {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} of {}", self.count, self.of)?;
        let Some(Interval { value, low, high }) = self.interval else { return Ok(()) };
        write!(f, ", {:.0}% ({:.0} to {:.0})", value * 100.0, low * 100.0, high * 100.0)
    }
}

/// A percentile bootstrap. Its seed is fixed, so the same run always gives the same report.
pub fn bootstrap(mut sample: Vec<f64>, statistic: fn(&mut [f64]) -> f64) -> Option<Interval> {
    if sample.is_empty() {
        return None;
    }
    let mut state = 0_u64;
    let mut draw = || {
        // Knuth's linear congruential generator, of which only the high bits are good.
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        sample[(state >> 33) as usize % sample.len()]
    };
    let mut resampled = |_| statistic(&mut sample.iter().map(|_| draw()).collect::<Vec<_>>());
    let mut values: Vec<f64> = (0..RESAMPLES).map(&mut resampled).collect();
    values.sort_by(f64::total_cmp);
    let tail = RESAMPLES / 40;
    Some(Interval { value: statistic(&mut sample), low: values[tail], high: values[RESAMPLES - 1 - tail] })
}

pub fn mean(values: &mut [f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

pub fn median(values: &mut [f64]) -> f64 {
    values.sort_by(f64::total_cmp);
    f64::midpoint(values[(values.len() - 1) / 2], values[values.len() / 2])
}
