"""Our agents over Harbor's real ones, in a sandbox that only records what it is asked."""

import asyncio
import logging
import shlex
from pathlib import Path
from typing import Any
from unittest.mock import AsyncMock, MagicMock

import pytest
from harbor.agents.factory import AgentFactory
from harbor.agents.installed.base import NonZeroAgentExitCodeError
from harbor.environments.base import ExecResult
from harbor.models.agent.context import AgentContext
from harbor.models.trial.config import AgentConfig

KEY = "sk-for-the-proxy-alone"
OTHER_LOGIN = "a-login-for-another-provider"
PROGRAMS = {
    "ClaudeCode": "claude",
    "Codex": "codex",
    "OpenCode": "opencode",
    "Pi": "pi",
    "QwenCode": "qwen",
}


@pytest.fixture(autouse=True)
def _home(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.chdir(tmp_path)
    Path("binary").write_bytes(b"\x7fELF")
    monkeypatch.setenv("DEEPSEEK_API_KEY", KEY)
    for name in ("ANTHROPIC_API_KEY", "CLAUDE_CODE_OAUTH_TOKEN", "OPENAI_API_KEY"):
        monkeypatch.setenv(name, OTHER_LOGIN)


def configured(name: str, model: str = "deepseek/the-model", **options: object) -> AgentConfig:
    return AgentConfig(
        import_path=f"dsh_mimic.harbor:{name}",
        model_name=model,
        kwargs={"preset": "mimic", "binary": "binary", "skip_install": True, **options},
    )


def trial(config: AgentConfig, instruction: str = "Fix it.") -> MagicMock:
    """Returns the sandbox, after a whole trial in it."""
    sandbox = MagicMock(upload_file=AsyncMock(), default_user=None)
    sandbox.exec = AsyncMock(
        return_value=ExecResult(stdout="CODEX_RUNTIME_ID 0 0\n", return_code=0)
    )
    AgentFactory.run_preflight(config)
    agent = AgentFactory.create_agent_from_config(config, logs_dir=Path("logs"))
    asyncio.run(agent.setup(sandbox))
    asyncio.run(agent.run(instruction, sandbox, AgentContext()))
    return sandbox


def launch(sandbox: MagicMock) -> tuple[list[str], dict[str, str]]:
    """Returns the words after `dsh-mimic run`, and their variables."""
    start = "/installed-agent/dsh-mimic run "
    calls = [call.kwargs for call in sandbox.exec.call_args_list]
    (call,) = [call for call in calls if start in call["command"]]
    return shlex.split(call["command"].partition(start)[2]), call["env"]


@pytest.mark.parametrize(("name", "program"), PROGRAMS.items())
def test_each_agent_starts_under_run(name: str, program: str) -> None:
    words, _ = launch(trial(configured(name)))
    assert words[:8] == [
        "--preset=mimic",
        "--provider=deepseek",
        "--locked",
        "--model=the-model",
        "--journal=/logs/agent/journal.jsonl",
        "--key-variable=MIMIC_UPSTREAM_API_KEY",
        "--",
        program,
    ]
    # Each would take the agent past the proxy.
    assert not {"--provider", "--openai-base-url", "--model=the-model"} & set(words[8:])


@pytest.mark.parametrize("name", PROGRAMS)
def test_only_run_gets_a_key(name: str, caplog: pytest.LogCaptureFixture) -> None:
    with caplog.at_level(logging.DEBUG, logger="harbor"):
        sandbox = trial(configured(name))
    assert launch(sandbox)[1]["MIMIC_UPSTREAM_API_KEY"] == KEY
    asked = str(sandbox.exec.call_args_list)
    assert asked.count(KEY) == 1
    assert OTHER_LOGIN not in asked
    assert caplog.records
    assert KEY not in str([vars(record) for record in caplog.records])


def test_harbor_learns_the_key_to_scrub_and_the_host_to_allow() -> None:
    for upstream, expected in [(None, "https://api.deepseek.com"), ("http://h:1", "http://h:1")]:
        config = configured("Pi", upstream=upstream)
        connection = AgentFactory.create_agent_from_config(config, Path("logs")).model_connection
        assert connection.api_key == KEY
        assert connection.inference_base_url.startswith(expected)


def test_an_arm_takes_its_settings_and_upstream() -> None:
    Path("arm.toml").write_text("")
    config = configured("Pi", "custom/a/b", settings="arm.toml", upstream="http://h/$(x) y")
    sandbox = trial(config)
    words, env = launch(sandbox)
    assert {"--config=/installed-agent/dsh-mimic.toml", "--upstream=http://h/$(x) y"} < set(words)
    assert "--model=a/b" in words
    assert KEY not in env.values()
    sandbox.upload_file.assert_any_call(Path("arm.toml"), "/installed-agent/dsh-mimic.toml")
    sandbox.upload_file.assert_any_call(Path("binary"), "/installed-agent/dsh-mimic")


def test_an_instruction_stays_text() -> None:
    instruction = "- don't run pi --print --mode json $(here)"
    assert f" {instruction}" in launch(trial(configured("Pi"), instruction))[0]


def test_a_start_that_we_do_not_know_is_an_error(monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setattr("dsh_mimic.harbor.Pi._launch", lambda _: ("pi --other", ""))
    with pytest.raises(RuntimeError, match="in a way that we don't know"):
        trial(configured("Pi"))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"preset": "mimmic"}, "preset"),
        ({"model": "the-model"}, "PROVIDER/MODEL"),
        ({"key_variable": "UNSET_VARIABLE"}, "set UNSET_VARIABLE"),
        ({"upstream": "http://h?key=1"}, "no query"),
        ({"binary": __file__}, "no Linux program"),
        ({"base_url": "http://h"}, "base_url|upstream"),
    ],
)
def test_a_bad_option_is_refused_before_any_trial(options: dict[str, Any], message: str) -> None:
    with pytest.raises(ValueError, match=message):
        AgentFactory.run_preflight(configured("Pi", **options))


def test_opencode_takes_no_snapshots() -> None:
    asked = str(trial(configured("OpenCode")).exec.call_args_list)
    assert '"snapshot": false' in asked


@pytest.mark.parametrize("name", PROGRAMS)
def test_a_failed_exit_is_graded_whatever_the_agent_printed(name: str) -> None:
    agent: Any = AgentFactory.create_agent_from_config(configured(name), logs_dir=Path("logs"))
    sandbox = MagicMock(default_user=None)
    sandbox.exec = AsyncMock(return_value=ExecResult(stdout="Not logged in", return_code=1))
    with pytest.raises(NonZeroAgentExitCodeError) as raised:
        asyncio.run(agent.exec_as_agent(sandbox, "agent"))
    assert raised.type is NonZeroAgentExitCodeError
