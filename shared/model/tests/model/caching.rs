use shadow_fake_model::{Api, Reply};

use crate::rig::{APIS, Rig, echo, look, submit};

#[tokio::test]
async fn each_request_repeats_the_last_ones_bytes_and_reads_them_from_the_cache() {
    for api in APIS {
        let mut rig = Rig::new(api).await;
        rig.limits.max_tool_calls = 31;
        // Thirty calls put the last turn's cache entry beyond the look-back.
        let many = Reply::tools((0..30).map(|_| echo("many")));
        rig.turns([look("1"), Reply::text("Hmm."), many, Reply::truncated(), look("2"), submit(1)]);
        assert_eq!(rig.run().await.0, Ok(1));

        let (requests, billed) = (rig.fake.requests(), rig.fake.billed());
        for turn in 1..6 {
            assert!(requests[turn].blocks.starts_with(&requests[turn - 1].blocks), "{api:?}, turn {turn}");
            let last = billed[turn - 1];
            assert_eq!(
                billed[turn].cache_read,
                last.input + last.cache_read + last.cache_write,
                "{api:?}, turn {turn}"
            );
        }
    }
}

#[tokio::test]
async fn sibling_agents_share_the_tools_the_system_prompt_and_the_shared_parts() {
    for api in [Api::Bedrock, Api::Anthropic] {
        let rig = Rig::new(api).await;
        rig.turns([submit(1)]);
        let diff = "+ a line of the diff\n".repeat(200);
        let first = rig.run_on(&[&diff, "Finding one."]).await.1.usage;
        let sibling = rig.run_on(&[&diff, "Finding two."]).await.1.usage;
        let stranger = rig.run_on(&["Another diff.", "Finding three."]).await.1.usage;

        assert_eq!(first.cache_read_tokens, 0);
        assert!(sibling.cache_write_tokens < 20, "{sibling:?}");
        assert_eq!(sibling.cache_read_tokens + sibling.cache_write_tokens, first.cache_write_tokens);
        assert!((1400..sibling.cache_read_tokens - 1000).contains(&stranger.cache_read_tokens), "{stranger:?}");
    }
}

#[tokio::test]
async fn separate_clients_send_the_same_bytes() {
    let mut bodies = Vec::new();
    for _ in 0..2 {
        let rig = Rig::new(Api::Bedrock).await;
        rig.turns([look("1"), submit(1)]);
        assert_eq!(rig.run().await.0, Ok(1));
        bodies.push(rig.fake.requests().remove(1).raw);
    }
    assert_eq!(bodies[0], bodies[1]);
}

#[tokio::test]
async fn nothing_is_cached_below_the_models_minimum() {
    let mut rig = Rig::new(Api::Bedrock).await;
    rig.model = "us.anthropic.claude-haiku-4-5-20251001-v1:0";
    rig.turns([look("1"), submit(1)]);
    let usage = rig.run().await.1.usage;
    assert_eq!((usage.model_calls, usage.cache_read_tokens, usage.cache_write_tokens), (2, 0, 0));
}

#[tokio::test]
async fn after_a_refused_cache_point_the_run_goes_on_uncached() {
    for api in [Api::Bedrock, Api::Anthropic] {
        let rig = Rig::new(api).await;
        rig.fake.script(|asked| match (asked.cache_points, asked.turn) {
            (1.., _) => Reply::http_error_saying(403, "Your request did not allow prompt caching."),
            (0, 1) => look("1"),
            (0, _) => submit(1),
        });
        assert_eq!(rig.run().await.0, Ok(1));
        assert_eq!(rig.fake.requests().iter().map(|asked| asked.cache_points).collect::<Vec<_>>(), [3, 0, 0]);
    }
}
