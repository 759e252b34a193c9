//! Secrets Manager as [`Secrets`].

use std::{collections::HashMap, sync::Arc};

use async_trait::async_trait;
use aws_sdk_secretsmanager::Client;
use shadow_domain::{
    Result,
    store::{Clock, Secrets},
};
use tokio::sync::Mutex;

use crate::failure::failure;

/// A rotated secret is in use after this long at the latest.
const FRESH_SECONDS: i64 = 60;

pub struct SecretsManager {
    pub client: Client,
}

#[async_trait]
impl Secrets for SecretsManager {
    async fn get(&self, name: &str) -> Result<Option<String>> {
        match self.client.get_secret_value().secret_id(name).send().await {
            Ok(secret) => Ok(secret.secret_string.filter(|value| !value.trim().is_empty())),
            Err(error) if error.as_service_error().is_some_and(|e| e.is_resource_not_found_exception()) => Ok(None),
            Err(error) => Err(failure(&format!("read the secret {name}"), &error)),
        }
    }
}

pub struct Cached<S> {
    source: S,
    clock: Arc<dyn Clock>,
    /// Each value with the time it was read.
    values: Mutex<HashMap<String, (i64, Option<String>)>>,
}

impl<S> Cached<S> {
    pub fn new(source: S, clock: Arc<dyn Clock>) -> Self {
        Self { source, clock, values: Mutex::default() }
    }
}

#[async_trait]
impl<S: Secrets> Secrets for Cached<S> {
    async fn get(&self, name: &str) -> Result<Option<String>> {
        let now = self.clock.now();
        if let Some((read, value)) = self.values.lock().await.get(name)
            && now - read < FRESH_SECONDS
        {
            return Ok(value.clone());
        }
        let value = self.source.get(name).await?;
        self.values.lock().await.insert(name.into(), (now, value.clone()));
        Ok(value)
    }
}
