"""Keeping the memory of a server with cameras flat."""

import ctypes
import platform

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3  # from malloc.h
_LARGE = 2**20  # bytes


def return_large_blocks() -> None:
    """Make glibc give each freed frame back to the system.

    By default every thread's heap keeps them, which adds 200 MB with four cameras.
    """
    if platform.libc_ver()[0] == "glibc":
        for threshold in _M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD:
            ctypes.CDLL(None).mallopt(threshold, _LARGE)
