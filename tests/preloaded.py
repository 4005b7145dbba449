"""What a test's server is forked from. Loading the product and New York once saves seconds on every start."""

import os
import signal
import sys
from unittest.mock import patch

import crowdstage
import webchat.server.running  # noqa: F401
from dm import load_domain

load_domain("transit").warm_up()


def run_command(arguments, environment, output, constants, errors=None):
    """Run a command as a shell would, in a process group of its own. By default its errors also go to `output`."""
    os.setpgrp()
    signal.signal(signal.SIGINT, signal.default_int_handler)
    os.environ.clear()
    os.environ.update(environment)
    sys.stdout = os.fdopen(os.dup(output.fileno()), "w")
    os.dup2(os.open(errors, os.O_WRONLY | os.O_CREAT | os.O_APPEND) if errors else output.fileno(), 2)
    for name, value in constants.items():
        patch(name, value).start()
    crowdstage.main(list(map(str, arguments)))
