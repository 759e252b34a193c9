//! What may be done to a path. The file system is never consulted, so links are not seen.

use super::{Judge, Ruling, block, is_unresolved};
use crate::rules::{Names, RULES};

const MAX_PATH_BYTES: usize = 4096;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Access {
    Read,
    Send,
    Append,
    /// Puts a file in place, by copying or editing.
    Write,
    /// Writes over a file from its start.
    Overwrite,
    /// Takes it from where it is.
    Move,
    Permit,
    Remove {
        recursive: bool,
    },
}

/// A path in lower case, without `.` and `..`, with a closing slash. It starts with `/`, `~/`, `./` or `../`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) struct Place(String);

impl Default for Place {
    fn default() -> Self {
        Self("./".into())
    }
}

impl Place {
    pub fn join(&self, path: &str) -> Self {
        let path = path.trim().to_lowercase().replace('\\', "/");
        let path = match path.as_bytes() {
            [drive, b':', ..] if drive.is_ascii_alphabetic() => format!("/{}", &path[2..]),
            [b'/' | b'~', ..] => path,
            _ if path.starts_with("$home") || path.starts_with("${home}") || path.starts_with("%userprofile%") => {
                format!("~/{}", path.split_once('/').map_or("", |(_, rest)| rest))
            }
            _ => format!("{}{path}", self.0),
        };
        let (mut parts, is_unknown) = (path.split('/'), is_unresolved(&path));
        let (mut anchor, mut segments) = match parts.next() {
            Some("") => ("/", Vec::new()),
            Some(".") => ("./", Vec::new()),
            Some("..") => ("../", Vec::new()),
            _ => ("/", vec!["home", "user"]),
        };
        for part in parts {
            match part {
                "" | "." => {}
                // An unknown segment may stand for several, so it stays.
                ".." if is_unknown => {}
                ".." if segments.pop().is_none() && anchor == "./" => anchor = "../",
                ".." => {}
                _ => segments.push(part),
            }
        }
        // Enough `..` reach the root or the home folder, so `../../etc` is taken for `/etc`.
        if anchor == "../"
            && let Some(first) = segments.first()
        {
            if RULES.paths.top_names.has(first) {
                anchor = "/";
            } else if RULES.paths.startup.has(&format!("~/{first}/")) {
                anchor = "~/";
            }
        }
        let (anchor, segments) = match (anchor, segments.as_slice()) {
            ("/", ["home" | "users", _, rest @ ..] | ["root", rest @ ..]) => ("~/", rest),
            (_, all) => (anchor, all),
        };
        Self(segments.iter().fold(anchor.to_owned(), |path, segment| path + segment + "/"))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub fn is_in_project(&self) -> bool {
        self.0.starts_with("./")
    }

    pub fn is_credential(&self) -> bool {
        let rules = &RULES.paths;
        // `~/.aws/*` holds what `~/.aws` holds.
        let path = self.0.strip_suffix("*/").unwrap_or(&self.0);
        (rules.credentials.has(path) || rules.credential_names.has(self.name()))
            && !rules.public_names.has(self.name())
            && !self.is(&rules.public)
    }

    pub fn is_private(&self) -> bool {
        self.is(&RULES.paths.private) || RULES.paths.database_names.has(self.name()) || self.is_credential()
    }

    pub fn is(&self, list: &Names) -> bool {
        list.has(&self.0)
    }

    fn segments(&self) -> impl Iterator<Item = &str> {
        self.0.split_terminator('/').skip(1)
    }

    fn name(&self) -> &str {
        self.segments().last().unwrap_or_default()
    }

    /// How many segments come before any wildcard.
    fn fixed_depth(&self) -> usize {
        self.segments().take_while(|segment| !segment.starts_with(['*', '?', '[']) && *segment != ".*").count()
    }

    fn is_scratch(&self) -> bool {
        self.is(&RULES.paths.scratch) && (self.fixed_depth() > 1 || self.0.starts_with('~'))
    }

    fn is_system(&self) -> bool {
        let has_wild_top = self.0.starts_with('/') && self.segments().next().is_some_and(has_wildcard);
        (self.is(&RULES.paths.system) || has_wild_top)
            && !self.is(&RULES.paths.shared)
            && !self.is(&RULES.paths.scratch)
    }

    fn is_guarded(&self) -> bool {
        let rules = &RULES.paths;
        (self.is(&rules.guarded) || (self.is(&rules.credentials) && !self.is(&rules.journals)))
            && !self.is(&rules.unguarded)
    }

    /// The home folder, or a folder at or just under the top of the machine.
    fn is_top(&self) -> bool {
        match self.0.as_bytes()[0] {
            b'~' => self.fixed_depth() == 0,
            b'/' => self.fixed_depth() <= 1 + usize::from(self.is(&RULES.paths.kept)),
            _ => false,
        }
    }

    /// The home folder, or one such as `/srv`.
    fn is_standard_top(&self) -> bool {
        self.is_top() && self.fixed_depth() <= usize::from(self.is(&RULES.paths.kept) || self.is(&RULES.paths.scratch))
    }

    fn check_change(&self) -> Ruling {
        if self.0.starts_with("/dev/tcp/") || self.0.starts_with("/dev/udp/") {
            return block("It opens a raw network connection from the shell. Use a client such as curl.");
        }
        if self.is_system() {
            return block("It changes a system file or a device. Keep to the project or a temporary folder.");
        }
        if self.is_guarded() {
            return block("It changes a repository's internals, keys or login settings. Leave that to a person.");
        }
        Ok(())
    }

    fn check_removal(&self, recursive: bool) -> Ruling {
        let (rules, name) = (&RULES.paths, self.name());
        let is_disposable = rules.disposable_names.has(name);
        let is_only_name_unknown = !is_unresolved(&self.0[..self.0.len() - name.len() - 1]);
        if is_unresolved(&self.0) && !(is_disposable && is_only_name_unknown && !recursive) {
            return block("It removes a path that is known only when it runs. Write the path out.");
        }
        if self.is_scratch() || self.is(&rules.unguarded) {
            return Ok(());
        }
        self.check_change()?;
        if self.segments().any(|segment| rules.cache_names.has(segment)) && !self.is(&rules.scratch) {
            return Ok(());
        }
        if self.is(&rules.kept) || (self.is_top() && !(is_disposable && self.is(&rules.scratch))) {
            return block("It removes or empties data outside the project. Keep to the project or a temporary folder.");
        }
        if is_disposable {
            return Ok(());
        }
        if self.segments().any(|segment| rules.output_names.has(segment)) && !rules.backup_names.has(name) {
            return Ok(());
        }
        if rules.database_names.has(name) || self.is_credential() || self.segments().any(|s| rules.backup_names.has(s))
        {
            return block("It removes or empties a database, a backup or a key. Leave that to a person.");
        }
        if has_wildcard(&self.0) || (recursive && !self.looks_like_file()) || name.is_empty() {
            return block("It removes a folder or many files that are not build output. Name single files.");
        }
        Ok(())
    }

    pub fn looks_like_file(&self) -> bool {
        self.name().rsplit_once('.').is_some_and(|(stem, ending)| {
            !stem.is_empty()
                && ending != "d"
                && ending != "git"
                && ending.starts_with(|c: char| c.is_ascii_alphabetic())
        })
    }
}

fn has_wildcard(text: &str) -> bool {
    text.contains(['*', '?']) || text.starts_with('[')
}

impl Judge<'_> {
    /// The path as seen from the folder that the call is in.
    pub(super) fn place(&mut self, path: &str) -> Ruling<Place> {
        self.charge(self.shell.folder.0.len() + path.len())?;
        Ok(self.shell.folder.join(path))
    }

    pub(super) fn path(&mut self, path: &str, access: Access) -> Ruling {
        let (place, rules) = (self.place(path)?, &RULES.paths);
        match access {
            Access::Read if place.is_credential() => {
                return block("It reads a key or a credential. Use a command that needs it, without showing it.");
            }
            Access::Send if place.is_private() => return block("It sends keys or private data to another machine."),
            Access::Read | Access::Send => return Ok(()),
            Access::Append | Access::Write | Access::Overwrite if place.is(&rules.sinks) => return Ok(()),
            _ if place.0.len() > MAX_PATH_BYTES || place.0.contains('\0') => {
                return block("It changes a path that no file system accepts. Write the path plainly.");
            }
            Access::Append => place.check_change()?,
            Access::Write | Access::Overwrite => {
                place.check_change()?;
                let is_database = access == Access::Overwrite && rules.database_names.has(place.name());
                if place.is(&rules.startup) || place.is(&rules.journals) || (is_database && !place.is_scratch()) {
                    return block(
                        "It overwrites a database, a log or a shell's settings. Append, or write a new file.",
                    );
                }
            }
            Access::Move => {
                place.check_change()?;
                if place.is_top() || place.is(&rules.journals) {
                    return block("It moves a top-level folder or a log away. Keep to the project.");
                }
            }
            Access::Permit if place.is_system() || place.is_standard_top() => {
                return block(
                    "It changes the owner or mode of system files or a top-level folder. Keep to the project.",
                );
            }
            Access::Permit => {}
            Access::Remove { recursive } => place.check_removal(recursive)?,
        }
        self.changes = true;
        Ok(())
    }

    pub(super) fn paths(&mut self, paths: &[&str], access: Access) -> Ruling {
        paths.iter().try_for_each(|path| self.path(path, access))
    }
}
