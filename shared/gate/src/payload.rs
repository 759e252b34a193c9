//! A payload's limits and its hash.

use serde_json::Value;
use sha2::{Digest, Sha256};

/// Counts the bytes of keys and strings, and one more for each value.
pub const MAX_PAYLOAD_BYTES: usize = 1 << 20;
/// Lists and objects inside one another.
pub const MAX_PAYLOAD_DEPTH: usize = 32;

#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub enum Oversized {
    #[error("The payload is larger than {MAX_PAYLOAD_BYTES} bytes. Send less in one call.")]
    Bytes,
    #[error("The payload is nested deeper than {MAX_PAYLOAD_DEPTH} levels. Flatten it.")]
    Depth,
}

/// SHA-256, in hex, of the payload as compact JSON with sorted keys.
pub fn payload_hash(payload: &Value) -> Result<String, Oversized> {
    check_limits(payload)?;
    Ok(hex::encode(Sha256::digest(payload.to_string())))
}

pub(crate) fn check_limits(payload: &Value) -> Result<(), Oversized> {
    let mut left = MAX_PAYLOAD_BYTES;
    measure(payload, 0, &mut left)
}

fn measure(value: &Value, depth: usize, left: &mut usize) -> Result<(), Oversized> {
    spend(left, 1 + value.as_str().map_or(0, str::len))?;
    match value {
        Value::Array(_) | Value::Object(_) if depth == MAX_PAYLOAD_DEPTH => Err(Oversized::Depth),
        Value::Array(items) => items.iter().try_for_each(|item| measure(item, depth + 1, left)),
        Value::Object(fields) => fields.iter().try_for_each(|(key, field)| {
            spend(left, key.len())?;
            measure(field, depth + 1, left)
        }),
        _ => Ok(()),
    }
}

fn spend(left: &mut usize, bytes: usize) -> Result<(), Oversized> {
    *left = left.checked_sub(bytes).ok_or(Oversized::Bytes)?;
    Ok(())
}
