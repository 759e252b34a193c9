use std::time::{Duration, Instant};

use serde_json::json;
use shadow_fake_model::{Api, Asked, Reply};

use crate::rig::{APIS, NUDGE, Rig, echo, look, submit};

fn errors(asked: &Asked) -> Vec<bool> {
    asked.tool_results.iter().map(|result| result.is_error).collect()
}

fn nudged(rig: &Rig) -> Vec<bool> {
    rig.fake.requests().iter().map(|asked| asked.latest.ends_with(NUDGE)).collect()
}

#[tokio::test]
async fn an_agent_looks_things_up_and_concludes() {
    for api in APIS {
        let rig = Rig::new(api).await;
        rig.turns([look("one").saying(" \n"), look("two").saying("Next."), submit(7)]);
        let (result, work) = rig.run_on(&["", "The diff.", " ", "The question."]).await;

        assert_eq!(result, Ok(7));
        let last = &rig.fake.requests()[2];
        assert_eq!(last.opening, "The diff.\n\nThe question.");
        assert_eq!(last.tool_results.iter().map(|result| &*result.text).collect::<Vec<_>>(), ["one", "two"]);
        assert!(last.text.contains(&echo("one").1.to_string()), "the tool's input comes back unchanged");
        assert_eq!((work.usage.model_calls, work.tool_calls.len(), &*work.model), (3, 2, rig.model));
        assert_eq!(nudged(&rig), [false; 3]);
    }
}

#[tokio::test]
async fn the_tools_of_one_turn_run_at_once() {
    let rig = Rig::new(Api::Bedrock).await;
    rig.turns([Reply::tools([("meet", json!({})), ("meet", json!({}))]), submit(1)]);
    assert_eq!(rig.run().await.0, Ok(1));
    assert_eq!(errors(&rig.fake.requests()[1]), [false, false]);
}

#[tokio::test]
async fn a_tool_that_fails_crashes_or_does_not_exist_gives_an_error_result() {
    for api in APIS {
        let rig = Rig::new(api).await;
        rig.turns([
            Reply::tools([("fail", json!({})), ("crash", json!({})), ("nope", json!({})), echo("")]),
            submit(1),
        ]);
        let (result, work) = rig.run().await;

        assert_eq!(result, Ok(1));
        assert_eq!(errors(&rig.fake.requests()[1]), [true, true, true, false]);
        assert_eq!(work.tool_calls.iter().map(|call| call.failed).collect::<Vec<_>>(), [true, true, true, false]);
    }
}

#[tokio::test]
async fn recorded_tool_inputs_are_redacted_and_clipped() {
    let rig = Rig::new(Api::Bedrock).await;
    let token = format!("ghp_{}", "aB3dE5gH7jK9mN1pQ2sT4vW6yZ8cF0iL3oR5");
    rig.turns([Reply::tool("echo", json!({"text": format!("{token} {}", "x ".repeat(2000))})), submit(1)]);
    let input = rig.run().await.1.tool_calls.remove(0).input;
    assert!(!input.contains(&token) && input.len() < 400, "{input}");
}

#[tokio::test]
async fn calls_past_the_budget_are_refused_and_the_agent_is_nudged() {
    for api in APIS {
        let mut rig = Rig::new(api).await;
        rig.limits.max_tool_calls = 2;
        rig.turns([look("1"), Reply::tools([echo("2"), echo("3")]), look("4"), submit(1)]);

        assert_eq!(rig.run().await.0, Ok(1));
        assert_eq!(errors(&rig.fake.requests()[3]), [false, false, true, true]);
        assert_eq!(nudged(&rig), [false, false, true, true]);
    }
}

#[tokio::test]
async fn the_last_turn_is_nudged() {
    let mut rig = Rig::new(Api::Bedrock).await;
    rig.limits.max_turns = 2;
    rig.turns([look("1"), submit(1)]);
    assert_eq!(rig.run().await.0, Ok(1));
    assert_eq!(nudged(&rig), [false, true]);
}

#[tokio::test]
async fn an_agent_is_nudged_when_two_more_turns_would_not_fit() {
    let mut rig = Rig::new(Api::Bedrock).await;
    rig.limits.deadline = Instant::now() + Duration::from_secs(9);
    rig.turns([look("1").after(Duration::from_millis(3100)), submit(1)]);
    assert_eq!(rig.run().await.0, Ok(1));
    assert_eq!(nudged(&rig), [false, true]);
}

#[tokio::test]
async fn an_agent_with_no_toolbox_is_offered_one_tool_and_never_nudged() {
    for api in APIS {
        let mut rig = Rig::new(api).await;
        rig.toolbox = None;
        rig.turns([look("1"), submit(1)]);
        assert_eq!(rig.run().await.0, Ok(1));
        let last = &rig.fake.requests()[1];
        assert_eq!((&last.tools, errors(last)), (&vec!["submit".to_owned()], vec![true]));
        assert_eq!(nudged(&rig), [false, false]);
    }
}

#[tokio::test]
async fn a_flawed_reply_is_asked_for_again() {
    let flaws = [
        (Reply::text("Looks fine to me."), "called no tool"),
        (Reply::tools([]), "called no tool"),
        (Reply::malformed(), "Not accepted"),
        (Reply::tool("submit", json!("not an object")), "could not be read"),
        (Reply::tool("functions.submit<|x|>", json!({})), "could not be read"),
        (Reply::tool("submit", json!({"answer": "seven"})), "answer must be a number"),
        (submit(1).cut_off(), "cut off"),
        (Reply::tools([("submit", json!({"answer": 1})), ("submit", json!({"answer": 3}))]), "more than once"),
    ];
    for api in APIS {
        let rig = Rig::new(api).await;
        for (reply, correction) in flaws.clone() {
            rig.turns([reply, submit(2)]);
            assert_eq!(rig.run().await.0, Ok(2), "{api:?}: {correction}");
            let latest = rig.fake.requests().pop().unwrap().latest;
            assert!(latest.contains(correction), "{api:?}: {latest}");
        }
    }
}

#[tokio::test]
async fn the_same_conclusion_twice_is_one_conclusion() {
    let rig = Rig::new(Api::Bedrock).await;
    rig.turns([Reply::tools([("submit", json!({"answer": 1})), ("submit", json!({"answer": 1}))])]);
    assert_eq!((rig.run().await.0, rig.fake.calls()), (Ok(1), 1));
}

#[tokio::test]
async fn a_conclusion_beside_look_ups_waits_for_them_unless_it_was_demanded() {
    for api in APIS {
        let mut rig = Rig::new(api).await;
        rig.turns([Reply::tools([("submit", json!({"answer": 1})), echo("news")]), submit(2)]);
        assert_eq!(rig.run().await.0, Ok(2));
        assert_eq!(errors(&rig.fake.requests()[1]), [true, false]);

        rig.limits.max_turns = 1;
        assert_eq!(rig.run().await.0, Ok(1));
    }
}
