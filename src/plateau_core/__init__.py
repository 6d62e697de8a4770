"""Files, git and processes: everything that needs neither an agent nor a screen."""
