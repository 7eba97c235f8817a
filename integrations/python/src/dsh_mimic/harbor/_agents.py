"""The agents that both Harbor and `dsh-mimic run` know."""

import shlex
from typing import Any, override

import harbor.agents.installed.claude_code as claude_code
import harbor.agents.installed.codex as codex
import harbor.agents.installed.opencode as opencode
import harbor.agents.installed.pi as pi
import harbor.agents.installed.qwen_code as qwen_code
from harbor.environments.base import BaseEnvironment
from harbor.models.agent.context import AgentContext

from dsh_mimic.harbor._options import ProxyOptions
from dsh_mimic.harbor._proxied import Proxied


class ClaudeCodeOptions(ProxyOptions, claude_code.ClaudeCodeOptions):
    pass


class ClaudeCode(Proxied, claude_code.ClaudeCode):
    """Claude Code under `dsh-mimic run`."""

    options_model = ClaudeCodeOptions  # type: ignore[assignment]

    @override
    def _launch(self) -> tuple[str, str]:
        start = "claude --verbose --output-format=stream-json "
        return start, start

    @override
    def _resolve_auth_env(self) -> dict[str, str]:
        # The stock agent would carry the user's Anthropic login into the sandbox.
        return dict(self.mcp_header_env.env)


class CodexOptions(ProxyOptions, codex.CodexOptions):
    pass


class Codex(Proxied, codex.Codex):
    """Codex under `dsh-mimic run`."""

    options_model = CodexOptions  # type: ignore[assignment]

    @override
    def _launch(self) -> tuple[str, str]:
        return "codex exec ", "codex exec "


class OpenCodeOptions(ProxyOptions, opencode.OpenCodeOptions):
    pass


class OpenCode(Proxied, opencode.OpenCode):
    """opencode under `dsh-mimic run`."""

    options_model = OpenCodeOptions  # type: ignore[assignment]
    # With snapshots, it ends on a broken pipe to git after its work is done.
    _DEFAULT_CONFIG: dict[str, Any] = {"snapshot": False}  # noqa: RUF012

    @override
    def _launch(self) -> tuple[str, str]:
        return f"opencode --model={shlex.quote(self._model)} run ", "opencode run "


class PiOptions(ProxyOptions, pi.PiOptions):
    pass


class Pi(Proxied, pi.Pi):
    """Pi under `dsh-mimic run`."""

    options_model = PiOptions  # type: ignore[assignment]

    @override
    def _launch(self) -> tuple[str, str]:
        return "pi --print --mode json ", "pi --print --mode json "

    @override
    async def run(
        self, instruction: str, environment: BaseEnvironment, context: AgentContext
    ) -> None:
        # After a space, a list is no option to Pi, and `@name` no file.
        space = " " if instruction.startswith(("-", "@")) else ""
        await super().run(space + instruction, environment, context)


class QwenCodeOptions(ProxyOptions, qwen_code.QwenCodeOptions):
    pass


class QwenCode(Proxied, qwen_code.QwenCode):
    """Qwen Code under `dsh-mimic run`."""

    options_model = QwenCodeOptions  # type: ignore[assignment]

    @override
    def _launch(self) -> tuple[str, str]:
        stock = (
            'qwen --yolo --auth-type openai --model "$OPENAI_MODEL" '
            '--openai-api-key "$OPENAI_API_KEY" '
            '--openai-base-url "${OPENAI_BASE_URL:-https://api.openai.com/v1}" '
        )
        return stock, "qwen --yolo "
