"""A researcher's function as a tool: its schema, and the check of a call's arguments against that."""

import inspect
import re
from collections.abc import Callable, Mapping
from typing import Any

import docstring_parser
from jsonschema import Draft202012Validator, SchemaError
from jsonschema.exceptions import best_match
from pydantic import BaseModel, ConfigDict, Field, PydanticUserError, ValidationError, create_model

from dm.errors import InputError, ToolError
from dm.turn import Json

Function = Callable[..., Any]

_NAME = re.compile(r"[A-Za-z0-9_-]{1,64}")  # as OpenAI's API demands


class FunctionTool:
    """A function whose first parameter is the dialogue's database, with its schema."""

    def __init__(self, function: Function, schema: Mapping[str, Any] | None = None) -> None:
        """`schema` is a function's description in OpenAI's chat API. By default it comes from the function itself."""
        if not (callable(function) and isinstance(schema, Mapping | None)):
            raise InputError(f"{function!r:.60} cannot be a tool. Give a function, or a pair of one and its schema.")
        self.function = function
        self._model = None if schema and "parameters" in schema.get("function", schema) else _arguments_model(function)
        documented = docstring_parser.parse(inspect.getdoc(function) or "").description or ""
        own = {"name": getattr(function, "__name__", ""), "description": documented.strip()}
        derived = {"parameters": _parameters(self._model)} if self._model else {}
        self.schema: Json = own | derived | dict(schema.get("function", schema) if schema else {})
        self.name: str = self.schema["name"]
        if not _NAME.fullmatch(self.name):
            raise InputError(f"A tool cannot be called {self.name!r}. Use up to 64 letters, digits, _ and -.")
        try:
            Draft202012Validator.check_schema(self.schema["parameters"])
        except SchemaError as error:
            raise InputError(f"The parameters of {self.name} are not a JSON Schema: {error.message:.200}") from None
        self._validator = Draft202012Validator({"additionalProperties": False} | self.schema["parameters"])

    def run(self, database: Any, arguments: object) -> Any:
        """Call the function. Arguments that do not fit the schema raise a ToolError, which is written for the bot."""
        if not isinstance(arguments, dict):
            raise ToolError("The arguments are not a JSON object. Send one, with a key for each parameter.")
        if problem := best_match(self._validator.iter_errors(arguments)):
            where = ".".join(map(str, problem.absolute_path)) or "the arguments"
            raise ToolError(f"Check {where} of {self.name}: {problem.message:.300}")
        return self.function(database, **self._typed(arguments))

    def _typed(self, arguments: Json) -> Json:
        """Give each argument the type that the function declares, such as a date."""
        if not self._model:
            return arguments
        try:
            parsed = self._model.model_validate(arguments)
        except ValidationError as error:
            problem = error.errors()[0]
            raise ToolError(f"Check {'.'.join(map(str, problem['loc']))} of {self.name}: {problem['msg']}") from None
        fields = self._model.model_fields.items()
        return {str(field.alias): getattr(parsed, name) for name, field in fields if field.alias in arguments}


def _arguments_model(function: Function) -> type[BaseModel]:
    name = getattr(function, "__name__", "a tool")
    documented = docstring_parser.parse(inspect.getdoc(function) or "")
    described = {parameter.arg_name: parameter.description for parameter in documented.params}
    try:
        parameters = list(inspect.signature(function, eval_str=True).parameters.values())
        if not parameters or inspect.iscoroutinefunction(function):
            raise TypeError("it must be a plain function, whose first parameter is the database")
        # Fields are numbered, since a parameter may have a name that pydantic keeps for itself.
        fields: dict[str, Any] = {
            f"field_{number}": (
                Any if one.annotation is one.empty else one.annotation,
                Field(
                    ... if one.default is one.empty else one.default,
                    alias=one.name,
                    description=described.get(one.name),
                ),
            )
            for number, one in enumerate(parameters[1:])
            if one.kind not in (one.VAR_POSITIONAL, one.VAR_KEYWORD)
        }
        return create_model(name, __config__=ConfigDict(extra="forbid"), **fields)
    except (TypeError, NameError, ValueError, PydanticUserError) as error:
        raise InputError(f"No schema could be made for {name}: {error!s:.200}. Mend it, or give its schema.") from None


def _parameters(model: type[BaseModel]) -> Json:
    schema = model.model_json_schema()
    for part in (schema, *schema["properties"].values()):
        part.pop("title", None)
    return {"required": []} | schema
