"""Writing a small tool domain for a researcher to edit."""

from pathlib import Path

from dm.errors import InputError
from dm.files import write_whole

STARTER = Path(__file__).with_name("starter")


def new_tool_domain(folder: Path | str) -> Path:
    """Write a working tool domain, with a bot and a study to try it in.

    Args:
        folder: Where to write. It must be new or empty.

    Returns:
        The path of the domain's file. `load_domain(folder)` loads it.

    Example:
        dm.new_tool_domain("shop")
    """
    folder = Path(folder)
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise InputError(f"{folder} already exists, and is not empty. Choose another folder.")
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"{folder}: cannot make it ({error.strerror}). Choose another folder.") from error
    for template in STARTER.glob("*.txt"):
        write_whole(folder / template.stem, template.read_bytes())
    return folder / "domain.py"
