use std::sync::Arc;

use shadow_act::Act;
use shadow_aws::Aws;
use shadow_domain::settings::{Environment, Settings};
use shadow_github::GitHub;

#[tokio::main]
async fn main() -> Result<(), lambda_runtime::Error> {
    let (aws, environment) = (Aws::load().await, Environment::of_process());
    let (store, secrets) = (aws.store()?, aws.secrets());
    let github = Arc::new(GitHub::deployed(&environment, secrets.clone(), store.clock.clone())?);
    let counts = !Settings::load(&environment, None).is_ok_and(|loaded| loaded.settings.operator.metrics_disabled);
    let metrics = counts.then(|| aws.metrics(environment.get("SHADOW_CLOUDWATCH_NAMESPACE").unwrap_or("Shadow")));
    let stage = Act { store, github, secrets: Some(secrets), metrics, environment };
    shadow_aws::serve(|input, _deadline| stage.run(input)).await
}
