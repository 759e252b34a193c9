//! Each case is a small project in one text, where `== path` starts a file.

use std::fs;

use proptest::{prelude::*, test_runner::RngSeed};
use shadow_gate::Taxonomy;
use shadow_gate_scan::{Scan, Source, Tool, scan, scan_path};

const PRELUDE: &str = "import os, subprocess, shutil, requests, stripe, asyncio
from pathlib import Path
from langchain_core.tools import BaseTool, StructuredTool, Tool, tool
from langchain_community.tools import ShellTool
from shadow_gate import Gate
from shadow_gate.framework.langchain import ShadowAuditTool, shadowaudit_guard
";

fn scan_with(case: &str, taxonomy: &Taxonomy) -> Scan {
    let sources: Vec<Source> = (format!("app.py\n{case}").split("\n== "))
        .map(|section| section.split_once('\n').unwrap_or((section, "")))
        .map(|(path, text)| Source { path: path.into(), text: format!("{text}\n") })
        .collect();
    scan(&sources, None, taxonomy)
}

#[track_caller]
fn expect(prelude: &str, show: fn(&Tool) -> String, cases: &[(&str, &str)]) {
    let mut wrong = Vec::new();
    for (expected, case) in cases {
        let scan = scan_with(&format!("{prelude}{case}"), &Taxonomy::general());
        let mut found: Vec<_> = scan.tools.iter().map(show).collect();
        found.sort();
        if found.join(", ") != *expected || !scan.unreadable.is_empty() {
            wrong.push(format!("expected {expected:?}, found {found:?} {:?} in\n{case}\n", scan.unreadable));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn finds_every_way_of_declaring_a_tool() {
    expect(
        "",
        |tool| format!("{} {}", tool.name, tool.framework.name()),
        &[
            ("A langchain", "from langchain.tools import BaseTool\nclass A(BaseTool): pass"),
            ("A crewai", "import crewai.tools as ct\nclass A(ct.BaseTool): pass"),
            ("A crewai", "from crewai.tools import BaseTool as Base\nclass A(Mixin, Base): pass"),
            ("A langchain", "from langchain.tools import BaseTool\nBase = BaseTool\nclass A(Base): pass"),
            ("A langchain", "from langchain.tools import *\nclass A(BaseTool): pass"),
            (
                "A langchain",
                "try:\n from langchain.tools import BaseTool\nexcept ImportError:\n BaseTool = object\nclass A(BaseTool): pass",
            ),
            ("A other", "class A(BaseTool): pass"),
            ("A autogen", "from autogen_core.tools import BaseTool\nclass A(BaseTool[In, Out]): pass"),
            (
                "C langchain",
                "from pkg import B as Other\nclass C(Other): pass\n== src/pkg/__init__.py\nfrom .b import *\n== src/pkg/b.py\nfrom . import a\nclass B(a.A): pass\n== src/pkg/a.py\nfrom langchain.tools import BaseTool\nclass A(BaseTool): pass",
            ),
            (
                "f langchain",
                "from compat import action\n@action\ndef f(): pass\n== compat.py\nfrom langchain.tools import tool as action",
            ),
            ("f crewai", "from crewai.tools import tool\n@tool('Name')\nasync def f(): pass"),
            (
                "f langchain",
                "from langchain.tools import StructuredTool\ndef f(): pass\nt = StructuredTool.from_function(f)",
            ),
            ("x langchain", "from langchain.agents import Tool\nt = Tool(name='x', func=lambda q: q)"),
            ("x langchain", "from langchain.agents import Tool\nt = Tool('x', f, 'does x')"),
            ("f langchain", "from langchain.tools import tool\ndef f(): pass\nt = tool('x')(f)"),
            ("ShellTool langchain", "from langchain_community.tools import ShellTool as S\nt = S()"),
            (
                "PythonREPLTool langchain",
                "from langchain_experimental.tools import PythonREPLTool\nt = PythonREPLTool()",
            ),
            (
                "GmailSearch langchain",
                "from compat import GmailSearch\nt = GmailSearch()\n== compat.py\nfrom langchain_community.tools import GmailSearch",
            ),
            ("FileWriterTool crewai", "import crewai_tools\nt = crewai_tools.FileWriterTool()"),
            (
                "terminal langchain, wikipedia langchain",
                "from langchain.agents import load_tools\nt = load_tools(['terminal', 'wikipedia'])",
            ),
            (
                "f openai-agents",
                "from agents import function_tool, Agent\n@function_tool\ndef f(): pass\nAgent(tools=[f])",
            ),
            (
                "f openai-agents",
                "from agents import function_tool\n@function_tool(name_override='x')\ndef f(): pass\n== agents/other.py",
            ),
            (
                "f pydantic-ai, g pydantic-ai",
                "from pydantic_ai import Agent\nagent = Agent('m')\n@agent.tool\ndef f(c): pass\n@agent.tool_plain(retries=2)\ndef g(): pass",
            ),
            ("f pydantic-ai", "from pydantic_ai import Agent\ndef f(): pass\nAgent('m', tools=[f])"),
            ("f other", "@agent.tool\ndef f(): pass"),
            ("f mcp", "from mcp.server.fastmcp import FastMCP\nmcp = FastMCP()\n@mcp.tool()\ndef f(): pass"),
            ("f autogen", "@user.register_for_execution()\n@bot.register_for_llm(description='x')\ndef f(): pass"),
            ("f autogen", "def f(): pass\nbot.register_for_llm(name='x')(f)\nuser.register_for_execution(name='x')(f)"),
            (
                "f autogen",
                "from autogen import register_function\nfrom lib import f\nregister_function(f, caller=a, executor=b)\n== lib.py\ndef f(): pass",
            ),
            ("f autogen", "def f(): pass\nuser.register_function(function_map={'x': f})"),
            (
                "f autogen",
                "from autogen_core.tools import FunctionTool\ndef f(): pass\nt = FunctionTool(f, description='x')",
            ),
            (
                "f autogen",
                "from autogen_agentchat.agents import AssistantAgent\ndef f(): pass\nAssistantAgent('a', tools=[f])",
            ),
            (
                "",
                "# class A(BaseTool): pass\ntext = '@tool'\nclass Tool: pass\nclass Hammer(Tool): pass\nTool(name='x', func=f)",
            ),
            ("", "def f(): pass\nserver.register_function(f)\n@server.register_function\ndef g(): pass"),
            ("", "from mcp.types import Tool\nTool(name='x')"),
            ("", "from a import A\nclass B(A): pass\n== a.py\nfrom app import B\nclass A(B, Tool): pass"),
        ],
    );
}

#[test]
fn judges_by_the_body_and_by_the_name() {
    let show = |tool: &Tool| format!("{} {}", tool.risk.name(), tool.category.as_deref().unwrap_or("unknown"));
    expect(
        PRELUDE,
        show,
        &[
            ("critical execute", "@tool\ndef get_weather(c): return subprocess.run(c, shell=True)"),
            ("critical execute", "from os import system as go\n@tool\ndef look(c): go(c)"),
            ("critical execute", "@tool\ndef calculator(e): return f'{eval(e)}'"),
            ("critical execute", "t = Tool(name='x', func=os.system)"),
            ("critical execute", "@tool\nasync def f(c): await asyncio.to_thread(os.system, c)"),
            ("critical execute", "@tool\ndef search(q): cursor.execute(q)"),
            ("critical execute", "@tool\ndef run_sql(q): backend.go(q)"),
            ("low read_only", "@tool\ndef search(q): backend.go(q, key.get_secret_value())"),
            ("critical execute", "class Mine(ShellTool): pass"),
            ("critical execute", "@tool\ndef bash(c): backend.go(c)"),
            ("critical delete", "@tool\ndef tidy(p): (Path(p) / 'x').unlink()"),
            ("critical delete", "@tool\ndef tidy(t): db.execute(f'DROP TABLE {t}')"),
            ("critical delete", "@tool\ndef find_and_delete(p): backend.go(p)"),
            (
                "critical delete",
                "from lib import Api\nclass A(BaseTool):\n api: Api\n def _run(self, p): self.api.go(p)\n== lib.py\nimport shutil\nclass Api:\n def go(self, p): shutil.rmtree(p)",
            ),
            (
                "critical delete",
                "class A(BaseTool):\n def _run(self, p): self.step(p)\n def step(self, p): os.remove(p)",
            ),
            ("critical permission_change", "@tool\ndef share(p): os.chmod(p, 0o777)"),
            ("high stripe_refund", "@tool\ndef help_customer(c): stripe.Refund.create(charge=c)"),
            ("high payment_initiation", "@tool\ndef transfer_funds(n): bank.go(n)"),
            ("high external_api", "@tool\ndef f(u, d): requests.post(u, json=d)"),
            ("medium write", "@tool\ndef note(p): open(p, 'a').write('x')"),
            ("medium unknown", "@tool\ndef frob(p): backend.go(p)"),
            ("low read_only", "@tool\ndef search(q): return requests.post(URL, json=q).json()"),
            ("low read_only", "@tool\ndef get_payment(n): return cursor.execute('SELECT * FROM p WHERE n = ?', (n,))"),
            ("low read_only", "@tool\ndef show_shell_history():\n 'Never os.system(x).'\n return 1"),
            ("low read_only", "@tool\ndef add(a, b): return a + b"),
            ("low read_only", "import ast\n@tool\ndef get(e):\n model.eval()\n return ast.literal_eval(e)"),
        ],
    );
    let legal = scan_with("@tool\ndef amend_contract(x): go(x)", &Taxonomy::built_in("legal").unwrap());
    assert_eq!(show(&legal.tools[0]), "critical contract_amendment");
}

#[test]
fn tells_gated_from_ungated() {
    let show = |tool: &Tool| match (tool.gated, &tool.bypass) {
        (true, _) => "gated".into(),
        (_, Some(_)) => "bypassed".into(),
        _ => "ungated".to_string(),
    };
    expect(
        PRELUDE,
        show,
        &[
            ("gated", "t = ShadowAuditTool(ShellTool(), 'a', 'execute')"),
            ("gated", "t = ShellTool()\nt = ShadowAuditTool(tool=t)\nAgent(tools=[t])"),
            ("gated, ungated", "a = ShellTool()\nb = ShellTool()\nt = ShadowAuditTool(tool=a)"),
            (
                "gated, gated",
                "raw = [ShellTool()]\nraw.append(ShellTool())\nAgent(tools=[ShadowAuditTool(t) for t in raw])",
            ),
            ("gated", "def safe(agent, t): return ShadowAuditTool(t, agent)\nAgent(tools=[safe('a', ShellTool())])"),
            (
                "gated",
                "class A(BaseTool): pass\n== main.py\nfrom app import A\nfrom shadowaudit.framework.crewai import ShadowAuditCrewAITool as W\nt = W(tool=A())",
            ),
            ("gated", "@tool\ndef f(): pass\nt = ShadowAuditTool(f)"),
            (
                "gated",
                "import lib\nt = lib.safe(ShellTool())\n== lib.py\nimport shadow_gate.framework.langchain as g\ndef safe(t): return g.ShadowAuditTool(t)",
            ),
            ("gated", "@tool\n@shadowaudit_guard(agent_id='a')\ndef f(): pass"),
            ("gated", "@shadowaudit_guard('a')\ndef f(): pass\nt = StructuredTool.from_function(f)"),
            ("gated", "def f(): pass\nt = StructuredTool.from_function(shadowaudit_guard('a')(f))"),
            ("gated", "@agent.tool\n@shadowaudit_guard('a')\ndef f(): pass"),
            (
                "gated",
                "gate = Gate()\n@tool\ndef f(c):\n if gate.evaluate('a', 'b', 'execute', c).passed: os.system(c)",
            ),
            (
                "gated",
                "class A(BaseTool):\n @shadowaudit_guard('a')\n def _run(self): pass\n async def _arun(self): return self._run()",
            ),
            (
                "ungated",
                "class A(BaseTool):\n @shadowaudit_guard('a')\n def _run(self): pass\n async def _arun(self, c): os.system(c)",
            ),
            ("ungated", "@shadowaudit_guard('a')\n@agent.tool\ndef f(): pass"),
            ("ungated", "gate = Gate()\n@tool\ndef f(c):\n gate.evaluate('a', 'b', 'execute', c)\n os.system(c)"),
            ("gated", "gate = Gate()\n@tool\ndef f(c):\n gate.enforce('a', 'b', 'execute', c)\n os.system(c)"),
            ("ungated", "import casbin\ne = casbin.Enforcer()\n@tool\ndef f(c):\n e.enforce(c)\n os.system(c)"),
            ("ungated", "t = ShellTool()\nShadowAuditTool(t)"),
            ("ungated", "def ShadowAuditTool(t): return t\nt = ShadowAuditTool(ShellTool())"),
            ("ungated", "class A(BaseTool): pass\n== tests/test_a.py\nfrom app import *\nt = ShadowAuditTool(A())"),
            (
                "gated, ungated",
                "class A(BaseTool): pass\nt = ShadowAuditTool(A())\n== other.py\nclass A(BaseTool): pass",
            ),
            ("bypassed", "t = ShellTool()\nsafe = ShadowAuditTool(t)\nAgent(tools=[t])"),
            (
                "bypassed",
                "class A(BaseTool): pass\nsafe = ShadowAuditTool(A())\n== main.py\nfrom app import A\nt = A()",
            ),
        ],
    );
}

#[test]
fn a_syntax_error_is_reported_with_its_line_whether_or_not_the_file_names_a_tool() {
    let deep = format!("x = {}{}", "(".repeat(5000), ")".repeat(5000));
    let long = format!("t = Tool(){}", ".a".repeat(50_000));
    let broken = [
        "def f(:",
        "def f()\n pass",
        "x = 'open",
        "x = (1]",
        "print 'x'",
        "x = = 1",
        "x = 1 +",
        "  x = 1",
        "not python at all",
        "<<<<<<< HEAD",
        "x = $y",
        "f(a,, b)",
        "from a import",
        "from a b",
        "x.(y)",
        "for x in : pass",
        "f(a, =1)",
        "def f(a: ): pass",
        "x = \0",
        "class A(BaseTool): return return",
        &deep,
        &long,
    ];
    for code in broken {
        let lines: Vec<_> = scan_with(&format!("x = 1\n{code}"), &Taxonomy::general())
            .unreadable
            .iter()
            .map(|it| it.place.line)
            .collect();
        assert_eq!(lines, [2], "{code:.40}");
    }
}

#[test]
fn valid_python_is_readable() {
    expect(
        "",
        |_| String::new(),
        &[
            ("", "\u{feff}x = f'{a['k']!r:>{w}} {{' rf'\\{b}' '''a\n'b'''"),
            ("", "match x:\n\tcase [1, *_] | {'a': -1} if x is not None: pass\nmatch = type(x)\ntype A[T] = list[T]"),
            (
                "",
                "def f(a, /, *, b=..., **c) -> 'A': return a[::2, 1e-3, .5], (y := ~a) @ b\nfrom ... import *\na, = b; c **= 2",
            ),
            ("", "try:\n  x = 1 + \\\n 2\n # note\nexcept* E as e:\n  é = lambda *, a: 1if a else 2\n"),
        ],
    );
}

#[test]
fn a_folder_is_read_however_its_files_were_saved() {
    let root = tempfile::tempdir().unwrap();
    let files: [(&str, &[u8]); 7] = [
        ("shop/__init__.py", b""),
        ("shop/base.py", b"\xef\xbb\xbffrom crewai.tools import BaseTool\r\nclass Base(BaseTool):\r\n  pass\r\n"),
        ("shop/latin.py", b"# coding: latin-1\nfrom shop.base import Base\nclass Wipe(Base): x = '\xe9'\n"),
        ("shop/bad.py", b"x = '\xe9'\n"),
        ("shop/env/pyvenv.cfg", b""),
        ("shop/env/lib.py", b"class Theirs(BaseTool): pass"),
        ("shop/notes.txt", b"class Prose(BaseTool): pass"),
    ];
    for (path, bytes) in files {
        let path = root.path().join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, bytes).unwrap();
    }
    let scan = scan_path(&root.path().join("shop"), &Taxonomy::general()).unwrap();
    assert_eq!(
        scan.tools.iter().map(|tool| format!("{} {}", tool.name, tool.place)).collect::<Vec<_>>(),
        ["Wipe latin.py:3"]
    );
    assert_eq!(scan.unreadable.iter().map(|file| &file.place.path).collect::<Vec<_>>(), ["bad.py"]);
    assert_eq!(scan.files, 4);
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(7), failure_persistence: None, cases: 2000, ..Default::default() })]

    #[test]
    fn whatever_follows_a_tool_it_is_found_or_the_file_is_unreadable(
        tail in r#"(f|r|'|"|'''|\\|\{|\}|\(|\)|:|\.|é|\n| |=|@|tool|class |def |from |import |Tool|,|\*){0,14}"#
    ) {
        let scan = scan_with(&format!("@agent.tool\ndef a(): pass\n{tail}"), &Taxonomy::general());
        prop_assert!(!scan.tools.is_empty() || !scan.unreadable.is_empty());
    }
}
