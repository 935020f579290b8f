"""Elastic analysis of spatially indexed curves. Public names load on first use."""

import lazy_loader

from boldwarp._utils.caches import provide_cache_folder

provide_cache_folder()

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
