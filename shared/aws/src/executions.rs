//! Step Functions as [`Executions`].

use async_trait::async_trait;
use aws_sdk_sfn::Client;
use shadow_domain::{Result, store::Executions};

use crate::failure::failure;

pub struct StateMachine {
    pub client: Client,
    pub arn: String,
}

#[async_trait]
impl Executions for StateMachine {
    async fn start(&self, name: &str, input: String) -> Result<()> {
        match self.client.start_execution().state_machine_arn(&self.arn).name(name).input(input).send().await {
            Ok(_) => Ok(()),
            Err(error) if error.as_service_error().is_some_and(|error| error.is_execution_already_exists()) => Ok(()),
            Err(error) => Err(failure(&format!("start the execution {name}"), &error)),
        }
    }
}
