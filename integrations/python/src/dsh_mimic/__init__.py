"""The dsh-mimic command, as pip installs it."""

from dsh_mimic._binary import binary_path

__all__ = ["binary_path"]
