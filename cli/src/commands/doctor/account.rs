//! The stack's state, the account's limits, the month's spending, and Slack.

use shadow_aws::failure;
use shadow_domain::{
    budget::Ledger,
    pause::{Pause, Paused},
    settings::{Environment, Settings},
};

use super::Chart;
use crate::stack::{
    Stack,
    slack::{self, SlackHooks},
    spending::forecast,
};

/// Fewer runs at once than this, and a busy hour meets throttles.
const RUNS_AT_ONCE: u32 = 10;
const MEND_TABLE: &str = "Use credentials that may read the stack's table.";

/// The functions' environment, if the stack is in a state to have one.
pub async fn stack(chart: &mut Chart, stack: &Stack) -> Option<Environment> {
    let account = stack.id.split(':').nth(4).unwrap_or_default();
    chart.ok("credentials", format!("account {account}, region {}", stack.region()));
    let state = format!("{} is {}", stack.name, stack.status);
    let events = "Read the cause among the stack's events in CloudFormation";
    match stack.status.as_str() {
        "CREATE_COMPLETE" | "UPDATE_COMPLETE" | "IMPORT_COMPLETE" => chart.ok("stack", state),
        "UPDATE_ROLLBACK_COMPLETE" => chart.warn("stack", state, format!("The last deploy was undone. {events}.")),
        "ROLLBACK_COMPLETE" | "DELETE_FAILED" => {
            chart.fail("stack", state, format!("{events}, run `{}`, and deploy again.", stack.command("remove")));
            return None;
        }
        status if status.ends_with("IN_PROGRESS") => chart.warn("stack", state, "Check again when that has ended."),
        _ => chart.fail("stack", state, format!("{events}, and deploy again.")),
    }
    let mend = "Check that this is a Shadow stack, and that you have lambda:GetFunctionConfiguration.";
    chart.need("stack", stack.environment().await, mend)
}

pub async fn switches(chart: &mut Chart, stack: &Stack, settings: &Settings) {
    let resume = format!("Run `{}`.", stack.command("resume"));
    let paused = async { Pause::current(&stack.store()?).await };
    match chart.need("stack", paused.await, MEND_TABLE).flatten() {
        Some(Paused::ByOperator) => chart.warn("stack", "it is paused", resume),
        Some(Paused::ByBudget) => chart.warn("stack", "its AWS Budget has paused it until next month", resume),
        None => {}
    }
    if settings.operator.disabled {
        chart.warn("stack", "it is disabled", "Deploy with Disabled=off.");
    }
    if settings.bot.dry_run {
        chart.warn("stack", "it posts nothing", "Deploy with DryRun=off.");
    }
}

pub async fn concurrency(chart: &mut Chart, stack: &Stack, settings: &Settings) {
    let answer = aws_sdk_lambda::Client::new(&stack.config()).get_account_settings().send().await;
    let answer = answer.map_err(|error| failure("read Lambda's limits", &error));
    let Some(answer) = chart.need("concurrency", answer, "Use credentials with lambda:GetAccountSettings.") else {
        return;
    };
    let free =
        answer.account_limit.and_then(|limit| limit.unreserved_concurrent_executions).unwrap_or(0).unsigned_abs();
    // Its shards, and ingress for the next webhook.
    let per_run = settings.operator.concurrency + 1;
    let finding = format!("Lambda runs {free} functions at once, and a large review uses {per_run}");
    let mend = "Ask for more Concurrent executions in Service Quotas, or lower the parameter ChunkConcurrency.";
    match free / per_run {
        0 => chart.fail("concurrency", finding, mend),
        1..RUNS_AT_ONCE => chart.warn("concurrency", finding, mend),
        _ => chart.ok("concurrency", finding),
    }
}

pub async fn spending(chart: &mut Chart, stack: &Stack, settings: &Settings) {
    let read = async {
        let store = stack.store()?;
        let now = store.clock.now();
        store.read::<Ledger>(&Ledger::key(now)).await.map(|(ledger, _)| (ledger.used_usd(), now))
    };
    let Some((used, now)) = chart.need("spending", read.await, MEND_TABLE) else { return };
    let (cap, forecast) = (settings.operator.cap_per_month, forecast(used, now));
    let finding = format!("${used:.2} of ${cap:.2} this month, and ${forecast:.2} by its end at this pace");
    let mend = "Deploy with a higher CapPerMonth, or choose cheaper models or fewer pull requests.";
    match () {
        () if used >= cap => chart.fail("spending", finding, mend),
        () if forecast > cap => chart.warn("spending", finding, mend),
        () => chart.ok("spending", finding),
    }
}

pub async fn slack(chart: &mut Chart, stack: &Stack) {
    let setup = format!("{} --slack", stack.command("setup"));
    let mend = format!("Put {{}} in that secret, then run `{setup}`.");
    let Some(SlackHooks { url, repositories }) = chart.need("slack", SlackHooks::of(stack).await, mend) else { return };
    let own = repositories.into_iter().map(|(repos, url)| (format!("{setup} --for '{repos}'"), repos, url));
    let all = [(setup.clone(), "the stack".into(), url)].into_iter().chain(own);
    let hooks: Vec<_> = all.filter(|(.., url)| !url.is_empty()).collect();
    if hooks.is_empty() {
        chart.skip("slack", format!("not set up; `{setup}` does that"));
    }
    for (command, repos, url) in hooks {
        match slack::probe(&url).await {
            Ok(()) => chart.ok("slack", format!("the webhook for {repos} is live; nothing was posted")),
            Err(error) => {
                chart.fail(
                    "slack",
                    format!("for {repos}, {error}"),
                    format!("Make a new webhook, and run `{command}`."),
                );
            }
        }
    }
}
