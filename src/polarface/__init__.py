"""Recognise roughly frontal faces under harsh light."""
