//! One execution of the deployed state machine.

use aws_sdk_sfn::{
    Client,
    operation::describe_execution::DescribeExecutionOutput,
    types::{ExecutionStatus, HistoryEvent},
};
use serde_json::Value;

use crate::eventually;

pub struct Execution {
    client: Client,
    pub arn: String,
}

impl Execution {
    pub(crate) fn new(client: Client, arn: String) -> Self {
        Self { client, arn }
    }

    /// Waits for the end, whatever it is.
    pub async fn ended(&self) -> DescribeExecutionOutput {
        eventually(&self.arn, async || {
            let described = self.client.describe_execution().execution_arn(&self.arn).send().await.unwrap();
            (described.status != ExecutionStatus::Running).then_some(described)
        })
        .await
    }

    /// Waits for the end, which must be a success with no failed shard.
    pub async fn succeeded(&self) -> DescribeExecutionOutput {
        let ended = self.ended().await;
        if ended.status != ExecutionStatus::Succeeded || !self.failed_shards().await.is_empty() {
            let failures = self.history().await.into_iter().filter_map(|event| event.task_failed_event_details);
            let failures: Vec<_> = failures.filter_map(|failure| failure.cause).collect();
            panic!("{} after {:?}: {:?} {failures:#?}", ended.status, self.states().await, ended.cause);
        }
        ended
    }

    /// Waits for a successful end, and returns the error of each shard that failed.
    pub async fn failed_shards(&self) -> Vec<String> {
        let output: Value = serde_json::from_str(self.ended().await.output().unwrap()).unwrap();
        output["shards"].as_array().unwrap().iter().filter_map(|shard| Some(shard["error"].as_str()?.into())).collect()
    }

    pub async fn abort(&self) {
        self.client.stop_execution().execution_arn(&self.arn).send().await.unwrap();
    }

    /// The states entered so far, in order. The emulator leaves out those inside the Map.
    pub async fn states(&self) -> Vec<String> {
        self.history().await.into_iter().filter_map(|event| Some(event.state_entered_event_details?.name)).collect()
    }

    /// The bytes of the largest input or output of any state. AWS refuses more than 256 KiB; the emulator does not.
    pub async fn largest_state(&self) -> usize {
        let data = self.history().await.into_iter().flat_map(|event| {
            [
                event.state_entered_event_details.and_then(|entered| entered.input),
                event.state_exited_event_details.and_then(|exited| exited.output),
            ]
        });
        data.flatten().map(|data| data.len()).max().expect("a state with data")
    }

    async fn history(&self) -> Vec<HistoryEvent> {
        let history = self.client.get_execution_history().execution_arn(&self.arn);
        history.into_paginator().items().send().try_collect().await.unwrap()
    }
}
