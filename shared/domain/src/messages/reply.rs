//! Replies to commands and to push-back.

use super::{Voice, bullets, details, paragraphs};
use crate::{
    dossier::{Refusal, SubjectKind},
    markdown::{code, inert, inert_line},
    state::{RepoMemory, TrackRecord},
    verdict::Verdict,
};

impl Voice<'_> {
    pub fn help(&self) -> String {
        let commands = [
            ("review", "review what is new"),
            ("full review", "review everything again"),
            ("pause", "stop working here, except on command"),
            ("resume", "carry on"),
            ("dismiss [id] <reason>", "close a finding and remember why; in the finding's thread it needs no id"),
            ("learned", "list what maintainers have taught, and the track record"),
            ("forget <id>", "remove one lesson"),
            ("<question>", "ask about the code"),
            ("help", "show this"),
        ];
        let list = bullets(commands.map(|(words, meaning)| format!("{}: {meaning}", self.command(words))));
        format!("Start a line with a command. All but `help` need write permission.\n\n{list}")
    }

    pub fn refusal(&self, refusal: Refusal) -> String {
        match refusal {
            Refusal::NeedsWrite => "That command needs write permission on this repository.".into(),
            Refusal::Closed => "This is closed, so nothing was done.".into(),
            Refusal::NoSuchFinding => format!(
                "No open finding was named. Reply in the finding's thread, or give its id from the summary: {}.",
                self.command("dismiss <id> <reason>")
            ),
        }
    }

    pub fn lessons(&self, memory: &RepoMemory) -> String {
        const SHOWN: usize = 50;
        let TrackRecord { posted, fixed, dismissed, withdrawn } = memory.record;
        let lessons = memory.lessons.iter().rev().take(SHOWN).map(|lesson| {
            let (title, reason) = (inert_line(&lesson.title), inert_line(&lesson.reason));
            format!("`{}` {}: {title}. Dismissed by {}: {reason}", lesson.id, code(&lesson.path), code(&lesson.by))
        });
        paragraphs([
            format!(
                "Findings in this repository: {posted} posted, {fixed} fixed, {dismissed} dismissed, {withdrawn} withdrawn."
            ),
            bullets(lessons),
            match memory.lessons.len() {
                0 => "Nothing has been learned yet.".into(),
                1..=SHOWN => format!("Remove a lesson with {}.", self.command("forget <id>")),
                all => {
                    format!("These are the newest {SHOWN} of {all}. Remove one with {}.", self.command("forget <id>"))
                }
            },
        ])
    }

    pub fn paused(&self) -> String {
        format!("Paused until {}.", self.command("resume"))
    }

    pub fn resumed(&self) -> String {
        match self.subject.kind {
            SubjectKind::Issue => "Resumed.".into(),
            _ => format!("Resumed: the next push gets a review. For one now, use {}.", self.command("review")),
        }
    }

    pub fn dismissed(&self) -> String {
        format!("Dismissed, and remembered for this repository. See {}.", self.command("learned"))
    }

    pub fn forgotten(&self, found: bool) -> String {
        if found { "Forgotten.".into() } else { format!("There is no such lesson. See {}.", self.command("learned")) }
    }

    pub fn nothing_new(&self) -> String {
        format!(
            "Nothing is new since the last review. To review everything again, use {}.",
            self.command("full review")
        )
    }

    pub fn fixed(&self, verdict: &Verdict) -> String {
        self.ruling("**Fixed.** The code has changed, and the Critic no longer finds the defect.", verdict)
    }

    pub fn withdrawn(&self, verdict: &Verdict) -> String {
        self.ruling("**Withdrawn.** The Critic checked this against the code, and the finding does not stand.", verdict)
    }

    pub fn held(&self, verdict: &Verdict) -> String {
        let text = self.ruling("**The finding stays open.** The Critic checked this against the code.", verdict);
        format!("{text}\n\nA maintainer can close it with {}.", self.command("dismiss <reason>"))
    }

    pub fn no_answer(&self, failed: bool) -> String {
        let why = if failed { "The run failed, so there is no answer" } else { "No answer held up against the code" };
        format!("{why}. This needs a person.")
    }

    fn ruling(&self, lead: &str, verdict: &Verdict) -> String {
        let evidence = self.evidence(&verdict.evidence, (self.head, &self.subject.base));
        let evidence = if evidence.is_empty() { evidence } else { details("Evidence", &evidence) };
        paragraphs([lead.into(), inert(&verdict.challenge), evidence])
    }
}
