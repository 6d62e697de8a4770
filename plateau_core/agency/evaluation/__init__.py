"""`plateau eval`: does a model answer as well from a small signal as from the full context?"""
