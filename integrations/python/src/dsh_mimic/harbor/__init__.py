"""Harbor agents that start under `dsh-mimic run`, inside each trial's sandbox.

Each is Harbor's stock agent, with its installer, options and trajectory:

    harbor run -p TASKS -a dsh_mimic.harbor:Pi -m deepseek/deepseek-v4-pro --ak preset=mimic
"""

from dsh_mimic.harbor._agents import ClaudeCode, Codex, OpenCode, Pi, QwenCode

__all__ = ["ClaudeCode", "Codex", "OpenCode", "Pi", "QwenCode"]
