use shadow_aws::Aws;
use shadow_domain::settings::Environment;
use shadow_github::GitHub;
use shadow_upkeep::Upkeep;

#[tokio::main]
async fn main() -> Result<(), lambda_runtime::Error> {
    let (aws, environment) = (Aws::load().await, Environment::of_process());
    let store = aws.store()?;
    let github = GitHub::deployed(&environment, aws.secrets(), store.clock.clone())?.into();
    let stage = Upkeep { store, github, executions: aws.executions()?, environment };
    shadow_aws::serve(|input, _deadline| stage.run(input)).await
}
