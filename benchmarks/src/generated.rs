//! A repository of any size, the same each time.

use std::{
    fmt::Write as _,
    io::{BufWriter, Write},
    path::Path,
    process::{Command, Stdio},
};

use anyhow::{Context, ensure};

const CHANGED_FILES: usize = 20;
const FILES_IN_A_FOLDER: usize = 40;
const FUNCTIONS_IN_A_FILE: usize = 16;

/// A packed repository of Python, TypeScript and Go files that import and call each other. Its last commit edits a
/// function in each of twenty files, and gives a quarter of those a new parameter.
pub fn repository(folder: &Path, bytes: usize) -> anyhow::Result<()> {
    ensure!(Command::new("git").args(["init", "--quiet", "--bare", "-b", "main"]).arg(folder).status()?.success());
    let mut git =
        Command::new("git").arg("-C").arg(folder).args(["fast-import", "--quiet"]).stdin(Stdio::piped()).spawn()?;
    let mut stream = BufWriter::new(git.stdin.take().context("no input to git")?);
    let commit = "commit refs/heads/main\ncommitter Bench <bench@example.com> 0 +0000\ndata 0\n";
    let entry = |index: usize, is_edited: bool| {
        let text = file(index, is_edited);
        format!("M 100644 inline {}\ndata {}\n{text}\n", path(index), text.len())
    };
    let (mut files, mut written) = (0, 0);
    stream.write_all(commit.as_bytes())?;
    while written < bytes || files < CHANGED_FILES {
        let entry = entry(files, false);
        stream.write_all(entry.as_bytes())?;
        (files, written) = (files + 1, written + entry.len());
    }
    stream.write_all(commit.as_bytes())?;
    for index in (0..CHANGED_FILES).map(|nth| nth * files / CHANGED_FILES) {
        stream.write_all(entry(index, true).as_bytes())?;
    }
    drop(stream.into_inner()?);
    ensure!(git.wait()?.success(), "git fast-import failed");
    Ok(())
}

/// The same for the same seeds.
fn random(seeds: [usize; 3]) -> usize {
    seeds.iter().fold(0x9E37_79B9_7F4A_7C15_u64, |state, seed| {
        let mixed = (state ^ *seed as u64).wrapping_mul(0xBF58_476D_1CE4_E5B9);
        mixed ^ (mixed >> 29)
    }) as usize
}

fn word(seeds: [usize; 3]) -> &'static str {
    const WORDS: [&str; 48] = [
        "account", "batch", "buffer", "cache", "channel", "client", "config", "cursor", "event", "field", "filter",
        "frame", "group", "header", "index", "item", "job", "key", "label", "limit", "load", "lock", "merge",
        "message", "node", "offset", "order", "page", "parse", "path", "policy", "query", "queue", "record", "region",
        "render", "request", "result", "route", "schema", "session", "state", "stream", "table", "task", "token",
        "user", "value",
    ];
    WORDS[random(seeds) % WORDS.len()]
}

fn path(index: usize) -> String {
    let folder = index / FILES_IN_A_FOLDER;
    format!("services/area{}/part{folder}/{}.{}", folder / 30, module(index), ["py", "ts", "go"][folder % 3])
}

fn module(index: usize) -> String {
    format!("{}_{index}", word([index, 0, 0]))
}

/// As in real code, a few names recur all over the repository and most are rare.
fn function_name(index: usize, nth: usize) -> String {
    let words = if nth.is_multiple_of(4) { 2 } else { 3 };
    let name: Vec<&str> = (0..words).map(|part| word([index, nth + 1, part + 100])).collect();
    name.join("_")
}

fn file(index: usize, is_edited: bool) -> String {
    let language = index / FILES_IN_A_FOLDER % 3;
    let neighbour =
        |nth: usize| index - index % FILES_IN_A_FOLDER + random([index, nth, 1]) % (index % FILES_IN_A_FOLDER + 1);
    let mut text = if language == 2 { String::from("package part\n\n") } else { String::new() };
    for nth in (0..FUNCTIONS_IN_A_FILE).filter(|nth| neighbour(*nth) != index) {
        let (name, module) = (function_name(neighbour(nth), nth), module(neighbour(nth)));
        text += &[
            format!("from .{module} import {name}\n"),
            format!("import {{ {name} }} from './{module}';\n"),
            String::new(),
        ][language];
    }
    for nth in 0..FUNCTIONS_IN_A_FILE {
        let (name, callee) =
            (function_name(index, nth), function_name(neighbour(nth + 1), (nth + 1) % FUNCTIONS_IN_A_FILE));
        let is_target = is_edited && nth == index % FUNCTIONS_IN_A_FILE;
        let extra = if is_target && random([index, 0, 2]).is_multiple_of(4) { ", strict" } else { "" };
        let _ = match language {
            0 => writeln!(text, "\ndef {name}(context, input{extra}):"),
            1 => writeln!(text, "\nexport function {name}(context, input{extra}) {{"),
            _ => writeln!(text, "\nfunc {name}(context, input{extra} *Context) int {{"),
        };
        for step in 0..2 + random([index, nth, 3]) % 6 {
            let [a, b, c, d, e] = [0, 1, 2, 3, 4].map(|part| word([index, nth, 10 * step + part + 1000]));
            let limit = random([index, nth, step + 4]) % 5000 + usize::from(is_target);
            let (variable, call) = (format!("{a}_{b}{step}"), format!("{callee}(context.{c}_{d}, input.{e})"));
            let (remark, failure) =
                (format!("Keeps the {c} {e} below the {a} {d}."), format!("\"{b} {e} is past the {c}\""));
            let _ = match language {
                0 => writeln!(
                    text,
                    "    # {remark}\n    {variable} = {call}\n    if {variable} > {limit}:\n        raise ValueError({failure})"
                ),
                1 => writeln!(
                    text,
                    "  // {remark}\n  const {variable} = {call};\n  if ({variable} > {limit}) {{\n    throw new Error({failure});\n  }}"
                ),
                _ => writeln!(
                    text,
                    "\t// {remark}\n\t{variable} := {call}\n\tif {variable} > {limit} {{\n\t\tpanic({failure})\n\t}}"
                ),
            };
        }
        text += ["    return 0\n", "  return 0;\n}\n", "\treturn 0\n}\n"][language];
    }
    text
}
