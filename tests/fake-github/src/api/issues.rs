//! Issues, the main thread of any item, labels and search.

use serde_json::{Value, json};

use super::{Answer, Call, Reply, comment_body, required, within};
use crate::{render::with, state::Issue};

fn item(call: &Call, level: &str) -> Result<u64, Reply> {
    let number = call.id("issue_number")?;
    call.need_on_item(number, level).map(|()| number)
}

/// The place of the comment to be written to.
fn comment_index(call: &Call) -> Result<usize, Reply> {
    let (id, comments) = (call.id("comment_id")?, &call.repo().comments);
    let index = comments.iter().position(|comment| comment.id == id).ok_or_else(Reply::not_found)?;
    call.need_on_item(comments[index].number, "write").map(|()| index)
}

pub fn get(call: &mut Call) -> Answer {
    let number = item(call, "read")?;
    Ok(Reply::json(200, call.repo().issue_json(&call.repo().issues[&number])))
}

pub fn close(call: &mut Call) -> Answer {
    let (number, body) = (item(call, "write")?, call.body());
    let other_field = |(name, _): (&String, _)| !["state", "state_reason", "duplicate_issue_id"].contains(&&**name);
    if call.repo().pulls.contains_key(&number)
        || body["state"] != "closed"
        || body.as_object().into_iter().flatten().any(other_field)
    {
        call.world.violations.push(format!("Shadow may only close an issue, but sent {body} for item {number}"));
        return Err(Reply::invalid("not a closure of an issue"));
    }
    let reason = body["state_reason"].as_str().unwrap_or("completed");
    let original = call.repo().issues.values().find(|issue| body["duplicate_issue_id"] == issue.id);
    let original = original.map(|issue| issue.number).filter(|original| *original != number);
    if (reason == "duplicate") != original.is_some() {
        return Err(Reply::invalid("duplicate_issue_id must be the id of another issue"));
    }
    let issue = call.repo_mut().issue_mut(number);
    (issue.open, issue.state_reason, issue.duplicate_of) = (false, Some(reason.into()), original);
    get(call)
}

pub fn comments(call: &mut Call) -> Answer {
    let (number, repo) = (item(call, "read")?, call.repo());
    Ok(call.page(repo.comments.iter().filter(|comment| comment.number == number), |one| repo.comment_json(one)))
}

pub fn comment(call: &mut Call) -> Answer {
    let (number, author, body) = (item(call, "write")?, call.caller.login(), comment_body(call.body())?);
    let comment = call.repo_mut().add_comment(number, author, body);
    Ok(Reply::json(201, call.repo().comment_json(&comment)))
}

pub fn edit_comment(call: &mut Call) -> Answer {
    let (index, body) = (comment_index(call)?, comment_body(call.body())?);
    // GitHub lets a writer edit anyone's comment, so only a test can forbid it.
    let author = call.repo().comments[index].author.clone();
    if author != call.caller.login() {
        call.world.violations.push(format!("a comment by {author} was edited"));
    }
    let comment = &mut call.repo_mut().comments[index];
    (comment.body, comment.edits) = (body.into(), comment.edits + 1);
    Ok(Reply::json(200, call.repo().comment_json(&call.repo().comments[index])))
}

pub fn react(call: &mut Call) -> Answer {
    call.react(call.repo().comments[comment_index(call)?].id)
}

pub fn labels(call: &mut Call) -> Answer {
    call.need("issues", "read").or_else(|_| call.need("pull_requests", "read"))?;
    Ok(call.page(call.repo().labels.keys(), |name| call.repo().label_json(name)))
}

pub fn add_labels(call: &mut Call) -> Answer {
    let number = item(call, "write")?;
    let names: Vec<_> = call.body()["labels"].as_array().into_iter().flatten().filter_map(Value::as_str).collect();
    if names.is_empty() {
        return Err(Reply::invalid("labels cannot be empty"));
    }
    for name in names.iter().filter(|name| call.repo().known_label(name).is_none()) {
        call.need("issues", "write")?;
        within(name, "name", 50)?;
    }
    names.iter().for_each(|name| call.repo_mut().add_label(number, name));
    let repo = call.repo();
    Ok(Reply::json(200, repo.issues[&number].labels.iter().map(|name| repo.label_json(name)).collect()))
}

/// Words and quoted phrases must all match, `OR` separates alternatives, and more matches rank higher.
pub fn search(call: &mut Call) -> Answer {
    let query = json!({"q": call.request.param("q")});
    let mut tokens = Vec::new();
    for (index, part) in required(&query, "q")?.split('"').enumerate() {
        match index % 2 {
            0 => tokens.extend(part.split([' ', '\n', '(', ')']).filter(|word| !word.is_empty())),
            _ => tokens.push(part),
        }
    }
    let is_qualifier = |token: &&str| ["repo:", "is:", "in:", "state:"].iter().any(|name| token.starts_with(name));
    let (qualifiers, words): (Vec<&str>, Vec<&str>) = tokens.into_iter().partition(is_qualifier);
    let (operators, terms): (Vec<&str>, Vec<&str>) = words.iter().partition(|word| ["AND", "OR", "NOT"].contains(word));
    within(&terms.join(" "), "The search", 256)?;
    if operators.len() > 5 {
        return Err(Reply::invalid("More than five AND / OR / NOT operators were used."));
    }
    if !qualifiers.contains(&"is:issue") {
        return Err(Reply::invalid("Query must include 'is:issue' or 'is:pull-request'"));
    }
    let name = qualifiers.iter().find_map(|qualifier| qualifier.strip_prefix("repo:")).unwrap_or_default();
    call.enter(name).map_err(|_| Reply::invalid("The listed repositories cannot be searched."))?;
    call.need("issues", "read")?;

    let repo = call.repo();
    let score = |issue: &Issue| {
        let body = issue.body.as_deref().filter(|_| !qualifiers.contains(&"in:title"));
        let text = format!("{}\n{}", issue.title, body.unwrap_or_default()).to_lowercase();
        let matches = |all: &&[&str]| all.iter().all(|word| *word == "AND" || text.contains(&word.to_lowercase()));
        words.split(|word| *word == "OR").filter(matches).count()
    };
    let wanted = |issue: &&Issue| {
        let excluded = if issue.open { ["is:closed", "state:closed"] } else { ["is:open", "state:open"] };
        !repo.pulls.contains_key(&issue.number)
            && !excluded.iter().any(|one| qualifiers.contains(one))
            && score(issue) > 0
    };
    let mut found: Vec<_> = repo.issues.values().filter(wanted).collect();
    found.sort_by_cached_key(|issue| std::cmp::Reverse(score(issue)));
    let total = found.len();
    let page = call.page(found, |issue| {
        let mut item = with(repo.issue_json(issue), json!({"score": 1.0}));
        item.as_object_mut().expect("an object").retain(|name, value| name != "body" || !value.is_null());
        item
    });
    Ok(page.map(
        |items| json!({"total_count": total, "incomplete_results": false, "search_type": "lexical", "items": items}),
    ))
}
