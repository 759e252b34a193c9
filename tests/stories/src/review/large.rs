//! Large changes: ranked by risk, cut into shards, and accounted for in full.

use super::*;

fn modules(count: usize) -> impl Iterator<Item = (String, String)> {
    (0..count).map(|index| (format!("app/part{index:04}.py"), format!("marker_{index:04} = 1\n")))
}

#[tokio::test]
async fn of_three_hundred_files_the_riskiest_are_reviewed_and_the_rest_listed() {
    let world = World::new().await;
    world.repo.write("topic", modules(308));
    world.repo.write("topic", [("a/guide.md", numbered("prose", 500)), ("zone/auth.py", "password = read()\n".into())]);

    let (number, report) = world.review_topic().await;

    let (left_out, summary) = (left_out(&report), world.summary(number));
    assert_eq!((report.files.len(), left_out.len()), (310, 230));
    assert!(left_out.contains(&("a/guide.md", "past the limit of 80 files")));
    assert!(world.hunts().contains("password = read()"));
    assert!(left_out.iter().all(|(path, _)| summary.contains(path)));
    assert!(summary.contains("`oversize`") && !world.looks_clean(number));
    assert_eq!(world.repo.labels(number), ["needs-human"]);
}

#[tokio::test]
async fn files_past_the_three_thousand_that_github_lists_are_not_lost() {
    let world = World::new().await;
    world.repo.write("topic", (0..3_010).map(|index| (format!("assets/{index}.png"), format!("\0{index}"))));
    world.repo.write("topic", [(CART_PATH, BUGGY_CART)]);
    world.finds([cart_bug()]);

    let (number, report) = world.review_topic().await;

    assert_eq!((report.files.len(), report.findings.len()), (3_011, 1));
    assert!(world.summary(number).contains("Not reviewed (3010)"));
}

#[tokio::test]
async fn a_risky_file_is_not_crowded_out_for_being_large() {
    let mut world = World::new().await;
    world.environment.set("MAX_FILES", "3");
    world.environment.set("BOT_MAX_DIFF_FOR_REVIEW_CHARS", "20000");
    world.repo.write("topic", modules(5).chain([("auth.py".into(), numbered("token", 2_000))]));

    let (_, report) = world.review_topic().await;

    assert!(world.hunts().contains("token_1 = 1") && !world.hunts().contains("token_2000 = 2000"));
    assert!(left_out(&report).iter().any(|(path, why)| *path == "auth.py" && why.contains("only its first part")));
}

#[tokio::test]
async fn a_test_shares_a_shard_with_its_source_and_every_shard_knows_all_files() {
    let world = World::new().await;
    let tests = (1..25).map(|index| (format!("tests/test_part{index:04}.py"), format!("check_{index:04} = 1\n")));
    world.repo.write("topic", modules(25).chain(tests));

    world.review_topic().await;

    let hunts = world.asked("submit_findings");
    assert!(hunts.len() > 1);
    for (hunt, index) in hunts.iter().flat_map(|hunt| (1..25).map(move |index| (&hunt.opening, index))) {
        assert_eq!(hunt.contains(&format!("marker_{index:04} = 1")), hunt.contains(&format!("check_{index:04} = 1")));
        assert!(hunt.contains(&format!("test_part{index:04}.py")));
    }
}

#[tokio::test]
async fn a_giant_hunk_is_cut_and_every_line_is_shown() {
    let mut world = World::new().await;
    world.environment.set("BOT_AGENT_MAX_DIFF_CHARS", "20000");
    let text = numbered("value", 2_000);
    world.repo.write("topic", [("table.py", &text)]);

    let (_, report) = world.review_topic().await;

    assert!(left_out(&report).is_empty());
    assert!(world.asked("submit_findings").iter().all(|hunt| hunt.opening.len() < 23_000));
    let seen = world.hunts();
    assert_eq!(text.lines().find(|line| !seen.contains(line)), None);
}

/// Two shards, in which the first and the last file have the same defect.
async fn review_two_shards(second: Option<Reply>) -> (World, u64, Report) {
    let world = World::new().await;
    world.repo.write("topic", modules(40));
    let found = |index: u32| {
        findings(&[claim(
            &format!("app/part{index:04}.py"),
            1,
            &format!("marker_{index:04}"),
            "The marker is never read",
        )])
    };
    world.agents(
        move |asked| match asked.opening.contains("marker_0000 = 1") {
            true => found(0),
            false => second.clone().unwrap_or(found(39)),
        },
        |_| rules(verdict("upheld", 9)),
    );
    let (number, report) = world.review_topic().await;
    (world, number, report)
}

#[tokio::test]
async fn one_defect_in_two_shards_is_one_comment_with_both_places() {
    let (world, number, report) = review_two_shards(None).await;

    assert_eq!((world.anchors(number), report.status), (vec!["app/part0000.py RIGHT 1".into()], Outcome::Complete));
    assert!(world.comment(number).contains("Also at [`app/part0039.py:1`]"));
}

#[tokio::test]
async fn a_failed_shard_costs_only_its_own_files_and_only_those_are_hunted_again() {
    let (world, number, report) = review_two_shards(Some(Reply::refusal())).await;

    assert_eq!((report.status, world.anchors(number).len()), (Outcome::Partial, 1));
    let lost: Vec<_> = modules(40).skip(20).map(|(path, _)| path).collect();
    assert_eq!(left_out(&report).iter().map(|(path, _)| *path).collect::<Vec<_>>(), lost);
    assert!(world.summary(number).contains("the review is incomplete"));

    world.finds([]);
    assert_eq!(world.rerun(number).await.plan.report.status, Outcome::Complete);
    assert_eq!(world.asked("submit_findings").len(), 3);
}
