use std::sync::Arc;

use shadow_aws::Aws;
use shadow_model::Bedrock;
use shadow_reporter::Reporter;

#[tokio::main]
async fn main() -> Result<(), lambda_runtime::Error> {
    let aws = Aws::load().await;
    let stage = Reporter { store: aws.store()?, provider: Some(Arc::new(Bedrock::new(aws.config()))) };
    shadow_aws::serve(|input, deadline| stage.run(input, Some(deadline))).await
}
