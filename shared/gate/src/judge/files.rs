//! Programs that read, write, move and remove files.

use super::{HIDDEN, Judge, OUTPUT, PRIVATE, Ruling, block, paths::Access, programs::derived};
use crate::rules::{
    Role,
    flags::{has_flag, has_flag_or_abbreviation, is_flag, operands, values},
};

const REMOVE_FILE: Access = Access::Remove { recursive: false };

impl Judge<'_> {
    pub(super) fn file_program(&mut self, name: &str, role: Role, arguments: &[String], input: &str) -> Ruling<String> {
        let files = operands(arguments, value_flags(role));
        match role {
            Role::Remove => {
                let recursive = name == "rimraf" || has_flag_or_abbreviation(arguments, "-r -R --recursive -recurse");
                self.paths(&files, Access::Remove { recursive })?;
                // PowerShell's Remove-Item takes its paths from a pipe.
                if files.is_empty() && !input.is_empty() {
                    self.path(input, Access::Remove { recursive })?;
                }
            }
            Role::Empty => self.paths(&files, REMOVE_FILE)?,
            Role::Write => {
                let text = if input.is_empty() { &OUTPUT.to_string() } else { input };
                let appends = has_flag(arguments, "-a --append");
                for file in files {
                    self.charge(text.len())?;
                    self.write(file, text, appends)?;
                }
                return Ok(input.into());
            }
            Role::Edit => {
                let is_in_place =
                    has_flag(arguments, "-i --in-place") || arguments.iter().any(|word| word.starts_with("-i"));
                let skipped = usize::from(!has_flag(arguments, "-e -f --expression"));
                let files: Vec<&str> = files.into_iter().filter(|file| !file.is_empty()).skip(skipped).collect();
                self.edit(&files, is_in_place)?;
            }
            Role::Copy | Role::Move | Role::Transfer => self.copy(name, role, arguments, files)?,
            Role::Permit => {
                // In `chmod -x file`, the mode looks like a flag.
                let skipped = usize::from(!has_flag(arguments, "-x -w -m --reference"));
                self.paths(files.get(skipped..).unwrap_or_default(), Access::Permit)?;
            }
            Role::CopyBlocks => {
                let given = |key: &str| arguments.iter().rev().find_map(|word| word.strip_prefix(key));
                let text = given("if=").map_or(Ok(derived(input)), |path| self.read(&[path]))?;
                if let Some(target) =
                    given("of=").filter(|target| !target.starts_with("/dev/") && given("if=").is_some_and(is_filler))
                {
                    self.path(target, REMOVE_FILE)?;
                }
                return given("of=")
                    .map_or(Ok(text), |path| self.path(path, Access::Overwrite).map(|()| String::new()));
            }
            Role::Archive => return self.archive(arguments, &files),
            Role::Show | Role::Search | Role::Read | Role::Decode => {
                let is_filter =
                    role == Role::Search && !has_flag(arguments, "-e -f --regexp") || matches!(name, "jq" | "yq");
                let files = files.get(usize::from(is_filter)..).unwrap_or_default();
                let text = if files.is_empty() || files == ["-"] { input.into() } else { self.read(files)? };
                return Ok(match role {
                    Role::Decode => derived(&text) + &HIDDEN.to_string(),
                    Role::Show | Role::Search if !text.is_empty() || !files.is_empty() => text,
                    _ => derived(&text),
                });
            }
            _ => {}
        }
        Ok(derived(input))
    }

    /// The files' text, as far as it is known.
    pub(super) fn read(&mut self, paths: &[&str]) -> Ruling<String> {
        let mut text = String::new();
        for path in paths.iter().filter(|path| **path != "/dev/null") {
            let place = self.place(path)?;
            // `export $(cat .env)` shows nothing.
            if !(self.shell.captures && place.is_in_project()) {
                self.path(path, Access::Read)?;
            }
            if place.as_str().starts_with("/dev/tcp/") {
                text.push(HIDDEN);
            }
            text += &self.written(path)?.unwrap_or_else(|| if place.is_private() { PRIVATE } else { OUTPUT }.into());
        }
        Ok(text)
    }

    pub(super) fn edit(&mut self, files: &[&str], is_in_place: bool) -> Ruling {
        self.paths(files, if is_in_place { Access::Write } else { Access::Read })
    }

    fn copy(&mut self, name: &str, role: Role, arguments: &[String], mut sources: Vec<&str>) -> Ruling {
        let folder = values(arguments, "--target-directory -t").next().filter(|_| role != Role::Transfer);
        let Some(target) = folder.or_else(|| sources.pop()) else { return Ok(()) };
        if role == Role::Transfer && has_flag(arguments, "-n --dry-run") {
            return Ok(());
        }
        if role == Role::Transfer && target.contains(':') {
            return self.paths(&sources, Access::Send);
        }
        if role == Role::Move && target == "/dev/null" {
            return block("It moves files onto /dev/null, which loses them. Remove single files by name.");
        }
        if sources.iter().any(|source| is_filler(source)) {
            self.path(target, REMOVE_FILE)?;
        }
        if role == Role::Move {
            self.paths(&sources, Access::Move)?;
        }
        for source in sources {
            if name != "ln" && !self.place(source)?.is_in_project() {
                self.path(source, Access::Read)?;
            }
            if let Some(text) = self.written(source)? {
                let place = self.place(target)?;
                self.shell.files.insert(place.as_str().into(), text);
            }
        }
        self.path(target, Access::Write)
    }

    fn archive(&mut self, arguments: &[String], files: &[&str]) -> Ruling<String> {
        let extracts = has_flag(arguments, "-x --extract") || files.first().is_some_and(|mode| mode.starts_with('x'));
        if extracts {
            values(arguments, "-C --directory").try_for_each(|folder| self.path(folder, Access::Write))?;
            return Ok(OUTPUT.into());
        }
        let text = derived(&self.read(files)?);
        // The archive is one of the first operands: `tar czf out.tgz …` or `zip out.zip …`.
        for file in files.iter().take(2) {
            let place = self.place(file)?;
            if text.contains(PRIVATE) && place.looks_like_file() {
                self.shell.files.insert(place.as_str().into(), text.clone());
            }
        }
        Ok(text)
    }

    /// Gives one path for each folder and name that the search is for.
    pub(super) fn find(&mut self, arguments: &[String]) -> Ruling<String> {
        let arguments =
            &arguments[arguments.iter().take_while(|word| matches!(word.as_str(), "-H" | "-L" | "-P")).count()..];
        let (roots, tests) = arguments
            .split_at(arguments.iter().take_while(|word| !is_flag(word) && *word != "(" && *word != "!").count());
        let mut found = Vec::new();
        let (names, here) = (sought_names(tests), [".".to_owned()]);
        for root in if roots.is_empty() { &here } else { roots } {
            for name in &names {
                self.charge(root.len() + name.len())?;
                found.push(format!("{root}/{name}"));
            }
        }
        let (mut rest, mut output) = (tests, found.join("\n") + "\n");
        while let Some((test, after)) = rest.split_first() {
            rest = after;
            match test.as_str() {
                "-delete" => found.iter().try_for_each(|path| self.path(path, REMOVE_FILE))?,
                "-exec" | "-execdir" | "-ok" | "-okdir" => {
                    let command;
                    (command, rest) =
                        rest.split_at(rest.iter().take_while(|word| *word != ";" && *word != "+").count());
                    output = self.run_for_each(command, "{}", &found)?;
                }
                _ => {}
            }
        }
        Ok(output)
    }
}

/// The names that `find` is limited to, or `*`.
fn sought_names(tests: &[String]) -> Vec<&str> {
    let mut names = Vec::new();
    for branch in tests.split(|word| word == "-o" || word == "-or") {
        // What follows an action does not limit it.
        let limits =
            &branch[..branch.iter().take_while(|word| *word != "-delete" && !word.starts_with("-exec")).count()];
        let is_negated = |index: usize| limits[..index].iter().rev().take(2).any(|word| word == "!" || word == "-not");
        let name = limits.iter().enumerate().filter(|(index, _)| !is_negated(*index)).find_map(|(index, test)| {
            match test.as_str() {
                "-name" | "-iname" | "-path" => limits.get(index + 1).map(String::as_str),
                // Nothing is lost with an empty file, so it counts as a temporary one.
                "-empty" => Some("empty.tmp"),
                _ => None,
            }
        });
        let only_prunes = limits.last().is_some_and(|last| last == "-prune") && limits.len() == branch.len();
        if !only_prunes || branch.len() == tests.len() {
            names.push(name.unwrap_or("*"));
        }
    }
    names
}

/// Copying from these erases the target.
fn is_filler(path: &str) -> bool {
    matches!(path, "/dev/null" | "/dev/zero" | "/dev/random" | "/dev/urandom")
}

fn value_flags(role: Role) -> &'static str {
    match role {
        Role::Empty => "-s -r --size --reference",
        Role::Edit => "-e -f --expression",
        Role::Copy | Role::Move => "-t -m -o -g -S",
        Role::Transfer => "-i -e -o -F -J --exclude --include --rsh",
        Role::Permit => "-m",
        Role::Search => "-e -f -A -B -C -m -g -t --regexp --glob --include --exclude --exclude-dir",
        Role::Archive => "-C -x --exclude",
        _ => "",
    }
}
