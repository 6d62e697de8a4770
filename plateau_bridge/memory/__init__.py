"""What the agent learned, why it made each call, and what it gets back after a compaction.

Types that the injection hook loads are named tuples: each dataclass would cost it a millisecond.
Internal.
"""
