"""Errors that the user can mend. Each message is one line: the file, the cause and the remedy."""


class PolarfaceError(Exception):
    """The work cannot be done as asked. The base of every error that polarface raises."""


class PhotoError(PolarfaceError, ValueError):
    """A file, array or image cannot be read as a photo."""


class GalleryError(PolarfaceError):
    """A gallery cannot be opened, read or changed."""


class DamagedGalleryError(GalleryError):
    """A gallery's file no longer holds what was written to it."""


class UsageError(PolarfaceError, ValueError):
    """An argument makes no sense: a path that is not there, a name nobody has, a rate above 1."""


class ClusterError(PolarfaceError):
    """A Dask cluster cannot be used."""
