"""Folders of photos: scanning them, and the XMP that other programs share."""
