//! The names by which frameworks declare tools, and by which gates wrap them.

use serde::Serialize;

use crate::outline::{first_part, last_part};

pub const GATE_PACKAGES: [&str; 2] = ["shadow_gate", "shadowaudit"];
pub const WRAPPERS: [&str; 3] = ["ShadowAuditTool", "ShadowAuditCrewAITool", GUARD];
pub const GUARD: &str = "shadowaudit_guard";

pub const SHELL_TOOL: &str = "ShellTool";
const FACTORIES: [&str; 3] = ["from_function", "from_defaults", "from_schema"];
const BASES: [&str; 6] = ["BaseTool", "StructuredTool", "Tool", "FunctionTool", "BaseStreamTool", "CrewStructuredTool"];
const DECORATORS: [&str; 2] = ["tool", "function_tool"];
/// Methods of an agent or a server that keep the function which they are given.
pub const REGISTRARS: [&str; 6] =
    ["tool", "tool_plain", "add_tool", "register_for_llm", "register_for_execution", "register_function"];
/// What takes a list of tools, and at which position. Plain functions in it become tools.
const TAKERS: [(&str, usize); 12] = [
    ("Agent", usize::MAX),
    ("AgentExecutor", usize::MAX),
    ("AssistantAgent", usize::MAX),
    ("ConversableAgent", usize::MAX),
    ("UserProxyAgent", usize::MAX),
    ("FunctionToolset", 0),
    ("ToolNode", 0),
    ("initialize_agent", 0),
    ("load_tools", usize::MAX),
    ("create_agent", 1),
    ("create_react_agent", 1),
    ("create_tool_calling_agent", 1),
];
/// The methods through which a framework runs a tool class.
pub const ENTRIES: [&str; 6] = ["_run", "_arun", "run", "arun", "run_stream", "__call__"];

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(into = "&str")]
pub enum Framework {
    LangChain,
    CrewAi,
    AutoGen,
    OpenAiAgents,
    PydanticAi,
    Mcp,
    Other,
}

impl From<Framework> for &str {
    fn from(framework: Framework) -> Self {
        framework.name()
    }
}

impl Framework {
    pub const ALL: [Self; 7] =
        [Self::LangChain, Self::CrewAi, Self::AutoGen, Self::OpenAiAgents, Self::PydanticAi, Self::Mcp, Self::Other];

    pub fn name(self) -> &'static str {
        match self {
            Self::LangChain => "langchain",
            Self::CrewAi => "crewai",
            Self::AutoGen => "autogen",
            Self::OpenAiAgents => "openai-agents",
            Self::PydanticAi => "pydantic-ai",
            Self::Mcp => "mcp",
            Self::Other => "other",
        }
    }

    pub(crate) fn of(path: &str) -> Option<Self> {
        let package = first_part(path);
        Some(match package.split('_').next()? {
            "langchain" | "langgraph" => Self::LangChain,
            "crewai" => Self::CrewAi,
            "autogen" | "ag2" => Self::AutoGen,
            "agents" => Self::OpenAiAgents,
            "mcp" | "fastmcp" => Self::Mcp,
            "smolagents" => Self::Other,
            _ if package == "llama_index" => Self::Other,
            _ if package == "pydantic_ai" => Self::PydanticAi,
            _ => return None,
        })
    }
}

/// A quick test of one file's text. Without these words it declares no tool.
pub fn may_declare_tool(text: &str) -> bool {
    ["tool", "Tool", "register_f", "function_map", "functions=", "def _run", "def _arun"]
        .iter()
        .any(|it| text.contains(it))
}

/// A file that uses none of these names, and none derived from them, need not be parsed.
pub fn leading_names<'a>() -> impl Iterator<Item = &'a str> {
    let takers = TAKERS.map(|(name, _)| name);
    BASES
        .into_iter()
        .chain(DECORATORS)
        .chain(REGISTRARS)
        .chain(WRAPPERS)
        .chain(takers)
        .chain(FACTORIES)
        .chain([SHELL_TOOL])
}

/// Packages whose names mean the same when their source lies in the scanned folder.
pub fn is_known_by_name(package: &str) -> bool {
    GATE_PACKAGES.contains(&package) || matches!(package, "langchain_core" | "crewai" | "autogen_core" | "pydantic_ai")
}

/// Whether a module may hold tools that are ready to use.
pub fn offers_tools(module: &str) -> bool {
    let package = first_part(module);
    match Framework::of(module) {
        Some(Framework::OpenAiAgents) => true,
        Some(Framework::Mcp) => false,
        Some(Framework::LangChain) if !matches!(package, "langchain" | "langchain_community") => {
            package != "langchain_core"
        }
        Some(_) => !is_known_by_name(package) && module.contains("tool") || module == package,
        None => false,
    }
}

/// A name that is not imported, as in a fragment, counts where it is `unmistakable`.
fn framework_if(path: &str, names: &[&str], unmistakable: &[&str]) -> Option<Framework> {
    let name = last_part(path);
    let framework = Framework::of(path).or(unmistakable.contains(&name).then_some(Framework::Other));
    framework.filter(|_| names.contains(&name))
}

/// MCP's `Tool` only describes one.
pub fn base_class(path: &str) -> Option<Framework> {
    framework_if(path, &BASES, &["BaseTool", "StructuredTool"]).filter(|framework| *framework != Framework::Mcp)
}

pub fn decorator(path: &str) -> Option<Framework> {
    framework_if(path, &DECORATORS, &DECORATORS)
}

/// What makes a tool of a function that it is called with.
pub fn factory(path: &str) -> Option<Framework> {
    let class = FACTORIES.iter().find_map(|method| path.strip_suffix(method)?.strip_suffix('.'));
    base_class(class.unwrap_or(path)).or_else(|| framework_if(path, &DECORATORS, &["function_tool"]))
}

/// A library's tool or toolkit, such as `ShellTool`.
pub fn ready_made(path: &str) -> Option<Framework> {
    let name = last_part(path);
    let is_part = ["Input", "Schema", "Wrapper", "Error", "Exception", "Config", "Args", "Adapter", "Action", "Type"];
    let in_tools = path.split('.').any(|part| part == "tools") && !is_known_by_name(first_part(path));
    let is_tool = name.ends_with("Tool")
        || name.ends_with("Toolkit")
        || in_tools && Framework::of(path) == Some(Framework::LangChain) && !name.starts_with("Tool");
    let is_class = name.starts_with(char::is_uppercase) && !is_part.iter().any(|part| name.ends_with(part));
    let framework = Framework::of(path).or((path == SHELL_TOOL).then_some(Framework::Other));
    framework.filter(|_| is_tool && is_class && !BASES.contains(&name) && name != "BaseToolkit")
}

/// The position of the list of tools among a call's arguments.
pub fn taker(name: &str) -> Option<usize> {
    TAKERS.iter().find(|(taker, _)| *taker == name).map(|(_, position)| *position)
}

/// Whether `path` is one of a gate's `names`.
pub fn is_gate(path: &str, names: &[&str]) -> bool {
    names.contains(&last_part(path)) && (GATE_PACKAGES.contains(&first_part(path)) || !path.contains('.'))
}
