"""Immutable views of what is on disk, each loaded by a `Section` in a thread of its own.

Internal.
"""
