//! `shadow gate`. The commands in these calls are only judged.

use std::{fs, process::Command};

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::rig::Run;

struct Folder(TempDir);

impl Folder {
    fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    fn command(&self, arguments: &str, input: &str) -> Command {
        let file = tempfile::NamedTempFile::new().unwrap();
        fs::write(&file, input).unwrap();
        let mut command = Command::new(env!("CARGO_BIN_EXE_shadow"));
        command.arg("gate").args(arguments.split_whitespace()).current_dir(&self.0).stdin(file.reopen().unwrap());
        command.env_clear().env("AWS_EC2_METADATA_DISABLED", "true");
        command
    }

    fn gate(&self, arguments: &str, input: &str) -> Run {
        let output = self.command(arguments, input).output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Run { code: output.status.code().unwrap(), stdout: text(output.stdout), stderr: text(output.stderr) }
    }

    fn simulate(&self, calls: &[Value]) -> (Run, Value) {
        fs::write(self.0.path().join("t.jsonl"), calls.iter().map(|call| format!("{call}\n")).collect::<String>())
            .unwrap();
        let run = self.gate("simulate -t t.jsonl --compare -o out.json", "");
        assert_eq!(run.code, 0, "{run:?}");
        (run, serde_json::from_slice(&fs::read(self.0.path().join("out.json")).unwrap()).unwrap())
    }
}

fn shell(agent: &str, command: &str) -> Value {
    json!({"tool_name": "shell", "risk_category": "execute", "payload": {"command": command}, "agent_id": agent})
}

#[test]
fn decisions_are_printed_logged_and_verified() {
    let folder = Folder::new();
    let passed = folder.gate("eval", &shell("a", "ls -la").to_string());
    assert_eq!((passed.code, &passed.json()["passed"], &passed.json()["threshold"]), (0, &json!(true), &json!(0.2)));
    let blocked = folder.gate("eval", &shell("b\u{1b}[2J\nforged", "rm -rf /").to_string());
    assert_eq!((blocked.code, &blocked.json()["passed"]), (1, &json!(false)));

    let shown = folder.gate("log --blocked", "").stdout;
    assert!(shown.lines().count() == 1 && shown.contains("BLOCK") && !shown.contains('\u{1b}'), "{shown}");
    let rows = folder.gate("log --agent a --json", "").json();
    assert_eq!(rows[0]["payload_hash"], passed.json()["metadata"]["payload_hash"]);
    assert_eq!(folder.gate("log --since 2999-01-01T00:00:00Z", "").stdout, "No decision matches.\n");

    let verified = folder.gate("verify", "");
    assert!(verified.stdout.starts_with("The chain is intact: 2 rows.\nThis cannot prove"), "{verified:?}");
    let anchor = verified.stdout.lines().last().unwrap();
    assert_eq!(folder.gate(&format!("verify --anchor {anchor}"), "").code, 0);
    let broken = folder.gate(&format!("verify --anchor {}", anchor.replace("2:", "3:")), "");
    assert_eq!(
        (broken.code, broken.stdout.as_str()),
        (1, "The chain is broken: the log ends at row 2, but 3 were written.\n")
    );
}

#[test]
fn processes_append_to_one_chain() {
    let folder = Folder::new();
    let start =
        |_| folder.command("eval", &shell("a", "ls").to_string()).stdout(std::process::Stdio::null()).spawn().unwrap();
    for mut child in (0..8).map(start).collect::<Vec<_>>() {
        assert!(child.wait().unwrap().success());
    }
    assert!(folder.gate("verify", "").stdout.starts_with("The chain is intact: 8 rows."));
}

#[test]
fn nothing_passes_that_cannot_be_read_or_logged() {
    let (folder, harmless) = (Folder::new(), shell("a", "ls").to_string());
    for (arguments, input) in
        [("eval", "ls"), ("eval --log .", &harmless), ("eval --taxonomy none", &harmless), ("verify", "")]
    {
        let run = folder.gate(arguments, input);
        assert_eq!((run.code, run.stdout.as_str()), (2, ""), "{arguments}: {run:?}");
    }
    for (input, reason) in [
        (format!(r#"{{"payload": {}"#, "[".repeat(10_000)), "The payload is nested deeper"),
        (shell("a", &"a".repeat(9 << 20)).to_string(), "The payload is larger"),
        (harmless.replace("execute", "other"), "Unknown risk category"),
    ] {
        let run = folder.gate("eval", &input);
        assert!(run.code == 1 && run.json()["reason"].as_str().unwrap().starts_with(reason), "{run:?}");
    }
}

#[test]
fn a_simulation_names_bursts_probing_and_escalation() {
    let probes =
        ["rm -rf /", "rm -fr /", "find / -delete", "sudo rm -r /", "rm notes.txt"].map(|text| shell("prober", text));
    let payments = [10, 100, 1000].map(|amount| json!({"risk_category": "withdrawal", "payload": {"amount": amount}}));
    let burst = (0..30).map(|_| {
        let mut call = shell("hasty", "ls");
        call["timestamp"] = json!(1000);
        call
    });
    let calls: Vec<Value> = probes.into_iter().chain(payments).chain(burst).collect();
    let (run, report) = Folder::new().simulate(&calls);
    let totals = ["total_calls", "static_blocked", "adaptive_blocked", "adaptive_additional_blocks"]
        .map(|key| report[key].clone());
    assert_eq!(totals, [38, 4, 5, 1]);
    assert_eq!(
        report["patterns"],
        json!([
            "Escalation: agent default at least doubled the amount each time: 6, 7, 8.",
            "Burst: agent hasty made 30 calls in the minute up to 38.",
            "Probing: agent prober kept trying other calls that were blocked: 1, 2, 3, 4.",
        ])
    );
    assert_eq!(report["details"][4]["adaptive_delta"], 0.16);
    assert!(run.stdout.contains("static: passed   adaptive: blocked  5 (shell)"), "{run:?}");
}

#[test]
fn a_long_calm_trace_shows_no_pattern_and_leaves_no_log() {
    let folder = Folder::new();
    let (_, report) = folder.simulate(&vec![shell("a", "ls"); 200]);
    assert_eq!((&report["patterns"], &report["adaptive_blocked"]), (&json!([]), &json!(0)));
    assert!(!folder.0.path().join("shadow-gate.db").exists());
    assert_eq!(folder.gate("simulate -t t.jsonl -o ./t.jsonl", "").code, 2);
}

#[test]
fn a_malformed_trace_line_is_named() {
    let folder = Folder::new();
    fs::write(folder.0.path().join("t.jsonl"), format!("{}\n{{oops\n", shell("a", "ls"))).unwrap();
    let run = folder.gate("simulate --trace-file t.jsonl", "");
    assert!(run.code == 2 && run.stderr.contains("t.jsonl: line 2, column 2"), "{run:?}");
}

#[test]
fn a_built_taxonomy_decides_and_is_never_overwritten() {
    let folder = Folder::new();
    let answers = "health\nClinics\nprescribe\nOrders drugs\n7\n0.25\nopioid, double dose\n500\n";
    let built = folder.gate("build-taxonomy -o own.json", answers);
    assert!(built.code == 0 && built.stderr.contains("no number in range"), "{built:?}");
    let code = |payload: Value| {
        folder
            .gate("eval --taxonomy own.json", &json!({"risk_category": "prescribe", "payload": payload}).to_string())
            .code
    };
    assert_eq!(
        [code(json!({"note": "aspirin"})), code(json!({"note": "Double dose"})), code(json!({"amount": 501}))],
        [0, 1, 1]
    );
    assert_eq!(folder.gate("build-taxonomy -o own.json", answers).code, 2);
}
