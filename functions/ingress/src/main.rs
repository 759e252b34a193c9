use shadow_aws::{Aws, variable};
use shadow_domain::settings::Environment;
use shadow_ingress::Ingress;

#[tokio::main]
async fn main() -> Result<(), lambda_runtime::Error> {
    let aws = Aws::load().await;
    let ingress = &Ingress {
        secrets: aws.secrets(),
        blobs: aws.blobs()?,
        executions: aws.executions()?,
        secret_name: variable("SHADOW_WEBHOOK_SECRET_ID")?,
        allowed: Environment::of_process().allowed_repos(),
    };
    shadow_aws::serve(|request, _| async move { Ok(ingress.proxy(request).await) }).await
}
