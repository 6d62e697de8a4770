"""`plateau-tui --demo`: a scripted agent in a throwaway project. All else in it is real.

Internal.
"""
