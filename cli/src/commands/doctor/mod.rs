//! Checks what a working stack needs, and says how to mend what is wrong. It changes and posts nothing.

mod account;
mod github;
mod models;
mod settings;

use std::path::{Path, PathBuf};

use clap::Args;
use shadow_domain::{
    Result,
    settings::Environment,
    text::{count, one_line, printable},
};

use super::{BAD_USAGE, FAILED};
use crate::{
    output::print,
    stack::{Stack, StackName, sign_in},
};

/// Check a deployed stack and all that it depends on. Each model gets one tiny call
#[derive(Args)]
pub struct Doctor {
    #[command(flatten)]
    stack: StackName,
    /// Also check the .shadow.yml in this checkout, as it is on disk [default with --offline: .]
    #[arg(long, value_name = "DIR")]
    repo: Option<PathBuf>,
    /// Check only the settings and the prompts, with no account and no network
    #[arg(long)]
    offline: bool,
}

impl Doctor {
    pub async fn run(self, environment: Environment) -> Result<u8> {
        let mut chart = Chart::default();
        if self.offline {
            settings::on_disk(&mut chart, &environment, self.repo.as_deref().unwrap_or(Path::new(".")));
            settings::prompts(&mut chart, &environment, None).await;
        } else if self.examine(&mut chart).await.is_none() {
            chart.skip("the rest", "not checked until that is mended");
        }
        print(&format!("\n{}, {}.", count(chart.failures, "failure"), count(chart.warnings, "warning")));
        Ok(match (chart.failures, self.offline) {
            (0, _) => 0,
            (_, true) => BAD_USAGE,
            (_, false) => FAILED,
        })
    }

    /// `None` after a failure that the other checks cannot get past.
    async fn examine(&self, chart: &mut Chart) -> Option<()> {
        let aws = chart.need("credentials", sign_in().await, "Sign in to the account and region of the stack.")?;
        let stack = Stack::describe(aws, &self.stack.name).await;
        let stack = chart.need("stack", stack, "Deploy it, or use credentials that may describe it.")?;
        let environment = account::stack(chart, &stack).await?;
        let defaults = settings::of_stack(chart, &environment)?;
        account::switches(chart, &stack, &defaults).await;

        let connected = github::check(chart, &stack).await;
        let mut in_use = vec![defaults.clone()];
        if let Some(github) = &connected {
            in_use.extend(settings::on_github(chart, &environment, github).await);
        }
        in_use.extend(self.repo.as_ref().and_then(|dir| settings::on_disk(chart, &environment, dir)));
        for environment in settings::prompt_sets(&environment) {
            settings::prompts(chart, &environment, Some(&*stack.secrets())).await;
        }

        models::call_each(chart, &stack, &in_use).await;
        models::guardrail(chart, &stack, &defaults).await;
        account::concurrency(chart, &stack, &defaults).await;
        account::spending(chart, &stack, &defaults).await;
        account::slack(chart, &stack).await;
        Some(())
    }
}

/// Prints each result as it comes, and counts the bad ones.
#[derive(Default)]
struct Chart {
    failures: usize,
    warnings: usize,
}

impl Chart {
    fn ok(&self, topic: &str, finding: impl AsRef<str>) {
        row("ok", topic, finding.as_ref());
    }

    fn skip(&self, topic: &str, why: impl AsRef<str>) {
        row("-", topic, why.as_ref());
    }

    fn warn(&mut self, topic: &str, finding: impl AsRef<str>, mend: impl AsRef<str>) {
        self.warnings += 1;
        row("warn", topic, finding.as_ref());
        row("", "", &format!("→ {}", mend.as_ref()));
    }

    fn fail(&mut self, topic: &str, finding: impl AsRef<str>, mend: impl AsRef<str>) {
        self.failures += 1;
        row("FAIL", topic, finding.as_ref());
        row("", "", &format!("→ {}", mend.as_ref()));
    }

    /// The value, or else a failure on the chart.
    fn need<T>(&mut self, topic: &str, result: Result<T>, mend: impl AsRef<str>) -> Option<T> {
        result.inspect_err(|error| self.fail(topic, &error.message, mend)).ok()
    }
}

fn row(level: &str, topic: &str, text: &str) {
    print(&format!("{level:<5} {topic:<12} {}", printable(&one_line(text))));
}
