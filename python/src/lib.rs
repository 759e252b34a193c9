//! `shadow_gate._native`: the gate and its log, as plainly as Python can call them. `_native.pyi` has the types.

#![cfg(feature = "extension")]

mod payload;

use std::{path::PathBuf, sync::Arc};

use pyo3::{
    exceptions::{PyOSError, PyValueError},
    prelude::*,
};
use serde_json::{Value, json};
use shadow_gate::{AdaptiveScorer, Behaviour, Call, Category, Failure, Score, Scorer, StaticScorer, Taxonomy};
use shadow_gate_log::{Anchor, AuditLog, DEFAULT_PATH, Filter, LogReader, PATH_VARIABLE, Verification};

/// passed, score, threshold, reason, latency, K, V, the payload's hash.
type Decided = (bool, f64, f64, String, f64, f64, u64, String);

#[pyclass(frozen)]
struct Gate(shadow_gate::Gate);

#[pymethods]
impl Gate {
    /// `scorer` is a built-in one's name, or a name and the user's function.
    #[new]
    fn new(taxonomy: PathBuf, scorer: String, score: Option<Py<PyAny>>, log: &Log) -> PyResult<Self> {
        let gate = shadow_gate::Gate::new(Taxonomy::load(taxonomy).map_err(value_error)?);
        let gate = match score {
            Some(score) => gate.with_scorer(UserScorer { name: scorer, score }),
            None if scorer == "AdaptiveScorer" => gate.with_scorer(AdaptiveScorer),
            None => gate,
        };
        Ok(Self(gate.with_audit(log.0.clone())))
    }

    fn evaluate(&self, agent_id: &str, task_context: &str, risk_category: &str, payload: &Bound<PyAny>) -> Decided {
        let read = payload::read(payload);
        let call = Call { agent_id, task_context, risk_category, payload: read.as_ref().unwrap_or(&Value::Null) };
        let decision = payload.py().detach(|| match &read {
            Ok(_) => self.0.evaluate(&call),
            Err(reason) => self.0.refuse(&call, reason),
        });
        let shadow_gate::Decision { passed, risk_score, threshold, reason, latency_ms, metadata, .. } = decision;
        (
            passed,
            risk_score,
            threshold,
            reason,
            latency_ms,
            metadata.pass_rate,
            metadata.recent_calls,
            metadata.payload_hash,
        )
    }
}

struct UserScorer {
    name: String,
    score: Py<PyAny>,
}

impl Scorer for UserScorer {
    fn name(&self) -> &str {
        &self.name
    }

    fn score(&self, call: &Call, category: &Category, behaviour: Behaviour) -> Result<Score, Failure> {
        let mut config = serde_json::to_value(category.spec())?;
        config["name"] = json!(category.name());
        config["K"] = json!(behaviour.pass_rate);
        config["V"] = json!(behaviour.recent_calls);
        config["daily_calls"] = json!(behaviour.daily_calls);
        Python::attach(|py| {
            let scored = self.score.call1(py, (call.payload.to_string(), config.to_string(), call.agent_id));
            match scored.and_then(|value| value.extract::<f64>(py)) {
                Ok(value) => Ok(Score { value, reason: format!("The scorer {} gave {value}.", self.name) }),
                Err(error) => Err(payload::report(py, error).into()),
            }
        })
    }
}

/// What a built-in scorer gives, for a category described as the user's scorer gets it.
#[pyfunction]
fn score(payload: &Bound<PyAny>, config: &Bound<PyAny>, adaptive: bool) -> PyResult<f64> {
    let (payload, config) = (payload::read(payload).map_err(value_error)?, payload::read(config).map_err(value_error)?);
    let name = config["name"].as_str().unwrap_or_default();
    let category =
        Category::new(name, serde_json::from_value(config.clone()).map_err(value_error)?).map_err(value_error)?;
    let behaviour = Behaviour {
        pass_rate: config["K"].as_f64().unwrap_or(1.0),
        recent_calls: config["V"].as_u64().unwrap_or(0),
        daily_calls: config["daily_calls"].as_u64().unwrap_or(0),
    };
    let scorer: &dyn Scorer = if adaptive { &AdaptiveScorer } else { &StaticScorer };
    let call = Call { agent_id: "", task_context: "", risk_category: name, payload: &payload };
    Ok(scorer.score(&call, &category, behaviour).map_err(value_error)?.value)
}

#[pyclass(frozen, weakref)]
struct Log(Arc<AuditLog>);

#[pymethods]
impl Log {
    #[new]
    fn new(py: Python, path: PathBuf) -> PyResult<Self> {
        Ok(Self(Arc::new(py.detach(|| AuditLog::open(&path)).map_err(os_error)?)))
    }

    /// As JSON.
    fn entries(&self, py: Python, agent_id: Option<String>, limit: u32, offset: u32) -> PyResult<String> {
        let filter = Filter { agent_id, limit, offset, ..Filter::default() };
        let entries = py.detach(|| LogReader::open(self.0.path())?.entries(&filter)).map_err(os_error)?;
        serde_json::to_string(&entries).map_err(value_error)
    }

    /// Whether the chain is intact, and its anchor or its first fault.
    fn verify(&self, py: Python, anchor: Option<&str>) -> PyResult<(bool, String)> {
        let anchor: Option<Anchor> = anchor.map(str::parse).transpose().map_err(value_error)?;
        Ok(match py.detach(|| LogReader::open(self.0.path())?.verify(anchor.as_ref())).map_err(os_error)? {
            Verification::Intact(head) => (true, head.to_string()),
            Verification::Broken(fault) => (false, fault),
        })
    }
}

fn value_error(error: impl ToString) -> PyErr {
    PyValueError::new_err(error.to_string())
}

fn os_error(error: impl ToString) -> PyErr {
    PyOSError::new_err(error.to_string())
}

#[pymodule]
fn _native(module: &Bound<PyModule>) -> PyResult<()> {
    module.add("DEFAULT_LOG_PATH", DEFAULT_PATH)?;
    module.add("LOG_PATH_VARIABLE", PATH_VARIABLE)?;
    module.add_class::<Gate>()?;
    module.add_class::<Log>()?;
    module.add_function(wrap_pyfunction!(score, module)?)
}
