"""Where the agency finds the test command."""

from plateau_core.drafting.suite import detect_test_command

__all__ = ["detect_test_command"]
