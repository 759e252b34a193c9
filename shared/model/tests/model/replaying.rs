use std::sync::Arc;

use shadow_domain::agent::{FailureKind, Usage};
use shadow_fake_model::{Api, Reply};
use shadow_model::{Recorder, Replay};

use crate::rig::{Rig, look, submit};

#[tokio::test]
async fn a_written_recording_is_picked_by_tool_opening_and_turn_and_costs_nothing() {
    let recording = r#"[
        {"finish": "other", "reply": [{"text": "Not for this agent."}]},
        {"finish": "submit", "opening_contains": "first", "reply": [{"tool": "echo", "input": {"text": "hi"}}]},
        {"finish": "submit", "turn": 2, "reply": [{"text": "Done."}, {"tool": "submit", "input": {"answer": 5}}]}
    ]"#;
    let rig = Rig { provider: Arc::new(Replay::from_json(recording).unwrap()), ..Rig::new(Api::Bedrock).await };

    let (result, work) = rig.run_on(&["the first finding"]).await;
    assert_eq!((result, work.tool_calls.len()), (Ok(5), 1));
    assert_eq!(work.usage, Usage { model_calls: 2, ..Usage::default() });
    assert_eq!(rig.run_on(&["the second finding"]).await.0.unwrap_err().kind, FailureKind::Rejected);
}

#[test]
fn a_mistyped_recording_is_refused() {
    assert!(Replay::from_json(r#"[{"finish": "submit", "opening": "x", "reply": []}]"#).is_err());
    assert!(Replay::from_json(r#"[{"finish": "submit", "reply": [{"tool": "submit"}]}]"#).is_err());
}

#[tokio::test]
async fn a_recording_replays_each_sibling_even_when_the_shared_part_has_changed() {
    let mut rig = Rig::new(Api::Bedrock).await;
    rig.fake.script(|asked| match asked.turn {
        _ if asked.opening.ends_with("three") => Reply::refusal(),
        1 => look("1"),
        2 => submit(0).cut_off(),
        _ => submit(asked.opening.len() as u64),
    });
    let recorder = Arc::new(Recorder::new(rig.provider.clone()));
    rig.provider = recorder.clone();
    let findings = ["one", "one\nand more", "three"];
    let mut live = Vec::new();
    for finding in findings {
        live.push(rig.run_on(&["Monday", finding]).await.0);
    }
    assert_eq!(live, [Ok(11), Ok(20), Err(FailureKind::Refused.because(""))]);

    rig.provider = Arc::new(Replay::from_json(&recorder.to_json()).unwrap());
    for (finding, live) in findings.into_iter().zip(live) {
        assert_eq!(rig.run_on(&["Monday", finding]).await.0, live);
    }
    assert_eq!(rig.run_on(&["Tuesday", findings[1]]).await.0, Ok(20));
}
