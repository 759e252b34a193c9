//! One pull request from its opening to its last dismissal.

use serde_json::json;
use shadow_fake_github::{BOT, Delivery};
use shadow_fake_model::{Asked, Reply};

use super::{assert_says, summary};
use crate::Stack;

const MEAN: &str = "shop/mean.py";
const TAX: &str = "shop/tax.py";
/// Each file's wrong line, which is its second, and what is wrong with it.
const BUGS: [(&str, &str, &str); 2] = [
    (MEAN, "return sum(prices) / (len(prices) - 1)", "The mean divides by one too few"),
    (TAX, "return amount * 20", "Tax is charged twenty times over"),
];

fn function(body: &str) -> String {
    format!("def compute(prices, amount):\n    {body}\n")
}

/// Reports each wrong line that it is shown, and upholds a claim while the code holds its line.
fn script(asked: &Asked) -> Reply {
    let shown = BUGS.iter().filter(|(_, quote, _)| asked.opening.contains(&format!("|    {quote}")));
    let evidence = |path, quote| json!([{"path": path, "line": 2, "quote": quote}]);
    if asked.offers("submit_findings") {
        let finding = |(path, quote, title): &(&'static str, &'static str, &str)| {
            json!({
                "path": path, "line": 2, "title": title, "severity": "high", "confidence": 9, "hypothesis": title,
                "evidence": evidence(*path, *quote),
            })
        };
        return Reply::tool("submit_findings", json!({"findings": shown.map(finding).collect::<Vec<_>>()}));
    }
    let (verdict, evidence) = match shown.last() {
        Some((path, quote, _)) => ("upheld", evidence(*path, *quote)),
        None => ("overturned", json!([])),
    };
    let challenge = "Read the function as it stands.";
    Reply::tool(
        "submit_verdict",
        json!({"verdict": verdict, "confidence": 9, "challenge": challenge, "evidence": evidence}),
    )
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs MiniStack and the SAM CLI: run tests/run"]
async fn the_deployed_stack_lives_with_a_pull_request() {
    let stack = Stack::deploy(&[]).await;
    stack.model.script(script);
    let repo = stack.github.add_repo("acme/life");
    repo.grant_write("maintainer");
    repo.write("main", [(".shadow.yml", "review:\n  block_on: high\n  settle_seconds: 1\n")]);
    repo.write("topic", [(MEAN, function(BUGS[0].1))]);
    let number = repo.pull("topic").author("author").open();
    let deliver = async |delivery: Delivery| drop(stack.send(&delivery).await.succeeded().await);
    let pushed = async || deliver(repo.pull_event(number, "synchronize")).await;
    let conclusion = || repo.check_runs("topic").pop().unwrap().conclusion.unwrap();

    deliver(repo.pull_event(number, "opened")).await;
    assert_says(&summary(&repo, number), "1 open finding");

    repo.write("topic", [(TAX, function(BUGS[1].1))]);
    pushed().await;
    assert_says(&summary(&repo, number), "2 open findings");
    let [mean, tax] = repo.review_comments(number).iter().map(|comment| comment.id).collect::<Vec<_>>()[..] else {
        panic!("{:#?}", repo.review_comments(number))
    };

    let before = (stack.model.calls(), repo.comments(number));
    repo.write("main", [("README.md", "# Shop\n")]);
    repo.rebase("topic", "main");
    pushed().await;
    assert_eq!((stack.model.calls(), repo.comments(number)), before, "the rebase");
    assert_eq!(conclusion(), "failure");

    deliver(repo.comment_event(repo.reply(mean, "author", "There are always two prices."))).await;
    assert_says(&repo.replies(mean)[1].body, "The finding stays open");

    let fix = repo.write("topic", [(MEAN, function("return sum(prices) / len(prices)"))]);
    pushed().await;
    assert_says(&summary(&repo, number), &format!("fixed in {}", &fix[..7]));
    assert_eq!((repo.minimized(), conclusion().as_str()), (vec![mean], "failure"));

    deliver(repo.comment_event(repo.reply(tax, "maintainer", "/shadow dismiss the amount is in hundreds"))).await;
    assert_says(&summary(&repo, number), "no open findings");
    assert_says(&summary(&repo, number), "dismissed by `maintainer`");
    assert_eq!(conclusion(), "neutral");

    let own = repo.review_comments(number).into_iter().filter(|comment| comment.author == BOT);
    assert_eq!(own.map(|comment| comment.in_reply_to).collect::<Vec<_>>(), [None, None, Some(mean), Some(tax)]);
    assert_eq!(repo.reviews(number).len(), 2);
    assert!(repo.all_check_runs().iter().all(|check| check.conclusion.is_some()));
}
