"""How much do workers who wait on a slow bot add to anyone's turn?

    python -m benchmarks.slow_bot [--workers 400] [--delay 2] [--seconds 30] [--pause 5] [--look-ups]

The load benchmark's workers meet `tuned` in half of their tasks. In the rest they meet an OpenAI-compatible stand-in
that takes --delay seconds. Everything stays on loopback. It needs Linux.
"""

import asyncio
import gc
import json
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from multiprocessing import get_context

import click

from analysis.log.database import Log
from benchmarks.crowd import Crowd
from benchmarks.load import PAUSE, at_work, served, spread

REPLY = "This is the slow bot."
CALL = {"id": "1", "function": {"name": "find_connection", "arguments": '{"from": "Union Square", "to": "Bronx Zoo"}'}}
STUDY = """
[[conditions]]
name = "ours"
policy = "tuned"
error_rate = 0.15

[[conditions]]
name = "bot"
policy = "openai"
url = "http://127.0.0.1:{port}/v1"
model = "slow"
error_rate = 0.15
"""


class SlowBot(BaseHTTPRequestHandler):
    delay, looks_up = 0.0, False
    protocol_version = "HTTP/1.1"

    def do_POST(self) -> None:
        messages = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["messages"]
        time.sleep(self.delay / (1 + self.looks_up))
        is_calling = self.looks_up and messages[-1]["role"] == "user"
        message = {"tool_calls": [CALL]} if is_calling else {"content": REPLY}
        body = json.dumps({"choices": [{"message": message}]}).encode()
        self.wfile.write(b"HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n%s" % (len(body), body))


class BotServer(ThreadingHTTPServer):
    request_queue_size = 1024


async def measure(crowd: Crowd, workers: int, delay: float, seconds: float) -> None:
    async with at_work(crowd, workers):
        crowd.timings.clear()
        await asyncio.sleep(seconds)
    turns = [timing for timing in crowd.timings if timing.event == "say"]
    print(f"{'tuned':24}{spread([turn.seconds for turn in turns if turn.reply != REPLY])}")
    print(f"{'the bot, less its delay':24}{spread([turn.seconds - delay for turn in turns if turn.reply == REPLY])}")
    print(f"{len(crowd.errors) + crowd.breaks} errors")


@click.command(help=__doc__)
@click.option("--workers", type=click.IntRange(10, 2000), default=400)
@click.option("--delay", type=click.FloatRange(0.1, 25), default=2)
@click.option("--seconds", type=click.FloatRange(10, 600), default=30)
@click.option("--pause", type=click.FloatRange(0, 15), default=PAUSE, help="Seconds from one turn to the next.")
@click.option("--look-ups", is_flag=True, help="The bot finds a connection in every turn.")
def main(workers: int, delay: float, seconds: float, pause: float, look_ups: bool) -> None:
    gc.disable()  # or our own pauses would count as the server's
    SlowBot.delay, SlowBot.looks_up = delay, look_ups
    bot_server = BotServer(("127.0.0.1", 0), SlowBot)
    (bot := get_context("fork").Process(target=bot_server.serve_forever, daemon=True)).start()
    with served(STUDY.format(port=bot_server.server_port), places=100_000, tasks=3) as server:
        asyncio.run(measure(Crowd(server.port, pause), workers, delay, seconds))
        with Log.for_reading(server.folder) as log:
            if fault := log.value("select fault from turns where fault not null"):  # it would be timed as `tuned`'s
                raise RuntimeError(fault)
        bot.terminate()  # first, or it would report each connection that the server drops


if __name__ == "__main__":
    main()
