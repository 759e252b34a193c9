//! The operator's knowledge base: a text in S3 that the Investigator is given.

use shadow_domain::{
    ErrorKind, Result, Tolerate,
    redact::redact,
    text::{clip, decode},
};

use crate::visit::Visit;

const MAX_KNOWLEDGE_CHARS: usize = 50_000;

impl Visit<'_> {
    /// A model can be led to repeat what it was told, so a public repository gets it only where the operator said so.
    pub async fn load_knowledge(&mut self) -> Result<()> {
        let environment = &self.stage.environment;
        let (Some(bucket), Some(key)) = (&self.stage.knowledge, environment.get("KB_S3_KEY")) else { return Ok(()) };
        if !self.private && !environment.names(&self.request.repo, "KB_S3_KEY") {
            return Ok(());
        }
        let Some(bytes) = bucket.get(key).await.tolerate(&[ErrorKind::Operator])?.flatten() else {
            self.dossier.notices.push("The knowledge base could not be read, so this run went without it.".into());
            return Ok(());
        };
        let text = redact(decode(&bytes).trim()).into_owned();
        let clipped = clip(&text, MAX_KNOWLEDGE_CHARS);
        if clipped != text {
            self.dossier
                .notices
                .push(format!("Only the first {MAX_KNOWLEDGE_CHARS} characters of the knowledge base were read."));
        }
        self.dossier.knowledge = Some(clipped);
        Ok(())
    }
}
