"""Recognise faces under any light: on a CPU, from one photo a person.

The names in ``__init__.pyi`` load on first use, so that each command imports only what it needs.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
