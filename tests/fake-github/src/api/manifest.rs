//! Registering an App from a manifest: the pages that a browser visits, and the trade of the code.

use serde_json::{Value, json};

use super::{Answer, Body, Call, Reply, required};
use crate::{
    auth::{self, Permissions, TOKEN_USER},
    registration::Draft,
    render::with,
};

/// Each event with the permission that subscribing to it needs.
const EVENTS: [(&str, &str); 6] = [
    ("check_run", "checks"),
    ("issue_comment", "issues"),
    ("issues", "issues"),
    ("merge_group", "merge_queues"),
    ("pull_request", "pull_requests"),
    ("pull_request_review_comment", "pull_requests"),
];
const FIELDS: [&str; 8] = [
    "default_events",
    "default_permissions",
    "description",
    "hook_attributes",
    "name",
    "public",
    "redirect_url",
    "url",
];
const MAX_NAME_CHARS: usize = 34;

fn page(body: String) -> Answer {
    Ok(Reply {
        status: 200,
        headers: Vec::new(),
        body: Body::Html(format!("<!doctype html><link rel=icon href=data:,><title>GitHub</title>{body}")),
    })
}

pub fn propose(call: &mut Call) -> Answer {
    let manifest: Value = serde_json::from_str(required(call.body(), "manifest")?).unwrap_or_default();
    for (holder, field) in [(&manifest, "url"), (&manifest, "redirect_url"), (&manifest["hook_attributes"], "url")] {
        required(holder, field)?;
    }
    let granted = |event: &Value| {
        EVENTS.iter().any(|(name, needs)| event == name && manifest["default_permissions"].get(needs).is_some())
    };
    if !manifest.as_object().into_iter().flatten().all(|(field, _)| FIELDS.contains(&field.as_str()))
        || !manifest["default_events"].as_array().into_iter().flatten().all(granted)
        || manifest["name"].as_str().is_some_and(|name| name.chars().count() > MAX_NAME_CHARS)
    {
        return Err(Reply::invalid("The configuration does not appear to be a valid GitHub App manifest"));
    }
    let (organization, state) = (call.params.get("org").cloned(), call.request.param("state").unwrap_or_default());
    let drafts = &mut call.world.app.drafts;
    drafts.push(Draft { manifest, organization, state: state.into(), code: None });
    page(format!(
        r#"<form method="post" action="/settings/apps/drafts/{}"><button>Create GitHub App</button></form>"#,
        drafts.len()
    ))
}

pub fn create(call: &mut Call) -> Answer {
    let id = call.id("draft")? as usize;
    let draft = call.world.app.drafts.get_mut(id.wrapping_sub(1)).ok_or_else(Reply::not_found)?;
    let code = draft.code.insert(format!("{id:040x}"));
    let query = form_urlencoded::Serializer::new(String::new())
        .extend_pairs([("code", &*code), ("state", &draft.state)])
        .finish();
    let location = format!("{}?{query}", required(&draft.manifest, "redirect_url")?);
    Ok(Reply { status: 302, headers: vec![("location".into(), location)], body: Body::Raw(Vec::new()) })
}

pub fn convert(call: &mut Call) -> Answer {
    let (code, world) = (&call.params["code"], &mut *call.world);
    let draft = world.app.drafts.iter_mut().find(|draft| draft.code.as_ref() == Some(code));
    let draft = draft.ok_or_else(Reply::not_found)?;
    draft.code = None;
    let Draft { manifest, organization, .. } = draft.clone();
    world.grant = serde_json::from_value::<Permissions>(manifest["default_permissions"].clone()).unwrap_or_default();
    let app = &mut world.app;
    app.events = serde_json::from_value(manifest["default_events"].clone()).unwrap_or_default();
    app.webhook_url = manifest["hook_attributes"]["url"].as_str().map(String::from);
    app.webhook_secret = Some(format!("signed-{}", "5e".repeat(16)));
    (app.owner, app.in_organization) = organization.map_or((TOKEN_USER.into(), false), |name| (name, true));
    app.registered.push(manifest);
    let keys = json!({
        "client_id": "Iv1.client", "client_secret": "c1".repeat(20),
        "webhook_secret": app.webhook_secret, "pem": auth::KEY.pem,
    });
    Ok(Reply::json(201, with(world.app_json(), keys)))
}

pub fn install(_: &mut Call) -> Answer {
    page("<h1>Install shadow</h1>".into())
}
