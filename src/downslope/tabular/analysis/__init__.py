"""Importance, checks and the verdict."""
