"""Tasks, their judge, the noise and the simulated user. Start with `Chat` or `simulate`.

`metadata` describes the `tasks`, the `users` and the `noise`; `dialogue` joins them to the system, a turn at a time;
and a `simulation` puts a user through a whole task, which `runs` does many times.

The names in `__init__.pyi` are the API. Each is imported on first use, which keeps `--help` quick.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
