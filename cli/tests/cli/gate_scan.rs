use std::fs;

use crate::rig::Project;

const SHELL: &str = "import os\nfrom langchain.tools import tool\n@tool\ndef weather(city):\n    os.system(city)\n";
const READER: &str = "from crewai.tools import tool\n@tool\ndef get_time():\n    return 1\n";
const WRAPPER: &str = "from shadow_gate.framework.langchain import ShadowAuditTool\nfrom a import weather\nsafe = ShadowAuditTool(weather)\n";

fn project(files: &[&str]) -> Project {
    let project = Project::empty();
    ["a.py", "b.py"].iter().zip(files).for_each(|(path, text)| project.write(path, text));
    project
}

#[test]
fn exit_codes_follow_the_worst_ungated_tool() {
    let cases: [(&[&str], [i32; 4]); 5] = [
        (&[], [0, 0, 0, 0]),
        (&[SHELL], [0, 1, 0, 2]),
        (&[SHELL, WRAPPER], [0, 0, 0, 0]),
        (&[READER], [0, 0, 0, 1]),
        (&["def broken(:\n"], [0, 1, 1, 1]),
    ];
    for (files, expected) in cases {
        let project = project(files);
        let commands = ["check", "check --fail-on-ungated", "check -f CrewAI --fail-on-ungated", "assess ."];
        assert_eq!(commands.map(|command| project.shadow(&format!("gate {command}")).code), expected, "{files:?}");
    }
}

#[test]
fn check_lists_each_tool_with_its_reason() {
    insta::assert_snapshot!(project(&[SHELL, READER]).shadow("gate check").stdout, @r"
    RISK      GATED  TOOL      FRAMEWORK  CATEGORY   WHERE
    critical  no     weather   langchain  execute    a.py:4 (calls os.system)
    low       no     get_time  crewai     read_only  b.py:3 (its name says so)

    2 of 2 tools ungated: 1 critical, 1 low. Scanned 2 Python files.
    ");
}

#[test]
fn a_wrong_path_or_taxonomy_is_named() {
    for command in ["check nowhere", "check -o nowhere/report.html", "assess . -t nowhere"] {
        let run = project(&[READER]).shadow(&format!("gate {command}"));
        assert!(run.code == 2 && run.stderr.contains("nowhere"), "{run:?}");
    }
}

#[test]
fn the_report_maps_findings_and_keeps_text_as_text() {
    let page = |files: &[&str]| {
        let project = project(files);
        project.shadow("gate assess . -c -o report.html");
        fs::read_to_string(project.dir.join("report.html")).unwrap()
    };
    let named = page(&["from langchain.tools import Tool\nt = Tool(name='<script>\"&\x1b', func=eval)\n"]);
    assert!(named.contains("&lt;script&gt;&quot;&amp;") && !named.contains("<script") && !named.contains('\x1b'));
    assert!(named.contains("Gap: 1 of 1") && named.contains("Remedies"));
    let gated = page(&[SHELL, WRAPPER]);
    assert!(gated.contains("1 of 1 gated") && !gated.contains("Gap:") && !gated.contains("Remedies"));
    assert!(page(&["def broken(:\n"]).contains("Not established"));
}
