//! `shadow eval`, with a scripted reviewer and a scripted judge.

use serde_json::{Value, json};
use shadow_fake_model::{Asked, FakeModel, Reply};

use crate::rig::{CART, Project, Run, WRONG, upheld};

const RUN: &str = "eval run corpus.json --repo acme/shop=. --format json";

/// `buggy` has two known bugs and `clean` has none.
async fn corpus() -> (Project, FakeModel) {
    let (project, model) = Project::buggy().await;
    project.git("commit -q -a -m Change");
    project.commit("second.py", "second = 3\n");
    project.commit("AGENTS.md", "Hindsight: the divisor is wrong.\n");
    let case = |id, split, base, head, bugs| {
        let (base, head) = (project.git(&format!("rev-parse {base}")), project.git(&format!("rev-parse {head}")));
        json!({"id": id, "repo": "acme/shop", "split": split, "base_sha": base, "head_sha": head, "bugs": bugs})
    };
    let bugs = ["The divisor is one too small.", "Nobody finds this."]
        .map(|description| json!({"file": "shop/cart.py", "line_start": 4, "description": description}));
    let cases = [case("buggy", "tune", "@~3", "@~2", json!(bugs)), case("clean", "test", "@~2", "@~1", json!([]))];
    project.write("corpus.json", &json!({"cases": cases}).to_string());
    model.script(script);
    (project, model)
}

/// A title's first word is the judge's ruling, and its second what becomes of the claim.
fn script(asked: &Asked) -> Reply {
    let claim = |path: &str, line: u32, title: &str, quote: &str| {
        let hypothesis = format!("Why{}", title.replace(' ', ""));
        json!({"path": path, "line": line, "title": title, "severity": "high", "confidence": 7, "hypothesis": hypothesis,
               "evidence": [{"path": path, "line": line, "quote": quote}]})
    };
    if asked.offers("submit_matches") {
        let titles = asked.opening.lines().filter_map(|line| line.strip_prefix("Title: ")?.split(' ').next());
        let matches =
            (1..).zip(titles).map(|(n, ruling)| json!({"candidate": n, "ruling": ruling, "bug": 1, "reason": "Read."}));
        Reply::tool("submit_matches", json!({"matches": matches.collect::<Vec<_>>()}))
    } else if asked.offers("submit_verdict") {
        let verdict = |verdict, confidence| {
            Reply::tool(
                "submit_verdict",
                json!({"verdict": verdict, "confidence": confidence, "challenge": "Read it."}),
            )
        };
        match asked.opening.lines().find_map(|line| line.strip_prefix("Title: ")?.split(' ').nth(1)) {
            Some("refuted") => verdict("overturned", 9),
            Some("doubted") => verdict("upheld", 3),
            _ => upheld(),
        }
    } else if !asked.opening.contains(WRONG) {
        Reply::tool("submit_findings", json!({"findings": [claim("second.py", 1, "false alarm", "second = 3")]}))
    } else if asked.turn == 1 {
        Reply::tool("read_file", json!({"path": "shop/cart.py"}))
    } else {
        let findings = [
            (4, "known divisor", WRONG),
            (1, "real signature", "def average(prices):"),
            (2, "false refuted", "if not prices:"),
            (3, "real doubted", "return 0"),
            (4, "false invented", "nowhere_in_the_code()"),
        ];
        let findings = findings.map(|(line, title, quote)| claim("shop/cart.py", line, title, quote));
        Reply::tool("submit_findings", json!({"findings": findings}))
    }
}

fn share(figure: &Value) -> (u64, u64) {
    (figure["count"].as_u64().unwrap(), figure["of"].as_u64().unwrap())
}

fn judges(model: &FakeModel) -> Vec<Asked> {
    model.requests().into_iter().filter(|asked| asked.offers("submit_matches")).collect()
}

fn assert_refused(run: Run, says: &str) {
    assert!(run.code == 2 && run.stderr.contains(says), "{says}: {run:#?}");
}

#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
async fn changes_can_be_reviewed_as_later_pushes_in_a_folder_of_their_own() {
    let (project, model) = corpus().await;

    let run = project.shadow(&format!("{RUN} --out a --as-push"));

    assert_eq!(share(&run.json()["recall"]), (1, 2));
    let hunts: Vec<_> = model.requests().into_iter().filter(|asked| asked.offers("submit_findings")).collect();
    assert!(hunts.len() == 3 && hunts.iter().all(|hunt| hunt.system.contains("reviewed already")));
    assert_refused(project.shadow(&format!("{RUN} --out a")), "use a new folder");
}

#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
async fn a_run_scores_what_was_posted_and_what_was_dropped() {
    let (project, model) = corpus().await;

    let run = project.shadow(&format!("{RUN} --out a"));

    let score = run.json();
    assert_eq!(run.code, 0, "{run:#?}");
    let shares = ["recall", "precision_known", "precision_known_or_real", "clean_changes_with_a_false_finding"];
    assert_eq!(shares.map(|name| share(&score[name])), [(1, 2), (1, 3), (2, 3), (1, 1)]);
    assert_eq!(share(&score["removed_by_evidence_check"]["false"]), (1, 1));
    assert_eq!((share(&score["removed_by_critic"]["false"]), &score["removed_by_critic"]["real"]), ((1, 2), &json!(1)));
    assert_eq!(score["missed"], json!(["buggy#2"]));
    // Four Critics side by side are one turn: the changes take 3 and 2.
    assert_eq!(score["median_turns_in_sequence"], json!({"value": 2.5, "low": 2.0, "high": 3.0}));
    let text = project.shadow("eval report a").stdout;
    assert!(text.contains("1 of 2, 50% (9 to 91)") && text.contains("A model judged"), "{text}");

    let judges = judges(&model);
    let judge = judges.iter().find(|asked| asked.opening.contains("Nobody finds this.")).unwrap();
    assert!(judges.len() == 2 && judge.offers("read_file"));
    assert!(["Whyfalseinvented", "Whyfalserefuted"].iter().all(|why| judge.opening.contains(why)));
    assert!(["posted", "dropped", "Critic", "Read it."].iter().all(|fate| !judge.opening.contains(fate)));
    for asked in model.requests() {
        assert!(!asked.text.contains("Hindsight"));
        assert!(asked.offers("submit_matches") || !asked.text.contains("Nobody finds this."));
    }
}

#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
async fn a_failure_is_never_clean_and_a_second_run_pays_only_for_what_is_missing() {
    let (project, model) = corpus().await;
    model.script(|asked| match asked.offers("submit_matches") {
        true => {
            Reply::tool("submit_matches", json!({"matches": [{"candidate": 1, "ruling": "false", "reason": "One."}]}))
        }
        false if asked.opening.contains("second = 3") => Reply::http_error(401),
        false => script(asked),
    });
    let run = project.shadow(&format!("{RUN} --out a"));
    let score = run.json();
    assert_eq!(
        (run.code, share(&score["recall"]), share(&score["clean_changes_with_a_false_finding"])),
        (3, (0, 2), (0, 0))
    );
    assert!(score["unfinished"]["buggy"].as_str().unwrap().contains("the judge failed"), "{score}");
    assert!(score["unfinished"]["clean"].as_str().unwrap().contains("the review failed"), "{score}");

    model.script(script);
    let calls_of = |arguments: &str| {
        let before = model.calls();
        assert_eq!(project.shadow(&format!("{RUN} --out a {arguments}")).code, 0);
        model.calls() - before
    };
    assert_eq!([calls_of("--split tune"), calls_of(""), calls_of(""), calls_of("--judge openai:other")], [1, 3, 0, 2]);
    assert_refused(project.shadow(&format!("{RUN} --out a --model openai:other")), "use a new folder");
}

#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
async fn a_bedrock_judge_stays_in_the_region_of_the_profile() {
    let (mut project, model) = corpus().await;
    project.write("aws.ini", "[default]\nregion = eu-west-1\n");
    let keys = ["AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"].map(|name| (name, "test".into()));
    project.variables.extend([("AWS_CONFIG_FILE", "aws.ini".into()), ("AWS_ENDPOINT_URL", model.url().into())]);
    project.variables.extend(keys);

    let run = project.shadow(&format!("{RUN} --out a --split tune --judge bedrock"));

    assert_eq!(run.code, 0, "{run:#?}");
    assert_eq!(judges(&model)[0].model, "eu.anthropic.claude-opus-5-5");
}

#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
async fn compare_exits_1_on_a_regression_beyond_its_tolerance() {
    let (project, model) = corpus().await;
    project.shadow(&format!("{RUN} --out good --split tune"));
    model.script(|_| Reply::tool("submit_findings", json!({"findings": []})));
    project.shadow(&format!("{RUN} --out blind --split tune"));
    project.shadow(&format!("{RUN} --out other --split test"));

    let worse = project.shadow("eval compare good blind");
    assert!(
        worse.code == 1 && worse.stdout.contains("recall fell by 50.0") && worse.stdout.contains("buggy#1"),
        "{worse:#?}"
    );
    assert!(project.shadow("eval compare blind good").stdout.contains("the estimated cost rose"));
    for fine in ["good good", "good blind --max-recall-drop 50", "blind good --max-cost-rise 9000"] {
        assert_eq!(project.shadow(&format!("eval compare {fine}")).code, 0, "{fine}");
    }
    assert_refused(project.shadow("eval compare good other"), "not of the same cases");
}

#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
async fn the_estimate_reads_only_what_a_finished_request_wrote() {
    let (project, _model) = corpus().await;
    project.shadow(&format!("{RUN} --out a --split tune"));
    let estimate = |arguments: &str| {
        project.shadow(&format!("eval report a --format json {arguments}")).json()["estimated_usage"].take()
    };
    let path = project.dir.join("a/cases/buggy.json");
    let mut result: Value = serde_json::from_slice(&std::fs::read(&path).unwrap()).unwrap();
    let calls = &mut result["review"]["calls"];
    // The Investigator's second turn starts with the whole of its first, and the judge is left out.
    assert!(calls[1]["cache_points"].as_array().unwrap().contains(&calls[0]["request"]));
    assert_eq!((&calls[1]["sent_after"], &estimate("")["model_calls"]), (&json!(1), &json!(6)));

    let call = |sent_after: u32, digests: &[&str]| {
        let prefix = |n: usize| json!({"digest": digests[n], "chars": 4_000 * (n + 1), "replies": n});
        let points: Vec<_> = (0..digests.len()).map(prefix).collect();
        json!({"model": "m", "finish": "f", "sent_after": sent_after, "request": points.last(), "cache_points": points, "reply_chars": 400})
    };
    *calls = json!([call(0, &["a"]), call(0, &["a"]), call(2, &["a", "b"]), call(3, &["c"])]);
    std::fs::write(path, result.to_string()).unwrap();
    for (arguments, tokens, millionths) in [
        ("claude-opus-5-5 --thinking-tokens 0", [0, 4_000, 1_000, 400], 28_200.0),
        ("claude-opus-5-5 --thinking-tokens 500", [0, 4_500, 1_000, 2_400], 70_700.0),
        ("us.anthropic.claude-opus-4-7 --thinking-tokens 0 --cache-minimum 2048", [5_000, 0, 0, 400], 38_500.0),
    ] {
        let usage = estimate(&format!("--prices-of {arguments}"));
        let kinds = ["input", "cache_write", "cache_read", "output"];
        assert_eq!(kinds.map(|kind| usage[format!("{kind}_tokens")].as_u64().unwrap()), tokens, "{arguments}");
        assert_eq!((usage["cost_usd"].as_f64().unwrap() * 1e6).round(), millionths, "{arguments}");
    }
}

#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
async fn the_short_form_is_read_and_a_bad_corpus_costs_nothing() {
    let (project, model) = corpus().await;
    let case = json!({"id": "one", "kind": "bug", "repo": "acme/shop", "base_sha": "@~3", "head_sha": "@~2",
                      "file": "shop/cart.py", "description": "The divisor is one too small."});
    let with = |key: &str, value: &str| {
        let mut case = case.clone();
        case[key] = value.into();
        json!([case])
    };
    for (corpus, says) in [
        (json!([]), "no cases"),
        (json!([case, case]), "two cases"),
        (with("id", "../one"), "an `id` is"),
        (with("kind", "bugs"), "`kind` is"),
        (with("repo", "acme/other"), "no clone of acme/other"),
        (with("head_sha", "0123abc"), "has no commit"),
    ] {
        project.write("corpus.json", &corpus.to_string());
        assert_refused(project.shadow(&format!("{RUN} --out a")), says);
    }
    assert_eq!(model.calls(), 0);

    project.write("corpus.json", &json!([case]).to_string());
    project.git("clone -q --bare . clones/acme+shop/repo");
    let score = project.shadow("eval run corpus.json --repos clones --out a --format json").json();
    assert_eq!(share(&score["recall"]), (1, 1));
}

#[test]
fn a_corpus_is_built_from_fixes_that_name_what_they_mend() {
    let project = Project::new();
    let commit = |path: &str, text: &str, message: &str| {
        project.write(path, text);
        project.write(".git/message", message);
        project.git("commit -q -a -F .git/message");
        project.git("rev-parse HEAD")
    };
    let buggy = CART.replace("sum(prices) / len(prices)", WRONG);
    let change = commit("shop/cart.py", &buggy, "Change the average (#7)");
    commit("shop/cart.py", &format!("# One\n# Two\n{buggy}"), "Explain it\n\nFixes #7");
    let fix = commit(
        "shop/cart.py",
        &format!("# One\n# Two\n{CART}"),
        &format!("Divide rightly\n\nFixes: {}", &change[..12]),
    );
    commit("shop/cart.py", CART, "Mend a regression from #7.\n\nSigned-off-by: Test");
    commit("second.py", "second = 4\n", &format!("Elsewhere, broken by {change}"));

    let corpus = project.shadow("eval corpus acme/shop").json();

    let [case] = &corpus["cases"].as_array().unwrap()[..] else { panic!("{corpus}") };
    assert_eq!((&case["head_sha"], &case["diff_lines"], &case["split"]), (&json!(change), &json!(2), &json!("tune")));
    let [first, second] = &case["bugs"].as_array().unwrap()[..] else { panic!("{corpus}") };
    assert_eq!((&first["fix_sha"], &first["line_start"], &first["line_end"]), (&json!(fix), &json!(4), &json!(4)));
    assert_eq!(second["description"], "Mend a regression from #7.");
    assert_eq!(project.shadow("eval corpus acme/shop --min-lines 3").json()["cases"], json!([]));
}
