//! Runs an agent's read-only tool calls, within their budget.

use std::{sync::Arc, time::Instant};

use futures::future::join_all;
use shadow_domain::{
    agent::{Failure, FailureKind, ToolCallRecord, Toolbox},
    redact::redact,
    text::clip,
};

use crate::{Block, ToolCall};

const RECORDED_INPUT_CHARS: usize = 300;

pub(crate) struct Lookups {
    toolbox: Option<Arc<dyn Toolbox>>,
    names: Vec<String>,
    budget: u32,
    pub records: Vec<ToolCallRecord>,
}

impl Lookups {
    pub fn new(toolbox: Option<Arc<dyn Toolbox>>, budget: u32) -> Self {
        let names = toolbox.iter().flat_map(|toolbox| toolbox.specs()).map(|spec| spec.name).collect();
        Self { toolbox, names, budget, records: Vec::new() }
    }

    pub fn are_spent(&self) -> bool {
        self.toolbox.is_none() || self.records.len() >= self.budget as usize
    }

    /// One result for each call, in their order.
    pub async fn answer(&mut self, calls: &[&ToolCall], deadline: Instant) -> Result<Vec<Block>, Failure> {
        let left = (self.budget as usize).saturating_sub(self.records.len());
        let running = join_all(calls.iter().enumerate().map(|(index, call)| self.run(call, index < left)));
        let results = tokio::time::timeout_at(deadline.into(), running)
            .await
            .map_err(|_| FailureKind::Deadline.because("a tool had not answered"))?;
        self.records.extend(calls.iter().zip(&results).map(|(call, result)| ToolCallRecord {
            name: redact(&call.name).into_owned(),
            input: clip(&redact(&call.input.to_string()), RECORDED_INPUT_CHARS),
            failed: result.is_err(),
        }));
        Ok(calls.iter().zip(results).map(|(call, result)| call.answer(result)).collect())
    }

    async fn run(&self, call: &ToolCall, within_budget: bool) -> Result<String, String> {
        let Some(toolbox) = self.toolbox.clone().filter(|_| self.names.contains(&call.name)) else {
            return Err(format!("There is no tool named {}. Use only the tools that you were given.", call.name));
        };
        if !within_budget {
            return Err(format!("Not run: the budget of {} tool calls is spent.", self.budget));
        }
        let call = call.clone();
        let finished = tokio::task::spawn_blocking(move || toolbox.call(&call.name, &call.input)).await;
        finished.unwrap_or_else(|_| Err("The tool crashed. That says nothing about the code.".into()))
    }
}
