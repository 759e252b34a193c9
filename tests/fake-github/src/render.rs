//! State as the JSON that GitHub's answers and webhooks share.

use serde_json::{Value, json};

use crate::{
    auth::APP_ID,
    diff::FileDiff,
    state::{
        CheckRun, Comment, GHOST, Issue, Reaction, RepoState, Review, ReviewComment, Status, View, id_of, is_bot,
        node_id,
    },
};

pub const TIME: &str = "2027-01-01T00:00:00Z";
pub const WEB: &str = "https://github.com";

/// `base` with the fields of `more`.
pub fn with(mut base: Value, more: Value) -> Value {
    if let (Some(fields), Value::Object(more)) = (base.as_object_mut(), more) {
        fields.extend(more);
    }
    base
}

/// Gives each of the space-separated `names` the same value.
pub fn fill(names: &str, value: impl Into<Value>) -> Value {
    let value = value.into();
    names.split_whitespace().map(|name| (name, value.clone())).collect()
}

/// What nearly every object has, and a `<name>_url` for each of `links`.
pub fn resource(id: u64, url: &str, links: &str, fields: Value) -> Value {
    let links = links.split_whitespace().map(|name| (format!("{name}_url"), format!("{url}/{name}"))).collect();
    let common = json!({"id": id, "node_id": node_id(id), "url": url, "created_at": TIME, "updated_at": TIME});
    with(with(common, links), fields)
}

pub fn account(login: &str) -> Value {
    let links =
        "avatar events followers following gists html organizations received_events repos starred subscriptions";
    let kind = if is_bot(login) { "Bot" } else { "User" };
    let fields = json!({"login": login, "type": kind, "site_admin": false, "gravatar_id": ""});
    resource(id_of(login), &format!("{WEB}/{login}"), links, fields)
}

pub fn user(login: &str) -> Value {
    if login == GHOST { Value::Null } else { account(login) }
}

pub fn app(id: u64) -> Value {
    let slug = if id == APP_ID { "shadow" } else { "github-actions" };
    let fields = json!({
        "slug": slug, "name": slug, "owner": account("acme"), "description": null, "permissions": {}, "events": [],
    });
    resource(id, &format!("{WEB}/apps/{slug}"), "external html", fields)
}

fn link_set(url: &str, names: &str) -> Value {
    fill(names, json!({"href": url}))
}

impl RepoState {
    pub fn html_url(&self) -> String {
        format!("{WEB}/{}", self.name)
    }

    pub fn repository_json(&self) -> Value {
        let links = "archive assignees blobs branches clone collaborators comments commits compare contents \
            contributors deployments downloads events forks git git_commits git_refs git_tags hooks issue_comment \
            issue_events issues keys labels languages merges milestones notifications pulls releases ssh stargazers \
            statuses subscribers subscription svn tags teams trees";
        let counts = "forks forks_count network_count open_issues open_issues_count size stargazers_count \
            subscribers_count watchers watchers_count";
        let fields = json!({
            "name": self.short_name(), "full_name": self.name, "owner": account(self.owner()),
            "private": self.private, "html_url": self.html_url(), "pushed_at": TIME, "has_issues": true,
            "default_branch": self.git.text(&["symbolic-ref", "--short", "HEAD"]),
        });
        [
            fill(counts, 0),
            fill("archived disabled fork has_discussions has_downloads has_pages has_projects has_wiki", false),
            fill("description homepage language license mirror_url", Value::Null),
        ]
        .into_iter()
        .fold(resource(self.id, &self.api_url, links, fields), with)
    }

    /// Nobody shows as a member, as when membership is private: permission must be looked up.
    fn authored(&self, author: &str, fields: Value) -> Value {
        let association = if author == self.owner() { "OWNER" } else { "NONE" };
        with(json!({"user": user(author), "author_association": association}), fields)
    }

    pub fn label_json(&self, name: &str) -> Value {
        let fields = json!({
            "name": name, "description": self.labels.get(name).filter(|text| !text.is_empty()),
            "color": "ededed", "default": false, "archived_at": null, "archived_by": null,
        });
        resource(id_of(name), &format!("{}/labels/{name}", self.api_url), "", fields)
    }

    pub fn issue_json(&self, issue: &Issue) -> Value {
        let (number, is_pull) = (issue.number, self.pulls.contains_key(&issue.number));
        let html_url = format!("{}/{}/{number}", self.html_url(), if is_pull { "pull" } else { "issues" });
        let mut fields = json!({
            "number": number, "title": issue.title, "body": issue.body, "html_url": html_url,
            "state": if issue.open { "open" } else { "closed" }, "state_reason": issue.state_reason,
            "labels": issue.labels.iter().map(|name| self.label_json(name)).collect::<Value>(),
            "comments": self.comments.iter().filter(|comment| comment.number == number).count(),
            "closed_at": (!issue.open).then_some(TIME), "repository_url": self.api_url,
            "assignee": null, "milestone": null, "locked": false,
        });
        if is_pull {
            fields["pull_request"] = fill("url html_url diff_url patch_url", html_url);
        }
        let url = format!("{}/issues/{number}", self.api_url);
        resource(issue.id, &url, "comments events labels", self.authored(&issue.author, fields))
    }

    pub fn pull_json(&self, number: u64) -> Value {
        let (issue, pull, view) = (&self.issues[&number], &self.pulls[&number], self.view(number));
        let (url, home) = (format!("{}/pulls/{number}", self.api_url), self.repository_json());
        let source = match &pull.fork {
            _ if pull.fork_deleted => Value::Null,
            Some(owner) => {
                let name = format!("{owner}/{}", self.short_name());
                with(
                    home.clone(),
                    json!({"id": id_of(&name), "full_name": name, "fork": true, "owner": account(owner)}),
                )
            }
            None => home.clone(),
        };
        let end = |owner: &str, branch: &str, sha: &str, repo: Value| {
            let label = format!("{owner}:{branch}");
            json!({"label": label, "ref": branch, "sha": sha, "user": account(owner), "repo": repo})
        };
        let total = |sign| view.files.iter().map(|file| file.count(sign)).sum::<usize>();
        let commits = self.git.text(&["rev-list", "--count", &format!("{}..{}", view.base, view.head)]);
        let fields = json!({
            "head": end(pull.fork.as_deref().unwrap_or(self.owner()), &pull.branch, &view.head, source),
            "base": end(self.owner(), &pull.base, &view.base, home),
            "user": account(&issue.author), "draft": pull.draft, "merged": pull.merged,
            "merged_at": pull.merged.then_some(TIME), "commits": commits.parse::<u64>().expect("a count"),
            "changed_files": view.files.len(), "additions": total('+'), "deletions": total('-'),
            "review_comments": self.review_comments.iter().filter(|comment| comment.number == number).count(),
            "mergeable_state": "unknown", "maintainer_can_modify": false,
            "_links": link_set(&url, "comments commits html issue review_comment review_comments self statuses"),
        });
        let fields = with(fields, fill("auto_merge merge_commit_sha mergeable merged_by", Value::Null));
        let links = "commits diff issue patch review_comment review_comments statuses";
        let mut json = with(self.issue_json(issue), resource(issue.id + 500_000, &url, links, fields));
        json.as_object_mut().expect("an object").remove("pull_request");
        json
    }

    pub fn file_json(&self, file: &FileDiff) -> Value {
        let shown = self.shows_patch(file);
        let (additions, deletions) = if shown { (file.count('+'), file.count('-')) } else { (0, 0) };
        let mut json = json!({
            "filename": file.path, "status": file.status, "sha": file.blob,
            "additions": additions, "deletions": deletions, "changes": additions + deletions,
        });
        if shown {
            json["patch"] = file.patch.as_str().into();
        }
        if let Some(old_path) = &file.old_path {
            json["previous_filename"] = old_path.as_str().into();
        }
        with(json, fill("blob_url contents_url raw_url", self.html_url()))
    }

    pub fn commit_json(&self, sha: &str, tree: &str, message: &str) -> Value {
        let url = format!("{}/commits/{sha}", self.api_url);
        let commit = json!({
            "author": null, "committer": null, "comment_count": 0, "message": message, "url": url,
            "tree": {"sha": tree, "url": url},
        });
        let fields = json!({"sha": sha, "commit": commit, "author": null, "committer": null, "parents": []});
        resource(id_of(sha), &url, "comments html", fields)
    }

    pub fn comment_json(&self, comment: &Comment) -> Value {
        let url = format!("{}/issues/comments/{}", self.api_url, comment.id);
        resource(comment.id, &url, "html issue", self.authored(&comment.author, json!({"body": comment.body})))
    }

    pub fn review_json(&self, review: &Review) -> Value {
        let url = format!("{}/pulls/{}/reviews/{}", self.api_url, review.number, review.id);
        let fields = json!({
            "body": review.body, "state": "COMMENTED", "commit_id": review.commit, "submitted_at": TIME,
            "_links": link_set(&url, "html pull_request"),
        });
        resource(review.id, &url, "html pull_request", self.authored(&review.author, fields))
    }

    pub fn review_comment_json(&self, comment: &ReviewComment, view: &View) -> Value {
        let url = format!("{}/pulls/comments/{}", self.api_url, comment.id);
        let place = self.place_now(comment, view);
        let mut reactions =
            with(fill("total_count +1 -1 confused eyes heart hooray laugh rocket", 0), json!({"url": url}));
        for reaction in self.reactions.iter().filter(|reaction| reaction.comment == comment.id) {
            for key in [reaction.content.as_str(), "total_count"] {
                reactions[key] = (reactions[key].as_u64().unwrap_or_default() + 1).into();
            }
        }
        let mut fields = json!({
            "body": comment.body, "path": comment.path, "side": comment.side, "diff_hunk": "",
            "line": place.map(|(_, last)| last), "start_line": comment.start_line.and(place).map(|(first, _)| first),
            "original_line": comment.line, "original_start_line": comment.start_line,
            "commit_id": if place.is_some() { &view.head } else { &comment.commit },
            "original_commit_id": comment.commit, "pull_request_review_id": comment.review,
            "reactions": reactions, "_links": link_set(&url, "html pull_request self"),
        });
        if let Some(root) = comment.in_reply_to {
            fields["in_reply_to_id"] = root.into();
        }
        resource(comment.id, &url, "html pull_request", self.authored(&comment.author, fields))
    }

    pub fn reaction_json(&self, reaction: &Reaction) -> Value {
        resource(reaction.id, &self.api_url, "", json!({"user": user(&reaction.author), "content": reaction.content}))
    }

    pub fn check_run_json(&self, run: &CheckRun) -> Value {
        let url = format!("{}/check-runs/{}", self.api_url, run.id);
        let end = |branch: &str, sha: &str| json!({"ref": branch, "sha": sha, "repo": {"id": self.id, "url": self.api_url, "name": self.short_name()}});
        let pulls = self.pulls.iter().filter(|(_, pull)| pull.fork.is_none() && pull.frozen.is_none());
        let pulls = pulls.filter_map(|(number, pull)| {
            let (base, head) = self.tips(*number);
            let ends = json!({"number": number, "head": end(&pull.branch, &head), "base": end(&pull.base, &base)});
            (head == run.head).then(|| resource(self.issues[number].id + 500_000, &self.api_url, "", ends))
        });
        let output = json!({
            "title": Some(&run.title).filter(|title| !title.is_empty()), "summary": run.summary, "text": null,
            "annotations_count": run.annotations.len(), "annotations_url": url,
        });
        let fields = json!({
            "name": run.name, "head_sha": run.head, "external_id": run.external_id, "status": run.status,
            "conclusion": run.conclusion, "started_at": TIME, "completed_at": run.conclusion.as_ref().map(|_| TIME),
            "check_suite": {"id": run.app_id}, "app": app(run.app_id), "output": output,
            "pull_requests": pulls.collect::<Value>(),
        });
        resource(run.id, &url, "details html", fields)
    }

    pub fn check_suite_json(&self, check_run: u64) -> Value {
        let run = self.check_runs.iter().find(|run| run.id == check_run).expect("a check run");
        let pulls = self.check_run_json(run)["pull_requests"].take();
        json!({"id": run.app_id, "head_sha": run.head, "head_branch": pulls[0]["head"]["ref"], "pull_requests": pulls})
    }

    pub fn status_json(&self, status: &Status) -> Value {
        let fields = json!({
            "context": status.context, "state": status.state, "description": status.description,
            "target_url": status.target_url, "creator": user(&status.author),
        });
        resource(status.id, &format!("{}/statuses/{}", self.api_url, status.head), "avatar", fields)
    }
}
