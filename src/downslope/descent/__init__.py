"""The one descent loop. Compiled chunks of steps compute; a plain-Python supervisor decides between them.

`settings`, `schedules` and `interrupts` need no JAX, so import from the modules rather than from here.
"""
