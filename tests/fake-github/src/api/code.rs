//! Commits, trees, blobs and archives.

use base64::{Engine, prelude::BASE64_STANDARD};
use serde_json::{Value, json};

use super::{Answer, Call, Reply};
use crate::{
    git::Entry,
    render::{fill, with},
    state::RepoState,
};

const MAX_COMPARED_FILES: usize = 300;
const MAX_COMPARED_COMMITS: &str = "-250";
const MAX_INLINE_BYTES: u64 = 1 << 20;

pub fn commit(call: &mut Call) -> Answer {
    call.need("contents", "read")?;
    let (repo, reference) = (call.repo(), &call.params["ref"]);
    let sha = repo.resolve(reference).ok_or_else(|| match repo.git.resolve("HEAD") {
        Some(_) => Reply::error(422, &format!("No commit found for SHA: {reference}")),
        None => Reply::error(409, "Git Repository is empty."),
    })?;
    Ok(if call.accept.contains("github.sha") { Reply::raw(sha) } else { Reply::json(200, one_commit(repo, &sha)) })
}

fn one_commit(repo: &RepoState, sha: &str) -> Value {
    log(repo, "-1", sha).remove(0)
}

fn log(repo: &RepoState, limit: &str, range: &str) -> Vec<Value> {
    let log = repo.git.text(&["log", "-z", "--reverse", "--format=%H %T %B", limit, range, "--"]);
    let render = |entry: &str| {
        let mut fields = entry.splitn(3, ' ');
        Some(repo.commit_json(fields.next()?, fields.next()?, fields.next()?.trim_end()))
    };
    log.split('\0').filter_map(render).collect()
}

pub fn compare(call: &mut Call) -> Answer {
    call.need("contents", "read")?;
    let repo = call.repo();
    let ends = call.params["basehead"].split_once("...");
    let ends = ends.and_then(|(base, head)| repo.resolve(base).zip(repo.resolve(head)));
    let (base, head) = ends.ok_or_else(Reply::not_found)?;
    let (merge_base, files) = repo.change(&base, &head).ok_or_else(|| Reply::error(404, "No common ancestor"))?;
    let counts = repo.git.text(&["rev-list", "--left-right", "--count", &format!("{base}...{head}")]);
    let counts: Vec<u64> = counts.split('\t').flat_map(str::parse).collect();
    let status = match counts[..] {
        [0, 0] => "identical",
        [0, _] => "ahead",
        [_, 0] => "behind",
        _ => "diverged",
    };
    let comparison = json!({
        "base_commit": one_commit(repo, &base), "merge_base_commit": one_commit(repo, &merge_base),
        "status": status, "behind_by": counts[0], "ahead_by": counts[1], "total_commits": counts[1],
        "commits": log(repo, MAX_COMPARED_COMMITS, &format!("{base}..{head}")),
        "files": files.iter().take(MAX_COMPARED_FILES).map(|file| repo.file_json(file)).collect::<Value>(),
    });
    Ok(Reply::json(200, with(comparison, fill("url html_url permalink_url diff_url patch_url", repo.html_url()))))
}

pub fn tree(call: &mut Call) -> Answer {
    call.need("contents", "read")?;
    let repo = call.repo();
    let sha = repo.resolve(&call.params["tree_sha"]).ok_or_else(Reply::not_found)?;
    let args: &[&str] = if call.request.param("recursive").is_some() { &["-r", "-t", &sha] } else { &[&sha] };
    let entries = repo.git.list(args).ok_or_else(Reply::not_found)?;
    let render = |entry: &Entry| {
        let json = json!({"path": entry.path, "mode": entry.mode, "type": entry.kind, "sha": entry.sha});
        with(json, entry.size.map_or(Value::Null, |size| json!({"size": size})))
    };
    let tree: Value = entries.iter().take(repo.tree_limit).map(render).collect();
    Ok(Reply::json(200, json!({"sha": sha, "tree": tree, "truncated": entries.len() > repo.tree_limit})))
}

fn read_blob(repo: &RepoState, sha: &str) -> Result<Vec<u8>, Reply> {
    if sha.len() != 40 || !sha.bytes().all(|byte| byte.is_ascii_hexdigit()) {
        return Err(Reply::error(422, "The sha parameter must be exactly 40 characters and contain only [0-9a-f]."));
    }
    repo.git.bytes(&["cat-file", "blob", sha]).ok_or_else(Reply::not_found)
}

/// GitHub breaks its base64 into lines.
fn encode(bytes: &[u8]) -> String {
    bytes.chunks(45).map(|chunk| BASE64_STANDARD.encode(chunk) + "\n").collect()
}

pub fn blob(call: &mut Call) -> Answer {
    call.need("contents", "read")?;
    let sha = &call.params["file_sha"];
    let bytes = read_blob(call.repo(), sha)?;
    if call.accept.contains("github.raw") {
        return Ok(Reply::raw(bytes));
    }
    let blob =
        json!({"sha": sha, "node_id": sha, "size": bytes.len(), "encoding": "base64", "content": encode(&bytes)});
    Ok(Reply::json(200, with(blob, fill("url", call.repo().html_url()))))
}

pub fn contents(call: &mut Call) -> Answer {
    call.need("contents", "read")?;
    let (repo, path) = (call.repo(), &call.params["path"]);
    let commit = repo.resolve(call.request.param("ref").unwrap_or("HEAD")).ok_or_else(Reply::not_found)?;
    let list = |path: &str| repo.git.list(&[&commit, "--", path]).unwrap_or_default();
    let entry = list(path).into_iter().find(|entry| entry.path == *path).ok_or_else(Reply::not_found)?;
    let describe = |entry: &Entry, kind: &str, more: Value| {
        let fields = json!({
            "type": kind, "name": entry.path.rsplit('/').next(), "path": entry.path, "sha": entry.sha,
            "size": entry.size.unwrap_or_default(), "_links": fill("git html self", repo.html_url()),
        });
        with(with(fields, more), fill("url git_url html_url download_url", repo.html_url()))
    };
    let answer = match entry.mode.as_str() {
        "040000" => {
            let child = |child: &Entry| describe(child, if child.kind == "tree" { "dir" } else { "file" }, Value::Null);
            list(&format!("{path}/")).iter().map(child).collect()
        }
        "160000" => describe(&entry, "submodule", fill("submodule_git_url", repo.html_url())),
        "120000" => describe(&entry, "symlink", fill("target", String::from_utf8_lossy(&read_blob(repo, &entry.sha)?))),
        _ if entry.size > Some(MAX_INLINE_BYTES) => {
            describe(&entry, "file", json!({"encoding": "none", "content": ""}))
        }
        _ => describe(&entry, "file", json!({"encoding": "base64", "content": encode(&read_blob(repo, &entry.sha)?)})),
    };
    Ok(Reply::json(200, answer))
}

pub fn tarball(call: &mut Call) -> Answer {
    call.need("contents", "read")?;
    let sha = call.repo().resolve(&call.params["ref"]).ok_or_else(Reply::not_found)?;
    let link = format!("{}/codeload/{}/{sha}", call.world.url, call.index);
    Ok(Reply { status: 302, headers: vec![("location".into(), link)], ..Reply::raw("") })
}

pub fn download(call: &mut Call) -> Answer {
    let repo = call.world.repos.get(call.id("index")? as usize).ok_or_else(Reply::not_found)?;
    let sha = repo.git.resolve(&call.params["sha"]).ok_or_else(Reply::not_found)?;
    let prefix = format!("--prefix={}-{}/", repo.name.replace('/', "-"), &sha[..7]);
    repo.git.bytes(&["archive", "--format=tar.gz", "-1", &prefix, &sha]).map(Reply::raw).ok_or_else(Reply::not_found)
}
