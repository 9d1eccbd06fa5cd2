"""Faces seen in photos or by cameras: their store, their names, scanning, review and XMP."""
