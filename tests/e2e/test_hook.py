"""linux-sandbox hook AGENT: what it answers, and what its rewrite then does."""

import json
import random
import shlex
import sys
from pathlib import Path

import pytest

from harness import SANDBOX

SHELL_TOOLS = {"claude": "Bash", "codex": "Bash", "cursor": "Shell"}
EVENTS = {"gemini": "BeforeTool", "cursor": "preToolUse"}
REWRITING = ["claude", "codex", "gemini", "copilot-shell", "cursor"]
DENIED, ASKED = "reboot", "git reset --hard"


def tool_call(account, agent, command, arguments=None, **members):
    call = {"hook_event_name": EVENTS.get(agent, "PreToolUse"), "cwd": str(account.work),
            "tool_name": SHELL_TOOLS.get(agent, "run_shell_command"), "tool_use_id": "call-1",
            "tool_input": {"command": command, **(arguments or {})}}
    if agent == "cursor":
        call.update(conversation_id="talk-1", workspace_roots=[str(account.work)],
                    cursor_version="2")
    else:
        call.update(session_id="talk-1")
    return json.dumps({**call, **members})


class Reply:
    """The verdict, reason and new input of a reply in any dialect."""

    def __init__(self, text):
        self.json = json.loads(text or "{}")
        flat = {**self.json, **self.json.get("hookSpecificOutput", {})}

        def first(*keys):
            return next((flat[key] for key in keys if key in flat), None)

        self.verdict = first("permissionDecision", "decision", "permission")
        self.reason = first("permissionDecisionReason", "reason", "systemMessage", "agent_message")
        self.input = first("updatedInput", "tool_input", "updated_input")
        self.command = self.input and self.input["command"]


def ask(account, agent, command, *flags, env=None, start_in=None, **members):
    call = tool_call(account, agent, command, **members)
    done = account.cli("hook", agent, *flags, input=call, env=env, cwd=start_in, status=0)
    assert done.stderr == ""
    return Reply(done.stdout)


def through(account, agent, command, *flags, then="", cwd=None, shell="bash", env=None):
    """Runs the rewrite as the agent's shell would."""
    reply = ask(account, agent, command, *flags, cwd=str(cwd or account.work), env=env)
    return account.run(shell, "-c", reply.command + then, cwd=cwd, env=env)


def events(account):
    lines = account.cli("events", "--output", "jsonl", status=0).stdout.splitlines()
    return [json.loads(line) for line in reversed(lines)]


def claude_rules(account, path=None, **lists):
    account.write(path or account.home / ".claude/settings.json",
                  json.dumps({"permissions": lists}))


@pytest.mark.parametrize("agent", REWRITING)
def test_the_rewrite_is_confined(box, agent):
    script = "touch inside ../home/outside"
    assert "Read-only" in through(box, agent, script).stderr
    assert (box.work / "inside").exists() and not (box.home / "outside").exists()
    assert through(box, agent, "touch ../data2/x", "--write", box.mkdir(box.top / "data2")
                   ).returncode == 0


def test_each_dialect_has_its_own_shape(user):
    def shape(agent, command):
        reply = ask(user, agent, command)
        text = json.dumps(reply.json)
        for value, mark in (reply.input, "INPUT"), (reply.reason, "WHY"):
            text = text.replace(json.dumps(value), f'"{mark}"') if value else text
        return json.loads(text)

    def specific(**members):
        return {"hookSpecificOutput": {"hookEventName": "PreToolUse", **members}}

    denial = specific(permissionDecision="deny", permissionDecisionReason="WHY")
    changed = {"hookSpecificOutput": {"tool_input": "INPUT"}}
    asking = {"decision": "ask", "systemMessage": "WHY", **changed}
    refusal = {"permission": "deny", "user_message": "WHY", "agent_message": "WHY"}
    expected = {
        "claude": [specific(updatedInput="INPUT"), specific(
            permissionDecision="ask", permissionDecisionReason="WHY", updatedInput="INPUT"),
            denial],
        "codex": [specific(permissionDecision="allow", updatedInput="INPUT"), denial, denial],
        "gemini": [{"decision": "allow", **changed}, asking, {"decision": "deny", "reason": "WHY"}],
        "copilot-shell": [{"decision": "allow", **changed}, asking,
                          {"decision": "block", "reason": "WHY"}],
        "qwen": [denial, denial, denial],
        "cursor": [{"permission": "allow", "updated_input": "INPUT"}, refusal, refusal],
    }
    for agent, shapes in expected.items():
        assert [shape(agent, command) for command in ("make", ASKED, DENIED)] == shapes, agent


def test_other_arguments_are_kept(user):
    others = {"description": "é \"x\"", "timeout": 120000, "run_in_background": False, "n": [None]}
    reply = ask(user, "claude", "make", arguments=others)
    assert reply.input == {"command": reply.command, **others}
    assert shlex.split(reply.command)[-4:] == ["--", "bash", "-c", "make"]


def test_what_the_user_approved_is_not_asked_again(user):
    user.host("git init -q; echo old >f; git add f; git commit -qm f; echo new >f")
    user.cli("--", "bash", "-c", ASKED, status=126)
    assert "--approved" not in ask(user, "claude", "make").command
    assert through(user, "claude", ASKED).returncode == 0
    assert (user.work / "f").read_text() == "old\n"


def test_headless_gemini_is_not_left_waiting(user):
    gemini = user.write(user.top / "bin/gemini", f"#!/bin/sh\n{SANDBOX} hook gemini; exit\n", 0o755)
    call = tool_call(user, "gemini", ASKED)
    assert Reply(user.run(gemini, "-p", "hello", input=call).stdout).verdict == "deny"
    assert Reply(user.run(gemini, "--acp", input=call).stdout).verdict == "ask"


@pytest.mark.parametrize("text, cause", [
    ("", "invalid JSON"), ("{", "invalid JSON"), ("[]", "not a JSON object"), ("{}", "tool_name"),
    ('{"tool_name":"Bash"}', "command"),
    ('{"tool_name":"Bash","tool_input":{"command":["ls"]}}', "command"),
    ('{"tool_name":"Bash","tool_input":{"command":"ls\\u0000;reboot"}}', "NUL"),
    ('{"tool_name":"run_shell_command","tool_input":{"command":"ls"}}', "right agent"),
    ('{"hook_event_name":"PostToolUse","tool_name":"Bash"}', "PostToolUse"),
    pytest.param("[" * 100000, "invalid JSON", id="deep"),
    pytest.param(" " * (17 << 20), "larger", id="large"),
])
def test_unreadable_input_blocks(user, text, cause):
    done = user.cli("hook", "claude", input=text, status=2)
    assert done.stdout == "" and cause in done.stderr


def test_a_broken_set_up_blocks(user):
    call = tool_call(user, "claude", "ls")
    for words in (["clause"], [], ["claude", "--wirte", "x"], ["claude", "--policy", "/absent"],
                  ["claude", "--dry-run"], ["claude", "--timeout", "soon"]):
        done = user.cli("hook", *words, input=call, status=2)
        assert done.stdout == "" and done.stderr.startswith("linux-sandbox: ")
    user.write(user.home / ".claude/settings.json", "{")
    assert "settings.json" in user.cli("hook", "claude", input=call, status=2).stderr


def test_other_tools_pass_and_monitors_do_not(user):
    assert ask(user, "claude", DENIED, tool_name="Read").json == {}
    assert ask(user, "claude", "", tool_name="Monitor", tool_input={"ws": {}}).json == {}
    assert ask(user, "claude", DENIED, tool_name="Monitor").verdict == "deny"


def test_cursor_may_call_the_hook_of_claude(user):
    done = user.cli("hook", "claude", input=tool_call(user, "cursor", "make"), status=0)
    assert "updated_input" in json.loads(done.stdout)


def test_cursors_older_event_cannot_be_rewritten(user):
    for command, verdict in ("ls", "allow"), ("make", "deny"):
        call = {"hook_event_name": "beforeShellExecution", "command": command,
                "workspace_roots": [str(user.work)]}
        reply = Reply(user.cli("hook", "cursor", input=json.dumps(call), status=0).stdout)
        assert (reply.verdict, reply.input) == (verdict, None)


def test_qwen_is_told_how_to_use_the_sandbox(user):
    assert ask(user, "qwen", "ls").json == {}
    advised = ask(user, "qwen", "sh ./it\\'s").reason.split("\n", 1)[1]
    assert ask(user, "qwen", advised).json == {}
    user.write("it's", "touch inside ../home/outside")
    user.run("bash", "-c", advised)
    assert (user.work / "inside").exists() and not (user.home / "outside").exists()
    for widened in (advised.replace(" -- ", " --write / -- "), advised + "; make",
                    advised.replace("sh ./", DENIED + " ")):
        assert ask(user, "qwen", widened).verdict == "deny"


@pytest.mark.parametrize("command, flags", [("make", ["--approved"]), (ASKED, ["--approved"]),
                                            ("ls; git -C sub status", [])])
def test_qwen_runs_no_code_outside_the_sandbox(user, command, flags):
    refused = ask(user, "qwen", command, *flags)
    assert refused.verdict == "deny"
    assert ask(user, "qwen", refused.reason.split("\n", 1)[1], *flags).json == {}


@pytest.mark.parametrize("agent", REWRITING)
def test_the_model_cannot_choose_the_workspace(user, agent):
    elsewhere = user.mkdir(user.top / "elsewhere")
    arguments = {key: str(elsewhere) for key in ("dir_path", "directory", "working_directory")}
    env = {"CLAUDE_PROJECT_DIR": user.work}
    reply = ask(user, agent, f"touch here {user.work}/inside", cwd=str(elsewhere), env=env,
                arguments=arguments,
                start_in=elsewhere if agent in ("claude", "cursor") else user.work)
    user.run("bash", "-c", reply.command, cwd=elsewhere)
    assert (user.work / "inside").exists() and not (elsewhere / "here").exists()


def test_relative_grants_start_at_the_project(user):
    granted, chosen = user.mkdir(user.top / "lib"), user.mkdir(user.top / "other/lib")
    through(user, "codex", f"touch {granted}/a {chosen}/a", "--write", "../lib", cwd=chosen)
    assert (granted / "a").exists() and not (chosen / "a").exists()


def test_claudes_worktree_is_the_workspace(user):
    user.host("git init -q; git commit -qm a --allow-empty; git worktree add .claude/worktrees/a")
    tree = user.work / ".claude/worktrees/a"
    done = through(user, "claude", "touch f && git add f && git commit -qm f && ! touch ../../../g",
                   cwd=tree)
    assert done.returncode == 0, done.stderr


def test_claudes_scratchpad_is_shared_with_the_sandbox(user):
    pad = user.host("mktemp -d").stdout.strip()
    user.host(f"echo note >{pad}/a; ln -s {user.mkdir(user.top / 'other')} {pad}/link")
    for named, shared in (None, False), (f"{pad}/link", False), (pad, True):
        reply = ask(user, "claude", f"touch ../other/b; cp {pad}/a {pad}/b", scratchpad_dir=named)
        user.run("bash", "-c", reply.command)
        assert Path(pad, "b").exists() == shared and not (user.top / "other/b").exists()


def test_naming_the_sandbox_grants_nothing(box):
    outside = box.mkdir(box.top / "outside")
    command = f"linux-sandbox --write {outside} -- touch {outside}/f"
    reply = ask(box, "claude", command)
    box.run("bash", "-c", reply.command)
    assert not (outside / "f").exists()
    box.host(command)
    assert (outside / "f").exists()


SCRIPTS = [
    "echo 'a  b' \"c'd\" \\$x $'\\t\\'' # it's a comment", "cat <<'E'\n$a `b` \\\nE", "echo a\\",
    "echo $0 $# \"$@\"; echo $LINENO\necho $LINENO", "echo out; echo err >&2; exit 7", "false",
    "set -e; false; echo unreachable", "trap 'echo bye >&2' EXIT; true", "exec echo replaced",
    "set -u; exec 3>f 8>&1 9>&1; echo a >&3; cat f", "cat; echo '!!' ~nobody_/ {a,b}\r",
    "set -- a b; IFS=0; false",
]


@pytest.mark.parametrize("start", ["", "cd . ; "])
def test_the_rewrite_does_what_the_original_does(user, start):
    for script in (start + script for script in SCRIPTS):
        plain, wrapped = user.run("bash", "-c", script), through(user, "claude", script)
        assert ((wrapped.returncode, wrapped.stdout, wrapped.stderr)
                == (plain.returncode, plain.stdout, plain.stderr)), script


def test_any_text_arrives_unchanged(user):
    chance = random.Random(8)
    alphabet = list("'\"\\`$(){}[]<>|&;#!*?~ \t\r\n%=-é日😀\x01\x1b\x7f") + ["'\\''", "\\\n"]
    for start in ["", "cd .; "] * 10:
        text = "".join(chance.choices(alphabet, k=60))
        through(user, "claude", f"{start}cat >out <<'END'\n{text}\nEND")
        assert (user.work / "out").read_bytes() == f"{text}\n".encode()


def test_a_leading_dash_is_no_option_for_bash(user):
    assert through(user, "claude", "--version; echo after").stdout == "after\n"


def test_a_command_too_long_for_the_kernel_is_refused(user):
    assert through(user, "claude", "cd .; echo " + "a" * 120000).stdout == "a" * 120000 + "\n"
    for word in "''" * 20000, "a" * (4 << 20):
        reply = ask(user, "claude", "echo " + word)
        assert reply.verdict == "deny" and "longer than" in reply.reason
    user.cli("hook", "claude", "--policy", "/absent", status=2,
             input=tool_call(user, "claude", "a" * (4 << 20)))
    assert (user.data / "security-events.jsonl").stat().st_size < 2 << 20


@pytest.mark.parametrize("shell", ["bash", "zsh"])
def test_cd_carries_to_the_agents_shell(box, shell):
    if not box.has(shell):
        pytest.skip(f"{shell} is not installed")
    odd = box.mkdir("it's $(touch x) `a` *")
    box.write("enter", "cd it*")
    for script in ("cd it*", "trap : EXIT; pushd it* >/dev/null", ". ./enter", "cd it*; true &"):
        done = through(box, "claude", script, then=" && pwd", shell=shell)
        assert done.stdout == f"{odd}\n", script
    for script in ("(cd it*)", "cd $(mktemp -d)", "mkdir -p $'a\\n'; cd $'a\\n'"):
        done = through(box, "claude", script, then=" && pwd", shell=shell)
        assert (done.stdout, done.stderr) == (f"{box.work}\n", ""), script
    assert not (box.work / "x").exists()


def test_a_reported_directory_is_only_text(user):
    for forged in ("$(touch ../home/x)", "-", "sub", "/usr\\n/etc"):
        user.mkdir("sub")
        script = f"cd .; pwd() {{ :; }}; builtin() {{ printf -- '{forged}\\n'; }}"
        assert through(user, "claude", script, then=" && pwd").stdout == f"{user.work}\n"
    assert not (user.home / "x").exists()


def test_cd_carries_under_a_policy_that_allows_nothing_else(user):
    policy = user.write(user.top / "p.toml", 'version = "1"\ndefault = "Deny"\n[[rules]]\n'
                        'name = "cd"\noutcome = "Allow"\nmatches = { operation = "cd" }\n')
    assert through(user, "claude", "cd /usr", "--policy", policy, then=" && pwd").stdout == "/usr\n"
    assert ask(user, "claude", "make", "--policy", policy).verdict == "deny"


def test_it_judges_with_the_runs_configuration(user):
    assert ask(user, "claude", "git push").verdict is None
    assert ask(user, "claude", "git push", "--network", "full").verdict == "ask"
    user.write(user.home / ".config/linux-sandbox/config.toml", 'policy = "strict"\n')
    assert ask(user, "claude", "make").verdict == "deny"


def test_hidden_globs_start_at_the_project(user):
    project = user.mkdir("a[1]")
    user.write("a[1]/b.key", "made-up")
    user.write("a[1]/show", "cat ../b.key")
    where = dict(cwd=user.mkdir("a[1]/sub"), env={"CLAUDE_PROJECT_DIR": project})
    assert through(user, "claude", "sh ../show", **where).stdout == "made-up"
    assert through(user, "claude", "sh ../show", "--hide", "*.key", **where).stdout == ""
    user.write(user.home / ".config/linux-sandbox/config.toml", 'hide = ["*.key"]\n')
    assert through(user, "claude", "sh ../show", **where).stdout == ""


def test_the_agents_ids_follow_the_run(box):
    through(box, "claude", "true --password hunter2hunter2")
    ask(box, "claude", DENIED, tool_use_id="call-2")
    seen = events(box)
    assert [(event["event_type"], event["session_id"], event["tool_call_id"]) for event in seen
            ] == [("sandbox_prehook", "talk-1", "call-1"), ("sandbox_start", "talk-1", "call-1"),
                  ("sandbox_exit", "talk-1", "call-1"), ("sandbox_prehook", "talk-1", "call-2")]
    assert len({event["trace_id"] for event in seen[:3]}) == 1
    assert [seen[at]["details"]["result"]["decision"] for at in (0, 3)] == ["sandbox", "block"]
    assert "hunter2" not in json.dumps(seen)
    assert DENIED in box.cli("audit", "log", status=0).stdout


def test_a_failed_record_blocks_nothing(user):
    done = user.cli("hook", "claude", input=tool_call(user, "claude", "make"), status=0,
                    env={"AGENT_SEC_DATA_DIR": user.write("file") / "below"})
    assert Reply(done.stdout).command and done.stderr.count("\n") == 1


def test_a_conversation_can_have_a_sandbox_of_its_own(user):
    def name(session, *flags, **call):
        words = shlex.split(ask(user, "claude", "make", *flags, session_id=session, **call).command)
        return words[words.index("--name") + 1] if "--name" in words else None

    flag = "--per-conversation"
    assert name("a") is None
    assert name("a", flag) == name("a", flag) != name("../b", flag)
    assert name("a", flag, scratchpad_dir=str(user.mkdir(user.top / "pad"))) != name("a", flag)
    start = "cd .; (sleep 600; :) >/dev/null 2>&1 & echo $! >pid"
    try:
        assert through(user, "claude", start, flag, then=" && pwd").stdout == f"{user.work}\n"
        assert through(user, "claude", "cd /proc/$(<pid)", flag).returncode == 0
    finally:
        user.cli("stop", name("talk-1", flag))


def test_claude_prompts_as_it_would_have(user):
    claude_rules(user, allow=["Bash(npm test:*)", "Bash(make)", "Bash(git commit *)"])

    def approved(command, *flags, mode="default"):
        return ask(user, "claude", command, *flags, permission_mode=mode).verdict == "allow"

    for command in ("ls", "git status", "npm test", "cd sub && npm test -- -x 2>&1 | tail", "make",
                    "git commit -m 'a b'", "timeout 5 make >/dev/null"):
        assert approved(command), command
    for command in ("npm tests", "make install", "make; touch a", "make >a", "cat /etc/passwd",
                    "npm test $(touch a)", "LD_PRELOAD=./a.so make", "./make", "$x", "rm a",
                    "PATH=. ; ls", "npm test 'unfinished"):
        assert not approved(command), command
    assert approved("rm a", mode="acceptEdits") and not approved("rm ../a", mode="acceptEdits")
    assert not approved("make", mode="plan") and not approved("make", mode="auto")
    assert approved("cargo build", "--auto-approve") and not approved(ASKED, "--auto-approve")
    assert not approved("cargo build", "--auto-approve", mode="plan")


def test_a_projects_allow_rules_need_the_users_trust(user):
    claude_rules(user, ".claude/settings.json", allow=["Bash(make)"])
    assert ask(user, "claude", "make").verdict is None
    user.write(user.home / ".claude.json",
               json.dumps({"projects": {str(user.work): {"hasTrustDialogAccepted": True}}}))
    assert ask(user, "claude", "make").verdict == "allow"


def test_claudes_deny_and_ask_rules_still_hold(user):
    claude_rules(user, allow=["Bash(git *)"], ask=["Bash(git tag:*)"],
                 deny=["Bash(git commit:*)", "Read(diary)", "Edit(./docs/**)"])
    for command, verdict in {
        "git add .": "allow", "git commit": "deny", "ls && A=1 /usr/bin/git 'commit' -a": "deny",
        "echo $(timeout 5 git commit)": "deny", "echo git commit": "allow", "git tag v1": "ask",
        "cat diary": "deny", "cd a && head b/diary": "deny", "cat my-diary": "allow",
        "echo >docs/a": "deny", "cat docs/a": "allow",
    }.items():
        assert ask(user, "claude", command).verdict == verdict, command
    reply = ask(user, "claude", "git commit", "--auto-approve")
    assert "Bash(git commit:*)" in reply.reason and "settings.json" in reply.reason


def test_rules_on_claudes_command_line_still_hold(user):
    claude = user.start(sys.executable, "-c", "print(flush=True); input()", "--allowedTools",
                        "Edit,Bash(make a)", "Bash(make b)", "--disallowed-tools=Bash(ls:*)",
                        "--model", "Bash(make c)", stdin=-1)
    claude.stdout.readline()
    verdicts = [ask(user, "claude", command, env={"CLAUDE_PID": claude.pid}).verdict
                for command in ("make a", "make b", "ls", "make c")]
    assert verdicts == ["allow", "allow", "deny", None]


@pytest.mark.parametrize("agent, path, text", [
    ("codex", ".codex/rules/a.rules", 'prefix_rule(pattern=["make", "a"], decision="forbidden")'),
    ("gemini", ".gemini/settings.json", '{"tools": {"exclude": ["run_shell_command(make a)"]}}'),
    ("gemini", ".gemini/policies/a.toml",
     '[[rule]]\ncommandPrefix = "make"\ndecision = "deny"\npriority = 1\n'
     '[[rule]]\ncommandPrefix = ["make b"]\ndecision = "allow"\npriority = 2\n'),
    ("cursor", ".cursor/cli-config.json", '{"permissions": {"deny": ["Shell(make a)"]}}'),
])
def test_other_agents_deny_rules_still_hold(user, agent, path, text):
    user.write(user.home / path, text)
    assert ask(user, agent, "make a -j2").verdict == "deny"
    assert ask(user, agent, "make b").verdict == "allow"


@pytest.mark.parametrize("regex, verdicts", [
    ("make a", "deny allow allow"), ("make (a|c)", "ask ask allow"), ("^makes? a", "ask ask allow"),
    ("make a|ls", "ask ask ask"), ("make [(]a|ls", "ask ask ask"), (".*a", "ask ask ask"),
])
def test_what_a_denying_expression_may_match_is_asked_about(user, regex, verdicts):
    user.write(user.home / ".gemini/policies/a.toml",
               f"[[rule]]\ncommandRegex = '{regex}'\ndecision = 'deny'\n")
    assert [ask(user, "gemini", command).verdict
            for command in ("make a", "make b", "ls")] == verdicts.split()


@pytest.mark.parametrize("rule, verdict", [
    ("commandPrefix = 'make'", "ask"), ("commandRegex = '.*b'", "deny"),
    ("commandPrefix = 'make'\nmodes = ['plan']", "deny"),
])
def test_only_a_rule_that_surely_applies_lifts_a_denial(user, rule, verdict):
    user.write(user.home / ".gemini/policies/a.toml",
               "[[rule]]\ncommandPrefix = 'make'\ndecision = 'deny'\npriority = 1\n"
               f"[[rule]]\n{rule}\ndecision = 'ask_user'\npriority = 2\n")
    assert ask(user, "gemini", "make a").verdict == verdict


def test_a_rule_with_a_misspelt_decision_is_asked_about(user):
    user.write(user.home / ".gemini/policies/a.toml",
               '[[rule]]\ncommandPrefix = "make a"\ndecision = "Deny"\n')
    assert [ask(user, "gemini", f"make {goal}").verdict for goal in "ab"] == ["ask", "allow"]
