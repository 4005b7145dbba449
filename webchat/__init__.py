"""Studies, batches, and the server that workers chat with. Start with `create_app`.

The names in `__init__.pyi` are the API. Each is imported on first use, which keeps `--help` quick.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
