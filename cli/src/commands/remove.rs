use std::time::Duration;

use aws_sdk_cloudformation::types::{ResourceStatus, StackStatus};
use aws_sdk_s3::{
    error::ProvideErrorMetadata,
    types::{Delete, ObjectIdentifier},
};
use clap::Args;
use shadow_aws::failure;
use shadow_domain::{
    ErrorKind, Result, Tolerate,
    text::{count, printable},
};
use shadow_github::Credential;

use crate::{
    output::print,
    stack::{Stack, StackName},
};

/// A run that ends meanwhile can put an object in the emptied bucket, which fails the deletion.
const ATTEMPTS: u32 = 3;
const POLL: Duration = Duration::from_secs(3);

/// Delete a stack with its bucket, its secrets and all that it learned
#[derive(Args)]
pub struct Remove {
    #[command(flatten)]
    stack: StackName,
    /// Do not ask first
    #[arg(long)]
    yes: bool,
}

impl Remove {
    pub async fn run(self) -> Result<u8> {
        let stack = self.stack.open().await?;
        let refuse = |why: &str| Err(ErrorKind::Input.because(format!("nothing was deleted: {why}")));
        if stack.allowed_repos().is_empty() || stack.github_api_url().is_err() {
            return refuse(&format!("{} is not a Shadow stack", stack.name));
        }
        if stack.protected {
            return refuse("the stack has termination protection; turn that off in CloudFormation first");
        }
        if !self.yes && !confirmed(&stack) {
            return refuse("that is not the stack's name");
        }
        let leftovers = leftovers(&stack).await;
        let bucket = stack.resource("Bucket").await.tolerate(&[ErrorKind::NotFound])?;
        for _ in 0..ATTEMPTS {
            if let Some(bucket) = &bucket {
                print(&format!("Deleted {} from the bucket.", count(empty(&stack, bucket).await?, "object")));
            }
            print("Deleting the stack. This can take a few minutes.");
            if delete(&stack).await? {
                print(&printable(&format!("Deleted the stack {} and its secrets.\n\n{leftovers}", stack.name)));
                return Ok(0);
            }
        }
        Err(ErrorKind::Transient.because(format!(
            "CloudFormation could not delete {}. Mend that, and run `{}` again.\n\n{leftovers}",
            obstacles(&stack).await?,
            stack.command("remove")
        )))
    }
}

fn confirmed(stack: &Stack) -> bool {
    eprint!(
        "This deletes {}\nwith its secrets, its record of runs and all that it learned. It cannot be undone.\n\
         Type the stack's name to go on: ",
        stack.id
    );
    std::io::stdin().lines().next().and_then(Result::ok).is_some_and(|answer| answer.trim() == stack.name)
}

/// Asked before the credential is gone.
async fn leftovers(stack: &Stack) -> String {
    let app_page = async |credential| {
        let profile = stack.github(credential).ok()?.app().await.ok()??.profile().await.ok()?;
        Some(format!("{}/advanced", profile.settings_url(stack.github_api_url().ok()?)))
    };
    let github = match stack.credential().await {
        Ok(None) => None,
        Ok(Some(Credential::Token(_))) => Some("On GitHub, revoke the token and delete each webhook.".into()),
        Ok(Some(app)) if let Some(page) = app_page(app.clone()).await => {
            Some(format!("On GitHub, delete the App: {page}"))
        }
        _ => Some("On GitHub, delete the App, or revoke the token and delete each webhook.".into()),
    };
    let prompts = stack.parameter("PromptSmPrefix").map(|prefix| format!("Your own prompt secrets, under {prefix}/."));
    let uploads = "The code that `sam deploy` uploaded, in the bucket of the stack aws-sam-cli-managed-default. If \
        nothing else is deployed with SAM in this region, empty that bucket, old versions too, and delete that stack.";
    let backup = "DynamoDB keeps a free backup of the deleted table for 35 days, and then deletes it.";
    let items: String =
        github.into_iter().chain(prompts).chain([uploads.into()]).map(|item| format!("- {item}\n")).collect();
    format!("Left for you to delete:\n{items}{backup}")
}

/// Returns how many objects there were.
async fn empty(stack: &Stack, bucket: &str) -> Result<usize> {
    let (client, mut deleted) = (aws_sdk_s3::Client::new(stack.patient_config()), 0);
    loop {
        let listed = match client.list_objects_v2().bucket(bucket).send().await {
            Err(error) if error.code() == Some("NoSuchBucket") => return Ok(deleted),
            listed => listed.map_err(|error| failure("list the bucket", &error))?,
        };
        let objects =
            listed.contents().iter().map(|object| ObjectIdentifier::builder().set_key(object.key.clone()).build());
        let objects: Vec<_> = objects.flatten().collect();
        if objects.is_empty() {
            return Ok(deleted);
        }
        deleted += objects.len();
        let batch = Delete::builder().set_objects(Some(objects)).quiet(true).build().ok();
        let answer = client.delete_objects().bucket(bucket).set_delete(batch).send().await;
        if let Some(refusal) = answer.map_err(|error| failure("empty the bucket", &error))?.errors().first() {
            let why = refusal.message().unwrap_or_default();
            return Err(ErrorKind::Operator.because(format!("could not empty the bucket: {why}")));
        }
    }
}

/// Says whether the stack is gone. CloudFormation deletes its secrets with no recovery window.
async fn delete(stack: &Stack) -> Result<bool> {
    let client = aws_sdk_cloudformation::Client::new(&stack.config());
    client.delete_stack().stack_name(&stack.id).send().await.map_err(|error| failure("delete the stack", &error))?;
    loop {
        tokio::time::sleep(POLL).await;
        let answer = client.describe_stacks().stack_name(&stack.id).send().await;
        let answer = answer.map_err(|error| failure("follow the deletion", &error))?;
        match answer.stacks().first().and_then(|stack| stack.stack_status()) {
            Some(StackStatus::DeleteInProgress) => {}
            status => return Ok(matches!(status, None | Some(StackStatus::DeleteComplete))),
        }
    }
}

async fn obstacles(stack: &Stack) -> Result<String> {
    let ask = aws_sdk_cloudformation::Client::new(&stack.config()).describe_stack_resources().stack_name(&stack.id);
    let resources = ask.send().await.map_err(|error| failure("list the stack's resources", &error))?.stack_resources;
    let stuck = resources.into_iter().flatten().filter(|one| one.resource_status == Some(ResourceStatus::DeleteFailed));
    let stuck = stuck.filter_map(|one| Some(format!("{} ({})", one.logical_resource_id?, one.resource_status_reason?)));
    Ok(stuck.reduce(|all, one| format!("{all}, {one}")).unwrap_or_else(|| "the stack".into()))
}
