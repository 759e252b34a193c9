use shadow_domain::github::{Annotation, CloseReason, CommentRef};
use shadow_fake_github::BOT;

use super::*;

#[tokio::test]
async fn comments_are_posted_edited_acknowledged_and_minimised() {
    let rig = Rig::new().await;
    let client = rig.client().await;
    client.comment(1, "First").await.unwrap();
    let posted = client.comments(1).await.unwrap().remove(0);
    client.edit_comment(posted.id, "Second").await.unwrap();
    client.minimize(&posted.node_id).await.unwrap();
    for _ in 0..2 {
        client.acknowledge(CommentRef::Main(posted.id)).await.unwrap();
    }
    assert_eq!(rig.repo.comments_by(1, BOT)[0].body, "Second");
    assert_eq!(rig.repo.minimized(), [posted.id]);
    assert_eq!(rig.repo.reactions(posted.id).iter().map(|one| &one.content).collect::<Vec<_>>(), ["eyes"]);
    assert_eq!(kind(client.comment(1, &"x".repeat(65_537)).await), ErrorKind::Rejected);
}

#[tokio::test]
async fn one_bad_anchor_rejects_the_whole_review() {
    let rig = Rig::new().await;
    let client = rig.client().await;
    let elsewhere = LineComment { path: "other.rs".into(), ..on_line(None, 5) };
    for bad in [on_line(None, 1), on_line(None, 9), on_line(Some(5), 30), on_line(Some(5), 5), elsewhere] {
        let outcome = client.review(1, &rig.head, "Review", &[on_line(None, 5), bad.clone()]).await;
        assert_eq!(kind(outcome), ErrorKind::Rejected, "{bad:?}");
    }
    let error = client.line_comment(1, &rig.head, &on_line(None, 9)).await.unwrap_err();
    assert!(error.message.ends_with("Validation Failed; Line could not be resolved"), "{error}");
    assert_eq!(rig.fake.writes(), 0);

    client.line_comment(1, &rig.head, &on_line(Some(2), 8)).await.unwrap();
    let root = rig.repo.review_comments(1).remove(0);
    assert_eq!((root.start_line, root.line, root.side.as_str()), (Some(2), 8, "RIGHT"));
    client.reply(1, root.id, "Still so").await.unwrap();
    assert_eq!(rig.repo.replies(root.id)[0].body, "Still so");
}

#[tokio::test]
async fn issues_are_labelled_and_closed_with_a_reason() {
    let rig = Rig::new().await;
    rig.repo.define_label("bug", "It is broken");
    let (original, copy) = (rig.repo.open_issue("bob", "One", ""), rig.repo.new_issue("Two").labels(&["bug"]).open());
    let client = rig.client().await;
    client.add_labels(copy, &[]).await.unwrap();
    client.add_labels(copy, &["needs human".into()]).await.unwrap();
    assert_eq!(rig.repo.labels(copy), ["bug", "needs human"]);
    let labels = client.labels().await.unwrap();
    assert_eq!(labels.iter().map(|label| &label.description).collect::<Vec<_>>(), ["It is broken", ""]);

    assert_eq!(kind(client.close_issue(copy, CloseReason::Duplicate(original)).await), ErrorKind::Rejected);
    client.close_issue(copy, CloseReason::Duplicate(client.issue(original).await.unwrap().id)).await.unwrap();
    client.close_issue(original, CloseReason::NotPlanned).await.unwrap();
    assert_eq!((rig.repo.issue(copy).open, rig.repo.issue(copy).duplicate_of), (false, Some(original)));
    assert_eq!(rig.repo.issue(original).state_reason.as_deref(), Some("not_planned"));
}

#[tokio::test]
async fn an_app_writes_check_runs_and_finds_only_its_own() {
    let rig = Rig::new().await;
    let client = rig.client().await;
    rig.repo.add_check("topic", "Shadow review", Some("success"));
    client.write_check(None, "first", &rig.check(None)).await.unwrap();
    let id = client.own_checks(&rig.head, "Shadow review").await.unwrap()[0].id;
    client.write_check(None, "second", &rig.check(None)).await.unwrap();

    let (path, level, title, message) = ("lib.rs".into(), "warning".into(), "Bug".into(), "Why".into());
    let annotation = Annotation { path, start_line: 5, end_line: 5, level, title, message };
    let concluded =
        |count| Check { annotations: vec![annotation.clone(); count], ..rig.check(Some(Conclusion::Failure)) };
    assert_eq!(kind(client.write_check(Some(id), "first", &concluded(51)).await), ErrorKind::Rejected);
    assert!(rig.fake.take_violations().iter().all(|violation| violation.contains("/output/annotations")));
    client.write_check(Some(id), "first", &concluded(50)).await.unwrap();

    let own = client.own_checks(&rig.head, "Shadow review").await.unwrap();
    let seen: Vec<_> = own.iter().map(|check| (&*check.execution, check.conclusion, &*check.title)).collect();
    assert_eq!(seen, [("second", None, "Looked"), ("first", Some(Conclusion::Failure), "Looked")]);
    assert_eq!(rig.repo.check_runs("topic")[0].annotations.len(), 50);
}

#[tokio::test]
async fn a_plain_token_writes_commit_statuses() {
    let rig = Rig::new().await;
    let client = rig.token_client(rig.fake.token()).await;
    for conclusion in [None, Some(Conclusion::Neutral), Some(Conclusion::Failure)] {
        let check = Check { title: "Looked🔍".into(), ..rig.check(conclusion) };
        client.write_check(None, "run #1", &check).await.unwrap();
        rig.repo.add_status("topic", "Shadow review", "error");
        let own = client.own_checks(&rig.head, "Shadow review").await.unwrap();
        let seen: Vec<_> = own.iter().map(|check| (&*check.execution, check.conclusion, &*check.title)).collect();
        assert_eq!(seen, [("run #1", conclusion, "Looked")]);
    }
    assert_eq!(rig.repo.statuses("topic")[2].state, "success");
    assert_eq!(rig.repo.all_check_runs(), []);
}
