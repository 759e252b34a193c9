//! GitHub's rules and moods.

use std::time::Duration;

use shadow_domain::stages::{ActInput, InvestigatorInput, PreflightInput};

use super::*;

#[tokio::test]
async fn a_line_outside_the_hunks_moves_to_the_summary_and_a_range_across_two_is_narrowed() {
    let world = World::new().await;
    let old = numbered("value", 60);
    world.repo.write("main", [("table.py", &old)]);
    world.repo.write("topic", [("table.py", old.replace("= 10\n", "= -10\n").replace("= 30\n", "= -30\n"))]);
    world.finds([
        with(claim("table.py", 10, "value_10 = -10", "Negative rates"), json!({"end_line": 30, "suggestion": "x = 1"})),
        claim("table.py", 55, "value_55 = 55", "A stale ceiling remains"),
    ]);

    let (number, _) = world.review_topic().await;

    let [comment] = &world.repo.review_comments(number)[..] else { panic!("expected one comment") };
    assert_eq!((comment.start_line, comment.line), (Some(10), 13));
    assert!(!comment.body.contains("```suggestion"), "it would replace the wrong lines");
    assert!(world.summary(number).contains("**MEDIUM: A stale ceiling remains**"));
}

#[tokio::test]
async fn one_refused_anchor_costs_no_other_comment() {
    let world = World::new().await;
    let number = world.buggy_pull();
    world.repo.write("topic", [("huge.py", "share = 1 / 0\n")]);
    world.repo.omit_patch("huge.py");
    world.finds([cart_bug(), claim("huge.py", 1, "share = 1 / 0", "Crashes on import")]);

    world.rerun(number).await;

    assert_eq!(world.anchors(number), ["shop/cart.py RIGHT 8"]);
    assert!(world.summary(number).contains("**MEDIUM: Crashes on import**"));
}

#[tokio::test]
async fn fences_and_closing_tags_in_code_render_whole() {
    let world = World::new().await;
    world.repo.write("topic", [("page.py", "page = '''\n```\n</details>\n'''\n")]);
    let (quote, suggestion) = ("page = '''\n```\n</details>", "page = '''\n````\n</details>");
    let fields = json!({"end_line": 3, "suggestion": suggestion, "failure": "</details> ``` @everyone"});
    world.finds([with(claim("page.py", 1, quote, "Unclosed fence"), fields)]);

    let (number, _) = world.review_topic().await;

    let mut options = comrak::Options::default();
    options.render.r#unsafe = true;
    let html = comrak::markdown_to_html(&world.comment(number), &options);
    assert_eq!(html.matches("</details>").count(), 1, "{html}");
    assert!(html.contains("language-suggestion\">page = '''\n````\n&lt;/details&gt;\n</code>"), "{html}");
    assert!(html.contains("<code>page = '''\n```\n&lt;/details&gt;\n</code>"), "{html}");
}

#[tokio::test]
async fn too_many_findings_are_cut_between_findings_with_the_worst_first() {
    let mut world = World::new().await;
    world.environment.set("VERIFY", "off");
    world.configure("review: {summary_only: true}");
    world.repo.write("topic", (0..60).map(|file| (format!("f{file:02}.py"), format!("wrong_{file:02} = 1\n"))));
    world.agents(
        |asked| {
            let claims = (0..60).filter(|file| asked.opening.contains(&format!("wrong_{file:02} = 1"))).map(|file| {
                let hypothesis: String = (0..200).map(|word| format!("w{file}x{word} ")).collect();
                let severity = if file == 59 { "critical" } else { "low" };
                let claim = claim(&format!("f{file:02}.py"), 1, &format!("wrong_{file:02}"), &format!("Bug{file}"));
                with(claim, json!({"hypothesis": hypothesis, "severity": severity}))
            });
            findings(&claims.collect::<Vec<_>>())
        },
        |_| unreachable!(),
    );

    let (number, report) = world.review_topic().await;

    let (summary, check) = (world.summary(number), &world.repo.check_runs("topic")[0]);
    assert_eq!(
        (report.findings.len(), check.annotations.len(), check.annotations[0].path.as_str()),
        (60, 50, "f59.py")
    );
    assert!(summary.contains("**CRITICAL: Bug59**") && summary.contains("more findings did not fit here"));
    assert_eq!(summary.matches("<details>").count(), summary.matches("</details>").count());
    assert!(check.summary.contains("Only the worst 50 of 60"));
}

#[tokio::test]
async fn a_write_whose_answer_is_lost_is_not_made_twice() {
    for path in ["/reviews", "/issues/", "/check-runs"] {
        let world = World::new().await;
        let number = world.buggy_pull();
        world.github.fail(Fault::status(502).on("POST", path).after_write());

        world.rerun(number).await;

        let posted = [world.repo.reviews(number).len(), world.said(number).len(), world.repo.all_check_runs().len()];
        assert_eq!((posted, world.model.calls()), ([1; 3], 2), "{path}");
    }
}

#[tokio::test]
async fn retry_after_is_obeyed_a_bounded_number_of_times() {
    for status in [403, 429] {
        let world = World::new().await;
        let number = world.buggy_pull();
        world.github.fail(Fault::status(status).on("POST", "/reviews").retry_after(7));
        world.rerun(number).await;
        assert!(world.clock.slept.lock().unwrap().contains(&Duration::from_secs(7)));
        assert_eq!(world.repo.reviews(number).len(), 1);
    }

    let world = World::new().await;
    let number = world.buggy_pull();
    world.github.fail(Fault::status(429).on("POST", "/reviews").retry_after(1).always());
    assert!(world.run(json!({"repo": REPO, "number": number})).await.is_err());
    assert!(world.github.count("POST", "/reviews") <= 20);
    assert!(world.summary(number).contains("the review failed"));
}

#[tokio::test]
async fn a_pull_request_closed_during_the_run_costs_no_more_and_gets_only_a_concluded_check() {
    let world = World::new().await;
    let number = world.buggy_pull();
    let (pipeline, ends) = (world.pipeline(), world.ends());
    let request = json!({"repo": REPO, "number": number});
    let input = PreflightInput { execution: "slow".into(), request: request.clone(), round: 0 };
    let dossier = ends.preflight.run(input).await.unwrap().dossier;
    ends.act.run(ActInput::Begin { dossier: dossier.clone() }).await.unwrap();
    shadow_investigator::run(&pipeline.workbench, InvestigatorInput { dossier, shard: 0 }, None).await.unwrap();

    world.repo.close(number);
    world.pull_event(number, "closed").await;
    world.execute("slow", &request).await.unwrap();

    assert_eq!(world.model.calls(), 1);
    assert!(world.said(number).is_empty() && world.anchors(number).is_empty());
    assert_eq!(world.repo.check_runs("topic")[0].status, "completed");
}

#[tokio::test]
async fn the_summary_is_found_on_the_third_page_behind_a_quoted_marker() {
    let world = World::new().await;
    let number = world.buggy_pull();
    let quoted = "<!-- shadow:summary -->\nWhat is this marker?";
    (0..210).for_each(|_| _ = world.repo.comment(number, "author", quoted));
    world.rerun(number).await;
    let head = world.repo.write("topic", [("more.py", "more = 1\n")]);

    world.rerun(number).await;

    assert!(world.summary(number).contains(&format!("2 changed files at {}", &head[..7])));
    assert!(world.repo.comments_by(number, "author").iter().all(|comment| comment.body == quoted));
}

#[tokio::test]
async fn the_review_posts_without_permission_for_checks() {
    let world = World::new().await;
    world.github.revoke("checks");
    let number = world.buggy_pull();

    world.pull_event(number, "opened").await;

    assert_eq!((world.anchors(number).len(), world.said(number).len(), world.repo.all_check_runs().len()), (1, 1, 0));
}
