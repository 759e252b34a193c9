//! The operator's knowledge, prompts and Slack, each of which can differ by repository.

use serde_json::json;
use shadow_fake_slack::FakeSlack;

use super::*;

impl World {
    async fn investigator_is_told(&self, number: u64) -> String {
        self.run(json!({"repo": REPO, "number": number, "force": true})).await.unwrap();
        self.asked("submit_findings").pop().unwrap().system
    }
}

#[tokio::test]
async fn a_public_repository_gets_the_knowledge_base_only_when_it_is_named() {
    let mut world = World::new().await;
    world
        .knowledge
        .blobs()
        .extend([("all.md".into(), "Prices are in cents.".into()), ("shop.md".into(), "Carts expire.".into())]);
    world.environment.set("KB_S3_KEY", "all.md");
    let number = world.buggy_pull();
    assert!(!world.investigator_is_told(number).await.contains("cents"));

    world.environment.set("SHADOW_REPOSITORIES", "{acme/*: {KB_S3_KEY: shop.md}}");
    assert!(!world.investigator_is_told(number).await.contains("Carts expire."));

    world.environment.set("SHADOW_REPOSITORIES", "{acme/widgets: {KB_S3_KEY: shop.md}}");
    assert_says(&world.investigator_is_told(number).await, "Carts expire.");

    world.environment.set("SHADOW_REPOSITORIES", "");
    world.repo.make_private();
    assert_says(&world.investigator_is_told(number).await, "Prices are in cents.");
    assert!(world.asked("submit_verdict").iter().all(|asked| !asked.system.contains("cents")));
}

#[tokio::test]
async fn a_missing_knowledge_base_is_disclosed() {
    let mut world = World::new().await;
    world.environment.set("KB_S3_KEY", "gone.md");
    world.repo.make_private();
    let number = world.buggy_pull();

    world.rerun(number).await;

    assert_says(&world.summary(number), "The knowledge base could not be read");
}

#[tokio::test]
async fn prompts_and_slack_differ_by_repository() {
    let (mut world, general, own) = (World::new().await, FakeSlack::start().await, FakeSlack::start().await);
    world.environment.set("SHADOW_REPOSITORIES", "{acme/widgets: {PROMPT_SM_PREFIX: ours/widgets}}");
    world.environment.set("SHADOW_SLACK_SECRET_ID", "slack");
    let urls = json!({"url": general.url(), "repositories": {"acme/*": general.url(), "acme/widgets": own.url()}});
    world.secrets.set("slack", &urls.to_string());
    let number = world.buggy_pull();

    world.rerun(number).await;
    assert_says(&world.summary(number), "`prompt_load_failed`");
    assert_eq!((own.messages().len(), general.messages().len()), (1, 0));

    for name in ["pr-investigator", "pr-critic", "pr-reporter"] {
        world.secrets.set(&format!("ours/widgets/{name}-prompt"), "Mind the widgets.");
    }
    assert_says(&world.investigator_is_told(number).await, "Mind the widgets.");
}
