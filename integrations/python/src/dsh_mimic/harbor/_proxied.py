"""What puts `dsh-mimic run` around a stock agent."""

import shlex
from abc import abstractmethod
from collections.abc import Callable, Mapping
from typing import Any, ClassVar, override

from harbor.agents.agent_auth_resolution import ModelConnectionSpec, ResolvedModelConnection
from harbor.agents.installed.base import BaseInstalledAgent, ErrorPattern
from harbor.environments.base import BaseEnvironment
from harbor.models.agent.context import AgentContext

from dsh_mimic.harbor._options import ProxyOptions

BINARY = "/installed-agent/dsh-mimic"
SETTINGS = "/installed-agent/dsh-mimic.toml"
JOURNAL = "journal.jsonl"
# Harbor hides the value of a variable with such a name, and `run` keeps it from the agent.
KEY = "MIMIC_UPSTREAM_API_KEY"


def split_model(name: str | None) -> tuple[str, str]:
    provider, _, model = (name or "").partition("/")
    if not (provider and model):
        raise ValueError("name the model as PROVIDER/MODEL, such as deepseek/deepseek-v4-pro")
    return provider, model


class Proxied(BaseInstalledAgent):
    """The stock agent is given no address and no key: `run` points it, as on any machine."""

    options: Any
    # In a job that `eval` did not write, a guess from the agent's output could skip the test.
    ERROR_PATTERNS: ClassVar[list[ErrorPattern]] = []

    def __init__(self, *args: Any, model_name: str | None = None, **kwargs: Any) -> None:  # noqa: ANN401
        self._provider, self._model = split_model(model_name)
        self._has_launched = False
        kwargs["skip_model_parsing"] = True
        super().__init__(*args, model_name=self._model, **kwargs)

    @abstractmethod
    def _launch(self) -> tuple[str, str]:
        """How the stock agent's command starts, and the same without what `run` decides."""

    @classmethod
    @override
    def preflight(
        cls, kwargs: dict[str, Any] | None = None, env: Mapping[str, str] | None = None
    ) -> None:
        super().preflight(kwargs, env)
        ProxyOptions.model_validate(kwargs or {}).linux_binary()

    @classmethod
    @override
    def resolve_model_connection_for_execution(
        cls,
        model_name: str | None,
        resolve_env: Callable[..., tuple[str, str] | None],
        **options: Any,
    ) -> ResolvedModelConnection:
        """Tells Harbor only the key to scrub from its files, and the host to let through."""
        if any(options.get(it) for it in ("base_url", "model_api_key_name", "model_api_format")):
            raise ValueError(
                "dsh-mimic makes the connection: use the options upstream and key_variable"
            )
        provider, model = split_model(model_name)
        chosen = options.get("kwargs") or {}
        usual = None if provider == "custom" else f"{provider.partition('-')[0].upper()}_API_KEY"
        variable = chosen.get("key_variable") or usual
        found = resolve_env(variable) if variable else None
        if variable and not (found and found[1].strip()):
            raise ValueError(f"no key for {provider}: set {variable}")
        return ResolvedModelConnection(
            provider=provider,
            model_id=model,
            api_key=found[1].strip() if found else None,
            api_key_source_name=variable,
            inferred_base_url=chosen.get("upstream")
            or ModelConnectionSpec().default_base_url(provider, None),
        )

    @property
    @override
    def model_connection(self) -> ResolvedModelConnection:
        return self._resolve_model_connection(f"{self._provider}/{self._model}")

    @classmethod
    @override
    def check_model_credentials(cls, connection: ResolvedModelConnection, **_: Any) -> None:
        """The stock agent's own login plays no part."""

    @override
    async def configure(self, environment: BaseEnvironment) -> None:
        await super().configure(environment)
        await environment.upload_file(self.options.linux_binary(), BINARY)
        uploaded = [BINARY]
        if self.options.settings:
            await environment.upload_file(self.options.settings, SETTINGS)
            uploaded.append(SETTINGS)
        await self.exec_as_root(environment, shlex.join(["chmod", "755", *uploaded]))
        # A binary for another architecture, or a bad setting, is no failure at the task.
        await self.exec_as_agent(environment, f"{shlex.join(self._command('config'))} >/dev/null")

    @override
    async def run(
        self, instruction: str, environment: BaseEnvironment, context: AgentContext
    ) -> None:
        self._has_launched = False
        await super().run(instruction, environment, context)  # type: ignore[safe-super]
        if not self._has_launched:
            raise RuntimeError(f"this Harbor starts {self.name()} in a way that we don't know")

    @override
    async def exec_as_agent(
        self,
        environment: BaseEnvironment,
        command: str,
        env: dict[str, str] | None = None,
        cwd: str | None = None,
        timeout_sec: int | None = None,
    ) -> object:
        stock, ours = self._launch()
        # The first match is the program, since the instruction comes after it.
        before, found, after = command.partition(stock)
        if found:
            self._has_launched = True
            run = [*self._command("run"), "--locked"]
            run += [f"--model={self._model}", f"--journal={self.environment_logs_dir / JOURNAL}"]
            if key := self.model_connection.api_key:
                run.append(f"--key-variable={KEY}")
                env = {**(env or {}), KEY: key}
            command = f"{before}{shlex.join(run)} -- {ours}{after}"
        return await super().exec_as_agent(environment, command, env, cwd, timeout_sec)

    def _command(self, name: str) -> list[str]:
        command = [BINARY, name, f"--preset={self.options.preset}", f"--provider={self._provider}"]
        if self.options.settings:
            command.append(f"--config={SETTINGS}")
        if self.options.upstream:
            command.append(f"--upstream={self.options.upstream}")
        return command
