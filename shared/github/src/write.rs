//! Everything that Shadow writes. The answers are not parsed, so a write that happened cannot look like a failure.

use async_trait::async_trait;
use percent_encoding::percent_decode_str;
use serde_json::{Value, json};
use shadow_domain::{
    Result,
    change::Side,
    github::{Annotation, Check, CloseReason, CommentRef, Conclusion, LineComment, OwnCheck, Reader, Writer},
};

use crate::{
    session::{Session, encode},
    transport::Request,
    wire,
};

const MINIMIZE: &str =
    "mutation($id: ID!) { minimizeComment(input: {subjectId: $id, classifier: OUTDATED}) { clientMutationId } }";
/// A commit status has no field for the execution's name, so its link carries it.
const EXECUTION_IN_LINK: &str = "#execution=";
const MAX_STATUS_CHARS: usize = 140;

impl Session {
    async fn post(&self, route: &str, body: Value) -> Result<()> {
        self.send(Request::post(self.at(route), body)).await.map(drop)
    }

    async fn patch(&self, route: &str, body: Value) -> Result<()> {
        self.send(Request::patch(self.at(route), body)).await.map(drop)
    }

    async fn own_status(&self, commit: &str, name: &str) -> Result<Option<OwnCheck>> {
        let actor = self.actor().await?;
        let statuses =
            self.list::<wire::Status, wire::Status>(&format!("/commits/{}/statuses", encode(commit))).await?;
        let by_actor =
            |status: &wire::Status| status.creator.as_ref().is_some_and(|by| by.login.eq_ignore_ascii_case(&actor));
        Ok(statuses.into_iter().find(|status| status.context == name && by_actor(status)).map(|status| {
            let link = status.target_url.unwrap_or_default();
            let execution = link.split_once(EXECUTION_IN_LINK).map_or("", |(_, execution)| execution);
            OwnCheck {
                id: status.id,
                execution: percent_decode_str(execution).decode_utf8_lossy().into(),
                conclusion: (status.state != "pending").then(|| conclusion(&status.state)),
                title: status.description.unwrap_or_default(),
            }
        }))
    }

    async fn write_status(&self, execution: &str, check: &Check) -> Result<()> {
        let state = match check.conclusion {
            None => "pending",
            Some(Conclusion::Neutral) => "success",
            Some(Conclusion::Failure) => "failure",
        };
        // GitHub refuses four-byte characters, which most emoji are, in a description.
        let description: String = check.title.chars().filter(|c| c.len_utf8() < 4).take(MAX_STATUS_CHARS).collect();
        let (home, head) = (self.repository().await?.html_url, encode(&check.head));
        let link = format!("{home}/commit/{head}{EXECUTION_IN_LINK}{}", encode(execution));
        let status = json!({"context": check.name, "state": state, "description": description, "target_url": link});
        self.post(&format!("/statuses/{head}"), status).await
    }
}

fn conclusion(name: &str) -> Conclusion {
    if matches!(name, "neutral" | "success") { Conclusion::Neutral } else { Conclusion::Failure }
}

fn anchored(comment: &LineComment) -> Value {
    let side = match comment.side {
        Side::New => "RIGHT",
        Side::Old => "LEFT",
    };
    let mut json = json!({"path": comment.path, "side": side, "line": comment.line, "body": comment.body});
    if let Some(start_line) = comment.start_line {
        (json["start_line"], json["start_side"]) = (start_line.into(), side.into());
    }
    json
}

fn annotation(Annotation { path, start_line, end_line, level, title, message }: &Annotation) -> Value {
    json!({
        "path": path, "start_line": start_line, "end_line": end_line,
        "annotation_level": level, "title": title, "message": message,
    })
}

#[async_trait]
impl Writer for Session {
    async fn comment(&self, number: u64, body: &str) -> Result<()> {
        self.post(&format!("/issues/{number}/comments"), json!({"body": body})).await
    }

    async fn edit_comment(&self, id: u64, body: &str) -> Result<()> {
        self.patch(&format!("/issues/comments/{id}"), json!({"body": body})).await
    }

    async fn review(&self, number: u64, commit: &str, body: &str, comments: &[LineComment]) -> Result<()> {
        let comments: Value = comments.iter().map(anchored).collect();
        let review = json!({"commit_id": commit, "event": "COMMENT", "body": body, "comments": comments});
        self.post(&format!("/pulls/{number}/reviews"), review).await
    }

    async fn line_comment(&self, number: u64, commit: &str, comment: &LineComment) -> Result<()> {
        let mut comment = anchored(comment);
        comment["commit_id"] = commit.into();
        self.post(&format!("/pulls/{number}/comments"), comment).await
    }

    async fn reply(&self, number: u64, root: u64, body: &str) -> Result<()> {
        self.post(&format!("/pulls/{number}/comments/{root}/replies"), json!({"body": body})).await
    }

    async fn minimize(&self, node_id: &str) -> Result<()> {
        let mutation = json!({"query": MINIMIZE, "variables": {"id": node_id}});
        self.send(Request::post(Request::GRAPHQL, mutation)).await.map(drop)
    }

    async fn acknowledge(&self, comment: CommentRef) -> Result<()> {
        let route = match comment {
            CommentRef::Main(id) => format!("/issues/comments/{id}/reactions"),
            CommentRef::Line(id) => format!("/pulls/comments/{id}/reactions"),
        };
        self.post(&route, json!({"content": "eyes"})).await
    }

    async fn add_labels(&self, number: u64, labels: &[String]) -> Result<()> {
        if labels.is_empty() {
            return Ok(());
        }
        self.post(&format!("/issues/{number}/labels"), json!({"labels": labels})).await
    }

    async fn close_issue(&self, number: u64, reason: CloseReason) -> Result<()> {
        let closure = match reason {
            CloseReason::NotPlanned => json!({"state": "closed", "state_reason": "not_planned"}),
            CloseReason::Duplicate(id) => {
                json!({"state": "closed", "state_reason": "duplicate", "duplicate_issue_id": id})
            }
        };
        self.patch(&format!("/issues/{number}"), closure).await
    }

    async fn own_checks(&self, commit: &str, name: &str) -> Result<Vec<OwnCheck>> {
        let Some(app_id) = self.identity.app_id() else {
            return Ok(Vec::from_iter(self.own_status(commit, name).await?));
        };
        let own = |run: wire::CheckRun| OwnCheck {
            id: run.id,
            execution: run.external_id.unwrap_or_default(),
            conclusion: run.conclusion.as_deref().map(conclusion),
            title: run.output.title.unwrap_or_default(),
        };
        let query = format!("check_name={}&app_id={app_id}&filter=all", encode(name));
        Ok(self.check_runs(commit, &query).await?.into_iter().map(own).collect())
    }

    async fn write_check(&self, existing: Option<u64>, execution: &str, check: &Check) -> Result<()> {
        if self.identity.app_id().is_none() {
            return self.write_status(execution, check).await;
        }
        let annotations: Value = check.annotations.iter().map(annotation).collect();
        let output = json!({"title": check.title, "summary": check.summary, "annotations": annotations});
        let mut run = json!({"name": check.name, "external_id": execution, "status": "in_progress", "output": output});
        if let Some(conclusion) = check.conclusion {
            (run["status"], run["conclusion"]) = ("completed".into(), json!(conclusion));
        }
        match existing {
            Some(id) => self.patch(&format!("/check-runs/{id}"), run).await,
            None => {
                run["head_sha"] = check.head.as_str().into();
                self.post("/check-runs", run).await
            }
        }
    }
}
