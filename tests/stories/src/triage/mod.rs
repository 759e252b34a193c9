//! Issues, follow-ups and escalation.
