//! The App, its tokens, and who may do what in a repository.

use serde_json::{Value, json};

use super::{Answer, Call, Reply};
use crate::{
    auth::{self, APP_ID, Caller, Permissions, Token},
    render::{self, fill, with},
    state::is_bot,
};

pub fn app(_: &mut Call) -> Answer {
    Ok(Reply::json(200, render::app(APP_ID)))
}

pub fn installation(call: &mut Call) -> Answer {
    let repo = Some(call.repo()).filter(|repo| repo.installed).ok_or_else(Reply::not_found)?;
    let fields = json!({
        "app_id": APP_ID, "app_slug": "shadow", "permissions": call.world.grant, "events": [],
        "target_id": repo.installation(), "target_type": "Organization", "repository_selection": "selected",
    });
    let fields = with(fields, fill("account single_file_name suspended_at suspended_by", Value::Null));
    Ok(Reply::json(
        200,
        render::resource(repo.installation(), &call.world.url, "access_tokens html repositories", fields),
    ))
}

pub fn issue_token(call: &mut Call) -> Answer {
    let (id, body, world) = (call.id("installation_id")?, call.body(), &mut *call.world);
    let installed = |index: &usize| world.repos[*index].installed && world.repos[*index].installation() == id;
    let mut repos: Vec<_> = (0..world.repos.len()).filter(installed).collect();
    if repos.is_empty() {
        return Err(Reply::not_found());
    }
    if let Some(names) = body["repositories"].as_array() {
        let named = |name: &Value| {
            let name = name.as_str()?;
            repos.iter().copied().find(|index| world.repos[*index].short_name().eq_ignore_ascii_case(name))
        };
        let unknown = || Reply::error(422, "There is at least one repository that does not exist or is not accessible");
        repos = names.iter().map(named).collect::<Option<_>>().ok_or_else(unknown)?;
    }
    let permissions: Permissions = serde_json::from_value(body["permissions"].clone()).unwrap_or(world.grant.clone());
    if auth::covers(&permissions, "contents", "write") {
        world.violations.push("a token that can write contents was asked for".into());
    }
    if !permissions.iter().all(|(name, level)| auth::covers(&world.grant, name, level)) {
        return Err(Reply::error(422, "The permissions requested are not granted to this installation."));
    }
    let token = auth::installation_token(APP_ID, world.log.len());
    let expires = jiff::Timestamp::from_second(jiff::Timestamp::now().as_second() + 3600).expect("a time");
    let answer = json!({"token": token, "expires_at": expires.to_string(), "permissions": permissions});
    world.tokens.insert(token, Token { repos, permissions });
    Ok(Reply::json(201, answer))
}

pub fn user(call: &mut Call) -> Answer {
    if !matches!(call.caller, Caller::Person) {
        return Err(Reply::error(403, "Resource not accessible by integration"));
    }
    let profile = with(
        fill("bio blog company email hireable location name", Value::Null),
        fill("followers following public_gists public_repos", 0),
    );
    Ok(Reply::json(200, with(render::account(call.caller.login()), profile)))
}

pub fn repository(call: &mut Call) -> Answer {
    Ok(Reply::json(200, call.repo().repository_json()))
}

pub fn permission(call: &mut Call) -> Answer {
    let (login, repo) = (&call.params["username"], call.repo());
    if is_bot(login) {
        return Err(Reply::error(404, &format!("{login} is not a user")));
    }
    let level = match () {
        () if login.eq_ignore_ascii_case(repo.owner()) => "admin",
        () if repo.writers.contains(&login.to_ascii_lowercase()) => "write",
        () if repo.private => "none",
        () => "read",
    };
    let user = with(render::account(login), json!({"role_name": level}));
    Ok(Reply::json(200, json!({"permission": level, "role_name": level, "user": user})))
}
