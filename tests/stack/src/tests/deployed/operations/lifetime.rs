use aws_sdk_s3::primitives::ByteStream;
use shadow_fake_github::BOT;

use super::{super::Buggy, assert_says};
use crate::Stack;

const REASON: &str = "the sample variance divides like this on purpose";

pub async fn an_upgrade_keeps_secrets_pause_memory_and_lessons(stack: &mut Stack) {
    let secrets =
        async |stack: &Stack| (stack.secret("GitHubSecretName").await, stack.secret("WebhookSecretName").await);
    let (pull, before) = (Buggy::open(stack, "shop"), secrets(stack).await);
    let Buggy { repo, number, .. } = &pull;
    stack.model.script(pull.script());
    stack.send(&repo.pull_event(*number, "opened")).await.succeeded().await;
    repo.grant_write("maria");
    let dismissal = repo.reply(repo.review_comments(*number)[0].id, "maria", &format!("/shadow dismiss {REASON}"));
    stack.send(&repo.comment_event(dismissal)).await.succeeded().await;
    stack.shadow("pause").await.expect(0, &["is paused until `shadow resume`"]);

    stack.redeploy(&["LogDays=7", "MaxReplies=5"]).await;

    assert!(secrets(stack).await == before, "a secret was reset");
    let (waiting, calls) = (Buggy::open(stack, "waiting"), stack.model.calls());
    stack.start(&waiting.manual()).await.succeeded().await;
    assert_eq!((stack.model.calls(), waiting.posted().0), (calls, 0), "the pause was lost");

    stack.shadow("resume").await.expect(0, &["runs again"]);
    stack.shadow("resume").await.expect(0, &["was not paused"]);
    stack.start(&pull.manual()).await.succeeded().await;
    assert_eq!(stack.model.calls(), calls, "the reviewed head was forgotten");
    stack.send(&repo.comment_event(repo.comment(*number, "maria", "/shadow learned"))).await.succeeded().await;
    assert_says(&repo.comments_by(*number, BOT).last().unwrap().body, REASON);
    stack.start(&waiting.manual()).await.succeeded().await;
    assert_eq!(waiting.posted().0, 1);
}

pub async fn removal_asks_first_and_leaves_nothing(stack: &Stack) {
    let (s3, bucket) = (aws_sdk_s3::Client::new(stack.config()), stack.output("BucketName"));
    // More than one listing holds.
    for number in 0..1001 {
        let put = s3.put_object().bucket(bucket).key(format!("act/{number}")).body(ByteStream::from_static(b"x"));
        put.send().await.unwrap();
    }
    let list = s3.list_objects_v2().bucket(bucket).into_paginator().send().try_collect().await.unwrap();
    let objects: usize = list.iter().map(|page| page.contents().len()).sum();
    for answer in ["", "yes\n"] {
        stack.start_shadow("remove", answer).await.end().await.expect(2, &["cannot be undone", "nothing was deleted"]);
    }
    stack.shadow("remove --yes --stack aws-sam-cli-managed-default").await.expect(2, &["is not a Shadow stack"]);

    let said = stack.start_shadow("remove", "shadow\n").await.end().await;

    let app = "/organizations/acme/settings/apps/shadow/advanced";
    said.expect(0, &[&format!("Deleted {objects} objects"), app, "aws-sam-cli-managed-default"]);
    assert!(s3.head_bucket().bucket(bucket).send().await.is_err());
    let secrets = aws_sdk_secretsmanager::Client::new(stack.config()).list_secrets().include_planned_deletion(true);
    assert_eq!(secrets.send().await.unwrap().secret_list(), []);
    let tables = aws_sdk_dynamodb::Client::new(stack.config()).list_tables().send().await.unwrap();
    assert!(tables.table_names().is_empty());
    stack.shadow("pause").await.expect(2, &["there is no stack shadow in us-east-1"]);
}
