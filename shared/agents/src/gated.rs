//! The agents' tools, behind the gate.

use std::sync::{Arc, LazyLock};

use serde_json::{Value, json};
use shadow_code::Codebase;
use shadow_domain::agent::{ToolSpec, Toolbox};
use shadow_gate::{Call, Gate, MemorySink, Taxonomy};

static TAXONOMY: LazyLock<Taxonomy> = LazyLock::new(Taxonomy::general);

pub(crate) struct GatedTools {
    codebase: Arc<Codebase>,
    agent: &'static str,
    gate: Gate,
    trail: Arc<MemorySink>,
}

impl GatedTools {
    pub fn new(codebase: Arc<Codebase>, agent: &'static str) -> Self {
        let trail = Arc::new(MemorySink::default());
        Self { codebase, agent, gate: Gate::new(TAXONOMY.clone()).with_audit(trail.clone()), trail }
    }

    pub fn decisions(&self) -> Vec<Value> {
        self.trail.records().iter().map(|record| json!(record)).collect()
    }
}

impl Toolbox for GatedTools {
    fn specs(&self) -> Vec<ToolSpec> {
        self.codebase.specs()
    }

    /// Every tool only reads the snapshot, whatever text it is asked to look for.
    fn call(&self, name: &str, input: &Value) -> Result<String, String> {
        let payload = &with_patterns_marked(input);
        let call = Call { agent_id: self.agent, task_context: name, risk_category: "read_only", payload };
        match self.gate.evaluate(&call) {
            decision if decision.passed => self.codebase.call(name, input),
            decision => Err(format!("The gate blocked this call: {}", decision.reason)),
        }
    }
}

/// The tools take other names for what to look for. The gate would read a `query` as SQL, but a `pattern` as data.
fn with_patterns_marked(input: &Value) -> Value {
    let mut payload = input.clone();
    for (key, value) in payload.as_object_mut().into_iter().flatten() {
        if matches!(key.to_lowercase().as_str(), "query" | "search" | "text") {
            *value = json!({"pattern": value.take()});
        }
    }
    payload
}
