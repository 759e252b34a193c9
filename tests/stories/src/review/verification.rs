//! What stands between a model's claim and a comment: checks by code, then the Critic.

use super::*;

#[tokio::test]
async fn the_hunt_is_blind_and_the_critic_hears_the_story_only_outside_security() {
    let kinds = [
        (json!({"lens": "correctness"}), true),
        (json!({"lens": "security"}), false),
        (json!({"lens": "correctness", "cwe": "CWE-369"}), false),
        (json!({}), false),
    ];
    for (kind, hears) in kinds {
        let world = World::new().await;
        world.repo.commit_saying("story-branch", "story-message", [(CART_PATH, Some(BUGGY_CART))]);
        let number = world.repo.pull("story-branch").title("story-title").body("story-body").open();
        world.finds([with(cart_bug(), kind)]);

        world.pull_event(number, "opened").await;

        assert!(!world.hunts().contains("story-"));
        let critic = &world.asked("submit_verdict")[0].text;
        assert_eq!(["story-title", "story-body", "story-message"].map(|text| critic.contains(text)), [hears; 3]);
    }
}

#[tokio::test]
async fn the_critic_gets_the_claim_and_the_code_but_no_confidence_or_transcript() {
    let world = World::new().await;
    let number = world.buggy_pull();
    for confidence in [2, 10] {
        let claims = [with(cart_bug(), json!({"confidence": confidence}))];
        world.agents(move |_| findings(&claims).saying("private musing"), |_| rules(verdict("upheld", 9)));
        world.run(json!({"repo": REPO, "number": number, "dry_run": true})).await.unwrap();
    }

    let [doubtful, sure] = &world.asked("submit_verdict")[..] else { panic!("expected two Critics") };
    assert_eq!(doubtful.text, sure.text);
    assert!(sure.text.contains("The average divides by one too few: that is the hypothesis."));
    assert!(sure.text.contains("def average(items):") && !sure.text.contains("private musing"));
    assert!(!sure.offers("submit_findings"));
}

#[tokio::test]
async fn only_what_the_critic_upholds_at_the_bar_is_posted() {
    let cases = [
        ("", "upheld", 8, 1),
        ("", "upheld", 7, 0),
        ("", "overturned", 10, 0),
        ("review: {min_confidence: 5}", "upheld", 5, 1),
    ];
    for (settings, ruling, confidence, posted) in cases {
        let world = World::new().await;
        world.configure(settings);
        let number = world.buggy_pull();
        let timid = [with(cart_bug(), json!({"confidence": 1}))];
        world.agents(move |_| findings(&timid), move |_| rules(verdict(ruling, confidence)));

        let report = world.rerun(number).await.plan.report;

        assert_eq!((world.anchors(number).len(), report.dropped.len()), (posted, 1 - posted), "{ruling} {confidence}");
    }
}

#[tokio::test]
async fn with_verify_off_no_critic_runs_and_the_comment_says_so() {
    let mut world = World::new().await;
    world.environment.set("VERIFY", "Off");
    let number = world.buggy_pull();

    world.rerun(number).await;

    assert!(world.asked("submit_verdict").is_empty());
    assert!(world.comment(number).contains("Unverified"));
}

#[tokio::test]
async fn a_true_quote_corrects_the_line_and_a_false_one_is_left_out() {
    let world = World::new().await;
    let number = world.buggy_pull();
    let evidence = json!([
        {"path": CART_PATH, "line": 2, "quote": "return total( items )/(len(items)-1)"},
        {"path": CART_PATH, "line": 3, "quote": "invented_call()"},
    ]);
    world.finds([with(cart_bug(), json!({"line": 2, "evidence": evidence}))]);

    world.rerun(number).await;

    assert_eq!(world.anchors(number), ["shop/cart.py RIGHT 8"]);
    assert!(!world.comment(number).contains("invented_call"));
}

#[tokio::test]
async fn claims_that_facts_refute_are_dropped_before_they_cost_a_critic() {
    let world = World::new().await;
    world.repo.write("main", [("other.py", "untouched = 1\n"), ("go.mod", "module shop\n")]);
    let head = world.repo.write(
        "topic",
        [
            ("area.py", "import math\n\narea = math.pi\n"),
            ("loop.go", "package shop\n\nfunc f() {\n\tfor range 3 {\n\t}\n}\n"),
            ("requirements.txt", "flask==9.1.0\n"),
        ],
    );
    world.repo.add_check(&head, "go build", Some("success"));
    let refuted = [
        (claim("absent.py", 1, "area = math.pi", "Wrong area"), "its file does not exist"),
        (claim("area.py", 3, "area = 3", "Rounds pi"), "none of its quotes"),
        (claim("other.py", 1, "untouched = 1", "Unused value"), "the change does not touch"),
        (claim("area.py", 3, "area = math.pi", &"loop ".repeat(3_000)), "degenerate"),
        (claim("area.py", 3, "area = math.pi", "Missing import of `math`"), "imported on line 1"),
        (claim("loop.go", 4, "for range 3 {", "This won't compile"), "compiled this file"),
        (claim("requirements.txt", 1, "flask==9.1.0", "Flask 9.1.0 does not exist"), "newer than the model"),
    ];
    world.finds(refuted.iter().map(|(claim, _)| claim.clone()));

    let (_, report) = world.review_topic().await;

    assert_eq!(report.dropped.len(), refuted.len(), "{:#?}", report.dropped);
    for (dropped, (_, why)) in report.dropped.iter().zip(refuted) {
        assert!(dropped.reason.contains(why) && dropped.title.chars().count() <= 150, "{dropped:?}");
    }
    assert!(world.asked("submit_verdict").is_empty());
}

#[tokio::test]
async fn a_useless_suggestion_is_left_out_of_a_finding_that_still_posts() {
    for suggestion in ["    return total(items) / (len(items) - 1)", "    return total(items) / (len(items)"] {
        let world = World::new().await;
        let number = world.buggy_pull();
        world.finds([with(cart_bug(), json!({"suggestion": suggestion}))]);

        world.rerun(number).await;

        assert!(!world.comment(number).to_lowercase().contains("suggest"), "{suggestion}");
    }
}

#[tokio::test]
async fn one_defect_reported_twice_is_one_finding_and_one_critic() {
    let world = World::new().await;
    let number = world.buggy_pull();
    world.finds([cart_bug(), with(cart_bug(), json!({"title": "Average divides by too few items"}))]);

    world.rerun(number).await;

    assert_eq!((world.anchors(number).len(), world.asked("submit_verdict").len()), (1, 1));
}

#[tokio::test]
async fn a_secret_reaches_no_model_artifact_or_comment() {
    let world = World::new().await;
    let key = ["gh", "p_", &"Zq7Lm2Xv9Rt4".repeat(3)].concat();
    let line = format!("token = '{key}'; share = 1 / 0");
    world.repo.write("main", [("old.py", &line), ("AGENTS.md", &line), (".shadow.yml", &format!("{key}: 1"))]);
    world.repo.commit_saying("topic", &key, [("new.py", Some(format!("{line}\nrest = 2\n")))]);
    let number = world.repo.pull("topic").title(&key).body(&key).open();
    world.repo.review(number, MAINTAINER, &key);
    let leaky = json!({"failure": key, "lens": "correctness", "suggestion": "token = None"});
    let claims = [
        with(claim("new.py", 1, &line, "Divides by zero"), leaky),
        claim("new.py", 1, &line, "The token is the placeholder [REDACTED GitHub token]"),
    ];
    let challenge = json!({"challenge": format!("Saw {key}.")});
    world.agents(
        move |asked| match asked.turn {
            1 => Reply::tool("read_file", json!({"path": "old.py"})),
            _ => findings(&claims),
        },
        move |_| rules(with(verdict("upheld", 9), challenge.clone())),
    );

    let report = world.pull_event(number, "opened").await.plan.report;

    assert!(report.findings.iter().any(|finding| finding.check.is_some()), "the leak itself is a finding");
    assert!(report.findings.iter().any(|finding| finding.verdict.is_some() && finding.suggestion.is_none()));
    assert!(matches!(&reasons(&report)[..], [why] if why.contains("mask")), "{:?}", report.dropped);
    let mut outputs: Vec<String> = world.model.requests().into_iter().map(|asked| asked.body.to_string()).collect();
    outputs.extend(world.github.requests().into_iter().map(|request| request.body.to_string()));
    outputs.extend(world.memory.records().values().map(|record| record.body.clone()));
    let blobs = world.memory.blobs().clone().into_iter().filter(|(name, _)| !name.starts_with("snapshots/"));
    outputs.extend(blobs.map(|(_, blob)| String::from_utf8_lossy(&blob).into_owned()));
    assert_eq!(outputs.iter().find(|output| output.contains(&key)), None);
}
