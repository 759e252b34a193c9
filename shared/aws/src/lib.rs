//! AWS services behind the domain's traits, and the Lambda boundary.

mod blobs;
mod executions;
mod failure;
mod lambda;
mod metrics;
mod secrets;
mod table;

use std::{sync::Arc, time::Duration};

use aws_config::{SdkConfig, retry::RetryConfig, timeout::TimeoutConfig};
pub use failure::failure;
pub use lambda::serve;
use shadow_domain::{
    ErrorKind, Result,
    clock::SystemClock,
    metrics::Metrics,
    store::{Blobs, Executions, Secrets, Store},
};

/// For one attempt at a small request. The SDK makes several.
const QUICK: Duration = Duration::from_secs(5);
/// For one attempt at an object as large as a source tree.
const BULK: Duration = Duration::from_secs(60);

pub struct Aws {
    config: SdkConfig,
}

impl Aws {
    /// Region, credentials and endpoints come from the usual AWS variables.
    pub async fn load() -> Self {
        Self { config: aws_config::load_from_env().await }
    }

    /// Holds no limit on a request's length: each client sets its own.
    pub fn config(&self) -> &SdkConfig {
        &self.config
    }

    /// The table `SHADOW_TABLE` and the bucket `SHADOW_BUCKET`.
    pub fn store(&self) -> Result<Store> {
        Ok(self.store_in(&variable("SHADOW_TABLE")?, &variable("SHADOW_BUCKET")?))
    }

    pub fn store_in(&self, table: &str, bucket: &str) -> Store {
        let table = table::DynamoTable { client: aws_sdk_dynamodb::Client::new(&self.quick()), name: table.into() };
        Store { table: Arc::new(table), blobs: self.bucket(bucket), clock: Arc::new(SystemClock) }
    }

    /// The bucket `SHADOW_BUCKET`.
    pub fn blobs(&self) -> Result<Arc<dyn Blobs>> {
        Ok(self.bucket(&variable("SHADOW_BUCKET")?))
    }

    pub fn metrics(&self, namespace: &str) -> Arc<dyn Metrics> {
        // One attempt: a run does not wait for its metrics.
        let config = self.quick().into_builder().retry_config(RetryConfig::disabled()).build();
        Arc::new(metrics::CloudWatch { client: aws_sdk_cloudwatch::Client::new(&config), namespace: namespace.into() })
    }

    /// Keep the value between invocations: it holds the cache.
    pub fn secrets(&self) -> Arc<dyn Secrets> {
        let client = aws_sdk_secretsmanager::Client::new(&self.quick());
        Arc::new(secrets::Cached::new(secrets::SecretsManager { client }, Arc::new(SystemClock)))
    }

    /// The state machine `SHADOW_STATE_MACHINE`.
    pub fn executions(&self) -> Result<Arc<dyn Executions>> {
        let client = aws_sdk_sfn::Client::new(&self.quick());
        Ok(Arc::new(executions::StateMachine { client, arn: variable("SHADOW_STATE_MACHINE")? }))
    }

    /// For a client that makes small requests.
    pub fn quick(&self) -> SdkConfig {
        self.limited(QUICK)
    }

    pub fn bucket(&self, name: &str) -> Arc<dyn Blobs> {
        Arc::new(blobs::Bucket { client: aws_sdk_s3::Client::new(&self.limited(BULK)), name: name.into() })
    }

    fn limited(&self, attempt: Duration) -> SdkConfig {
        let timeouts = TimeoutConfig::builder().connect_timeout(QUICK).operation_attempt_timeout(attempt).build();
        self.config.to_builder().timeout_config(timeouts).build()
    }
}

/// An environment variable that the function cannot work without.
pub fn variable(name: &str) -> Result<String> {
    let value = std::env::var(name).ok().filter(|value| !value.is_empty());
    value.ok_or_else(|| ErrorKind::Operator.because(format!("the environment variable {name} is not set")))
}

#[cfg(test)]
mod tests;
