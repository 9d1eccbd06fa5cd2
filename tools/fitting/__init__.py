"""Fitting the parameters that ship in `polarface/fitted`."""
