mod deployed;
mod documents;
mod machine;
mod privileges;
mod template;

use serde_json::Value;

const STAGES: [&str; 6] = ["ingress", "preflight", "investigator", "critic", "reporter", "act"];

fn read(path: &str) -> String {
    std::fs::read_to_string(crate::workspace().join(path)).unwrap_or_else(|error| panic!("{path}: {error}"))
}

/// Without its tags: `!Ref Table` reads as `"Table"`. The linter checks those.
fn template() -> Value {
    serde_saphyr::from_str(&read("template.yaml")).unwrap()
}

fn resource(name: &str) -> Value {
    template()["Resources"][name]["Properties"].take()
}

fn function(stage: &str) -> Value {
    resource(&(stage[..1].to_uppercase() + &stage[1..]))
}

/// The items of a list, or a lone value.
fn each(value: &Value) -> &[Value] {
    match value {
        Value::Null => &[],
        Value::Array(items) => items,
        lone => std::slice::from_ref(lone),
    }
}

fn texts(value: &Value) -> Vec<&str> {
    each(value).iter().map(|text| text.as_str().unwrap()).collect()
}
