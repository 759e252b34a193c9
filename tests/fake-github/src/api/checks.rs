//! Check runs and commit statuses.

use std::collections::HashSet;

use serde_json::{Value, json};

use super::{Answer, Call, Reply, required, within};
use crate::{
    auth::{ACTIONS_APP_ID, APP_ID, Caller},
    state::{Annotation, CheckRun, Status},
};

const MAX_ANNOTATIONS: usize = 50;
const MAX_TEXT_BYTES: usize = 65_535;

fn commit(call: &Call, reference: &str) -> Result<String, Reply> {
    call.repo().resolve(reference).ok_or_else(|| Reply::error(422, &format!("No commit found for SHA: {reference}")))
}

fn writing_app(call: &Call) -> Result<u64, Reply> {
    call.need("checks", "write")?;
    Ok(if matches!(call.caller, Caller::Actions) { ACTIONS_APP_ID } else { APP_ID })
}

pub fn list_runs(call: &mut Call) -> Answer {
    call.need("checks", "read")?;
    let (head, repo, request) = (commit(call, &call.params["ref"])?, call.repo(), call.request);
    let mut seen = HashSet::new();
    let runs: Vec<_> = (repo.check_runs.iter().rev())
        .filter(|run| run.head == head && request.param("check_name").is_none_or(|name| name == run.name))
        .filter(|run| request.param("app_id").is_none_or(|id| id == run.app_id.to_string()))
        .filter(|run| request.param("filter") == Some("all") || seen.insert((run.app_id, &run.name)))
        .collect();
    let total = runs.len();
    Ok(call.page(runs, |run| repo.check_run_json(run)).map(|runs| json!({"total_count": total, "check_runs": runs})))
}

pub fn create_run(call: &mut Call) -> Answer {
    let (app_id, body) = (writing_app(call)?, call.body());
    let (name, head) = (required(body, "name")?.into(), commit(call, required(body, "head_sha")?)?);
    let id = call.repo_mut().next_id();
    let run = changed(CheckRun { id, app_id, name, head, status: "queued".into(), ..CheckRun::default() }, body)?;
    call.repo_mut().check_runs.push(run.clone());
    Ok(Reply::json(201, call.repo().check_run_json(&run)))
}

pub fn update_run(call: &mut Call) -> Answer {
    let (app_id, id, body) = (writing_app(call)?, call.id("check_run_id")?, call.body());
    let run = call.repo_mut().check_runs.iter_mut().find(|run| run.id == id).ok_or_else(Reply::not_found)?;
    if run.app_id != app_id {
        return Err(Reply::error(403, "Invalid app_id: the check run belongs to another App"));
    }
    let updated = changed(run.clone(), body)?;
    *run = updated.clone();
    Ok(Reply::json(200, call.repo().check_run_json(&updated)))
}

/// A concluded run can be concluded anew, but does not go back to being in progress. Annotations add up.
fn changed(mut run: CheckRun, body: &Value) -> Result<CheckRun, Reply> {
    match (body["status"].as_str(), body["conclusion"].as_str()) {
        (_, Some(conclusion)) => (run.status, run.conclusion) = ("completed".into(), Some(conclusion.into())),
        (Some("completed"), None) => return Err(Reply::invalid("conclusion is required when status is completed")),
        (Some(status), None) if run.conclusion.is_none() => run.status = status.into(),
        _ => {}
    }
    if let Some(external_id) = body["external_id"].as_str() {
        run.external_id = external_id.into();
    }
    let Some(output) = body.get("output") else { return Ok(run) };
    run.title = required(output, "title")?.into();
    run.summary = output["summary"].as_str().ok_or_else(|| Reply::invalid("summary was not supplied"))?.into();
    let annotations: Vec<Annotation> = serde_json::from_value(output.get("annotations").cloned().unwrap_or(json!([])))
        .map_err(|error| Reply::invalid(&error.to_string()))?;
    if annotations.len() > MAX_ANNOTATIONS {
        return Err(Reply::invalid("No more than 50 annotations are allowed"));
    }
    if annotations.iter().map(|one| &one.message).chain([&run.summary]).any(|text| text.len() > MAX_TEXT_BYTES) {
        return Err(Reply::invalid("summary or message exceeds a maximum bytesize of 65535"));
    }
    for one in &annotations {
        within(&one.title, "title", 255)?;
        let known_level = ["notice", "warning", "failure"].contains(&one.level.as_str());
        if !known_level || one.message.is_empty() || one.end_line < one.start_line {
            return Err(Reply::invalid("an annotation is invalid"));
        }
    }
    run.annotations.extend(annotations);
    Ok(run)
}

/// Newest first.
fn statuses<'a>(call: &'a Call) -> Result<(String, Vec<&'a Status>), Reply> {
    call.need("statuses", "read")?;
    let head = call.repo().resolve(&call.params["ref"]).ok_or_else(Reply::not_found)?;
    let statuses = call.repo().statuses.iter().rev().filter(|status| status.head == head).collect();
    Ok((head, statuses))
}

pub fn list_statuses(call: &mut Call) -> Answer {
    Ok(call.page(statuses(call)?.1, |status| call.repo().status_json(status)))
}

pub fn combined_status(call: &mut Call) -> Answer {
    let ((head, mut latest), repo, mut seen) = (statuses(call)?, call.repo(), HashSet::new());
    latest.retain(|status| seen.insert(status.context.to_lowercase()));
    let any = |state: &str| latest.iter().any(|status| status.state == state);
    let state = match () {
        () if any("failure") || any("error") => "failure",
        () if any("pending") || latest.is_empty() => "pending",
        () => "success",
    };
    Ok(call.page(&latest, |status| repo.status_json(status)).map(|page| {
        json!({
            "state": state, "sha": head, "total_count": latest.len(), "statuses": page,
            "repository": repo.repository_json(), "commit_url": repo.api_url, "url": repo.api_url,
        })
    }))
}

pub fn create_status(call: &mut Call) -> Answer {
    call.need("statuses", "write")?;
    let body = call.body();
    let description = body["description"].as_str();
    if within(description.unwrap_or_default(), "description", 140)?.chars().any(|c| c.len_utf8() == 4) {
        return Err(Reply::invalid("description doesn't accept 4-byte Unicode"));
    }
    let status = Status {
        head: commit(call, &call.params["sha"])?,
        id: call.repo_mut().next_id(),
        author: call.caller.login().into(),
        context: body["context"].as_str().unwrap_or("default").into(),
        state: required(body, "state")?.into(),
        description: description.map(String::from),
        target_url: body["target_url"].as_str().map(String::from),
    };
    call.repo_mut().statuses.push(status.clone());
    Ok(Reply::json(201, call.repo().status_json(&status)))
}
