//! The documents name only what exists.

use std::process::Command;

use super::{read, template};

#[test]
fn every_test_that_the_threat_model_cites_exists() {
    let threats = read("SECURITY.md");
    let cells = threats.lines().filter_map(|row| row.strip_suffix("` |")?.rsplit_once("| `")).map(|(_, cell)| cell);
    let tests: Vec<&str> = cells.flat_map(|cell| cell.split("`, `")).collect();
    assert!(tests.len() > 30, "{tests:?}");
    for test in tests {
        let mut grep = Command::new("grep");
        grep.args(["-rqF", "--include=*.rs", &format!("fn {test}("), "functions", "shared", "tests"]);
        assert!(grep.current_dir(crate::workspace()).status().unwrap().success(), "there is no test {test}");
    }
}

#[test]
fn every_parameter_is_documented() {
    let manual = ["deploy", "settings", "cost"].map(|page| read(&format!("docs/{page}.md"))).concat();
    for name in template()["Parameters"].as_object().unwrap().keys() {
        assert!(manual.contains(&format!("`{name}`")), "{name}");
    }
}
