//! SHA-256 in the lengths that Shadow uses.

use sha2::{Digest, Sha256};

pub fn sha256(bytes: impl AsRef<[u8]>) -> String {
    hex::encode(Sha256::digest(bytes))
}

/// 64 bits over several parts. Each part's length is hashed, so their borders count.
pub fn number(parts: &[impl AsRef<[u8]>]) -> u64 {
    let mut hasher = Sha256::new();
    for part in parts {
        hasher.update((part.as_ref().len() as u64).to_le_bytes());
        hasher.update(part);
    }
    hasher.finalize()[..8].iter().fold(0, |number, byte| number << 8 | u64::from(*byte))
}

/// [`number`] as 16 hex digits.
pub fn short(parts: &[impl AsRef<[u8]>]) -> String {
    format!("{:016x}", number(parts))
}
