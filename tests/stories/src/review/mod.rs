//! One review, from the webhook to the posted comments.

use crate::rig::*;

#[tokio::test]
async fn an_upheld_finding_is_posted_with_its_trail() {
    let world = World::new().await;
    let number = world.buggy_pull();

    world.pull_event(number, "opened").await;

    let [comment] = &world.repo.review_comments(number)[..] else { panic!("expected one comment") };
    assert_eq!((comment.path.as_str(), comment.line, comment.side.as_str()), (CART_PATH, 8, "RIGHT"));
    assert_eq!(world.repo.reviews(number).len(), 1);
    assert!(comment.body.contains("<summary>Refutation Trail</summary>"), "{}", comment.body);
}
