//! The agents' read-only tools.

mod arguments;
mod files;
mod symbols;

use arguments::Arguments;
use serde_json::{Value, json};
use shadow_domain::{
    agent::{ToolSpec, Toolbox},
    redact::redact,
    text::clip,
};

use crate::Codebase;

/// No tool says much more than this at once.
const OUTPUT_CHARS: usize = 12_000;

type Outcome = Result<String, String>;

struct Tool {
    name: &'static str,
    description: &'static str,
    /// Names and JSON types.
    parameters: &'static [(&'static str, &'static str)],
    /// How many of the first parameters are required.
    required: usize,
    run: fn(&Codebase, &Arguments) -> Outcome,
}

const TOOLS: &[Tool] = &[
    Tool {
        name: "read_file",
        description: "Numbered lines of a file. Ask for a range. side \"old\" reads it as it was before the change.",
        parameters: &[("path", "string"), ("start_line", "integer"), ("end_line", "integer"), ("side", "string")],
        required: 1,
        run: files::read_file,
    },
    Tool {
        name: "grep_codebase",
        description: "Lines that match a regex, nearest to the change first. path: a file, folder or glob.",
        parameters: &[("pattern", "string"), ("path", "string")],
        required: 1,
        run: files::grep_codebase,
    },
    Tool {
        name: "find_definition",
        description: "The code that defines a symbol: name or Type.name. path: a file that uses or defines it.",
        parameters: &[("symbol", "string"), ("path", "string")],
        required: 1,
        run: symbols::find_definition,
    },
    Tool {
        name: "find_callers",
        description: "Calls and other uses of a symbol, without comments and strings. path: the file that defines it.",
        parameters: &[("symbol", "string"), ("path", "string")],
        required: 1,
        run: symbols::find_callers,
    },
    Tool {
        name: "find_tests_for",
        description: "Tests of a symbol, or of a file given by its path.",
        parameters: &[("symbol", "string")],
        required: 1,
        run: symbols::find_tests_for,
    },
    Tool {
        name: "list_files",
        description: "Files in a folder, or matching a glob.",
        parameters: &[("path", "string")],
        required: 0,
        run: files::list_files,
    },
];

impl Toolbox for Codebase {
    fn specs(&self) -> Vec<ToolSpec> {
        let spec = |tool: &Tool| {
            let properties: Value = tool.parameters.iter().map(|(name, kind)| (*name, json!({"type": kind}))).collect();
            let required: Vec<&str> = tool.parameters[..tool.required].iter().map(|(name, _)| *name).collect();
            let schema = json!({"type": "object", "properties": properties, "required": required});
            ToolSpec { name: tool.name.into(), description: tool.description.into(), schema }
        };
        TOOLS.iter().map(spec).collect()
    }

    fn call(&self, name: &str, input: &Value) -> Outcome {
        let tool = TOOLS.iter().find(|tool| tool.name == name).ok_or_else(|| format!("There is no tool {name}."));
        // File text is redacted already; paths and echoed arguments are not.
        let bounded = |text: String| clip(&redact(&text), 2 * OUTPUT_CHARS);
        tool.and_then(|tool| (tool.run)(self, &Arguments::new(input))).map(bounded).map_err(bounded)
    }
}
