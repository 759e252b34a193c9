use shadow_domain::agent::Usage;
use shadow_fake_model::{Api, Reply, Tokens};
use shadow_model::{OpenAi, Provider};

use crate::rig::{APIS, Rig, look, submit};

const TOKENS: Tokens = Tokens { input: 1000, output: 200, cache_read: 30_000, cache_write: 4000 };
const APPLICATION_PROFILE: &str = "arn:aws:bedrock:us-east-1:123456789012:application-inference-profile/abc123";

#[track_caller]
fn assert_usd(actual: f64, expected: f64, what: &str) {
    assert!((actual - expected).abs() < 1e-12, "{what}: {actual} is not {expected}");
}

#[tokio::test]
async fn each_model_has_its_price_and_gets_an_effort_only_if_it_takes_one() {
    let profile = "arn:aws:bedrock:us-east-1:123456789012:inference-profile/global.anthropic.claude-opus-5-5";
    let cases = [
        (Api::Bedrock, "global.anthropic.claude-opus-5-5", 0.034, true),
        (Api::Bedrock, profile, 0.034, true),
        (Api::Bedrock, "us.anthropic.claude-opus-5-5", 0.0374, true),
        (Api::Bedrock, "eu.anthropic.claude-sonnet-5-5", 0.0187, true),
        (Api::Bedrock, "global.anthropic.claude-haiku-5-5", 0.001, true),
        (Api::Bedrock, "us.anthropic.claude-opus-4-7", 0.055, true),
        (Api::Bedrock, "global.anthropic.claude-sonnet-4-6", 0.03, true),
        (Api::Bedrock, "us.anthropic.claude-haiku-4-5-20251001-v1:0", 0.011, false),
        (Api::Bedrock, APPLICATION_PROFILE, 0.055, false),
        (Api::Bedrock, "us.amazon.nova-pro-v1:0", 0.055, false),
        (Api::Anthropic, "claude-opus-5-5", 0.034, true),
        (Api::Anthropic, "claude-haiku-4-5-20251001", 0.01, false),
        (Api::Anthropic, "claude-opus-5-9", 0.05, false),
        (Api::OpenAi, "claude-opus-5-5", 0.0, false),
    ];
    for (api, model, cost, takes_effort) in cases {
        let mut rig = Rig::new(api).await;
        rig.model = model;
        rig.turns([submit(1).usage(TOKENS)]);
        let (result, work) = rig.run().await;

        assert_eq!(result, Ok(1), "{model}");
        assert_usd(work.usage.cost_usd, cost, model);
        let asked = rig.fake.requests().remove(0);
        let body = asked.body.to_string();
        assert_eq!(asked.model, model);
        assert_eq!([body.contains(r#""effort":"medium""#), body.contains("adaptive")], [takes_effort; 2], "{model}");
    }
}

#[tokio::test]
async fn a_long_input_costs_haiku_five_times_as_much() {
    let mut rig = Rig::new(Api::Anthropic).await;
    rig.model = "claude-haiku-5-5";
    for (cache_read, cost) in [(50_000, 0.0055), (50_100, 0.027505)] {
        rig.turns([submit(1).usage(Tokens { input: 50_000, cache_read, ..Tokens::default() })]);
        assert_usd(rig.run().await.1.usage.cost_usd, cost, "haiku");
    }
}

#[test]
fn a_compatible_server_is_free_only_on_loopback() {
    let tokens = shadow_model::Tokens { output: 1_000_000, ..Default::default() };
    let cost = |url| OpenAi::new(Some(url), None).price("qwen3").cost_usd(tokens);
    let urls = ["http://localhost:11434", "http://127.0.0.1", "http://[::1]:8000/v1", "https://localhost.example"];
    assert_eq!(urls.map(cost), [0.0, 0.0, 0.0, 25.0]);
}

#[tokio::test]
async fn a_failed_run_still_counts_every_token() {
    for (api, cost) in APIS.into_iter().zip([0.1122, 0.102, 0.0]) {
        let rig = Rig::new(api).await;
        rig.turns([look("1"), Reply::truncated(), Reply::refusal()].map(|reply| reply.usage(TOKENS)));
        let (result, work) = rig.run().await;

        assert!(result.is_err());
        let (input_tokens, cache_write_tokens) = if api == Api::OpenAi { (15_000, 0) } else { (3000, 12_000) };
        let expected = Usage {
            model_calls: 3,
            input_tokens,
            output_tokens: 600,
            cache_read_tokens: 90_000,
            cache_write_tokens,
            ..work.usage
        };
        assert_eq!(work.usage, expected);
        assert_usd(work.usage.cost_usd, cost, "usage");
        assert_usd(rig.ledger.settled.lock().unwrap().iter().map(|(_, cost)| cost).sum(), cost, "ledger");
    }
}

#[tokio::test]
async fn each_call_is_settled_against_a_worst_case_that_covers_it() {
    let mut rig = Rig::new(Api::Bedrock).await;
    rig.limits.max_output_tokens = 6000;
    rig.turns([look(&"long ".repeat(4000)), submit(1)]);
    assert_eq!(rig.run_on(&[&"diff ".repeat(50_000)]).await.0, Ok(1));

    let settled = rig.ledger.settled.lock().unwrap();
    assert_eq!(settled.iter().map(|&(worst, _)| worst).collect::<Vec<_>>(), *rig.ledger.permitted.lock().unwrap());
    assert!(settled.iter().all(|&(worst, cost)| 0.0 < cost && cost < worst), "{settled:?}");
    assert!(settled[0].0 < settled[0].1 * 3.0, "the worst case is not absurd: {settled:?}");
}
