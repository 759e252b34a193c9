//! Everything that Shadow reads.

use std::{cmp::Reverse, collections::BTreeMap};

use async_trait::async_trait;
use base64::{Engine, prelude::BASE64_STANDARD};
use bytes::Bytes;
use serde_json::{Value, json};
use shadow_domain::{
    ErrorKind::{Forbidden, NotFound, Operator, Rejected},
    Result, Tolerate,
    github::{
        CiCheck, Comment, Comparison, Issue, Label, ListedFile, Pull, Reader, Repository, ResolvedThread,
        ReviewComment, Tree,
    },
};

use crate::{
    session::{Session, encode},
    transport::Request,
    wire,
};

/// `databaseId` holds only 32 bits, which comments' ids have outgrown.
const THREADS: &str = "query($owner: String!, $name: String!, $number: Int!, $after: String) {
  repository(owner: $owner, name: $name) { pullRequest(number: $number) {
    reviewThreads(first: 100, after: $after) {
      pageInfo { hasNextPage endCursor }
      nodes { isResolved resolvedBy { login } comments(first: 1) { nodes { fullDatabaseId } } }
} } } }";

impl Session {
    /// Newest first.
    pub async fn check_runs(&self, commit: &str, query: &str) -> Result<Vec<wire::CheckRun>> {
        let pages = self.pages::<wire::CheckRuns>(&format!("/commits/{}/check-runs?{query}", encode(commit))).await?;
        let mut runs: Vec<_> = pages.into_iter().flat_map(|page| page.check_runs).collect();
        runs.sort_by_key(|run| Reverse(run.id));
        Ok(runs)
    }
}

fn resolved(thread: &Value) -> Option<ResolvedThread> {
    let root = thread["comments"]["nodes"][0]["fullDatabaseId"].as_str()?.parse().ok()?;
    let resolved_by = thread["resolvedBy"]["login"].as_str().unwrap_or(wire::GHOST).into();
    (thread["isResolved"] == true).then_some(ResolvedThread { root, resolved_by })
}

#[async_trait]
impl Reader for Session {
    async fn actor(&self) -> Result<String> {
        self.identity.actor(&self.repo, self.access).await
    }

    async fn repository(&self) -> Result<Repository> {
        let wire::Repository { default_branch, html_url, private } = self.get("").await?;
        Ok(Repository { default_branch, html_url, private })
    }

    /// A plain token that cannot push may not ask, and then knows of no maintainer.
    async fn can_write(&self, login: &str) -> Result<bool> {
        let answer = self.get::<wire::Permission>(&format!("/collaborators/{}/permission", encode(login))).await;
        let answer = answer.tolerate(&[NotFound, Forbidden])?;
        Ok(answer.is_some_and(|answer| matches!(answer.permission.as_str(), "admin" | "write")))
    }

    async fn issue(&self, number: u64) -> Result<Issue> {
        Ok(self.get::<wire::Issue>(&format!("/issues/{number}")).await?.into())
    }

    async fn pull(&self, number: u64) -> Result<Pull> {
        Ok(self.get::<wire::Pull>(&format!("/pulls/{number}")).await?.into())
    }

    async fn pull_files(&self, number: u64) -> Result<Vec<ListedFile>> {
        self.list::<wire::File, _>(&format!("/pulls/{number}/files")).await
    }

    async fn commit(&self, reference: &str) -> Result<String> {
        let request = Request::get(self.at(&format!("/commits/{}", encode(reference))));
        match self.send(request.accept("application/vnd.github.sha")).await {
            Ok(response) => Ok(String::from_utf8_lossy(&response.body).trim().into()),
            // GitHub answers 422 for a name that it does not know.
            Err(error) if error.kind == Rejected => Err(NotFound.because(error)),
            Err(error) => Err(error),
        }
    }

    async fn compare(&self, base: &str, head: &str) -> Result<Comparison> {
        Ok(self.get::<wire::Comparison>(&format!("/compare/{}...{}", encode(base), encode(head))).await?.into())
    }

    async fn tree(&self, commit: &str) -> Result<Tree> {
        Ok(self.get::<wire::Tree>(&format!("/git/trees/{}?recursive=1", encode(commit))).await?.into())
    }

    async fn blob(&self, sha: &str) -> Result<Bytes> {
        let request = Request::get(self.at(&format!("/git/blobs/{}", encode(sha))));
        Ok(self.send(request.accept("application/vnd.github.raw+json")).await?.body)
    }

    async fn archive(&self, commit: &str) -> Result<Bytes> {
        Ok(self.send(Request::get(self.at(&format!("/tarball/{}", encode(commit))))).await?.body)
    }

    async fn file(&self, path: &str, commit: &str) -> Result<Option<Bytes>> {
        // No file has such a path, and in a URL it would lead to another route.
        if path.split('/').any(|segment| matches!(segment, "" | "." | "..")) {
            return Ok(None);
        }
        let path = path.split('/').map(encode).collect::<Vec<_>>().join("/");
        let entry = self.get::<Value>(&format!("/contents/{path}?ref={}", encode(commit))).await;
        let Some(entry) = entry.tolerate(&[NotFound])?.filter(|entry| entry["type"] == "file") else { return Ok(None) };
        // Above 1 MB the content is left out.
        if entry["encoding"] != "base64" {
            return self.blob(entry["sha"].as_str().unwrap_or_default()).await.map(Some);
        }
        let content = BASE64_STANDARD.decode(entry["content"].as_str().unwrap_or_default().replace('\n', ""));
        Ok(Some(content.map_err(|error| Operator.because(format!("GitHub's {path} cannot be read: {error}")))?.into()))
    }

    async fn ci(&self, commit: &str) -> Result<Vec<CiCheck>> {
        let route = format!("/commits/{}/status", encode(commit));
        let (runs, statuses) =
            tokio::join!(self.check_runs(commit, "filter=latest"), self.pages::<wire::Statuses>(&route));
        let runs = runs.tolerate(&[Forbidden])?.into_iter().flatten().map(CiCheck::from);
        let statuses = statuses.tolerate(&[Forbidden])?.into_iter().flatten().flat_map(|page| page.statuses);
        let mut latest = BTreeMap::new();
        for check in runs.chain(statuses.map(CiCheck::from)) {
            latest.entry(check.name.clone()).or_insert(check);
        }
        Ok(latest.into_values().collect())
    }

    async fn comments(&self, number: u64) -> Result<Vec<Comment>> {
        self.list::<wire::Comment, _>(&format!("/issues/{number}/comments")).await
    }

    async fn review_comments(&self, number: u64) -> Result<Vec<ReviewComment>> {
        self.list::<wire::ReviewComment, _>(&format!("/pulls/{number}/comments")).await
    }

    async fn reviews(&self, number: u64) -> Result<Vec<Comment>> {
        let reviews = self.list::<wire::Comment, wire::Comment>(&format!("/pulls/{number}/reviews")).await?;
        let submitted = reviews.into_iter().filter(|review| review.state.as_deref() != Some("PENDING"));
        Ok(submitted.map(Comment::from).filter(|review| !review.body.is_empty()).collect())
    }

    async fn resolved_threads(&self, number: u64) -> Result<Vec<ResolvedThread>> {
        let mut variables = json!({"owner": self.repo.owner(), "name": self.repo.name(), "number": number});
        let mut threads = Vec::new();
        loop {
            let request = Request::ask(Request::GRAPHQL, json!({"query": THREADS, "variables": variables}));
            let answer: Value = self.send(request).await?.json()?;
            let page = &answer["data"]["repository"]["pullRequest"]["reviewThreads"];
            let nodes = page["nodes"].as_array().ok_or_else(|| Operator.because("GitHub's answer lists no threads"))?;
            threads.extend(nodes.iter().filter_map(resolved));
            if page["pageInfo"]["hasNextPage"] != true {
                return Ok(threads);
            }
            variables["after"] = page["pageInfo"]["endCursor"].clone();
        }
    }

    async fn thumbs_down(&self, review_comment: u64) -> Result<Vec<String>> {
        self.list::<wire::Reaction, _>(&format!("/pulls/comments/{review_comment}/reactions?content=-1")).await
    }

    async fn labels(&self) -> Result<Vec<Label>> {
        self.list::<wire::Label, _>("/labels").await
    }

    async fn search_issues(&self, terms: &str) -> Result<Vec<Issue>> {
        if terms.trim().is_empty() {
            return Ok(Vec::new());
        }
        // The brackets keep an OR inside this repository. Terms can still name another, hence the filter.
        let query = encode(&format!("repo:{} is:issue ( {terms} )", self.repo));
        let request = Request::get(format!("/search/issues?q={query}&advanced_search=true&per_page=30"));
        let found: wire::Found = self.send(request).await?.json()?;
        let home = format!("/repos/{}", self.repo.key());
        let own = found.items.into_iter().filter(|issue| issue.repository_url.to_ascii_lowercase().ends_with(&home));
        Ok(own.map(Issue::from).filter(|issue| !issue.is_pull).collect())
    }
}
