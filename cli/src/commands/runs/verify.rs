//! `shadow runs verify`.

use shadow_domain::{ErrorKind, Result, clock, text::count};

use super::machine::Machine;
use crate::{
    audit::{Artifacts, Checked, Condition, Status, text::columns},
    commands::FOUND,
    output::print,
};

pub async fn run(machine: &Machine, name: &str) -> Result<u8> {
    let (store, described) = (&machine.store, machine.describe(name).await?);
    let execution = machine.execution(&described).await?;
    let artifacts = Artifacts::load(store, &execution.stamps).await?;
    let event = match &execution.request {
        Some(request) => Checked::event(store, request).await?,
        None => None,
    };
    let snapshots = artifacts.snapshots(store).await?;
    if event.is_none() && artifacts.checked.is_empty() {
        return Err(ErrorKind::Integrity.because(format!("the run {name} holds no stamp, so nothing can be verified")));
    }

    let age_days = (store.clock.now() - described.start_date.secs()) / clock::DAY_SECONDS;
    let row = |checked: &Checked, retention: &str| {
        let kept = machine.stack.parameter(retention).and_then(|days| days.parse::<i64>().ok());
        let expired = kept.filter(|days| checked.condition == Condition::Missing && age_days >= *days);
        let note = expired.map(|days| format!("expired: {retention} is {days}")).unwrap_or_default();
        [checked.condition.name().into(), checked.name.clone(), checked.stamp.clone(), note]
    };
    let stored = || event.iter().chain(&artifacts.checked);
    let rows = stored().map(|checked| row(checked, "ArtifactDays"));
    print(&columns(rows.chain(snapshots.iter().map(|checked| row(checked, "SnapshotDays")))).join("\n"));

    let all: Vec<_> = stored().chain(&snapshots).collect();
    let faults = all.iter().filter(|checked| matches!(checked.condition, Condition::Changed | Condition::Missing));
    let faults: Vec<_> =
        faults.map(|checked| format!("the {} is {}", checked.name, checked.condition.name())).collect();
    let unchecked = (!artifacts.has_every_dossier()).then(|| "a snapshot cannot be checked without its dossier".into());
    let faults: Vec<String> = faults.into_iter().chain(unchecked).collect();
    if !faults.is_empty() {
        print(&format!("\nNOT VERIFIED: {}.", faults.join("; ")));
        return Ok(FOUND);
    }
    let so_far = if execution.status == Status::Running { " so far; the run is still at work" } else { "" };
    print(&format!("\nVerified against the execution's own stamps: {}{so_far}.", count(all.len(), "object")));
    Ok(0)
}
