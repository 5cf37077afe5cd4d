"""Tuning a model that the user wrote: what `search` needs to know about one."""
