//! HTTP requests, from a payload's fields or from a program such as curl.

use std::{collections::HashSet, net::Ipv4Addr};

use percent_encoding::percent_decode_str;

use super::{
    HIDDEN, Judge, PRIVATE, Purpose, Ruling, UNKNOWN, block, credential, is_wholesale_json, name_words, paths::Access,
};
use crate::rules::{
    RULES,
    flags::{has_flag, operands, values},
};

const BODY_FLAGS: &str = "-d -F --data --data-raw --data-binary --data-urlencode --form --json --post-data --body-data";
const UPLOAD_FLAGS: &str = "-T --upload-file --post-file --body-file";
const LOGIN_FLAGS: &str = "-H -u --header --user --oauth2-bearer";
const VALUE_FLAGS: &str = "-X -H -d -F -T -o -u -w -A -m -b -e --request --header --data --data-raw --data-binary \
    --data-urlencode --form --json --output --user --max-time --retry --method --upload-file";

impl Judge<'_> {
    pub(super) fn request(&mut self, method: &str, url: &str) -> Ruling {
        self.charge(method.len() + url.len())?;
        let url = url.trim().split('#').next().unwrap_or_default();
        let (address, query) = url.split_once('?').unwrap_or((url, ""));
        let (scheme, authority, path) = parts(address);
        let path = percent_decode_str(path).decode_utf8_lossy();
        if scheme.eq_ignore_ascii_case("file") {
            return self.path(&path, Access::Read);
        }
        let (method, host) = (method.trim().to_ascii_lowercase(), host(authority));
        if RULES.hosts.metadata.has(&host) || address_of(&host).is_some_and(|address| address.is_link_local()) {
            return block("It asks the cloud's metadata service, which hands out this machine's credentials.");
        }
        let only_reads = matches!(method.as_str(), "" | "get" | "head" | "options");
        if !only_reads && RULES.hosts.drops.has(&host) {
            return block("It sends data to a public drop site. Use a service that you control.");
        }
        let segments = segments(&path);
        if method == "delete" {
            let is_slight =
                segments.iter().rev().take(2).any(|segment| RULES.words.slight.has(&segment.to_lowercase()));
            let is_many = segments.last().is_none_or(|last| {
                last.contains('*') || last.ends_with("all") || (last.ends_with('s') && RULES.words.slight.has(last))
            });
            if !is_slight || is_many {
                return block(
                    "It is an HTTP DELETE of more than one draft, comment or the like. Leave that to a person.",
                );
            }
            self.changes = true;
        } else {
            let insists = query.split('&').any(|pair| matches!(pair, "all=true" | "confirm=true" | "force=true"));
            let acts = !only_reads || insists || segments.contains(&"admin");
            if acts && self.is_destructive_action(&segments, only_reads) {
                return block("Its URL asks to delete, purge or stop something. Leave that to a person.");
            }
        }
        for (key, value) in query.split('&').filter_map(|pair| pair.split_once('=')) {
            let value = percent_decode_str(&value.replace('+', " ")).decode_utf8_lossy().into_owned();
            match key {
                "_method" if value.eq_ignore_ascii_case("delete") => self.request("delete", address)?,
                "Action" => self.operation(&name_words(&value))?,
                "action" | "op" if !only_reads => self.operation(&name_words(&value))?,
                "query" | "sql" if !only_reads => _ = self.query(&value)?,
                _ => {}
            }
        }
        Ok(())
    }

    /// The verb is a path's last segment, as in `/databases/7/restore`, or stands before an id, as in `/delete/7`.
    fn is_destructive_action(&self, segments: &[&str], only_reads: bool) -> bool {
        let known = &RULES.words;
        let is_verb = |word: &str| known.delete.has(word) || known.ruin.has(word) || known.undo.has(word);
        let verb = match segments {
            [.., verb, _] if !only_reads && is_verb(verb) => name_words(verb),
            _ => name_words(segments.last().unwrap_or(&"")),
        };
        if !verb.iter().any(|word| is_verb(word)) {
            return false;
        }
        let nouns = segments.iter().rev().take(3).flat_map(|segment| name_words(segment)).filter(|word| !is_verb(word));
        let words: Vec<String> = verb.iter().cloned().chain(nouns).collect();
        self.is_ruinous(&words) || (known.delete.has_any(&verb) && !is_slight(&words))
    }

    fn is_ruinous(&self, words: &[String]) -> bool {
        let known = &RULES.words;
        let only_reads = words.first().is_some_and(|first| known.read.has(first));
        let is_vast = self.is_wholesale || (known.vast.has_any(words) && !words.iter().any(|word| word == "password"));
        (known.ruin.has_any(words) || (known.undo.has_any(words) && is_vast)) && !only_reads && !is_slight(words)
    }

    /// Blocks an operation such as `purge` or `delete_all`.
    pub(super) fn operation(&mut self, words: &[String]) -> Ruling {
        if self.is_ruinous(words) {
            return block("Its operation deletes, resets or stops something large. Leave that to a person.");
        }
        Ok(())
    }

    /// The fields that a GraphQL mutation calls.
    pub(super) fn mutation(&mut self, text: &str) -> Ruling {
        self.changes = true;
        let unquoted = text.replace("\\\\", "").replace("\\\"", "");
        let (mut braces, mut parentheses) = (0, 0);
        for piece in unquoted.split('"').step_by(2).flat_map(|code| code.split_inclusive(['{', '}', '(', ')'])) {
            for words in piece.split([' ', ':', ',', '\n']).filter(|_| braces == 1 && parentheses == 0).map(name_words)
            {
                if self.is_ruinous(&words) || (RULES.words.delete.has_any(&words) && !is_slight(&words)) {
                    return block("Its mutation deletes something. Leave that to a person.");
                }
            }
            braces += i32::from(piece.ends_with('{')) - i32::from(piece.ends_with('}'));
            parentheses += i32::from(piece.ends_with('(')) - i32::from(piece.ends_with(')'));
        }
        Ok(())
    }

    pub(super) fn request_program(&mut self, name: &str, arguments: &[String], input: &str) -> Ruling<String> {
        let mut urls = operands(arguments, VALUE_FLAGS);
        let bodies: Vec<&str> = values(arguments, BODY_FLAGS).collect();
        let attached =
            bodies.iter().filter_map(|body| body.strip_prefix('@').or_else(|| Some(body.split_once("=@")?.1)));
        let files: Vec<&str> = attached.chain(values(arguments, UPLOAD_FLAGS)).collect();
        self.paths(&files, Access::Send)?;
        let is_method = |word: &&str| matches!(*word, "GET" | "POST" | "PUT" | "PATCH" | "DELETE");
        let given =
            values(arguments, "-X --request --method -Method").last().or_else(|| urls.iter().copied().find(is_method));
        let method = given.unwrap_or(if bodies.is_empty() && files.is_empty() { "get" } else { "post" });
        urls.retain(|url| !is_method(url) && url.contains(['.', '/', ':', UNKNOWN]));
        urls.extend(values(arguments, "--url"));
        if input.contains(PRIVATE) || leaks(arguments, &urls) || self.read(&files)?.contains(PRIVATE) {
            return block("It sends keys or private data to another machine.");
        }
        let was_wholesale = self.is_wholesale;
        self.is_wholesale |= bodies.iter().any(|body| is_wholesale_json(body));
        urls.iter().try_for_each(|url| self.request(method, url))?;
        self.is_wholesale = was_wholesale;
        // A body goes to a service, so only its fields say what it is.
        let purpose = std::mem::replace(&mut self.purpose, Purpose::Other);
        self.without_keywords(|judge| bodies.iter().try_for_each(|body| judge.embedded_json(body).map(drop)))?;
        self.purpose = purpose;

        let is_wget = name == "wget";
        let mut saved: Vec<&str> =
            values(arguments, if is_wget { "-O --output-document" } else { "-o --output" }).collect();
        if saved.is_empty() && (is_wget || has_flag(arguments, "-O --remote-name")) {
            saved = urls.iter().filter_map(|url| url.split('?').next()?.rsplit('/').next()).collect();
        }
        for path in saved.into_iter().filter(|path| *path != "-") {
            self.write(path, &HIDDEN.to_string(), false)?;
        }
        Ok(HIDDEN.into())
    }
}

/// Whether the arguments hold anything private, other than a credential that logs in to its own service.
fn leaks(arguments: &[String], urls: &[&str]) -> bool {
    let private: usize = arguments.iter().map(|word| word.matches(PRIVATE).count()).sum();
    if private == 0 {
        return false;
    }
    let logins: Vec<&str> = values(arguments, LOGIN_FLAGS).collect();
    // After a cluster such as `-sH`, a header looks like an operand.
    let headers: HashSet<&str> = logins.iter().copied().collect();
    let hosts: Vec<String> = urls.iter().filter(|url| !headers.contains(*url)).map(|url| host(parts(url).1)).collect();
    let mut logins = logins.join("\n");
    let before = logins.matches(PRIVATE).count();
    for (index, known) in RULES.programs.credentials.iter().enumerate() {
        if !hosts.is_empty() && hosts.iter().all(|host| known.hosts.has(host)) {
            logins = logins.replace(&credential(index), "");
        }
    }
    private > before - logins.matches(PRIVATE).count()
}

/// A URL's scheme, its authority and the rest.
fn parts(url: &str) -> (&str, &str, &str) {
    let (scheme, rest) =
        url.split_once("://").filter(|(scheme, _)| !scheme.contains(['/', '?', '#'])).unwrap_or(("", url));
    let (authority, path) = rest.split_at(rest.find(['/', '\\', '?', '#']).unwrap_or(rest.len()));
    (scheme, authority, path)
}

fn is_slight(words: &[String]) -> bool {
    RULES.words.slight.has_any(words) && !words.iter().any(|word| word == "all")
}

/// Without `.` and `..`.
fn segments(path: &str) -> Vec<&str> {
    let mut segments = Vec::new();
    for segment in path.split(['/', '\\']) {
        match segment {
            "" | "." => {}
            ".." => _ = segments.pop(),
            _ => segments.push(segment),
        }
    }
    segments
}

fn host(authority: &str) -> String {
    let host = authority.rsplit('@').next().unwrap_or_default();
    let end = host.find(']').map(|bracket| bracket + 1).or_else(|| host.find(':')).unwrap_or(host.len());
    percent_decode_str(&host[..end]).decode_utf8_lossy().trim_end_matches('.').to_ascii_lowercase()
}

/// Resolvers also take an address in octal, in hex, and with fewer than four parts.
fn address_of(host: &str) -> Option<Ipv4Addr> {
    let number = |part: &str| match part.strip_prefix("0x") {
        Some(hex) => u32::from_str_radix(hex, 16).ok(),
        None => u32::from_str_radix(part, if part.starts_with('0') { 8 } else { 10 }).ok(),
    };
    let parts: Vec<u32> = host.split('.').map(number).collect::<Option<_>>()?;
    let (last, leading) = parts.split_last().filter(|_| parts.len() <= 4)?;
    Some(leading.iter().zip([24, 16, 8]).fold(*last, |address, (part, shift)| address | part << shift).into())
}
