//! A deployed stack as its operator reaches it: outputs, parameters, store and secrets.

mod installations;
pub mod slack;
pub mod spending;

use std::{collections::BTreeMap, sync::Arc};

use aws_config::SdkConfig;
use aws_sdk_cloudformation::{
    config::ProvideCredentials,
    error::{DisplayErrorContext, ProvideErrorMetadata},
};
use clap::Args;
use shadow_aws::{Aws, failure};
use shadow_domain::{
    ErrorKind, Result,
    clock::SystemClock,
    settings::Environment,
    store::{Secrets, Store},
};
use shadow_github::{Credential, GitHub};

const DEFAULT_NAME: &str = "shadow";
/// CloudFormation has no error code of its own for it.
const ABSENT: &str = "does not exist";

/// The outputs that name the stack's secrets.
pub const GITHUB_SECRET: &str = "GitHubSecretName";
pub const SLACK_SECRET: &str = "SlackSecretName";
pub const WEBHOOK_SECRET: &str = "WebhookSecretName";

#[derive(Args)]
pub struct StackName {
    /// The CloudFormation stack. Its account and region come from the usual AWS variables
    #[arg(id = "stack", long = "stack", value_name = "NAME", default_value = DEFAULT_NAME, global = true)]
    pub name: String,
}

impl StackName {
    pub async fn open(&self) -> Result<Stack> {
        Stack::describe(sign_in().await?, &self.name).await
    }
}

/// The SDK's settings, once they are known to hold a region and credentials.
pub async fn sign_in() -> Result<Aws> {
    let aws = Aws::load().await;
    if aws.config().region().is_none() {
        return Err(ErrorKind::Input.because("no AWS region is set: set AWS_REGION to the stack's, such as us-east-1"));
    }
    let missing = |why: String| {
        let advice = "set AWS_PROFILE, run `aws sso login`, or set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY";
        ErrorKind::Input.because(format!("no AWS credentials: {advice} ({why})"))
    };
    let provider = aws.config().credentials_provider().ok_or_else(|| missing("no provider".into()))?;
    provider.provide_credentials().await.map_err(|error| {
        let causes = DisplayErrorContext(error).to_string();
        missing(causes.split(" (").next().unwrap_or_default().into())
    })?;
    Ok(aws)
}

pub struct Stack {
    pub name: String,
    /// Its ARN, which still names it after it is deleted.
    pub id: String,
    /// Such as `UPDATE_COMPLETE`.
    pub status: String,
    pub protected: bool,
    aws: Aws,
    outputs: BTreeMap<String, String>,
    parameters: BTreeMap<String, String>,
}

impl Stack {
    /// Fails with `NotFound` when there is no such stack.
    pub async fn describe(aws: Aws, name: &str) -> Result<Self> {
        let absent = || {
            let region = aws.config().region().map(ToString::to_string).unwrap_or_default();
            ErrorKind::NotFound.because(format!(
                "there is no stack {name} in {region}: run `sam deploy`, or check --stack, AWS_REGION and AWS_PROFILE"
            ))
        };
        let client = aws_sdk_cloudformation::Client::new(&aws.quick());
        let answer = client.describe_stacks().stack_name(name).send().await.map_err(|error| match error.message() {
            Some(message) if message.contains(ABSENT) => absent(),
            _ => failure(&format!("describe the stack {name}"), &error),
        })?;
        let stack = answer.stacks.into_iter().flatten().next().ok_or_else(absent)?;
        let outputs = stack.outputs.into_iter().flatten().filter_map(|one| one.output_key.zip(one.output_value));
        let parameters = stack.parameters.into_iter().flatten();
        Ok(Self {
            name: stack.stack_name.unwrap_or_default(),
            id: stack.stack_id.unwrap_or_default(),
            status: stack.stack_status.map(|status| status.as_str().into()).unwrap_or_default(),
            protected: stack.enable_termination_protection == Some(true),
            outputs: outputs.collect(),
            parameters: parameters.filter_map(|one| one.parameter_key.zip(one.parameter_value)).collect(),
            aws,
        })
    }

    /// For a client of any service, with a time limit that suits small requests.
    pub fn config(&self) -> SdkConfig {
        self.aws.quick()
    }

    /// With no time limit.
    pub fn patient_config(&self) -> &SdkConfig {
        self.aws.config()
    }

    /// How to type a subcommand for this stack.
    pub fn command(&self, subcommand: &str) -> String {
        let flag = if self.name == DEFAULT_NAME { String::new() } else { format!(" --stack {}", self.name) };
        format!("shadow {subcommand}{flag}")
    }

    /// The real name of one of the template's resources. Fails with `NotFound` when it was never made.
    pub async fn resource(&self, name: &str) -> Result<String> {
        let absent = || ErrorKind::NotFound.because(format!("the stack {} has no resource {name}", self.name));
        let client = aws_sdk_cloudformation::Client::new(&self.config());
        let found = client.describe_stack_resource().stack_name(&self.name).logical_resource_id(name).send().await;
        let found = found.map_err(|error| match error.message() {
            Some(message) if message.contains(ABSENT) => absent(),
            _ => failure(&format!("find the resource {name}"), &error),
        })?;
        let id = found.stack_resource_detail.and_then(|detail| detail.physical_resource_id);
        id.filter(|id| !id.is_empty()).ok_or_else(absent)
    }

    pub fn region(&self) -> &str {
        self.aws.config().region().map_or("", AsRef::as_ref)
    }

    pub fn output(&self, name: &str) -> Result<&str> {
        self.outputs.get(name).map(String::as_str).filter(|value| !value.is_empty()).ok_or_else(|| {
            ErrorKind::Operator.because(format!(
                "the stack {} ({}) has no output {name}: deploy this version of Shadow to it",
                self.name, self.status
            ))
        })
    }

    /// `None` when it is empty.
    pub fn parameter(&self, name: &str) -> Option<&str> {
        self.parameters.get(name).map(|value| value.trim()).filter(|value| !value.is_empty())
    }

    /// Each `owner/name` or `owner/*` that the stack serves.
    pub fn allowed_repos(&self) -> Vec<String> {
        let list = self.parameter("AllowedRepos").unwrap_or_default();
        Environment::from_iter([("SHADOW_ALLOWED_REPOS", list)]).allowed_repos()
    }

    /// The variables that the stages read their settings from.
    pub async fn environment(&self) -> Result<Environment> {
        let name = self.resource("Preflight").await?;
        let read = aws_sdk_lambda::Client::new(&self.config()).get_function_configuration().function_name(name);
        let function = read.send().await.map_err(|error| failure("read the preflight function's settings", &error))?;
        let mut environment: Environment =
            function.environment.and_then(|environment| environment.variables).into_iter().flatten().collect();
        environment.set("AWS_REGION", self.region());
        Ok(environment)
    }

    pub fn store(&self) -> Result<Store> {
        Ok(self.aws.store_in(self.output("TableName")?, self.output("BucketName")?))
    }

    pub fn secrets(&self) -> Arc<dyn Secrets> {
        self.aws.secrets()
    }

    /// `output` is the stack's output that names the secret.
    pub async fn secret(&self, output: &str) -> Result<String> {
        Ok(self.secrets().get(self.output(output)?).await?.unwrap_or_default())
    }

    pub async fn put_secret(&self, output: &str, value: &str) -> Result<()> {
        let name = self.output(output)?;
        let put = aws_sdk_secretsmanager::Client::new(&self.config()).put_secret_value().secret_id(name);
        let sent = put.secret_string(value).send().await;
        sent.map(drop).map_err(|error| failure(&format!("write the secret {name}"), &error))
    }

    /// `None` until the stack is set up.
    pub async fn credential(&self) -> Result<Option<Credential>> {
        Credential::parse_if_set(&self.secret(GITHUB_SECRET).await?)
    }

    pub fn github_api_url(&self) -> Result<&str> {
        let missing = || ErrorKind::Operator.because(format!("the stack {} has no GitHubApiUrl", self.name));
        self.parameter("GitHubApiUrl").ok_or_else(missing)
    }

    pub fn github(&self, credential: Credential) -> Result<GitHub> {
        Ok(GitHub::new(self.github_api_url()?, credential, Arc::new(SystemClock)))
    }
}
