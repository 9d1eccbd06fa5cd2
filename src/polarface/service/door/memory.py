"""Keeping the memory of a server with cameras flat.

By default glibc keeps what each thread has freed, which adds 200 MB with four cameras.
"""

import ctypes
import platform

_M_MMAP_THRESHOLD, _M_TRIM_THRESHOLD = -3, -1  # from malloc.h
_LARGE = 2**20  # bytes
_glibc = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None


def return_large_blocks() -> None:
    """From now on, give each frame back to the system when it is freed."""
    if _glibc:
        _glibc.mallopt(_M_MMAP_THRESHOLD, _LARGE)
        _glibc.mallopt(_M_TRIM_THRESHOLD, _LARGE)


def return_free_pages() -> None:
    """Give back the gaps between the smaller blocks."""
    if _glibc:
        _glibc.malloc_trim(0)
