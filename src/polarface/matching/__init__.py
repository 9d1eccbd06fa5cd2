"""The papers' classifiers as plain maths: local correlation, subspaces and modular PCA."""
