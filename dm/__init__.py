"""The dialogue system under test. Start with `make_manager`, `load_city` or `GPSarsa`.

The names in `__init__.pyi` are the API. Each is imported on first use, which keeps `--help` quick.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
