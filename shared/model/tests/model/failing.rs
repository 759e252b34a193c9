use std::{
    sync::atomic::{AtomicUsize, Ordering},
    time::{Duration, Instant},
};

use serde_json::json;
use shadow_domain::agent::FailureKind::*;
use shadow_fake_model::{Api, Reply};

use crate::rig::{APIS, Rig, look, submit};

#[tokio::test]
async fn every_way_to_fail_is_a_failure_after_a_bounded_number_of_calls() {
    let cases = [
        (Reply::refusal(), Refused, 1),
        (Reply::guardrail(), Refused, 1),
        (Reply::truncated(), Truncated, 3),
        (submit(1).cut_off(), Truncated, 3),
        (Reply::text("No findings."), Malformed, 3),
        (Reply::tools([]), Malformed, 3),
        (Reply::malformed(), Malformed, 3),
        (Reply::tool("submit", json!({})), Malformed, 3),
        (look("more"), OutOfTurns, 8),
        (Reply::http_error(400), Rejected, 1),
        (Reply::http_error(401), Rejected, 1),
        (Reply::http_error(403), Rejected, 1),
        (Reply::http_error(404), Rejected, 1),
        (Reply::http_error(307), Rejected, 1),
        (Reply::http_error_saying(400, "Input is too long for requested model."), ContextExceeded, 1),
        (Reply::http_error_saying(400, "This model's maximum context length is 8192 tokens."), ContextExceeded, 1),
        (Reply::http_error_saying(400, "Invalid cachePoint."), Rejected, 2),
        (Reply::http_error(408).retry_after(0), Unavailable, 4),
        (Reply::http_error(429).retry_after(0), Unavailable, 4),
        (Reply::http_error(500).retry_after(0), Unavailable, 4),
        (Reply::http_error(529).retry_after(0), Unavailable, 4),
        (Reply::http_error(429).retry_after(3600), Unavailable, 1),
    ];
    for api in APIS {
        let rig = Rig::new(api).await;
        for (reply, kind, calls) in cases.clone() {
            let before = rig.fake.calls();
            rig.turns([reply.clone()]);
            assert_eq!((rig.failure().await.kind, rig.fake.calls() - before), (kind, calls), "{api:?}: {reply:?}");
        }
        assert_eq!(rig.ledger.settled.lock().unwrap().len(), rig.fake.calls());
    }
}

#[tokio::test]
async fn a_context_that_fills_up_during_the_reply_is_a_failure() {
    for api in [Api::Bedrock, Api::Anthropic] {
        let rig = Rig::new(api).await;
        rig.turns([Reply::context_full()]);
        assert_eq!(rig.failure().await.kind, ContextExceeded);
    }
}

#[tokio::test]
async fn flaws_of_different_kinds_share_the_two_re_asks() {
    let rig = Rig::new(Api::Bedrock).await;
    rig.turns([Reply::truncated(), look("1"), Reply::text("Fine."), Reply::malformed(), submit(1)]);
    assert_eq!((rig.failure().await.kind, rig.fake.calls()), (Malformed, 4));
}

#[tokio::test]
async fn a_passing_outage_is_retried_with_the_same_bytes() {
    for api in APIS {
        let rig = Rig::new(api).await;
        let calls = AtomicUsize::new(0);
        rig.fake.script(
            move |_| if calls.fetch_add(1, Ordering::SeqCst) == 0 { Reply::http_error(503) } else { submit(1) },
        );
        let (result, work) = rig.run().await;

        assert_eq!((result, work.usage.model_calls), (Ok(1), 1));
        let requests = rig.fake.requests();
        assert_eq!(requests[0].raw, requests[1].raw);
    }
}

#[tokio::test]
async fn the_deadline_ends_a_call_and_its_worst_case_is_charged_to_the_cap() {
    for api in APIS {
        let mut rig = Rig::new(api).await;
        rig.limits.deadline = Instant::now() + Duration::from_millis(500);
        rig.turns([submit(1).after(Duration::from_secs(600))]);
        assert_eq!(rig.failure().await.kind, Deadline);
        assert_eq!(rig.failure().await.kind, Deadline, "and no call starts after it");

        let worst_case = rig.ledger.permitted.lock().unwrap()[0];
        assert_eq!(*rig.ledger.settled.lock().unwrap(), [(worst_case, worst_case)]);
    }
}

#[tokio::test]
async fn no_wait_runs_past_the_deadline() {
    let mut rig = Rig::new(Api::Anthropic).await;
    rig.limits.deadline = Instant::now() + Duration::from_secs(20);
    rig.turns([Reply::http_error(429).retry_after(30)]);
    assert_eq!((rig.failure().await.kind, rig.fake.calls()), (Unavailable, 1));
}

#[tokio::test]
async fn the_supervisor_stops_a_run_before_the_next_call() {
    let mut rig = Rig::new(Api::Bedrock).await;
    rig.ledger.most_calls = Some(2);
    rig.turns([look("1")]);
    assert_eq!((rig.failure().await.kind, rig.fake.calls()), (SpendingCap, 2));
    assert_eq!(rig.ledger.settled.lock().unwrap().len(), 2);
}
