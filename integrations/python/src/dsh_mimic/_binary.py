"""Where the installer put the command."""

from importlib.metadata import distributions
from pathlib import Path

_NAMES = ("dsh-mimic", "dsh-mimic.exe")


def binary_path() -> Path:
    """Return the path of the command that was installed with this package.

    PATH plays no part, since a copy there may be another version or need a newer glibc.

    Raises:
        FileNotFoundError: The package did not come from a wheel, or the command was removed.
    """
    site = Path(__file__).parent.parent
    recorded = [
        file
        for distribution in distributions(name="dsh-mimic", path=[str(site)])
        for file in distribution.files or []
        if file.name in _NAMES
    ]
    # `pip install --target` moves the command into the target after it has recorded its path.
    moved = [site / "bin" / name for name in _NAMES]
    for path in [*moved, *(site / file for file in recorded)]:
        if path.is_file():
            return path.resolve()
    raise FileNotFoundError(
        f"no dsh-mimic command was installed with the package in {site}: install the wheel with pip"
    )
