//! Calls on one repository: its token, its paths and paging.

use std::sync::Arc;

use http::StatusCode;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::de::DeserializeOwned;
use shadow_domain::{Repo, Result};

use crate::{
    auth::{Access, Identity},
    transport::{Request, Response, pages},
};

const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');

/// As one segment of a path, or one value of a query.
pub fn encode(text: &str) -> String {
    utf8_percent_encode(text, RESERVED).to_string()
}

pub struct Session {
    pub identity: Arc<Identity>,
    pub repo: Repo,
    pub access: Access,
}

impl Session {
    pub fn new(identity: Arc<Identity>, repo: Repo, access: Access) -> Self {
        Self { identity, repo, access }
    }

    /// The path of `route` in this repository.
    pub fn at(&self, route: &str) -> String {
        format!("/repos/{}{route}", self.repo)
    }

    pub async fn send(&self, request: Request) -> Result<Response> {
        let Self { identity, repo, access } = self;
        let token = identity.token(repo, *access).await?;
        let mut response = identity.transport.send(&request, &token).await?;
        // A cached token dies early when the App is installed anew. The refused call did nothing.
        if response.status == StatusCode::UNAUTHORIZED && identity.app_id().is_some() {
            identity.forget(&token).await;
            response = identity.transport.send(&request, &identity.token(repo, *access).await?).await?;
        }
        response.checked(&request)
    }

    pub async fn get<T: DeserializeOwned>(&self, route: &str) -> Result<T> {
        self.send(Request::get(self.at(route))).await?.json()
    }

    /// Every entry of a list whose pages are arrays.
    pub async fn list<T: DeserializeOwned + Into<U>, U>(&self, route: &str) -> Result<Vec<U>> {
        Ok(self.pages::<Vec<T>>(route).await?.into_iter().flatten().map(Into::into).collect())
    }

    pub async fn pages<T: DeserializeOwned>(&self, route: &str) -> Result<Vec<T>> {
        pages(&self.at(route), |request| self.send(request)).await
    }
}
