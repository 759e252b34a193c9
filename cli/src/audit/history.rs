//! Reads an execution's stamps and timings from its history in Step Functions.

use std::collections::HashMap;

use aws_sdk_sfn::{
    primitives::DateTime,
    types::{HistoryEvent, HistoryEventType},
};
use serde_json::Value;

use super::{Span, Stamps, Timeline};

/// A state that was never left lasts until `end`, in milliseconds since `start`.
pub fn read(events: &[HistoryEvent], start: DateTime, end: u64) -> (Stamps, Timeline) {
    let (mut stamps, mut spans, mut open) = (Stamps::default(), Vec::new(), HashMap::new());
    let parse = |json: Option<&str>| serde_json::from_str::<Value>(json.unwrap_or_default()).unwrap_or_default();
    for event in events {
        let now = millis_between(start, event.timestamp);
        let takes_time = matches!(
            event.r#type,
            HistoryEventType::TaskStateEntered | HistoryEventType::MapStateEntered | HistoryEventType::WaitStateEntered
        );
        if let Some(entered) = event.state_entered_event_details().filter(|_| takes_time) {
            open.insert((entered.name(), parse(entered.input())["shard"].as_u64()), spans.len());
            spans.push(Span { stage: entered.name.clone(), millis: now..end.max(now) });
        }
        // Outputs only: the first state's input is whatever somebody typed.
        if let Some(exited) = event.state_exited_event_details() {
            let output = parse(exited.output());
            stamps.absorb(&output);
            if let Some(index) = open.remove(&(exited.name(), output["shard"].as_u64())) {
                let millis = &mut spans[index].millis;
                millis.end = now.max(millis.start);
            }
        }
    }
    (stamps, Timeline(spans))
}

pub fn millis_between(start: DateTime, end: DateTime) -> u64 {
    ((end.as_nanos() - start.as_nanos()).max(0) / 1_000_000) as u64
}
