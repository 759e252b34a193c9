//! The App, its tokens, and who may do what in a repository.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::{Answer, Call, Reply};
use crate::{
    auth::{self, APP_ID, Caller, Permissions, Token},
    render::{self, fill, with},
    state::{RepoState, World, is_bot},
};

pub fn app(call: &mut Call) -> Answer {
    Ok(Reply::json(200, call.world.app_json()))
}

pub fn installation(call: &mut Call) -> Answer {
    let repo = Some(call.repo()).filter(|repo| repo.installed).ok_or_else(Reply::not_found)?;
    Ok(Reply::json(200, installation_json(call.world, repo)))
}

pub fn installations(call: &mut Call) -> Answer {
    let installed = call.world.repos.iter().filter(|repo| repo.installed);
    let by_owner: BTreeMap<_, _> = installed.map(|repo| (repo.installation(), repo)).collect();
    Ok(call.page(by_owner.into_values(), |repo| installation_json(call.world, repo)))
}

fn installation_json(world: &World, repo: &RepoState) -> Value {
    let fields = json!({
        "app_id": APP_ID, "app_slug": "shadow", "permissions": world.grant, "events": world.app.events,
        // The description asks for an enterprise's fields too.
        "account": with(render::account(repo.owner()), fill("name slug", repo.owner())),
        "target_id": repo.installation(), "target_type": "Organization", "repository_selection": "selected",
    });
    let fields = with(fields, fill("single_file_name suspended_at suspended_by", Value::Null));
    render::resource(repo.installation(), &world.url, "access_tokens html repositories", fields)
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
