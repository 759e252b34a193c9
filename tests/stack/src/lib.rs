//! `template.yaml`, deployed with `sam deploy` to MiniStack on loopback, between the fake GitHub and the fake model.
//!
//! The functions are the debug binaries of the last `cargo build --workspace`. To try a release instead, run
//! `sam build` and set `SHADOW_TEST_TEMPLATE` to the absolute path of `.aws-sam/build/template.yaml`.

mod emulator;
mod execution;
mod operator;
mod package;
mod usage;

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
    time::{Duration, Instant},
};

use aws_config::SdkConfig;
use aws_sdk_sfn::types::ExecutionStatus;
pub use execution::Execution;
pub use operator::{Running, Said};
use serde_json::Value;
use shadow_fake_github::{Delivery, FakeGitHub};
use shadow_fake_model::{FakeModel, GUARDRAIL_ID};
pub use usage::Usage;

use crate::emulator::Emulator;

const STACK_NAME: &str = "shadow";
const PATIENCE: Duration = Duration::from_secs(600);

/// Serves every repository of `acme`, as a GitHub App. Dropping it stops the emulator and its functions.
pub struct Stack {
    emulator: Emulator,
    pub github: FakeGitHub,
    pub model: FakeModel,
    template: PathBuf,
    outputs: BTreeMap<String, String>,
}

impl Stack {
    /// Each parameter is `Name=value`.
    pub async fn deploy(parameters: &[&str]) -> Self {
        Self::deploy_from(package::template, parameters).await
    }

    /// The archive that the release script makes of the same binaries.
    pub async fn deploy_release(parameters: &[&str]) -> Self {
        Self::deploy_from(package::release, parameters).await
    }

    async fn deploy_from(lay_out: impl AsyncFnOnce(&Path) -> PathBuf, parameters: &[&str]) -> Self {
        let (github, model) = (FakeGitHub::start().await, FakeModel::start().await);
        let emulator = Emulator::start(model.url()).await;
        let template = lay_out(emulator.folder()).await;
        let mut stack = Self { emulator, github, model, template, outputs: BTreeMap::new() };
        stack.redeploy(parameters).await;
        stack.put_secret("GitHubSecretName", &stack.github.app_secret_json()).await;
        stack
    }

    pub async fn redeploy(&mut self, parameters: &[&str]) {
        let github = format!("GitHubApiUrl={}", self.github.api_url());
        let template = self.template.to_str().unwrap();
        let deploy = ["deploy", "--stack-name", STACK_NAME, "--template-file", template, "--resolve-s3"];
        let options = ["--capabilities", "CAPABILITY_IAM", "--no-confirm-changeset"];
        let overrides = [
            "--parameter-overrides",
            "AllowedRepos=acme/*",
            "ProvisionGuardrail=false",
            &format!("GuardrailId={GUARDRAIL_ID}"),
            &github,
        ];
        self.emulator.sam(&[&deploy[..], &options, &overrides, parameters].concat()).await;

        let list = ["list", "stack-outputs", "--stack-name", STACK_NAME, "--output", "json"];
        let outputs: Vec<BTreeMap<String, String>> = serde_json::from_str(&self.emulator.sam(&list).await).unwrap();
        self.outputs = outputs.iter().map(|row| (row["OutputKey"].clone(), row["OutputValue"].clone())).collect();
    }

    /// For a client of any service.
    pub fn config(&self) -> &SdkConfig {
        &self.emulator.config
    }

    pub fn output(&self, name: &str) -> &str {
        &self.outputs[name]
    }

    /// `output` is the stack's output that names the secret.
    pub async fn secret(&self, output: &str) -> String {
        let read = aws_sdk_secretsmanager::Client::new(self.config()).get_secret_value().secret_id(self.output(output));
        read.send().await.unwrap().secret_string.unwrap()
    }

    /// A function that has read the secret keeps the old value for a minute.
    pub async fn put_secret(&self, output: &str, value: &str) {
        let put = aws_sdk_secretsmanager::Client::new(self.config()).put_secret_value().secret_id(self.output(output));
        put.secret_string(value).send().await.unwrap();
    }

    /// Posts a webhook through API Gateway, and returns the answer's status and body.
    pub async fn post(&self, delivery: &Delivery, secret: &str) -> (u16, String) {
        let (host, path) = self.output("WebhookUrl").strip_prefix("https://").unwrap().split_once('/').unwrap();
        let (api, _) = host.split_once('.').unwrap();
        let mut request = self.emulator.http.post(format!("{}/_aws/execute-api/{api}/{path}", self.emulator.url));
        for (name, value) in delivery.headers(secret) {
            request = request.header(name, value);
        }
        let response = request.body(delivery.body.clone()).send().await.unwrap();
        (response.status().as_u16(), response.text().await.unwrap())
    }

    /// Posts a signed webhook, and returns the execution that it names.
    pub async fn send(&self, delivery: &Delivery) -> Execution {
        let (status, name) = self.post(delivery, &self.secret("WebhookSecretName").await).await;
        assert_eq!(status, 202, "{name}");
        let machine = self.output("StateMachineArn").replace(":stateMachine:", ":execution:");
        Execution::new(self.steps(), format!("{machine}:{name}"))
    }

    /// A manual run, as from the console.
    pub async fn start(&self, input: &Value) -> Execution {
        let start = self.steps().start_execution().state_machine_arn(self.output("StateMachineArn"));
        Execution::new(self.steps(), start.input(input.to_string()).send().await.unwrap().execution_arn)
    }

    /// How many executions were ever started.
    pub async fn executions(&self) -> usize {
        let list = self.steps().list_executions().state_machine_arn(self.output("StateMachineArn"));
        list.into_paginator().items().send().try_collect().await.unwrap().len()
    }

    /// At 0, Lambda throttles every call of the function.
    pub async fn reserve_concurrency(&self, function: &str, calls: u32) {
        let machine = self.steps().describe_state_machine().state_machine_arn(self.output("StateMachineArn"));
        let definition = machine.send().await.unwrap().definition;
        let prefix = format!("{STACK_NAME}-{function}-");
        let name = definition.split([':', '"']).find(|word| word.starts_with(&prefix)).unwrap();
        let call = format!("put_function_concurrency(FunctionName='{name}', ReservedConcurrentExecutions={calls})");
        self.emulator.boto("lambda", &call).await;
    }

    /// Waits until no execution is running.
    pub async fn rest(&self) {
        let mut known = usize::MAX;
        while known > 0 {
            // Patience starts anew whenever one ends.
            known = eventually("an execution to end", async || {
                tokio::time::sleep(Duration::from_secs(1)).await;
                let list = self.steps().list_executions().state_machine_arn(self.output("StateMachineArn"));
                let running =
                    list.status_filter(ExecutionStatus::Running).into_paginator().items().send().try_collect().await;
                Some(running.unwrap().len()).filter(|running| *running < known)
            })
            .await;
        }
    }

    /// As the schedule does.
    pub async fn invoke_upkeep(&self) {
        let name =
            "next(f['FunctionName'] for f in client.list_functions()['Functions'] if '-Upkeep-' in f['FunctionName'])";
        let answer = self
            .emulator
            .boto("lambda", &format!("invoke(FunctionName={name}, Payload='{{}}')['Payload'].read()"))
            .await;
        assert!(answer.contains("started"), "{answer}");
    }

    pub async fn metric_names(&self) -> String {
        self.emulator.boto("cloudwatch", "list_metrics(Namespace='Shadow')").await
    }

    fn steps(&self) -> aws_sdk_sfn::Client {
        aws_sdk_sfn::Client::new(self.config())
    }
}

/// Asks until `probe` gives something.
pub async fn eventually<T>(what: &str, mut probe: impl AsyncFnMut() -> Option<T>) -> T {
    let started = Instant::now();
    loop {
        if let Some(found) = probe().await {
            return found;
        }
        assert!(started.elapsed() < PATIENCE, "gave up waiting for {what}");
        tokio::time::sleep(Duration::from_millis(100)).await;
    }
}

fn workspace() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2).unwrap()
}

#[cfg(test)]
mod tests;
