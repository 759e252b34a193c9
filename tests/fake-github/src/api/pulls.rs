//! Pull requests, their reviews, and comments on lines.

use serde_json::{Value, json};

use super::{Answer, Body, Call, Reply, comment_body, required};
use crate::state::{RepoState, Review, ReviewComment};

const MAX_LISTED_FILES: usize = 3000;

fn pull(call: &Call, level: &str) -> Result<u64, Reply> {
    call.need("pull_requests", level)?;
    Some(call.id("pull_number")?).filter(|number| call.repo().pulls.contains_key(number)).ok_or_else(Reply::not_found)
}

fn line_comment(call: &Call, level: &str) -> Result<u64, Reply> {
    call.need("pull_requests", level)?;
    let id = call.id("comment_id")?;
    call.repo().review_comments.iter().any(|comment| comment.id == id).then_some(id).ok_or_else(Reply::not_found)
}

pub fn get(call: &mut Call) -> Answer {
    Ok(Reply::json(200, call.repo().pull_json(pull(call, "read")?)))
}

pub fn files(call: &mut Call) -> Answer {
    let view = call.repo().view(pull(call, "read")?);
    Ok(call.page(view.files.iter().take(MAX_LISTED_FILES), |file| call.repo().file_json(file)))
}

pub fn reviews(call: &mut Call) -> Answer {
    let (number, repo) = (pull(call, "read")?, call.repo());
    Ok(call.page(repo.reviews.iter().filter(|review| review.number == number), |review| repo.review_json(review)))
}

pub fn comments(call: &mut Call) -> Answer {
    let (number, repo) = (pull(call, "read")?, call.repo());
    let (view, comments) = (repo.view(number), repo.review_comments.iter().filter(|one| one.number == number));
    Ok(call.page(comments, |comment| repo.review_comment_json(comment, &view)))
}

/// Checks each draft's place in the diff as it was at `commit`.
fn place(repo: &RepoState, number: u64, commit: &str, drafts: &[Value]) -> Result<Vec<ReviewComment>, Reply> {
    let (base, head) = repo.tips(number);
    let in_pull = repo.git.merge_base(commit, &head).is_some_and(|shared| shared == commit);
    let change = repo.change(&base, commit).filter(|_| in_pull);
    let (merge_base, files) = change.ok_or_else(|| Reply::invalid("The commit is not part of the pull request"))?;
    let place = |draft: &Value| {
        let (path, side) = (required(draft, "path")?, draft["side"].as_str().unwrap_or("RIGHT"));
        let file = files.iter().find(|file| file.path == path);
        let file = file.ok_or_else(|| Reply::invalid("Path could not be resolved"))?;
        let number_at = |field: &str| draft[field].as_u64().map(|line| line as u32);
        let (start_line, line) = (number_at("start_line"), number_at("line").unwrap_or_default());
        let hunk = file.hunk_of(side, line).filter(|_| repo.shows_patch(file) && ["LEFT", "RIGHT"].contains(&side));
        hunk.ok_or_else(|| Reply::invalid("Line could not be resolved"))?;
        let start_side = draft["start_side"].as_str().unwrap_or("RIGHT");
        if start_line.is_some_and(|start| start >= line || start_side != side || file.hunk_of(side, start) != hunk) {
            return Err(Reply::invalid("Start line must precede the end line and be part of the same hunk"));
        }
        Ok(ReviewComment {
            number,
            body: comment_body(draft)?.into(),
            commit: commit.into(),
            merge_base: merge_base.clone(),
            path: path.into(),
            side: side.into(),
            start_line,
            line,
            ..ReviewComment::default()
        })
    };
    drafts.iter().map(place).collect()
}

pub fn review(call: &mut Call) -> Answer {
    let number = pull(call, "write")?;
    create_review(call, number).map_err(|mut refusal| {
        // This one route gives its reasons as plain strings.
        if let Body::Json(body) = &mut refusal.body {
            body["errors"] = json!([body["errors"][0]["message"]]);
        }
        refusal
    })
}

fn create_review(call: &mut Call, number: u64) -> Answer {
    let request = call.body();
    if request["event"] != "COMMENT" {
        call.world.violations.push(format!("a review must only comment, but its event was {}", request["event"]));
    }
    let (commit, drafts) = (required(request, "commit_id")?, request["comments"].as_array());
    let comments = place(call.repo(), number, commit, drafts.map_or(&[], Vec::as_slice))?;
    let (author, body) = (call.caller.login().into(), comment_body(request)?.into());
    let review = call.repo_mut().add_review(Review { id: 0, number, author, body, commit: commit.into() }, comments);
    Ok(Reply::json(200, call.repo().review_json(&review)))
}

pub fn comment(call: &mut Call) -> Answer {
    let (number, author, draft) = (pull(call, "write")?, call.caller.login(), call.body());
    let placed = place(call.repo(), number, required(draft, "commit_id")?, std::slice::from_ref(draft))?.remove(0);
    let comment = call.repo_mut().add_lone_comment(author, placed);
    Ok(Reply::json(201, call.repo().review_comment_json(&comment, &call.repo().view(number))))
}

pub fn reply(call: &mut Call) -> Answer {
    let (number, root, author) = (pull(call, "write")?, call.id("comment_id")?, call.caller.login());
    let (body, repo) = (comment_body(call.body())?, call.repo_mut());
    repo.review_comments.iter().find(|one| one.id == root && one.number == number).ok_or_else(Reply::not_found)?;
    let reply =
        repo.add_reply(root, author, body).ok_or_else(|| Reply::invalid("Replies to replies are not supported"))?;
    Ok(Reply::json(201, repo.review_comment_json(&reply, &repo.view(number))))
}

pub fn reactions(call: &mut Call) -> Answer {
    let (id, repo, content) = (line_comment(call, "read")?, call.repo(), call.request.param("content"));
    let all = repo.reactions.iter().filter(|one| one.comment == id && content.is_none_or(|kind| kind == one.content));
    Ok(call.page(all, |reaction| repo.reaction_json(reaction)))
}

pub fn react(call: &mut Call) -> Answer {
    call.react(line_comment(call, "write")?)
}
