"""A bot behind Rasa's REST channel."""

import re
from pathlib import Path
from typing import Any, ClassVar

from pydantic import BaseModel, TypeAdapter

from dm.bots.api import ToolsApi
from dm.bots.base import Bot, BotReply, BotRequest
from dm.bots.endpoint import Endpoint, EndpointSettings
from dm.domain import Domain

PICTURE = "(The assistant sent a picture, which this chat cannot show.)"


class _Button(BaseModel):
    title: str


class _Message(BaseModel):
    text: str | None = None
    image: str | None = None
    buttons: list[_Button] | None = None
    custom: Any = None

    def lines(self) -> list[str]:
        choices = [f"\u2022 {button.title}" for button in self.buttons or ()]
        return list(filter(None, [self.text, self.image and PICTURE, *choices]))


_MESSAGES = TypeAdapter(list[_Message])


class RasaBot(Bot):
    """Posts each message to Rasa's REST channel, and serves the tools over HTTP meanwhile."""

    NEEDS: ClassVar = {"url": "http://127.0.0.1:5005"}
    SETTINGS = EndpointSettings

    def __init__(self, settings: EndpointSettings, folder: Path, url: str) -> None:
        super().__init__(settings, folder)
        # Rasa keeps the conversation itself, so a message that it got twice would be said twice.
        self.endpoint = Endpoint(url, "/webhooks/rest/webhook", settings, is_repeatable=False)

    def check(self, domain: Domain) -> None:
        self.endpoint.key()

    def reply(self, request: BotRequest) -> BotReply:
        with (request.context.tools_api or ToolsApi()).offering(request) as tools_url:
            body = {
                "sender": request.context.key,
                "message": re.sub(r"^[\s/]+", "", request.text).strip(),  # Rasa would obey "/restart" as a command
                "metadata": {"tools_url": tools_url, **request.briefing()},
            }
            messages = self.endpoint.post(body, _MESSAGES, request.deadline)
        attached = [message.custom.get("offer") for message in messages if isinstance(message.custom, dict)]
        offer = next((offer for offer in reversed(attached) if isinstance(offer, dict)), None)
        return BotReply("\n".join(line for message in messages for line in message.lines()), offer)
