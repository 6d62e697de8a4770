"""Bounded workers: one loop that gives each step to a fresh worker and keeps what passes.

Internal.
"""
