//! From Python's values to JSON, giving up at the gate's limits, so that a cycle or a huge value costs little.

use pyo3::{
    prelude::*,
    types::{PyBool, PyDict, PyFloat, PyInt, PyList, PyString, PyTuple},
};
use serde_json::{Map, Number, Value};
use shadow_gate::{MAX_PAYLOAD_BYTES, MAX_PAYLOAD_DEPTH, Oversized};

enum Unreadable {
    Oversized(Oversized),
    Python(PyErr),
    RepeatedKey,
}

impl From<PyErr> for Unreadable {
    fn from(error: PyErr) -> Self {
        Self::Python(error)
    }
}

/// The error is a reason to block.
pub(crate) fn read(payload: &Bound<PyAny>) -> Result<Value, String> {
    Reader { bytes: 0 }.value(payload, 0).map_err(|fault| match fault {
        Unreadable::Oversized(limit) => limit.to_string(),
        Unreadable::Python(error) => format!("The payload cannot be read: {}", report(payload.py(), error)),
        Unreadable::RepeatedKey => "The payload has two keys that read the same as text.".into(),
    })
}

/// An exception's message may quote the payload, so only its type goes into a reason. Python reports the rest.
pub(crate) fn report(py: Python, error: PyErr) -> String {
    let name = error.get_type(py).name().map_or_else(|_| "an exception".into(), |name| name.to_string());
    error.write_unraisable(py, None);
    format!("it raised {name}.")
}

struct Reader {
    bytes: usize,
}

impl Reader {
    fn value(&mut self, value: &Bound<PyAny>, depth: usize) -> Result<Value, Unreadable> {
        self.count(1)?;
        if depth > MAX_PAYLOAD_DEPTH {
            return Err(Unreadable::Oversized(Oversized::Depth));
        }
        Ok(if let Ok(text) = value.cast::<PyString>() {
            self.text(text)?.into()
        } else if let Ok(fields) = value.cast::<PyDict>() {
            let mut object = Map::new();
            // A copy, since another thread may change the original while a value's own code runs.
            for (key, field) in fields.copy()? {
                let key = self.text(&key.cast::<PyString>().cloned().or_else(|_| key.str())?)?;
                if object.insert(key, self.value(&field, depth + 1)?).is_some() {
                    return Err(Unreadable::RepeatedKey);
                }
            }
            object.into()
        } else if value.is_instance_of::<PyList>() || value.is_instance_of::<PyTuple>() {
            Value::Array(value.try_iter()?.map(|item| self.value(&item?, depth + 1)).collect::<Result<_, _>>()?)
        } else if value.is_none() {
            Value::Null
        } else if let Ok(flag) = value.cast::<PyBool>() {
            flag.is_true().into()
        } else if value.is_instance_of::<PyInt>() || value.is_instance_of::<PyFloat>() {
            match value.extract::<i64>() {
                Ok(whole) => whole.into(),
                // JSON has no NaN. As text, it is an amount that cannot be read.
                Err(_) => {
                    value.extract().map(|real| Number::from_f64(real).map_or(real.to_string().into(), Value::Number))?
                }
            }
        } else {
            let plain = value.py().import("shadow_gate._plain")?.call_method1("plain", (value,))?;
            self.value(&plain, depth)?
        })
    }

    fn text(&mut self, text: &Bound<PyString>) -> Result<String, Unreadable> {
        let text = text.to_cow()?;
        self.count(text.len())?;
        Ok(text.into_owned())
    }

    fn count(&mut self, bytes: usize) -> Result<(), Unreadable> {
        self.bytes += bytes;
        if self.bytes > MAX_PAYLOAD_BYTES { Err(Unreadable::Oversized(Oversized::Bytes)) } else { Ok(()) }
    }
}
