"""What our agents take, beside the stock agent's options."""

from pathlib import Path
from typing import Literal
from urllib.parse import urlsplit

from pydantic import BaseModel, Field, FilePath, field_validator

from dsh_mimic import binary_path


class ProxyOptions(BaseModel):
    preset: Literal["everyday", "mimic", "anchor", "anchor-restore", "minimal", "native"] = Field(
        description="The preset. Under native, nothing is bootstrapped."
    )
    arm: str | None = Field(default=None, description="Its name in reports. Default: the preset.")
    settings: FilePath | None = Field(default=None, description="A dsh-mimic settings file.")
    upstream: str | None = Field(default=None, description="A URL. Default: the provider's.")
    key_variable: str | None = Field(
        default=None,
        description="The variable that holds the key. Default: PROVIDER_API_KEY; none for custom.",
    )
    binary: FilePath | None = Field(
        default=None, description="The dsh-mimic to upload. Default: this package's."
    )

    @field_validator("upstream")
    @classmethod
    def _holds_no_secret(cls, upstream: str | None) -> str | None:
        url = urlsplit(upstream or "")
        if url.query or url.username:
            raise ValueError("it may have no query or login, as Harbor writes it into its logs")
        return upstream

    def linux_binary(self) -> Path:
        path = self.binary or binary_path()
        with path.open("rb") as file:
            if file.read(4) != b"\x7fELF":
                raise ValueError(
                    f"{path} is no Linux program: give the one from a Linux wheel as binary=PATH"
                )
        return path
