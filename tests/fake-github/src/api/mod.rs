//! The routes, and what their handlers share.

mod apps;
mod checks;
mod code;
mod graphql;
mod hooks;
mod issues;
mod manifest;
mod pulls;

use std::{collections::HashMap, sync::LazyLock};

use axum::http::HeaderMap;
use percent_encoding::percent_decode_str;
use regex::Regex;
use serde_json::{Value, json};

use crate::{
    auth::Caller,
    fault::Request,
    state::{RepoState, World},
};

const MAX_BODY_CHARS: usize = 65_536;

pub type Answer = Result<Reply, Reply>;
type Params = HashMap<String, String>;
type Handler = fn(&mut Call) -> Answer;

/// The first match wins. There is no PUT and no DELETE: Shadow must never send one.
const ROUTES: &[(&str, &str, Handler)] = &[
    ("POST", "/settings/apps/new", manifest::propose),
    ("POST", "/organizations/{org}/settings/apps/new", manifest::propose),
    ("POST", "/settings/apps/drafts/{draft}", manifest::create),
    ("GET", "/apps/shadow/installations/new", manifest::install),
    ("POST", "/app-manifests/{code}/conversions", manifest::convert),
    ("GET", "/app", apps::app),
    ("GET", "/app/hook/config", hooks::config),
    ("PATCH", "/app/hook/config", hooks::configure),
    ("GET", "/app/hook/deliveries", hooks::deliveries),
    ("POST", "/app/hook/deliveries/{delivery_id}/attempts", hooks::redeliver),
    ("GET", "/app/installations", apps::installations),
    ("POST", "/app/installations/{installation_id}/access_tokens", apps::issue_token),
    ("GET", "/user", apps::user),
    ("POST", "/graphql", graphql::serve),
    ("GET", "/search/issues", issues::search),
    ("GET", "/codeload/{index}/{sha}", code::download),
    ("GET", "/repos/{owner}/{repo}", apps::repository),
    ("GET", "/repos/{owner}/{repo}/installation", apps::installation),
    ("GET", "/repos/{owner}/{repo}/collaborators/{username}/permission", apps::permission),
    ("GET", "/repos/{owner}/{repo}/commits/{ref}/check-runs", checks::list_runs),
    ("GET", "/repos/{owner}/{repo}/commits/{ref}/status", checks::combined_status),
    ("GET", "/repos/{owner}/{repo}/commits/{ref}/statuses", checks::list_statuses),
    ("POST", "/repos/{owner}/{repo}/check-runs", checks::create_run),
    ("PATCH", "/repos/{owner}/{repo}/check-runs/{check_run_id}", checks::update_run),
    ("POST", "/repos/{owner}/{repo}/statuses/{sha}", checks::create_status),
    ("GET", "/repos/{owner}/{repo}/commits/{ref}", code::commit),
    ("GET", "/repos/{owner}/{repo}/compare/{basehead}", code::compare),
    ("GET", "/repos/{owner}/{repo}/contents/{path}", code::contents),
    ("GET", "/repos/{owner}/{repo}/git/blobs/{file_sha}", code::blob),
    ("GET", "/repos/{owner}/{repo}/git/trees/{tree_sha}", code::tree),
    ("GET", "/repos/{owner}/{repo}/tarball/{ref}", code::tarball),
    ("GET", "/repos/{owner}/{repo}/labels", issues::labels),
    ("PATCH", "/repos/{owner}/{repo}/issues/comments/{comment_id}", issues::edit_comment),
    ("POST", "/repos/{owner}/{repo}/issues/comments/{comment_id}/reactions", issues::react),
    ("GET", "/repos/{owner}/{repo}/issues/{issue_number}", issues::get),
    ("PATCH", "/repos/{owner}/{repo}/issues/{issue_number}", issues::close),
    ("GET", "/repos/{owner}/{repo}/issues/{issue_number}/comments", issues::comments),
    ("POST", "/repos/{owner}/{repo}/issues/{issue_number}/comments", issues::comment),
    ("POST", "/repos/{owner}/{repo}/issues/{issue_number}/labels", issues::add_labels),
    ("GET", "/repos/{owner}/{repo}/pulls/comments/{comment_id}/reactions", pulls::reactions),
    ("POST", "/repos/{owner}/{repo}/pulls/comments/{comment_id}/reactions", pulls::react),
    ("GET", "/repos/{owner}/{repo}/pulls/{pull_number}", pulls::get),
    ("GET", "/repos/{owner}/{repo}/pulls/{pull_number}/files", pulls::files),
    ("GET", "/repos/{owner}/{repo}/pulls/{pull_number}/reviews", pulls::reviews),
    ("POST", "/repos/{owner}/{repo}/pulls/{pull_number}/reviews", pulls::review),
    ("GET", "/repos/{owner}/{repo}/pulls/{pull_number}/comments", pulls::comments),
    ("POST", "/repos/{owner}/{repo}/pulls/{pull_number}/comments", pulls::comment),
    ("POST", "/repos/{owner}/{repo}/pulls/{pull_number}/comments/{comment_id}/replies", pulls::reply),
];

pub struct Route {
    method: &'static str,
    /// As GitHub's OpenAPI description writes it.
    pub template: &'static str,
    pattern: Regex,
    handler: Handler,
}

impl Route {
    /// Whether it lies outside the API, where there is no token and no published contract.
    pub fn is_page(&self) -> bool {
        ["/codeload/", "/settings/", "/organizations/", "/apps/"].iter().any(|start| self.template.starts_with(start))
    }
}

static COMPILED: LazyLock<Vec<Route>> = LazyLock::new(|| {
    let segment = |text: &str| match text.strip_prefix('{').and_then(|text| text.strip_suffix('}')) {
        Some(name @ ("ref" | "basehead" | "path")) => format!("(?<{name}>.+)"),
        Some(name) => format!("(?<{name}>[^/]+)"),
        None => text.into(),
    };
    let compile = |&(method, template, handler): &(&'static str, &'static str, Handler)| {
        let enterprise = if template == "/graphql" { "/api" } else { "/api/v3" };
        let path = template.split('/').map(segment).collect::<Vec<_>>().join("/");
        Route {
            method,
            template,
            handler,
            pattern: Regex::new(&format!("^(?:{enterprise})?{path}$")).expect("a route"),
        }
    };
    ROUTES.iter().map(compile).collect()
});

pub fn find(request: &Request) -> Option<(&'static Route, Params)> {
    COMPILED.iter().filter(|route| route.method == request.method).find_map(|route| {
        let found = route.pattern.captures(&request.path)?;
        let param = |name: &str| (name.into(), percent_decode_str(&found[name]).decode_utf8_lossy().into());
        Some((route, route.pattern.capture_names().flatten().map(param).collect()))
    })
}

pub fn serve(world: &mut World, route: &Route, params: Params, request: &Request, headers: &HeaderMap) -> Answer {
    let header = |name| headers.get(name).and_then(|value| value.to_str().ok()).unwrap_or_default();
    if header("user-agent").is_empty() {
        return Err(Reply::error(403, "Please make sure your request has a User-Agent header"));
    }
    // A download link is its own credential, and so is a manifest's code.
    let anonymous = route.is_page() || route.template.starts_with("/app-manifests");
    let caller = if anonymous { Caller::Person } else { Caller::identify(world, header("authorization"))? };
    let for_app = !anonymous && (route.template.starts_with("/app") || route.template.ends_with("/installation"));
    if for_app != matches!(caller, Caller::App) {
        return Err(Reply::error(
            401,
            if for_app { "A JSON web token could not be decoded" } else { "Bad credentials" },
        ));
    }
    let mut call = Call { world, caller, params, request, accept: header("accept"), index: usize::MAX };
    if let (Some(owner), Some(name)) = (call.params.get("owner"), call.params.get("repo")) {
        call.enter(&format!("{owner}/{name}"))?;
    }
    (route.handler)(&mut call)
}

pub struct Call<'a> {
    world: &'a mut World,
    caller: Caller,
    params: Params,
    request: &'a Request,
    accept: &'a str,
    /// Of the repository that the call is about.
    index: usize,
}

impl<'a> Call<'a> {
    fn enter(&mut self, name: &str) -> Result<(), Reply> {
        self.index = self.world.find(name).filter(|index| self.caller.sees(*index)).ok_or_else(Reply::not_found)?;
        Ok(())
    }

    fn repo(&self) -> &RepoState {
        &self.world.repos[self.index]
    }

    fn repo_mut(&mut self) -> &mut RepoState {
        &mut self.world.repos[self.index]
    }

    fn body(&self) -> &'a Value {
        &self.request.body
    }

    fn id(&self, param: &str) -> Result<u64, Reply> {
        self.params[param].parse().map_err(|_| Reply::not_found())
    }

    fn need(&self, permission: &str, level: &str) -> Result<(), Reply> {
        if self.caller.may(&self.world.grant, permission, level) {
            return Ok(());
        }
        Err(Reply::error(403, "Resource not accessible by integration"))
    }

    /// Issues and pull requests share routes, but not permissions.
    fn need_on_item(&self, number: u64, level: &str) -> Result<(), Reply> {
        self.repo().issues.get(&number).ok_or_else(Reply::not_found)?;
        self.need(if self.repo().pulls.contains_key(&number) { "pull_requests" } else { "issues" }, level)
    }

    /// The page that was asked for, with its Link header.
    fn page<T>(&self, all: impl IntoIterator<Item = T>, render: impl Fn(T) -> Value) -> Reply {
        let number = |name, default| self.request.param(name).and_then(|text| text.parse().ok()).unwrap_or(default);
        let (size, page): (usize, usize) = (number("per_page", 30).clamp(1, 100), number("page", 1).max(1));
        let all: Vec<T> = all.into_iter().collect();
        let last = all.len().div_ceil(size);
        let link = |(page, relation): (usize, &str)| {
            let mut query = form_urlencoded::Serializer::new(String::new());
            query.extend_pairs(self.request.query.iter().filter(|(name, _)| name != "page"));
            query.append_pair("page", &page.to_string());
            format!("<{}{}?{}>; rel=\"{relation}\"", self.world.url, self.request.path, query.finish())
        };
        let before = (page > 1).then_some([(page - 1, "prev"), (1, "first")]);
        let after = (page < last).then_some([(page + 1, "next"), (last, "last")]);
        let links: Vec<_> = before.into_iter().chain(after).flatten().map(link).collect();
        let mut reply = Reply::json(200, all.into_iter().skip((page - 1) * size).take(size).map(render).collect());
        reply.headers.extend((!links.is_empty()).then(|| ("link".into(), links.join(", "))));
        reply
    }

    fn react(&mut self, comment: u64) -> Answer {
        let (author, content) = (self.caller.login(), required(self.body(), "content")?);
        let (reaction, new) = self.repo_mut().add_reaction(comment, author, content);
        Ok(Reply::json(if new { 201 } else { 200 }, self.repo().reaction_json(&reaction)))
    }
}

fn required<'a>(object: &'a Value, field: &str) -> Result<&'a str, Reply> {
    let text = object[field].as_str().filter(|text| !text.trim().is_empty());
    text.ok_or_else(|| Reply::invalid(&format!("{field} cannot be blank")))
}

fn within<'a>(text: &'a str, field: &str, limit: usize) -> Result<&'a str, Reply> {
    if text.chars().count() > limit {
        return Err(Reply::invalid(&format!("{field} is too long (maximum is {limit} characters)")));
    }
    Ok(text)
}

fn comment_body(object: &Value) -> Result<&str, Reply> {
    within(required(object, "body")?, "body", MAX_BODY_CHARS)
}

pub struct Reply {
    pub status: u16,
    pub headers: Vec<(String, String)>,
    pub body: Body,
}

pub enum Body {
    Json(Value),
    Html(String),
    Raw(Vec<u8>),
}

impl Reply {
    pub fn json(status: u16, value: Value) -> Self {
        Self { status, headers: Vec::new(), body: Body::Json(value) }
    }

    fn raw(bytes: impl Into<Vec<u8>>) -> Self {
        Self { status: 200, headers: Vec::new(), body: Body::Raw(bytes.into()) }
    }

    pub fn error(status: u16, message: &str) -> Self {
        Self::json(status, json!({"message": message, "documentation_url": "https://docs.github.com/rest"}))
    }

    pub fn not_found() -> Self {
        Self::error(404, "Not Found")
    }

    fn invalid(why: &str) -> Self {
        Self::error(422, "Validation Failed").map(|mut body| {
            body["errors"] = json!([{"code": "custom", "message": why}]);
            body
        })
    }

    fn map(self, change: impl FnOnce(Value) -> Value) -> Self {
        match self.body {
            Body::Json(value) => Self { body: Body::Json(change(value)), ..self },
            Body::Html(_) | Body::Raw(_) => self,
        }
    }
}
