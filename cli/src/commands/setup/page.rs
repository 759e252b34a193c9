//! The set-up's pages. They hold no script, and load nothing.

use axum::{
    http::{StatusCode, header},
    response::{Html, IntoResponse, Response},
};
use shadow_github::{PERMISSIONS, Profile};

use super::manifest::Proposal;

const STYLE: &str = "
:root { color-scheme: light dark; font: 16px/1.5 system-ui, sans-serif }
main { max-width: 38rem; margin: 3rem auto; padding: 0 1rem; overflow-wrap: anywhere }
small { opacity: .75 }
h1 { margin-top: 0; line-height: 1.2 }
table { border-collapse: collapse; width: 100%; margin-bottom: 1.5rem }
th, td { text-align: left; padding: .3rem 0; border-bottom: 1px solid #8884 }
td:first-child::first-letter { text-transform: uppercase }
form { display: flex; flex-wrap: wrap; gap: .75rem }
button, a { display: inline-block; padding: .55rem 1rem; border: 1px solid #1a7f37; border-radius: 6px;
  background: #1a7f37; color: white; font: inherit; text-decoration: none; cursor: pointer }
button + button { background: none; color: inherit; border-color: #888 }";

pub fn start(proposal: &Proposal, repos: &[String], state: &str) -> Response {
    let row = |(name, level): (&str, &str)| {
        let access = if level == "write" { "Read and write" } else { "Read" };
        format!("<tr><td>{}<td>{access}", name.replace('_', " "))
    };
    let button = |(words, url): &(String, String)| {
        format!(r#"<button formaction="{}?state={state}">{}</button>"#, escape(url), escape(words))
    };
    let reach = if proposal.public {
        "It will be public, so that each of these owners can install it. The stack ignores every other repository."
    } else {
        "It will be private: only its owner can install it."
    };
    let body = format!(
        r#"<p>Shadow will review {} through an App that you own. {reach}
<p>It cannot push or merge code. These are all of its permissions:
<table><tr><th>Permission<th>Access{}</table>
<form method="post"><input type="hidden" name="manifest" value="{}">{}</form>
<p><small>GitHub lets you change the App's name before it creates anything.</small>"#,
        list(repos),
        PERMISSIONS.map(row).concat(),
        escape(&proposal.manifest.to_string()),
        proposal.owners.iter().map(button).collect::<String>(),
    );
    page(StatusCode::OK, "Step 1 of 2", "Create the GitHub App", &body)
}

pub fn created(app: &Profile, repos: &[String], doctor: &str) -> Response {
    let body = format!(
        r#"<p>The App <b>{}</b> exists, and its key and webhook secret are in Secrets Manager. Install it on {}.
<p><a href="{}">Install the App</a>
<p><small>Afterwards, <code>{}</code> checks everything.</small>"#,
        escape(&app.slug),
        list(repos),
        escape(&app.install_url()),
        escape(doctor),
    );
    page(StatusCode::OK, "Step 2 of 2", "Install the App", &body)
}

pub fn problem(status: StatusCode, message: &str) -> Response {
    page(status, "Stopped", "That did not work", &format!("<p>{}", escape(message)))
}

fn page(status: StatusCode, step: &str, title: &str, body: &str) -> Response {
    let headers = [
        (header::CONTENT_SECURITY_POLICY, "default-src 'none'; style-src 'unsafe-inline'; frame-ancestors 'none'"),
        (header::CACHE_CONTROL, "no-store"),
    ];
    let html = format!(
        r#"<!doctype html><html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<title>{title} · Shadow</title><style>{STYLE}</style>
<main><small>Shadow set-up · {step}</small><h1>{title}</h1>{body}</main>"#
    );
    (status, headers, Html(html)).into_response()
}

fn list(repos: &[String]) -> String {
    repos.iter().map(|repo| format!("<code>{}</code>", escape(repo))).collect::<Vec<_>>().join(", ")
}

fn escape(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;")
}
