//! Webhook deliveries. Each describes the repository as it is when it is built, and no two have the same body.

use aws_lc_rs::hmac;
use serde_json::{Value, json};

use super::Repo;
use crate::{
    render::{account, with},
    state::RepoState,
};

/// A clone is a redelivery.
#[derive(Debug, Clone, PartialEq)]
pub struct Delivery {
    pub event: String,
    pub id: String,
    pub body: String,
}

impl Delivery {
    /// In the case that GitHub sends them, signed with `secret`.
    pub fn headers(&self, secret: &str) -> Vec<(String, String)> {
        let signature = hmac::sign(&hmac::Key::new(hmac::HMAC_SHA256, secret.as_bytes()), self.body.as_bytes());
        vec![
            ("Content-Type".into(), "application/json".into()),
            ("X-GitHub-Event".into(), self.event.clone()),
            ("X-GitHub-Delivery".into(), self.id.clone()),
            ("X-Hub-Signature-256".into(), format!("sha256={}", hex::encode(signature))),
        ]
    }

    pub fn payload(&self) -> Value {
        serde_json::from_str(&self.body).expect("a JSON body")
    }

    pub fn edit(self, change: impl FnOnce(&mut Value)) -> Self {
        let mut payload = self.payload();
        change(&mut payload);
        Self { body: payload.to_string(), ..self }
    }

    /// Sets the sender, who is otherwise the author of the item or comment.
    pub fn by(self, login: &str) -> Self {
        self.edit(|payload| payload["sender"] = account(login))
    }
}

impl Repo {
    /// `describe` gives the sender and the event's own fields.
    fn deliver(&self, event: &str, action: &str, describe: impl FnOnce(&RepoState) -> (String, Value)) -> Delivery {
        self.with(|repo| {
            let id = repo.next_id();
            let (sender, fields) = describe(repo);
            let mut payload = with(
                json!({"action": action, "sender": account(&sender), "repository": repo.repository_json()}),
                fields,
            );
            let now = jiff::Timestamp::from_second(1_798_761_600 + repo.serial as i64).expect("a time");
            payload["repository"]["updated_at"] = now.to_string().into();
            if repo.installed {
                payload["installation"] = json!({"id": repo.installation(), "node_id": "INSTALLATION"});
            }
            Delivery { event: event.into(), id: format!("00000000-0000-4000-8000-{id:012}"), body: payload.to_string() }
        })
    }

    /// `opened`, `reopened`, `synchronize`, `ready_for_review` or `closed`. Make the change itself first.
    pub fn pull_event(&self, number: u64, action: &str) -> Delivery {
        self.deliver("pull_request", action, |repo| {
            let mut fields = json!({"number": number, "pull_request": repo.pull_json(number)});
            if action == "synchronize" {
                let head = repo.tips(number).1;
                fields = with(fields, json!({"before": repo.git.resolve(&format!("{head}^")), "after": head}));
            }
            (repo.issues[&number].author.clone(), fields)
        })
    }

    /// The `edited` event that follows `set_base`.
    pub fn base_changed_event(&self, number: u64, old_base: &str) -> Delivery {
        let changes = json!({"base": {"ref": {"from": old_base}, "sha": {"from": self.sha(old_base)}}});
        self.pull_event(number, "edited").edit(|payload| payload["changes"] = changes)
    }

    /// `labeled` or `unlabeled`, on a pull request or an issue.
    pub fn label_event(&self, number: u64, action: &str, label: &str) -> Delivery {
        let (is_pull, label) = self.with(|repo| (repo.pulls.contains_key(&number), repo.label_json(label)));
        let delivery = if is_pull { self.pull_event(number, action) } else { self.issue_event(number, action) };
        delivery.edit(|payload| payload["label"] = label)
    }

    /// `opened`, `reopened` or `closed`.
    pub fn issue_event(&self, number: u64, action: &str) -> Delivery {
        self.deliver("issues", action, |repo| {
            let issue = &repo.issues[&number];
            (issue.author.clone(), json!({"issue": repo.issue_json(issue)}))
        })
    }

    /// The creation of a comment: `issue_comment` or `pull_request_review_comment`, as its kind demands.
    pub fn comment_event(&self, id: u64) -> Delivery {
        if let Some(comment) = self.with(|repo| repo.comments.iter().find(|comment| comment.id == id).cloned()) {
            return self.deliver("issue_comment", "created", |repo| {
                let issue = repo.issue_json(&repo.issues[&comment.number]);
                (comment.author.clone(), json!({"issue": issue, "comment": repo.comment_json(&comment)}))
            });
        }
        self.deliver("pull_request_review_comment", "created", |repo| {
            let comment = repo.review_comments.iter().find(|comment| comment.id == id).expect("a comment");
            let json = repo.review_comment_json(comment, &repo.view(comment.number));
            (comment.author.clone(), json!({"comment": json, "pull_request": repo.pull_json(comment.number)}))
        })
    }

    /// The owner presses "Re-run" on a check run.
    pub fn rerun_event(&self, check_run: u64) -> Delivery {
        self.deliver("check_run", "rerequested", |repo| {
            let run = repo.check_runs.iter().find(|run| run.id == check_run).expect("a check run");
            let mut json = repo.check_run_json(run);
            json["check_suite"] = repo.check_suite_json(check_run);
            (repo.owner().into(), json!({"check_run": json}))
        })
    }

    /// The owner presses "Re-run all checks" on the suite of a check run.
    pub fn rerun_all_event(&self, check_run: u64) -> Delivery {
        self.deliver("check_suite", "rerequested", |repo| {
            (repo.owner().into(), json!({"check_suite": repo.check_suite_json(check_run)}))
        })
    }

    /// Queues a pull request. The group's head, a new merge commit, is the payload's `/merge_group/head_sha`.
    pub fn merge_group_event(&self, number: u64) -> Delivery {
        let (base, (base_sha, head)) = self.with(|repo| (repo.pulls[&number].base.clone(), repo.tips(number)));
        let queue = format!("gh-readonly-queue/{base}/pr-{number}-{base_sha}");
        self.set_branch(&queue, &base_sha);
        let group = json!({
            "head_sha": self.update_branch(&queue, &head), "head_ref": format!("refs/heads/{queue}"),
            "base_sha": base_sha, "base_ref": format!("refs/heads/{base}"),
        });
        self.deliver("merge_group", "checks_requested", |repo| (repo.owner().into(), json!({"merge_group": group})))
    }
}
