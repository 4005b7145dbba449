"""Settings files: reading TOML, and saying what is wrong with it in the user's terms."""

import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, TypeVar, get_args, get_origin

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationError

from dm.errors import InputError, suggest
from dm.files import MB, read_text
from dm.pipeline.acts import Item

LONGEST = 5 * MB

Model = TypeVar("Model", bound=BaseModel)
Chance = Annotated[float, Field(ge=0, le=1)]


def _is_an_item(text: str) -> str:
    Item.read(text)
    return text


WrittenItem = Annotated[str, AfterValidator(_is_an_item)]


class Settings(BaseModel):
    """A table of a settings file. A key that is misspelt is an error, not a default."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)


def read_toml(path: Path) -> dict[str, Any]:
    """Read a TOML file. A mistake in it is refused with its line."""
    text = read_text(path, limit=LONGEST)
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        # The parser's message gives a line's number, but not its key.
        number = str(error).rpartition("at line ")[2].partition(",")[0]
        line = text.split("\n")[int(number) - 1 if number.isdigit() else -1].strip()
        line = line.replace("\N{NO-BREAK SPACE}", "<no-break space>")
        raise InputError(
            f"{path}: {error}, in `{line:.80}`. Write each key once, as key = value, with text in straight quotes."
        ) from None
    except (RecursionError, ValueError):
        raise InputError(f"{path} has a number that is too long, or brackets nested too deeply. Shorten it.") from None


def validated(model: type[Model], data: object, where: object) -> Model:
    """Check `data` against a model. Each problem is refused with `where`, its key and the fix."""
    try:
        return model.model_validate(data)
    except ValidationError as error:
        problems = dict.fromkeys(_explain(model, problem) for problem in error.errors())
        raise InputError("\n".join(f"{where}: {problem}" for problem in problems)) from None


def _explain(model: type[BaseModel], problem: Mapping[str, Any]) -> str:
    key = "".join(f"[{part + 1}]" if isinstance(part, int) else f".{part}" for part in problem["loc"])
    key = key.lstrip(".").removesuffix(".[key]")
    if problem["type"] == "extra_forbidden":
        return f"{key} is not a key. {suggest(problem['loc'][-1], _keys_at(model, problem['loc'][:-1]))}"
    if problem["type"] == "missing":
        return f"{key} is missing. Add it."
    if problem["type"] == "too_long":
        return f"{key} has {len(problem['input']):,} entries, and the limit is {problem['ctx']['max_length']:,}."
    if problem["type"] == "value_error":
        return f"{key}: {problem['ctx']['error']}".removeprefix(": ")
    return f"{key} cannot be {problem['input']!r:.60}. {problem['msg'].replace('Input should', 'It should')}."


def _keys_at(model: type[BaseModel], path: tuple[str | int, ...]) -> list[str]:
    kind: Any = model
    for part in path:
        kind = kind.model_fields[part].annotation if hasattr(kind, "model_fields") else get_args(kind)[-1]
        kind = get_args(kind)[0] if get_origin(kind) is Annotated else kind
    return [name for name, field in getattr(kind, "model_fields", {}).items() if not field.exclude]
