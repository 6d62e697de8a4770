"""The receipt store: `.plateau/receipts.sqlite`. Internal."""
