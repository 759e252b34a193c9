//! Takes each case as far as it has not yet come: the review, then the judge.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
    sync::Arc,
};

use futures::{StreamExt, stream};
use shadow_agents::Workbench;
use shadow_domain::{
    ErrorKind, Result, digest,
    prompts::{Prompt, Prompts},
    settings::{Environment, Settings},
    text::printable,
    to_json,
};
use shadow_model::Provider;
use tempfile::TempDir;
use tokio::{runtime::Handle, task::spawn_blocking};

use super::{
    corpus::Case,
    judge::Judge,
    results::{CaseResult, Folder, Setup},
    review::review,
};
use crate::{
    local::{Checkout, Git},
    model::Model,
    pipeline::transient_store,
};

pub struct Runner {
    environment: Environment,
    model: Model,
    provider: Arc<dyn Provider>,
    judge_provider: Arc<dyn Provider>,
    judge_model: String,
    setup: Setup,
    /// By `owner/name`.
    repositories: BTreeMap<String, PathBuf>,
}

impl Runner {
    pub async fn new(
        environment: Environment,
        model: Model,
        judge: Model,
        repositories: BTreeMap<String, PathBuf>,
        as_push: bool,
    ) -> Result<Self> {
        let (Some(provider), Some(judge_provider), Some(judge_model)) =
            (model.provider.clone(), judge.provider, judge.id)
        else {
            return Err(ErrorKind::Input.because("an evaluation needs a model: give --model or set SHADOW_MODEL"));
        };
        let settings = Settings::load(&environment, None)?.settings;
        let prompts = Prompts::load(&environment, None, &Prompt::FOR_REVIEW).await?;
        let setup = Setup {
            version: env!("CARGO_PKG_VERSION").into(),
            model: model.id.clone().unwrap_or_else(|| settings.models.investigator.clone()),
            settings: digest::short(&[to_json(&settings)]),
            prompts: Prompt::FOR_REVIEW.map(|prompt| (prompt.name.into(), prompts.provenance(prompt).1)).into(),
            as_push,
        };

        Ok(Self { environment, model, provider, judge_provider, judge_model, setup, repositories })
    }

    /// A case that fails is recorded as such, and the rest go on.
    pub async fn run(self, cases: Vec<Case>, out: &Path, jobs: usize) -> Result<()> {
        let cases = cases.into_iter().map(|case| self.pinned(case)).collect::<Result<Vec<_>>>()?;
        let folder = Arc::new(Folder::open(out, self.setup.clone(), &cases)?);
        let mut open = cases.into_iter().map(|case| folder.result_of(case)).collect::<Result<Vec<_>>>()?;
        open.retain(|result| result.judged.as_ref().is_none_or(|judged| judged.model != self.judge_model));
        let (total, runner) = (open.len(), Arc::new(self));
        // Git and the parsers block, so each case has a thread.
        let start = |result| {
            let (runner, folder) = (runner.clone(), folder.clone());
            spawn_blocking(move || Handle::current().block_on(runner.attempt(result, &folder)))
        };
        let mut ended = stream::iter(open).map(start).buffer_unordered(jobs).enumerate();
        while let Some((index, result)) = ended.next().await {
            let result = result.map_err(|error| ErrorKind::Integrity.because(format!("a case crashed: {error}")))??;
            let news = result.failure.as_deref().unwrap_or("done");
            eprintln!("[{}/{total}] {}: {}", index + 1, result.case.id, printable(news));
        }
        Ok(())
    }

    /// With full SHAs. A missing commit is refused before anything is spent.
    fn pinned(&self, case: Case) -> Result<Case> {
        let dir = &self.repositories[&case.repo];
        let commit = |revision: &str| {
            let missing = || format!("{}: {} has no commit {revision:?}", case.id, dir.display());
            Git::new(dir).commit(revision).ok_or_else(|| ErrorKind::Input.because(missing()))
        };
        Ok(Case { base_sha: commit(&case.base_sha)?, head_sha: commit(&case.head_sha)?, ..case })
    }

    async fn attempt(&self, mut result: CaseResult, folder: &Folder) -> Result<CaseResult> {
        (result.judged, result.failure) = (None, None);
        result.failure = self.advance(&mut result, folder).await.err().map(|error| error.message);
        folder.save(&result)?;
        Ok(result)
    }

    async fn advance(&self, result: &mut CaseResult, folder: &Folder) -> Result<()> {
        let (_clone, checkout) = as_it_was(&self.repositories[&result.case.repo], &result.case)?;
        if result.review.is_none() {
            let provider = self.provider.clone();
            result.review =
                Some(review(&checkout, &self.environment, &self.model, provider, self.setup.as_push).await?);
            folder.save(result)?;
        }
        let candidates = result.review.as_ref().map_or(&[][..], |review| &review.candidates);
        let judge = Judge { provider: &*self.judge_provider, model: &self.judge_model };
        result.judged = Some(if candidates.is_empty() {
            judge.nothing_to_rule_on()
        } else {
            let workbench = Workbench::new(transient_store(), None);
            let mut dossier = checkout.review(&workbench.store, &self.environment, &self.model).await?;
            shadow_preflight::fund(&workbench.store, &mut dossier, 0, None).await?;
            let prepared = shadow_preflight::seal(&workbench.store, &dossier, 0).await?;
            let session = workbench.open(&prepared.dossier, None).await?;
            judge.rule(&workbench.store, &session, &result.case.bugs, candidates).await?
        });
        Ok(())
    }
}

/// A clone that borrows the objects and whose default branch is the base: today's rule files could tell of the bug.
fn as_it_was(repository: &Path, case: &Case) -> Result<(TempDir, Checkout)> {
    let failed = |error| ErrorKind::Operator.because(format!("{} cannot be cloned: {error}", repository.display()));
    let (clone, source) = (TempDir::new().map_err(failed)?, std::path::absolute(repository).map_err(failed)?);
    let (git, source) = (Git::new(clone.path()), source.to_string_lossy());
    git.bytes(&[
        "clone",
        "--quiet",
        "--bare",
        "--shared",
        "--single-branch",
        "--no-tags",
        "--template=",
        &source,
        ".",
    ])?;
    git.bytes(&["update-ref", "refs/heads/main", &case.base_sha])?;
    let checkout = Checkout::open(clone.path(), Some(&case.base_sha), Some(&case.head_sha))?;
    Ok((clone, checkout))
}
