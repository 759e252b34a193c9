use clap::Args;
use schemars::generate::SchemaSettings;
use serde_json::{Value, json};
use shadow_domain::{Result, settings::Settings};

use crate::output;

const SWITCH_WORDS: [&str; 8] = ["1", "true", "yes", "on", "0", "false", "no", "off"];

/// Print the JSON Schema of .shadow.yml
#[derive(Args)]
pub struct Schema;

impl Schema {
    pub fn run(self) -> Result<u8> {
        let generator = SchemaSettings::draft07().with(|settings| settings.inline_subschemas = true).into_generator();
        let mut schema = generator.into_root_schema_for::<Settings>().to_value();
        loosen(&mut schema);
        schema["title"] = ".shadow.yml".into();
        schema["description"] = "A repository's settings for Shadow. Every key is optional.".into();
        schema.sort_all_objects();
        output::print(&output::json(&schema));
        Ok(0)
    }
}

/// Widens a setting's schema to what the loader reads as meant: no value at all, `"yes"` for a switch, `"5"` for a
/// number, a choice in any letter case, and one entry for a list.
fn loosen(schema: &mut Value) {
    let Some(keywords) = schema.as_object_mut() else { return };
    keywords.remove("format");
    let notes: Vec<_> = ["description", "default"].iter().filter_map(|name| keywords.remove_entry(*name)).collect();
    let (none, words) = (json!({"type": "null"}), choices(schema));
    let text = |pattern: String| json!({"type": "string", "pattern": format!(r"^\s*({pattern})\s*$")});
    *schema = match schema["type"].as_str() {
        _ if !words.is_empty() => json!({"anyOf": [{"enum": words}, text(in_any_case(&words)), none]}),
        Some("boolean") => json!({"anyOf": [schema, {"enum": [0, 1]}, text(in_any_case(&SWITCH_WORDS)), none]}),
        Some("integer") => json!({"anyOf": [schema, text(r"-?\d+".into()), none]}),
        Some("number") => json!({"anyOf": [schema, text(r"-?\d+(\.\d+)?([eE][-+]?\d+)?".into()), none]}),
        Some("string") => json!({"type": ["string", "number", "boolean", "null"]}),
        Some("array") => json!({"anyOf": [list(schema), none]}),
        Some("object") => {
            schema["type"] = json!(["object", "null"]);
            let keys = schema.get_mut("properties").and_then(Value::as_object_mut);
            keys.into_iter().flat_map(|keys| keys.values_mut()).for_each(loosen);
            if schema["additionalProperties"]["type"] == "array" {
                schema["additionalProperties"] = list(&schema["additionalProperties"]);
            }
            schema.take()
        }
        _ => schema.take(),
    };
    // A section's default only repeats those of its keys.
    for (name, note) in notes.into_iter().filter(|(_, note)| !note.is_object()) {
        schema[name] = note;
    }
}

fn list(schema: &Value) -> Value {
    let words = choices(&schema["items"]);
    let entry =
        if words.is_empty() { json!({"type": ["string", "number", "boolean"]}) } else { json!({"enum": words}) };
    json!({"anyOf": [{"type": "array", "items": entry}, entry]})
}

/// The words of an enum, which has one branch for each when they are documented or optional.
fn choices(schema: &Value) -> Vec<String> {
    let each = |keyword: &str| schema[keyword].as_array().into_iter().flatten();
    let own = each("enum").chain(schema.get("const")).filter_map(Value::as_str).map(String::from);
    own.chain(each("oneOf").chain(each("anyOf")).flat_map(choices)).collect()
}

/// JSON Schema's patterns take no flags.
fn in_any_case(words: &[impl AsRef<str>]) -> String {
    let letter = |c: char| if c.is_ascii_lowercase() { format!("[{c}{}]", c.to_ascii_uppercase()) } else { c.into() };
    words.iter().map(|word| word.as_ref().chars().map(letter).collect::<String>()).collect::<Vec<_>>().join("|")
}
