//! JSON to and from the AWS SDK's own JSON type.

use aws_smithy_types::{Document, Number};
use serde_json::Value;

pub fn from_json(value: &Value) -> Document {
    match value {
        Value::Null => Document::Null,
        Value::Bool(flag) => Document::Bool(*flag),
        Value::Number(number) => {
            let whole = number.as_u64().map(Number::PosInt).or(number.as_i64().map(Number::NegInt));
            whole.or(number.as_f64().map(Number::Float)).map_or(Document::Null, Document::Number)
        }
        Value::String(text) => Document::String(text.clone()),
        Value::Array(items) => Document::Array(items.iter().map(from_json).collect()),
        Value::Object(fields) => Document::Object(fields.iter().map(|(k, v)| (k.clone(), from_json(v))).collect()),
    }
}

pub fn to_json(document: Document) -> Value {
    match document {
        Document::Null => Value::Null,
        Document::Bool(flag) => flag.into(),
        Document::Number(Number::PosInt(number)) => number.into(),
        Document::Number(Number::NegInt(number)) => number.into(),
        Document::Number(Number::Float(number)) => number.into(),
        Document::String(text) => text.into(),
        Document::Array(items) => items.into_iter().map(to_json).collect(),
        Document::Object(fields) => fields.into_iter().map(|(key, value)| (key, to_json(value))).collect(),
    }
}
