//! What Shadow proves itself with. No part of it is ever printed.

use std::fmt;

use serde_json::{Value, json};
use shadow_domain::{ErrorKind, Result};

#[derive(Clone, PartialEq, Eq)]
pub enum Credential {
    App { app_id: u64, private_key: String },
    Token(String),
}

impl Credential {
    /// Reads `{"app_id": 123, "private_key": "PEM"}`, where the id may be quoted, or `{"token": "..."}`.
    pub fn parse(json: &str) -> Result<Self> {
        let secret: Value = serde_json::from_str(json).unwrap_or_default();
        let text = |field: &str| secret[field].as_str().map(str::trim).filter(|text| !text.is_empty());
        let app_id = secret["app_id"].as_u64().or_else(|| text("app_id")?.parse().ok());
        match (app_id, text("private_key"), text("token")) {
            // A key pasted into a one-line field has its line breaks escaped twice.
            (Some(app_id), Some(key), None) => Ok(Self::App { app_id, private_key: key.replace("\\n", "\n") }),
            (None, None, Some(token)) => Ok(Self::Token(token.into())),
            _ => Err(ErrorKind::Operator.because(
                "the GitHub secret must be a JSON object that holds either \"app_id\" (a number) and \
                 \"private_key\" (the App's PEM file), or only \"token\"",
            )),
        }
    }

    /// `None` for the `{}` that a new stack's secret holds.
    pub fn parse_if_set(json: &str) -> Result<Option<Self>> {
        if matches!(json.trim(), "" | "{}") { Ok(None) } else { Self::parse(json).map(Some) }
    }

    /// What [`Self::parse`] reads.
    pub fn to_secret(&self) -> String {
        match self {
            Self::App { app_id, private_key } => json!({"app_id": app_id, "private_key": private_key}),
            Self::Token(token) => json!({"token": token}),
        }
        .to_string()
    }
}

impl fmt::Debug for Credential {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::App { app_id, .. } => write!(formatter, "App({app_id})"),
            Self::Token(_) => formatter.write_str("Token"),
        }
    }
}
