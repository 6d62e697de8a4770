"""The receipt store: `.plateau/receipts.sqlite`."""
