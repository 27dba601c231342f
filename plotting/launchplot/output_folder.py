"""Keeps a command from overwriting a page that it did not write."""

from pathlib import Path

from launchplot.errors import InputError

_FOOTER_BYTES = 1000


def check_output_folder(folder: Path, command: str, signature: str) -> None:
    """`signature` is the text in the footer of each page that this command writes."""
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder}: the output must be a folder, and this is a file")
    page = folder / "index.html"
    if not page.is_file():
        return
    with page.open("rb") as file:
        file.seek(max(page.stat().st_size - _FOOTER_BYTES, 0))
        footer = file.read()
    if footer and signature.encode() not in footer:
        raise InputError(
            f"{page}: `launchplot {command}` did not write this page, and will not overwrite it; "
            "give another folder with -o, or move the page away"
        )
