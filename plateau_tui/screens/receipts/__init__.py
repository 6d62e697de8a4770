"""The Receipts pane, and the lineage of a receipt."""
