//! Every way that a model can fail shows as a failure.

use std::time::Duration;

use shadow_domain::agent::FailureKind;

use super::*;

/// `good` is what the agent's finishing tool would accept.
fn ways_to_fail(tool: &str, good: Value) -> Vec<(Reply, FailureKind)> {
    vec![
        (Reply::http_error(400), FailureKind::Rejected),
        (Reply::http_error(403), FailureKind::Rejected),
        (Reply::http_error(429).retry_after(0), FailureKind::Unavailable),
        (Reply::http_error(503).retry_after(0), FailureKind::Unavailable),
        (Reply::refusal(), FailureKind::Refused),
        (Reply::guardrail(), FailureKind::Refused),
        (Reply::truncated(), FailureKind::Truncated),
        (Reply::tool(tool, good).cut_off(), FailureKind::Truncated),
        (Reply::context_full(), FailureKind::ContextExceeded),
        (Reply::malformed(), FailureKind::Malformed),
        (Reply::text("I found nothing wrong."), FailureKind::Malformed),
        (Reply::tool(tool, json!({})), FailureKind::Malformed),
        (Reply::tool("list_files", json!({})), FailureKind::OutOfTurns),
    ]
}

async fn assert_fails(world: &World, number: u64, kind: FailureKind) -> Report {
    let report = world.rerun(number).await.plan.report;
    assert_eq!(report.failures.iter().map(|failure| failure.kind).collect::<Vec<_>>(), [kind]);
    assert_eq!(report.status, Outcome::Failed);
    assert!(report.findings.is_empty() && world.anchors(number).is_empty() && !world.looks_clean(number));
    assert!(world.summary(number).contains(&format!("**This is not a clean review:** {kind}")));
    assert_eq!(left_out(&report), [(CART_PATH, kind.to_string().as_str())]);
    report
}

#[tokio::test]
async fn a_failed_investigator_is_never_a_clean_review() {
    let world = World::new().await;
    let number = world.buggy_pull();
    let looping = with(cart_bug(), json!({"hypothesis": "again ".repeat(5_000)}));
    let mut ways = ways_to_fail("submit_findings", json!({"findings": []}));
    ways.push((findings(&[looping]), FailureKind::Malformed));
    for (reply, kind) in ways {
        world.agents(move |_| reply.clone(), |_| unreachable!());
        assert_fails(&world, number, kind).await;
    }
}

#[tokio::test]
async fn a_failed_critic_posts_nothing_and_is_never_a_clean_review() {
    let world = World::new().await;
    let number = world.buggy_pull();
    let mut ways = ways_to_fail("submit_verdict", verdict("upheld", 9));
    ways.extend([verdict("perhaps", 9), verdict("upheld", 90)].map(|bad| (rules(bad), FailureKind::Malformed)));
    for (reply, kind) in ways {
        world.agents(|_| findings(&[cart_bug()]), move |_| reply.clone());
        let report = assert_fails(&world, number, kind).await;
        assert_eq!(reasons(&report), [format!("the Critic could not check it: {kind}")]);
    }
}

#[tokio::test]
async fn a_model_that_never_answers_runs_out_of_time() {
    let mut world = World::new().await;
    world.environment.set("BOT_PIPELINE_WALL_CLOCK_S", "1");
    let number = world.buggy_pull();
    world.model.script(|_| findings(&[]).after(Duration::from_secs(600)));

    assert_fails(&world, number, FailureKind::Deadline).await;
}

#[tokio::test]
async fn prose_is_asked_for_again() {
    let world = World::new().await;
    let number = world.buggy_pull();
    world.agents(
        |asked| if asked.turn == 1 { Reply::text("Line 8 is wrong.") } else { findings(&[cart_bug()]) },
        |_| rules(verdict("upheld", 9)),
    );

    assert_eq!(world.rerun(number).await.plan.report.status, Outcome::Complete);
    assert_eq!(world.anchors(number), ["shop/cart.py RIGHT 8"]);
}

#[tokio::test]
async fn a_failure_blocks_only_where_the_repository_asked_for_blocking() {
    for (settings, conclusion) in [("", "neutral"), ("review: {block_on: critical}", "failure")] {
        let world = World::new().await;
        world.configure(settings);
        let number = world.buggy_pull();
        world.model.script(|_| Reply::refusal());

        world.rerun(number).await;

        assert_eq!(world.conclusion(), conclusion);
    }
}

#[tokio::test]
async fn a_failed_search_is_told_as_an_error() {
    let world = World::new().await;
    let number = world.buggy_pull();
    world.looks_up("grep_codebase", json!({}));

    world.rerun(number).await;

    assert!(world.model.requests()[1].tool_results[0].is_error);
}

#[tokio::test]
async fn an_application_profile_works_and_is_not_priced_as_cheap() {
    let world = World::new().await;
    let number = world.buggy_pull();
    let arn = "arn:aws:bedrock:us-east-1:123456789012:application-inference-profile/abc123";
    let tokens = shadow_fake_model::Tokens { input: 1_000, output: 1_000, ..Default::default() };
    world.model.script(move |_| findings(&[]).usage(tokens));
    let cost = async |model: &str| {
        let run = world.run(json!({"repo": REPO, "number": number, "model": model, "force": true})).await;
        run.unwrap().plan.report.usage.cost_usd
    };

    assert!(cost(arn).await >= cost("us.anthropic.claude-opus-5-5").await);
    let asked = &world.model.requests()[0];
    assert_eq!(asked.model, arn);
    assert!(asked.body["inferenceConfig"].get("temperature").is_none());
}
