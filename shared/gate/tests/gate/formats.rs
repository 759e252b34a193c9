use serde_json::json;
use shadow_gate::{Taxonomy, TracedCall, read_trace};

const TAXONOMY: &str = "{\"version\": 1, \"categories\": {\n\"é\": {\"delta\": 0.5, \"risk_keywords\": [\"a\"]}}}\n";
const TRACE: &str = concat!(
    r#"{"call_id": "a", "tool_name": "é", "risk_category": "execute", "payload": {}, "timestamp": 60}"#,
    "\n\n",
    r#"{"risk_category": "execute", "payload": {}, "agent_id": "b", "timestamp": "1970-01-01T01:01:00+01:00"}"#,
);

fn savings(text: &str) -> [Vec<u8>; 5] {
    let utf16 = format!("\u{FEFF}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    [
        text.into(),
        format!("\u{FEFF}{text}").into(),
        text.replace('\n', "\r\n").into(),
        text.replace('\n', "\r").into(),
        utf16,
    ]
}

fn trace(bytes: &[u8]) -> Result<Vec<TracedCall>, String> {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, bytes).unwrap();
    read_trace(file.path()).map_err(|error| error.to_string())
}

#[test]
fn the_built_in_taxonomies_have_their_categories() {
    let count = |name| Taxonomy::load(name).unwrap().names().count();
    assert_eq!([count("general"), count("financial"), count("legal")], [21, 15, 9]);
    assert_eq!(Taxonomy::general().category("command_execution").unwrap().delta(), 0.2);
}

#[test]
fn files_read_the_same_however_they_were_saved() {
    for bytes in savings(TAXONOMY) {
        assert_eq!(Taxonomy::parse(&bytes).unwrap().category("é").unwrap().delta(), 0.5);
    }
    for bytes in savings(TRACE) {
        let calls = trace(&bytes).unwrap();
        let read: Vec<_> =
            calls.iter().map(|call| (call.call_id.clone(), call.call().agent_id, call.timestamp)).collect();
        assert_eq!(read, [(json!("a"), "default", Some(60.0)), (json!(3), "b", Some(60.0))]);
    }
}

#[test]
fn a_faulty_taxonomy_is_reported_with_its_place() {
    let fault = |text: String| Taxonomy::parse(text.as_bytes()).unwrap_err().to_string();
    assert!(fault(TAXONOMY.replace("0.5", "5")).starts_with("delta is 5, but must be from 0 to 1 at line 2"));
    assert!(
        fault(TAXONOMY.replace("risk_keywords", "keywords")).starts_with("missing field `risk_keywords` at line 2")
    );
    assert!(fault(TAXONOMY.replace("}}}", "},\n\"é\": {}}}")).starts_with("the category é is given twice at line 3"));
    assert_eq!(Taxonomy::parse(b"{\n\"\xE9\"").unwrap_err().to_string(), "line 2 is not UTF-8. Save the file as UTF-8");
}

#[test]
fn a_faulty_trace_line_is_reported_with_its_place() {
    let fault = |line: &str| trace(format!("{TRACE}\n{line}").as_bytes()).unwrap_err();
    assert!(fault(r#"{"payload": {}}"#).contains("line 4, column 15: missing field `risk_category`"));
    assert!(fault("[1,").contains("line 4"));
    assert!(fault(r#"{"timestamp": 1767225600000}"#).contains("line 4, column 28: timestamp is neither"));
}
