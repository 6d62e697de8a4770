"""What features run on: the feed, the watcher, actions, and other programs. Internal."""
