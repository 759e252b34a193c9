//! What story tests rely on the fake for.

use serde_json::json;
use shadow_domain::github::CloseReason;

use super::*;

/// A call that the client cannot make.
async fn raw(rig: &Rig, method: &str, route: &str, body: serde_json::Value) -> u16 {
    let client = octocrab::Octocrab::builder().base_uri(rig.fake.api_url()).unwrap();
    let client = client.personal_token(rig.fake.token()).build().unwrap();
    let request = client.build_request(http::Request::builder().method(method).uri(route), Some(&body)).unwrap();
    client.execute(request).await.unwrap().status().as_u16()
}

#[tokio::test]
#[should_panic(expected = "PUT /repos/acme/widgets/pulls/1/merge is not a call that Shadow may make")]
async fn a_put_fails_the_test() {
    raw(&Rig::new().await, "PUT", "/repos/acme/widgets/pulls/1/merge", json!({})).await;
}

#[tokio::test]
#[should_panic(expected = "Shadow may only close an issue")]
async fn closing_a_pull_request_fails_the_test() {
    let rig = Rig::new().await;
    assert_eq!(kind(rig.client().await.close_issue(1, CloseReason::NotPlanned).await), ErrorKind::Rejected);
}

#[tokio::test]
#[ignore = "needs GitHub's published schemas: run tests/run"]
async fn the_published_schemas_catch_what_the_fake_would_serve() {
    let rig = Rig::new().await;
    let query = "query { repository(owner: \"acme\", name: \"widgets\") { reviewThreads } }";
    let variables = json!({"owner": "acme", "name": "widgets", "number": 1});
    for (method, route, body, words) in [
        ("POST", "/repos/acme/widgets/issues/1/comments", json!({"body": "x", "bdy": "x"}), "bdy"),
        ("POST", "/repos/acme/widgets/statuses/topic", json!({"state": "neutral"}), "request at /state"),
        ("GET", "/repos/acme/widgets/labels?perpage=1", json!({}), "unknown parameter perpage"),
        ("POST", "/graphql", json!({"query": query, "variables": variables}), "Cannot query field \"reviewThreads\""),
    ] {
        assert!(raw(&rig, method, route, body).await < 300);
        let violations = rig.fake.take_violations().join("\n");
        assert!(violations.contains(words), "{route}: {violations}");
    }
}

#[tokio::test]
async fn history_can_be_rewritten_under_an_open_pull_request() {
    let rig = Rig::new().await;
    let (repo, client) = (rig.repo.clone(), rig.client().await);
    let files = client.pull_files(1).await.unwrap();
    let amended = repo.amend("topic");
    assert_eq!((repo.sha("topic^"), repo.sha("topic") == rig.head), (repo.sha("main"), false));
    let moved = repo.write("main", [("later.rs", "x\n")]);
    rig.fake.before("GET", "/pulls/1", move || drop(repo.rebase("topic", "main")));
    assert_ne!(client.pull(1).await.unwrap().head, amended);
    assert_eq!((rig.repo.sha("topic^"), client.pull_files(1).await.unwrap()), (moved, files.clone()));
    assert_eq!(kind(client.review(1, &rig.head, "Stale", &[]).await), ErrorKind::Rejected);

    rig.repo.merge(1);
    assert_eq!((client.pull(1).await.unwrap().open, client.pull_files(1).await.unwrap()), (false, files));
    assert_eq!(client.file("lib.rs", "main").await.unwrap().unwrap(), source(&[5, 30]));
}

#[tokio::test]
async fn a_repository_can_share_a_clones_objects() {
    let rig = Rig::new().await;
    let copy = rig.fake.add_repo_from("acme/copy", rig.repo.path());
    copy.set_branch("theirs", &rig.head);
    let reader = rig.app().reader(&copy.name().parse().unwrap()).await.unwrap();
    assert_eq!(reader.pull_files(copy.open_pull("theirs")).await.unwrap()[0].path, "lib.rs");
}

#[tokio::test]
async fn deliveries_describe_the_repository_and_differ() {
    let rig = Rig::new().await;
    let repo = &rig.repo;
    rig.client().await.write_check(None, "run", &rig.check(None)).await.unwrap();
    let (issue, line) = (repo.open_issue("bob", "Help", ""), repo.line_comment(1, "mia", "lib.rs", 5, "Why?"));
    for (delivery, event, pointer, expected) in [
        (repo.pull_event(1, "synchronize"), "pull_request", "/pull_request/head/sha", json!(rig.head)),
        (repo.base_changed_event(1, "topic"), "pull_request", "/changes/base/ref/from", json!("topic")),
        (repo.label_event(1, "labeled", "bug").by("mia"), "pull_request", "/sender/login", json!("mia")),
        (repo.issue_event(issue, "opened"), "issues", "/issue/title", json!("Help")),
        (repo.comment_event(repo.comment(1, "bob", "Hi")), "issue_comment", "/comment/body", json!("Hi")),
        (
            repo.comment_event(repo.reply(line, "bob", "So")),
            "pull_request_review_comment",
            "/comment/in_reply_to_id",
            json!(line),
        ),
        (repo.rerun_event(repo.all_check_runs()[0].id), "check_run", "/check_run/pull_requests/0/number", json!(1)),
        (repo.merge_group_event(1), "merge_group", "/merge_group/base_ref", json!("refs/heads/main")),
    ] {
        assert_eq!((&*delivery.event, delivery.payload().pointer(pointer)), (event, Some(&expected)));
    }
    assert_ne!(repo.pull_event(1, "reopened").body, repo.pull_event(1, "reopened").body);
}
