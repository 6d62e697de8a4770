"""Widgets that know no feature. Internal."""
