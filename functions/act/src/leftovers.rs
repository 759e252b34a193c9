//! Checks that a failed run could not conclude, because GitHub was down. The item's next run does it.

use std::collections::BTreeMap;

use shadow_domain::{Item, Repo, Result, dossier::Dossier, github::Check, stages::Run};

use crate::{Act, post::Poster};

/// How to conclude each, by the execution that opened it.
type Leftovers = BTreeMap<String, Check>;

fn key(repo: &Repo, item: &Item) -> String {
    format!("act#leftovers#{}#{}", repo.key(), item.key())
}

impl Act {
    /// `None` strikes the execution's check off.
    pub(crate) async fn note_leftover(&self, run: &Run, check: Option<&Check>) -> Result<()> {
        let change = |leftovers: &mut Leftovers| match check {
            Some(check) => drop(leftovers.insert(run.execution.clone(), check.clone())),
            None => drop(leftovers.remove(&run.execution)),
        };
        self.store.update(&key(&run.repo, &run.item), None, change).await
    }

    pub(crate) async fn conclude_leftovers(&self, dossier: &Dossier) -> Result<()> {
        let (leftovers, _) = self.store.read::<Leftovers>(&key(&dossier.run.repo, &dossier.run.item)).await?;
        for (execution, check) in leftovers {
            let run = Run { execution, ..dossier.run.clone() };
            Poster::connect(self, &run, dossier.voice()).await?.conclude_open_check(&check).await?;
            self.note_leftover(&run, None).await?;
        }
        Ok(())
    }
}
