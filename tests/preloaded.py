"""What a test's server is forked from. Loading the product and New York once saves seconds on every start."""

import os
import sys

import crowdstage
import webchat.server.running  # noqa: F401
from dm import load_domain

load_domain("transit").warm_up()


def run_command(arguments, prelude, environment, output):
    os.environ.clear()
    os.environ.update(environment)
    sys.stdout = os.fdopen(os.dup(output.fileno()), "w")
    exec(prelude, {})
    crowdstage.main(list(map(str, arguments)))
