//! The Lambda boundary: typed input, JSON logs, and errors that the state machine can match by name.

use std::time::{Instant, SystemTime};

use lambda_runtime::{Diagnostic, LambdaEvent, service_fn, tracing::subscriber};
use serde::{Serialize, de::DeserializeOwned};
use serde_json::Value;
use shadow_domain::{ErrorKind, Result};
use tracing::{Instrument, Level};

/// Serves invocations until Lambda ends the process. The handler gets the input and Lambda's deadline.
pub async fn serve<Input, Output, Answer>(
    handler: impl Fn(Input, Instant) -> Answer,
) -> Result<(), lambda_runtime::Error>
where
    Input: DeserializeOwned,
    Output: Serialize,
    Answer: Future<Output = Result<Output>>,
{
    // The level is fixed: below it, the runtime and the SDK log whole payloads, with code and secrets in them.
    subscriber::fmt().json().flatten_event(true).with_current_span(false).with_max_level(Level::INFO).try_init()?;
    lambda_runtime::run(service_fn(|event: LambdaEvent<Value>| {
        let deadline = Instant::now() + event.context.deadline().duration_since(SystemTime::now()).unwrap_or_default();
        let span = tracing::info_span!("stage", execution = execution(&event.payload));
        invoke(&handler, event.payload, deadline).instrument(span)
    }))
    .await
}

pub(crate) async fn invoke<Input: DeserializeOwned, Output, Answer: Future<Output = Result<Output>>>(
    handler: &impl Fn(Input, Instant) -> Answer,
    payload: Value,
    deadline: Instant,
) -> Result<Output, Diagnostic> {
    let started = Instant::now();
    let outcome = match serde_json::from_value(payload) {
        Ok(input) => handler(input, deadline).await,
        Err(error) => Err(ErrorKind::Input.because(format!("this function cannot read its input: {error}"))),
    };
    let milliseconds = started.elapsed().as_millis() as u64;
    match &outcome {
        Ok(_) => tracing::info!(milliseconds, "finished"),
        Err(error) => tracing::error!(milliseconds, kind = error.kind.name(), %error, "failed"),
    }
    outcome.map_err(|error| Diagnostic { error_type: error.kind.name().into(), error_message: error.message })
}

pub(crate) fn execution(payload: &Value) -> Option<&str> {
    payload.get("execution").or_else(|| payload.pointer("/dossier/run/execution"))?.as_str()
}
