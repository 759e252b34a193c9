use serde_json::json;
use shadow_fake_github::BOT;
use shadow_fake_model::Reply;
use shadow_fake_slack::{FakeSlack, SECRET_PATH};

use super::{CHALLENGE, assert_says};
use crate::Stack;

const ANSWER: &str = "It waits for thirty seconds.";

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs MiniStack and the SAM CLI: run tests/run"]
async fn an_issue_goes_through_answer_follow_up_cap_escalation_and_slack() {
    let (stack, slack) = (Stack::deploy(&[]).await, FakeSlack::start().await);
    stack.put_secret("SlackSecretName", &json!({"url": slack.url()}).to_string()).await;
    let repo = stack.github.add_repo("acme/desk");
    let head = repo.write("main", [("client.py", "import http\nTIMEOUT = 30\n")]);
    let evidence = json!([{"path": "client.py", "line": 2, "quote": "TIMEOUT = 30"}]);
    let answer = json!({"action": "respond", "text": ANSWER, "evidence": evidence});
    let verdict = json!({"verdict": "upheld", "confidence": 9, "challenge": CHALLENGE, "evidence": evidence});
    stack.model.script(move |asked| match asked.offers("submit_verdict") {
        true => Reply::tool("submit_verdict", verdict.clone()),
        false => Reply::tool("submit_answer", answer.clone()),
    });
    slack.throttle(1);

    let number = repo.open_issue("alice", "<!channel> Which timeout?", "");
    stack.send(&repo.issue_event(number, "opened")).await.succeeded().await;
    for question in ["And for uploads?", "And for downloads?", "And behind a proxy?", "Hello?"] {
        let comment = repo.comment(number, "alice", question);
        let ended = stack.send(&repo.comment_event(comment)).await.succeeded().await;
        assert!(!ended.output.unwrap_or_default().contains(SECRET_PATH));
    }

    let said = repo.comments_by(number, BOT);
    let [answers @ .., escalation] = &said[..] else { panic!("Shadow said nothing") };
    assert_eq!(answers.len(), 3, "{said:#?}");
    for answer in answers {
        assert_says(&answer.body, ANSWER);
        assert_says(&answer.body, &format!("/blob/{head}/client.py#L2"));
    }
    assert_says(&escalation.body, "too_many_replies");
    assert_eq!(repo.labels(number), ["needs-human"]);
    assert_eq!((stack.model.calls(), slack.attempts(), slack.messages().len()), (6, 2, 1));
    assert_says(&slack.messages()[0], "&lt;!channel&gt; Which timeout? [needs-human]");
}
