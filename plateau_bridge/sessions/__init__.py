"""Which sessions there are, what they wait for and how full they are. Internal."""
