# Copy what you need to .shadow.yml on your default branch, and check it with `shadow doctor --offline`.
# Every key is optional. The values here are the defaults, unless a comment says "for example".
# A list with one entry can be written as that entry.

codebase:
  # Hints that rank search results. They never hide a changed file, and are inferred when empty.
  src_dir: []
  test_dir: []
  file_ext: []
  language: ""

bot:
  name: shadow # in commands (/shadow review) and the check's name
  attribution: "" # a one-line footer
  language: "" # of findings and answers, such as German
  escalate_label: needs-human
  escalate_silently: false # true adds the label without a comment
  max_replies: 2 # on one issue or pull request
  max_runs_per_hour: 20 # on one issue or pull request; 0 is no limit
  notify_users: [] # logins or teams to mention on a high or critical finding, or a failed run
  dry_run: false # true stores the plan and posts nothing

models:
  # Empty picks the default that suits the stack's region. An id looks like us.anthropic.claude-opus-5-5.
  investigator: ""
  critic: "" # follows investigator
  reporter: ""
  issue: "" # follows reporter when only that is set

review:
  enabled: true
  # Also: performance, design, tests, accessibility, and any name from custom_lenses.
  lenses: [correctness, security]
  custom_lenses: # for example
    migrations: Look for schema changes that lock a large table or cannot be rolled back.
  lens_models: {} # a lens's name, and a model id for it

  ignore: [vendor/, "*.snap"] # for example; in the manner of .gitignore
  instructions: # for example
    "billing/**": Amounts are whole cents. Report any floating-point arithmetic on them.
  silence: # for example: a built-in check, and the paths in which it says nothing
    leaked-secret: [tests/fixtures/]

  min_confidence: 8 # from 1 to 10: how sure the Critic must be
  inline_min_severity: low # lower findings go to the summary only
  max_inline: 50
  summary_only: false
  quiet_when_clean: false
  block_on: null # low, medium, high or critical fails the check on such a finding, and on a failed review

  drafts: false
  once: false # true reviews a pull request once, and after that on command
  settle_seconds: 30 # the wait for further pushes
  oversize: review # review takes the riskiest part of a huge change; escalate calls no model

  only: # a pull request must match every list that has entries
    labels: []
    authors: []
    titles: []
    base_branches: [] # such as release/*
    paths: []
  skip: # a pull request that matches any of these is left alone
    labels: []
    authors: ["dependabot[bot]", "renovate[bot]", "pre-commit-ci[bot]", "depfu[bot]", snyk-bot]
    titles: []
    base_branches: []
    paths: []

caps: # in US dollars. You can lower the operator's, never raise them
  per_run: 3
  per_day: 15

issues:
  enabled: true
  followups: true
  close: [spam] # also: duplicate, out_of_scope
  labels: [bug, enhancement, question, documentation] # those that Shadow may apply
