"""Finds dist/ and web/: inside the installed package, or at the root of a checkout."""

from pathlib import Path

from .._errors import TabsideError

HERE = Path(__file__).parent
CHECKOUT = HERE.parents[2]


def asset_folder(name: str) -> Path:
    for folder in (HERE / "bundled" / name, CHECKOUT / name):
        if folder.is_dir():
            return folder
    raise TabsideError("PLATFORM_UNSUPPORTED", f"The {name} folder is missing. In a checkout, run: npm run build")
