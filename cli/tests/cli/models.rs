//! Providers, and what the exit code says.
//!
//! The fake model serves from the runtime's worker while a test blocks on the binary.

use shadow_fake_model::{Api, Reply};

use crate::rig::{Project, found};

#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
async fn each_provider_reviews_and_accounts_for_its_tokens() {
    for (spec, api, id) in [
        ("bedrock", Api::Bedrock, "eu.anthropic.claude-opus-5-5"),
        ("bedrock:us.anthropic.claude-haiku-4-5-v1:0", Api::Bedrock, "us.anthropic.claude-haiku-4-5-v1:0"),
        ("anthropic:claude-sonnet-5-5", Api::Anthropic, "claude-sonnet-5-5"),
        ("openai:qwen3:8b", Api::OpenAi, "qwen3:8b"),
    ] {
        let (mut project, model) = Project::buggy().await;
        let credentials = ["SHADOW_API_KEY", "AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"];
        project.variables.extend(credentials.map(|name| (name, "test".into())));
        project.variables.extend([("AWS_ENDPOINT_URL", model.url().into()), ("AWS_REGION", "eu-west-1".into())]);
        project.variables.extend((api == Api::Anthropic).then(|| ("SHADOW_BASE_URL", model.url().into())));

        let run = project.shadow(&format!("review --format json --model {spec}"));

        let report = run.json();
        assert_eq!((run.code, &report["status"]), (0, &"complete".into()), "{run:#?}");
        assert_eq!((&report["findings"][0]["line"], &report["findings"][0]["source"]), (&4.into(), &"model".into()));
        assert!(model.requests().iter().all(|asked| asked.api == api && asked.model == id));
        assert_eq!(report["usage"]["model_calls"], 2);
        assert_eq!(report["usage"]["output_tokens"], model.billed().iter().map(|tokens| tokens.output).sum::<u64>());
    }
}

#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
async fn fail_on_exits_1_at_or_above_its_severity() {
    let (project, _model) = Project::buggy().await;
    let codes = ["low", "medium", "high"].map(|level| project.shadow(&format!("review --fail-on {level}")).code);
    assert_eq!(codes, [1, 1, 0]);
}

#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
async fn a_failed_model_exits_3_and_every_format_says_so() {
    let (project, model) = Project::buggy().await;
    model
        .script(|asked| if asked.offers("submit_verdict") { Reply::http_error(401) } else { found("Divides wrongly") });

    for (format, says) in [
        ("text", "The review FAILED"),
        ("json", "\"status\": \"failed\""),
        ("markdown", "the review failed"),
        ("sarif", "\"executionSuccessful\": false"),
    ] {
        let run = project.shadow(&format!("review --fail-on low --format {format}"));
        assert!(run.code == 3 && run.stdout.contains(says), "{run:#?}");
    }
}

#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
async fn no_model_is_picked_and_no_key_is_borrowed_unasked() {
    let (mut project, model) = Project::buggy().await;
    project.variables.extend(["OPENAI_API_KEY", "ANTHROPIC_API_KEY"].map(|name| (name, "borrowed".into())));
    project.variables.push(("SHADOW_MODEL", String::new()));

    assert_eq!(project.shadow("review --format json").json()["status"], "checks_only");
    for format in ["text", "json", "markdown", "sarif"] {
        assert!(project.shadow(&format!("review --format {format}")).stdout.contains("No model looked"), "{format}");
    }
    assert_eq!(model.calls(), 0);
    project.shadow("review --model openai:local");
    assert!(!model.requests()[0].headers.contains_key("authorization"));
}
