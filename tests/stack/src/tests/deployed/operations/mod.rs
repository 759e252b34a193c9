//! The operator's commands, run as the real binary against a deployed stack.

mod doctor;
mod lifetime;
mod runs;
mod setup;

use super::assert_says;
use crate::{Said, Stack};

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs MiniStack, the SAM CLI and Chromium: run tests/run"]
async fn a_release_is_set_up_checked_upgraded_and_removed() {
    let mut stack = Stack::deploy_release(&[]).await;
    stack.put_secret("GitHubSecretName", "{}").await;
    tell!(&stack, doctor::a_new_stack_is_told_to_run_setup, setup::the_browser_makes_an_app, setup::a_second_run_mends);
    tell!(&mut stack, lifetime::an_upgrade_keeps_secrets_pause_memory_and_lessons);
    tell!(
        &stack,
        runs::a_run_is_listed_shown_verified_repeated_and_reported,
        setup::slack_is_set_without_a_message,
        doctor::a_sound_stack_passes_and_nothing_is_posted,
        doctor::each_fault_is_named_with_its_remedy,
        setup::a_key_is_tried_before_it_is_stored,
        lifetime::removal_asks_first_and_leaves_nothing,
    );
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs MiniStack, the SAM CLI and Chromium: run tests/run"]
async fn enterprise_server_serves_several_owners() {
    let mut stack = Stack::deploy(&[]).await;
    let server = format!("GitHubApiUrl={}", stack.github.enterprise_url());
    stack.redeploy(&[&server, "AllowedRepos=acme/*,globex/shop", "PromptSmPrefix=mine", "CapPerMonth=0"]).await;
    tell!(
        &stack,
        setup::a_token_needs_a_plain_webhook,
        setup::a_failed_registration_changes_nothing,
        setup::several_owners_get_a_public_app,
        doctor::custom_prompts_and_each_repositorys_file_are_checked,
        setup::a_new_webhook_secret_reaches_both_sides,
    );
}

impl Said {
    #[track_caller]
    fn expect(&self, code: i32, phrases: &[&str]) {
        assert_eq!(self.code, code, "{}", self.text);
        phrases.iter().for_each(|words| assert_says(&self.text, words));
    }

    #[track_caller]
    fn hides(&self, secret: &str) {
        assert!(secret.len() > 10 && !self.text.contains(secret), "a secret was printed:\n{}", self.text);
    }
}
