"""The command line: one module for each group of verbs, loaded when its verb is called.

Internal.
"""
