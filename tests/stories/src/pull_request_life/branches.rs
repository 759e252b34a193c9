//! Any branch against its base, from the console.

use shadow_domain::ErrorKind;

use super::*;

#[tokio::test]
async fn a_branch_gets_a_report_in_a_check_of_its_own() {
    let life = Life::reviewed("").await;
    let (before, pulls_check) = (life.posted(), life.check());

    life.run(json!({"repo": REPO, "branch": "topic"})).await.unwrap();

    let check = life.check();
    assert_eq!((check.name.as_str(), check.conclusion.as_deref()), ("Shadow (branch)", Some("neutral")));
    ["The average divides by one too few", "Refutation Trail"]
        .iter()
        .for_each(|part| assert_says(&check.summary, part));
    ["`correctness`", "`security`"].iter().for_each(|lens| assert_says(&life.last_hunt().opening, lens));
    assert_eq!((life.posted(), life.repo.check_runs("topic").remove(0)), (before, pulls_check));
}

#[tokio::test]
async fn a_branch_is_compared_with_the_base_that_is_named_and_reviewed_anew_each_time() {
    let life = Life::new("").await;
    life.repo.set_branch("fix/#12+x", "topic");
    life.repo.write("fix/#12+x", [("shop/tax.py", "RATE = 20\n")]);
    life.finds([]);

    for _ in 0..2 {
        life.run(json!({"repo": REPO, "branch": "fix/#12+x", "base": "topic"})).await.unwrap();
    }

    assert_eq!(life.asked("submit_findings").len(), 2);
    assert_says(&life.last_hunt().opening, "RATE = 20");
    assert_lacks(&life.last_hunt().opening, BUGGY_LINE);
    life.assert_checks_concluded();
}

#[tokio::test]
async fn an_aborted_branch_review_concludes_its_check() {
    let life = Life::new("").await;
    let started = life.start_as("console".into(), json!({"repo": REPO, "branch": "topic"})).await.unwrap();

    life.abort(&started.name, &started.input).await.unwrap();

    assert_eq!((life.conclusion().as_str(), life.check().title.as_str()), ("neutral", "the review failed"));
}

#[tokio::test]
async fn a_branch_that_does_not_exist_is_named_in_the_error() {
    let world = World::new().await;

    let error = world.run(json!({"repo": REPO, "branch": "topik"})).await.err().expect("an error");

    assert_eq!((error.kind, world.github.writes()), (ErrorKind::Input, 0));
    assert_says(&error.message, "\"topik\"");
}
