use std::sync::Arc;

use shadow_aws::Aws;
use shadow_domain::settings::Environment;
use shadow_github::GitHub;
use shadow_preflight::Preflight;

#[tokio::main]
async fn main() -> Result<(), lambda_runtime::Error> {
    let (aws, environment) = (Aws::load().await, Environment::of_process());
    let (store, secrets) = (aws.store()?, aws.secrets());
    let github = Arc::new(GitHub::deployed(&environment, secrets.clone(), store.clock.clone())?);
    let knowledge = environment.get("KB_S3_BUCKET").map(|name| aws.bucket(name));
    let stage = Preflight { store, github, knowledge, secrets: Some(secrets), environment, with_model: true };
    shadow_aws::serve(|input, _deadline| stage.run(input)).await
}
