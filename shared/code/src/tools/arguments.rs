//! A tool's input, however a model spells it.

use serde_json::Value;
use shadow_domain::{change::Side, text::clip};

const MAX_CHARS: usize = 4096;

/// Other names that models use, in lower case and without `_` or `-`.
const ALIASES: [(&str, &[&str]); 7] = [
    ("path", &["path", "filepath", "file", "filename", "directory", "dir", "folder", "glob", "pathglob", "include"]),
    ("pattern", &["pattern", "regex", "query", "search", "text"]),
    ("symbol", &["symbol", "name", "symbolname", "function", "functionname", "identifier", "query", "target"]),
    ("start_line", &["startline", "start", "linestart", "fromline", "from", "offset", "line"]),
    ("end_line", &["endline", "end", "lineend", "toline", "to"]),
    ("side", &["side", "version"]),
    ("ignore_case", &["ignorecase", "caseinsensitive", "i"]),
];

pub(super) struct Arguments(Vec<(String, Value)>);

impl Arguments {
    pub fn new(input: &Value) -> Self {
        let decoded = input.as_str().and_then(|text| serde_json::from_str::<Value>(text).ok());
        let fields = decoded.as_ref().unwrap_or(input).as_object().into_iter().flatten();
        let given = fields.filter(|(_, value)| !value.is_null() && value.as_str() != Some(""));
        Self(given.map(|(key, value)| (key.to_lowercase().replace(['_', '-'], ""), value.clone())).collect())
    }

    pub fn text(&self, name: &str) -> Result<Option<String>, String> {
        match self.get(name) {
            None => Ok(None),
            Some(Value::String(text)) if text.len() > MAX_CHARS => Err(format!("`{name}` is too long.")),
            Some(Value::String(text)) => Ok(Some(text.clone())),
            Some(value @ (Value::Number(_) | Value::Bool(_))) => Ok(Some(value.to_string())),
            Some(_) => Err(format!("`{name}` must be one value, not a list or an object.")),
        }
    }

    pub fn required(&self, name: &str) -> Result<String, String> {
        self.text(name)?.ok_or_else(|| format!("`{name}` is required."))
    }

    /// A negative number, which models use for "the end", counts as none.
    pub fn number(&self, name: &str) -> Result<Option<u32>, String> {
        let Some(text) = self.text(name)? else { return Ok(None) };
        let number: f64 =
            text.trim().parse().map_err(|_| format!("`{name}` must be a number, not {}.", clip(&text, 40)))?;
        Ok((number >= 0.0).then_some(number as u32))
    }

    pub fn flag(&self, name: &str) -> bool {
        self.text(name).is_ok_and(|text| text.as_deref() == Some("true"))
    }

    pub fn side(&self) -> Result<Side, String> {
        match self.text("side")?.unwrap_or_default().to_lowercase().as_str() {
            "" | "new" | "head" | "right" | "after" => Ok(Side::New),
            "old" | "base" | "left" | "before" => Ok(Side::Old),
            _ => Err("`side` is \"new\" or \"old\".".into()),
        }
    }

    fn get(&self, name: &str) -> Option<&Value> {
        let aliases = ALIASES.iter().find(|(known, _)| *known == name).map(|(_, aliases)| *aliases);
        let field = |alias: &&str| self.0.iter().find(|(key, _)| key == alias).map(|(_, value)| value);
        aliases.unwrap_or(&[name]).iter().find_map(field)
    }
}
