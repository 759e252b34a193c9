//! Which pull requests get a review without being asked.

use shadow_fake_github::NewPull;

use super::*;

async fn opened(settings: &str, describe: fn(NewPull) -> NewPull) -> Life {
    let world = World::new().await;
    world.configure(settings);
    world.repo.set_branch("release/2", "main");
    world.repo.write("topic", [(CART_PATH, BUGGY_CART), ("docs/cart.md", "# Carts\n")]);
    world.finds([cart_bug()]);
    let life = Life { number: describe(world.repo.pull("topic")).open(), world };
    life.event("opened").await;
    life
}

#[track_caller]
fn assert_skipped(life: &Life, why: &str) {
    assert_eq!((life.model.calls(), life.said().len(), life.conclusion().as_str()), (0, 0, "neutral"));
    assert_says(&life.check().title, why);
}

/// `list` chooses the pull request that `describe` makes, and not a plain one.
async fn assert_chooses(key: &str, list: &str, describe: fn(NewPull) -> NewPull) {
    let [only, skip] = ["only", "skip"].map(|way| format!("review:\n  {way}:\n    {key}: {list}\n"));
    assert_eq!(opened(&only, describe).await.inline().len(), 1);
    assert_skipped(&opened(&only, |plain| plain).await, &format!("review.only.{key}"));
    assert_skipped(&opened(&skip, describe).await, &format!("review.skip.{key}"));
    assert_eq!(opened(&skip, |plain| plain).await.inline().len(), 1);
}

#[tokio::test]
async fn by_label() {
    assert_chooses("labels", "[Risky]", |pull| pull.labels(&["risky"])).await;
}

#[tokio::test]
async fn by_author() {
    assert_chooses("authors", "[bob]", |pull| pull.author("Bob")).await;
}

#[tokio::test]
async fn by_title() {
    assert_chooses("titles", "['[wip]']", |pull| pull.title("[WIP] Carts")).await;
}

#[tokio::test]
async fn by_base_branch() {
    assert_chooses("base_branches", "['release/*']", |pull| pull.base("release/2")).await;
}

#[tokio::test]
async fn by_path() {
    let with_paths =
        async |way: &str, paths: &str| opened(&format!("review:\n  {way}:\n    paths: {paths}\n"), |pull| pull).await;

    assert_eq!(with_paths("only", "[shop]").await.inline().len(), 1);
    assert_skipped(&with_paths("only", "[web]").await, "review.only.paths");
    assert_eq!(with_paths("skip", "[docs]").await.inline().len(), 1);
    assert_skipped(&with_paths("skip", "[docs, '*.py']").await, "review.skip.paths");
}

#[tokio::test]
async fn only_a_label_that_the_settings_name_starts_a_review() {
    let life = opened("review:\n  only:\n    labels: [risky]\n", |pull| pull).await;

    for (label, comments) in [("bug", 0), ("risky", 1)] {
        life.repo.label(life.number, label);
        life.deliver(life.repo.label_event(life.number, "labeled", label)).await;
        assert_eq!(life.inline().len(), comments);
    }
}

#[tokio::test]
async fn taking_wip_out_of_the_title_starts_the_review() {
    let life = opened("review:\n  skip:\n    titles: [wip]\n", |pull| pull.title("WIP: carts")).await;

    life.repo.edit(life.number, |pull| pull.title = "Carts".into());
    let edited = life.repo.pull_event(life.number, "edited");
    life.deliver(edited.edit(|payload| payload["changes"] = json!({"title": {"from": "WIP: carts"}}))).await;

    assert_eq!(life.inline().len(), 1);
}

#[tokio::test]
async fn a_draft_is_skipped_in_silence_until_it_is_ready() {
    let life = opened(BLOCKING, NewPull::draft).await;
    assert_skipped(&life, "it is a draft");

    life.repo.mark_ready(life.number);
    life.event("ready_for_review").await;

    assert_eq!((life.inline().len(), life.conclusion().as_str()), (1, "failure"));
}

#[tokio::test]
async fn a_draft_is_reviewed_on_command_or_by_setting() {
    let life = opened("", NewPull::draft).await;
    life.command("review").await;
    assert_eq!((life.inline().len(), life.check().title.as_str()), (1, "1 open finding"));

    assert_eq!(opened("review:\n  drafts: true\n", NewPull::draft).await.inline().len(), 1);
}

#[tokio::test]
async fn dependency_bots_are_skipped_in_silence() {
    for settings in ["", "review:\n  skip:\n    labels: [trivial]\n"] {
        assert_skipped(&opened(settings, |pull| pull.author("dependabot[bot]")).await, "review.skip.authors");
    }
}

#[tokio::test]
async fn once_means_that_later_reviews_are_on_command() {
    let life = Life::reviewed("review:\n  once: true\n").await;
    let before = (life.model.calls(), life.posted());

    life.push("shop/tax.py", "RATE = 20\n").await;
    assert_eq!((life.model.calls(), life.posted()), before);
    assert_says(&life.check().title, "reviewed once");

    life.command("review").await;
    assert_says(&life.last_hunt().opening, "RATE = 20");
}
