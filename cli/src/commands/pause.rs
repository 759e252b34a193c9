use clap::Args;
use shadow_domain::{
    Result,
    pause::{self, Paused},
};

use crate::{output::print, stack::StackName};

/// Stop a stack from starting new work, without a deploy
#[derive(Args)]
pub struct Pause {
    #[command(flatten)]
    stack: StackName,
}

/// Lift a pause, whether you or the AWS Budget set it
#[derive(Args)]
pub struct Resume {
    #[command(flatten)]
    stack: StackName,
}

impl Pause {
    pub async fn run(self) -> Result<u8> {
        let stack = self.stack.open().await?;
        pause::Pause::set(&stack.store()?, Paused::ByOperator).await?;
        print(&format!(
            "The stack {} is paused until `{}`. Runs in progress finish.",
            stack.name,
            stack.command("resume")
        ));
        Ok(0)
    }
}

impl Resume {
    pub async fn run(self) -> Result<u8> {
        let stack = self.stack.open().await?;
        let store = stack.store()?;
        let outcome = match pause::Pause::current(&store).await? {
            None => "was not paused",
            Some(Paused::ByOperator) => "runs again",
            Some(Paused::ByBudget) => "runs again, although its AWS Budget is spent. Its own caps still hold",
        };
        pause::Pause::lift(&store).await?;
        print(&format!("The stack {} {outcome}.", stack.name));
        Ok(0)
    }
}
