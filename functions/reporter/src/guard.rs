//! The guardrail on the way out: over everything that a model wrote and that would be posted.

use shadow_domain::{
    ErrorKind, Result,
    agent::FailureKind,
    audit::OUTPUT_WITHHELD,
    dossier::{Dossier, Intent},
    finding::{Dropped, Finding, Source},
    verdict::{Answer, Judgement},
};
use shadow_model::Scan;

use crate::Reporter;

impl Reporter {
    /// Takes out what the guardrail flags, as a failure of its shard. When the guardrail cannot answer, nothing is posted.
    pub(crate) async fn screen(
        &self,
        dossier: &Dossier,
        judgements: &mut [Judgement],
        account: &mut Option<String>,
    ) -> Result<()> {
        let replies = dossier.intent == Intent::Dispute;
        let texts = judgements.iter().flat_map(|judgement| {
            let findings = judgement.upheld.iter().map(finding_text);
            findings.chain(judgement.answer.iter().map(answer_text)).chain(replies.then(|| ruling_text(judgement)))
        });
        // Nearly always one scan clears it all.
        if !self.flags(dossier, &texts.chain(account.clone()).collect::<Vec<_>>().join("\n\n")).await? {
            return Ok(());
        }
        if self.flags(dossier, account.as_deref().unwrap_or_default()).await? {
            *account = None;
            judgements.iter_mut().take(1).for_each(|judgement| judgement.events.push(OUTPUT_WITHHELD.into()));
        }
        for judgement in judgements {
            let mut withheld = 0;
            for finding in std::mem::take(&mut judgement.upheld) {
                if self.flags(dossier, &finding_text(&finding)).await? {
                    judgement.dropped.push(Dropped {
                        title: "(withheld)".into(),
                        ..finding.dropped("the guardrail flagged its text")
                    });
                    withheld += 1;
                } else {
                    judgement.upheld.push(finding);
                }
            }
            if replies && self.flags(dossier, &ruling_text(judgement)).await? {
                judgement.rulings.clear();
                withheld += 1;
            }
            if self.flags(dossier, &judgement.answer.iter().map(answer_text).collect::<String>()).await? {
                judgement.answer = Some(Answer { sensitive: true, ..Answer::default() });
                withheld += 1;
            }
            judgement.events.extend(std::iter::repeat_n(OUTPUT_WITHHELD.to_string(), withheld));
            judgement.failures.extend((withheld > 0).then(|| FailureKind::Guardrail.because("")));
        }
        Ok(())
    }

    async fn flags(&self, dossier: &Dossier, text: &str) -> Result<bool> {
        let Some((provider, scan)) = self.provider.as_deref().zip(Scan::of(&dossier.settings.operator, text, true))
        else {
            return Ok(false);
        };
        provider.flags(&scan).await.map_err(|failure| {
            if failure.kind == FailureKind::Unavailable { ErrorKind::Transient } else { ErrorKind::Operator }
                .because(failure.detail)
        })
    }
}

/// Without its quotes, which are source code.
fn finding_text(finding: &Finding) -> String {
    let challenge = finding.verdict.iter().map(|verdict| &verdict.challenge);
    let parts =
        [&finding.title, &finding.failure, &finding.hypothesis].into_iter().chain(challenge).chain(&finding.suggestion);
    parts.filter(|_| finding.source == Source::Model).map(String::as_str).collect::<Vec<_>>().join("\n")
}

fn answer_text(answer: &Answer) -> String {
    format!("{}\n{}", answer.text, answer.missing.join("\n"))
}

fn ruling_text(judgement: &Judgement) -> String {
    judgement.rulings.iter().map(|(_, verdict)| verdict.challenge.as_str()).collect()
}
