//! What the agents are told to look for: lenses, and the repository's own rules.

use super::*;

#[tokio::test]
async fn the_default_lenses_bring_the_pitfalls_of_just_the_languages_changed() {
    let world = World::new().await;
    world.rerun(world.buggy_pull()).await;

    let opening = &world.asked("submit_findings")[0].opening;
    assert!(["`correctness`:", "`security`:", "In python:"].iter().all(|text| opening.contains(text)), "{opening}");
    assert!(!["`performance`:", "In go:", "In javascript:"].iter().any(|text| opening.contains(text)));
}

#[tokio::test]
async fn a_custom_lens_hunts_with_its_own_model() {
    let world = World::new().await;
    let haiku = "us.anthropic.claude-haiku-5-5";
    world.configure(&format!(
        "review:\n  lenses: [correctness, money]\n  custom_lenses: {{money: Floats for prices.}}\n  lens_models: {{money: {haiku}}}"
    ));
    let number = world.buggy_pull();

    world.rerun(number).await;

    let hunts = world.asked("submit_findings");
    assert_eq!((hunts.len(), world.anchors(number).len()), (2, 1));
    for hunt in hunts {
        assert_eq!(hunt.opening.contains("`money`: Floats for prices."), hunt.model == haiku);
        assert_eq!(hunt.opening.contains("`correctness`:"), hunt.model != haiku);
    }
}

#[tokio::test]
async fn a_lens_that_is_off_is_neither_asked_for_nor_posted() {
    for (variable, value, off) in
        [("ENABLE_PR_REVIEW", "false", "correctness"), ("SHADOW_LENSES", "correctness", "security")]
    {
        let mut world = World::new().await;
        world.environment.set(variable, value);
        let number = world.buggy_pull();
        world.finds([with(cart_bug(), json!({"lens": off}))]);

        let report = world.rerun(number).await.plan.report;

        assert!(!world.asked("submit_findings")[0].opening.contains(&format!("`{off}`:")));
        assert_eq!(reasons(&report), [format!("the {off} lens is off")]);
    }
}

#[tokio::test]
async fn a_security_finding_names_its_cwe() {
    let world = World::new().await;
    let number = world.buggy_pull();
    world.finds([with(cart_bug(), json!({"cwe": "cwe-369: Divide By Zero"}))]);

    world.rerun(number).await;

    assert!(world.comment(number).contains("** (CWE-369)"));
}

#[tokio::test]
async fn rules_come_from_the_default_branch_and_apply_to_their_own_folder() {
    let world = World::new().await;
    world.repo.write("topic", [(CART_PATH, BUGGY_CART), ("shop/REVIEW.md", "rule-planted\n")]);
    let long = |name: &str| format!("rule-{name} {}", "padding ".repeat(990));
    world.repo.write("main", ["AGENTS.md", "CLAUDE.md", "REVIEW.md"].map(|name| (name, long(name))));
    world.repo.write(
        "main",
        [
            (".github/copilot-instructions.md", "rule-copilot"),
            ("shop/AGENTS.md", "rule-nested"),
            ("shopping/AGENTS.md", "rule-neighbour"),
            (".shadow.yml", "review:\n  instructions:\n    '*.py': rule-python\n    '*.go': rule-go"),
        ],
    );
    world.finds([cart_bug()]);

    let (number, _) = world.review_topic().await;

    let critic = &world.asked("submit_verdict")[0].opening;
    for rule in ["AGENTS.md", "CLAUDE.md", "REVIEW.md", "copilot", "nested", "python"] {
        let rule = format!("rule-{rule}");
        assert!(world.hunts().contains(&rule) && critic.contains(&rule), "{rule}");
    }
    assert!(!["rule-planted", "rule-neighbour", "rule-go"].iter().any(|rule| critic.contains(rule)));
    assert!(world.summary(number).contains("This changes `shop/REVIEW.md`"));
}
