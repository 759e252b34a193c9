use std::sync::Arc;

use shadow_agents::Workbench;
use shadow_aws::Aws;
use shadow_model::Bedrock;

#[tokio::main]
async fn main() -> Result<(), lambda_runtime::Error> {
    let aws = Aws::load().await;
    let workbench = Workbench::new(aws.store()?, Some(Arc::new(Bedrock::new(aws.config()))));
    shadow_aws::serve(|input, deadline| shadow_investigator::run(&workbench, input, Some(deadline))).await
}
