"""What actions do, dialog by dialog. Each module is imported when its key is first pressed.

Internal.
"""
