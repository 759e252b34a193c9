//! What the functions' processes have used, as Linux counts it.

use std::{collections::BTreeMap, fs, path::Path};

use crate::Stack;

const MILLISECONDS_A_TICK: f64 = 10.0;

#[derive(Clone, Copy, Default)]
pub struct Usage {
    /// Of all the function's processes.
    pub cpu_milliseconds: f64,
    /// Of the largest.
    pub peak_megabytes: f64,
}

impl Stack {
    /// By the function's name in the template.
    pub fn usage(&self) -> BTreeMap<String, Usage> {
        let mut all = BTreeMap::<String, Usage>::new();
        let emulator = self.emulator.process().to_string();
        for process in fs::read_dir("/proc").unwrap().flatten() {
            let Some((function, usage)) = of_child(&process.path(), &emulator) else { continue };
            let total = all.entry(function).or_default();
            total.cpu_milliseconds += usage.cpu_milliseconds;
            total.peak_megabytes = total.peak_megabytes.max(usage.peak_megabytes);
        }
        all
    }
}

fn of_child(process: &Path, parent: &str) -> Option<(String, Usage)> {
    let read = |name: &str| fs::read_to_string(process.join(name)).ok();
    let stat = read("stat")?;
    // After the name: the state, the parent, nine others, and then the user's and the system's time.
    let fields: Vec<&str> = stat.rsplit_once(')')?.1.split_whitespace().collect();
    if fields[1] != parent {
        return None;
    }
    let (environment, status) = (read("environ")?, read("status")?);
    let name = environment.split('\0').find_map(|variable| variable.strip_prefix("AWS_LAMBDA_FUNCTION_NAME="))?;
    let ticks: f64 = fields[11..13].iter().flat_map(|ticks| ticks.parse::<f64>()).sum();
    let kibibytes: f64 = status.split_once("VmHWM:")?.1.split_whitespace().next()?.parse().ok()?;
    let usage = Usage { cpu_milliseconds: ticks * MILLISECONDS_A_TICK, peak_megabytes: kibibytes * 1024.0 / 1e6 };
    Some((name.split('-').nth(1)?.into(), usage))
}
