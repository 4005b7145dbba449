"""Reading a server's error, in whichever form its provider writes one, and saying what to do about it."""

import re
from typing import Any, NamedTuple

LONGEST_CAUSE = 400  # characters
_ADVICE = {  # by what the cause says
    r"tools.*reasoning_effort|reasoning_effort.*tools": (
        'This model takes tools here only with reasoning off: set parameters = { reasoning_effort = "none" }.'
    ),
    r"context.(size|length|window)|n_ctx|max_model_len|prompt is too long": (
        "The dialogue does not fit the model's context. Give a local server a larger one: --ctx-size for llama.cpp, "
        "OLLAMA_CONTEXT_LENGTH for Ollama, --max-model-len for vLLM."
    ),
}


class ServerError(NamedTuple):
    """An error that a server has described in its answer."""

    cause: str
    status: int | None = None  # the HTTP status that it stands for, if it names one

    def explained(self) -> str:
        """Give the cause, and its remedy if we know one."""
        advice = [advice for pattern, advice in _ADVICE.items() if re.search(pattern, self.cause, re.IGNORECASE)]
        return " ".join([self.cause, *advice])


def error_in(answer: Any) -> ServerError | None:
    """Find an answer's error. Gemini puts it in a list; OpenRouter may put it in a choice, and send status 200."""
    if not isinstance(answer := _first(answer), dict):
        return None
    choice = _first(answer.get("choices"))
    if not (error := answer.get("error") or (choice.get("error") if isinstance(choice, dict) else None)):
        return None
    if not isinstance(error, dict):
        return ServerError(str(error)[:LONGEST_CAUSE])
    metadata, code = error.get("metadata"), error.get("code")
    upstream = metadata.get("raw") if isinstance(metadata, dict) else None  # from the provider behind OpenRouter
    cause = ": ".join(str(part) for part in (error.get("message"), upstream) if part)
    return ServerError(cause[:LONGEST_CAUSE], code if isinstance(code, int) and 400 <= code < 600 else None)


def _first(value: Any) -> Any:
    return value[0] if isinstance(value, list) and value else value
