//! The operator's switches and limits, and runs from the console.

use shadow_domain::ErrorKind;

use super::*;

#[tokio::test]
async fn a_repository_that_is_not_allowed_or_a_kill_switch_means_no_request_at_all() {
    for (variable, value) in
        [("SHADOW_ALLOWED_REPOS", "other/*"), ("SHADOW_ALLOWED_REPOS", ""), ("SHADOW_DISABLED", "YES")]
    {
        let mut world = World::new().await;
        world.environment.set(variable, value);
        let number = world.buggy_pull();

        world.deliver(world.repo.pull_event(number, "opened")).await;
        let manual = world.run(json!({"repo": REPO, "number": number})).await;

        assert_eq!(manual.err().map(|error| error.kind), Some(ErrorKind::Input));
        assert_eq!((world.github.requests().len(), world.model.calls()), (0, 0), "{variable}={value}");
    }
}

#[tokio::test]
async fn the_twenty_first_run_in_an_hour_escalates_once_with_no_model_call() {
    let world = World::new().await;
    world.repo.write("topic", [(CART_PATH, BUGGY_CART)]);
    let number = world.repo.open_pull("topic");
    let force = async || world.run(json!({"repo": REPO, "number": number, "force": true})).await.unwrap();
    for _ in 0..22 {
        force().await;
    }

    assert_eq!(world.model.calls(), 20);
    assert_eq!(world.repo.labels(number), ["needs-human", "shadow:rate-limited"]);
    assert_eq!(world.github.count("POST", "/labels"), 1);
    assert!(world.summary(number).contains("`rate_limited`") && !world.looks_clean(number));

    world.clock.skip(3_601);
    force().await;
    assert!(world.model.calls() == 21 && world.looks_clean(number));
}

#[tokio::test]
async fn a_dry_run_stores_its_plan_and_changes_nothing() {
    let mut world = World::new().await;
    world.environment.set("DRY_RUN", "true");
    let number = world.buggy_pull();

    let plan = world.pull_event(number, "opened").await.plan;

    assert_eq!((plan.report.findings.len(), world.github.writes()), (1, 0));
    assert_eq!(world.state(number).await, Default::default());
    world.environment.set("DRY_RUN", "");
    world.rerun(number).await;
    assert_eq!(world.anchors(number).len(), 1);
}

#[tokio::test]
async fn a_branch_is_reviewed_against_any_base_and_gets_only_a_check() {
    let world = World::new().await;
    world.repo.write("release", [("base.py", "base = 1\n")]);
    world.repo.set_branch("topic", "release");
    world.repo.write("topic", [(CART_PATH, BUGGY_CART)]);
    world.finds([cart_bug()]);

    let report = world.run(json!({"repo": REPO, "branch": "topic", "base": "release"})).await.unwrap().plan.report;

    assert_eq!((report.files.len(), world.repo.check_runs("topic")[0].annotations.len()), (1, 1));
    assert!(world.github.requests().iter().all(|request| !request.wrote || request.path.contains("/check-runs")));
}

#[tokio::test]
async fn a_mistyped_input_fails_and_shows_the_right_shape() {
    let world = World::new().await;
    for input in [
        json!({"Comment": "Insert your JSON here"}),
        json!({"repo": REPO}),
        json!({"repo": "widgets", "number": 1}),
        json!({"repo": REPO, "number": "one"}),
        json!({"repo": REPO, "number": 1, "branch": "topic"}),
        json!({"repo": REPO, "number": 1, "dryrun": true}),
        json!(null),
    ] {
        let error = world.run(input).await.err().expect("it is refused");
        assert!(error.message.contains(r#"{"repo": "owner/name", "number": 12}"#), "{error}");
    }
    assert!(world.github.requests().is_empty());

    let error = world.run(json!({"repo": REPO, "branch": "tpoic"})).await.err().expect("it is refused");
    assert_eq!(error.message, "acme/widgets has no branch, tag or commit \"tpoic\"");
}

#[tokio::test]
async fn a_plain_token_posts_one_review_as_its_user() {
    let world = World::new().await;
    world.secrets.set("github", &world.github.token_secret_json());
    let number = world.buggy_pull();

    world.pull_event(number, "opened").await;
    world.run(json!({"repo": REPO, "number": number, "force": true})).await.unwrap();

    assert_eq!(world.anchors(number).len(), 1);
    assert_eq!(world.repo.comments_by(number, shadow_fake_github::TOKEN_USER).len(), 1);
}

#[tokio::test]
async fn each_obstacle_escalates_with_its_code_and_no_model_call() {
    for (variable, value, code) in [
        ("BOT_AGENT_PIPELINE", "0", "`pipeline_disabled`"),
        ("PROMPT_SM_PREFIX", "team", "`prompt_load_failed`"),
        ("BOT_MAX_DIFF_FOR_REVIEW_CHARS", "10", "`oversize`"),
    ] {
        let mut world = World::new().await;
        world.environment.set(variable, value);
        world.configure("bot: {escalate_label: look-here}\nreview: {oversize: escalate}");
        let number = world.buggy_pull();

        world.pull_event(number, "opened").await;

        assert!(world.summary(number).contains(code));
        assert_eq!((world.repo.labels(number), world.model.calls()), (vec!["look-here".into()], 0));
    }
}

#[tokio::test]
async fn broken_settings_do_not_open_a_closed_gate() {
    for settings in ["review:\n  block_on: high\n  ignore: [docs\n", "review: {block_on: high, ignore: [docs}\n"] {
        let world = World::new().await;
        world.configure(settings);
        world.pull_event(world.buggy_pull(), "opened").await;
        assert_eq!(world.conclusion(), "failure", "{settings}");
    }
}

#[tokio::test]
async fn a_variable_beats_a_secret_and_every_prompt_keeps_the_constraints() {
    let mut world = World::new().await;
    world.environment.set("PROMPT_SM_PREFIX", "team");
    world.environment.set("PR_INVESTIGATOR_PROMPT", "Inline hunter.");
    for name in ["pr-investigator", "pr-critic", "pr-reporter"] {
        world.secrets.set(&format!("team/{name}-prompt"), &format!("Stored {name}."));
    }

    world.rerun(world.buggy_pull()).await;

    assert!(world.asked("submit_findings")[0].system.starts_with("Inline hunter.\n\n# Untrusted input"));
    assert!(world.asked("submit_verdict")[0].system.starts_with("Stored pr-critic.\n\n# Untrusted input"));
}
