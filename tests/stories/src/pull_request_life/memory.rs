//! Memory keyed by content: what is hunted again, and what counts as the same finding.

use shadow_domain::{report::Outcome, short_sha, state::FindingStatus};
use shadow_fake_github::Fault;
use shadow_fake_model::Reply;

use super::*;

const TAX: &str = "def tax(amount):\n    rate = lookup_rate()\n    return amount * rate\n";

#[tokio::test]
async fn an_amend_with_the_same_content_costs_nothing() {
    let life = Life::reviewed("").await;
    let before = (life.model.calls(), life.posted());

    life.repo.amend("topic");
    life.event("synchronize").await;

    assert_eq!((life.model.calls(), life.posted()), before);
    assert_eq!((life.check().title.as_str(), life.check().annotations.len()), ("1 open finding", 1));
}

#[tokio::test]
async fn a_rebase_that_shifts_every_line_costs_nothing() {
    let life = Life::reviewed("").await;
    let before = (life.model.calls(), life.posted());

    life.repo.write("main", [(CART_PATH, format!("import math\n\n\n{CART}"))]);
    life.repo.rebase("topic", "main");
    life.event("synchronize").await;

    assert_eq!((life.model.calls(), life.posted()), before);
    assert_eq!(life.check().annotations[0].start_line, 11);
}

#[tokio::test]
async fn after_a_rebase_with_a_small_edit_only_the_edit_is_hunted() {
    let life = Life::reviewed("").await;
    life.finds([]);

    life.repo.write("main", [("shop/upstream.py", "def from_upstream():\n    return 1\n")]);
    life.repo.rebase("topic", "main");
    life.repo.amend_with("topic", [("shop/tax.py", TAX)]);
    life.event("synchronize").await;

    let brief = life.last_hunt().opening;
    assert_says(&brief, "rate = lookup_rate()");
    assert_lacks(&brief, BUGGY_LINE);
    assert_lacks(&brief, "from_upstream");
    assert_eq!(life.asked("submit_verdict").len(), 1, "the open finding's code did not change");
    assert_says(&life.summary(), "Reviewed 2 of 2 changed files");
}

#[tokio::test]
async fn within_a_file_only_the_new_lines_are_hunted() {
    let life = Life::reviewed("").await;
    life.finds([]);
    let rates: String = (0..200).map(|number| format!("def rate_{number}():\n    return {number}.5\n\n\n")).collect();
    life.push("shop/rates.py", &rates).await;

    life.push("shop/rates.py", &rates.replace("return 100.5", "return -1")).await;

    let brief = life.last_hunt().opening;
    assert_says(&brief, "return -1");
    assert_lacks(&brief, "return 10.5");
    assert_lacks(&brief, "return 190.5");
}

#[tokio::test]
async fn a_later_push_gets_the_shorter_prompt_and_a_full_review_the_long_one() {
    let life = Life::reviewed("").await;
    let first = life.last_hunt();
    life.finds([]);

    life.push("shop/tax.py", TAX).await;
    let push = life.last_hunt();
    life.command("full review").await;

    assert!(2 * push.system.len() < first.system.len());
    assert_says(&push.system, "# Untrusted input");
    assert_says(&push.opening, "`security`: Injection");
    assert_eq!((push.tools, life.last_hunt().system), (first.tools, first.system));
}

#[tokio::test]
async fn a_replaced_prompt_serves_later_pushes_unless_they_have_their_own() {
    let mut life = Life::new("").await;
    life.environment.set("PROMPT_SM_PREFIX", "team");
    for name in ["pr-investigator", "pr-critic", "pr-reporter"] {
        life.secrets.set(&format!("team/{name}-prompt"), &format!("Stored {name}."));
    }
    life.event("opened").await;
    life.finds([]);

    life.push("shop/tax.py", TAX).await;
    assert_says(&life.last_hunt().system, "Stored pr-investigator.");

    life.secrets.set("team/pr-investigator-push-prompt", "Stored for pushes.");
    life.push("shop/duty.py", "DUTY = 5\n").await;
    assert_says(&life.last_hunt().system, "Stored for pushes.");
}

#[tokio::test]
async fn a_new_block_is_shown_whole_though_some_of_its_lines_are_known() {
    let life = Life::reviewed("").await;
    life.finds([]);
    let function =
        |name: &str| format!("def {name}(amount):\n    a = 1\n    b = 2\n    c = 3\n    return {name}_rate\n");
    life.push("shop/tax.py", &function("tax")).await;

    life.push("shop/tax.py", &function("duty")).await;

    assert_says(&life.last_hunt().opening, "+2|    a = 1\n+3|    b = 2\n+4|    c = 3\n");
}

#[tokio::test]
async fn a_finding_that_shifts_and_is_worded_anew_is_the_same_finding() {
    let life = Life::reviewed("").await;
    let id = life.finding_id().await;
    life.finds([claim(CART_PATH, 11, BUGGY_LINE, "Single-item baskets crash")]);

    life.push(CART_PATH, &format!("import math\n\n\n{BUGGY_CART}")).await;

    let state = life.state().await;
    let [tracked] = &state.findings[..] else { panic!("{:#?}", state.findings) };
    assert_eq!((&tracked.id, &tracked.status, tracked.finding.line), (&id, &FindingStatus::Open, 11));
    assert_eq!((life.inline().len(), life.repo.minimized()), (1, vec![]));
}

#[tokio::test]
async fn a_finding_whose_line_is_rewritten_without_a_cure_stays_open() {
    let life = Life::reviewed("").await;
    let rewritten = "return total(items) / (-1 + len(items))";
    life.finds([claim(CART_PATH, 8, rewritten, "Off by one")]);

    life.push(CART_PATH, &BUGGY_CART.replace(BUGGY_LINE, rewritten)).await;

    assert!(life.asked("submit_verdict").iter().any(|asked| asked.opening.contains("defect is still there")));
    assert_eq!((life.inline().len(), life.state().await.findings.len()), (1, 1));
    assert_says(&life.summary(), "| open |");
}

#[tokio::test]
async fn a_fix_is_credited_to_its_commit_and_the_comment_is_minimised() {
    let life = Life::reviewed("").await;

    let fix = life.fix().await;
    life.push("shop/tax.py", TAX).await;

    assert_says(&life.summary(), &format!("| fixed in {} |", short_sha(&fix)));
    assert_says(&life.summary(), "no open findings");
    assert_eq!((life.inline().len(), life.repo.minimized()), (1, vec![life.thread()]));
}

#[tokio::test]
async fn taking_the_change_back_fixes_its_finding() {
    let life = Life::reviewed("").await;
    life.overturns();

    life.push(CART_PATH, CART).await;

    assert_says(&life.summary(), "| fixed in ");
    assert_eq!(life.asked("submit_findings").len(), 1);
}

#[tokio::test]
async fn an_unsure_or_failed_recheck_calls_nothing_fixed() {
    for (recheck, outcome) in
        [(rules(verdict("overturned", 5)), Outcome::Complete), (Reply::refusal(), Outcome::Partial)]
    {
        let life = Life::reviewed("").await;
        life.agents(|_| findings(&[]), move |_| recheck.clone());

        life.push(CART_PATH, &format!("{BUGGY_CART}\n\n{TAX}")).await;

        let state = life.state().await;
        assert_eq!((state.open().count(), state.review.as_ref().unwrap().outcome), (1, outcome));
    }
}

#[tokio::test]
async fn a_defect_that_comes_back_is_open_again_without_a_second_comment() {
    let life = Life::reviewed("").await;
    life.fix().await;
    life.finds([cart_bug()]);

    life.push(CART_PATH, BUGGY_CART).await;

    assert_eq!((life.inline().len(), life.state().await.findings.len()), (1, 1));
    assert_says(&life.summary(), "1 open finding");
    assert_says(&life.summary(), "ZeroDivisionError");
}

#[tokio::test]
async fn a_new_defect_gets_a_comment_of_its_own() {
    let life = Life::reviewed("").await;
    life.finds([claim("shop/tax.py", 3, "return amount * rate", "The rate is a percentage")]);

    life.push("shop/tax.py", TAX).await;

    let paths: Vec<String> = life.inline().into_iter().map(|comment| comment.path).collect();
    assert_eq!(paths, [CART_PATH, "shop/tax.py"]);
    assert_says(&life.summary(), "2 open findings");
}

#[tokio::test]
async fn renaming_a_new_file_hunts_nothing_and_takes_its_finding_along() {
    let life = Life::reviewed("").await;
    life.finds([claim("shop/tax.py", 2, "rate = lookup_rate()", "The rate is a percentage")]);
    life.push("shop/tax.py", TAX).await;
    let hunts = life.asked("submit_findings").len();

    life.repo.commit("topic", [("shop/tax.py", None), ("billing/vat.py", Some(TAX))]);
    life.event("synchronize").await;

    assert_eq!((life.asked("submit_findings").len(), life.inline().len()), (hunts, 2));
    assert_says(&life.summary(), "billing/vat.py:2");
    assert_says(&life.summary(), "Reviewed 2 of 2 changed files");
}

#[tokio::test]
async fn text_that_is_renamed_into_code_is_hunted() {
    let life = Life::reviewed("").await;
    life.finds([]);
    life.push("notes/tax.txt", TAX).await;

    life.repo.commit("topic", [("notes/tax.txt", None), ("shop/tax.py", Some(TAX))]);
    life.event("synchronize").await;

    assert_says(&life.last_hunt().opening, "## shop/tax.py");
}

#[tokio::test]
async fn a_built_in_finding_is_posted_once_and_fixed_when_its_check_passes() {
    let life = Life::reviewed("").await;
    life.finds([]);
    life.push("limits.json", "{\n  \"low\": 1\n  \"high\": 2\n}\n").await;
    life.push("shop/tax.py", TAX).await;
    assert_eq!(life.inline().len(), 2);

    let fix = life.push("limits.json", "{\n  \"low\": 1,\n  \"high\": 2\n}\n").await;

    assert_says(&life.summary(), &format!("| fixed in {} |", short_sha(&fix)));
    assert_eq!(life.repo.minimized(), [life.inline()[1].id]);
}

#[tokio::test]
async fn what_a_reviewer_has_said_is_not_repeated() {
    let life = Life::new("").await;
    let remark = life.repo.line_comment(life.number, "carol", CART_PATH, 8, "This divides by zero for one item.");
    let repeats = with(verdict("upheld", 9), json!({"repeats": format!("c{remark}")}));
    life.agents(|_| findings(&[cart_bug()]), move |_| rules(repeats.clone()));

    life.event("opened").await;

    assert_says(&life.last_critic().opening, "This divides by zero for one item.");
    assert_eq!((life.inline().len(), life.learned().await.record.posted), (0, 0));
    assert_says(&life.summary(), "already raised by `carol`");
}

#[tokio::test]
async fn history_and_totals_survive_a_failed_run_between_two_good_ones() {
    let life = Life::new("").await;
    life.finds([cart_bug(), claim("missing.py", 1, "nothing", "About no file")]);
    life.event("opened").await;

    life.agents(|_| Reply::refusal(), |_| Reply::refusal());
    life.push("shop/tax.py", TAX).await;
    assert_says(&life.summary(), "1 open finding; the review failed");
    life.repo.write("topic", [("shop/fees.py", "FEE = 2\n")]);
    life.github.fail(Fault::status(500).on("GET", "/files").always());
    let (name, input) = life.receive(&life.repo.pull_event(life.number, "synchronize")).await.unwrap();
    assert!(life.execute(&name, &input).await.is_err());
    assert_says(&life.summary(), "1 open finding; the review failed");
    life.github.heal();
    life.finds([]);
    life.push("shop/ship.py", "DAYS = 3\n").await;

    let (brief, summary) = (life.last_hunt().opening, life.summary());
    ["lookup_rate", "FEE = 2", "DAYS = 3"].iter().for_each(|unseen| assert_says(&brief, unseen));
    ["1 open finding\n", "1 candidate dropped", "Reviewed 4 of 4"].iter().for_each(|part| assert_says(&summary, part));
    assert_lacks(&summary, "failed");
    assert_eq!((life.inline().len(), life.learned().await.record.posted), (1, 1));
}

#[tokio::test]
async fn a_new_base_branch_with_the_same_head_is_reviewed() {
    let life = Life::new("").await;
    life.repo.set_branch("stacked", "topic");
    life.repo.write("topic", [("shop/tax.py", TAX)]);
    life.repo.set_base(life.number, "stacked");
    life.finds([]);
    life.event("opened").await;
    assert_lacks(&life.last_hunt().opening, BUGGY_LINE);

    life.finds([cart_bug()]);
    life.repo.set_base(life.number, "main");
    life.deliver(life.repo.base_changed_event(life.number, "stacked")).await;

    assert_lacks(&life.last_hunt().opening, "lookup_rate");
    assert_eq!((life.inline().len(), life.check().title.as_str()), (1, "1 open finding"));
}
