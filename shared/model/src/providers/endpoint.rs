//! A JSON endpoint that takes an API key.

use std::{net::IpAddr, time::Duration};

use reqwest::{
    Client, Url,
    header::{HeaderMap, HeaderValue},
    redirect,
};
use serde::de::DeserializeOwned;
use serde_json::Value;
use shadow_domain::agent::FailureKind;
use shadow_domain::with_causes;

use crate::CallError;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
const MAX_REPLY_BYTES: usize = 16 << 20;

pub struct Endpoint {
    /// A bad URL or key is reported by the first call, as any other rejection is.
    target: Result<(Client, Url), String>,
    api_key: String,
}

impl Endpoint {
    pub fn new(base_url: &str, path: &str, api_key: &str, headers: &[(&'static str, &str)]) -> Self {
        let target = resolve(base_url, path).and_then(|url| Ok((client(&url, headers)?, url)));
        Self { target, api_key: api_key.into() }
    }

    pub fn url(&self) -> Option<&Url> {
        self.target.as_ref().ok().map(|(_, url)| url)
    }

    pub async fn post<T: DeserializeOwned>(&self, body: &Value) -> Result<T, CallError> {
        let (client, url) = self.target.as_ref().map_err(CallError::rejected)?;
        // The origin leaves out any password or query that the URL holds.
        let origin = url.origin().ascii_serialization();
        let unreachable = |error: reqwest::Error| {
            let kind = if error.is_connect() { CallError::transient } else { CallError::Unanswered };
            kind(format!("{origin}: {}", with_causes(&error.without_url())))
        };
        let mut response = client.post(url.clone()).json(body).send().await.map_err(unreachable)?;
        let mut bytes = Vec::new();
        while let Some(chunk) = response.chunk().await.map_err(unreachable)? {
            bytes.extend_from_slice(&chunk);
            if bytes.len() > MAX_REPLY_BYTES {
                return Err(CallError::Fatal(FailureKind::Malformed.because(format!("{origin} sent over 16 MiB"))));
            }
        }
        let status = response.status().as_u16();
        let advice = match status {
            200..=299 => match serde_json::from_slice(&bytes) {
                Ok(reply) => return Ok(reply),
                Err(_) => "the answer is not a model's reply: check SHADOW_BASE_URL",
            },
            300..=399 => "redirects are not followed: set SHADOW_BASE_URL to the final address",
            401 | 403 => "check SHADOW_API_KEY",
            404 => "check the model's name and SHADOW_BASE_URL",
            _ => "check the model's name, and that it takes tools",
        };
        let retry_after = response.headers().get("retry-after").and_then(|value| value.to_str().ok());
        Err(CallError::from_status(status, &self.error_message(&bytes), retry_after, advice))
    }

    /// Some servers quote the key that they refuse.
    fn error_message(&self, body: &[u8]) -> String {
        let json: Value = serde_json::from_slice(body).unwrap_or_default();
        let message = ["/error/message", "/error", "/message"].iter().find_map(|at| json.pointer(at)?.as_str());
        let message = message.map_or_else(|| String::from_utf8_lossy(body).into_owned(), str::to_owned);
        if self.api_key.is_empty() { message } else { message.replace(&self.api_key, "[API key]") }
    }
}

pub fn is_loopback(url: &Url) -> bool {
    let host = url.host_str().unwrap_or_default();
    host == "localhost" || host.trim_matches(['[', ']']).parse().is_ok_and(|address: IpAddr| address.is_loopback())
}

/// Adds `/v1` unless the base already names a version.
fn resolve(base_url: &str, path: &str) -> Result<Url, String> {
    let url = Url::parse(base_url.trim()).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    let mut url = url.ok_or("SHADOW_BASE_URL must be an http or https URL, such as http://localhost:11434")?;
    let base = url.path().trim_end_matches('/');
    let is_versioned = base.split('/').any(|segment| matches!(segment.as_bytes(), [b'v', b'0'..=b'9', ..]));
    url.set_path(&format!("{base}{}/{path}", if is_versioned { "" } else { "/v1" }));
    Ok(url)
}

fn client(url: &Url, headers: &[(&'static str, &str)]) -> Result<Client, String> {
    let mut defaults = HeaderMap::new();
    for &(name, value) in headers {
        let mut value = HeaderValue::from_str(value).map_err(|_| "SHADOW_API_KEY holds a control character")?;
        value.set_sensitive(true);
        defaults.insert(name, value);
    }
    // A redirect, or a proxy in front of a local server, would send the code somewhere that the user did not name.
    let client =
        Client::builder().default_headers(defaults).redirect(redirect::Policy::none()).connect_timeout(CONNECT_TIMEOUT);
    let client = match (is_loopback(url), url.scheme()) {
        // Nothing will be encrypted, so the system's hundreds of certificates need not be read.
        (true, "http") => client.no_proxy().tls_certs_only([]),
        (true, _) => client.no_proxy(),
        (false, _) => client,
    };
    client.build().map_err(|error| with_causes(&error))
}
