//! The App's own settings, and what a test may do to them.

use serde_json::{Value, json};

use crate::{
    FakeGitHub,
    auth::{self, APP_ID, Key},
    render::{self, with},
    server::lock,
    state::World,
};

/// A manifest that a browser has posted.
#[derive(Clone)]
pub struct Draft {
    pub manifest: Value,
    pub organization: Option<String>,
    pub state: String,
    /// From the click on "Create" until it is traded.
    pub code: Option<String>,
}

#[derive(Clone)]
pub struct Attempt {
    pub guid: String,
    /// As `pull_request.opened`.
    pub event: String,
    pub status: u16,
    pub at: i64,
}

#[derive(Clone, Default)]
pub struct Registration {
    pub owner: String,
    pub in_organization: bool,
    pub events: Vec<String>,
    pub webhook_url: Option<String>,
    pub webhook_secret: Option<String>,
    /// The manifest of each App whose code was traded.
    pub registered: Vec<Value>,
    /// The GUID of each delivery that was asked for again.
    pub redelivered: Vec<String>,
    /// What the receiver answers to a redelivery.
    pub redelivery_status: u16,
    pub(crate) drafts: Vec<Draft>,
    pub(crate) attempts: Vec<Attempt>,
    /// Whether [`auth::NEXT_KEY`] has replaced the first key.
    pub(crate) rotated: bool,
}

impl Registration {
    pub(crate) fn new() -> Self {
        Self { owner: "acme".into(), in_organization: true, redelivery_status: 202, ..Self::default() }
    }

    pub(crate) fn key(&self) -> &'static Key {
        if self.rotated { &auth::NEXT_KEY } else { &auth::KEY }
    }
}

impl World {
    pub fn app_json(&self) -> Value {
        let kind = if self.app.in_organization { "Organization" } else { "User" };
        let fields = json!({
            "owner": with(render::account(&self.app.owner), json!({"type": kind})),
            "html_url": format!("{}/apps/shadow", self.url), "permissions": self.grant, "events": self.app.events,
        });
        with(render::app(APP_ID), fields)
    }
}

impl FakeGitHub {
    pub fn app(&self) -> Registration {
        lock(&self.shared.world).app.clone()
    }

    pub fn edit_app(&self, edit: impl FnOnce(&mut Registration)) {
        edit(&mut lock(&self.shared.world).app);
    }

    /// Generates a new private key, which it returns as PEM, and deletes the first.
    pub fn replace_key(&self) -> String {
        self.edit_app(|app| app.rotated = true);
        auth::NEXT_KEY.pem.clone()
    }

    /// Records an attempt to deliver an event, which must be the newest so far. Status 0 is a time-out.
    pub fn record_delivery(&self, guid: &str, status: u16, at: i64) {
        self.record_delivery_of("pull_request.opened", guid, status, at);
    }

    pub fn record_delivery_of(&self, event: &str, guid: &str, status: u16, at: i64) {
        self.edit_app(|app| app.attempts.push(Attempt { guid: guid.into(), event: event.into(), status, at }));
    }
}
