use std::{io::Read, sync::Arc};

use clap::Args;
use serde_json::Value;
use shadow_domain::{ErrorKind, Result};
use shadow_gate::{Call, DEFAULT_AGENT, Gate, MAX_PAYLOAD_BYTES, Oversized, TracedCall};
use shadow_gate_log::AuditLog;

use super::{LogFile, TaxonomyChoice};
use crate::{commands::FOUND, output};

/// Room for a payload at its limit, with every byte escaped.
const MAX_INPUT_BYTES: usize = 8 * MAX_PAYLOAD_BYTES;
const SHAPE: &str = r#"{"tool_name": "shell", "risk_category": "execute", "payload": {"command": "ls"}}"#;

/// Decide one call, given as JSON on standard input, and log the decision. Exits 0 only on a pass
#[derive(Args)]
#[command(after_help = format!("A call looks like this, and may add an agent_id:\n  {SHAPE}"))]
pub struct Eval {
    #[command(flatten)]
    taxonomy: TaxonomyChoice,
    #[command(flatten)]
    log: LogFile,
}

impl Eval {
    pub fn run(self) -> Result<u8> {
        let taxonomy = self.taxonomy.load()?;
        let call = read_call()?;
        let log = AuditLog::open(&self.log.path).map_err(|error| ErrorKind::Input.because(error))?;
        let gate = Gate::new(taxonomy).with_audit(Arc::new(log));
        let unread = Call { agent_id: DEFAULT_AGENT, task_context: "", risk_category: "", payload: &Value::Null };
        let decision = match call {
            Ok(traced) => gate.evaluate(&traced.call()),
            Err(limit) => gate.refuse(&unread, &limit.to_string()),
        };
        output::print(&output::json(&decision));
        Ok(if decision.passed { 0 } else { FOUND })
    }
}

fn read_call() -> Result<Result<TracedCall, Oversized>> {
    let fault = |what: String| ErrorKind::Input.because(format!("standard input: {what}. Give one call: {SHAPE}"));
    let mut bytes = Vec::new();
    std::io::stdin()
        .take(MAX_INPUT_BYTES as u64 + 1)
        .read_to_end(&mut bytes)
        .map_err(|error| fault(error.to_string()))?;
    if bytes.len() > MAX_INPUT_BYTES {
        return Ok(Err(Oversized::Bytes));
    }
    match TracedCall::parse(&bytes) {
        Ok(call) => Ok(Ok(call)),
        Err(error) if error.is_too_deep() => Ok(Err(Oversized::Depth)),
        Err(error) => Err(fault(error.to_string())),
    }
}
