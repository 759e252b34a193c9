//! What is printed.

use insta::assert_snapshot;
use serde_json::json;
use shadow_fake_model::Reply;

use crate::rig::{Project, found, upheld};

#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
async fn a_finding_in_each_format() {
    let (project, _model) = Project::buggy().await;
    project.write("Cargo.lock", "version = 4\n");

    let text = project.shadow("review");
    assert_eq!(text.stderr, "");
    assert_snapshot!(text.stdout, @r"
    medium: Divides by one too few
     --> shop/cart.py:4:5
      |
    4 |     return sum(prices) / (len(prices) - 1)
      |     ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
      |
      = failure: One price raises `ZeroDivisionError`.
      = hypothesis: The divisor is 0 for a single price.
      = critic: upheld, 9/10. The guard covers only an empty list.
    help: a possible fix
      |
    4 -     return sum(prices) / (len(prices) - 1)
    4 +     return sum(prices) / len(prices)
      |

    Not reviewed:
      Cargo.lock: lock file

    Changes the average.
    1 finding. Covered 1 of 2 changed files, from c7da740 to the working tree. 2 model calls.
    ");
    assert_snapshot!(project.shadow("review --format markdown").stdout, @r"
    ### Shadow: 1 open finding

    Changes the average.

    | Status | Severity | Finding | Where | Id |
    |---|---|---|---|---|
    | open | medium | Divides by one too few | `shop/cart.py:4` | `6c103ac2` |

    ---

    `shop/cart.py:4`

    **MEDIUM: Divides by one too few**

    One price raises `ZeroDivisionError`.

    Suggested:

    ```
        return sum(prices) / len(prices)
    ```

    <details>
    <summary>Refutation Trail</summary>

    **Hypothesis**

    The divisor is 0 for a single price.

    **The Critic's attempt to disprove it** (upheld, confidence 9/10)

    The guard covers only an empty list.

    **Evidence**

    `shop/cart.py:4`

    ```
    return sum(prices) / (len(prices) - 1)
    ```

    <sub>Finding `6c103ac2`</sub>

    </details>

    ---

    Reviewed 1 of 2 changed files at the working tree

    <details>
    <summary>Not reviewed (1)</summary>

    - `Cargo.lock`: lock file

    </details>
    ");

    let report = project.shadow("review --format json").json();
    assert_eq!(report["files"][0], json!({"path": "Cargo.lock", "reviewed": false, "reason": "lock file"}));
    assert_eq!((&report["findings"][0]["severity"], &report["dropped"]), (&json!("medium"), &json!([])));
    for field in ["input_tokens", "output_tokens", "cache_read_tokens", "cache_write_tokens", "cost_usd"] {
        assert!(report["usage"][field].is_number(), "{field}");
    }

    let sarif = project.shadow("review --format sarif").json();
    let result = &sarif["runs"][0]["results"][0];
    assert_eq!((&sarif["version"], &result["level"]), (&json!("2.1.0"), &json!("warning")));
    let place = json!({"artifactLocation": {"uri": "shop/cart.py"}, "region": {"startLine": 4, "endLine": 4}});
    assert_eq!(result["locations"][0]["physicalLocation"], place);
}

#[test]
fn the_built_in_checks_need_no_model_and_print_no_secret() {
    let project = Project::new();
    let key = ["gh", "p_", "Zq7Lm2Xv9Rt4Hb8Nc3Wd6Yf1Ks5Pj0Ga7Ue2"].concat();
    project.write("deploy.py", &format!("token = '{key}'\n"));

    let run = project.shadow("review --fail-on high");

    assert_eq!(run.code, 1);
    assert_snapshot!(run.stdout, @r"
    critical[leaked-secret]: Leaked GitHub token
     --> deploy.py:1:1
      |
    1 | token = '[REDACTED GitHub token]'
      | ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
      |
      = failure: Anyone who can read the repository can use this GitHub token, and removing the line leaves it in the
                 history. Revoke it, and read its replacement from the environment or a secret store.

    note: No model looked at this change: only the built-in checks ran.
          Add one with --model bedrock, --model anthropic:ID or --model openai:ID.

    1 finding from the built-in checks. Covered 1 of 1 changed file, from c7da740 to the working tree.
    ");
    for format in ["json", "markdown", "sarif"] {
        assert!(!project.shadow(&format!("review --format {format}")).stdout.contains(&key));
    }
}

#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
async fn no_escape_code_reaches_the_terminal() {
    let (project, model) = Project::buggy().await;
    project.write("odd\x1b[2J.lock", "lock\n");
    model.script(|asked| if asked.offers("submit_verdict") { upheld() } else { found("Clears \x1b[2J it \u{9b}2J") });

    for format in ["text", "json", "markdown", "sarif"] {
        let run = project.shadow(&format!("review --format {format}"));
        assert!(run.stdout.contains("Clears") && !run.stdout.contains(['\x1b', '\u{9b}']), "{run:#?}");
    }
}

#[test]
fn the_demo_says_it_is_a_replay_and_shows_one_finding_upheld_and_one_overturned() {
    let project = Project::empty();

    let (run, report) = (project.shadow("demo"), project.shadow("demo --format json").json());

    assert!(run.code == 0 && run.stdout.contains("This is a replay"), "{run:#?}");
    assert_eq!(["findings", "dropped"].map(|list| report[list].as_array().unwrap().len()), [1, 1]);
    assert!(report["dropped"][0]["reason"].as_str().unwrap().starts_with("overturned by the Critic"));
}

#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
async fn a_fix_of_several_lines_is_shown_whatever_they_hold() {
    let (project, model) = Project::buggy().await;
    project.write("notes.txt", &format!("\t価格 é first\r\n\r\nthird 👩‍💻\r\n{}\r\n", "wide 価 ".repeat(200)));
    for (end, suggestion) in
        [(1, "\t価格 é first\nmended"), (2, "mended"), (3, "\t価格 è\n\n\nmended 👩"), (4, "mended")]
    {
        let finding = json!({
            "path": "notes.txt", "line": 1, "end_line": end, "title": "Wrong", "severity": "low", "confidence": 7,
            "hypothesis": "It is.", "evidence": [{"path": "notes.txt", "line": 1, "quote": "é first"}],
            "suggestion": suggestion,
        });
        let submitted = Reply::tool("submit_findings", json!({"findings": [finding]}));
        model.script(move |asked| if asked.offers("submit_verdict") { upheld() } else { submitted.clone() });

        let run = project.shadow("review");

        assert!(run.code == 0 && run.stdout.contains("mended"), "{run:#?}");
    }
}
