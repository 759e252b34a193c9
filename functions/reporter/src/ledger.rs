//! Keeps the item's findings up to date: which moved, which were fixed, and which of this run's are new.

use shadow_domain::{
    change::Side,
    dossier::{Dossier, Scope, Task},
    draft::Draft,
    finding::{Finding, Source},
    plan::Write,
    state::{FindingStatus, Tracked, patch_under},
    verdict::Judgement,
};

pub(crate) struct Ledger<'a, 'voice> {
    pub draft: &'a mut Draft<'voice>,
    pub dossier: &'a Dossier,
    pub scope: &'a Scope,
    /// The findings that this run has closed.
    pub closed: Vec<String>,
}

/// Closes an open finding as fixed, or as withdrawn where its code is as it was.
pub(crate) fn close(draft: &mut Draft, dossier: &Dossier, id: &str, code_changed: bool) {
    let Some(tracked) = draft.state.tracked_mut(id).filter(|tracked| tracked.is_open()) else { return };
    if code_changed {
        tracked.status = FindingStatus::Fixed { commit: dossier.run.head.clone() };
        draft.memory.count.fixed += 1;
    } else {
        tracked.status = FindingStatus::Withdrawn;
        draft.memory.count.withdrawn += 1;
    }
    draft.writes.extend(dossier.threads.get(id).map(|thread| Write::Minimize { node_id: thread.node_id.clone() }));
}

impl Ledger<'_, '_> {
    pub fn update_earlier(&mut self, judgements: &[Judgement]) {
        let (dossier, scope) = (self.dossier, self.scope);
        let checks = dossier
            .tasks
            .iter()
            .zip(judgements)
            .find(|(task, judgement)| **task == Task::Checks && judgement.failures.is_empty());
        for index in 0..self.draft.state.findings.len() {
            let mut moved = self.draft.state.findings[index].clone();
            let patch = patch_under(&moved.finding, &scope.fingerprints);
            let code_changed = patch != moved.patch;
            if let Some(location) = scope.located.get(&moved.id) {
                moved.finding.move_to(location);
                moved.commit = self.commit(moved.finding.side);
            }
            let ruling = judgements.iter().flat_map(|judgement| &judgement.rulings).find(|(id, _)| *id == moved.id);
            let gone = match (moved.finding.source, ruling) {
                (Source::Check, _) => {
                    checks.map(|(_, checks)| !checks.upheld.iter().any(|found| self.same(&moved, found)))
                }
                (Source::Model, ruling) => ruling.map(|(_, verdict)| {
                    !verdict.upheld && verdict.confidence >= dossier.settings.review.min_confidence
                }),
            };
            if gone == Some(true) && moved.is_open() {
                close(self.draft, dossier, &moved.id, code_changed || moved.finding.source == Source::Check);
                self.closed.push(moved.id);
            } else if !matches!(moved.status, FindingStatus::Fixed { .. }) {
                // Without a ruling the old digest stays, so that the next run checks again.
                if gone.is_some() {
                    moved.patch = patch_under(&moved.finding, &scope.fingerprints);
                }
                self.draft.state.findings[index] = moved;
            }
        }
    }

    /// Returns the ids of those that are new.
    pub fn enter(&mut self, findings: Vec<Finding>) -> Vec<String> {
        let earlier = self.draft.state.findings.len();
        let mut new = Vec::new();
        for finding in findings {
            let known = &self.draft.state.findings[..earlier];
            let fixed = |index: &usize| matches!(known[*index].status, FindingStatus::Fixed { .. });
            match (0..earlier).filter(|index| self.same(&known[*index], &finding)).min_by_key(fixed) {
                Some(index) if fixed(&index) => self.reopen(index, finding),
                Some(_) => {}
                None => {
                    let tracked = self.track(self.free_id(&finding), finding);
                    new.push(tracked.id.clone());
                    self.draft.memory.count.posted += u64::from(tracked.raised_by.is_none());
                    self.draft.state.findings.push(tracked);
                }
            }
        }
        new
    }

    /// It has had its comment, so now the summary tells of it.
    fn reopen(&mut self, index: usize, finding: Finding) {
        let id = self.draft.state.findings[index].id.clone();
        if self.closed.contains(&id) {
            self.draft.memory.count.fixed -= 1;
        }
        if let Some(thread) = self.dossier.threads.get(&id) {
            self.draft
                .writes
                .retain(|write| !matches!(write, Write::Minimize { node_id } if *node_id == thread.node_id));
        }
        self.draft.state.findings[index] = self.track(id, finding);
    }

    fn same(&self, tracked: &Tracked, finding: &Finding) -> bool {
        let known = &tracked.finding;
        let named = finding.verdict.as_ref().is_some_and(|verdict| verdict.repeats.as_ref() == Some(&tracked.id));
        let same_code = if tracked.commit == self.commit(known.side) {
            known.overlaps(&finding.path, finding.side, &finding.lines())
        } else {
            known.identity() == finding.identity()
        };
        named || (same_code && known.check == finding.check)
    }

    fn track(&self, id: String, finding: Finding) -> Tracked {
        let repeats = finding.verdict.as_ref().and_then(|verdict| verdict.repeats.as_ref());
        let remark = self.dossier.remarks.iter().find(|remark| Some(&remark.id) == repeats);
        Tracked {
            id,
            status: FindingStatus::Open,
            commit: self.commit(finding.side),
            found_at: (self.commit(Side::New), self.commit(Side::Old)),
            patch: patch_under(&finding, &self.scope.fingerprints),
            inline: false,
            raised_by: remark.and_then(|remark| remark.author.clone()),
            finding,
        }
    }

    /// Two defects can sit on lines that read the same.
    fn free_id(&self, finding: &Finding) -> String {
        let identity = finding.identity();
        let numbered = (2..).map(|number| format!("{identity}-{number}"));
        [identity.clone()]
            .into_iter()
            .chain(numbered)
            .find(|id| self.draft.state.tracked(id).is_none())
            .unwrap_or_default()
    }

    fn commit(&self, side: Side) -> String {
        match side {
            Side::New => self.dossier.run.head.clone(),
            Side::Old => self.dossier.subject.base.clone(),
        }
    }
}
