//! The stack's executions, as Step Functions remembers them.

use aws_sdk_sfn::{
    Client,
    config::retry::RetryConfig,
    operation::describe_execution::DescribeExecutionOutput,
    primitives::DateTime,
    types::{ExecutionListItem, ExecutionStatus},
};
use futures::{StreamExt, TryStreamExt, future::ready, stream};
use serde_json::Value;
use shadow_aws::failure;
use shadow_domain::{ErrorKind, Request, Result, redact::redact, store::Store};

use crate::{
    audit::{Execution, Run, Status, history, timestamp},
    stack::Stack,
};

const AT_ONCE: usize = 6;
/// Reading a month of runs meets Step Functions' rate limits.
const ATTEMPTS: u32 = 8;

pub struct Machine {
    pub stack: Stack,
    pub store: Store,
    client: Client,
    arn: String,
}

impl Machine {
    pub fn of(stack: Stack) -> Result<Self> {
        let config = stack.config().into_builder().retry_config(RetryConfig::standard().with_max_attempts(ATTEMPTS));
        let arn = stack.output("StateMachineArn")?.into();
        Ok(Self { client: Client::new(&config.build()), arn, store: stack.store()?, stack })
    }

    pub async fn describe(&self, name: &str) -> Result<DescribeExecutionOutput> {
        let arn = format!("{}:{name}", self.arn.replace(":stateMachine:", ":execution:"));
        self.client.describe_execution().execution_arn(arn).send().await.map_err(|error| {
            if error
                .as_service_error()
                .is_some_and(|error| error.is_execution_does_not_exist() || error.is_invalid_arn())
            {
                let list = self.stack.command("runs list");
                return ErrorKind::NotFound.because(format!(
                    "there is no run {name}: `{list}` shows them, and AWS forgets each after 90 days"
                ));
            }
            failure(&format!("describe the run {name}"), &error)
        })
    }

    pub async fn execution(&self, described: &DescribeExecutionOutput) -> Result<Execution> {
        let name = described.name().unwrap_or_default();
        let pages = self.client.get_execution_history().execution_arn(&described.execution_arn).max_results(1000);
        let events = pages.into_paginator().items().send().try_collect().await;
        let events = events.map_err(|error| failure(&format!("read the history of the run {name}"), &error))?;
        let status = match described.status {
            ExecutionStatus::Running => Status::Running,
            ExecutionStatus::Succeeded => Status::Succeeded,
            ExecutionStatus::Aborted => Status::Aborted,
            ExecutionStatus::TimedOut => Status::TimedOut,
            _ => Status::Failed,
        };
        let (start, end) = (described.start_date, described.stop_date);
        let millis = history::millis_between(start, end.unwrap_or(DateTime::from_secs(self.store.clock.now())));
        let (stamps, timeline) = history::read(&events, start, millis);
        let (request, error) = (request(described).ok(), error(described));
        Ok(Execution {
            name: name.into(),
            status,
            started: timestamp(start.secs()),
            millis,
            request,
            error,
            timeline,
            stamps,
        })
    }

    pub async fn run(&self, name: &str) -> Result<Run> {
        Run::read(&self.store, self.execution(&self.describe(name).await?).await?).await
    }

    /// The newest first. A name need not tell what a run was about, so `wanted` is given each one's input.
    pub async fn runs(&self, since: i64, limit: usize, wanted: impl Fn(Option<Request>) -> bool) -> Result<Vec<Run>> {
        let pages = self.client.list_executions().state_machine_arn(&self.arn).max_results(1000);
        let listed = stream::unfold(pages.into_paginator().items().send(), async |mut items| {
            let item = items.next().await?.map_err(|error| failure("list the runs", &error));
            Some((item, items))
        });
        let recent: Vec<ExecutionListItem> =
            listed.try_take_while(|item| ready(Ok(item.start_date.secs() >= since))).try_collect().await?;
        let described = stream::iter(&recent).map(|item| self.describe(&item.name)).buffered(AT_ONCE);
        let chosen = described.try_filter(|described| ready(wanted(request(described).ok()))).take(limit);
        let read = async |described| Run::read(&self.store, self.execution(&described).await?).await;
        chosen.map_ok(read).try_buffered(AT_ONCE).try_collect().await
    }

    pub async fn start(&self, name: &str, input: String) -> Result<()> {
        let sent = self.client.start_execution().state_machine_arn(&self.arn).name(name).input(input).send().await;
        sent.map(drop).map_err(|error| failure(&format!("start the run {name}"), &error))
    }
}

pub fn request(described: &DescribeExecutionOutput) -> Result<Request> {
    Request::parse(&serde_json::from_str(described.input().unwrap_or_default()).unwrap_or_default())
}

/// A function's error comes wrapped in JSON.
fn error(described: &DescribeExecutionOutput) -> Option<String> {
    let wrapped: Value = described.cause().and_then(|cause| serde_json::from_str(cause).ok()).unwrap_or_default();
    let parts = [described.error(), wrapped["errorMessage"].as_str().or(described.cause())];
    let parts: Vec<_> = parts.into_iter().flatten().filter(|part| !part.is_empty()).collect();
    (!parts.is_empty()).then(|| redact(&parts.join(": ")).into_owned())
}
