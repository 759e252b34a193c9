//! Running Shadow safely: caps, the pause, lost work, the guardrail, knowledge and the audit trail.

mod audit;
mod caps;
mod guardrail;
mod knowledge;
mod upkeep;

use shadow_fake_model::Tokens;

use crate::rig::*;

/// What one review costs under [`World::pays`], at the default model's prices.
const REVIEW_USD: f64 = 0.11;

impl World {
    /// The model finds the cart's bug, and each of the two agents costs half of [`REVIEW_USD`].
    fn pays(&self) {
        let tokens = Tokens { cache_write: 2_000, output: 2_000, ..Tokens::default() };
        self.agents(move |_| findings(&[cart_bug()]).usage(tokens), move |_| rules(verdict("upheld", 9)).usage(tokens));
    }

    /// Another buggy pull request, from a branch of its own.
    fn pull_by(&self, author: &str, branch: &str) -> u64 {
        self.repo.write(branch, [(CART_PATH, format!("{BUGGY_CART}# {branch}\n"))]);
        self.repo.pull(branch).author(author).open()
    }

    fn is_reviewed(&self, number: u64) -> bool {
        self.summary(number).contains("Shadow: 1 open finding\n")
    }
}
