//! The two GraphQL operations that Shadow uses, each with one fixed selection.

use serde_json::{Value, json};

use super::{Answer, Call, Reply};
use crate::state::{GHOST, ReviewComment, node_id};

const THREADS_PER_PAGE: usize = 100;

/// GraphQL refuses with a 200 that holds `errors`.
pub fn serve(call: &mut Call) -> Answer {
    let (query, variables) = (call.body()["query"].as_str().unwrap_or_default(), &call.body()["variables"]);
    let outcome = if query.contains("minimizeComment") {
        minimize(call, variables)
    } else if query.contains("reviewThreads") {
        threads(call, variables)
    } else {
        call.world.violations.push(format!("this is not a GraphQL call that Shadow may make: {query}"));
        Err(Reply::not_found())
    };
    let refuse = |kind, message| json!({"data": null, "errors": [{"type": kind, "message": message}]});
    let answer = match outcome {
        Ok(data) => json!({"data": data}),
        Err(refusal) if refusal.status == 403 => refuse("FORBIDDEN", "Resource not accessible by integration"),
        Err(_) => refuse("NOT_FOUND", "Could not resolve to a node"),
    };
    Ok(Reply::json(200, answer))
}

fn minimize(call: &mut Call, variables: &Value) -> Result<Value, Reply> {
    let found = call.world.repos.iter().find_map(|repo| {
        let main = repo.comments.iter().map(|comment| (comment.id, comment.number));
        let lines = repo.review_comments.iter().map(|comment| (comment.id, comment.number));
        let reviews = repo.reviews.iter().map(|review| (review.id, review.number));
        Some((repo.name.clone(), main.chain(lines).chain(reviews).find(|(id, _)| variables["id"] == node_id(*id))?))
    });
    let (name, (id, number)) = found.ok_or_else(Reply::not_found)?;
    call.enter(&name)?;
    call.need_on_item(number, "write")?;
    if !call.repo().minimized.contains(&id) {
        call.repo_mut().minimized.push(id);
    }
    Ok(json!({"minimizeComment": {"clientMutationId": null}}))
}

fn threads(call: &mut Call, variables: &Value) -> Result<Value, Reply> {
    let text = |name: &str| variables[name].as_str().unwrap_or_default();
    call.enter(&format!("{}/{}", text("owner"), text("name")))?;
    call.need("pull_requests", "read")?;
    let repo = call.repo();
    let number = variables["number"].as_u64().filter(|n| repo.pulls.contains_key(n)).ok_or_else(Reply::not_found)?;
    let roots: Vec<_> = repo.review_comments.iter().filter(|c| c.number == number && c.in_reply_to.is_none()).collect();
    let start = text("after").parse().unwrap_or(0);
    let end = roots.len().min(start + THREADS_PER_PAGE);
    let thread = |root: &&ReviewComment| {
        let by = root.resolved_by.as_ref().filter(|login| *login != GHOST).map(|login| json!({"login": login}));
        let comments = json!({"nodes": [{"fullDatabaseId": root.id.to_string()}]});
        json!({"isResolved": root.resolved_by.is_some(), "resolvedBy": by, "comments": comments})
    };
    let threads = json!({
        "pageInfo": {"hasNextPage": end < roots.len(), "endCursor": (end > start).then(|| end.to_string())},
        "nodes": roots[start..end].iter().map(thread).collect::<Value>(),
    });
    Ok(json!({"repository": {"pullRequest": {"reviewThreads": threads}}}))
}
