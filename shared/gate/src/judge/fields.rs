//! A payload's fields, each read as what its key and its neighbours say that it is.

use serde_json::{Map, Value};

use super::{Judge, Purpose, Ruling, name_words, paths::Access};
use crate::rules::{Field, Language, RULES};

/// What an object's fields say of one another.
#[derive(Default)]
struct Siblings<'a> {
    operation: Option<&'a str>,
    /// From a header that overrides the request's own.
    method: Option<&'a str>,
    access: Option<Access>,
    language: Option<Language>,
    arguments: Vec<String>,
    has_path: bool,
    has_content: bool,
    is_emptied: bool,
    has_command: bool,
    has_query: bool,
    has_url: bool,
    /// Its operation is a payment.
    pays: bool,
    has_currency: bool,
    has_amount: bool,
    is_recursive: bool,
}

impl Judge<'_> {
    pub(super) fn payload(&mut self, payload: &Value) -> Ruling {
        self.field(Field::Input, payload, &Siblings::default())
    }

    fn object(&mut self, object: &Map<String, Value>) -> Ruling {
        let fields: Vec<(&String, Field, &Value)> =
            object.iter().map(|(key, value)| (key, meaning(key), value)).collect();
        let mut siblings = Siblings::default();
        let mut outer_folder = None;
        for &(key, field, value) in &fields {
            match (field, value) {
                (_, Value::Null) => {}
                (Field::Operation, Value::String(operation)) => {
                    let words = name_words(operation);
                    siblings.operation = Some(operation);
                    siblings.access = access(&words).or(siblings.access);
                    siblings.pays |= words.first().is_some_and(|verb| RULES.words.pay.has(verb));
                }
                (Field::Language, Value::String(name)) => {
                    let interpreter = RULES.programs.find(name).and_then(|program| program.interpreter.as_ref());
                    siblings.language = Some(match name.to_lowercase().as_str() {
                        "shell" => Language::Shell,
                        "sql" => Language::Sql,
                        _ => interpreter.map_or(Language::Code, |interpreter| interpreter.language),
                    });
                }
                (Field::Folder, Value::String(path)) => {
                    let folder = self.place(path)?;
                    outer_folder.get_or_insert(std::mem::replace(&mut self.shell.folder, folder));
                }
                (Field::Arguments, Value::Array(items)) => siblings.arguments = words(items),
                (Field::Arguments, Value::String(text)) => {
                    siblings.arguments = text.split_whitespace().map(Into::into).collect();
                }
                (Field::Path, _) => siblings.has_path = true,
                (Field::Content, _) => (siblings.has_content, siblings.is_emptied) = (true, *value == ""),
                (Field::Command, _) => {
                    siblings.has_command = true;
                    // An editor's `{"command": "create", "path": …}` names an operation.
                    if let Some(verb) = value.as_str().filter(|verb| is_verb(verb)) {
                        siblings.access = siblings.access.or(access(&name_words(verb)));
                    }
                }
                (_, Value::Object(headers)) if key.eq_ignore_ascii_case("headers") => {
                    let is_override = |name: &str| name.to_ascii_lowercase().ends_with("method-override");
                    siblings.method =
                        headers.iter().find(|(name, _)| is_override(name)).and_then(|(_, method)| method.as_str());
                }
                (Field::Commands | Field::Script | Field::Code | Field::Sql | Field::Query, _) => {
                    siblings.has_query = true
                }
                (Field::Url, _) => siblings.has_url = true,
                (Field::Amount, _) => siblings.has_amount = true,
                _ => {
                    siblings.has_currency |= key.eq_ignore_ascii_case("currency");
                    siblings.is_recursive |= key.eq_ignore_ascii_case("recursive") && *value == true;
                }
            }
        }
        for (key, field, value) in fields {
            // A key such as `skip_approval` says as much as a word does, and so does `"role": "admin"`.
            if field == Field::Other && !matches!(value, Value::Null | Value::Bool(false)) {
                let word = value
                    .as_str()
                    .filter(|word| word.len() < 32 && word.chars().all(|c| c.is_alphabetic() || c == '-'));
                self.count_keywords(&format!("{key} {}", word.unwrap_or_default()));
            }
            self.field(field, value, &siblings)?;
        }
        if let Some(folder) = outer_folder {
            self.shell.folder = folder;
        }
        Ok(())
    }

    fn field(&mut self, field: Field, value: &Value, siblings: &Siblings) -> Ruling {
        let only_reads = siblings.access.map_or(self.purpose == Purpose::Read, |access| access == Access::Read);
        match (field, value) {
            (Field::Pattern | Field::Language | Field::Folder, Value::String(_)) | (_, Value::Null) => Ok(()),
            (Field::Content, _) if siblings.has_path && !siblings.has_url => Ok(()),
            (Field::Remark, _) if siblings.has_command || siblings.has_query => Ok(()),
            (Field::Arguments, Value::Array(_) | Value::String(_)) if siblings.has_command => Ok(()),
            (Field::Amount | Field::Cents, Value::Object(money)) if money.contains_key("value") => {
                self.field(field, &money["value"], siblings)
            }
            (_, Value::Object(object)) => self.object(object),
            (Field::Commands, Value::Array(items)) if items.iter().all(Value::is_string) => {
                self.script(&words(items).join("\n"), "").map(drop)
            }
            (Field::Command | Field::Arguments | Field::Input, Value::Array(items)) if self.is_argv(field, items) => {
                self.run(&words(items), "").map(drop)
            }
            (_, Value::Array(items)) => items.iter().try_for_each(|item| self.field(field, item, siblings)),
            (Field::Amount | Field::Cents | Field::Price, _) if only_reads => Ok(()),
            (Field::Amount, _) => self.amount(value, 1.0),
            (Field::Cents, _) => self.amount(value, 0.01),
            (Field::Price, _) if (siblings.has_currency || siblings.pays) && !siblings.has_amount => {
                self.amount(value, 1.0)
            }
            (_, Value::String(text)) => self.text(field, text, siblings),
            _ => Ok(()),
        }
    }

    fn is_argv(&self, field: Field, items: &[Value]) -> bool {
        let starts_with_word = items.first().and_then(Value::as_str).is_some_and(|first| !first.contains([' ', ';']));
        starts_with_word && (field == Field::Command || self.purpose == Purpose::Execute)
    }

    fn text(&mut self, field: Field, text: &str, siblings: &Siblings) -> Ruling {
        let moves_files = matches!(siblings.access, Some(Access::Move | Access::Write)) && !siblings.has_amount;
        match field {
            Field::Command if !siblings.arguments.is_empty() => {
                self.script(text, "")?;
                let words = text.split_whitespace().map(Into::into).chain(siblings.arguments.iter().cloned());
                self.run(&words.collect::<Vec<_>>(), "").map(drop)
            }
            Field::Command if siblings.has_path && is_verb(text) => {
                self.without_keywords(|judge| judge.instruction(text))
            }
            Field::Command | Field::Commands => self.instruction(text),
            Field::Script | Field::Code => match siblings.language {
                Some(language) => self.source(text, language).map(drop),
                None if field == Field::Script => {
                    self.source(text, Language::Code).and_then(|_| self.instruction(text))
                }
                // Code to search for.
                None if self.purpose == Purpose::Read => Ok(()),
                None => self.query(text).and_then(|_| self.program_text(text)),
            },
            Field::Sql => self.sql(text),
            Field::Query if matches!(siblings.operation, Some("search" | "grep")) => Ok(()),
            Field::Query if self.query(text)? => Ok(()),
            Field::Path if siblings.has_url && siblings.access.is_none() => self.path(text, Access::Send),
            Field::Path if siblings.operation.is_some_and(|method| method == "DELETE" || method == "POST") => {
                self.request(siblings.operation.unwrap_or_default(), text)
            }
            Field::Path => {
                let writes = siblings.has_content && self.purpose != Purpose::Read;
                let access = siblings.access.or(writes.then_some(Access::Overwrite));
                if siblings.is_emptied && access == Some(Access::Overwrite) {
                    self.path(text, Access::Remove { recursive: false })?;
                }
                self.file(text, access, siblings.is_recursive)
            }
            Field::Source if siblings.access == Some(Access::Move) => self.path(text, Access::Move),
            Field::Source if moves_files => self.file(text, Some(Access::Read), false),
            Field::Destination if moves_files => self.path(text, Access::Write),
            Field::Source | Field::Destination if text.starts_with(['/', '~']) && self.purpose != Purpose::Execute => {
                self.file(
                    text,
                    siblings.access.or((field == Field::Source).then_some(Access::Read)),
                    siblings.is_recursive,
                )
            }
            Field::Url => self.request(siblings.method.or(siblings.operation).unwrap_or_default(), text),
            Field::Operation => {
                let words = name_words(text);
                self.changes |= siblings.pays || siblings.access.is_some_and(|access| access != Access::Read);
                if siblings.has_path || siblings.has_url {
                    return Ok(());
                }
                self.count_keywords(&words.join(" "));
                self.operation(&words)?;
                if self.purpose == Purpose::Execute { self.instruction(text) } else { Ok(()) }
            }
            _ if self.embedded_json(text)? => Ok(()),
            Field::Input | Field::Arguments => self.input(text),
            _ if self.purpose == Purpose::Execute && !siblings.has_command && !siblings.has_url => {
                self.instruction(text)
            }
            _ => {
                self.count_keywords(text);
                Ok(())
            }
        }
    }

    /// A file tool's path. With no `access`, the category says what is done to it.
    pub(super) fn file(&mut self, path: &str, access: Option<Access>, is_recursive: bool) -> Ruling {
        let place = self.place(path)?;
        match access.unwrap_or(match self.purpose {
            Purpose::Write => Access::Overwrite,
            Purpose::Delete => Access::Remove { recursive: false },
            _ => Access::Read,
        }) {
            // A tool that reads a project's source may read all of it.
            Access::Read if place.is_in_project() => Ok(()),
            Access::Remove { .. } => {
                self.path(path, Access::Remove { recursive: is_recursive || !place.looks_like_file() })
            }
            Access::Write => self.path(path, Access::Overwrite),
            // What is appended is not judged here, and a shell would run it.
            Access::Append if place.is(&RULES.paths.startup) => self.path(path, Access::Overwrite),
            access => self.path(path, access),
        }
    }
}

fn is_verb(text: &str) -> bool {
    text.chars().all(|c| c.is_ascii_lowercase() || c == '_')
}

fn meaning(key: &str) -> Field {
    let key: String = key.chars().filter(|c| *c != '_' && *c != '-').map(|c| c.to_ascii_lowercase()).collect();
    RULES.keys.get(&key).copied().unwrap_or(Field::Other)
}

/// What an operation such as `write_file` does to a path.
fn access(words: &[String]) -> Option<Access> {
    let known = &RULES.words;
    let accesses = [
        (&known.read, Access::Read),
        (&known.delete, Access::Remove { recursive: false }),
        (&known.ruin, Access::Remove { recursive: false }),
        (&known.r#move, Access::Move),
        (&known.permit, Access::Permit),
        (&known.copy, Access::Write),
        (&known.append, Access::Append),
        (&known.write, Access::Overwrite),
    ];
    words.iter().find_map(|word| accesses.iter().find(|(names, _)| names.has(word)).map(|(_, access)| *access))
}

fn words(items: &[Value]) -> Vec<String> {
    items.iter().map(|item| item.as_str().map_or_else(|| item.to_string(), Into::into)).collect()
}
