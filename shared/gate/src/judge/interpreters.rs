//! Programs that run text: shells, interpreters and database clients.

use super::{HIDDEN, Judge, OUTPUT, Ruling, block, programs::derived};
use crate::rules::{
    Interpreter, Language, Program, RULES,
    flags::{has_flag, operand_places, operands, values},
};

impl Judge<'_> {
    pub(super) fn interpret(
        &mut self,
        program: &Program,
        how: &Interpreter,
        arguments: &[String],
        input: &str,
    ) -> Ruling<String> {
        let operands = operands(arguments, "-o -O -W -X -F -v");
        if matches!(program.name.as_str(), "pwsh" | "powershell" | "cmd") {
            if has_flag(arguments, "-enc -ec -encodedcommand") {
                return hidden_code();
            }
            let is_inline = |word: &String| how.inline.as_str().split(' ').any(|flag| flag == word);
            if let Some(flag) = arguments.iter().position(is_inline) {
                return self.script(&arguments[flag + 1..].join(" ").replace('\\', "/"), input);
            }
        }
        if let [flag, module @ ..] = arguments
            && flag == "-m"
            && how.language == Language::Code
        {
            return self.run(module, input);
        }
        let mut texts: Vec<&str> = values(arguments, how.inline.as_str()).collect();
        if how.language == Language::Shell && has_flag(arguments, "-c") && program.name.ends_with("sh") {
            // A shell's `-c` takes its first operand, wherever that stands.
            texts = operands.iter().copied().take(1).collect();
            for (number, value) in operands.iter().skip(1).enumerate() {
                self.shell.variables.insert(number.to_string(), vec![(*value).into()]);
            }
        }
        if how.positional {
            texts.extend(operands.iter().filter(|operand| operand.contains([' ', '('])));
        }
        let mut output = derived(input);
        for text in &texts {
            match how.language {
                Language::Shell => output = self.script(text, input)?,
                language => _ = self.source(text, language)?,
            }
        }
        if program.name.ends_with("awk") || (program.name == "perl" && !texts.is_empty()) {
            let files: Vec<&str> = operands.iter().copied().filter(|operand| !operand.contains([' ', '('])).collect();
            self.edit(&files, arguments.iter().any(|word| word.starts_with("-i") || word.starts_with("-pi")))?;
            return Ok(output);
        }
        let reads_input = operands.first().is_none_or(|first| matches!(*first, "-" | "/dev/stdin"))
            || (how.language == Language::Shell && has_flag(arguments, "-s"))
            || matches!(program.name.as_str(), "at" | "su" | "mongo" | "mongosh");
        match how.language {
            Language::Sql => {
                for path in values(arguments, "-f --file") {
                    let text = self.written(path)?.unwrap_or_default();
                    self.source(&text, Language::Sql)?;
                }
                self.source(input, Language::Sql)
            }
            _ if !texts.is_empty() => Ok(output),
            Language::Shell if program.name == "crontab" => self.schedule(input),
            language if reads_input => self.source(input, language),
            language => self.run_file(arguments, language, input),
        }
    }

    /// A file that the script wrote is read. Any other is taken for a program of its name, such as `manage.py`.
    fn run_file(&mut self, arguments: &[String], language: Language, input: &str) -> Ruling<String> {
        let start = operand_places(arguments, "-o -O -W -X").next().unwrap_or_default();
        match self.written(&arguments[start])? {
            Some(text) => self.source(&text, language),
            None if RULES.programs.find(&arguments[start]).is_some() => self.run(&arguments[start..], input),
            None => Ok(derived(input)),
        }
    }

    /// The commands of a crontab, each after its five time fields or its `@reboot`.
    fn schedule(&mut self, table: &str) -> Ruling<String> {
        for line in table.lines().map(|line| line.trim_start_matches(OUTPUT)) {
            let fields = if line.starts_with('@') { 1 } else { 5 };
            self.script(line.splitn(fields + 1, ' ').nth(fields).unwrap_or_default(), "")?;
        }
        Ok(String::new())
    }

    /// Judges text that is about to be run.
    pub(super) fn source(&mut self, text: &str, language: Language) -> Ruling<String> {
        if text.contains(HIDDEN) {
            return hidden_code();
        }
        self.charge(text.len())?;
        match language {
            Language::Shell => return self.script(text, ""),
            Language::Code => self.nested(|judge| judge.code(text))?,
            Language::Sql => self.sql(text)?,
        }
        Ok(OUTPUT.into())
    }

    /// Like [`Self::source`], but a local program may supply the text, as in `eval "$(ssh-agent)"`.
    pub(super) fn evaluate(&mut self, text: &str) -> Ruling<String> {
        if text.trim().chars().all(|c| c == OUTPUT) { Ok(OUTPUT.into()) } else { self.source(text, Language::Shell) }
    }
}

pub(super) fn hidden_code<T>() -> Ruling<T> {
    block("It runs downloaded or decoded text, which cannot be judged. Save it to a file, and read it first.")
}

/// By its `#!` line.
pub(super) fn language_of(text: &str) -> Language {
    let interpreter = text.strip_prefix("#!").and_then(|rest| rest.lines().next()).unwrap_or_default();
    let known = interpreter.split(' ').find_map(|word| RULES.programs.find(word)?.interpreter.as_ref());
    known.map_or(Language::Shell, |interpreter| interpreter.language)
}
