//! What people see, to the character.

use insta::assert_snapshot;

use super::*;

/// With a name for the head commit.
fn steady(world: &World, text: &str) -> String {
    let head = world.repo.sha("topic");
    text.replace(&head, "HEAD").replace(&head[..7], "HEAD")
}

#[tokio::test]
async fn a_finding() {
    let world = World::new().await;
    let number = world.buggy_pull();

    world.pull_event(number, "opened").await;

    assert_eq!(world.anchors(number), ["shop/cart.py RIGHT 8"]);
    assert_eq!(world.repo.reviews(number).len(), 1);
    assert_snapshot!(steady(&world, &world.comment(number)), @r"
    <!-- shadow:finding:0a21e5b3 -->
    **MEDIUM: The average divides by one too few**

    A cart with one item raises `ZeroDivisionError`.

    ```suggestion
        return total(items) / len(items)
    ```

    <details>
    <summary>Refutation Trail</summary>

    **Hypothesis**

    The average divides by one too few: that is the hypothesis.

    **The Critic's attempt to disprove it** (upheld, confidence 9/10)

    Looked for a guard that rules this out.

    **Evidence**

    [`shop/cart.py:8`](https://github.com/acme/widgets/blob/HEAD/shop/cart.py#L8)

    ```
    return total(items) / (len(items) - 1)
    ```

    [`shop/cart.py:6`](https://github.com/acme/widgets/blob/HEAD/shop/cart.py#L6)

    ```
    if not items:
    ```

    <sub>Finding `0a21e5b3`</sub>

    </details>
    ");
}

#[tokio::test]
async fn a_clean_review() {
    let world = World::new().await;
    world.configure("bot:\n  name: argus\n");
    let head = world.repo.write("topic", [(CART_PATH, BUGGY_CART)]);
    world.repo.add_check(&head, "unit tests", Some("failure"));

    let (number, _) = world.review_topic().await;

    assert_eq!((world.repo.reviews(number).len(), world.model.calls()), (0, 1));
    assert_snapshot!(steady(&world, &world.summary(number)), @r"
    <!-- argus:summary -->
    <!-- argus:clean -->
    ### Argus: no findings

    Changes how carts are averaged.

    Reviewed 1 of 1 changed file at HEAD · CI failing: `unit tests`
    ");
}

#[tokio::test]
async fn an_escalation() {
    let world = World::new().await;
    world.configure("review:\n  ignore: [docs\nbot: {}\n");
    let number = world.buggy_pull();

    world.pull_event(number, "opened").await;

    assert_eq!((world.repo.labels(number), world.model.calls()), (vec!["needs-human".into()], 0));
    assert_snapshot!(steady(&world, &world.summary(number)), @r"
    <!-- shadow:summary -->
    ### Shadow: needs a maintainer

    **A maintainer needs to look** (`broken_settings`): the settings file cannot be read, so nothing was done.

    ```
    .shadow.yml cannot be parsed: illegal placement of ':' indicator at line 3, column 4
    ```
    ");
}

#[tokio::test]
async fn a_failed_model() {
    let world = World::new().await;
    let number = world.buggy_pull();
    world.model.script(|_| Reply::refusal());

    world.pull_event(number, "opened").await;

    assert_snapshot!(steady(&world, &world.summary(number)), @r"
    <!-- shadow:summary -->
    ### Shadow: the review failed

    **This is not a clean review:** the model refused.

    A maintainer can try again with `/shadow review`.

    Reviewed 0 of 1 changed file at HEAD

    <details>
    <summary>Not reviewed (1)</summary>

    - `shop/cart.py`: the model refused

    </details>
    ");
}

#[tokio::test]
async fn a_failed_execution() {
    let world = World::new().await;
    let number = world.buggy_pull();
    world.github.fail(Fault::status(500).on("GET", "/compare/").always());

    assert!(world.run(json!({"repo": REPO, "number": number})).await.is_err());

    assert_snapshot!(steady(&world, &world.summary(number)), @r"
    <!-- shadow:summary -->
    ### Shadow: the review failed

    **The last run failed with `Shadow.Transient`** (execution `manual-0`), so this is not a clean review. A maintainer can try again with `/shadow review`.
    ");
}
