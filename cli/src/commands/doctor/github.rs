//! The credential, the App's permissions, events and installations, and its recent deliveries.

use std::collections::BTreeMap;

use shadow_domain::{clock::SystemClock, store::Clock, text::count};
use shadow_github::{App, EVENTS, GitHub, PERMISSIONS, Profile};

use super::Chart;
use crate::stack::Stack;

const RECENT_SECONDS: i64 = 86_400;
const TRY_AGAIN: &str = "Check that this computer reaches GitHub, and try again.";
/// Only a merge queue needs these.
const OPTIONAL: [&str; 2] = ["merge_queues", "merge_group"];

/// The connection, if its credential works.
pub async fn check(chart: &mut Chart, stack: &Stack) -> Option<GitHub> {
    let setup = stack.command("setup");
    let replace = format!("Store a working one with `{setup} --key`, `--token` or `--new-app`.");
    let Some(credential) = chart.need("github", stack.credential().await, &replace)? else {
        chart.fail("github", "the stack has no GitHub credential", format!("Run `{setup}`."));
        return None;
    };
    let mend_url = "Correct the parameter GitHubApiUrl, and deploy again.";
    let github = chart.need("github", stack.github(credential), mend_url)?;
    let Some(app) = chart.need("github", github.app().await, mend_url)? else {
        let login = chart.need("github", github.token_owner().await, &replace)?.unwrap_or_default();
        chart.ok("github", format!("a token of {login}; GitHub does not tell what it may write"));
        chart.skip("deliveries", "a token cannot see plain webhooks: look under each one's Recent Deliveries");
        return Some(github);
    };
    let profile = chart.need("github", app.profile().await, &replace)?;
    chart.ok("github", format!("the App {} of {}", profile.slug, profile.owner.login));
    let settings = profile.settings_url(stack.github_api_url().ok()?);
    grants(chart, &profile, &settings);
    installations(chart, stack, &app, &profile).await;
    webhook(chart, stack, &app, &settings).await;
    Some(github)
}

/// What Shadow needs and `held` lacks, each as `name` and `level`.
fn lacking(held: &BTreeMap<String, String>) -> impl Iterator<Item = (&'static str, &'static str)> {
    PERMISSIONS.into_iter().filter(|(name, level)| !held.get(*name).is_some_and(|held| held == level || held != "read"))
}

fn grants(chart: &mut Chart, profile: &Profile, settings: &str) {
    let page = format!("{settings}/permissions");
    let mut lack = |topic, name, what: String| match OPTIONAL.contains(&name) {
        true => chart.warn(topic, format!("the App lacks {what}"), format!("If you use a merge queue, add it: {page}")),
        false => chart.fail(topic, format!("the App lacks {what}"), format!("Add it: {page}")),
    };
    let permissions: Vec<_> = lacking(&profile.permissions).collect();
    permissions.iter().for_each(|(name, level)| lack("permissions", *name, format!("{name}: {level}")));
    let events: Vec<_> = EVENTS.into_iter().filter(|event| !profile.events.iter().any(|held| held == event)).collect();
    events.iter().for_each(|event| lack("events", *event, format!("the event {event}")));

    let needed =
        |name: &str, held: &str| PERMISSIONS.iter().any(|need| need.0 == name && (need.1 == held || held == "read"));
    let spare = profile.permissions.iter().filter(|(name, held)| !needed(name, held));
    let spare: Vec<_> = spare.map(|(name, held)| format!("{name}: {held}")).collect();
    if !spare.is_empty() {
        chart.warn("permissions", format!("the App does not need {}", spare.join(", ")), format!("Lower that: {page}"));
    } else if permissions.is_empty() {
        chart.ok("permissions", "all that Shadow needs, and no more");
    }
    if events.is_empty() {
        chart.ok("events", EVENTS.join(", "));
    }
}

async fn installations(chart: &mut Chart, stack: &Stack, app: &App, profile: &Profile) -> Option<()> {
    let all = chart.need("installed", app.installations().await, TRY_AGAIN)?;
    let missing = chart.need("installed", stack.uninstalled(app, &all).await, TRY_AGAIN)?;
    if missing.is_empty() {
        chart.ok("installed", format!("on {}", stack.allowed_repos().join(", ")));
    } else {
        let mend = format!(
            "Install or unsuspend it: {} (for an owner other than {}, the App must be public).",
            profile.install_url(),
            profile.owner.login
        );
        chart.fail("installed", format!("the App is not installed on {}", missing.join(", ")), mend);
    }
    for owner in stack.owners() {
        let Some(installation) = all.iter().find(|one| one.is_on(&owner)) else { continue };
        let asked = |need: &(&str, &str)| !lacking(&profile.permissions).any(|lack| lack == *need);
        let pending: Vec<_> = lacking(&installation.permissions).filter(asked).map(|(name, _)| name).collect();
        if !pending.is_empty() {
            let mend = format!("An owner of {owner} must accept the request, among its installed GitHub Apps.");
            chart.fail("installed", format!("{owner} has not accepted {}", pending.join(", ")), mend);
        }
    }
    Some(())
}

async fn webhook(chart: &mut Chart, stack: &Stack, app: &App, settings: &str) -> Option<()> {
    let setup = stack.command("setup");
    match chart.need("webhook", app.webhook_url().await, TRY_AGAIN)? {
        Some(url) if stack.output("WebhookUrl") == Ok(url.as_str()) => chart.ok("webhook", url),
        Some(url) => chart.fail("webhook", format!("events go to {url}, not to this stack"), format!("Run `{setup}`.")),
        None => {
            let mend = format!("Tick Active at {settings}, then run `{setup}`.");
            chart.fail("webhook", "the App's webhook is off", mend);
            return None;
        }
    }
    let deliveries = chart.need("deliveries", app.deliveries(SystemClock.now() - RECENT_SECONDS).await, TRY_AGAIN)?;
    let mut failed = BTreeMap::<u16, usize>::new();
    for delivery in deliveries.iter().filter(|delivery| !delivery.arrived()) {
        *failed.entry(delivery.statuses[0]).or_default() += 1;
    }
    if failed.is_empty() {
        chart.ok("deliveries", format!("{} in the last day, and none failed", count(deliveries.len(), "event")));
    }
    let still_failing = deliveries.last().is_some_and(|newest| !newest.arrived());
    for (status, events) in failed {
        let answer = if status == 0 { "no answer in time".into() } else { status.to_string() };
        let finding = format!("{} of the last day got {answer}", count(events, "event"));
        let mend = match status {
            401 => format!("The webhook secrets differed. Run `{setup}`, which also has these sent again."),
            403 | 404 => format!("They went to an old address. Run `{setup}`, then redeliver: {settings}/advanced"),
            400..500 => format!("Read Shadow's answer at {settings}/advanced"),
            _ => format!("See the stack's log. Shadow asks for each twice more; after that: {settings}/advanced"),
        };
        if still_failing { chart.fail("deliveries", finding, mend) } else { chart.warn("deliveries", finding, mend) }
    }
    Some(())
}
