//! Schedules that few seeds draw, each with the end that it must come to.

use super::*;

#[test]
fn hard_cases_end_as_they_should() {
    use {Blow::*, Fate::*, Scenario::*, Service::*};
    let (comments, crash) = ("/repos/acme/widgets/issues/comments", Crash { retried: false });
    let cases = [
        // The review is up, with its mention, and the state does not know.
        (SecondPush, "Apply", GitHub, format!("GET {comments}"), Error, Spread::Service, Done),
        // Billed, and never answered.
        (Review, "Shards", Model, "critic".into(), Timeout, Spread::Once, Done),
        // The failure cannot be reported, nor the check concluded.
        (Review, "Apply", GitHub, "PATCH /repos/acme/widgets/check-runs".into(), Refusal, Spread::Call, Done),
        (Answer, "Apply", GitHub, format!("POST {comments}"), Refusal, Spread::Service, Done),
        // The retry only replies, so it would leave a failure in the summary.
        (Dispute, "Preflight", Bucket, "get ingress".into(), Error, Spread::Call, Done),
        (QuestionOnIssue, "Reporter", Guardrail, "apply".into(), crash, Spread::Once, VisiblyFailed),
        (Dismissal, "Apply", Table, "put act item".into(), crash, Spread::Once, Done),
    ];
    in_parallel(&cases, |case @ (scenario, stage, service, call, blow, spread, fate)| {
        let site = Site { stage: stage.to_string(), service: *service, call: call.clone(), nth: 1 };
        let played = play(*scenario, vec![Strike { site, blow: *blow, spread: *spread }]);
        assert_eq!((played.landed.len(), played.fate), (1, Ok(*fate)), "{case:?}");
    });
}
