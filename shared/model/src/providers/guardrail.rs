//! Bedrock's ApplyGuardrail. Converse would scan the whole history again on every turn, and no tool's input or result.

use std::time::Duration;

use aws_sdk_bedrockruntime::{
    Client,
    config::{self, retry::RetryConfig, timeout::TimeoutConfig},
    error::ProvideErrorMetadata,
    types::{GuardrailAction, GuardrailContentBlock, GuardrailContentSource, GuardrailTextBlock},
};
use shadow_domain::{
    agent::{Failure, FailureKind},
    with_causes,
};

use crate::provider::Scan;

/// The lowest limit of any region.
const CHUNK_CHARS: usize = 25_000;
/// So that nothing slips through on a border.
const OVERLAP_CHARS: usize = 500;
const TIME_LIMIT: Duration = Duration::from_secs(30);

pub(super) async fn flags(client: &Client, scan: &Scan<'_>) -> Result<bool, Failure> {
    let chars: Vec<char> = scan.text.trim().chars().collect();
    let starts = (0..chars.len())
        .step_by(CHUNK_CHARS - OVERLAP_CHARS)
        .filter(|start| *start == 0 || start + OVERLAP_CHARS < chars.len());
    for start in starts {
        let chunk: String = chars[start..].iter().take(CHUNK_CHARS).collect();
        let text =
            GuardrailTextBlock::builder().text(chunk).build().map_err(|error| FailureKind::Rejected.because(error))?;
        let patient = config::Builder::default()
            .retry_config(RetryConfig::standard())
            .timeout_config(TimeoutConfig::builder().operation_timeout(TIME_LIMIT).build());
        let call = (client.apply_guardrail().guardrail_identifier(scan.guardrail).guardrail_version(scan.version))
            .source(if scan.outgoing { GuardrailContentSource::Output } else { GuardrailContentSource::Input })
            .content(GuardrailContentBlock::Text(text));
        // The answer's assessments repeat what they matched, so only its action is read.
        let answer = call.customize().config_override(patient).send().await.map_err(|error| {
            let refused = error.raw_response().is_some_and(|response| matches!(response.status().as_u16(), 400..=404));
            let cause = error.message().map_or_else(|| with_causes(&error), String::from);
            if refused { FailureKind::Rejected } else { FailureKind::Unavailable }
                .because(format!("the guardrail: {cause}"))
        })?;
        if answer.action != GuardrailAction::None {
            return Ok(true);
        }
    }
    Ok(false)
}
