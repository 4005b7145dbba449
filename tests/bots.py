"""Local stand-ins for outside bots. Each refuses a request that breaks its documented contract."""

import json
import re
import threading
from datetime import datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

import requests

from dm import Item


class Raw(NamedTuple):
    """An answer that is sent as it stands."""

    status: int
    body: object = ""
    headers: dict = {}  # noqa: RUF012


class StandIn(ThreadingHTTPServer):
    """`answers` are used in turn, and the last one for ever. One may be a function of the request's body."""

    request_queue_size = 512

    def __init__(self, *answers, key=None):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.answers, self.key, self.requests, self.breaches = list(answers), key, [], []
        self.url = f"http://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()
        assert not self.breaches

    def handle_error(self, *_):
        """The client may have given up waiting."""

    def has_the_key(self, path, headers):
        return headers["Authorization"] == (self.key and f"Bearer {self.key}")

    def answer(self, path, headers, body):
        self.requests.append(body)
        if not self.has_the_key(path, headers):
            return Raw(401, {"error": {"message": f"Incorrect API key: {headers['Authorization']}"}})
        try:
            assert headers["Content-Type"] == "application/json"
            self.check(path, body)
        except (AssertionError, LookupError, ValueError) as breach:
            self.breaches.append(breach)
            return Raw(400, {"error": {"message": repr(breach)}})
        answer = self.answers.pop(0) if len(self.answers) > 1 else self.answers[0]
        answer = answer(body) if callable(answer) else answer
        return answer if isinstance(answer, Raw) else Raw(200, self.wrap(answer, body))


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        status, body, headers = self.server.answer(self.path, self.headers, request)
        content = (body if isinstance(body, str) else json.dumps(body)).encode()
        self.send_response(status)
        for name, value in {"Content-Length": len(content), **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *_):
        """Quietly."""


class OpenAi(StandIn):
    """Chat completions, as the types of the `openai` client describe them. An answer is a text, or tool calls."""

    def __init__(self, *answers, key=None):
        super().__init__(*answers, key=key)
        self.url += "/v1"

    def check(self, path, body):
        assert path == "/v1/chat/completions"
        assert isinstance(body["model"], str)
        assert body.keys() <= {"model", "messages", "tools", "tool_choice", "temperature", "max_completion_tokens"}
        for tool in body.get("tools", []):
            function = tool["function"]
            assert tool["type"] == "function"
            assert re.fullmatch(r"[\w-]{1,64}", function["name"], re.ASCII)
            assert function["parameters"]["type"] == "object"
            assert set(function["parameters"]["required"]) <= function["parameters"]["properties"].keys()
        unanswered = []
        for message in body["messages"]:
            assert message["role"] in ("system", "developer", "user", "assistant", "tool")
            assert isinstance(message["content"], str | list) or message["tool_calls"]
            assert message.get("tool_calls") != []
            if message["role"] == "tool":
                unanswered.remove(message["tool_call_id"])
                continue
            assert not unanswered
            for call in message.get("tool_calls", []):
                assert (call["type"], type(call["function"]["arguments"])) == ("function", str)
                assert re.fullmatch(r"[\w-]{1,64}", call["function"]["name"], re.ASCII)
                assert isinstance(json.loads(call["function"]["arguments"]), dict)  # vLLM and llama.cpp parse them
                unanswered.append(call["id"])
        assert not unanswered
        assert body["messages"][-1]["role"] in ("user", "tool")

    def wrap(self, answer, body):
        message = {"role": "assistant", "content": answer, "refusal": None}
        if isinstance(answer, list):
            calls = [{"id": f"call_{n}", "type": "function", "function": call} for n, call in enumerate(answer)]
            message |= {"content": None, "tool_calls": calls}
        choice = {"index": 0, "finish_reason": "tool_calls" if isinstance(answer, list) else "stop", "message": message}
        usage = {"prompt_tokens": 100, "completion_tokens": 10, "total_tokens": 110}
        head = {"id": "chatcmpl-1", "object": "chat.completion", "created": 0, "model": f"{body['model']}-2026-01-01"}
        return head | {"choices": [choice], "usage": usage}


class _Reasoner(OpenAi):
    """A provider that adds reasoning to its messages, and refuses a history in which one has lost or changed it."""

    def __init__(self, *answers):
        super().__init__(*answers)
        self.sent = []

    def check(self, path, body):
        super().check(path, body)
        for message in body["messages"]:
            assert message["role"] != "assistant" or self.reasoning_in(message) in self.sent

    def wrap(self, answer, body):
        completion = super().wrap(answer, body)
        self.add_reasoning(message := completion["choices"][0]["message"], f"private thought {len(self.sent)}")
        self.sent.append(self.reasoning_in(message))
        return completion


class DeepSeek(_Reasoner):
    """With tools, `reasoning_content` comes back in all later requests (DeepSeek's "Thinking Mode"). Kimi is alike."""

    def add_reasoning(self, message, thought):
        message["reasoning_content"] = thought if len(self.sent) != 1 else ""  # even when it is empty

    def reasoning_in(self, message):
        return message["reasoning_content"]


class OpenRouter(_Reasoner):
    """`reasoning_details` comes back unchanged (OpenRouter's "Reasoning Tokens")."""

    def add_reasoning(self, message, thought):
        details = [{"type": "reasoning.text", "text": thought, "signature": None, "index": 0}]
        message |= {"reasoning": thought, "reasoning_details": details}

    def reasoning_in(self, message):
        return message["reasoning_details"]


class Gemini(_Reasoner):
    """A message's first tool call has a thought signature, which comes back on it."""

    def add_reasoning(self, message, thought):
        for first in message.get("tool_calls", [])[:1]:
            first["extra_content"] = {"google": {"thought_signature": thought}}

    def reasoning_in(self, message):
        return [first["extra_content"] for first in message.get("tool_calls", [])[:1]]


class Azure(OpenAi):
    """The v1 API takes a bearer key. A deployment's own address takes `api-key`, and needs a version."""

    def __init__(self, *answers, key):
        super().__init__(*answers, key=key)
        self.url = self.url.removesuffix("/v1")

    def has_the_key(self, path, headers):
        return headers["api-key"] == self.key if "/deployments/" in path else super().has_the_key(path, headers)

    def check(self, path, body):
        assert re.fullmatch(r"/openai/(v1/chat/completions|deployments/\w+/chat/completions\?api-version=[\w-]+)", path)
        super().check("/v1/chat/completions", body)


class Rasa(StandIn):
    """The REST channel. An answer is a text, or a list of messages."""

    def check(self, path, body):
        assert path == "/webhooks/rest/webhook"
        assert isinstance(body["sender"], str) and isinstance(body["message"], str)
        assert not body["message"].strip().startswith("/")  # which Rasa takes for an intent
        assert body.keys() <= {"sender", "message", "metadata"}

    def wrap(self, answer, body):
        messages = [{"text": answer}] if isinstance(answer, str) else answer
        return [{"recipient_id": body["sender"], **message} for message in messages]


def call(name, arguments):
    return {"name": name, "arguments": arguments if isinstance(arguments, str) else json.dumps(arguments)}


def last_result(body):
    return json.loads([message for message in body["messages"] if message["role"] == "tool"][-1]["content"])


def look_up(body, tool, arguments):
    """As a Rasa action would."""
    with requests.Session() as http:
        http.trust_env = False
        return http.post(f"{body['metadata']['tools_url']}/{tool}", json=arguments, timeout=10)


def agent(service):
    """A model that does as it is told in any domain, with our own SLU for its understanding."""

    def answer(body):
        messages, wishes = body["messages"], {}
        if messages[-1]["role"] == "tool":
            return last_result(body).get("summary", "Where do you mean?")
        now = datetime.strptime(re.search(r"[\d-]{10}, [\d:]{5}", messages[0]["content"])[0], "%Y-%m-%d, %H:%M")
        for text in (message["content"] for message in messages if message["role"] == "user"):
            items = service.understand(text, [Item("reqmore")], now)
            said = {slot: value for act, slot, value in items if act == "inform" and slot in service.ontology.slots}
            wishes = {slot: value for slot, value in wishes.items() if "_time" not in slot or not said} | said
        asked = [item.slot for item in items if item.act == "request"]
        if asked and not said and any(message["role"] == "tool" for message in messages):
            details = last_result(body).get("details", {})
            return "\n".join(f"{service.label(slot)}: {details.get(slot) or 'not known'}" for slot in asked)
        return [call(body["tools"][0]["function"]["name"], wishes)] if wishes else "What are you looking for?"

    return answer
